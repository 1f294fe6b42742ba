// The dispatch loop, and calls. A handler reads all its operands before it writes its result, which may be one of them.
#include "base/sizes.h"
#include "base/switches.h"
#include "coreutils/awk/machine.h"
#include "coreutils/common/lines.h"

#include <cmath>

namespace vshvm::awk {
namespace {

double remainderOf(double left, double right) {
  // Integer division is many times quicker than fmod.
  if (left >= 0 && right >= 1 && Key::isInteger(left) && Key::isInteger(right)) {
    const auto dividend = static_cast<uint64_t>(static_cast<int64_t>(left)),
               divisor = static_cast<uint64_t>(static_cast<int64_t>(right));
    return (dividend | divisor) >> 32 ? static_cast<double>(static_cast<int64_t>(dividend % divisor))
                                      : static_cast<uint32_t>(dividend) % static_cast<uint32_t>(divisor);
  }
  return std::fmod(left, right);
}

// Whole powers go by squaring, which rounds as gawk does.
double powerOf(double base, double exponent) {
  if (!Key::isInteger(exponent))
    return std::pow(base, exponent);
  double result = 1;
  for (auto bits = static_cast<uint64_t>(std::abs(exponent)); bits; bits >>= 1, base *= base)
    result = bits & 1 ? result * base : result;
  return exponent < 0 ? 1 / result : result;
}

} // namespace

void Machine::concatenate(Value &result, Operands parts) {
  constexpr size_t kShort = 256, kGrown = 2048;
  char gathered[kShort];
  size_t index = 0, size = 0;
  for (std::string_view part; index < parts.size() && (part = text(parts[index])).size() <= kShort - size; ++index)
    size = copyBytes(gathered + size, part) - gathered;
  if (index == parts.size()) {
    result = Value::copyOf({gathered, size});
    return;
  }
  // A string that is being built up usually has room after it.
  if (index == 0 && parts.size() > 1 && parts[0].isText() && parts[0].text().size() > bufferSize(kGrown) &&
      takesQuickPaths()) {
    Value grown = parts[0];
    for (index = 1; index < parts.size(); ++index)
      grown.append(text(parts[index]));
    result = std::move(grown);
    return;
  }
  size_t total = size;
  for (size_t rest = index; rest < parts.size(); ++rest)
    total += text(parts[rest]).size();
  char *out = nullptr;
  Value joined = Value::withRoom(total, out);
  for (out = copyBytes(out, {gathered, size}); index < parts.size(); ++index)
    out = copyBytes(out, text(parts[index]));
  result = std::move(joined);
}

void Machine::append(Value &target, std::string_view more) {
  if (!target.isText())
    target = asText(target);
  target.append(more);
}

inline size_t Machine::fieldNumber(const Value &value) {
  const int64_t index = integer(value);
  if (index < 0)
    fail(concat("attempt to access field ", index));
  return toSize(index);
}

void Machine::setField(size_t index, const Value &value) {
  if (index > 0)
    return record_.set(index, value, text(value));
  record_.incoming() = value.isText() ? value : Value::copyOf(text(value), Kind::Input);
  record_.replace();
}

// `argument(index)` gives each. If the function is already running, its slots are set aside in saved_.
template <class Argument>
[[gnu::always_inline]] inline void Machine::enterFunction(const Function &function, const Instruction *call,
                                                          size_t count, Argument argument) {
  const size_t size = function.slotCount;
  proc_.work(4 + size);
  Value *const own = slots_.data() + function.firstSlot;
  const bool isRunning = activeCalls_[function.number]++ > 0;
  Frame &frame = frames_.emplace_back();
  frame.function = &function;
  frame.call = call;
  if (isRunning && savedCount_ + size > saved_.size()) [[unlikely]]
    saved_.resize(savedCount_ + savedCount_ / 2 + size);
  Value *const incoming = isRunning ? saved_.data() + savedCount_ : own;
  for (size_t index = 0; index < count; ++index)
    incoming[index] = argument(index);
  // A slot that holds nothing and gets nothing need not move.
  for (size_t index = 0; isRunning && index < size; ++index)
    if (index < count || own[index].kind() != Kind::Untyped)
      own[index].swap(incoming[index]);
  savedCount_ += isRunning ? size : 0;
}

inline const Instruction *Machine::call(const Function &function, const Instruction &instruction) {
  const Operands arguments = operandsOf(instruction);
  if (!function.isDefined || arguments.size() > function.parameters.size()) [[unlikely]]
    complainOfCall(function);
  enterFunction(function, &instruction, std::min(arguments.size(), function.parameters.size()),
                [&](size_t index) -> const Value & { return arguments[index]; });
  return program_->code.data() + function.entry;
}

void Machine::complainOfCall(const Function &function) {
  if (!function.isDefined)
    fail(concat("function `", function.name, "' not defined"));
  warn(concat("function `", function.name, "' called with more arguments than declared"));
}

// Such a call of sub or gsub cannot name a target, so it changes the record. That is also gensub's default.
void Machine::substituteIndirectly(const Instruction &instruction, Builtin builtin) {
  constexpr Slot kInOrder[] = {0, 1, 2, 3};
  const Operands given = operandsOf(instruction);
  if (builtin == Builtin::Gensub) {
    Value arguments[] = {given[0], given[1], given[2], record_.whole()};
    return callGensub(slots_[instruction.a], {arguments, kInOrder, 4});
  }
  if (instruction.x != 2)
    fail(concat(kBuiltins[static_cast<size_t>(builtin)].name, ": can be called indirectly only with two arguments"));
  Value arguments[] = {given[0], given[1], record_.whole()};
  substitute(slots_[instruction.a], {arguments, kInOrder, 3}, builtin == Builtin::Gsub);
  if (isTrue(slots_[instruction.a]))
    setField(0, arguments[2]);
}

const Instruction *Machine::callIndirectly(const Instruction &instruction) {
  const std::string_view name = withoutAwkPrefix(text(slots_[instruction.c]));
  if (const Function *function = program_->findFunction(name))
    return call(*function, instruction);
  for (const BuiltinInfo &info : kBuiltins) {
    const auto builtin = static_cast<Builtin>(&info - kBuiltins);
    if (info.name != name)
      continue;
    if (builtin == Builtin::Sub || builtin == Builtin::Gsub || (builtin == Builtin::Gensub && instruction.x == 3)) {
      substituteIndirectly(instruction, builtin);
      return &instruction + 1;
    }
    if (instruction.x < (builtin == Builtin::Length ? info.most : info.fewest) || instruction.x > info.most)
      fail(concat(name, ": called with ", instruction.x, " arguments"));
    for (size_t index = 0; index < instruction.x; ++index)
      if (Value &argument = operandsOf(instruction)[index];
          info.takesArrayAt(index) && argument.kind() == Kind::Untyped)
        array(argument);
    callBuiltin(builtin, instruction);
    return &instruction + 1;
  }
  fail(concat("function `", name, "' not defined"));
}

inline void Machine::callBuiltin(Builtin builtin, const Instruction &instruction) {
  switch (builtin) {
#define BUILTIN(name, method, ...)                                                                                     \
  case Builtin::method: return call##method(slots_[instruction.a], operandsOf(instruction));
#include "coreutils/awk/builtins.def"
  }
}

inline void Machine::leaveFunction() {
  const Function &function = *frames_.back().function;
  frames_.pop_back();
  const bool restores = --activeCalls_[function.number] > 0;
  const std::span<Value> own(slots_.data() + function.firstSlot, function.slotCount);
  savedCount_ -= restores ? own.size() : 0;
  Value *saved = saved_.data() + savedCount_;
  for (Value &slot : own) {
    if (restores)
      slot.relocate(*saved++);
    else
      slot.reset();
  }
}

inline const Instruction *Machine::returnFromFunction(const Value &returned) {
  Value result = returned;
  const Instruction *call = frames_.back().call;
  leaveFunction();
  (call ? slots_[call->a] : sortResult_) = std::move(result);
  return call ? call + 1 : program_->code.data() + program_->halt;
}

Value Machine::callFromSort(const Function &function, std::initializer_list<Value> arguments) {
  enterFunction(function, nullptr, std::min(arguments.size(), function.parameters.size()),
                [&](size_t index) -> const Value & { return arguments.begin()[index]; });
  executeNested(function.entry);
  return std::move(sortResult_);
}

void Machine::executeNested(uint32_t start) {
  checkStack();
  const Instruction *outer = current_;

  ++nesting_;
  execute(start);
  --nesting_;

  current_ = outer;
}

// For next, nextfile and exit: where to go on.
uint32_t Machine::leaveRule(const Instruction &instruction) {
  const bool skipsFile = instruction.op == Op::NextFile && phase_ == Phase::BeginFile && nesting_ == hookNesting_;
  if (instruction.op != Op::Exit && !skipsFile && (phase_ != Phase::Main || nesting_ > 0))
    fail(concat(instruction.op == Op::Next ? "`next'" : "`nextfile'", " cannot be called from a `", phaseName(),
                "' rule"));
  if (instruction.x)
    status_ = static_cast<int>(integer(slots_[instruction.a]) & 0xFF);
  while (frames_.size() > (skipsFile ? framesOutsideHook_ : 0))
    leaveFunction();
  if (skipsFile) {
    skipsFile_ = true;
    return program_->halt;
  }
  if (instruction.op == Op::Exit) {
    finishEditing(); // What END prints is no part of the file.
    return std::exchange(phase_, Phase::End) == Phase::End ? program_->finish : program_->end;
  }
  if (instruction.op == Op::NextFile)
    closeMainInput();
  return program_->nextRecord;
}

void Machine::execute(uint32_t start) {
  static const void *const kHandlers[] = {
#define OP(name) &&on##name,
#include "coreutils/awk/opcodes.def"
  };
  const Instruction *const code = program_->code.data();
  Value *const slots = slots_.data();
  const Instruction *at = nullptr;

#define A slots[at->a]
#define B slots[at->b]
#define C slots[at->c]
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a statement.
#define GO_TO(next) goto *kHandlers[static_cast<size_t>((current_ = at = (next))->op)]
#define NEXT GO_TO(at + 1)
#define JUMP_IF(condition)                                                                                             \
  if (condition)                                                                                                       \
    GO_TO(code + at->a);                                                                                               \
  NEXT
#define BOTH_NUMBERS (B.isNumber() && C.isNumber())

  GO_TO(code + start);

onMove:
  if (!at->x)
    requireScalar(B);
  A = B;
  NEXT;
onAdd:
  A.setNumber(number(B) + number(C));
  NEXT;
onSubtract:
  A.setNumber(number(B) - number(C));
  NEXT;
onMultiply:
  A.setNumber(number(B) * number(C));
  NEXT;
onDivide : {
  const double divisor = number(C);
  if (divisor == 0)
    fail(at->x ? "division by zero attempted in `/='" : "division by zero attempted");
  A.setNumber(number(B) / divisor);
  NEXT;
}
onModulo : {
  const double divisor = number(C);
  if (divisor == 0)
    fail(at->x ? "division by zero attempted in `%='" : "division by zero attempted in `%'");
  A.setNumber(remainderOf(number(B), divisor));
  NEXT;
}
onPower:
  A.setNumber(powerOf(number(B), number(C)));
  NEXT;
onNegate:
  A.setNumber(-number(B));
  NEXT;
onToNumber:
  A.setNumber(number(B));
  NEXT;
onConcatenate:
  concatenate(A, operandsOf(*at));
  NEXT;
onAppend:
  for (size_t index = 0; index < at->x; ++index)
    append(A, text(operandsOf(*at)[index]));
  NEXT;

onLoop:
  proc_.work(at->x);
onJump:
  GO_TO(code + at->a);
onJumpIfTrue:
  JUMP_IF(isTrue(B) == at->x);
onJumpIfLess:
  JUMP_IF((BOTH_NUMBERS ? B.number() < C.number() : compare(B, C) < 0) == at->x);
onJumpIfAtMost:
  JUMP_IF((BOTH_NUMBERS ? B.number() <= C.number() : compare(B, C) <= 0) == at->x);
onJumpIfEqual:
  JUMP_IF((BOTH_NUMBERS ? B.number() == C.number() : areEqual(B, C)) == at->x);
onJumpIfMatches:
  JUMP_IF(regex(C).matches(text(B)) == at->x);
onJumpIfIn:
  JUMP_IF((array(C).find(key(B)) != nullptr) == at->x);

onField:
  record_.get(fieldNumber(B), A);
  NEXT;
onFieldAt:
  record_.get(at->b, A);
  NEXT;
onFieldNumberAt : {
  const Value *whole = at->b == 0 ? &record_.whole() : record_.locate(at->b);
  A.setNumber(whole ? number(*whole) : parseNumber(record_.text(at->b)));
  NEXT;
}
onSetField:
  setField(fieldNumber(A), B);
  NEXT;
onFieldCount:
  A.setNumber(static_cast<double>(static_cast<int64_t>(record_.count())));
  NEXT;
onChanged:
  variableChanged(at->a);
  NEXT;
onRequireScalar:
  requireScalar(A);
  NEXT;
onMakeScalar:
  if (A.kind() == Kind::Untyped)
    A = Value::constant({}, Kind::Unassigned);
  NEXT;

onElement:
  A = at->x ? array(B)[key(C)] : scalarElement(B, C);
  NEXT;
onSymbol:
  A = symbol(C, at->x);
  NEXT;
onSetSymbol:
  setSymbol(B, C);
  NEXT;
onSubarray : {
  Value &element = array(B)[key(C)];
  if (element.kind() == Kind::Untyped)
    element = Value::newArray();
  else if (at->x && !element.isArray())
    failOnElement(B, C, false);
  A = element;
  NEXT;
}
onSetElement : {
  Value &element = scalarElement(A, B);
  requireScalar(C);
  A.array().assign(element, C);
  NEXT;
}
onAddToElement : {
  Value &element = scalarElement(A, B);
  element.setNumber(number(element) + number(C));
  NEXT;
}
onIncrementElement : {
  Value &element = scalarElement(B, C);
  const double old = number(element);
  element.setNumber(at->x ? old + 1 : old - 1);
  A.setNumber(old);
  NEXT;
}
onAppendToElement:
  append(scalarElement(A, B), C.text());
  NEXT;
onMakeArray:
  if (A.kind() == Kind::Untyped)
    array(A);
  NEXT;
onDelete:
  array(A).erase(key(B));
  NEXT;
onDeleteAll:
  array(A).clear();
  NEXT;
onListKeys:
  listKeys(A, array(B));
  slots[at->a + 1].setNumber(0);
  NEXT;
onNextKey : {
  proc_.work(at->x);
  const std::span<Value> keys = B.array().list();
  Value &visited = slots[at->b + 1];
  const auto index = static_cast<size_t>(visited.number());
  if (index == keys.size())
    NEXT;
  visited.setNumber(visited.number() + 1);
  C = asText(keys[index]);
  GO_TO(code + at->a);
}

onCall:
  GO_TO(call(program_->functions[at->c], *at));
onCallIndirectly:
  GO_TO(callIndirectly(*at));
onReturn:
  requireScalar(A);
  at = returnFromFunction(A);
  GO_TO(at);
onBuiltin:
  callBuiltin(static_cast<Builtin>(at->c), *at);
  NEXT;

onPrint:
  print(*at);
  NEXT;
onPrintf:
  printFormatted(*at);
  NEXT;
onGetline:
  A.setNumber(getline(*at));
  NEXT;
onNextRecord:
  proc_.work(at->x);
  phase_ = Phase::Main;
  if (--recordsUntilSkip_ == 0) [[unlikely]]
    skipIdleRecords();
  if (readMain(nullptr)) [[likely]]
    GO_TO(code + at->a);
  phase_ = Phase::End;
  NEXT;
onNext:
onNextFile:
onExit:
  GO_TO(code + leaveRule(*at));
onFinish:
  if (nesting_ > 0)
    proc_.exit(finish());
onHalt:
  return;

#undef A
#undef B
#undef C
#undef GO_TO
#undef NEXT
#undef JUMP_IF
#undef BOTH_NUMBERS
}

} // namespace vshvm::awk
