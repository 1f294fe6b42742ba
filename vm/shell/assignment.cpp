// Writing variables.
#include "base/pacer.h"
#include "text/utf8.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

bool meansAll(const Value &subscript) {
  return !subscript.isInteger() && (subscript.view() == "@" || subscript.view() == "*");
}

// Appending to a plain string is done in place, where it is stored.
void put(CharacterCursor &cursor, Value &place, Value value, bool appends) {
  if (appends)
    cursor.append(place, value.text());
  else
    place = std::move(value);
}

} // namespace

void Variable::makeArray(Attributes kind) {
  attributes |= kind;
  if (kind == kIndexed && !indexed)
    indexed = makeRef<IndexedArray>();
  if (kind == kAssociative && !associative)
    associative = makeRef<AssociativeArray>();
  if (value.isUnset())
    return;
  if (kind == kAssociative && scope == 0)
    associative->setBucketCount(kConvertedBuckets);
  Value &first = kind == kIndexed ? indexed->at(0) : associative->at("0");
  first = std::move(value);
}

inline Variable &ShellVariables::edit(Slot slot, bool isGlobal) {
  Variable *binding = &table_.edit(slot);
  while (isGlobal && binding->hidden)
    binding = &binding->hidden.edit().variable;
  return *binding;
}

void ShellVariables::overwrite(Slot slot, Value value, bool isGlobal) {
  Variable &variable = edit(slot, isGlobal);
  variable.dropContents();
  variable.value = std::move(value);
  variable.attributes &= ~kArray;
  changed(slot, variable.attributes, false);
}

void ShellVariables::replace(Slot slot, Variable variable) {
  Variable &place = edit(slot);
  variable.scope = place.scope;
  variable.hidden = std::move(place.hidden);
  place = std::move(variable);
  changed(slot, kExported);
}

void ShellVariables::changeAttributes(Slot slot, Attributes added, Attributes removed, bool isGlobal) {
  Variable &variable = edit(slot, isGlobal);
  const bool makesArray = added & kArray && !variable.value.isUnset();
  if (makesArray)
    variable.makeArray(added & kArray);
  const Attributes before = variable.attributes;
  variable.attributes = (before & ~removed) | added;
  if (makesArray)
    changed(slot, before | added, false);
  else if ((before | added) & kExported) // Its value is as it was, so a special variable has no effect.
    forgetEnvironment();
}

IndexedArray &ShellVariables::resetArray(Slot slot) {
  CHECK(slot >= slots::kFirstOrdinary);
  Variable &variable = edit(slot, true);
  if (!variable.indexed || variable.indexed->isShared()) {
    const Attributes before = variable.attributes;
    variable.clear();
    variable.makeArray(kIndexed);
    changed(slot, before);
  }
  variable.indexed->clear();
  return *variable.indexed;
}

bool ShellVariables::checkWritable(Slot slot, const Variable &variable) {
  if (!variable.is(kReadonly))
    return true;
  shell_.report(shell_.nameOf(slot), ": readonly variable");
  return false;
}

// Applies the integer and case attributes. `old` is what is being appended to, or unset.
Value ShellVariables::convert(Attributes attributes, Value old, Value value) {
  if (attributes & kInteger) {
    const auto before = static_cast<uint64_t>(old.isUnset() ? 0 : shell_.evaluateStrictly(old, shell_.builtinName));
    const auto added = static_cast<uint64_t>(shell_.evaluateStrictly(value, shell_.builtinName));
    return Value(static_cast<int64_t>(before + added));
  }
  const String text = concat(old.text(), value.text());
  size_t raised = 0;
  if (attributes & kUpperCase)
    raised = text.size();
  else if (attributes & kCapitalized && !text.empty())
    raised = decodeCharacter(text, 0, shell_.utf8).length;
  String converted;
  appendUpperCase(converted, std::string_view(text).substr(0, raised), shell_.utf8);
  appendLowerCase(converted, std::string_view(text).substr(raised), shell_.utf8);
  return Value(converted);
}

bool ShellVariables::assign(const Target &target, Value value, bool appends, bool isGlobal) {
  const Slot slot = target.slot;
  const Variable &current = binding(slot, isGlobal);
  if (current.is(kNameref)) [[unlikely]] {
    if (!current.value.isEmpty()) {
      const std::optional<Target> resolved = resolve(target);
      return resolved && (resolved->slot != slot || resolved->isGlobal) &&
             assign(*resolved, std::move(value), appends, isGlobal || resolved->isGlobal);
    }
    // One that refers to nothing yet takes the value as its target.
    const std::string_view name = target.kind == Target::Kind::Whole ? value.text() : "";
    if (name.empty() || referenceLength(name) != name.size())
      return shell_.refuse('`', name, "': not a valid identifier");
  }
  if (target.kind != Target::Kind::Whole || current.is(kArray))
    return assignElement(target, std::move(value), appends, isGlobal);
  if (!checkWritable(slot, current))
    return false;
  if (current.is(kInteger | kAnyCase) && (appends || !value.isInteger())) {
    value = convert(current.attributes, appends ? current.value : Value(), std::move(value));
    appends = false;
    if (binding(slot, isGlobal).is(kArray)) [[unlikely]] // The expression has made it one.
      return assignElement(target, std::move(value), false, isGlobal);
  }
  Variable &variable = edit(slot, isGlobal);
  put(shell_.cursor, variable.value, std::move(value), appends);
  if (shell_.is(ShellOption::AllExport))
    variable.attributes |= kExported;
  changed(slot, variable.attributes);
  return true;
}

