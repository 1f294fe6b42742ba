#include "base/sizes.h"
#include "coreutils/awk/machine.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm::awk {

// In the first `bytes` of its text.
size_t Machine::characterCount(const Value &value, size_t bytes) {
  return countsCharacters(value) ? value.countCharactersOf(value.text().substr(0, bytes)) : bytes;
}

void Machine::callLength(Value &result, Operands arguments) {
  Value &value = arguments[0];
  if (value.kind() == Kind::Untyped)
    value = Value::constant({}, Kind::Unassigned);
  if (value.isArray() && program_->isPosix())
    fail("length: received array argument");
  result.setNumber(
      static_cast<double>(value.isArray() ? value.array().size() : characterCount(value, text(value).size())));
}

void Machine::callSubstr(Value &result, Operands arguments) {
  const int64_t first = integer(arguments[1]), count = arguments.size() > 2 ? integer(arguments[2]) : INT64_MAX;
  const Value &whole = arguments[0].isText() ? arguments[0] : (tail_ = asText(arguments[0]));
  const bool inCharacters = countsCharacters(whole);
  const auto offsetOf = [&](std::string_view part, int64_t index) {
    return inCharacters ? whole.characterOffsetIn(part, toSize(index)) : std::min(toSize(index), part.size());
  };
  std::string_view part = whole.text();
  part.remove_prefix(offsetOf(part, std::max<int64_t>(first, 1) - 1));
  result.setSlice(whole, {part.data(), offsetOf(part, std::max<int64_t>(count, 0))}, Kind::String);
}

void Machine::callIndex(Value &result, Operands arguments) {
  const std::string_view haystack = text(arguments[0]), needle = text(arguments[1]);
  const size_t found = ignoresCase_ ? findIgnoringCase(haystack, needle) : findLiteral(haystack, needle);
  proc_.work((std::min(found, haystack.size()) + needle.size()) / Meter::kBytesPerWork);
  result.setNumber(found == kNotFound ? 0 : static_cast<double>(characterCount(arguments[0], found) + 1));
}

size_t Machine::findIgnoringCase(std::string_view haystack, std::string_view needle) {
  String error;
  const RegexFlags flags = kRegexIgnoreCase | (utf8_ ? kRegexUtf8 : 0);
  return Regex::cached(proc_.cache(), needle, RegexDialect::Fixed, flags, error)->find(haystack).start;
}

void Machine::convertCase(Value &result, const Value &argument, bool toUpperCase) {
  const std::string_view original = text(argument);
  if (countsCharacters(argument)) {
    scratch_.clear();
    (toUpperCase ? appendUpperCase : appendLowerCase)(scratch_, original, true);
    proc_.work(original.size() / 4);
    result = Value::copyOf(scratch_);
    return;
  }
  char *out = nullptr;
  Value converted = Value::withRoom(original.size(), out);
  const char first = toUpperCase ? 'a' : 'A';
  std::transform(original.begin(), original.end(), out,
                 [&](char c) { return c ^ (static_cast<unsigned char>(c - first) < 26) << 5; });
  proc_.work(original.size() / 4);
  result = std::move(converted);
}

void Machine::callTolower(Value &result, Operands arguments) { convertCase(result, arguments[0], false); }
void Machine::callToupper(Value &result, Operands arguments) { convertCase(result, arguments[0], true); }

void Machine::splitInto(Value &result, Operands arguments, const Splitter &splitter, std::string_view function) {
  const Value whole = asText(arguments[0]);
  Array &fields = arrayArgument(arguments[1], function, "second");
  splitter.split(whole, SIZE_MAX, bounds_);
  const size_t count = bounds_.count();
  proc_.work(count);
  const std::span<Value> list = fields.makeList(count);
  for (size_t index = 0; index < count; ++index)
    list[index].setSlice(whole, bounds_.in(whole.text(), index), Kind::Input);
  if (arguments.size() > 3) {
    Array &separators = arrayArgument(arguments[3], function, "fourth");
    if (&separators == &fields)
      fail(concat(function, ": cannot use the same array for second and fourth args"));
    separators.clear();
    for (size_t index = 0; index <= count && !whole.text().empty(); ++index) {
      const size_t start = index == 0 ? 0 : bounds_.end(index - 1),
                   end = index == count ? whole.text().size() : bounds_.start(index);
      if (end > start || (index > 0 && index < count) || splitter.mode == Splitter::Mode::Contents)
        separators[static_cast<int64_t>(index)] = whole.slice(whole.text().substr(start, end - start), Kind::Input);
    }
  }
  result.setNumber(static_cast<double>(count));
}

void Machine::callSplit(Value &result, Operands arguments) {
  splitInto(result, arguments, splitterFor(arguments.size() > 2 ? arguments[2] : slots_[kFS], false), "split");
}

void Machine::callPatsplit(Value &result, Operands arguments) {
  Regex &contents = regex(arguments.size() > 2 ? arguments[2] : slots_[kFPAT]);
  splitInto(result, arguments, {Splitter::Mode::Contents, 0, utf8_, Ref<Regex>::share(&contents)}, "patsplit");
}

} // namespace vshvm::awk
