#include "coreutils/compare/diff/trees.h"

#include "coreutils/common/modes.h"
#include "coreutils/common/name_rules.h"
#include "coreutils/common/paths.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm::diff {
namespace {

class TreeComparer {
public:
  TreeComparer(Process &proc, const Options &options, std::string_view switches)
      : proc_(proc), options_(options), switches_(switches) {
    const PatternFlags flags = kPatternUtf8 | (options.ignoresNameCase ? kPatternIgnoreCase : 0);
    for (const std::string_view glob : options.excluded)
      exclusions_.add(glob, flags, /*includes=*/false);
  }

  int compare(std::string_view first, std::string_view second) {
    checkStack();
    File files[2] = {{.name = String(first)}, {.name = String(second)}};
    Error errors[2];
    for (size_t side = 0; side < 2; ++side) {
      errors[side] = examine(files[side]);
      if (side < options_.labels.size())
        files[side].label = options_.labels[side];
    }
    for (size_t side = 0; side < 2; ++side) {
      const File &other = files[1 - side];
      if (errors[side].is(ENOENT) && !errors[1 - side] && other.exists && mayBeAbsent(side)) {
        errors[side] = {};
        files[side].exists = false;
        files[side].stat = {.type = other.stat.type};
      } else if (ancestors_.empty() && !errors[0] && !errors[1] && files[side].stat.isDirectory() &&
                 !other.stat.isDirectory()) {
        if (other.name == "-")
          proc_.die(kTroubleStatus, "cannot compare '-' to a directory");
        files[side].name = joinPath(files[side].name, baseName(other.name));
        errors[side] = examine(files[side]);
        break;
      }
    }
    report(files[0], errors[0]);
    report(files[1], errors[1]);
    return errors[0] || errors[1] ? kTroubleStatus : compareExisting(files[0], files[1]);
  }

private:
  bool mayBeAbsent(size_t side) const { return options_.newFiles || (options_.newFirstFiles && side == 0); }

  int report(const File &file, Error error) {
    return error ? (proc_.warn(file.name, ": ", error.message()), kTroubleStatus) : 0;
  }

  Error examine(File &file) {
    if (file.name == "-") {
      file.stat = {.type = FileType::Fifo, .modified = proc_.now()};
      return {};
    }
    const Result<Stat> stat = proc_.files().stat(file.name, options_.noDereference ? Follow::No : Follow::Yes);
    file.stat = *stat;
    return stat.error();
  }

  template <class... Parts>
  int say(int status, std::string_view subject, const File &before, const File &after, const Parts &...parts) {
    proc_.out().print(subject, before.shownName(), " and ", after.shownName(), parts..., '\n');
    return status;
  }

  int compareExisting(File &before, File &after) {
    const bool isInside = !ancestors_.empty();
    if (before.stat.isDirectory() && after.stat.isDirectory())
      return isInside && !options_.recursive ? say(0, "Common subdirectories: ", before, after)
                                             : compareDirectories(before, after);
    const auto isComparable = [&](const Stat &stat) {
      return isInside ? stat.isRegular() : !stat.isDirectory() && !stat.isSymlink();
    };
    int status = 0;
    if (before.stat.isSymlink() && after.stat.isSymlink()) {
      if (*proc_.files().readLink(before.name) != *proc_.files().readLink(after.name))
        status = say(kDifferStatus, "Symbolic links ", before, after, " differ");
    } else if (!isComparable(before.stat) || !isComparable(after.stat)) {
      proc_.out().print("File ", before.shownName(), " is a ", typeName(before.stat), " while file ", after.shownName(),
                        " is a ", typeName(after.stat), '\n');
      status = kDifferStatus;
    } else {
      status = compareContents(before, after);
    }
    return status == 0 && options_.reportsIdentical ? say(0, "Files ", before, after, " are identical") : status;
  }

  int compareNames(std::string_view left, std::string_view right) const {
    if (!options_.ignoresNameCase)
      return left.compare(right);
    chargeWork(left.size());
    String lower[2];
    appendLowerCase(lower[0], left, false);
    appendLowerCase(lower[1], right, false);
    return lower[0].compare(lower[1]);
  }

  int list(const File &directory, Vector<DirectoryEntry> &entries) {
    if (!directory.exists)
      return 0;
    Result<Vector<DirectoryEntry>> listed = proc_.files().list(directory.name);
    entries = std::move(*listed);
    std::erase_if(entries, [&](const DirectoryEntry &entry) {
      proc_.work();
      return (ancestors_.empty() && entry.name < options_.startingFile.value_or("")) ||
             exclusions_.excludes(entry.name);
    });
    if (options_.ignoresNameCase)
      std::stable_sort(entries.begin(), entries.end(), [&](const DirectoryEntry &a, const DirectoryEntry &b) {
        return compareNames(a.name, b.name) < 0;
      });
    return report(directory, listed.error());
  }

