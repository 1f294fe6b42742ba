// The layout of a program, and its statements.
#include "coreutils/awk/compiler.h"

#include <algorithm>

namespace vshvm::awk {

void compile(Program &program, Tree &tree) { Compiler(program, tree).compileAll(); }

void Compiler::compileAll() {
  program_.code.reserve(tree_.nodes.size() + 8);
  program_.lines.reserve(tree_.nodes.size() + 8);
  program_.lists.reserve(tree_.nodes.size() / 2);
  pending_.reserve(16);
  inferArrayParameters();
  std::sort(tree_.globalArrays.begin(), tree_.globalArrays.end());
  compileRules();
  program_.beginFile = compileHook(tree_.beginFile);
  program_.endFile = compileHook(tree_.endFile);
  for (size_t number = 0; number < program_.functions.size(); ++number)
    compileFunction(number);
}

void Compiler::inferArrayParameters() {
  for (bool changed = true; std::exchange(changed, false);) {
    chargeWork(tree_.forwardings.size());
    for (const auto [caller, parameter, callee, position] : tree_.forwardings) {
      const Vector<bool> &wanted = tree_.functions[callee].isArray;
      if (position < wanted.size() && wanted[position] && !tree_.functions[caller].isArray[parameter])
        tree_.functions[caller].isArray[parameter] = changed = true;
    }
  }
}

void Compiler::compileRules() {
  Slot nextRangeFlag = program_.slots.size();
  for (NodeId rule = tree_.rules.first; rule; rule = tree_[rule].next)
    if (tree_[rule].b)
      program_.slots.emplace_back();
  firstTemporary_ = nextTemporary_ = program_.slots.size();
  statements(tree_.begin.first);
  program_.beginSize = here();
  if (tree_.rules.size + tree_.end.size + tree_.beginFile.size + tree_.endFile.size > 0) {
    findGate();
    Label first, next;
    emitJump(Op::Jump, next);
    bind(first);
    for (NodeId rule = tree_.rules.first; rule; rule = tree_[rule].next)
      compileRule(tree_[rule], nextRangeFlag);
    bind(next);
    program_.nextRecord = here();
    emitJump(Op::NextRecord, first, 0, 0, std::min<size_t>(here() - first.target + 4, UINT16_MAX));
  }
  program_.end = here();
  statements(tree_.end.first);
  program_.finish = here();
  emit(Op::Finish);
  program_.halt = here();
  emit(Op::Halt);
}

// For a lone rule whose pattern is /x/, or starts with /x/ &&.
void Compiler::findGate() {
  if (tree_.rules.size != 1 || tree_[tree_.rules.first].b)
    return;
  NodeId test = tree_[tree_.rules.first].a;
  while (test && tree_[test].type == NodeType::And)
    test = tree_[test].a;
  if (test && tree_[test].type == NodeType::Regex)
    program_.gate = tree_[test].value;
}

void Compiler::compileRule(const Node &rule, Slot &nextRangeFlag) {
  Label skip, inRange, action;
  line_ = rule.line;
  if (rule.b) {
    const Slot flag = nextRangeFlag++;
    emitJump(Op::JumpIfTrue, inRange, flag, 0, true);
    jumpIf(rule.a, false, skip);
    emit(Op::Move, flag, kOne);
    bind(inRange);
    jumpIf(rule.b, false, action);
    emit(Op::Move, flag, kZero);
    bind(action);
  } else if (rule.a) {
    jumpIf(rule.a, false, skip);
  }
  statement(rule.c);
  bind(skip);
}

// These can run in the middle of an expression, by way of getline, so they have temporaries of their own.
uint32_t Compiler::compileHook(const NodeList &blocks) {
  if (blocks.size == 0)
    return Program::kNoCode;
  const uint32_t entry = here();
  firstTemporary_ = nextTemporary_ = program_.slots.size();
  statements(blocks.first);
  emit(Op::Halt);
  return entry;
}

void Compiler::compileFunction(size_t number) {
  Function &function = program_.functions[number];
  function_ = &tree_.functions[number];
  function.entry = here();
  function.firstSlot = firstLocal_ = program_.slots.size();
  program_.slots.resize(firstLocal_ + function.parameters.size());
  firstTemporary_ = nextTemporary_ = program_.slots.size();
  statement(function_->body);
  emit(Op::Return, kUntyped);
  function.slotCount = program_.slots.size() - firstLocal_;
}

void Compiler::statements(NodeId first) {
  for (NodeId id = first; id; id = tree_[id].next)
    statement(id);
}

void Compiler::statement(NodeId id) {
  const Scope scope(*this);
  const Node &node = tree_[id];
  if (id)
    line_ = node.line;
  switch (node.type) {
  case NodeType::Block: return statements(node.a);
  case NodeType::Print: return compilePrint(node);
  case NodeType::If: return compileIf(node);
  case NodeType::Loop: return compileLoop(node);
  case NodeType::ForIn: return compileForIn(node);
  case NodeType::Switch: return compileSwitch(node);
  case NodeType::Break: return emitJump(Op::Jump, *onBreak_);
  case NodeType::Continue: return emitJump(Op::Jump, *onContinue_);
  case NodeType::Simple: return emit(node.op, node.a ? value(node.a) : kUntyped, 0, 0, node.a != 0);
  case NodeType::Delete: return compileDelete(tree_[node.a]);
  default: return discard(id);
  }
}

void Compiler::compileIf(const Node &node) {
  Label otherwise, end;
  jumpIf(node.a, false, otherwise);
  statement(node.b);
  if (node.c)
    emitJump(Op::Jump, end);
  bind(otherwise);
  statement(node.c);
  bind(end);
}

void Compiler::compileBody(NodeId body, Label &onBreak, Label *onContinue) {
  Label *const outerBreak = std::exchange(onBreak_, &onBreak), *const outerContinue =
                                                                   std::exchange(onContinue_, onContinue);
  statement(body);
  onBreak_ = outerBreak;
  onContinue_ = outerContinue;
}

void Compiler::compileLoop(const Node &node) {
  Label top, next, end;
  bind(top);
  if (node.a && !node.value)
    jumpIf(node.a, false, end);
  compileBody(node.b, end, &next);
  bind(next);
  statement(node.c);
  if (node.value)
    jumpIf(node.a, false, end);
  emitJump(Op::Loop, top, 0, 0, std::min<size_t>(here() - top.target + 1, UINT16_MAX));
  bind(end);
}

void Compiler::compileForIn(const Node &node) {
  const Slot keys = temporary();
  temporary();
  const Slot source = array(node.b), key = temporary();
  line_ = node.line;
  emit(Op::ListKeys, keys, source);
  Label top, next, end;
  emitJump(Op::Jump, next);
  bind(top);
  store(place(node.a), key);
  compileBody(node.c, end, &next);
  bind(next);
  emitJump(Op::NextKey, top, keys, key, std::min<size_t>(here() - top.target + 1, UINT16_MAX));
  bind(end);
  emit(Op::Move, keys, kUntyped);
}

void Compiler::compileSwitch(const Node &node) {
  const Slot subject = value(node.a);
  Vector<Label> labels;
  std::optional<size_t> fallback;
  for (NodeId id = node.b; id; id = tree_[id].next) {
    const Scope scope(*this);
    const NodeId label = tree_[id].a;
    labels.emplace_back();
    const bool isRegex =
        tree_[label].type == NodeType::Regex ||
        (tree_[label].type == NodeType::Constant && program_.slots[tree_[label].value].kind() == Kind::Regex);
    if (label)
      emitJump(isRegex ? Op::JumpIfMatches : Op::JumpIfEqual, labels.back(), subject, regex(label), true);
    else
      fallback = labels.size() - 1;
  }
  Label end;
  emitJump(Op::Jump, fallback ? labels[*fallback] : end);
  size_t index = 0;
  for (NodeId id = node.b; id; id = tree_[id].next) {
    bind(labels[index++]);
    compileBody(tree_[id].b, end, onContinue_);
  }
  bind(end);
}

void Compiler::compilePrint(const Node &node) {
  if (!node.a && node.op == Op::Printf && !program_.hasExtensions())
    return;
  const Slot destination = node.b ? protect(value(node.b), tree_.anyHasEffects(node.a)) : kUntyped;
  const size_t first = pushValues(node.a);
  if (!node.a && node.op == Op::Print) {
    pending_.push_back(temporary());
    emit(Op::FieldAt, pending_.back(), 0);
  }
  line_ = node.line;
  emitWithList(node.op, destination, first, node.value);
}

void Compiler::compileDelete(const Node &target) {
  if (target.type != NodeType::Element)
    return emit(Op::DeleteAll, slotOf(target));
  const Slot from = array(target.a);
  emit(Op::Delete, from, subscript(target.b));
}

void Compiler::emit(Op op, uint32_t a, uint32_t b, uint32_t c, size_t x) {
  chargeWork(4);
  if (x > UINT16_MAX)
    throw CompileError{concat(program_.describeLine(line_), "error: too many operands in one list\n")};
  program_.code.push_back({op, static_cast<uint16_t>(x), a, b, c});
  program_.lines.push_back(line_);
}

void Compiler::emitJump(Op op, Label &label, Slot b, Slot c, size_t x) {
  emit(op, label.target != Label::kNone ? label.target : std::exchange(label.lastJump, here()), b, c, x);
}

void Compiler::emitWithList(Op op, uint32_t a, size_t firstPending, uint32_t c) {
  const auto operands = std::span(pending_).subspan(firstPending);
  emit(op, a, program_.lists.size(), c, operands.size());
  program_.lists.insert(program_.lists.end(), operands.begin(), operands.end());
  pending_.resize(firstPending);
}

void Compiler::bind(Label &label) {
  label.target = here();
  while (label.lastJump != Label::kNone)
    label.lastJump = std::exchange(program_.code[label.lastJump].a, label.target);
}

Slot Compiler::temporary() {
  if (nextTemporary_ == program_.slots.size())
    program_.slots.emplace_back();
  return nextTemporary_++;
}

} // namespace vshvm::awk
