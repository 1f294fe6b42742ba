#pragma once

#include "coreutils/compare/diff/changes.h"
#include "coreutils/compare/patch/patch_reader.h"

namespace vshvm::patch {

// A file to which hunks are applied from top to bottom.
class PatchedText {
public:
  PatchedText(std::string_view original, bool ignoresSpace);

  // Where the hunk fits nearest to where it is expected, when up to `fuzz` lines of context at each end may differ.
  std::optional<int64_t> locate(const Hunk &hunk, int64_t fuzz) const;
  void apply(const Hunk &hunk, int64_t start);
  // What became of one change of a merged hunk, with the lines of the result that it concerns.
  struct Merged {
    enum class Kind : uint8_t { Clean, AlreadyApplied, Conflict } kind;
    int64_t first, last;
  };
  // Applies a hunk that does not fit where most of its lines are, with conflicts between markers.
  Vector<Merged> merge(const Hunk &hunk, bool showsOriginal);
  // The result, in parts that point into the original and the patch.
  Vector<std::string_view> finish();

  // How far the last hunk was from where it said, and how many lines all of them have added.
  int64_t offset() const { return offset_; }
  int64_t growth() const { return growth_; }
  bool hasCrlf() const { return !lines_.empty() && lines_[0].ends_with("\r\n"); }

private:
  diff::Range findLikeliest(const Lines &old, int64_t expected) const;
  bool isSame(std::string_view left, std::string_view right) const;
  void copyUpTo(int64_t end);
  void add(std::string_view line);

  Lines lines_;
  bool ignoresSpace_;
  Vector<std::string_view> result_;
  int64_t copied_ = 0, offset_ = 0, growth_ = 0;
};

} // namespace vshvm::patch
