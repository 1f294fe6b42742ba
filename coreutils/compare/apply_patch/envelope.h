// The patches that OpenAI's models write, between "*** Begin Patch" and "*** End Patch". They have no line numbers: a
// hunk is found by its lines, after the lines that its @@ headers name.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm::envelope {

struct Hunk {
  struct Line {
    char mark; // A space, - or +.
    std::string_view text;
  };

  Vector<std::string_view> anchors;
  Vector<Line> lines;
  size_t blankLinesBefore = 0; // Without their space, so they may be context or only layout.
  bool isAtEnd = false;
};

struct FileEdit {
  enum class Action : uint8_t { Add, Update, Delete };

  Action action;
  std::string_view path, newPath; // The second is empty unless the file moves.
  Vector<Hunk> hunks;
};

// Both end the command at a mistake. The edits point into the text.
Vector<FileEdit> parse(Process &proc, std::string_view text);
String applyHunks(Process &proc, const FileEdit &edit, std::string_view original);

} // namespace vshvm::envelope
