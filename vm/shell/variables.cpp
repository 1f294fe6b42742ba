// Reading variables.
#include "base/sizes.h"
#include "vm/shell/describe.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr int kMostNamerefs = 8;
constexpr ByteSet kNeedsExpanding("$`'\"\\");

// Logging functions read the top of the call stack, which must not cost its whole depth.
size_t elementsNeededFor(const Target &target) {
  if (target.kind == Target::Kind::Whole)
    return 1;
  const bool isFromStart = target.subscript.isInteger() && target.subscript.integer() >= 0;
  return isFromStart ? toSize(static_cast<uint64_t>(target.subscript.integer()) + 1) : SIZE_MAX;
}

} // namespace

constinit const Variable
    ShellVariables::kNoVariable; // NOLINT(bugprone-throwing-static-initialization): it is constinit.

bool Variable::isConsistent() const {
  const int shapes = int{!value.isUnset()} + int{bool(indexed)} + int{bool(associative)};
  return shapes <= 1 && (hidden ? hidden->variable.scope < scope : scope == 0);
}

String Target::describe(const Names &names) const {
  if (kind == Kind::Whole)
    return String(names.nameOf(slot));
  return concat(names.nameOf(slot), '[', isAll() ? allSign() : *ValueText(subscript), ']');
}

Vector<Slot> ShellVariables::sorted() const {
  return shell_.world.names.sorted(table_.end(), [&](Slot slot) { return stored(slot).exists(); });
}

void ShellVariables::compute(Slot slot, size_t wanted) {
  CHECK(slot >= slots::kFirstComputed && slot < slots::kFirstOrdinary);
  if (slot >= slots::kFirstComputedTable)
    table_.edit(slot).associative = computeAssociative(shell_, slot);
  else if (slot >= slots::kFirstComputedArray)
    table_.edit(slot).indexed = computeIndexed(shell_, slot, wanted);
  else if (!stored(slot).indexed &&
           !stored(slot).associative) // One that a script has made an array keeps its elements.
    table_.edit(slot).value = computeScalar(shell_, slot);
}

std::optional<Target> ShellVariables::resolve(Target target) {
  const Slot first = target.slot;
  for (int count = 0; stored(target.slot).is(kNameref) && !stored(target.slot).value.isEmpty(); ++count) {
    const Value name = stored(target.slot).value;
    chargeWork(name.view().size());
    std::optional<Target> next = parseTarget(*ValueText(name));
    if (next && (count == kMostNamerefs || next->slot == first)) {
      shell_.report("warning: ", shell_.nameOf(first), ": circular name reference");
      target.isGlobal = true;
      const bool hidesGlobal = count == 0 && next->kind == Target::Kind::Whole && !binding(first, true).is(kNameref);
      return hidesGlobal ? std::optional(std::move(target)) : std::nullopt;
    }
    if (!next || (next->kind != Target::Kind::Whole && target.kind != Target::Kind::Whole))
      return std::nullopt;
    if (next->kind == Target::Kind::Whole)
      target.slot = next->slot;
    else
      target = std::move(*next);
  }
  return target;
}

std::optional<Target> ShellVariables::parseTarget(std::string_view text) {
  const size_t length = nameLength(text);
  if (length == 0)
    return std::nullopt;
  if (length == text.size())
    return Target{shell_.slotOf(text)};
  if (text[length] != '[' || text.back() != ']' || text.size() == length + 2)
    return std::nullopt;
  const Slot slot = shell_.slotOf(text.substr(0, length));
  const std::string_view subscript = text.substr(length + 1, text.size() - length - 2);
  if (subscript == "@" || subscript == "*")
    return Target{slot, subscript == "@" ? Target::Kind::Each : Target::Kind::Joined};
  if (std::all_of(subscript.begin(), subscript.end(), isNameChar))
    return Target{slot, Target::Kind::Element, Value::parsed(subscript)};
  Slot array = slot; // Not by resolve(), which calls this.
  for (int count = 0; count < kMostNamerefs && stored(array).is(kNameref); ++count)
    array = shell_.world.names.find(stored(array).value.view()).value_or(array);
  // A key that is taken as it is ends at the first bracket, unless the command's own word shows where it ends.
  const bool isLiteral = stored(array).is(kAssociative) && shell_.is(ShellOption::AssocExpandOnce);
  const Frame *frame = shell_.calls.frame();
  if (isLiteral ? contains(subscript, ']') && !(frame && frame->namesElement()) : referenceLength(text) != text.size())
    return std::nullopt;
  const bool expands = !isLiteral && kNeedsExpanding.findIn(subscript) != kNotFound;
  return Target{slot, Target::Kind::Element,
                expands ? shell_.expandToText(subscript, Fragment::Word) : Value::parsed(subscript)};
}

int64_t ShellVariables::indexFor(Slot slot, const Value &subscript, bool isGlobal) {
  const int64_t index = shell_.evaluateStrictly(subscript);
  if (index >= 0)
    return index;
  const Variable &array = binding(slot, isGlobal);
  return array.indexed ? index + array.indexed->end() : -1;
}

Value ShellVariables::get(const Target &target) {
  const Slot slot = target.slot;
  if (stored(slot).is(kNameref | kComputed) && !target.isGlobal) [[unlikely]] {
    if (stored(slot).is(kNameref)) {
      const std::optional<Target> resolved = resolve(target);
      if (resolved && !binding(resolved->slot, resolved->isGlobal).is(kNameref))
        return get(*resolved);
      if (!target.isAll())
        return {};
    }
    if (stored(slot).is(kComputed))
      compute(slot, elementsNeededFor(target));
  }
  const Variable &variable = binding(slot, target.isGlobal);
  if (target.kind == Target::Kind::Whole && !variable.is(kArray))
    return variable.value;
  if (!target.isAll())
    return elementOf(target);
  Ref<ValueList> list = makeRef<ValueList>();
  list->items.reserve(variable.indexed ? variable.indexed->size() : 0);
  if (!variable.is(kNameref))
    forEachElement(variable, [&](const Value &, const Value &value) { list->items.push_back(value); });
  return {target.kind == Target::Kind::Each ? Value::Tag::Each : Value::Tag::Joined, std::move(list)};
}

// An array's name alone means its element 0, and a scalar has that one element.
Value ShellVariables::elementOf(const Target &target) {
  const bool isWhole = target.kind == Target::Kind::Whole;
  const Value *found = nullptr;
  bool isBad = false;
  const auto variable = [&]() -> const Variable & { return binding(target.slot, target.isGlobal); };
  if (variable().is(kAssociative)) {
    isBad = !isWhole && target.subscript.isEmpty();
    if (const AssociativeArray *array = variable().associative.get())
      found = array->find(isWhole ? "0" : *ValueText(target.subscript));
  } else {
    // This may change the variable.
    const int64_t index = isWhole ? 0 : indexFor(target.slot, target.subscript, target.isGlobal);
    isBad = index < 0;
    if (const IndexedArray *array = variable().indexed.get())
      found = array->find(index);
    else if (index == 0)
      found = &variable().value;
  }
  if (isBad && shell_.is(ShellOption::ErrExit))
    shell_.fail(ShellError::Kind::Fatal, shell_.nameOf(target.slot), ": bad array subscript");
  if (isBad)
    shell_.report(shell_.nameOf(target.slot), ": bad array subscript");
  return found ? *found : Value();
}

String ShellVariables::textOf(Slot slot, std::string_view fallback) {
  const Value value = get(slot);
  return String(value.isUnset() ? fallback : *ValueText(value));
}

} // namespace vshvm