bool ShellVariables::assignGenerally(Slot slot, Value &&value) { return assign(Target{slot}, std::move(value)); }

void ShellVariables::assignOptionIndex(int64_t index, uint32_t offset) {
  Variable *plain = shell_.isCareful() ? nullptr : ifPlain(table_.findUnshared(slots::kOptionIndex), kInteger);
  if (plain)
    plain->value = Value(index);
  else
    assignGenerally(slots::kOptionIndex, Value(index));
  shell_.optionOffset = offset; // Only now, since storing OPTIND starts the word again.
}

Value *ShellVariables::plainElement(Slot slot, Value &subscript, Attributes allowed) {
  Variable *array = shell_.isCareful() ? nullptr : findPlain(slot, kArray | allowed);
  if (array && array->associative && !subscript.text().empty())
    return &array->associative.edit().at(subscript);
  if (array && array->indexed && subscript.isInteger() && subscript.integer() >= 0)
    return &array->indexed.edit().at(subscript.integer());
  return nullptr;
}

bool ShellVariables::assignElement(const Target &target, Value value, bool appends, bool isGlobal) {
  const Slot slot = target.slot;
  current(slot); // A computed array is brought up to date first.
  const Attributes attributes = binding(slot, isGlobal).attributes;
  const bool isKeyed = attributes & kAssociative;
  Value key(int64_t{0});
  if (target.kind != Target::Kind::Whole)
    key = target.isAll() ? Value(target.allSign()) : target.subscript;
  if (!isKeyed && !(key.isInteger() && key.integer() >= 0))
    key = Value(meansAll(key) ? -1 : indexFor(slot, key, isGlobal));
  if (isKeyed ? key.isEmpty() : key.integer() < 0) {
    shell_.report(target.describe(shell_.world.names), ": bad array subscript");
    return false;
  }
  if (attributes & kReadonly && !checkWritable(slot, binding(slot, isGlobal)))
    return false;
  // Found anew each time, since a conversion may run commands.
  const auto place = [&]() -> Value & {
    Variable &array = edit(slot, isGlobal);
    if (isKeyed ? !array.associative : !array.indexed)
      array.makeArray(isKeyed ? kAssociative : kIndexed);
    return isKeyed ? array.associative.edit().at(*ValueText(key)) : array.indexed.edit().at(key.integer());
  };
  if (attributes & (kInteger | kAnyCase)) {
    value = convert(attributes, appends ? place() : Value(), std::move(value));
    appends = false;
  }
  put(shell_.cursor, place(), std::move(value), appends);
  if (attributes & kComputed)
    noteElementStored(shell_, slot, key, Value(place()));
  changed(slot, attributes);
  return true;
}

bool ShellVariables::assignNamed(std::string_view reference, Value value) {
  const std::optional<Target> target = parseTarget(reference);
  if (!target)
    return shell_.refuse('`', reference, "': not a valid identifier");
  return target->kind == Target::Kind::Whole ? assign(target->slot, std::move(value))
                                             : assign(*target, std::move(value));
}

bool ShellVariables::assignNamed(Value &reference, Value &&value) {
  // Each name has two places, since two that collided would evict each other on every pass.
  const auto &recent = shell_.world.recentNames;
  const size_t first = reference.identityHash() % std::size(recent) & ~size_t{1};
  const size_t place = recent[first].name.isIdenticalTo(reference) ? first : first + 1;
  if (!recent[place].name.isIdenticalTo(reference)) [[unlikely]]
    return assignNewName(reference, std::move(value), first);
  return assign(recent[place].slot, std::move(value));
}

[[gnu::noinline]] bool ShellVariables::assignNewName(Value &reference, Value &&value, size_t place) {
  const std::string_view name = reference.text();
  if (!reference.isShortText() || !isName(name))
    return assignNamed(name, std::move(value));
  auto &recent = shell_.world.recentNames;
  recent[place + 1] = recent[place];
  recent[place] = {reference, shell_.slotOf(name)};
  return assign(recent[place].slot, std::move(value));
}

