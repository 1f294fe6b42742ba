// The tree between the parser and the compiler.
#pragma once

#include "coreutils/awk/lexer.h"

namespace vshvm {
class Process;
}

namespace vshvm::awk {

using NodeId = uint32_t; // 0 is none.

enum class NodeType : uint8_t {
  Constant,      // In slot `value`.
  Regex,         // The same. Where a value is wanted, it matches $0.
  Global,        // In slot `value`.
  Local,         // Parameter number `value`.
  Field,         // $a
  Element,       // a[the list b]
  Symbol,        // Only as a place: an element of SYMTAB, which is the variable of that name.
  Group,         // (the list a)
  Assign,        // a = b
  Update,        // a op= b; ++a is one of these.
  PostIncrement, // a++ or a--, as `op` is Add or Subtract.
  Conditional,   // a ? b : c
  Or,
  And,
  Not,
  Compare,       // a op b, with `op` a jump. If `value` is 1, its negation; if 2, with the operands swapped.
  In,            // (the list a) in b
  Arithmetic,    // a op b, or op a
  Concatenation, // The list a.
  Call,          // Function `value` on the list a.
  IndirectCall,  // The function that b names.
  Builtin,       // Builtin `value` on the list a.
  Getline,       // Into a, from b, as Redirection `value` says.

  Block,  // The list a.
  Print,  // `op` on the list a, to b, as Redirection `value` says.
  If,     // if (a) b else c
  Loop,   // for (; a; c) b. If `value` is set the body runs first.
  ForIn,  // for (a in b) c
  Switch, // On a, with the list b of Cases.
  Case,   // case a: b
  Break,
  Continue,
  Simple, // `op`, on a if there is one: next, nextfile, exit and return.
  Delete, // delete a
  Rule,   // a, b { c }
};

struct Node {
  NodeType type;
  Op op = Op::Move;
  bool hasEffects = false; // Evaluating it may change a variable.
  uint32_t value = 0;
  NodeId a = 0, b = 0, c = 0;
  NodeId next = 0; // In a list.
  uint32_t line = 0;
};

struct NodeList {
  NodeId first = 0, last = 0;
  uint32_t size = 0;
};

struct Tree {
  const Node &operator[](NodeId id) const { return nodes[id]; }
  bool anyHasEffects(NodeId first) const {
    while (first && !nodes[first].hasEffects)
      first = nodes[first].next;
    return first != 0;
  }
  void append(NodeList &list, NodeId id) {
    (list.last ? nodes[list.last].next : list.first) = id;
    list.last = id;
    ++list.size;
  }

  struct FunctionBody {
    NodeId body = 0;
    Vector<bool> isArray; // For each parameter: whether it is used as one, here or in a function it is passed to.
  };
  // An argument that is a bare parameter of the caller.
  struct Forwarding {
    uint32_t caller, parameter, callee, position;
  };

  Vector<Node> nodes;
  NodeList begin, rules, end, beginFile, endFile;
  Vector<FunctionBody> functions;
  Vector<Forwarding> forwardings;
  Vector<Slot> globalArrays; // Those that are used as one somewhere.
  bool callsTypeof = false;
};

// Both throw CompileError. The program has its sources; @include adds more.
Tree parse(Process &proc, Program &program, RegexFlags regexFlags);
void compile(Program &program, Tree &tree);
// Finds the file that -f, -i or @include names.
Source loadSource(Process &proc, std::string_view name);
// That one is built in.
bool namesInPlaceLibrary(std::string_view name);

} // namespace vshvm::awk
