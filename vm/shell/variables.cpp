// Reading variables.
#include "base/sizes.h"
#include "vm/shell/describe.h"
#include "vm/shell/shell.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr int kMostNamerefs = 8;

} // namespace

constinit const Variable Shell::kNoVariable; // NOLINT(bugprone-throwing-static-initialization): it is constinit.

Variable &Shell::edit(Slot slot, bool isGlobal) {
  Variable *binding = &variables.edit(slot);
  while (isGlobal && binding->hidden)
    binding = &binding->hidden.edit().variable;
  return *binding;
}

std::optional<Target> Shell::resolve(Target target) {
  const Slot first = target.slot;
  for (int count = 0; stored(target.slot).is(kNameref) && !stored(target.slot).value.isEmpty(); ++count) {
    const Value name = stored(target.slot).value;
    chargeWork(name.view().size());
    std::optional<Target> next = parseTarget(*ValueText(name));
    if (next && (count == kMostNamerefs || next->slot == first)) {
      report("", {"warning: ", nameOf(first), ": circular name reference"});
      return std::nullopt;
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

std::optional<Target> Shell::parseTarget(std::string_view text) {
  const size_t length = nameLength(text);
  if (length == text.size())
    return length ? std::optional(Target{slotOf(text)}) : std::nullopt;
  if (length == 0 || text[length] != '[' || text.back() != ']' || text.size() == length + 2)
    return std::nullopt;
  const Slot slot = slotOf(text.substr(0, length));
  const std::string_view subscript = text.substr(length + 1, text.size() - length - 2);
  if (subscript == "@" || subscript == "*")
    return Target{slot, subscript == "@" ? Target::Kind::Each : Target::Kind::Joined};
  // A key that was expanded into the text may have any quotes and brackets in it.
  const bool isKey = stored(slot).is(kAssociative), isBalanced = referenceLength(text) == text.size();
  if (!isBalanced && !isKey)
    return std::nullopt;
  const bool expands =
      isBalanced && !(isKey && is(ShellOption::AssocExpandOnce)) && subscript.find_first_of("$`'\"\\") != kNotFound;
  return Target{slot, Target::Kind::Element,
                expands ? expandToText(subscript, Fragment::Word) : Value::parsed(subscript)};
}

String Shell::describe(const Target &target) const {
  if (target.kind == Target::Kind::Whole)
    return String(nameOf(target.slot));
  const std::string_view all = target.kind == Target::Kind::Each ? "@" : "*";
  return concat(nameOf(target.slot), '[', target.isAll() ? all : *ValueText(target.subscript), ']');
}

int64_t Shell::evaluateStrictly(const Value &expression, std::string_view command) {
  try {
    return evaluate(expression);
  } catch (ShellError &error) {
    if (error.kind == ShellError::Kind::Arithmetic)
      error = {command.empty() || error.message.empty() ? error.message : concat(command, ": ", error.message),
               ShellError::Kind::Everything};
    throw;
  }
}

int64_t Shell::indexFor(Slot slot, const Value &subscript) {
  const int64_t index = evaluateStrictly(subscript);
  if (index >= 0)
    return index;
  const Variable &array = stored(slot);
  return array.indexed ? index + array.indexed->end() : -1;
}

Value Shell::get(const Target &target) {
  if (stored(target.slot).is(kNameref)) [[unlikely]] {
    const std::optional<Target> resolved = resolve(target);
    if (resolved && !stored(resolved->slot).is(kNameref))
      return get(*resolved);
    if (!target.isAll())
      return {};
  }
  // Logging functions read the top of the call stack, which must not cost its whole depth.
  const bool isStack = target.slot >= slots::kFunctionName && target.slot <= slots::kBashLineNumber;
  const int64_t level = target.kind == Target::Kind::Whole ? 0
                        : target.subscript.isInteger()     ? target.subscript.integer()
                                                           : -1;
  const bool wantsTop = isStack && level >= 0 && stored(target.slot).is(kComputed);
  if (wantsTop) [[unlikely]]
    computeArray(target.slot, toSize(static_cast<uint64_t>(level) + 1));
  const Variable *source = wantsTop ? &stored(target.slot) : &variable(target.slot);
  if (target.isAll()) {
    Ref<ValueList> list = makeRef<ValueList>();
    list->items.reserve(source->indexed ? source->indexed->size() : 0);
    if (!source->is(kNameref))
      forEachElement(*source, [&](const Value &, const Value &value) { list->items.push_back(value); });
    return {target.kind == Target::Kind::Each ? Value::Tag::Each : Value::Tag::Joined, std::move(list)};
  }
  const bool isWhole = target.kind == Target::Kind::Whole;
  const Value *found = nullptr;
  bool isBad = false;
  if (source->is(kAssociative)) {
    isBad = !isWhole && target.subscript.isEmpty();
    found = source->associative ? source->associative->find(isWhole ? "0" : *ValueText(target.subscript)) : nullptr;
  } else {
    const int64_t index = isWhole ? 0 : indexFor(target.slot, target.subscript);
    source = &stored(target.slot);
    isBad = index < 0;
    found = source->indexed ? std::as_const(*source->indexed).find(index) : index == 0 ? &source->value : nullptr;
  }
  if (isBad && is(ShellOption::ErrExit))
    fail(ShellError::Kind::Fatal, nameOf(target.slot), ": bad array subscript");
  if (isBad)
    report("", {nameOf(target.slot), ": bad array subscript"});
  return found ? *found : Value();
}

String Shell::textOf(Slot slot, std::string_view fallback) {
  const Value value = get(slot);
  return String(value.isUnset() ? fallback : *ValueText(value));
}

bool Shell::isSet(std::string_view reference) {
  if (isAllDigits(reference))
    return parseInteger(reference).value_or(INT64_MAX) <= std::ssize(arguments);
  std::optional<Target> target = parseTarget(reference);
  if (target && target->isAll() && stored(target->slot).is(kAssociative))
    target = {target->slot, Target::Kind::Element, Value(target->kind == Target::Kind::Each ? "@" : "*")};
  const Value value = target ? get(*target) : Value();
  return value.isList() ? !value.list().items.empty() : !value.isUnset();
}

Vector<Slot> Shell::sortedSlots(Slot end, llvm::function_ref<bool(Slot)> isWanted) const {
  Vector<Slot> found;
  chargeWork(end);
  for (Slot slot = 0; slot < end; ++slot)
    if (isWanted(slot))
      found.push_back(slot);
  std::sort(found.begin(), found.end(), [&](Slot left, Slot right) {
    chargeWork(2);
    return nameOf(left) < nameOf(right);
  });
  return found;
}

Vector<Slot> Shell::sortedVariables() const {
  return sortedSlots(variables.end(), [&](Slot slot) { return stored(slot).exists(); });
}

Vector<Slot> Shell::sortedFunctions() const {
  return sortedSlots(functions.end(), [&](Slot slot) { return function(slot) != nullptr; });
}

} // namespace vshvm
