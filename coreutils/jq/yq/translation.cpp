// In yq a node knows where it is, and in jq a value does not. So a part of an expression that asks, with `key` or
// `style` for example, gets the variable $_at, which is [the root, the path from there].
#include "coreutils/jq/yq/translation.h"

#include "coreutils/jq/node_builder.h"
#include "coreutils/jq/yq/homes.h"

namespace vshvm::jq {
namespace {

using enum NodeKind;

bool isCall(const Node *node, std::string_view name, uint32_t count = 0) {
  return node->kind == Call && node->count == count && node->name == name;
}

bool edits(const Node *node) {
  for (const char *name : {"del", "delpaths", "setpath", "_add_to", "_subtract_from", "_merge", "_merge_into",
                           "_set_attribute", "_update_attribute", "_set_keys", "_update_keys", "sort_keys"})
    if (node->kind == Call && node->name == name)
      return true;
  return node->kind == Assign || node->kind == Modify;
}

class Translator : NodeBuilder {
public:
  Translator(Syntax &syntax, const Source &source) : NodeBuilder(syntax, source) {}

  Node *translate(Node *query) {
    if (source_.dialect == Dialect::YqAll)
      query = overDocuments(query);
    markHomeless(query, Home::Root);
    startAfresh(query);
    return query;
  }

private:
  // For eval-all: makes the start of a query run on each document.
  Node *overDocuments(Node *query) {
    checkStack();
    if (isCall(query, "_merge", 3) || isCall(query, "_add", 2)) {
      for (Node *operand : {query->list, query->list->next})
        replace(operand, [&](Node *old) { return overDocuments(old); });
      return query;
    }
    if (query->kind == Assign && query->operation == Operator::Replace) { // It may take its value from another.
      Node *value = callWith("_last", {overDocuments(std::exchange(query->b, named(Variable, "_value")))});
      return withList(make(Bind, value, make(Pipe, named(Call, "_documents"), query)), {named(Variable, "_value")});
    }
    if (query->kind == Comma)
      for (Node *item = query->list; item; item = item->next)
        replace(item, [&](Node *old) { return overDocuments(old); });
    else if (query->kind != Pipe && query->kind != Array && query->kind != Reduce && query->kind != Bind)
      return make(Pipe, named(Call, "_documents"), query);
    else
      query->a = overDocuments(query->a);
    if (query->kind == Bind)
      query->b = overDocuments(query->b);
    return query;
  }

  void markHomeless(Node *query, Home input) {
    checkStack();
    if (query->kind == Comma) {
      for (Node *item = query->list; item; item = item->next)
        markHomeless(item, input);
    } else if (query->kind == Pipe) {
      markHomeless(query->b, homeOfResults(query->a, input));
    } else if (query->kind == Alternative || query->kind == Bind) {
      markHomeless(query->b, input);
    } else if (homeOfResults(query, input) == Home::None) {
      replace(query, [&](Node *old) { return make(Pipe, old, named(Call, "_homeless")); });
    }
  }

  // Puts what `change` makes of a node where that node stands.
  template <class Change> void replace(Node *node, const Change &change) {
    Node *old = make(Identity), *next = std::exchange(node->next, nullptr);
    *old = *node;
    *node = *change(old);
    node->next = next;
  }
  void become(Node *node, Node *other) {
    replace(node, [&](Node *) { return other; });
  }
  static Node *detach(Node *argument) {
    argument->next = nullptr;
    return argument;
  }
  Node *at() { return named(Variable, "_at"); }

  // For a query whose input has no place: it is a root.
  void startAfresh(Node *query) {
    if (query && visit(query))
      replace(query, [&](Node *old) { return withList(make(Bind, named(Call, "_here"), old), {at()}); });
  }

  // Removes `| key` from the end of a query, if it is there.
  bool dropKey(Node *query) {
    while (query->kind == Pipe && query->b->kind == Pipe)
      query = query->b;
    const bool hasKey = query->kind == Pipe && isCall(query->b, "key");
    if (hasKey)
      become(query, query->a);
    return hasKey;
  }

  void expandShorthand(Node *node) {
    Node *first = node->list;
    if (isCall(node, "map", 1))
      become(node, make(Array, make(Pipe, make(Iterate, make(Identity)), first)));
    else if (isCall(node, "map_values", 1))
      become(node, make(Modify, make(Iterate, make(Identity)), first));
    else if (Node *second = first ? first->next : nullptr; isCall(node, "with", 2))
      become(node, make(Modify, detach(first), second));
    else if (isCall(node, "_set_attribute", 3) || isCall(node, "_update_attribute", 3))
      dropKey(first);
    else if (node->kind == Modify && dropKey(node->a))
      become(node, callWith("_update_keys", {node->a, node->b}));
    else if (node->kind == Assign && node->operation == Operator::Replace && dropKey(node->a))
      become(node, callWith("_set_keys", {node->a, node->b}));
    else if (node->kind == Index && node->b->kind == Literal && node->b->value.isNumber())
      become(node, pipe(node->a, callWith("_numbered", {node->b})));
    else if (node->kind == Index && node->b->value.isString() && contains(node->b->value.text(), '*'))
      become(node, pipe(node->a, callWith("_matching", {node->b})));
    else if (node->kind == Index && !node->isOptional)
      become(node, pipe(node->a, callWith("_field", {node->b})));
    else if (node->kind == Index && node->b->kind != Literal && node->b->kind != Object)
      become(node, callWith("_indexed", {node->a, node->b}));
    else if (node->kind == Object && hasComputedKey(node))
      become(node, make(Pipe, listKeysAndValues(node), named(Call, "_from_alternating")));
    else if (node->kind == Iterate)
      node->a = pipe(node->a, named(Call, "_whole"));

    if (node->kind == Array && node->a && onlyReads_)
      skipMissingKeys(node->a);
    if (node->kind == Interpolation)
      for (Node *part = node->list; part; part = part->next)
        interpolate(part);
  }

