#pragma once

#include "coreutils/awk/syntax.h"

namespace vshvm::awk {

class Compiler {
public:
  Compiler(Program &program, Tree &tree) : program_(program), tree_(tree) {}
  void compileAll();

private:
  static constexpr Slot kAnywhere = UINT32_MAX;

  // A place in the code. Until it is bound, the jumps to it are chained through their targets.
  struct Label {
    static constexpr uint32_t kNone = UINT32_MAX;
    uint32_t target = kNone, lastJump = kNone;
  };
  // Something assignable, with its subscripts already evaluated.
  struct Place {
    NodeType type;
    Slot slot; // The variable, the field's number or the array.
    Slot key = 0;
  };
  // Frees the temporaries taken while it lives.
  class Scope {
  public:
    explicit Scope(Compiler &compiler) : compiler_(compiler), first_(compiler.nextTemporary_) { checkStack(); }
    ~Scope() { compiler_.nextTemporary_ = first_; }

  private:
    Compiler &compiler_;
    Slot first_;
  };

  // compiler.cpp
  void inferArrayParameters();
  void compileRules();
  void findGate();
  void compileRule(const Node &rule, Slot &nextRangeFlag);
  void compileFunction(size_t number);
  uint32_t compileHook(const NodeList &blocks);
  void statements(NodeId first);
  void statement(NodeId id);
  void compileIf(const Node &node);
  void compileLoop(const Node &node);
  void compileForIn(const Node &node);
  void compileSwitch(const Node &node);
  void compileBody(NodeId body, Label &onBreak, Label *onContinue);
  void compilePrint(const Node &node);
  void compileDelete(const Node &target);

  void emit(Op op, uint32_t a = 0, uint32_t b = 0, uint32_t c = 0, size_t x = 0);
  void emitJump(Op op, Label &label, Slot b = 0, Slot c = 0, size_t x = 0);
  void emitWithList(Op op, uint32_t a, size_t firstPending, uint32_t c = 0);
  void bind(Label &label);
  uint32_t here() const { return program_.code.size(); }
  Slot temporary();
  Slot orTemporary(Slot wanted) { return wanted == kAnywhere ? temporary() : wanted; }

  // expression_compiler.cpp. Each gives the slot that holds the value, which may not be `hint`; it writes to `hint`
  // last.
  Slot value(NodeId id, Slot hint = kAnywhere);
  Slot number(NodeId id, Slot hint = kAnywhere);
  Slot regex(NodeId id);
  Slot array(NodeId id, bool required = true);
  void valueInto(NodeId id, Slot target);
  void discard(NodeId id);
  void jumpIf(NodeId id, bool truth, Label &label);
  Slot protect(Slot slot, bool fromEffects);
  Slot subscript(NodeId first);
  size_t pushValues(NodeId first);

  NodeId ungrouped(NodeId id) const;
  std::optional<uint32_t> constantField(const Node &node) const;
  bool isSame(NodeId left, NodeId right) const;
  Slot slotOf(const Node &variable) const {
    return variable.type == NodeType::Local ? firstLocal_ + variable.value : variable.value;
  }
  bool mayBeArray(const Node &variable) const;

  Place place(NodeId id);
  Slot load(const Place &place, Slot hint = kAnywhere);
  void store(const Place &place, Slot source);
  bool isSpecial(NodeId id) const { return tree_[id].type == NodeType::Global && tree_[id].value < kSpecialCount; }
  Slot assign(const Node &node, bool isUsed);
  bool appendInPlace(const Node &node);
  Slot update(const Node &node, bool isUsed);
  Slot postIncrement(const Node &node);
  Slot truthValue(NodeId id, Slot hint);
  Slot conditional(const Node &node, Slot hint);
  Slot argument(NodeId id);
  Slot call(const Node &node, Slot hint);
  Slot builtin(const Node &node, Slot hint);
  Slot substitution(const Node &node);
  Slot getline(const Node &node);

  Program &program_;
  Tree &tree_;
  const Tree::FunctionBody *function_ = nullptr;
  Slot firstLocal_ = 0, firstTemporary_ = 0, nextTemporary_ = 0;
  Vector<Slot> pending_; // The operands of the lists being compiled.
  Label *onBreak_ = nullptr, *onContinue_ = nullptr;
  uint32_t line_ = 1;
};

} // namespace vshvm::awk
