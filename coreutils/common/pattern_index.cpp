#include "coreutils/common/pattern_index.h"

#include "base/string_map.h"
#include "base/switches.h"
#include "text/strings.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

constexpr size_t kFewestWorthIndexing = 8, kLongestKey = 256;

// Whatever is equal with case ignored folds to the same bytes.
String folded(std::string_view text) {
  String result;
  for (size_t offset = 0; offset < text.size();) {
    const Character next = decodeUtf8(text, offset);
    appendUtf8(result, next.isValid() ? lowerCase(upperCase(next.code)) : next.code);
    offset += next.length;
  }
  return result;
}

// The stretches that stand for themselves. All from the first bracket to the last is passed over.
Vector<String> literalsOf(const PatternIndex::Entry &entry) {
  const std::string_view text = entry.text;
  if (!isValidUtf8(text))
    return {};
  Vector<String> literals;
  for (size_t start = 0; start < text.size();) {
    size_t end = std::min(entry.isGlob ? text.find_first_of("*?[\\", start) : kNotFound, text.size());
    if (end > start)
      literals.push_back(folded(text.substr(start, end - start)));
    if (end < text.size() && text[end] == '[' && text.find(']', end) != kNotFound)
      end = text.rfind(']');
    start = end + 1;
  }
  for (String &literal : literals)
    literal.erase(0, literal.size() - std::min(literal.size(), kLongestKey));
  return literals;
}

} // namespace

PatternIndex::PatternIndex(std::span<const Entry> entries) {
  const bool isWorthIndexing = entries.size() >= kFewestWorthIndexing && takesQuickPaths();
  StringMap<size_t> uses;
  Vector<Vector<String>> literals(entries.size());
  for (size_t index = 0; isWorthIndexing && index < entries.size(); ++index) {
    chargeWork(16 + entries[index].text.size());
    literals[index] = literalsOf(entries[index]);
    for (const String &literal : literals[index])
      ++uses[literal];
  }
  const auto isBetter = [&](const String &left, const String &right) {
    return uses[left] != uses[right] ? uses[left] < uses[right] : left.size() > right.size();
  };
  for (size_t index = 0; index < entries.size(); ++index) {
    const auto best = std::min_element(literals[index].begin(), literals[index].end(), isBetter);
    if (best == literals[index].end())
      unkeyed_.push_back(entries[index].number);
    else
      keys_.push_back({std::move(*best), entries[index].number});
  }
  std::sort(keys_.begin(), keys_.end(), [](const Key &left, const Key &right) {
    chargeWork(2);
    return left.text < right.text;
  });
}

Vector<size_t> PatternIndex::candidatesFor(std::string_view name) const {
  Vector<size_t> numbers = unkeyed_;
  if (keys_.empty())
    return numbers;
  const String text = folded(name);
  for (size_t start = 0; start < text.size(); ++start) {
    // The keys that start with the next `size` bytes. Those that end there come first.
    auto first = keys_.begin(), last = keys_.end();
    for (size_t size = 0; first != last && start + size < text.size(); ++size) {
      chargeWork(8);
      const auto byte = static_cast<uint8_t>(text[start + size]);
      first = std::partition_point(first, last, [&](const Key &key) { return uint8_t(key.text[size]) < byte; });
      last = std::partition_point(first, last, [&](const Key &key) { return uint8_t(key.text[size]) == byte; });
      for (; first != last && first->text.size() == size + 1; ++first)
        numbers.push_back(first->number);
    }
  }
  chargeWork(4 * numbers.size());
  std::sort(numbers.begin(), numbers.end());
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

} // namespace vshvm
