#include "coreutils/compare/patch/rejects.h"

#include <algorithm>

namespace vshvm::patch {
namespace {

void appendUnified(String &text, const Hunk &hunk) {
  const auto range = [](int64_t start, size_t count) {
    return concat(start + (count > 0), count == 1 ? "" : concat(',', count));
  };
  append(text, "@@ -", range(hunk.oldStart, hunk.without('+').size()), " +",
         range(hunk.newStart, hunk.without('-').size()), " @@", hunk.heading, '\n');
  for (const HunkLine &line : hunk.lines)
    append(text, line.mark, line.text);
}

// The hunks of a normal diff come out in an older form of the context style.
void appendContext(String &text, const Hunk &hunk, bool isOldForm) {
  append(text, "***************", hunk.heading, '\n');
  for (const char other : {'+', '-'}) {
    const int64_t start = other == '+' ? hunk.oldStart : hunk.newStart, count = std::ssize(hunk.without(other));
    append(text, other == '+' ? "*** " : "--- ", count ? start + 1 : 0, count > 1 ? concat(',', start + count) : "",
           isOldForm      ? other == '+' ? "\n" : " -----\n"
           : other == '+' ? " ****\n"
                          : " ----\n");
    for (auto run = hunk.lines.begin(); run != hunk.lines.end();) {
      const auto end = std::find_if(run + 1, hunk.lines.end(),
                                    [&](const HunkLine &line) { return line.mark == ' ' || run->mark == ' '; });
      const bool isReplaced = !isOldForm && run->mark != (end - 1)->mark;
      for (; run != end; ++run)
        if (run->mark != other)
          append(text, isReplaced ? '!' : run->mark, ' ', run->text);
    }
  }
}

} // namespace

String formatRejects(const FilePatch &patch, std::span<const Hunk> rejects, bool asContext) {
  const auto header = [](const FileName &file) {
    return concat(file.name.empty() ? "/dev/null" : file.name, file.stamp, '\n');
  };
  String text =
      concat(asContext ? "*** " : "--- ", header(patch.before), asContext ? "--- " : "+++ ", header(patch.after));
  for (const Hunk &hunk : rejects) {
    chargeWork(8 * hunk.lines.size());
    asContext ? appendContext(text, hunk, patch.isNormal) : appendUnified(text, hunk);
  }
  return text;
}

} // namespace vshvm::patch
