#pragma once

#include "coreutils/jq/syntax.h"

namespace vshvm::jq {

class ListBuilder {
public:
  explicit ListBuilder(Node *parent) : parent_(parent), end_(&parent->list) {}

  void add(Node *child) {
    *std::exchange(end_, &child->next) = child;
    ++parent_->count;
  }

private:
  Node *parent_;
  Node **end_;
};

// Makes the nodes of one source.
class NodeBuilder {
protected:
  NodeBuilder(Syntax &syntax, const Source &source) : syntax_(syntax), source_(source) {}

  bool isYq() const { return source_.dialect != Dialect::Jq; }

  Node *make(NodeKind kind, Node *a = nullptr, Node *b = nullptr) {
    Node *node = syntax_.addNode();
    node->kind = kind;
    node->a = a;
    node->b = b;
    node->source = &source_;
    node->isOptional = isYq();
    return node;
  }
  Node *named(NodeKind kind, std::string_view name, std::string_view place = {}) {
    Node *node = make(kind);
    node->name = name;
    node->place = place;
    return node;
  }
  Node *literal(Value value) {
    Node *node = make(NodeKind::Literal);
    node->value = std::move(value);
    return node;
  }
  Node *pipe(Node *a, Node *b) {
    return a->kind == NodeKind::Identity ? b : b->kind == NodeKind::Identity ? a : make(NodeKind::Pipe, a, b);
  }
  Node *withList(Node *parent, std::initializer_list<Node *> children) {
    for (ListBuilder list(parent); Node * child : children)
      list.add(child);
    return parent;
  }
  Node *callWith(std::string_view name, std::initializer_list<Node *> arguments) {
    return withList(named(NodeKind::Call, name), arguments);
  }

  Syntax &syntax_;
  const Source &source_;
};

} // namespace vshvm::jq
