// Field splitting.
#pragma once

#include "base/switches.h"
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
    if (search_ != Search::Words) [[unlikely]]
      return findOtherwise(text, from);
    for (uint64_t word = 0; from + sizeof word <= text.size(); from += sizeof word) {
      std::memcpy(&word, text.data() + from, sizeof word);
      if (const uint64_t hits =
              zerosIn(word ^ repeated_[0]) | zerosIn(word ^ repeated_[1]) | zerosIn(word ^ repeated_[2]))
        return from + std::countr_zero(hits) / 8;
    }
    return std::min(all_.findIn(text, from), text.size());
  }
  // The length of the separator at that offset, or 0.
  size_t lengthAt(std::string_view text, size_t offset) const {
    return search_ == Search::Characters ? multibyteLengthAt(text, offset) : all_.has(text[offset]);
  }

private:
  enum class Search : uint8_t {
    Words, // Eight bytes at a time, for up to three separators.
    Bytes,
    Characters,
  };
  static constexpr ByteSet kUsual{" \t\n"};
  static constexpr uint64_t kEachByte = 0x01010101'01010101;
  // Marks the lowest byte that is zero, and none below it.
  static uint64_t zerosIn(uint64_t word) { return (word - kEachByte) & ~word & 0x80 * kEachByte; }

  void rebuild(const Value &ifs, bool utf8);
  size_t findOtherwise(std::string_view text, size_t from) const;
  size_t multibyteLengthAt(std::string_view text, size_t offset) const;

  Value source_{" \t\n"}, text_ = source_; // IFS as it was given, and as text.
  ByteSet all_ = kUsual;
  uint64_t repeated_[3] = {' ' * kEachByte, '\t' * kEachByte, '\n' * kEachByte};
  Search search_ = takesQuickPaths() ? Search::Words : Search::Bytes;
  bool utf8_ = true, splitsIntegers_ = false;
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
