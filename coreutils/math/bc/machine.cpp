#include "coreutils/math/bc/machine.h"

#include "coreutils/math/bases.h"
#include "coreutils/math/bc/math_library.h"

#include <algorithm>

namespace vshvm::bc {
namespace {

constexpr int64_t kLargestIndex = 16777215, kLargestInputBase = 36;
constexpr size_t kLibraryScale = 20;

} // namespace

Machine::Machine(Process &proc, Program &program, bool hasMathLibrary)
    : proc_(proc), program_(program), hasMathLibrary_(hasMathLibrary), scale_(hasMathLibrary ? kLibraryScale : 0) {
  if (const int64_t length = parseInteger(proc.getenv("BC_LINE_LENGTH").value_or("")).value_or(-1);
      length == 0 || length >= 3)
    lineLength_ = length ? length : SIZE_MAX;
}

bool Machine::run(const Function &statements) {
  bindings_.resize(program_.nameCount());
  frames_.assign(1, {&statements, 0});
  while (!hasHalted_ && frames_.back().next < frames_.back().function->code.size()) {
    proc_.work(4);
    if (const String problem = execute(frames_.back().function->code[frames_.back().next++]); !problem.empty()) {
      report("error", problem);
      break;
    }
  }
  while (frames_.size() > 1)
    leaveFunction();
  stack_.clear();
  return !hasHalted_;
}

String Machine::execute(const Instruction &instruction) {
  Frame &frame = frames_.back();
  const uint32_t operand = instruction.operand;
  switch (instruction.opcode) {
  case Opcode::Constant: {
    const Constant &constant = frame.function->constants[operand];
    const auto base = static_cast<int64_t>(frame.name ? frame.inputBase : inputBase_);
    const bool isPlain = base == 10 && std::none_of(constant.digits.begin(), constant.digits.end(), isUpper);
    stack_.push_back(isPlain ? constant.value : parseInBase(constant.digits, base, base - 1));
    break;
  }
  case Opcode::Load:
    stack_.push_back(operand >= Program::kLast ? bindings_[operand].value
                                               : static_cast<int64_t>(operand == Program::kScale       ? scale_
                                                                      : operand == Program::kInputBase ? inputBase_
                                                                                                       : outputBase_));
    break;
  case Opcode::Store: store(operand, stack_.back()); break;
  case Opcode::LoadElement:
  case Opcode::StoreElement: return accessElement(instruction);
  case Opcode::Duplicate: stack_.push_back(stack_.back()); break;
  case Opcode::Drop: stack_.pop_back(); break;
  case Opcode::Negate: stack_.back() = -stack_.back(); break;
  case Opcode::Not: stack_.back() = stack_.back().isZero(); break;
  case Opcode::Binary: return applyBinary(static_cast<char>(operand));
  case Opcode::Length:
    stack_.back() = static_cast<int64_t>(std::max<size_t>({1, stack_.back().digitCount(), stack_.back().scale()}));
    break;
  case Opcode::ScaleOf: stack_.back() = static_cast<int64_t>(stack_.back().scale()); break;
  case Opcode::SquareRoot: {
    Decimal &number = stack_.back();
    if (number.isNegative())
      return "Square root of a negative number";
    number = number.isZero() || number == 1 ? number.withScale(0) : number.squareRoot(std::max(scale_, number.scale()));
    break;
  }
  case Opcode::Read: {
    std::string_view line;
    hasHalted_ = !proc_.in().readLine(line);
    const bool isNegative = (line = trim(line)).starts_with('-');
    line = line.substr(isNegative, line.find_first_not_of("0123456789ABCDEF.", isNegative) - isNegative);
    stack_.push_back(
        parseInBase(concat('0', line), static_cast<int64_t>(inputBase_), static_cast<int64_t>(inputBase_) - 1) *
        (isNegative ? -1 : 1));
    break;
  }
  case Opcode::Jump: frame.next = operand; break;
  case Opcode::JumpIfZero: frame.next = pop().isZero() ? operand : frame.next; break;
  case Opcode::PrintLine:
  case Opcode::Print:
    print(formatInBase(bindings_[Program::kLast].value = pop(), static_cast<int64_t>(outputBase_)));
    print(instruction.opcode == Opcode::PrintLine ? "\n" : "");
    break;
  case Opcode::PrintText: print(frame.function->texts[operand]); break;
  case Opcode::Call: return call(frame.function->calls[operand]);
  case Opcode::Return: {
    const bool isVoid = frame.function->isVoid;
    leaveFunction();
    if (Frame &caller = frames_.back(); isVoid && caller.function->code[caller.next].opcode == Opcode::PrintLine) {
      ++caller.next;
      stack_.pop_back();
    }
    break;
  }
  case Opcode::Halt: hasHalted_ = true; break;
  }
  return {};
}

String Machine::applyBinary(char operation) {
  const Decimal right = pop();
  Decimal &left = stack_.back();
  if (right.isZero() && (operation == '/' || operation == '%'))
    return operation == '/' ? "Divide by zero" : "Modulo by zero";
  switch (operation) {
  case '+': left = left + right; break;
  case '-': left = left - right; break;
  case '*': {
    const size_t most = std::max({scale_, left.scale(), right.scale()});
    if ((left = left * right).scale() > most)
      left = left.withScale(most);
    break;
  }
  case '/': left = left.divide(right, scale_); break;
  case '%': left = left.remainder(right, scale_); break;
  case '^': return raiseToPower(left, right);
  default: {
    const int order = left.compare(right);
    left = contains(order < 0 ? "<LN" : order > 0 ? ">GN" : "=LG", operation);
  }
  }
  return {};
}

String Machine::raiseToPower(Decimal &base, const Decimal &exponent) {
  if (exponent.scale())
    report("warning", "non-zero scale in exponent");
  const std::optional<int64_t> count = exponent.toInteger();
  if (!count)
    return "exponent too large in raise";
  if (*count < 0 && base.isZero())
    return "divide by zero";
  base = raiseToScale(base, *count, scale_);
  return {};
}

String Machine::accessElement(const Instruction &instruction) {
  const bool stores = instruction.opcode == Opcode::StoreElement;
  const Decimal value = stores ? pop() : Decimal();
  const int64_t index = stack_.back().toInteger().value_or(-1);
  if (index < 0 || index > kLargestIndex || instruction.operand <= Program::kLast)
    return concat("Array ", instruction.operand > Program::kLast ? program_.nameOf(instruction.operand) : "",
                  " subscript out of bounds.");
  Vector<Decimal> &elements = arrayNamed(instruction.operand)->elements;
  if (stores) {
    elements.resize(std::max<size_t>(elements.size(), index + 1));
    elements[index] = value;
  }
  stack_.back() = index < std::ssize(elements) ? elements[index] : Decimal();
  return {};
}

bool Machine::callMathLibrary(const CallSite &site) {
  constexpr std::string_view kNames = "scale";
  constexpr Decimal (*kFunctions[])(const Decimal &, size_t) = {sine, cosine, arctangent, logarithm, exponential};
  const std::string_view name = program_.nameOf(site.function);
  if (!hasMathLibrary_ || name.size() != 1 || site.arrays != decltype(site.arrays)(name == "j" ? 2 : 1))
    return false;
  if (name == "j") {
    const Decimal x = pop();
    stack_.back() = bessel(stack_.back(), x, scale_);
  } else if (contains(kNames, name)) {
    stack_.back() = kFunctions[kNames.find(name)](stack_.back(), scale_);
  }
  return name == "j" || contains(kNames, name);
}

String Machine::call(const CallSite &site) {
  const Function *function = program_.find(site.function);
  if (!function)
    return callMathLibrary(site) ? "" : concat("Function ", program_.nameOf(site.function), " not defined.");
  if (site.arrays.size() != function->parameterCount)
    return "Parameter number mismatch";
  // All the arguments are worked out before any name changes its meaning.
  Vector<Binding> locals(function->locals.size());
  for (size_t index = site.arrays.size(); index--;) {
    const Local &parameter = function->locals[index];
    const std::optional<uint32_t> array = site.arrays[index];
    if (array.has_value() != parameter.isArray)
      return concat("Parameter type mismatch, parameter ", program_.nameOf(parameter.name), '.');
    if (!array)
      locals[index].value = pop();
    else
      locals[index].array = parameter.isReference ? arrayNamed(*array) : makeRef<Array>(*arrayNamed(*array));
  }
  for (size_t index = 0; index < locals.size(); ++index) {
    exchangeBinding(function->locals[index], locals[index]);
    saved_.push_back(std::move(locals[index]));
  }
  frames_.push_back({function, site.function, 0, inputBase_});
  return {};
}

void Machine::exchangeBinding(const Local &local, Binding &other) {
  Binding &current = bindings_[local.name];
  local.isArray ? std::swap(current.array, other.array) : std::swap(current.value, other.value);
}

void Machine::leaveFunction() {
  const Vector<Local> &locals = frames_.back().function->locals;
  for (size_t index = locals.size(); index--; saved_.pop_back())
    exchangeBinding(locals[index], saved_.back());
  frames_.pop_back();
}

void Machine::store(uint32_t name, const Decimal &value) {
  if (name >= Program::kLast) {
    bindings_[name].value = value;
    return;
  }
  const std::string_view word = name == Program::kScale ? "scale" : name == Program::kInputBase ? "ibase" : "obase";
  const int64_t given = value.toInteger().value_or(value.isNegative() ? -1 : INT64_MAX);
  const int64_t kept = std::clamp<int64_t>(given, name == Program::kScale ? 0 : 2,
                                           name == Program::kInputBase ? kLargestInputBase : INT32_MAX);
  if (kept != given)
    report("warning", given < 0 ? concat("negative ", word, ", set to ", kept)
                                : concat(word, given < kept ? " too small" : " too large", ", set to ", kept));
  (name == Program::kScale ? scale_ : name == Program::kInputBase ? inputBase_ : outputBase_) = kept;
}

Decimal Machine::pop() {
  Decimal top = std::move(stack_.back());
  stack_.pop_back();
  return top;
}

Ref<Machine::Array> &Machine::arrayNamed(uint32_t name) {
  Ref<Array> &array = bindings_[name].array;
  return array ? array : array = makeRef<Array>();
}

void Machine::report(std::string_view severity, std::string_view message) {
  const Frame &frame = frames_.back();
  proc_.printError("Runtime ", severity, " (func=", frame.name ? program_.nameOf(frame.name) : "(main)",
                   ", adr=", frame.function->code[frame.next - 1].shownAddress, "): ", message, '\n');
}

// A backslash and a newline break a long line.
void Machine::print(std::string_view text) {
  Writer &out = proc_.out();
  for (const char c : text) {
    if (c == '\n') {
      column_ = 0;
    } else if (++column_ == lineLength_ - 1) {
      out.write("\\\n");
      column_ = 1;
    }
    out.put(c);
  }
}

} // namespace vshvm::bc
