#include "base/sizes.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

#include <algorithm>

namespace vshvm {
namespace {

struct FoldOptions {
  size_t width = 80;
  bool countsBytes = false, breaksAtBlanks = false;
};

void setWidth(Process &proc, FoldOptions &options, std::string_view text) {
  options.width = toSize(parseCountOrDie(proc, text, "invalid number of columns", {1, INT64_MAX}));
}

constexpr Option kOptions[] = {
    flag<&FoldOptions::countsBytes>('b', "bytes", "count tabs, backspaces and carriage returns as one column"),
    flag<&FoldOptions::breaksAtBlanks>('s', "spaces", "break after a blank where there is one"),
    handler<setWidth>('w', "width", "WIDTH", "how wide lines may be, by default 80"),
    handler<setWidth>(Option::kDigits, "", "", ""),
};

// How many bytes fit: at least one.
size_t fittingLength(std::string_view text, size_t width) {
  size_t column = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    column = c == '\b' ? column - (column > 0) : c == '\r' ? 0 : c == '\t' ? column + 8 - column % 8 : column + 1;
    if (column > width)
      return std::max<size_t>(i, 1);
  }
  return text.size();
}

// Writes the finished rows, and returns the rest.
std::string_view foldLine(Writer &out, const FoldOptions &options, std::string_view line, bool isSimple) {
  for (size_t length = 0; (length = isSimple ? options.width : fittingLength(line, options.width)) < line.size();) {
    size_t end = length;
    while (options.breaksAtBlanks && end > 0 && !isBlank(line[end - 1]))
      --end;
    length = end > 0 ? end : length;
    writeLine(out, line.substr(0, length), '\n');
    line.remove_prefix(length);
  }
  return line;
}

int runFold(Process &proc, FoldOptions &options, Args paths) {
  Writer &out = proc.out();
  return forEachInput(proc, paths, [&](Reader &input, std::string_view) {
    Chunk held; // The unfinished row.
    while (Chunk chunk = input.next()) {
      if (held) {
        held.append(chunk.view());
        chunk = std::exchange(held, {});
      }
      const std::string_view text = chunk.view();
      const bool isSimple =
          options.countsBytes || !(contains(text, '\t') || contains(text, '\b') || contains(text, '\r'));
      forEachLine(text, '\n', [&](std::string_view line) {
        if (line = foldLine(out, options, line, isSimple); line.end() == text.end())
          held = Chunk::copyOf(line, line.size() + (text.size() >= kChunkSize ? kChunkSize : 0));
        else
          writeLine(out, line, '\n');
      });
      proc.work(held.size() / 8);
    }
    out.write(held.view());
  });
}

} // namespace

extern constexpr Command foldCommand = makeCommand<runFold>({.name = "fold",
                                                             .usage = "[OPTION]... [FILE]...",
                                                             .summary = "Break lines that are too wide.",
                                                             .options = kOptions});

} // namespace vshvm
