#include "coreutils/text/field_list.h"

#include "coreutils/common/sizes.h"

#include <algorithm>

namespace vshvm {

Vector<FieldRange> parseFieldList(Process &proc, std::string_view list, ListOf kind) {
  const bool isBytes = kind == ListOf::Bytes;
  size_t offset = 0;
  const auto number = [&]() -> std::optional<uint64_t> {
    const size_t start = offset;
    while (offset < list.size() && isDigit(list[offset]))
      ++offset;
    const std::string_view digits = list.substr(start, offset - start);
    const uint64_t value = parseSize(digits).value;
    if (value == UINT64_MAX)
      dieOfUsage(proc, isBytes ? "byte/character offset " : "field number ", quoted(proc, digits), " is too large");
    return digits.empty() ? std::nullopt : std::optional(value);
  };
  Vector<FieldRange> ranges;
  for (; offset <= list.size(); ++offset) {
    proc.work(16);
    const std::optional<uint64_t> first = number();
    const bool isRange = offset < list.size() && list[offset] == '-';
    offset += isRange;
    const std::optional<uint64_t> last = isRange ? number() : first;
    const char next = offset < list.size() ? list[offset] : ',';
    const bool isZero = isRange ? first == 0 : first.value_or(0) == 0;
    if (next == '-' && !isZero)
      dieOfUsage(proc, isBytes ? "invalid byte or character range" : "invalid field range");
    if (next != ',' && !isBlank(next) && !(isRange && isZero))
      dieOfUsage(proc, isBytes ? "invalid byte/character position " : "invalid field value ",
                 quoted(proc, list.substr(offset)));
    if (isZero)
      dieOfUsage(proc, isBytes ? "byte/character positions" : "fields", " are numbered from 1");
    if (!first && !last && kind != ListOf::FieldsOrDash)
      dieOfUsage(proc, "invalid range with no endpoint: -");
    ranges.push_back({first.value_or(1), last.value_or(UINT64_MAX)});
    if (ranges.back().last < ranges.back().first)
      dieOfUsage(proc, "invalid decreasing range");
  }
  std::sort(ranges.begin(), ranges.end(), [](const FieldRange &left, const FieldRange &right) {
    chargeWork(1);
    return left.first < right.first;
  });
  size_t kept = 0;
  for (const FieldRange &range : ranges) {
    if (range.first <= ranges[kept].last)
      ranges[kept].last = std::max(ranges[kept].last, range.last);
    else
      ranges[++kept] = range;
  }
  ranges.resize(kept + 1);
  return ranges;
}

Vector<FieldRange> complementOf(const Vector<FieldRange> &ranges) {
  Vector<FieldRange> gaps;
  uint64_t covered = 0;
  for (const FieldRange &range : ranges) {
    if (range.first > covered + 1)
      gaps.push_back({covered + 1, range.first - 1});
    covered = range.last;
  }
  if (covered != UINT64_MAX)
    gaps.push_back({covered + 1, UINT64_MAX});
  return gaps;
}

} // namespace vshvm
