// Arithmetic, bits, time, types, and what reaches outside the program.
#include "coreutils/awk/machine.h"
#include "text/time/time.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace vshvm::awk {
namespace {

// High bits are dropped until the rest fit in a double.
double bitsAsNumber(uint64_t bits) {
  const int zeros = bits ? std::countr_zero(bits) : 0;
  return static_cast<double>((bits >> zeros & ((uint64_t{1} << 53) - 1)) << zeros);
}

String shown(double value, char letter) {
  String out;
  appendFloat(out, {.letter = letter}, value);
  return out;
}

} // namespace

void Machine::callAtan2(Value &result, Operands arguments) {
  result.setNumber(std::atan2(number(arguments[0]), number(arguments[1])));
}
void Machine::callCos(Value &result, Operands arguments) { result.setNumber(std::cos(number(arguments[0]))); }
void Machine::callSin(Value &result, Operands arguments) { result.setNumber(std::sin(number(arguments[0]))); }
void Machine::callInt(Value &result, Operands arguments) { result.setNumber(std::trunc(number(arguments[0]))); }

void Machine::callExp(Value &result, Operands arguments) {
  const double exponent = number(arguments[0]), power = std::exp(exponent);
  if (std::isfinite(exponent) && (std::isinf(power) || power == 0))
    warn(concat("exp: argument ", shown(exponent, 'g'), " is out of range"));
  result.setNumber(power);
}

void Machine::callLog(Value &result, Operands arguments) {
  const double value = number(arguments[0]);
  if (value < 0)
    warn(concat("log: received negative argument ", shown(value, 'g')));
  result.setNumber(value < 0 ? -NAN : std::log(value));
}

void Machine::callSqrt(Value &result, Operands arguments) {
  const double value = number(arguments[0]);
  if (value < 0)
    warn(concat("sqrt: received negative argument ", shown(value, 'g')));
  result.setNumber(value < 0 ? -NAN : std::sqrt(value));
}

void Machine::callRand(Value &result, Operands) { result.setNumber(random_.next()); }

void Machine::callSrand(Value &result, Operands arguments) {
  const int64_t seed = arguments.size() > 0 ? integer(arguments[0]) : proc_.now() / kSecond;
  random_.seed(static_cast<uint32_t>(seed));
  result.setNumber(std::exchange(seed_, static_cast<double>(seed)));
}

uint64_t Machine::bitsOf(Operands arguments, size_t index, std::string_view function) {
  const double value = number(arguments[index]);
  if (value < 0)
    fail(concat(function, ": argument ", index + 1, " negative value ", shown(value, 'g'), " is not allowed"));
  return value < 0x1p64 ? static_cast<uint64_t>(value) : 0;
}

template <class Combine>
void Machine::combineBits(Value &result, Operands arguments, std::string_view function, Combine combine) {
  uint64_t bits = bitsOf(arguments, 0, function);
  for (size_t index = 1; index < arguments.size(); ++index)
    bits = combine(bits, bitsOf(arguments, index, function));
  result.setNumber(bitsAsNumber(bits));
}

void Machine::callAnd(Value &result, Operands arguments) { combineBits(result, arguments, "and", std::bit_and()); }
void Machine::callOr(Value &result, Operands arguments) { combineBits(result, arguments, "or", std::bit_or()); }
void Machine::callXor(Value &result, Operands arguments) { combineBits(result, arguments, "xor", std::bit_xor()); }
void Machine::callCompl(Value &result, Operands arguments) {
  result.setNumber(bitsAsNumber(~bitsOf(arguments, 0, "compl")));
}

void Machine::callLshift(Value &result, Operands arguments) {
  combineBits(result, arguments, "lshift", [](uint64_t bits, uint64_t count) { return bits << (count & 63); });
}

void Machine::callRshift(Value &result, Operands arguments) {
  combineBits(result, arguments, "rshift", [](uint64_t bits, uint64_t count) { return bits >> (count & 63); });
}

void Machine::callStrtonum(Value &result, Operands arguments) {
  const Value &value = arguments[0];
  result.setNumber(value.isText() && (value.kind() != Kind::Input || !asNumeric(value))
                       ? parseNumberInAnyBase(value.text())
                       : number(value));
}

void Machine::callSystime(Value &result, Operands) {
  result.setNumber(static_cast<double>(floorDivide(proc_.now(), kSecond)));
}

// A program may set ENVIRON["TZ"].
TimeZone Machine::timeZone() {
  const Value *set = slots_[kENVIRON].isArray() ? slots_[kENVIRON].array().find(Key("TZ")) : nullptr;
  return set ? TimeZone(text(*set)) : clock_.zone();
}