  int compareDirectories(const File &before, const File &after) {
    const std::pair ids{before.stat.id, after.stat.id};
    if (std::find(ancestors_.begin(), ancestors_.end(), ids) != ancestors_.end())
      return proc_.warn((before.exists ? before : after).name, ": recursive directory loop"), kTroubleStatus;
    Vector<DirectoryEntry> left, right;
    int status = list(before, left);
    if ((status = std::max(status, list(after, right))))
      return status;
    ancestors_.push_back(ids);
    for (auto a = left.begin(), b = right.begin(); a != left.end() || b != right.end();) {
      const int order = a == left.end() ? 1 : b == right.end() ? -1 : compareNames(a->name, b->name);
      const DirectoryEntry &entry = order <= 0 ? *a : *b;
      if (order && !mayBeAbsent(order < 0)) {
        proc_.out().print("Only in ", (order < 0 ? before : after).name, ": ", entry.name, '\n');
        status = std::max(status, kDifferStatus);
      } else {
        status = std::max(
            status, compare(joinPath(before.name, entry.name), joinPath(after.name, order ? entry.name : b->name)));
      }
      a += order <= 0;
      b += order >= 0;
    }
    ancestors_.pop_back();
    return status;
  }

  int read(File &file) {
    if (!file.exists)
      return 0;
    Result<Reader> input = proc_.openInput(file.name);
    if (input)
      file.text = TextLines(*input);
    if (options_.stripsReturns)
      file.text.stripReturns();
    return report(file, input ? input->error() : input.error());
  }

  static bool looksBinary(const File &file) {
    constexpr size_t kSampleSize = 4096;
    size_t left = kSampleSize;
    for (auto chunk = file.text.chunks.begin(); left && chunk != file.text.chunks.end();
         left -= std::min(left, chunk++->size()))
      if (contains(chunk->view().substr(0, left), '\0'))
        return true;
    return false;
  }

  bool isIgnored(const File &file, Range range) const {
    const bool skipsSpace = options_.ignoreTrailingSpace || options_.ignoreSpaceChange || options_.ignoreAllSpace;
    return std::all_of(file.text.lines.data() + range.start, file.text.lines.data() + range.end,
                       [&](std::string_view line) {
                         line = withoutNewline(line);
                         return (options_.ignoreBlankLines && (skipsSpace ? trim(line) : line).empty()) ||
                                std::any_of(options_.ignoredLines.begin(), options_.ignoredLines.end(),
                                            [&](const Ref<Regex> &regex) { return regex->matches(line); });
                       });
  }

  int compareContents(File &before, File &after) {
    const bool isExact = options_ == Equivalence() && !options_.ignoreBlankLines && options_.ignoredLines.empty();
    if (options_.brief && isExact && !options_.stripsReturns && before.stat.isRegular() && after.stat.isRegular() &&
        before.stat.size != after.stat.size)
      return say(kDifferStatus, "Files ", before, after, " differ");
    const bool showsCommonLines = options_.style == Style::SideBySide || options_.style == Style::Merged;
    if (before.name == after.name && before.stat.isRegular() && (!showsCommonLines || options_.suppressesCommon))
      return 0;
    int status = read(before);
    if (before.name == after.name)
      after.text = before.text;
    else
      status = std::max(status, read(after));
    if (status)
      return status;
    const bool isBinary = !options_.text && (looksBinary(before) || looksBinary(after));
    if ((isBinary || options_.brief || !showsCommonLines || options_.suppressesCommon) &&
        before.text.hasSameBytes(after.text))
      return 0;
    if (isBinary || (options_.brief && isExact))
      return say(kDifferStatus, options_.brief ? "Files " : "Binary files ", before, after, " differ");

    before.text.split();
    after.text.split();
    const size_t horizon = std::max(options_.horizon, options_.context.value_or(0));
    Vector<Change> changes =
        findChanges(before.text.lines, after.text.lines, {options_, options_.tabSize, horizon, options_.minimal});
    for (Change &change : changes)
      if (!(change.isIgnored = !isExact && isIgnored(before, change.before) && isIgnored(after, change.after)))
        status = kDifferStatus;
    if (options_.brief)
      return status ? say(status, "Files ", before, after, " differ") : 0;
    if (!status && (!showsCommonLines || options_.suppressesCommon))
      return 0;
    const Comparison comparison{proc_, options_, before, after, changes};
    if (!ancestors_.empty())
      proc_.out().print("diff", switches_, ' ', quoteFileName(before.shownName()), ' ',
                        quoteFileName(after.shownName()), '\n');
    !showsCommonLines                 ? printChanges(comparison)
    : options_.style == Style::Merged ? printMerged(comparison)
                                      : printSideBySide(comparison);
    return status;
  }

  Process &proc_;
  const Options &options_;
  NameRules exclusions_;
  std::string_view switches_;
  Vector<std::pair<InodeId, InodeId>> ancestors_;
};

} // namespace

int compareOperands(Process &proc, const Options &options, std::string_view switches, std::string_view first,
                    std::string_view second) {
  return TreeComparer(proc, options, switches).compare(first, second);
}

} // namespace vshvm::diff
