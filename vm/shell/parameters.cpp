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

// If not, a nameref can still make a list of what looks like one string.
bool mayBeList(const Instruction &instruction) {
  return instruction.c & (kIsSpecial | kTakesEach | kTakesJoined | kIsIndirect);
}

size_t elementCount(const Variable &variable) {
  if (variable.indexed)
    return variable.indexed->size();
  return variable.associative ? variable.associative->size() : variable.hasValue();
}

} // namespace

Frame::Parameter Frame::parameter(const Instruction &instruction) {
  const uint16_t bits = instruction.c;
  Parameter named;
  if (bits & (kIsPositional | kIsSpecial))
    named = {bits & kIsSpecial ? Parameter::Kind::Special : Parameter::Kind::Positional, instruction.a};
  else if (bits & kHasSubscript)
    named.target = {slotAt(instruction.a), Target::Kind::Element, pop()};
  else if (bits & (kTakesEach | kTakesJoined))
    named.target = {slotAt(instruction.a), bits & kTakesEach ? Target::Kind::Each : Target::Kind::Joined};
  else
    named.target = {slotAt(instruction.a)};
  return bits & kIsIndirect ? indirect(named) : named;
}

// Empty unless it is a variable.
std::optional<Target> Frame::resolve(const Parameter &parameter) {
  return parameter.kind == Parameter::Kind::Variable ? shell_.variables.resolve(parameter.target) : std::nullopt;
}

