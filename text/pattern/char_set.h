// What a bracket expression matches, for patterns and regular expressions alike.
#pragma once

#include "text/scan.h"
#include "text/utf8.h"

namespace vshvm {

// Add the members, then fold case, then negate.
class CharSet {
public:
  struct Range {
    char32_t first, last;
    bool operator==(const Range &) const = default;
  };

  void add(char32_t code) { addRange(code, code); }
  void addRange(char32_t first, char32_t last);
  void addClass(CharClass charClass, bool asciiOnly = false);
  // A Unicode general category, such as L or Lu. False if there is none of that name.
  bool addCategory(std::string_view name);
  // A finished set.
  void add(const CharSet &other);
  void foldCase(bool utf8);
  void negate(bool includeInvalidBytes);
  void removeAscii(char c) { bytes_.remove(c); }

  bool has(char32_t code) const {
    return code < 0x80 || code >= kInvalidBase ? bytes_.has(code & 0xFF) : hasMultibyte(code);
  }
  // The members that take one byte: ASCII, and bytes that are no character.
  const ByteSet &bytes() const { return bytes_; }
  bool mayHaveMultibyte() const { return negated_ || classes_ || categories_ || !ranges_.empty() || !others_.empty(); }

  bool hasAllMultibyte() const { return negated_ && !classes_ && !categories_ && ranges_.empty() && others_.empty(); }
  // Whether it has a class or a category, or folds case, beyond ASCII.
  bool needsUnicodeTables() const;
  // The members in order: characters if `utf8`, and otherwise bytes. Where Unicode's tables are needed each character
  // is looked up, which takes milliseconds, so those after `lastLookedUp` are then all taken for members.
  Vector<Range> ranges(bool utf8, char32_t lastLookedUp = kLastCodePoint) const;
  // Two sets with the same members that were made in different ways may differ.
  bool operator==(const CharSet &) const = default;

private:
  void addEdgesOfRanges(Vector<char32_t> &edges) const;
  bool hasMultibyte(char32_t code) const;
  bool lists(char32_t code) const;

  ByteSet bytes_;
  // The rest concerns only characters of several bytes.
  Vector<Range> ranges_;
  Vector<CharSet> others_;
  uint32_t classes_ = 0, categories_ = 0;
  bool negated_ = false, foldsCase_ = false;
};

} // namespace vshvm
