// The syntax tree of a jq program. It lasts only until the program is compiled.
#pragma once

#include "coreutils/jq/operators.h"

#include <memory>

namespace vshvm::jq {

// In the last, one run sees all of the documents.
enum class Dialect : uint8_t { Jq, Yq, YqAll };

struct Source : Metered {
  String name;
  std::string_view text;
  String storage; // The text of a module.
  Dialect dialect = Dialect::Jq;
  bool isBuiltin = false;
};

// Comments say what a node's `a`, `b`, `c`, `d` and `list` are.
enum class NodeKind : uint8_t {
  Identity,
  Literal,
  Variable,
  Call,          // name(list)
  Index,         // a[b]
  Iterate,       // a[]
  Pipe,          // a | b
  Comma,         // list
  Binary,        // a OP b
  And,           // a and b
  Or,            // a or b
  Alternative,   // a // b
  Assign,        // a OP= b
  Modify,        // a |= b
  Array,         // [a]
  Object,        // {list}, of Entry
  Entry,         // a: b. In a pattern, `name` may also bind the value, and b may be absent.
  Interpolation, // list, last part first
  If,            // if a then b else c end
  Try,           // try a catch b
  Reduce,        // reduce a as list (b; c)
  Foreach,       // foreach a as list (b; c; d)
  Bind,          // a as list | b. The list holds the alternatives of ?//.
  Label,         // label name | a
  Break,
  Define,        // def name(list): a; b. A parameter is a Variable or a Call.
  Import,        // import value as name a; b. The name is empty for include, and starts with $ for data.
  ArrayPattern,  // [list]
  ObjectPattern, // {list}, of Entry
};

struct Node : Metered {
  NodeKind kind = NodeKind::Identity;
  Operator operation = Operator::Replace;
  bool isOptional = false;     // Index and Iterate, with a `?`.
  bool isCalledInside = false; // A definition is recursive, or a $parameter is also used as a filter.
  uint32_t count = 0;          // Of the list.
  Node *a = nullptr, *b = nullptr, *c = nullptr, *d = nullptr, *list = nullptr;
  Node *next = nullptr; // In its parent's list.
  Value value;
  std::string_view name;
  std::string_view place; // Its text in the source.
  const Source *source = nullptr;
};

struct Module {
  Node *body = nullptr;
  Value metadata;
};

// Owns the nodes of all the sources of one program, and collects what is wrong with them.
class Syntax {
public:
  Source &addSource() { return *sources_.emplace_back(std::make_unique<Source>()); }
  Node *addNode() { return nodes_.emplace_back(std::make_unique<Node>()).get(); }

  // Quotes the line, and underlines `place` in it.
  void report(const Source &source, std::string_view place, std::string_view message);
  void report(std::string_view message);
  size_t errorCount() const { return errorCount_; }
  const String &errors() const { return errors_; }

private:
  Vector<std::unique_ptr<Source>> sources_;
  Vector<std::unique_ptr<Node>> nodes_;
  String errors_;
  size_t errorCount_ = 0;
};

// The body is null after a syntax error. In a source with only definitions, the last one has no `b`.
Module parse(Syntax &syntax, const Source &source);

} // namespace vshvm::jq