  void interpolate(Node *part) {
    if (onlyReads_)
      skipMissingKeys(part);
    if (part->kind != Literal)
      replace(part, [&](Node *old) { return callWith("_interpolated", {old}); });
  }

  // Where yq only reads, a key that is missing gives nothing. Most operators take that as null, so this is only for the
  // lookups whose results are gathered.
  void skipMissingKeys(Node *query) {
    checkStack();
    if (query->kind == Comma) {
      for (Node *item = query->list; item; item = item->next)
        skipMissingKeys(item);
    } else if (query->kind == Pipe) {
      skipMissingKeys(query->b);
    } else if (query->kind == Index && query->b->kind == Literal && query->b->value.isString() &&
               !contains(query->b->value.text(), '*')) {
      query->a = pipe(query->a, callWith("_having", {literal(query->b->value)}));
    }
  }

  static bool onlyReadsIn(const Node *node, const Node *part) {
    if (node->kind == Assign)
      return part == node->b;
    if (node->kind == Bind)
      return part == node->a;
    return isCall(node, "select", 1) || isCall(node, "_add", 2) || isCall(node, "_merge", 3) ||
           (isCall(node, "_add_to", 2) && part != node->list);
  }

  bool visitPart(const Node *node, Node *part) {
    const bool outer = onlyReads_;
    onlyReads_ = outer || onlyReadsIn(node, part);
    const bool uses = visit(part);
    onlyReads_ = outer;
    return uses;
  }

  static bool hasComputedKey(const Node *object) {
    const Node *entry = object->list;
    while (entry && entry->a->kind == Literal && entry->a->value.isString())
      entry = entry->next;
    return entry;
  }

  // As the members of another object, so that each key keeps its type and its quotes.
  Node *listKeysAndValues(const Node *object) {
    Node *parts = make(Object);
    ListBuilder members(parts);
    for (const Node *entry = object->list; entry; entry = entry->next)
      for (Node *part : {entry->a, entry->b})
        members.add(make(Entry, literal(Value(concat(parts->count))), part));
    return parts;
  }

  // Says whether the node uses $_at.
  bool visit(Node *node) {
    checkStack();
    chargeWork(8);
    expandShorthand(node);
    const bool isEdit = edits(node), uses = visitParts(node);
    if (isEdit)
      replace(node, [&](Node *old) { return make(Pipe, old, named(Call, "_follow_aliases")); });
    return uses;
  }

  bool visitParts(Node *node) {
    if (node->kind == Call && !node->list)
      return askWhere(node);
    if (node->kind == Pipe || node->kind == Modify) {
      const bool leftUses = visit(node->a), rightUses = visit(node->b);
      if (rightUses)
        follow(node);
      return leftUses || rightUses;
    }
    const bool keepsInput = node->kind != Call || node->name.starts_with('_') || node->name == "select" ||
                            node->name == "del" || node->name == "has";
    bool uses = false;
    for (Node *child = node->list; child; child = child->next)
      keepsInput ? void(uses |= visitPart(node, child)) : startAfresh(child);
    const bool isLoop = node->kind == Reduce || node->kind == Foreach;
    for (Node *child : {node->a, node->b, isLoop ? nullptr : node->c})
      uses |= child && visitPart(node, child);
    startAfresh(isLoop ? node->c : nullptr);
    startAfresh(node->d);
    return uses;
  }

  bool askWhere(Node *call) {
    const std::string_view name = call->name;
    if (name == "key" || name == "path" || name == "parent")
      become(call, callWith(name == "key" ? "_key" : name == "path" ? "_path" : "_parent", {at()}));
    else if (isAttribute(name))
      become(call, callWith("_attribute", {at(), literal(Value(name))}));
    return call->list;
  }

  // Gives the right side of a pipe or an update the place of each result of the left.
  void follow(Node *node) {
    if (isCall(node->a, "_key", 1))
      return;
    Node *steps = isCall(node->a, "_parent", 1) ? callWith("_step_up", {at()}) : callWith("_steps", {at(), node->a});
    Node *body = make(node->kind, callWith("_enter", {named(Variable, "_step"), at()}), node->b);
    Node *loop = node->kind == Pipe ? make(Bind, steps, body) : make(Reduce, steps, make(Identity));
    loop->c = node->kind == Pipe ? nullptr : body;
    become(node, withList(loop, {withList(make(ArrayPattern), {named(Variable, "_step"), at()})}));
  }

  bool onlyReads_ = false; // In the part that is being visited.
};

} // namespace

bool isAttribute(std::string_view name) {
  for (const char *attribute : {"style", "tag", "type", "anchor", "alias", "line", "column", "comments", "line_comment",
                                "head_comment", "foot_comment", "lineComment", "headComment", "footComment"})
    if (name == attribute)
      return true;
  return false;
}

Node *translateYq(Syntax &syntax, const Source &source, Node *query) {
  return Translator(syntax, source).translate(query);
}

} // namespace vshvm::jq
