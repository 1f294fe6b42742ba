// Finding what a parameter expansion names, and the operators that need more than its value.
#include "text/escapes.h"
#include "text/quote.h"
#include "vm/shell/describe.h"
#include "vm/shell/frame.h"

namespace vshvm {

using Kind = ShellError::Kind;

namespace {

Value makeList(std::span<const Value> items, bool isJoined) {
  Ref<ValueList> list = makeRef<ValueList>();
  list->items.assign(items.begin(), items.end());
  return {isJoined ? Value::Tag::Joined : Value::Tag::Each, std::move(list)};
}

} // namespace

Frame::Parameter Frame::parameter(const Instruction &instruction) {
  const uint16_t bits = instruction.c;
  Parameter named;
  if (bits & (kIsPositional | kIsSpecial))
    named = {bits & kIsSpecial ? Parameter::Kind::Special : Parameter::Kind::Positional, instruction.a};
  else if (bits & kHasSubscript)
    named.target = {slotAt(instruction.a), Target::Kind::Element, pop()};
  else
    named.target = {slotAt(instruction.a), bits & kTakesEach     ? Target::Kind::Each
                                           : bits & kTakesJoined ? Target::Kind::Joined
                                                                 : Target::Kind::Whole};
  return bits & kIsIndirect ? indirect(named) : named;
}

Frame::Parameter Frame::indirect(const Parameter &named) {
  const bool isVariable = named.kind == Parameter::Kind::Variable;
  if (isVariable && named.target.kind == Target::Kind::Whole && shell_.stored(named.target.slot).is(kNameref)) {
    Slot last = named.target.slot;
    const std::optional<Target> target = shell_.resolve({last});
    return {.kind = Parameter::Kind::Constant,
            .target = {.subscript = target && target->slot != last ? Value(shell_.describe(*target)) : Value()}};
  }
  Value value = load(named);
  shell_.proc.work(workToUse(value));
  if (isVariable && !shell_.stored(named.target.slot).exists())
    shell_.fail(Kind::Ordinary, describe(named), ": invalid indirect expansion");
  if (value.isUnset() || (value.isList() && value.list().items.empty()))
    return {.kind = Parameter::Kind::Constant, .spelling = concat('!', describe(named))};
  value = join(std::move(value));
  const std::string_view name = value.text();
  Parameter result{.spelling = concat('!', describe(named))};
  if (isAllDigits(name)) {
    result.kind = Parameter::Kind::Positional;
    result.number = static_cast<int>(std::min<int64_t>(parseInteger(name).value_or(INT32_MAX), INT32_MAX));
  } else if (name.size() == 1 && contains("@*#?-$!", name[0])) {
    result.kind = Parameter::Kind::Special;
    result.number = static_cast<unsigned char>(name[0]);
  } else if (std::optional<Target> target = shell_.parseTarget(name)) {
    result.target = std::move(*target);
  } else {
    shell_.fail(Kind::Ordinary, name, ": invalid variable name");
  }
  return result;
}

String Frame::describe(const Parameter &parameter, bool withDollar) const {
  if (!parameter.spelling.empty() || parameter.kind == Parameter::Kind::Constant)
    return parameter.spelling;
  if (parameter.kind == Parameter::Kind::Variable)
    return shell_.describe(parameter.target);
  const std::string_view dollar = withDollar ? "$" : "";
  return parameter.kind == Parameter::Kind::Special ? concat(dollar, static_cast<char>(parameter.number))
                                                    : concat(dollar, parameter.number);
}

Value Frame::special(char name) {
  switch (name) {
  case '?': return Value(int64_t{shell_.status});
  case '#': return Value(static_cast<int64_t>(shell_.arguments.size()));
  case '$': return Value(int64_t{shell_.settings->pid});
  case '!': return shell_.lastBackgroundPid ? Value(int64_t{shell_.lastBackgroundPid}) : Value();
  case '-': return Value(shell_.optionLetters());
  default: return makeList(shell_.arguments, name == '*');
  }
}

Value Frame::load(const Parameter &parameter) {
  switch (parameter.kind) {
  case Parameter::Kind::Variable: return shell_.get(parameter.target);
  case Parameter::Kind::Special: return special(static_cast<char>(parameter.number));
  case Parameter::Kind::Constant: return parameter.target.subscript;
  case Parameter::Kind::Positional: break;
  }
  const auto position = static_cast<size_t>(parameter.number);
  return position == 0                         ? shell_.settings->name
         : position <= shell_.arguments.size() ? shell_.arguments[position - 1]
                                               : Value();
}

Value Frame::loadChecked(const Parameter &parameter, uint16_t bits) {
  Value value = load(parameter);
  shell_.proc.work(workToUse(value));
  if (!value.isUnset())
    return value;
  if (!(bits & kMayBeUnset) && shell_.is(ShellOption::NoUnset))
    shell_.fail(Kind::Fatal, describe(parameter, true), ": unbound variable");
  return bits & kKeepsUnset ? Value() : Value::emptyText();
}

Value Frame::join(Value list) {
  if (!list.isList())
    return list;
  const Vector<Value> &items = list.list().items;
  const Value separator(list.tag() == Value::Tag::Joined ? shell_.separators().first() : " ");
  String text;
  for (const Value &item : items)
    append(text, &item == items.data() ? "" : separator.view(), *ValueText(item));
  chargeWork(items.size());
  return Value(text);
}

void Frame::onJoin(const Instruction &instruction) {
  if (instruction.c && top().isList())
    top() = Value(instruction.c == '*' ? Value::Tag::Joined : Value::Tag::Each, Ref<ValueList>::share(&top().list()));
  top() = join(std::move(top()));
}

void Frame::onLoad(const Instruction &instruction) {
  if (instruction.c == kIsSpecial && (instruction.a == '?' || instruction.a == '#'))
    return push(special(static_cast<char>(instruction.a)));
  if (const Variable *table = instruction.op == Op::LoadElement ? &shell_.stored(slotAt(instruction.a)) : nullptr;
      table && table->associative && !table->is(kComputed)) {
    if (const Value *found = table->associative->find(*ValueText(top())); found && !found->isHuge()) {
      top() = *found;
      return;
    }
  }
  Value value = loadChecked(parameter(instruction), instruction.c);
  // A nameref can make a list of what looks like one string.
  const bool mayBeList = instruction.c & (kIsSpecial | kTakesEach | kTakesJoined | kIsIndirect);
  push(mayBeList ? std::move(value) : join(std::move(value)));
}

void Frame::onLength(const Instruction &instruction) {
  if (!(instruction.c & (kIsPositional | kIsSpecial | kIsIndirect | kHasSubscript))) {
    const Variable &plain = shell_.stored(slotAt(instruction.a));
    if (!plain.is(kNameref | kComputed) && (instruction.c ? bool(plain.indexed) : !plain.value.isUnset()))
      return push(Value(instruction.c ? static_cast<int64_t>(plain.indexed->size()) : lengthOf(plain.value)));
  }
  Parameter named = parameter(instruction);
  if (named.kind == Parameter::Kind::Special && (named.number == '@' || named.number == '*'))
    return push(special('#'));
  if (named.target.kind == Target::Kind::Element && shell_.stored(named.target.slot).indexed) {
    const Value index(shell_.indexFor(named.target.slot, named.target.subscript));
    if (index.integer() < 0)
      shell_.fail(Kind::Failure, named.target.subscript.text(), "]: bad array subscript");
    named.target.subscript = index;
  }
  if (!named.target.isAll()) {
    const uint16_t bits =
        named.target.kind == Target::Kind::Element && shell_.stored(named.target.slot).hasValue() ? kMayBeUnset : 0;
    return push(Value(lengthOf(join(loadChecked(named, bits)))));
  }
  const std::optional<Target> target = shell_.resolve(named.target);
  const Variable &variable = shell_.variable(target ? target->slot : named.target.slot);
  if (!variable.hasValue() && shell_.is(ShellOption::NoUnset))
    shell_.fail(Kind::Ordinary, shell_.nameOf(named.target.slot), ": unbound variable");
  const size_t size = variable.indexed       ? variable.indexed->size()
                      : variable.associative ? variable.associative->size()
                                             : variable.hasValue();
  push(Value(static_cast<int64_t>(size)));
}

void Frame::onKeys(const Instruction &instruction) {
  Value keys = makeList({}, instruction.c & kTakesJoined);
  if (const std::optional<Target> target = shell_.resolve({slotAt(instruction.a)}))
    forEachElement(shell_.variable(target->slot),
                   [&](const Value &key, const Value &) { keys.list().items.push_back(key); });
  shell_.proc.work(workToUse(keys));
  push(std::move(keys));
}

void Frame::onNames(const Instruction &instruction) {
  Value names = makeList({}, instruction.c == '*');
  for (const Slot slot : shell_.sortedVariables())
    if (shell_.nameOf(slot).starts_with(constant(instruction.a).view()) && shell_.variable(slot).hasValue())
      names.list().items.emplace_back(shell_.nameOf(slot));
  push(std::move(names));
}

bool Frame::countsAsSet(const Value &value, const Instruction &instruction) {
  if (!value.isList())
    return instruction.c ? !value.isEmpty() : !value.isUnset();
  const Vector<Value> &items = value.list().items;
  if (items.empty() || !instruction.c)
    return !items.empty();
  const bool joinsWithNothing = value.tag() == Value::Tag::Joined && instruction.a && shell_.separators().isEmpty();
  return (items.size() > 1 && !joinsWithNothing) ||
         std::any_of(items.begin(), items.end(), [](const Value &item) { return !item.isEmpty(); });
}

void Frame::onJumpIfSet(const Instruction &instruction) {
  if (countsAsSet(top(), instruction))
    jump(instruction);
  else
    pop();
}

void Frame::onJumpUnlessSet(const Instruction &instruction) {
  if (countsAsSet(top(), instruction))
    return void(pop());
  if (top().isUnset())
    top() = Value::emptyText();
  jump(instruction);
}

void Frame::onAssignDefault(const Instruction &instruction) {
  Value value = pop();
  const Parameter named = parameter(instruction);
  if (named.kind != Parameter::Kind::Variable)
    shell_.fail(Kind::Ordinary, describe(named, true), ": cannot assign in this way");
  store(named.target, std::move(value));
  push(load(named));
}

void Frame::onFailUnset(const Instruction &instruction) {
  Value message = pop();
  shell_.fail(Kind::Fatal, describe(parameter(instruction)), ": ", message.text());
}

void Frame::onSlice(const Instruction &instruction) {
  const std::optional<int64_t> length = instruction.b ? std::optional(pop().integer()) : std::nullopt;
  const int64_t offset = pop().integer();
  const Parameter named = parameter(instruction);
  const bool isArguments = named.kind == Parameter::Kind::Special && (named.number == '@' || named.number == '*');
  const std::optional<Target> target =
      named.kind == Parameter::Kind::Variable ? shell_.resolve(named.target) : std::nullopt;
  if (!isArguments && !(target && target->isAll() && shell_.variable(target->slot).is(kArray))) {
    Value value = loadChecked(named, kKeepsUnset);
    transformEach(value, [&](Value &each) { each = substring(std::move(each), offset, length); });
    return push(std::move(value));
  }
  Value slice = makeList({}, isArguments ? named.number == '*' : named.target.kind == Target::Kind::Joined);
  Vector<Value> &items = slice.list().items;
  const auto add = [&](const Value &item) {
    if (length < 0 && length)
      shell_.fail(Kind::Ordinary, *length, ": substring expression < 0");
    if (length != 0)
      items.push_back(item);
    return !length || std::ssize(items) < *length;
  };
  const Variable &variable = shell_.stored(target ? target->slot : 0);
  if (!isArguments && variable.indexed) {
    if (const int64_t first = offset < 0 ? offset + variable.indexed->end() : offset; first >= 0)
      variable.indexed->forEach(first, [&](int64_t, const Value &item) { return add(item); });
  } else {
    // Both count from 1. Before the first argument is $0, and before the first key is nothing.
    const Value all = isArguments ? Value() : load(named);
    const std::span<const Value> rest = isArguments ? shell_.arguments : all.list().items;
    const int64_t first = offset < 0 ? offset + std::ssize(rest) + 1 : offset;
    for (int64_t i = isArguments || first != 0 ? first : 1; i >= 0 && i <= std::ssize(rest);)
      i = add(i == 0 ? shell_.settings->name : rest[i - 1]) ? i + 1 : -1;
  }
  shell_.proc.work(workToUse(slice));
  push(std::move(slice));
}

// ${x@A}, ${x@a}, ${x[@]@K} and ${x[@]@k}.
Value Frame::describeWhole(const Parameter &parameter, char letter, Value value) {
  const std::optional<Target> target =
      parameter.kind == Parameter::Kind::Variable ? shell_.resolve(parameter.target) : std::nullopt;
  if (!target) {
    String text = letter == 'A' && value.isList() && !value.list().items.empty() ? "set --" : "";
    for (size_t i = 0; !text.empty() && i < value.list().items.size(); ++i)
      appendAlwaysQuoted(text += ' ', *ValueText(value.list().items[i]), shell_.utf8);
    if (letter == 'a')
      transformEach(value, [](Value &each) { each = Value::emptyText(); });
    return letter == 'a' ? value : Value(text);
  }
  const Variable &variable = shell_.variable(target->slot);
  const String letters = attributeLetters(variable.attributes);
  String text;
  if (letter == 'a') {
    transformEach(value, [&](Value &each) { each = Value(letters); });
    return value.isList() && value.list().items.empty() && !variable.hasValue() ? Value(letters) : value;
  }
  if (letter == 'k') {
    value.list().items.clear();
    forEachElement(variable, [&](const Value &key, const Value &item) {
      value.list().items.insert(value.list().items.end(), {key, item});
    });
    return value;
  }
  if (letter == 'K') {
    appendPairs(text, variable, shell_.utf8);
  } else if (target->isAll() && variable.is(kArray)) {
    appendDeclaration(text, shell_.nameOf(target->slot), variable, shell_.utf8);
  } else if (value = join(std::move(value)); !value.isUnset() || !letters.empty()) {
    text = letters.empty() ? String(shell_.nameOf(target->slot))
                           : concat("declare -", letters, ' ', shell_.nameOf(target->slot));
    if (!value.isUnset())
      appendAlwaysQuoted(text += '=', value.text(), shell_.utf8);
  }
  return Value(text);
}

void Frame::onTransform(const Instruction &instruction) {
  const char letter = static_cast<char>(instruction.b);
  const Parameter named = parameter(instruction);
  Value value = loadChecked(named, kKeepsUnset);
  const bool isArray = value.isList() && named.kind == Parameter::Kind::Variable;
  if (toLower(letter) == 'a' || (toLower(letter) == 'k' && isArray))
    value = describeWhole(named, letter, std::move(value));
  else
    transformEach(
        value, [&](Value &each) { each = each.isUnset() ? Value::emptyText() : transformText(each.text(), letter); });
  push(instruction.c & (kIsSpecial | kTakesEach | kTakesJoined | kIsIndirect) ? std::move(value)
                                                                              : join(std::move(value)));
}

} // namespace vshvm
