#include "coreutils/common/inputs.h"
#include "coreutils/common/local_clock.h"
#include "coreutils/common/name_rules.h"
#include "coreutils/common/sizes.h"
#include "coreutils/common/walk.h"
#include "text/time/time.h"
#include "vm/fs/sorted_map.h"

namespace vshvm {
namespace {

struct DuOptions {
  bool showsAll = false, isApparent = false, showsTotal = false, countsInodes = false, countsEveryLink = false;
  bool separatesDirectories = false, summarizes = false, staysOnMount = false;
  FollowLinks follow = FollowLinks::Never;
  std::optional<SizeUnit> unit;
  std::optional<size_t> depth;
  std::optional<std::string_view> nameFile;
  int64_t threshold = 0;
  Nanoseconds Stat::*time = nullptr;
  std::string_view timeFormat = "%Y-%m-%d %H:%M";
  NameRules exclusions;
  char terminator = '\n';
};

template <uint64_t kBytes, unsigned kHumanBase = 0> void useUnit(Process &, DuOptions &options, std::string_view) {
  options.unit = {kBytes, kHumanBase};
  options.isApparent |= kBytes == 1 && kHumanBase == 0;
}
void setUnit(Process &proc, DuOptions &options, std::string_view text) {
  options.unit = SizeUnit::parse(proc, text, "-B");
}

void setDepth(Process &proc, DuOptions &options, std::string_view text) {
  const ParsedSize depth = parseSize(text, {}, 0);
  if (!depth.isValid())
    dieOfUsage(proc, "invalid maximum depth ", quoted(proc, text));
  options.depth = depth.value;
}

void setThreshold(Process &proc, DuOptions &options, std::string_view text) {
  const uint64_t size = sizeOrDie(proc, parseSize(text.substr(text.starts_with('-')), kSizeSuffixes, 0), "-t", text);
  options.threshold = (text.starts_with('-') ? -1 : 1) * static_cast<int64_t>(std::min<uint64_t>(size, INT64_MAX));
}

void setTime(Process &proc, DuOptions &options, std::string_view word) {
  const auto isAccess = [&] {
    return choose<bool>(proc, "--time", word,
                        {{"atime", true}, {"access", true}, {"use", true}, {"ctime", false}, {"status", false}});
  };
  options.time = !word.data() ? &Stat::modified : isAccess() ? &Stat::accessed : &Stat::changed;
}

void setTimeStyle(Process &proc, DuOptions &options, std::string_view style) {
  constexpr std::string_view kFormats[] = {"%Y-%m-%d %H:%M:%S.%N %z", "%Y-%m-%d %H:%M", "%Y-%m-%d"};
  options.timeFormat =
      style.starts_with('+')
          ? style.substr(1)
          : kFormats[chooseValue(proc, "time style", style, {{"full-iso", 0}, {"long-iso", 1}, {"iso", 2}})];
}

void exclude(Process &, DuOptions &options, std::string_view pattern) {
  options.exclusions.add(pattern, kPatternUtf8, /*includes=*/false);
}

void excludeFrom(Process &proc, DuOptions &options, std::string_view path) {
  Reader input = openInputOrDie(proc, path);
  for (std::string_view line; input.readLine(line);)
    exclude(proc, options, line);
  dieIfUnreadable(proc, input, path);
}

constexpr Option kOptions[] = {
    flag<&DuOptions::terminator, '\0'>('0', "null", "end lines with NUL"),
    flag<&DuOptions::showsAll>('a', "all", "show files as well as directories"),
    flag<&DuOptions::isApparent>(0, "apparent-size", "count lengths, not the blocks in use"),
    handler<setUnit>('B', "block-size", "SIZE", "show sizes in this unit"),
    handler<useUnit<1>>('b', "bytes", "", "show lengths in bytes"),
    flag<&DuOptions::showsTotal>('c', "total", "end with a total"),
    flag<&DuOptions::follow, FollowLinks::Operands>('D', "dereference-args", "follow links that are operands"),
    flag<&DuOptions::follow, FollowLinks::Operands>('H', "", ""),
    handler<setDepth>('d', "max-depth", "N", "show only what is at most N levels down"),
    value<&DuOptions::nameFile>(0, "files0-from", "FILE", "take NUL-terminated names from FILE"),
    handler<useUnit<1, 1024>>('h', "human-readable", "", "show sizes as 1.5K and 23M"),
    flag<&DuOptions::countsInodes>(0, "inodes", "count files, not bytes"),
    handler<useUnit<1024>>('k', "", "", "show KiB, as by default"),
    flag<&DuOptions::follow, FollowLinks::Always>('L', "dereference", "follow every link"),
    flag<&DuOptions::countsEveryLink>('l', "count-links", "count a file once for each name"),
    handler<useUnit<1 << 20>>('m', "", "", "show MiB"),
    flag<&DuOptions::follow, FollowLinks::Never>('P', "no-dereference", "follow no link, as by default"),
    flag<&DuOptions::separatesDirectories>('S', "separate-dirs",
                                           "leave the directories inside out of a directory's size"),
    handler<useUnit<1, 1000>>(0, "si", "", "as -h, in powers of 1000"),
    flag<&DuOptions::summarizes>('s', "summarize", "show only each operand"),
    handler<setThreshold>('t', "threshold", "SIZE", "leave out what is smaller; or larger, if SIZE is negative"),
    handler<setTime>(0, "time", "[WORD]", "show the latest time of modification, or atime or ctime"),
    handler<setTimeStyle>(0, "time-style", "STYLE", "full-iso, long-iso, iso or +FORMAT"),
    handler<excludeFrom>('X', "exclude-from", "FILE", "leave out what matches a pattern in FILE"),
    handler<exclude>(0, "exclude", "PATTERN", "leave out what matches"),
    flag<&DuOptions::staysOnMount>('x', "one-file-system", "stay on one file system"),
};

struct Usage {
  uint64_t size = 0;
  Nanoseconds latest = INT64_MIN;

