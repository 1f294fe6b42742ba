// Cutting text into fields, for records and for split() and patsplit().
#pragma once

#include "coreutils/awk/value.h"
#include "text/regex/regex.h"

namespace vshvm::awk {

// The start and the end of each field.
class FieldBounds {
public:
  size_t count() const { return used_ / 2; }
  size_t start(size_t index) const { return offsets_[2 * index]; }
  size_t end(size_t index) const { return offsets_[2 * index + 1]; }
  std::string_view in(std::string_view text, size_t index) const {
    return {text.data() + start(index), end(index) - start(index)};
  }

private:
  friend class Splitter;
  [[gnu::noinline]] void grow(size_t more) { offsets_.resize(2 * used_ + more); }
  uint32_t *makeRoom(size_t more) {
    if (used_ + more > offsets_.size()) [[unlikely]]
      grow(more);
    return offsets_.data() + used_;
  }
  [[gnu::always_inline]] void add(size_t start, size_t end) {
    uint32_t *pair = makeRoom(2);
    pair[0] = start;
    pair[1] = end;
    used_ += 2;
  }

  Vector<uint32_t> offsets_;
  size_t used_ = 0;
};

class Splitter {
public:
  enum class Mode : uint8_t { Blanks, Byte, Characters, Separators, Contents, Widths };
  struct Width {
    size_t skip, size;
  };

  // Finds at least `wanted` fields, if there are that many. False if it stopped early.
  bool split(const Value &text, size_t wanted, FieldBounds &bounds) const;

  Mode mode = Mode::Blanks;
  char byte = 0;
  bool utf8 = false;
  Ref<Regex> regex; // For Separators and Contents.
  Vector<Width> widths;

private:
  bool splitAtBlanks(const Value &text, size_t wanted, FieldBounds &bounds) const;
  bool splitAtByte(const Value &text, size_t wanted, FieldBounds &bounds) const;
  void splitAtSeparators(std::string_view text, FieldBounds &bounds) const;
  void splitByContents(std::string_view text, FieldBounds &bounds) const;
  void splitByWidths(std::string_view text, FieldBounds &bounds) const;
};

// The first match from `from` on that is not empty.
Span findNonEmpty(Regex &regex, std::string_view text, size_t from, bool utf8, SearchSeries &series);

} // namespace vshvm::awk