bool ShellVariables::assignArray(Slot slot, std::span<Value> elements, bool appends, bool isGlobal) {
  if (binding(slot, isGlobal).is(kNameref)) {
    const std::optional<Target> resolved = resolve({slot});
    if (!resolved)
      return false;
    if (resolved->kind != Target::Kind::Whole) {
      shell_.report('`', resolved->describe(shell_.world.names), "': not a valid identifier");
      return false;
    }
    slot = resolved->slot;
    isGlobal = isGlobal || resolved->isGlobal;
  }
  if (!checkWritable(slot, binding(slot, isGlobal)))
    return false;
  Variable &array = edit(slot, isGlobal);
  const bool isKeyed = array.is(kAssociative);
  array.attributes &= ~kNameref;
  const size_t buckets = array.associative ? array.associative->bucketCount() : 0;
  if (!appends)
    array.dropContents();
  array.makeArray(isKeyed ? kAssociative : kIndexed);
  if (buckets && !appends)
    array.associative->setBucketCount(buckets);
  changed(slot, array.attributes);
  shell_.proc.work(elements.size());
  if (isKeyed)
    fillAssociative(slot, elements, isGlobal);
  else
    fillIndexed(slot, elements, isGlobal);
  return true;
}

// An element is a value, or a key mark followed by a subscript and a value.
void ShellVariables::fillIndexed(Slot slot, std::span<Value> elements, bool isGlobal) {
  Variable &array = edit(slot, isGlobal);
  int64_t next = array.indexed->end();
  size_t i = 0;
  Pacer pacer;
  if (!array.is(kInteger | kAnyCase)) {
    IndexedArray &items = array.indexed.edit();
    for (; i < elements.size() && !elements[i].isKeyMark() && next < INT64_MAX; ++i) {
      items.at(next++) = std::move(elements[i]);
      pacer.step();
    }
  }
  for (; i < elements.size(); ++i) {
    pacer.step();
    const bool appends = elements[i].tag() == Value::Tag::AppendKey;
    if (elements[i].isKeyMark()) {
      const Value &subscript = elements[i + 1];
      const int64_t index = meansAll(subscript) || subscript.isEmpty() ? -1 : indexFor(slot, subscript, isGlobal);
      i += 2;
      if (index < 0) {
        shell_.report('[', *ValueText(subscript), "]=", elements[i].text(),
                      meansAll(subscript) ? ": cannot assign to non-numeric index" : ": bad array subscript");
        continue;
      }
      next = index;
    }
    assignElement({slot, Target::Kind::Element, Value(next)}, std::move(elements[i]), appends, isGlobal);
    if (next < INT64_MAX)
      ++next;
  }
}

// If the first element has no key mark, they are keys and values by turns.
void ShellVariables::fillAssociative(Slot slot, std::span<Value> elements, bool isGlobal) {
  const bool isPairs = !elements.empty() && !elements[0].isKeyMark();
  for (size_t i = 0; i < elements.size(); ++i) {
    const bool appends = elements[i].tag() == Value::Tag::AppendKey;
    if (elements[i].isKeyMark()) {
      ++i;
    } else if (!isPairs) {
      shell_.report(shell_.nameOf(slot), ": ", elements[i].text(),
                    ": must use subscript when assigning associative array");
      continue;
    }
    const Target target{slot, Target::Kind::Element, std::move(elements[i])};
    const bool hasValue = i + 1 < elements.size() && !elements[i + 1].isKeyMark();
    if (hasValue)
      ++i;
    Value value = hasValue ? std::move(elements[i]) : Value::emptyText();
    if (target.subscript.isEmpty())
      shell_.report(isPairs ? String("\"\"") : concat("[\"\"]=", value.text()), ": bad array subscript");
    else
      assignElement(target, std::move(value), appends, isGlobal);
  }
}

bool ShellVariables::unset(const Target &target) {
  const Slot slot = target.slot;
  const Variable &current = stored(slot);
  if (current.is(kReadonly))
    return shell_.refuse(shell_.nameOf(slot), ": cannot unset: readonly variable");
  if (target.kind == Target::Kind::Whole) {
    removeBinding(slot);
    return true;
  }
  if (!current.hasValue() && !current.is(kIndexed))
    return true;
  if (current.associative) {
    edit(slot).associative.edit().erase(target.isAll() ? target.allSign() : *ValueText(target.subscript));
    return true;
  }
  const int64_t index = target.isAll() ? -1 : indexFor(slot, target.subscript);
  if (!stored(slot).is(kIndexed)) {
    if (index != 0)
      return shell_.refuse(shell_.nameOf(slot), ": not an array variable");
    removeBinding(slot);
  } else if (index < 0 && !target.isAll()) {
    return shell_.refuse('[', *ValueText(target.subscript), "]: bad array subscript");
  } else if (stored(slot).indexed && target.isAll()) {
    edit(slot).indexed = makeRef<IndexedArray>();
  } else if (stored(slot).indexed) {
    edit(slot).indexed.edit().erase(index);
  }
  return true;
}

} // namespace vshvm