  void add(const Usage &other) {
    size += other.size;
    latest = std::max(latest, other.latest);
  }
};

class Measurer {
public:
  Measurer(Process &proc, const DuOptions &options, bool mayMeetAgain)
      : proc_(proc), options_(options), mayMeetAgain_(mayMeetAgain) {}

  int measure(std::string_view root) {
    struct Level {
      Usage own, inner;
    };
    Vector<Level> levels;
    int status = 0;
    Walk walk(proc_, root, options_.follow);
    for (walk.lookAhead(); walk.next();) {
      const Walk::Event event = walk.event();
      if (event == Walk::Event::Leave || event == Walk::Event::Unreadable) {
        status |= walk.error() && warnOfFailure(proc_, "cannot read directory", walk.path(), walk.error());
        Level level = levels.back();
        levels.pop_back();
        level.inner.add(level.own);
        report(walk, options_.separatesDirectories ? level.own : level.inner);
        (levels.empty() ? total_ : levels.back().inner).add(level.inner);
      } else if (event == Walk::Event::Loop || options_.exclusions.excludes(walk.path()) ||
                 (walk.stat() && !isNew(*walk.stat())) ||
                 (event == Walk::Event::Enter && options_.staysOnMount && walk.isOnAnotherMount())) {
        walk.skip();
      } else if (!walk.stat()) {
        status = warnOfFailure(proc_, "cannot access", walk.path(), walk.stat().error());
      } else if (walk.stat()->isSymlink() && (options_.follow == FollowLinks::Always ||
                                              (options_.follow == FollowLinks::Operands && levels.empty()))) {
        status = proc_.warn("cannot access ", quoteName(walk.path())); // It points to nothing.
      } else if (const Usage usage = usageOf(*walk.stat()); event == Walk::Event::Enter) {
        levels.push_back({usage, {}});
      } else {
        if (options_.showsAll || levels.empty())
          report(walk, usage);
        (levels.empty() ? total_ : levels.back().own).add(usage);
      }
    }
    return status;
  }

  void writeTotal() { write("total", total_); }

private:
  Usage usageOf(const Stat &file) const {
    return {options_.countsInodes ? 1
            : options_.isApparent ? file.size
                                  : file.blocks * 512,
            options_.time ? file.*options_.time : 0};
  }

  bool isNew(const Stat &file) {
    if (options_.countsEveryLink || !(mayMeetAgain_ || (file.links > 1 && !file.isDirectory())))
      return true;
    if (seen_.find(file.id))
      return false;
    seen_.insert(file.id, true);
    return true;
  }

  void report(const Walk &walk, const Usage &usage) {
    const auto size = static_cast<int64_t>(usage.size);
    if (walk.depth() <= options_.depth.value_or(SIZE_MAX) &&
        (options_.threshold < 0 ? size <= -options_.threshold : size >= options_.threshold))
      write(walk.path(), usage);
  }

  void write(std::string_view path, const Usage &usage) {
    proc_.out().writeLine(options_.unit->show(usage.size), '\t');
    if (options_.time)
      proc_.out().writeLine(formatTime(options_.timeFormat, clock_.toCivil(Instant::fromNanoseconds(usage.latest))),
                            '\t');
    proc_.out().writeLine(path, options_.terminator);
  }

  Process &proc_;
  const LocalClock clock_{proc_};
  const DuOptions &options_;
  const bool mayMeetAgain_;
  SortedMap<InodeId, bool> seen_;
  Usage total_;
};

int runDu(Process &proc, DuOptions &options, Args operands) {
  if (options.summarizes && options.showsAll)
    return usageError(proc, "cannot both summarize and show all entries");
  if (options.summarizes && options.depth > 0U)
    return usageError(proc, "warning: summarizing conflicts with --max-depth=", *options.depth);
  if (options.summarizes && std::exchange(options.depth, 0))
    proc.warn("warning: summarizing is the same as using --max-depth=0");
  if (!options.unit)
    options.unit = SizeUnit::fromEnvironment(proc, "DU_BLOCK_SIZE").value_or(SizeUnit{1024});
  if (options.countsInodes)
    options.unit = {1, options.unit->humanBase};
  constexpr std::string_view kHere[] = {"."};
  const NameList list(proc, options.nameFile, operands.empty() && !options.nameFile ? kHere : operands);
  Measurer measurer(proc, options, list.names().size() > 1 || options.follow == FollowLinks::Always);
  int status = list.hadErrors();
  for (const std::string_view root : list.names())
    status |= root.empty() ? proc.warn("invalid zero-length file name") : measurer.measure(root);
  if (options.showsTotal)
    measurer.writeTotal();
  return status;
}

} // namespace

extern constexpr Command duCommand = makeCommand<runDu>({.name = "du",
                                                         .usage = "[OPTION]... [FILE]...",
                                                         .summary = "Add up the space that files take.",
                                                         .options = kOptions});

} // namespace vshvm
