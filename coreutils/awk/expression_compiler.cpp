#include "coreutils/awk/compiler.h"

#include "base/switches.h"

#include <algorithm>

namespace vshvm::awk {

NodeId Compiler::ungrouped(NodeId id) const {
  while (tree_[id].type == NodeType::Group)
    id = tree_[id].a;
  return id;
}

std::optional<uint32_t> Compiler::constantField(const Node &node) const {
  if (!takesQuickPaths() || node.type != NodeType::Field || tree_[node.a].type != NodeType::Constant)
    return std::nullopt;
  const Value &index = program_.slots[tree_[node.a].value];
  return index.isNumber() && index.number() >= 0 && index.number() < INT32_MAX
             ? std::optional(static_cast<uint32_t>(index.number()))
             : std::nullopt;
}

// Whether both name the same variable, field or element in the plainest way.
bool Compiler::isSame(NodeId left, NodeId right) const {
  checkStack();
  const Node &first = tree_[left], &second = tree_[right];
  if (first.type != second.type)
    return false;
  if (first.type == NodeType::Element)
    return !tree_[first.b].next && !tree_[second.b].next && isSame(first.a, second.a) && isSame(first.b, second.b);
  if (first.type == NodeType::Field)
    return constantField(first) && constantField(first) == constantField(second);
  return (first.type == NodeType::Global || first.type == NodeType::Local) && first.value == second.value;
}

bool Compiler::mayBeArray(const Node &variable) const {
  if (variable.type == NodeType::Local)
    return function_->isArray[variable.value];
  return std::binary_search(tree_.globalArrays.begin(), tree_.globalArrays.end(), variable.value);
}

// An operand is read when its instruction runs, so a variable is copied if what comes between may change it.
Slot Compiler::protect(Slot slot, bool fromEffects) {
  if (!fromEffects || slot >= firstTemporary_)
    return slot;
  const Slot copy = temporary();
  emit(Op::Move, copy, slot, 0, true);
  return copy;
}

size_t Compiler::pushValues(NodeId first) {
  const size_t start = pending_.size();
  NodeId lastWithEffects = 0;
  for (NodeId id = first; id; id = tree_[id].next)
    lastWithEffects = tree_[id].hasEffects ? id : lastWithEffects;
  for (NodeId id = first; id; id = tree_[id].next) {
    lastWithEffects = id == lastWithEffects ? 0 : lastWithEffects;
    const Slot slot = protect(value(id), lastWithEffects && tree_[id].type != NodeType::Constant);
    pending_.push_back(slot);
  }
  return start;
}

Slot Compiler::subscript(NodeId first) {
  if (!tree_[first].next)
    return value(first);
  const size_t start = pushValues(first), count = pending_.size() - start;
  pending_.resize(start + 2 * count - 1);
  for (size_t index = count - 1; index > 0; --index) {
    pending_[start + 2 * index] = pending_[start + index];
    pending_[start + 2 * index - 1] = kSUBSEP;
  }
  const Slot key = temporary();
  emitWithList(Op::Concatenate, key, start);
  return key;
}

Slot Compiler::array(NodeId id, bool required) {
  checkStack();
  const Node &node = tree_[id];
  if (node.type != NodeType::Element) {
    const Slot slot = argument(id);
    if (!required && (node.type == NodeType::Global || node.type == NodeType::Local))
      emit(Op::MakeArray, slot);
    return slot;
  }
  const Place element = place(id);
  const Slot result = temporary();
  if (element.type == NodeType::Symbol)
    emit(Op::Symbol, result, kSYMTAB, element.key, true);
  else
    emit(Op::Subarray, result, element.slot, element.key, required);
  return result;
}

Slot Compiler::regex(NodeId id) {
  id = ungrouped(id);
  return tree_[id].type == NodeType::Regex ? tree_[id].value : value(id);
}

Slot Compiler::number(NodeId id, Slot hint) {
  const std::optional<uint32_t> field = constantField(tree_[ungrouped(id)]);
  if (!field || !program_.readsOnlyDecimals())
    return value(id, hint);
  hint = orTemporary(hint);
  emit(Op::FieldNumberAt, hint, *field);
  return hint;
}

void Compiler::valueInto(NodeId id, Slot target) {
  const Scope scope(*this);
  if (const Slot slot = value(id, target); slot != target)
    emit(Op::Move, target, slot);
}

Slot Compiler::value(NodeId id, Slot hint) {
  checkStack();
  id = ungrouped(id);
  const Node &node = tree_[id];
  line_ = node.line;
  switch (node.type) {
  case NodeType::Constant: return node.value;
  case NodeType::Global:
  case NodeType::Local:
    if (tree_.callsTypeof) // Nothing else can tell that a variable has been read.
      emit(Op::MakeScalar, slotOf(node));
    return load({node.type, slotOf(node)}, hint);
  case NodeType::Assign: return assign(node, true);
  case NodeType::Update: return update(node, true);
  case NodeType::PostIncrement: return postIncrement(node);
  case NodeType::Getline: return getline(node);
  default: break;
  }
  // A fresh temporary is no one else's operand, so it can hold the left one on the way.
  const Slot scratch = hint == kAnywhere ? (hint = temporary()) : kAnywhere;
  const Scope scope(*this);
  switch (node.type) {
  case NodeType::Field:
    if (const std::optional<uint32_t> field = constantField(node)) {
      emit(Op::FieldAt, hint, *field);
      return hint;
    }
    [[fallthrough]];
  case NodeType::Element: return load(place(id), hint);
  case NodeType::Conditional: return conditional(node, hint);
  case NodeType::Arithmetic: {
    const Slot left = protect(number(node.a, scratch), tree_[node.b].hasEffects);
    emit(node.op, hint, left, node.b ? number(node.b) : kUntyped);
    return hint;
  }
  case NodeType::Concatenation: emitWithList(Op::Concatenate, hint, pushValues(node.a)); return hint;
  case NodeType::Call:
  case NodeType::IndirectCall: return call(node, hint);
  case NodeType::Builtin: return builtin(node, hint);
  default: return truthValue(id, hint);
  }
}

void Compiler::discard(NodeId id) {
  const Node &node = tree_[id];
  if (node.type == NodeType::Assign)
    assign(node, false);
  else if (node.type == NodeType::Update || node.type == NodeType::PostIncrement)
    update(node, false);
  else
    value(id);
}

void Compiler::jumpIf(NodeId id, bool truth, Label &label) {
  const Scope scope(*this);
  id = ungrouped(id);
  const Node &node = tree_[id];
  line_ = node.line;
  switch (node.type) {
  case NodeType::Not: return jumpIf(node.a, !truth, label);
  case NodeType::And:
  case NodeType::Or: {
    const bool decisive = node.type == NodeType::Or;
    Label skip;
    jumpIf(node.a, decisive, truth == decisive ? label : skip);
    jumpIf(node.b, truth, label);
    return bind(skip);
  }
  case NodeType::Compare: {
    Slot left = protect(value(node.a), tree_[node.b].hasEffects);
    Slot right = node.op == Op::JumpIfMatches ? regex(node.b) : value(node.b);
    if (node.value == 2)
      std::swap(left, right);
    return emitJump(node.op, label, left, right, truth != (node.value == 1));
  }
  case NodeType::In: {
    const Slot key = subscript(node.a);
    return emitJump(Op::JumpIfIn, label, key, array(node.b), truth);
  }
  case NodeType::Regex: {
    const Slot record = temporary();
    emit(Op::FieldAt, record, 0);
    return emitJump(Op::JumpIfMatches, label, record, node.value, truth);
  }
  default: return emitJump(Op::JumpIfTrue, label, value(id), 0, truth);
  }
}

Slot Compiler::truthValue(NodeId id, Slot hint) {
  Label no, end;
  jumpIf(id, false, no);
  emit(Op::Move, hint, kOne);
  emitJump(Op::Jump, end);
  bind(no);
  emit(Op::Move, hint, kZero);
  bind(end);
  return hint;
}

Slot Compiler::conditional(const Node &node, Slot hint) {
  Label otherwise, end;
  jumpIf(node.a, false, otherwise);
  valueInto(node.b, hint);
  emitJump(Op::Jump, end);
  bind(otherwise);
  valueInto(node.c, hint);
  bind(end);
  return hint;
}

Compiler::Place Compiler::place(NodeId id) {
  const Node &node = tree_[id];
  if (node.type == NodeType::Field)
    return {node.type, number(node.a)};
  if (node.type == NodeType::Element) {
    const Slot from = array(node.a);
    return {from == kSYMTAB ? NodeType::Symbol : node.type, from, subscript(node.b)};
  }
  if (mayBeArray(node))
    emit(Op::RequireScalar, slotOf(node));
  return {node.type, slotOf(node)};
}

Slot Compiler::load(const Place &place, Slot hint) {
  if (place.type <= NodeType::Local && place.slot != kNF)
    return place.slot;
  hint = orTemporary(hint);
  emit(place.type == NodeType::Element  ? Op::Element
       : place.type == NodeType::Symbol ? Op::Symbol
       : place.type == NodeType::Field  ? Op::Field
                                        : Op::FieldCount,
       hint, place.slot, place.key);
  return hint;
}

void Compiler::store(const Place &place, Slot source) {
  if (place.type == NodeType::Element || place.type == NodeType::Symbol)
    return emit(place.type == NodeType::Element ? Op::SetElement : Op::SetSymbol, place.slot, place.key, source);
  if (place.type == NodeType::Field)
    return emit(Op::SetField, place.slot, source);
  if (source != place.slot)
    emit(Op::Move, place.slot, source);
  if (place.slot <= kLastWatched)
    emit(Op::Changed, place.slot);
}

// `s = s t` adds to the string where it is.
bool Compiler::appendInPlace(const Node &node) {
  const Node &whole = tree_[node.b];
  if (whole.type != NodeType::Concatenation || whole.hasEffects || tree_[node.a].type == NodeType::Field ||
      !isSame(node.a, whole.a) || program_.mentions(kSYMTAB))
    return false;
  const Place target = place(node.a);
  const size_t first = pushValues(tree_[whole.a].next);
  if (target.type == NodeType::Element) {
    const Slot tail = temporary();
    emitWithList(Op::Concatenate, tail, first);
    emit(Op::AppendToElement, target.slot, target.key, tail);
  } else {
    for (size_t index = first + 1; index < pending_.size(); ++index) // By then the variable has grown.
      pending_[index] = protect(pending_[index], pending_[index] == target.slot);
    emitWithList(Op::Append, target.slot, first);
    store(target, target.slot);
  }
  return true;
}

// The right side runs first.
Slot Compiler::assign(const Node &node, bool isUsed) {
  if (takesQuickPaths() && !isUsed && !isSpecial(node.a) && appendInPlace(node))
    return kUntyped;
  if (tree_[node.a].type <= NodeType::Local) {
    const Place target = place(node.a);
    valueInto(node.b, target.slot);
    store(target, target.slot);
    return target.slot;
  }
  const Slot source = protect(value(node.b), tree_[node.a].hasEffects);
  store(place(node.a), source);
  return source;
}

Slot Compiler::update(const Node &node, bool isUsed) {
  const Slot operand = node.b ? protect(number(node.b), tree_[node.a].hasEffects) : kOne;
  const Place target = place(node.a);
  if (takesQuickPaths() && target.type == NodeType::Element && node.op == Op::Add && !isUsed) {
    emit(Op::AddToElement, target.slot, target.key, operand);
    return kUntyped;
  }
  const Slot current = load(target);
  emit(node.op, current, current, operand, true);
  store(target, current);
  return current;
}

Slot Compiler::postIncrement(const Node &node) {
  const Slot old = temporary();
  const Scope scope(*this);
  const Place target = place(node.a);
  if (takesQuickPaths() && target.type == NodeType::Element) {
    emit(Op::IncrementElement, old, target.slot, target.key, node.op == Op::Add);
    return old;
  }
  const Slot current = load(target);
  emit(Op::ToNumber, old, current);
  emit(node.op, current, old, kOne);
  store(target, current);
  return old;
}

// An argument that may be an array is passed as it is.
Slot Compiler::argument(NodeId id) {
  if (const Node &node = tree_[id]; node.type == NodeType::Global || node.type == NodeType::Local)
    return load({node.type, slotOf(node)});
  if (tree_[id].type != NodeType::Element)
    return value(id);
  const Slot result = temporary();
  const Place element = place(id);
  if (element.type == NodeType::Symbol)
    return load(element, result);
  emit(Op::Element, result, element.slot, element.key, true);
  return result;
}

Slot Compiler::call(const Node &node, Slot hint) {
  const bool isDirect = node.type == NodeType::Call;
  const Function *callee = isDirect ? &program_.functions[node.value] : nullptr;

  const size_t first = pending_.size();
  for (NodeId id = node.a; id; id = tree_[id].next) {
    const size_t position = pending_.size() - first;
    chargeWork(position);
    const bool wantsArray =
        callee && position < callee->parameters.size() && tree_.functions[node.value].isArray[position];
    const Slot slot = wantsArray ? array(id, false) : protect(argument(id), tree_.anyHasEffects(tree_[id].next));
    pending_.push_back(slot);
  }
  line_ = node.line;
  emitWithList(isDirect ? Op::Call : Op::CallIndirectly, hint, first, isDirect ? node.value : value(node.b));
  return hint;
}

Slot Compiler::builtin(const Node &node, Slot hint) {
  const auto which = static_cast<Builtin>(node.value);
  if (which == Builtin::Sub || which == Builtin::Gsub) {
    emit(Op::Move, hint, substitution(node));
    return hint;
  }
  const size_t first = pending_.size();
  const size_t regexPosition = which == Builtin::Gensub                                ? 0
                               : which == Builtin::Match                               ? 1
                               : which == Builtin::Split || which == Builtin::Patsplit ? 2
                                                                                       : kNotFound;
  for (NodeId id = node.a; id; id = tree_[id].next) {
    const size_t position = pending_.size() - first;
    chargeWork(position);
    const Slot slot =
        kBuiltins[node.value].takesArrayAt(position)
            ? array(id, false)
            : protect(position == regexPosition ? regex(id) : argument(id), tree_.anyHasEffects(tree_[id].next));
    pending_.push_back(slot);
  }
  line_ = node.line;
  emitWithList(Op::Builtin, hint, first, node.value);
  return hint;
}

// The builtin changes its third operand, which is stored back only if there was a match.
Slot Compiler::substitution(const Node &node) {
  const NodeId replacementNode = tree_[node.a].next, targetNode = tree_[replacementNode].next;
  const Slot pattern = protect(regex(node.a), tree_.anyHasEffects(replacementNode));
  const Slot replacement = protect(value(replacementNode), tree_[targetNode].hasEffects);
  const bool isConstant = tree_[targetNode].type == NodeType::Constant;
  const Place target = isConstant ? Place{NodeType::Local, protect(value(targetNode), true)} : place(targetNode);
  const Slot subject = load(target), count = temporary();
  const size_t first = pending_.size();
  pending_.insert(pending_.end(), {pattern, replacement, subject});
  emitWithList(Op::Builtin, count, first, node.value);
  Label unchanged;
  emitJump(Op::JumpIfTrue, unchanged, count, 0, false);
  store(target, subject);
  bind(unchanged);
  return count;
}

Slot Compiler::getline(const Node &node) {
  const Slot status = temporary();
  const Scope scope(*this);
  const Slot source = node.b ? protect(value(node.b), tree_[node.a].hasEffects) : kUntyped;
  if (!node.a) {
    emit(Op::Getline, status, source, kUntyped, node.value);
    return status;
  }
  // The target is chosen before reading moves NR on, and an element is made even if nothing is read.
  Place target = place(node.a);
  const bool isElement = target.type == NodeType::Element;
  if (Slot &index = isElement ? target.key : target.slot; isElement || target.type == NodeType::Field)
    index = protect(index, !node.b || index < kSpecialCount);
  const Slot record = temporary();
  Label next;
  line_ = node.line;
  emit(Op::Getline, status, source, record, node.value);
  emitJump(Op::JumpIfAtMost, next, status, kZero, !isElement);
  if (isElement) { // With nothing read, it gets its own value back.
    load(target, record);
    bind(next);
  }
  store(target, record);
  if (!isElement)
    bind(next);
  return status;
}

} // namespace vshvm::awk
