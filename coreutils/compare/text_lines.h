#pragma once

#include "coreutils/common/lines.h"
#include "text/scan.h"

namespace vshvm {

// Each with its newline; the last may lack one.
using Lines = Vector<std::string_view>;

inline void appendLines(Lines &lines, std::string_view text) {
  forEachLine(text, '\n',
              [&](std::string_view line) { lines.emplace_back(line.data(), line.size() + (line.end() < text.end())); });
}

// A whole input, in the chunks that it came in.
struct TextLines {
  TextLines() = default;
  explicit TextLines(Reader &input) {
    while (Chunk chunk = input.nextLines())
      chunks.push_back(std::move(chunk));
  }

  // Fills `lines`.
  void split() {
    size_t count = 1;
    for (const Chunk &chunk : chunks)
      count += countByte(chunk.view(), '\n');
    lines.clear();
    lines.reserve(count);
    for (const Chunk &chunk : chunks) {
      chargeScan(chunk.size());
      appendLines(lines, chunk.view());
    }
  }

  bool hasSameBytes(const TextLines &other) const {
    std::string_view mine, theirs;
    for (auto a = chunks.begin(), b = other.chunks.begin();;) {
      mine = mine.empty() && a != chunks.end() ? a++->view() : mine;
      theirs = theirs.empty() && b != other.chunks.end() ? b++->view() : theirs;
      const size_t size = std::min(mine.size(), theirs.size());
      chargeScan(size);
      if (!size || mine.substr(0, size) != theirs.substr(0, size))
        return mine.empty() && theirs.empty();
      mine.remove_prefix(size);
      theirs.remove_prefix(size);
    }
  }

  // Turns each CRLF into a newline, before the split.
  void stripReturns() {
    String text;
    for (const Chunk &chunk : chunks) {
      chargeScan(chunk.size());
      forEachLine(chunk.view(), '\n', [&](std::string_view line) {
        const bool isWhole = line.end() < chunk.view().end();
        text.append(line, 0, line.size() - (isWhole && line.ends_with('\r'))).append(isWhole, '\n');
      });
    }
    chunks = {Chunk::copyOf(text)};
  }

  Vector<Chunk> chunks;
  Lines lines;
};

inline std::string_view withoutNewline(std::string_view line) {
  return line.substr(0, line.size() - line.ends_with('\n'));
}

} // namespace vshvm
