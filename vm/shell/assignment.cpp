// Writing variables.
#include "base/pacer.h"
#include "text/utf8.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

// Appending to a plain string is done in place, where it is stored.
void put(CharacterCursor &cursor, Value &place, Value value, bool appends) {
  if (appends)
    cursor.append(place, value.text());
  else
    place = std::move(value);
}

} // namespace

bool Shell::checkWritable(Slot slot, const Variable &variable) {
  if (variable.is(kReadonly))
    report("", {nameOf(slot), ": readonly variable"});
  return !variable.is(kReadonly);
}

const Variable &Shell::binding(Slot slot, bool isGlobal) const {
  const Variable *found = &stored(slot);
  while (isGlobal && found->hidden)
    found = &found->hidden->variable;
  return *found;
}

// Applies the integer and case attributes. `old` is what is being appended to, if anything.
Value Shell::convert(Attributes attributes, std::optional<Value> old, Value value) {
  if (attributes & kInteger) {
    const auto before = static_cast<uint64_t>(old ? evaluateStrictly(*old, builtinName) : 0);
    return Value(static_cast<int64_t>(before + static_cast<uint64_t>(evaluateStrictly(value, builtinName))));
  }
  const String text = concat(old ? old->text() : "", value.text());
  const size_t raised = attributes & kUpperCase                      ? text.size()
                        : attributes & kCapitalized && !text.empty() ? decodeCharacter(text, 0, utf8).length
                                                                     : 0;
  String converted;
  appendUpperCase(converted, std::string_view(text).substr(0, raised), utf8);
  appendLowerCase(converted, std::string_view(text).substr(raised), utf8);
  return Value(converted);
}

void Shell::makeArray(Variable &variable, Attributes kind) {
  variable.attributes |= kind;
  if (kind == kIndexed && !variable.indexed)
    variable.indexed = makeRef<IndexedArray>();
  if (kind == kAssociative && !variable.associative)
    variable.associative = makeRef<AssociativeArray>();
  if (!variable.value.isUnset())
    (kind == kIndexed ? variable.indexed->at(0) : variable.associative->at("0")) = std::move(variable.value);
}

bool Shell::assign(const Target &target, Value value, bool appends, bool isGlobal) {
  const Slot slot = target.slot;
  const Variable &current = binding(slot, isGlobal);
  if (current.is(kNameref)) [[unlikely]] {
    if (!current.value.isEmpty()) {
      const std::optional<Target> resolved = resolve(target);
      return resolved && resolved->slot != slot && assign(*resolved, std::move(value), appends, isGlobal);
    }
    if (target.kind != Target::Kind::Whole || referenceLength(value.text()) != value.view().size() || value.isEmpty())
      return !warn('`', target.kind == Target::Kind::Whole ? value.view() : "", "': not a valid identifier");
  }
  if (!checkWritable(slot, current))
    return false;
  if (target.kind != Target::Kind::Whole || current.is(kArray))
    return assignElement(target, std::move(value), appends, isGlobal);
  if (current.is(kInteger | kAnyCase))
    value = convert(current.attributes, std::exchange(appends, false) ? std::optional(current.value) : std::nullopt,
                    std::move(value));
  Variable &variable = edit(slot, isGlobal);
  put(cursor_, variable.value, std::move(value), appends);
  if (is(ShellOption::AllExport))
    variable.attributes |= kExported;
  changed(slot, variable.attributes);
  return true;
}

bool Shell::assignElement(const Target &target, Value value, bool appends, bool isGlobal) {
  const Slot slot = target.slot;
  variable(slot); // A computed array is brought up to date first.
  const Attributes attributes = binding(slot, isGlobal).attributes;
  const bool isKeyed = attributes & kAssociative;
  Value key = target.kind == Target::Kind::Whole ? Value(int64_t{0})
              : target.isAll()                   ? Value(target.kind == Target::Kind::Each ? "@" : "*")
                                                 : target.subscript;
  if (!isKeyed)
    key = Value(target.isAll() || key.view() == "@" || key.view() == "*" ? -1 : indexFor(slot, key));
  if (isKeyed ? key.isEmpty() : key.integer() < 0)
    return !report("", {describe(target), ": bad array subscript"});
  const auto place = [&]() -> Value & {
    Variable &array = edit(slot, isGlobal);
    makeArray(array, isKeyed ? kAssociative : kIndexed);
    return isKeyed ? array.associative.edit().at(*ValueText(key)) : array.indexed.edit().at(key.integer());
  };
  if (attributes & (kInteger | kAnyCase))
    value =
        convert(attributes, std::exchange(appends, false) ? std::optional(place()) : std::nullopt, std::move(value));
  put(cursor_, place(), std::move(value), appends);
  if (attributes & kComputed)
    storedComputed(slot, key, Value(place()));
  changed(slot, attributes);
  return true;
}

bool Shell::assignNamed(std::string_view reference, Value value) {
  const std::optional<Target> target = parseTarget(reference);
  if (!target)
    return !warn('`', reference, "': not a valid identifier");
  return target->kind == Target::Kind::Whole ? assign(target->slot, std::move(value))
                                             : assign(*target, std::move(value));
}

