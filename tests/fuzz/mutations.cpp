// Changes of whole words, which leave more programs valid than libFuzzer's changes of bytes.
#include "text/strings.h"

#include <algorithm>
#include <random>

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t capacity);

namespace vshvm::fuzz {
namespace {

// Numbers at the edges of their types, and awkward characters.
constexpr std::string_view kEdges =
    "0 -1 1 255 65536 99999 2147483647 -2147483648 4294967295 4294967296 99999999999 4611686018427387904 "
    "9223372036854775807 -9223372036854775807 -9223372036854775808 18446744073709551615 99999999999999999999 1e18 "
    "1e308 -1e999 1e-320 0.5 nan inf \xc3\xa9 \xe2\x82 \xf0\x9f\x98\x80 \r\n ";

class Picker {
public:
  explicit Picker(unsigned seed) : random_(seed) {}

  size_t below(size_t bound) { return random_() % bound; }

  // A few words or marks in a row, or none.
  std::string_view wordsIn(std::string_view text) {
    size_t start = below(text.size() + 1);
    while (start > 0 && isNameChar(text[start - 1]))
      --start;
    size_t end = start;
    for (size_t count = below(size_t{2} << below(5)); count > 0 && end < text.size(); --count)
      for (const bool isWord = isNameChar(text[end++]); isWord && end < text.size() && isNameChar(text[end]);)
        ++end;
    return text.substr(start, end - start);
  }

  std::string_view numberIn(std::string_view text) {
    const auto start = std::find_if(wordsIn(text).begin(), text.end(), isDigit);
    return start == text.end() ? wordsIn(text) : std::string_view(start, std::find_if_not(start, text.end(), isDigit));
  }

private:
  std::mt19937 random_;
};

size_t splice(std::string_view text, std::string_view old, std::string_view added, char *out, size_t capacity) {
  return std::string(text).replace(old.begin() - text.begin(), old.size(), added).copy(out, capacity);
}

} // namespace

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t capacity, unsigned seed) {
  Picker pick(seed);
  const std::string_view text(data, size);
  switch (pick.below(6)) {
  case 0: {
    const Vector<std::string_view> edges = split(kEdges, ' ');
    return splice(text, pick.numberIn(text), edges[pick.below(edges.size())], data, capacity);
  }
  case 1: return splice(text, pick.wordsIn(text), pick.wordsIn(text), data, capacity);
  default: return LLVMFuzzerMutate(data, size, capacity);
  }
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const char *first, size_t firstSize, const char *second, size_t secondSize,
                                            char *out, size_t capacity, unsigned seed) {
  Picker pick(seed);
  const std::string_view text(first, firstSize);
  return splice(text, pick.wordsIn(text), pick.wordsIn({second, secondSize}), out, capacity);
}

} // namespace vshvm::fuzz
