#include "text/pattern/char_set.h"

#include <algorithm>
#include <utf8proc.h>

namespace vshvm {
namespace {

constexpr ByteSet rangesOf(std::string_view pairs) {
  ByteSet set;
  for (size_t i = 0; i < pairs.size(); i += 2)
    set.addRange(pairs[i], pairs[i + 1]);
  return set;
}

// In the order of CharClass.
constexpr ByteSet kAsciiMembers[] = {
    rangesOf("09AZaz"),   rangesOf("AZaz"),       ByteSet(" \t"), rangesOf({"\0\x1f\x7f\x7f", 4}),
    rangesOf("09"),       rangesOf("!~"),         rangesOf("az"), rangesOf(" ~"),
    rangesOf("!/:@[`{~"), rangesOf("\t\r  "),     rangesOf("AZ"), rangesOf("09AFaf"),
    rangesOf("09AZaz__"), rangesOf({"\0\x7f", 2})};

} // namespace

void CharSet::addRange(char32_t first, char32_t last) {
  if (first < 0x80)
    bytes_.addRange(first, std::min<char32_t>(last, 0x7F));
  if (last >= kInvalidBase)
    bytes_.addRange(std::max<char32_t>(first, kInvalidBase + 0x80) & 0xFF, last & 0xFF);
  else if (last >= 0x80)
    ranges_.push_back({first, last});
}

void CharSet::addClass(CharClass charClass, bool asciiOnly) {
  bytes_.add(kAsciiMembers[static_cast<size_t>(charClass)]);
  if (!asciiOnly && charClass != CharClass::Digit && charClass != CharClass::Xdigit && charClass != CharClass::Ascii)
    classes_ |= 1U << static_cast<unsigned>(charClass);
}

bool CharSet::addCategory(std::string_view name) {
  // In the order of utf8proc_category_t.
  constexpr std::string_view kNames = "CnLuLlLtLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCo";
  uint32_t chosen = 0;
  for (size_t category = 0; category < kNames.size() / 2; ++category)
    if (!name.empty() && kNames.substr(2 * category, 2).starts_with(name))
      chosen |= 1U << category;
  for (int c = 0; c < 0x80; ++c)
    if (chosen >> utf8proc_category(c) & 1)
      bytes_.add(c);
  categories_ |= chosen;
  return chosen != 0;
}

void CharSet::add(const CharSet &other) {
  bytes_.add(other.bytes_);
  if (other.mayHaveMultibyte())
    others_.push_back(other);
}

void CharSet::foldCase(bool utf8) {
  for (char c = 'a'; c <= 'z'; ++c) {
    if (bytes_.has(c) || bytes_.has(toUpper(c))) {
      bytes_.add(c);
      bytes_.add(toUpper(c));
    }
  }
  foldsCase_ = utf8;
}

void CharSet::negate(bool includeInvalidBytes) {
  bytes_.invert();
  if (!includeInvalidBytes)
    bytes_ = bytes_ & kAsciiMembers[static_cast<size_t>(CharClass::Ascii)];
  negated_ = !negated_;
}

bool CharSet::lists(char32_t code) const {
  if (ranges_.size() + others_.size() > 8)
    chargeWork(ranges_.size() + others_.size());
  if (std::any_of(ranges_.begin(), ranges_.end(),
                  [&](Range range) { return code >= range.first && code <= range.last; }))
    return true;
  for (uint32_t rest = classes_; rest; rest &= rest - 1)
    if (isInClass(code, static_cast<CharClass>(__builtin_ctz(rest))))
      return true;
  if (categories_ && categories_ >> utf8proc_category(static_cast<utf8proc_int32_t>(code)) & 1)
    return true;
  return std::any_of(others_.begin(), others_.end(), [&](const CharSet &other) { return other.has(code); });
}

bool CharSet::hasMultibyte(char32_t code) const {
  return negated_ != (lists(code) || (foldsCase_ && (lists(lowerCase(code)) || lists(upperCase(code)) ||
                                                     lists(lowerCase(upperCase(code))))));
}

bool CharSet::needsUnicodeTables() const {
  return classes_ || categories_ || foldsCase_ ||
         std::any_of(others_.begin(), others_.end(), [](const CharSet &other) { return other.needsUnicodeTables(); });
}

void CharSet::addEdgesOfRanges(Vector<char32_t> &edges) const {
  for (const Range range : ranges_)
    edges.insert(edges.end(), {std::max<char32_t>(range.first, 0x80), range.last + 1});
  for (const CharSet &other : others_)
    other.addEdgesOfRanges(edges);
}

Vector<CharSet::Range> CharSet::ranges(bool utf8, char32_t lastLookedUp) const {
  Vector<Range> found;
  const auto include = [&](char32_t first, char32_t last) {
    if (!found.empty() && found.back().last + 1 == first)
      found.back().last = last;
    else
      found.push_back({first, last});
  };
  for (unsigned byte = bytes_.next(0); byte < (utf8 ? 0x80 : 0x100); byte = bytes_.next(byte + 1))
    include(byte, byte);
  if (!utf8 || !mayHaveMultibyte())
    return found;

  // Between two edges, all characters are members or none is. Unicode's tables are uniform outside kVaried.
  constexpr char32_t kFirstSurrogate = 0xD800, kAfterSurrogates = 0xE000;
  constexpr Range kVaried[] = {{0x80, kFirstSurrogate - 1}, {0xF900, 0x33FFF}, {0xE0000, 0xE01FF}};
  Vector<char32_t> edges = {kAfterSurrogates, 0xF0000, 0xFFFFE, 0x100000, 0x10FFFE, kLastCodePoint + 1};
  for (const Range range : kVaried)
    edges.insert(edges.end(), {range.first, range.last + 1});
  addEdgesOfRanges(edges);
  chargeWork(16 * edges.size());
  std::sort(edges.begin(), edges.end());
  const bool looksUp = needsUnicodeTables();
  const auto isVaried = [&](char32_t code) {
    return std::any_of(std::begin(kVaried), std::end(kVaried),
                       [&](Range range) { return code >= range.first && code <= range.last; });
  };
  auto edge = edges.begin();
  for (char32_t code = 0x80, next = 0; code <= kLastCodePoint; code = next) {
    chargeWork(4);
    while (*edge <= code)
      ++edge;
    const bool isAssumed = looksUp && code > lastLookedUp;
    next = looksUp && !isAssumed && isVaried(code) ? code + 1 : *edge;
    const bool isSurrogate = code >= kFirstSurrogate && code < kAfterSurrogates;
    if (!isSurrogate && (isAssumed || hasMultibyte(code)))
      include(code, next - 1);
  }
  return found;
}

} // namespace vshvm
