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
    size_t count = 1;
    while (Chunk chunk = input.nextLines()) {
      count += countByte(chunk.view(), '\n');
      chunks.push_back(std::move(chunk));
    }
    lines.reserve(count);
    for (const Chunk &chunk : chunks) {
      chargeScan(chunk.size());
      appendLines(lines, chunk.view());
    }
  }

  // Turns each CRLF into a newline.
  void stripReturns() {
    String text;
    for (const std::string_view line : lines) {
      chargeScan(line.size());
      line.ends_with("\r\n") ? text.append(line, 0, line.size() - 2) += '\n' : text += line;
    }
    lines.clear();
    chunks = {Chunk::copyOf(text)};
    appendLines(lines, chunks[0].view());
  }

  Vector<Chunk> chunks;
  Lines lines;
};

inline std::string_view withoutNewline(std::string_view line) {
  return line.substr(0, line.size() - line.ends_with('\n'));
}

} // namespace vshvm
