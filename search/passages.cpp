#include "search/passages.h"

#include "text/strings.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr size_t kLongestPassage = 600; // The model was trained on texts of up to about this length.

// In order.
constexpr std::string_view kCommonWords[] = {
    "a",   "about", "an",  "and",  "are",  "as",   "at",    "be",    "but",  "by",  "can",   "did",   "do",   "does",
    "for", "from",  "had", "has",  "have", "how",  "i",     "if",    "in",   "is",  "it",    "its",   "me",   "my",
    "not", "of",    "on",  "or",   "our",  "s",    "so",    "t",     "that", "the", "their", "there", "they", "this",
    "to",  "was",   "we",  "were", "what", "when", "where", "which", "who",  "why", "will",  "with",  "you",  "your"};
static_assert(std::is_sorted(kCommonWords, std::end(kCommonWords)));

bool startsItem(std::string_view line) {
  const size_t digits = std::min(line.find_first_not_of("0123456789"), line.size());
  const std::string_view mark = line.substr(digits, 2);
  return digits ? mark == ". " || mark == ") " : mark == "- " || mark == "* " || mark == "+ ";
}

bool isHeading(std::string_view line) {
  const size_t level = line.find_first_not_of('#');
  return level > 0 && level != kNotFound && line[level] == ' ';
}

size_t firstPartLength(std::string_view text) {
  if (text.size() <= kLongestPassage)
    return text.size();
  for (const std::string_view end : {"\n", ". ", " "})
    if (const size_t place = text.substr(0, kLongestPassage).rfind(end);
        place != kNotFound && place > kLongestPassage / 3)
      return place + end.size();
  return kLongestPassage - incompleteSuffixLength(text.substr(0, kLongestPassage));
}

std::string_view stemOf(std::string_view word) {
  for (const std::string_view ending : {"ing", "ed", "es", "e", "s"})
    if (word.size() >= ending.size() + 3 && word.ends_with(ending) && !word.ends_with("ss"))
      return word.substr(0, word.size() - ending.size());
  return word;
}

} // namespace

void forEachPassage(std::string_view text, llvm::function_ref<void(std::string_view, size_t)> visit) {
  size_t counted = 0, number = 1;
  const auto emit = [&](size_t from, size_t to) {
    for (std::string_view rest = trim(text.substr(from, to - from)); !rest.empty();) {
      const std::string_view part = trim(rest.substr(0, firstPartLength(rest)));
      const size_t offset = part.data() - text.data();
      number += std::count(text.begin() + std::exchange(counted, offset), text.begin() + offset, '\n');
      if (std::any_of(part.begin(), part.end(), [](char c) { return isAlnum(c) || !isAscii(c); }))
        visit(part, number);
      rest = trim(rest.substr(part.size()));
    }
  };
  size_t start = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  bool hasBody = false;
  for (size_t place = start; place < text.size();) {
    const size_t end = std::min(text.find('\n', place), text.size());
    const std::string_view line = trim(text.substr(place, end - place));
    chargeWork(4);
    if (hasBody && (line.empty() || isHeading(line) || startsItem(line))) {
      emit(std::exchange(start, place), place);
      hasBody = false;
    }
    hasBody = hasBody || !(line.empty() || isHeading(line));
    place = end + 1;
  }
  emit(start, text.size());
}

String flattened(std::string_view passage) {
  String line;
  for (const char c : passage)
    if (!isSpace(c) || !line.ends_with(' '))
      line += isSpace(c) ? ' ' : c;
  return line;
}

void appendTerms(Vector<uint32_t> &terms, std::string_view text) {
  String word;
  for (size_t place = 0; place <= text.size();) {
    const Character next = place < text.size() ? decodeUtf8(text, place) : Character{' ', 1};
    place += next.length;
    if (next.isValid() && isInClass(next.code, CharClass::Alnum)) {
      appendUtf8(word, lowerCase(next.code));
    } else if (!word.empty()) {
      if (!std::binary_search(kCommonWords, std::end(kCommonWords), std::string_view(word)))
        terms.push_back(static_cast<uint32_t>(stableHash(stemOf(word)) >> 16));
      word.clear();
    }
  }
}

uint64_t stableHash(std::string_view text) { // FNV-1a.
  uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text)
    hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

} // namespace vshvm
