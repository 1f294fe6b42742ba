#include "coreutils/awk/splitter.h"

#include "coreutils/common/lines.h"
#include "text/line_bounds.h"
#include "text/utf8.h"

namespace vshvm::awk {
namespace {

// Applies `test` to the kMaskWidth bytes at `offset`. The bits past the end of the text mean nothing.
template <class Test> uint64_t maskAt(const Value &text, size_t readable, size_t offset, Test test) {
  if (offset + kMaskWidth <= readable) [[likely]]
    return test(text.text().data() + offset);
  char padded[kMaskWidth] = {};
  copyBytes(padded, text.text().substr(offset));
  return test(padded);
}

uint64_t bitsFrom(size_t count) { return count >= kMaskWidth ? 0 : ~uint64_t{0} << count; }

} // namespace

Span findNonEmpty(Regex &regex, std::string_view text, size_t from, bool utf8, SearchSeries &series) {
  Span match = regex.find(text, from, &series);
  for (; match.found() && match.size() == 0; chargeWork(8))
    match = match.start == text.size()
                ? Span{}
                : regex.find(text, match.start + decodeCharacter(text, match.start, utf8).length, &series);
  return match;
}

bool Splitter::split(const Value &value, size_t wanted, FieldBounds &bounds) const {
  const std::string_view text = value.text();
  bounds.used_ = 0;
  if (text.empty())
    return true;
  if (text.size() > 256) {
    if (text.size() >= UINT32_MAX) // The bounds of fields have 32 bits.
      Meter::exceed(Limit::Memory);
    chargeWork(text.size() / 8);
  }
  switch (mode) {
  case Mode::Blanks: return splitAtBlanks(value, wanted, bounds);
  case Mode::Byte: return splitAtByte(value, wanted, bounds);
  case Mode::Separators: splitAtSeparators(text, bounds); break;
  case Mode::Contents: splitByContents(text, bounds); break;
  case Mode::Widths: splitByWidths(text, bounds); break;
  case Mode::Characters:
    for (size_t offset = 0, length; offset < text.size(); offset += length)
      bounds.add(offset, offset + (length = decodeCharacter(text, offset, utf8).length));
    break;
  }
  return true;
}

// Starts and ends take turns wherever a blank meets something else.
inline bool Splitter::splitAtBlanks(const Value &text, size_t wanted, FieldBounds &bounds) const {
  const size_t size = text.text().size(), readable = text.readableSize();
  uint64_t afterBlank = 1;
  for (size_t offset = 0; offset <= size; offset += kMaskWidth) {
    const uint64_t blanks = bitsFrom(size - offset) | maskAt(text, readable, offset, [](const char *bytes) {
                              return maskOfRange(bytes, ' ', ' ') | maskOfRange(bytes, '\t', '\n');
                            });
    uint32_t *out = bounds.makeRoom(kMaskWidth);
    const uint32_t *const enough = out + std::min(2 * std::min(wanted, size) - bounds.used_, kMaskWidth);
    for (uint64_t edges = blanks ^ (blanks << 1 | afterBlank); edges && out < enough; edges &= edges - 1)
      *out++ = offset + std::countr_zero(edges);
    bounds.used_ = out - bounds.offsets_.data();
    if (bounds.count() >= std::min(wanted, size))
      return wanted >= size;
    afterBlank = blanks >> (kMaskWidth - 1);
  }
  return true;
}

inline bool Splitter::splitAtByte(const Value &text, size_t wanted, FieldBounds &bounds) const {
  const size_t size = text.text().size(), readable = text.readableSize();
  size_t start = 0;
  for (size_t offset = 0; offset < size; offset += kMaskWidth) {
    if (bounds.count() >= wanted)
      return false;
    uint64_t separators = ~bitsFrom(size - offset) & maskAt(text, readable, offset, [&](const char *bytes) {
      return terminatorBits(bytes, byte);
    });
    uint32_t *out = bounds.makeRoom(2 * kMaskWidth);
    for (; separators; separators &= separators - 1, out += 2) {
      out[0] = start;
      start = (out[1] = offset + std::countr_zero(separators)) + 1;
    }
    bounds.used_ = out - bounds.offsets_.data();
  }
  bounds.add(start, size);
  return true;
}

void Splitter::splitAtSeparators(std::string_view text, FieldBounds &bounds) const {
  size_t start = 0;
  SearchSeries series;
  for (Span match; (match = findNonEmpty(*regex, text, start, utf8, series)).found(); start = match.end) {
    bounds.add(start, match.start);
    chargeWork(8);
  }
  bounds.add(start, text.size());
}

// An empty match counts, unless it comes straight after a field.
void Splitter::splitByContents(std::string_view text, FieldBounds &bounds) const {
  SearchSeries series;
  for (size_t from = 0; from <= text.size(); chargeWork(8)) {
    const Span match = regex->find(text, from, &series);
    if (!match.found())
      break;
    if (match.size() > 0 || bounds.count() == 0 || match.start > bounds.end(bounds.count() - 1))
      bounds.add(match.start, match.end);
    from = match.end + (match.size() > 0           ? 0
                        : match.end == text.size() ? 1
                                                   : decodeCharacter(text, match.end, utf8).length);
  }
}

void Splitter::splitByWidths(std::string_view text, FieldBounds &bounds) const {
  const auto advance = [&](size_t from, size_t count) {
    return from + (utf8 ? characterOffset(text.substr(from), count) : std::min(count, text.size() - from));
  };
  size_t offset = 0;
  for (const Width &width : widths) {
    if (offset == text.size())
      break;
    const size_t start = advance(offset, width.skip);
    bounds.add(start, offset = advance(start, width.size));
  }
}

} // namespace vshvm::awk
