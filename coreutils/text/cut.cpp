#include "base/sizes.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/text/field_list.h"

namespace vshvm {
namespace {

struct CutOptions {
  std::optional<std::string_view> list, outputDelimiter;
  std::optional<char> delimiter;
  bool cutsFields = false, isComplement = false, onlyDelimited = false;
  char terminator = '\n';
};

template <bool kCutsFields> void setList(Process &proc, CutOptions &options, std::string_view list) {
  if (options.list)
    dieOfUsage(proc, "only one list may be specified");
  options.list = list;
  options.cutsFields = kCutsFields;
}

void setDelimiter(Process &proc, CutOptions &options, std::string_view text) {
  if (text.size() > 1)
    dieOfUsage(proc, "the delimiter must be a single character");
  options.delimiter = text.empty() ? '\0' : text[0];
}

constexpr Option kOptions[] = {
    handler<setList<false>>('b', "bytes", "LIST", "keep these bytes, as in 1,3-5,8-"),
    handler<setList<false>>('c', "characters", "LIST", ""),
    handler<setDelimiter>('d', "delimiter", "CHAR", "fields end at CHAR, not at tabs"),
    handler<setList<true>>('f', "fields", "LIST", "keep these fields"),
    noEffect('n', "", "", "do not split characters"),
    flag<&CutOptions::isComplement>(0, "complement", "keep all that is not listed"),
    flag<&CutOptions::onlyDelimited>('s', "only-delimited", "drop lines that have no delimiter"),
    value<&CutOptions::outputDelimiter>(0, "output-delimiter", "TEXT", "join what is kept with TEXT"),
    flag<&CutOptions::terminator, '\0'>('z', "zero-terminated", "lines end with NUL"),
};

// The delimiters of one line, in order.
class DelimiterScanner {
public:
  // `text` starts with the line and goes on as far as may be read.
  DelimiterScanner(std::string_view text, size_t lineSize, char delimiter)
      : text_(text), lineSize_(lineSize), delimiter_(delimiter), mask_(maskOfByte(text, 0, delimiter)) {}

  // The line's size, once there are no more.
  size_t next() {
    while (mask_ == 0) {
      if (lineSize_ - base_ <= kMaskWidth)
        return lineSize_;
      mask_ = maskOfByte(text_, base_ += kMaskWidth, delimiter_);
    }
    const size_t found = base_ + std::countr_zero(mask_);
    mask_ &= mask_ - 1;
    return std::min(found, lineSize_);
  }

private:
  std::string_view text_;
  size_t lineSize_;
  char delimiter_;
  uint64_t mask_;
  size_t base_ = 0;
};

class Cutter {
public:
  Cutter(Process &proc, const CutOptions &options)
      : out_(proc.out()), options_(options), delimiter_(options.delimiter.value_or('\t')),
        ranges_(parseFieldList(proc, *options.list, options.cutsFields ? ListOf::Fields : ListOf::Bytes)) {
    if (options.isComplement)
      ranges_ = complementOf(ranges_);
    if (options.outputDelimiter)
      joiner_ = options.outputDelimiter->empty() ? std::string_view("\0", 1) : *options.outputDelimiter;
    else if (options.cutsFields)
      joiner_ = {&delimiter_, 1};
  }

  void cut(Reader &input) {
    const char terminator = options_.terminator;
    if (options_.cutsFields && delimiter_ == terminator) {
      // The whole input is then one line, whose fields are its lines.
      const Chunk all = input.readAll();
      if (all)
        cutFields<false>(all.view(), all.size() - all.view().ends_with(terminator));
      return;
    }
    while (const Chunk lines = input.nextLines(terminator)) {
      const char *end = lines.data() + lines.size();
      if (!options_.cutsFields)
        forEachLine(lines.view(), terminator, [&](std::string_view line) { cutBytes(line); });
      else if (options_.outputDelimiter)
        forEachLine(lines.view(), terminator,
                    [&](std::string_view line) { cutFields<false>(textBetween(line.data(), end), line.size()); });
      else
        forEachLine(lines.view(), terminator,
                    [&](std::string_view line) { cutFields<true>(textBetween(line.data(), end), line.size()); });
    }
  }

private:
  void cutBytes(std::string_view line) {
    for (const FieldRange &range : ranges_) {
      if (range.first > line.size())
        break;
      if (!joiner_.empty() && &range != ranges_.data())
        out_.write(joiner_);
      const std::string_view part = line.substr(range.first - 1, toSize(range.last - range.first + 1));
      out_.commit(copyBytes(out_.reserve(part.size()), part));
    }
    out_.put(options_.terminator);
  }

  // When the delimiter stays the same, the output is no longer than the line, and a range is copied in one piece.
  template <bool kKeepsDelimiter> void cutFields(std::string_view text, size_t size) {
    const char delimiter = delimiter_, terminator = options_.terminator;
    DelimiterScanner scanner(text, size, delimiter);
    size_t start = 0, end = scanner.next();
    if (end == size) {
      if (!options_.onlyDelimited)
        writeLine(out_, text.substr(0, size), terminator);
      return;
    }
    constexpr size_t kOvershoot = 16;
    char *const origin = kKeepsDelimiter ? out_.reserve(size + 1 + kOvershoot) : nullptr;
    char *cursor = origin;
    uint64_t field = 1;
    for (const FieldRange &range : ranges_) {
      for (; field < range.first && end < size; ++field)
        start = std::exchange(end, scanner.next()) + 1;
      if (field < range.first)
        break;
      if constexpr (kKeepsDelimiter) {
        for (; field < range.last && end < size; ++field)
          end = scanner.next();
        // A fixed length needs no branch on the size of the field.
        if (end - start <= kOvershoot && text.size() - start >= kOvershoot)
          std::memcpy(cursor, text.data() + start, kOvershoot);
        else
          std::memcpy(cursor, text.data() + start, end - start);
        cursor += end - start;
        *cursor++ = delimiter;
      } else {
        out_.print(&range == ranges_.data() ? "" : joiner_, text.substr(start, end - start));
        for (; field < range.last && end < size; ++field) {
          start = std::exchange(end, scanner.next()) + 1;
          out_.print(joiner_, text.substr(start, end - start));
        }
      }
    }
    if constexpr (kKeepsDelimiter) {
      cursor += cursor == origin;
      cursor[-1] = terminator;
      out_.commit(cursor);
    } else {
      out_.put(terminator);
    }
  }

  Writer &out_;
  const CutOptions &options_;
  const char delimiter_;
  Vector<FieldRange> ranges_;
  std::string_view joiner_;
};

int runCut(Process &proc, CutOptions &options, Args paths) {
  if (!options.list)
    return usageError(proc, "you must specify a list of bytes, characters, or fields");
  if (options.delimiter && !options.cutsFields)
    return usageError(proc, "an input delimiter may be specified only when operating on fields");
  if (options.onlyDelimited && !options.cutsFields)
    return usageError(proc, "suppressing non-delimited lines makes sense\n\tonly when operating on fields");
  Cutter cutter(proc, options);
  return forEachInput(proc, paths, [&](Reader &input, std::string_view) { cutter.cut(input); });
}

} // namespace

extern constexpr Command cutCommand = makeCommand<runCut>({.name = "cut",
                                                           .usage = "OPTION... [FILE]...",
                                                           .summary = "Write chosen bytes or fields of each line.",
                                                           .options = kOptions});

} // namespace vshvm
