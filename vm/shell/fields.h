// Field splitting.
#pragma once

#include "text/pattern/pattern.h"
#include "text/scan.h"
#include "vm/shell/variable.h"

namespace vshvm {

// What IFS says.
class Separators {
public:
  // Cheap when nothing has changed.
  void update(const Value &ifs, bool utf8) {
    if (!source_.isIdenticalTo(ifs) || utf8 != utf8_)
      rebuild(ifs, utf8);
  }

  bool isEmpty() const { return all_.empty(); }
  // What joins "$*".
  std::string_view first() const;
  bool isWhitespace(char c) const { return isSpace(c) && all_.has(c); }
  bool splitsIntegers() const { return splitsIntegers_; }
  // Whether it is up to date and does not.
  bool leavesIntegers(const Variable &ifs) const {
    return !splitsIntegers_ && source_.isIdenticalTo(ifs.value) && !ifs.is(kArray | kNameref);
  }
  // The offset of the next separator, or the size of the text.
  size_t find(std::string_view text, size_t from) const {
    return hasMultibyte_ ? findMultibyte(text, from) : std::min(all_.findIn(text, from), text.size());
  }
  // The length of the separator that `find` found.
  size_t lengthAt(std::string_view text, size_t offset) const;

private:
  void rebuild(const Value &ifs, bool utf8);
  size_t findMultibyte(std::string_view text, size_t from) const;

  Value source_{" \t\n"}, text_ = source_; // IFS as it was given, and as text.
  ByteSet all_{" \t\n"};
  bool utf8_ = true, hasMultibyte_ = false, splitsIntegers_ = false;
};

// One field while its parts arrive.
struct PartialField {
  String text;
  Vector<Span> quoted;
  bool exists = false;            // Even if it has no text.
  bool mayGlob = false;           // It has an unquoted character that patterns use.
  bool followsWhitespace = false; // That ended the last field, and one other separator may join it.
  bool sawEmptyList = false;

  void clear() {
    text.clear();
    quoted.clear();
    exists = mayGlob = followsWhitespace = false;
  }
  // With its quoted parts escaped.
  String pattern() const;
};

} // namespace vshvm