bool Shell::assignNamed(Value &reference, Value value) {
  // Each name has two places, since two that collided would evict each other on every pass.
  ShellWorld::RecentName *pair =
      &world.recentNames[reference.identityHash() % std::size(world.recentNames) & ~size_t{1}];
  if (!pair[0].name.isIdenticalTo(reference) && !(++pair)->name.isIdenticalTo(reference)) {
    if (reference.text().size() > Value::kMostInline || !isName(reference.view()))
      return assignNamed(reference.view(), std::move(value));
    *pair = std::exchange(pair[-1], {reference, slotOf(reference.view())});
    --pair;
  }
  return assign(pair->slot, std::move(value));
}

bool Shell::assignArray(Slot slot, std::span<Value> elements, bool appends, bool isGlobal) {
  if (binding(slot, isGlobal).is(kNameref)) {
    const std::optional<Target> resolved = resolve({slot});
    if (resolved && resolved->kind != Target::Kind::Whole)
      report("", {'`', describe(*resolved), "': not a valid identifier"});
    if (!resolved || resolved->kind != Target::Kind::Whole)
      return false;
    slot = resolved->slot;
  }
  if (!checkWritable(slot, binding(slot, isGlobal)))
    return false;
  Variable &array = edit(slot, isGlobal);
  const bool isKeyed = array.is(kAssociative);
  array.attributes &= ~kNameref;
  if (!appends)
    array = {.attributes = array.attributes, .scope = array.scope, .hidden = std::move(array.hidden)};
  makeArray(array, isKeyed ? kAssociative : kIndexed);
  changed(slot, array.attributes);
  proc.work(elements.size());
  if (isKeyed)
    fillAssociative(slot, elements, isGlobal);
  else
    fillIndexed(slot, elements, isGlobal);
  return true;
}

void Shell::fillIndexed(Slot slot, std::span<Value> elements, bool isGlobal) {
  Variable &array = edit(slot, isGlobal);
  int64_t next = array.indexed->end();
  size_t i = 0;
  Pacer pacer;
  if (!array.is(kInteger | kAnyCase))
    for (IndexedArray &items = array.indexed.edit();
         i < elements.size() && !elements[i].isKeyMark() && next < INT64_MAX; ++i, pacer.step())
      items.at(next++) = std::move(elements[i]);
  for (; i < elements.size(); ++i, pacer.step()) {
    const bool appends = elements[i].tag() == Value::Tag::AppendKey;
    if (elements[i].isKeyMark()) {
      const Value &subscript = elements[i + 1];
      const bool isAll = subscript.view() == "@" || subscript.view() == "*";
      const int64_t index = isAll || subscript.isEmpty() ? -1 : indexFor(slot, subscript);
      i += 2;
      if (index < 0) {
        report("", {'[', *ValueText(subscript), "]=", elements[i].text(),
                    isAll ? ": cannot assign to non-numeric index" : ": bad array subscript"});
        continue;
      }
      next = index;
    }
    assignElement({slot, Target::Kind::Element, Value(next)}, std::move(elements[i]), appends, isGlobal);
    next += next < INT64_MAX;
  }
}

void Shell::fillAssociative(Slot slot, std::span<Value> elements, bool isGlobal) {
  const bool isPairs = !elements.empty() && !elements[0].isKeyMark();
  for (size_t i = 0; i < elements.size(); ++i) {
    const bool appends = elements[i].tag() == Value::Tag::AppendKey;
    if (!elements[i].isKeyMark() && !isPairs) {
      report("", {nameOf(slot), ": ", elements[i].text(), ": must use subscript when assigning associative array"});
      continue;
    }
    i += elements[i].isKeyMark();
    const Target target{slot, Target::Kind::Element, std::move(elements[i])};
    const bool hasValue = i + 1 < elements.size() && !elements[i + 1].isKeyMark();
    assignElement(target, hasValue ? std::move(elements[++i]) : Value::emptyText(), appends, isGlobal);
  }
}

bool Shell::unset(const Target &target) {
  const Slot slot = target.slot;
  const Variable &current = stored(slot);
  if (current.is(kReadonly))
    return !warn(nameOf(slot), ": cannot unset: readonly variable");
  if (target.kind == Target::Kind::Whole) {
    removeBinding(slot);
    return true;
  }
  if (!current.hasValue())
    return true;
  if (current.associative) {
    const std::string_view all = target.kind == Target::Kind::Each ? "@" : "*";
    edit(slot).associative.edit().erase(target.isAll() ? all : *ValueText(target.subscript));
    return true;
  }
  const int64_t index = target.isAll() ? -1 : indexFor(slot, target.subscript);
  if (!stored(slot).indexed) {
    if (index != 0)
      return !warn(nameOf(slot), ": not an array variable");
    removeBinding(slot);
  } else if (target.isAll()) {
    edit(slot).indexed = makeRef<IndexedArray>();
  } else if (index < 0) {
    return !warn('[', *ValueText(target.subscript), "]: bad array subscript");
  } else {
    edit(slot).indexed.edit().erase(index);
  }
  return true;
}

} // namespace vshvm