void Machine::callStrftime(Value &result, Operands arguments) {
  const int64_t seconds = arguments.size() > 1 ? integer(arguments[1]) : floorDivide(proc_.now(), kSecond);
  const Value *given = arguments.size() > 0          ? &arguments[0]
                       : slots_[kPROCINFO].isArray() ? slots_[kPROCINFO].array().find(Key("strftime"))
                                                     : nullptr;
  scratch_.clear();
  if (isRepresentable(seconds)) {
    const bool isUtc = arguments.size() > 2 && isTrue(arguments[2]);
    const CivilTime time = isUtc ? toCivil({seconds}, {.name = "GMT"}) : timeZone().toCivil({seconds});
    appendTime(scratch_, given ? text(*given) : "%a %b %e %H:%M:%S %Z %Y", time, TimeDialect::Libc);
  }
  proc_.work(given ? text(*given).size() : 0);
  result = Value::copyOf(scratch_);
}

// Takes "YYYY MM DD HH MM SS [DST]".
void Machine::callMktime(Value &result, Operands arguments) {
  int64_t parts[7] = {0, 0, 0, 0, 0, 0, -1};
  size_t count = 0;
  proc_.work(text(arguments[0]).size());
  for (std::string_view rest = text(arguments[0]); count < std::size(parts); ++count) {
    rest = trim(rest);
    const size_t length = std::find_if_not(rest.begin() + (rest.starts_with('-') || rest.starts_with('+')), rest.end(),
                                           [](char c) { return isDigit(c); }) -
                          rest.begin();
    const std::optional<int64_t> part = parseInteger(rest.substr(0, length));
    if (!part || *part < INT32_MIN || *part > INT32_MAX)
      break;
    parts[count] = *part;
    rest.remove_prefix(length);
  }
  const CivilTime time{parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]};
  const TimeZone zone = arguments.size() > 1 && isTrue(arguments[1]) ? TimeZone() : timeZone();
  result.setNumber(count < 6 ? -1
                             : static_cast<double>(zone.toSeconds(time, parts[6] < 0 ? Dst::Unknown
                                                                        : parts[6]   ? Dst::Yes
                                                                                     : Dst::No)));
}

void Machine::callIsarray(Value &result, Operands arguments) { result.setNumber(arguments[0].isArray()); }
void Machine::callMkbool(Value &result, Operands arguments) { result = Value::boolean(isTrue(arguments[0])); }

void Machine::callTypeof(Value &result, Operands arguments) {
  constexpr std::string_view kNames[] = {"untyped", "unassigned", "number", "array", "", "string", "string", "regexp"};
  const Kind kind = arguments[0].kind();
  if (arguments[0].isMarked())
    result = Value::constant(kind == Kind::Number ? "number|bool" : "unassigned");
  else
    result =
        Value::constant(kind == Kind::Input && asNumeric(arguments[0]) ? "strnum" : kNames[static_cast<size_t>(kind)]);
}

// No locale here has translations.
void Machine::callDcgettext(Value &result, Operands arguments) { result = Value::copyOf(text(arguments[0])); }
void Machine::callDcngettext(Value &result, Operands arguments) {
  result = Value::copyOf(text(arguments[integer(arguments[2]) == 1 ? 0 : 1]));
}

void Machine::callBindtextdomain(Value &result, Operands arguments) {
  const Value &domain = arguments.size() > 1 ? arguments[1] : slots_[kTEXTDOMAIN];
  Value &directory = array(textDomains_)[Key(domain.kind() == Kind::Untyped ? "messages" : text(domain))];
  if (!text(arguments[0]).empty())
    directory = Value::copyOf(text(arguments[0]));
  result = directory.isText() ? directory : Value::constant("/usr/share/locale");
}

void Machine::callSystem(Value &result, Operands arguments) {
  const int status = redirections_.system(text(arguments[0]));
  result.setNumber(!program_->isPosix() ? status : status < 256 ? status * 256 : status - 256); // As wait() gives it.
}

void Machine::callClose(Value &result, Operands arguments) {
  const std::string_view how = arguments.size() > 1 ? text(arguments[1]) : "";
  if (arguments.size() > 1 && how != "to" && how != "from")
    fail("close: second argument must be `to' or `from'");
  const std::optional<int> status = redirections_.close(text(arguments[0]), how);
  if (!status) {
    setErrno({});
    slots_[kERRNO] = Value::constant("close of redirection that was never opened");
  }
  result.setNumber(status > 0 && program_->isPosix() ? 0 : status.value_or(-1));
}

void Machine::callFflush(Value &result, Operands arguments) {
  const std::string_view name = arguments.size() > 0 ? text(arguments[0]) : "";
  if (name.empty())
    redirections_.flushAll();
  const bool flushed = name.empty() || redirections_.flush(name);
  if (!flushed && redirections_.isCoprocess(name))
    warn(concat("fflush: cannot flush: two-way pipe `", name, "' has closed write end"));
  else if (!flushed)
    warn(concat("fflush: `", name, "' is not an open file, pipe or co-process"));
  result.setNumber(flushed ? 0 : -1);
}

} // namespace vshvm::awk
