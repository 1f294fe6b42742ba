// Finds unified, context and normal diffs and ed scripts in a text, among whatever else it holds.
#pragma once

#include "coreutils/compare/text_lines.h"
#include "coreutils/compare/usage.h"

namespace vshvm::patch {

struct HunkLine {
  char mark; // A space, - or +.
  std::string_view text;
};

struct Hunk {
  // How many lines of the file come before it, without and with the patch.
  int64_t oldStart = 0, newStart = 0;
  std::string_view heading; // After the second @@.
  Vector<HunkLine> lines;

  void reverse();
  // The lines that have no such mark.
  Lines without(char mark) const;
};

struct FileName {
  String name;            // Empty if the patch gives none.
  std::string_view stamp; // With the tab before it.
  bool isAbsent = false;  // The patch creates or deletes the file.
};

struct FilePatch {
  FileName before, after;
  String indexName;
  bool isGit = false, renames = false, copies = false, isBinary = false, isContext = false, isNormal = false;
  std::optional<unsigned> oldMode, newMode;
  std::span<const std::string_view> leadingText, edScript;
  size_t firstLineNumber = 0; // Of its first hunk.
  Vector<Hunk> hunks;
  String problem; // What was wrong with the hunk after those.

  void reverse();
};

class PatchReader {
public:
  explicit PatchReader(const Lines &lines) : lines_(lines) {}

  // False when no other is left.
  bool next(FilePatch &patch);

private:
  std::string_view peek(size_t ahead = 0) const {
    return next_ + ahead < lines_.size() ? lines_[next_ + ahead] : std::string_view();
  }
  bool readHeaderLine(FilePatch &patch);
  bool readHunk(FilePatch &patch);
  bool readUnified(Hunk &hunk);
  bool readContext(Hunk &hunk);
  bool readNormal(Hunk &hunk);
  Vector<HunkLine> readMarkedLines(std::string_view marks, size_t most);
  HunkLine takeLine(size_t prefixSize);

  const Lines &lines_;
  size_t next_ = 0;
};

} // namespace vshvm::patch