Frame::Parameter Frame::indirect(const Parameter &named) {
  const bool isVariable = named.kind == Parameter::Kind::Variable;
  if (isVariable && named.target.kind == Target::Kind::Whole &&
      shell_.variables.stored(named.target.slot).is(kNameref)) {
    // For a nameref it is the other way round: ${!ref} is the name.
    const std::optional<Target> target = resolve(named);
    const bool refers = target && target->slot != named.target.slot;
    return {.kind = Parameter::Kind::Constant,
            .target = {.subscript = refers ? Value(target->describe(shell_.world.names)) : Value()}};
  }
  Value value = load(named);
  shell_.proc.work(workToUse(value));
  if (isVariable && !shell_.variables.stored(named.target.slot).exists())
    shell_.fail(Kind::Ordinary, describe(named), ": invalid indirect expansion");
  if (value.isUnset() || (value.isList() && value.list().items.empty()))
    return {.kind = Parameter::Kind::Constant, .spelling = concat('!', describe(named))};
  value = join(std::move(value));
  const std::string_view name = value.text();
  Parameter result{.spelling = concat('!', describe(named))};
  if (isAllDigits(name)) {
    result.kind = Parameter::Kind::Positional;
    result.number = static_cast<int>(std::min<int64_t>(parseInteger(name).value_or(INT32_MAX), INT32_MAX));
  } else if (name.size() == 1 && isSpecialParameter(name[0])) {
    result.kind = Parameter::Kind::Special;
    result.number = static_cast<unsigned char>(name[0]);
  } else if (std::optional<Target> target = shell_.variables.parseTarget(name)) {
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
    return parameter.target.describe(shell_.world.names);
  const std::string_view dollar = withDollar ? "$" : "";
  return parameter.kind == Parameter::Kind::Special ? concat(dollar, static_cast<char>(parameter.number))
                                                    : concat(dollar, parameter.number);
}

Value Frame::special(char name) {
  switch (name) {
  case '?': return Value(int64_t{shell_.status});
  case '#': return Value(static_cast<int64_t>(shell_.arguments.size()));
  case '$': return Value(int64_t{shell_.settings->pid});
  case '!': return shell_.jobs.lastBackgroundPid() ? Value(int64_t{shell_.jobs.lastBackgroundPid()}) : Value();
  case '-': {
    String letters = shell_.options.letters(shell_.settings->isInteractive);
    if (shell_.settings->inputLetter)
      letters += shell_.settings->inputLetter;
    return Value(letters);
  }
  default: return makeList(shell_.arguments.all(), name == '*');
  }
}

Value Frame::load(const Parameter &parameter) {
  switch (parameter.kind) {
  case Parameter::Kind::Variable: return shell_.variables.get(parameter.target);
  case Parameter::Kind::Special: return special(static_cast<char>(parameter.number));
  case Parameter::Kind::Constant: return parameter.target.subscript;
  case Parameter::Kind::Positional: break;
  }
  const auto position = static_cast<size_t>(parameter.number);
  if (position == 0)
    return shell_.settings->name;
  return position <= shell_.arguments.size() ? shell_.arguments.all()[position - 1] : Value();
}

Value Frame::loadChecked(const Parameter &parameter, uint16_t bits) {
  Value value = load(parameter);
  shell_.proc.work(workToUse(value));
  if (!value.isUnset())
    return value;
  if (!(bits & kMayBeUnset) && shell_.is(ShellOption::NoUnset))
    shell_.fail(Kind::Fatal, describe(parameter, bits == kIsPositional || bits == kIsSpecial), ": unbound variable");
  return bits & kKeepsUnset ? Value() : Value::emptyText();
}

Value Frame::join(Value list) {
  if (!list.isList())
    return list;
  const Vector<Value> &items = list.list().items;
  const Value separator(list.tag() == Value::Tag::Joined ? shell_.variables.separators().first() : " ");
  String text;
  for (const Value &item : items) {
    if (&item != items.data())
      text += separator.view();
    text += *ValueText(item);
  }
  chargeWork(items.size());
  return Value(text);
}

void Frame::onJoin(const Instruction &instruction) {
  if (instruction.c && top().isList())
    top() = Value(instruction.c == '*' ? Value::Tag::Joined : Value::Tag::Each, Ref<ValueList>::share(&top().list()));
  top() = join(std::move(top()));
}

void Frame::onLoadElement(const Instruction &instruction) {
  const Variable *table = shell_.variables.find(slotAt(instruction.a));
  if (!table || !table->associative || table->is(kComputed) || top().text().empty())
    return onLoad(instruction);
  const Value *found = table->associative->find(top());
  if (found && !found->isHuge())
    top() = *found;
  else if (!found && instruction.c & kMayBeUnset && instruction.c & kKeepsUnset)
    top() = {};
  else
    onLoad(instruction);
}

void Frame::onSpreadArguments(const Instruction &) {
  size_t work = 0;
  reserve(shell_.arguments.size());
  for (const Value &word : shell_.arguments.all()) {
    work += 1 + workToUse(word);
    push(word);
  }
  shell_.proc.work(work);
}

void Frame::onLoad(const Instruction &instruction) {
  Value value = loadChecked(parameter(instruction), instruction.c);
  if (instruction.c & kSpreads && value.tag() == Value::Tag::Each)
    return pushFields(value.list().items);
  push(mayBeList(instruction) ? std::move(value) : join(std::move(value)));
}

void Frame::onLength(const Instruction &instruction) {
  if (instruction.c == kIsPositional && static_cast<size_t>(instruction.a) - 1 < shell_.arguments.size())
    return push(Value(lengthOf(shell_.arguments.all()[instruction.a - 1])));
  if (!(instruction.c & (kIsPositional | kIsSpecial | kIsIndirect | kHasSubscript))) {
    const Variable &plain = shell_.variables.stored(slotAt(instruction.a));
    const bool countsElements = instruction.c != 0, isOrdinary = !plain.is(kNameref | kComputed);
    if (isOrdinary && countsElements && plain.indexed)
      return push(Value(static_cast<int64_t>(plain.indexed->size())));
    if (isOrdinary && !countsElements && !plain.value.isUnset())
      return push(Value(lengthOf(plain.value)));
  }
  Parameter named = parameter(instruction);
  if (named.isAllArguments())
    return push(special('#'));
  if (named.target.kind == Target::Kind::Element && shell_.variables.stored(named.target.slot).indexed) {
    const Value index(shell_.variables.indexFor(named.target.slot, named.target.subscript));
    if (index.integer() < 0)
      shell_.fail(Kind::Failure, named.target.subscript.text(), "]: bad array subscript");
    named.target.subscript = index;
  }
  if (named.target.kind == Target::Kind::Whole)
    return push(Value(lengthOf(join(loadChecked(named, 0)))));
  const std::optional<Target> target = shell_.variables.resolve(named.target);
  const Variable &variable = shell_.variables.current(target ? *target : named.target);
  if (!variable.hasValue() && shell_.is(ShellOption::NoUnset))
    shell_.fail(Kind::Ordinary, shell_.nameOf(named.target.slot), ": unbound variable");
  if (!named.target.isAll())
    return push(Value(lengthOf(loadChecked(target ? Parameter{.target = *target} : named, kMayBeUnset))));
  push(Value(static_cast<int64_t>(elementCount(variable))));
}

void Frame::onKeys(const Instruction &instruction) {
  Value keys = makeList({}, instruction.c & kTakesJoined);
  if (const std::optional<Target> target = shell_.variables.resolve({slotAt(instruction.a)}))
    forEachElement(shell_.variables.current(*target),
                   [&](const Value &key, const Value &) { keys.list().items.push_back(key); });
  shell_.proc.work(workToUse(keys));
  push(std::move(keys));
}

void Frame::onNames(const Instruction &instruction) {
  Value names = makeList({}, instruction.c == '*');
  for (const Slot slot : shell_.variables.sorted())
    if (shell_.nameOf(slot).starts_with(constant(instruction.a).view()) && shell_.variables.current(slot).hasValue())
      names.list().items.emplace_back(shell_.nameOf(slot));
  push(std::move(names));
}

bool Frame::countsAsSet(const Value &value, const Instruction &instruction) {
  if (!value.isList())
    return instruction.c ? !value.isEmpty() : !value.isUnset();
  const Vector<Value> &items = value.list().items;
  if (items.empty() || !instruction.c)
    return !items.empty();
  const bool joinsWithNothing =
      value.tag() == Value::Tag::Joined && instruction.a && shell_.variables.separators().isEmpty();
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
  if (countsAsSet(top(), instruction)) {
    pop();
    return;
  }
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
  const std::optional<int64_t> length = popLength(instruction);
  const int64_t offset = pop().integer();
  const Parameter named = parameter(instruction);
  const bool isArguments = named.isAllArguments();
  const std::optional<Target> target = resolve(named);
  if (!isArguments && !(target && target->isAll() && shell_.variables.current(*target).is(kArray))) {
    Value value = loadChecked(named, kKeepsUnset);
    transformEach(value, [&](Value &each) { takeSubstring(each, offset, length); });
    return push(std::move(value));
  }
  Value slice = makeList({}, isArguments ? named.number == '*' : named.target.kind == Target::Kind::Joined);
  Vector<Value> &items = slice.list().items;
  // Returns whether more are wanted.
  const auto add = [&](const Value &item) {
    if (length && *length < 0)
      failLength();
    if (length != 0)
      items.push_back(item);
    return !length || std::ssize(items) < *length;
  };
  if (const IndexedArray *array = isArguments ? nullptr : shell_.variables.current(*target).indexed.get()) {
    const int64_t first = offset < 0 ? offset + array->end() : offset;
    if (first >= 0)
      array->forEach(first, [&](int64_t, const Value &item) { return add(item); });
  } else {
    // Both count from 1. Before the first argument is $0, and before the first key is nothing.
    const Value all = isArguments ? Value() : load(named);
    const std::span<const Value> rest = isArguments ? shell_.arguments.all() : all.list().items;
    int64_t first = offset < 0 ? offset + std::ssize(rest) + 1 : offset;
    if (first == 0 && !isArguments)
      first = 1;
    for (int64_t i = first; i >= 0 && i <= std::ssize(rest); ++i)
      if (!add(i == 0 ? shell_.settings->name : rest[i - 1]))
        break;
  }
  shell_.proc.work(workToUse(slice));
  push(std::move(slice));
}

// ${@@A} and ${@@a}, and the same for anything else that is no variable.
Value Frame::describePositionals(char letter, Value value) {
  if (letter == 'a') {
    transformEach(value, [](Value &each) { each = Value::emptyText(); });
    return value;
  }
  if (letter != 'A' || !value.isList() || value.list().items.empty())
    return Value::emptyText();
  String text = "set --";
  for (const Value &item : value.list().items) {
    text += ' ';
    appendAlwaysQuoted(text, *ValueText(item), shell_.utf8);
  }
  return Value(text);
}

// ${x@A}, ${x@a}, ${x[@]@K} and ${x[@]@k}.
Value Frame::describeVariable(const Target &target, char letter, Value value) {
  const Variable &variable = shell_.variables.current(target);
  const std::string_view name = shell_.nameOf(target.slot);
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
  } else if (target.isAll() && variable.is(kArray)) {
    appendDeclaration(text, name, variable, shell_.utf8);
  } else {
    value = variable.hasValue() ? join(std::move(value)) : Value();
    if (!letters.empty())
      text = concat("declare -", letters, ' ', name);
    if (!value.isUnset()) {
      append(text, letters.empty() ? name : "", '=');
      appendAlwaysQuoted(text, value.text(), shell_.utf8);
    }
  }
  return Value(text);
}

void Frame::onTransform(const Instruction &instruction) {
  const char letter = static_cast<char>(instruction.b);
  const Parameter named = parameter(instruction);
  // An array's attributes need no element 0.
  const std::optional<Target> described = toLower(letter) == 'a' ? resolve(named) : std::nullopt;
  const bool hasElements = described && elementCount(shell_.variables.current(*described)) > 0;
  Value value = loadChecked(named, kKeepsUnset | (hasElements ? kMayBeUnset : 0));
  const bool isArray = value.isList() && named.kind == Parameter::Kind::Variable;
  if (toLower(letter) != 'a' && !(toLower(letter) == 'k' && isArray))
    transformEach(
        value, [&](Value &each) { each = each.isUnset() ? Value::emptyText() : transformText(each.text(), letter); });
  else if (const std::optional<Target> target = described ? described : resolve(named))
    value = describeVariable(*target, letter, std::move(value));
  else
    value = describePositionals(letter, std::move(value));
  push(mayBeList(instruction) ? std::move(value) : join(std::move(value)));
}

} // namespace vshvm
