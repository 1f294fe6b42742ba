#include "coreutils/common/sizes.h"
#include "coreutils/text/ends.h"
#include "text/format/format.h"
#include "vm/kernel/pipe.h"

#include <algorithm>

namespace vshvm {
namespace {

enum class Following : uint8_t { No, Descriptor, Name };

struct TailOptions {
  EndOptions end;
  Following following = Following::No;
  bool retries = false;
  Pid pid = 0;
  Nanoseconds interval = kSecond / 100; // Short, since the real tool is told of changes at once.
};

template <bool kInBytes> void setCount(Process &proc, TailOptions &options, std::string_view text) {
  options.end.setCount(proc, text, kInBytes, '+');
}
template <EndOptions::Headers kHeaders> void setHeaders(Process &, TailOptions &options, std::string_view) {
  options.end.headers = kHeaders;
}
void endLinesWithNul(Process &, TailOptions &options, std::string_view) { options.end.terminator = '\0'; }

void setFollowing(Process &proc, TailOptions &options, std::string_view how) {
  options.following = choose<Following>(proc, "--follow", how.data() ? how : "descriptor",
                                        {{"descriptor", Following::Descriptor}, {"name", Following::Name}});
}

void followAndRetry(Process &, TailOptions &options, std::string_view) {
  options.following = Following::Name;
  options.retries = true;
}

void setPid(Process &proc, TailOptions &options, std::string_view text) {
  options.pid = static_cast<Pid>(parseCountOrDie(proc, text, "invalid PID", {0, INT32_MAX}));
}

void checkInterval(Process &proc, TailOptions &options, std::string_view text) {
  double seconds = 0;
  if (text.empty() || parseFloatPrefix(text, seconds) != text.size() || !(seconds >= 0))
    proc.die(1, "invalid number of seconds: ", quoted(proc, text));
  options.interval = static_cast<Nanoseconds>(std::min(seconds * kSecond, static_cast<double>(options.interval)));
}

void rejectDigits(Process &proc, TailOptions &, std::string_view digits) {
  proc.die(1, "option used in invalid context -- ", digits[0]);
}

constexpr Option kOptions[] = {
    handler<setCount<true>>('c', "bytes", "NUM", "the last NUM bytes; with +NUM, from byte NUM on"),
    handler<setFollowing>('f', "", "", "go on writing what is added"),
    handler<setFollowing>(0, "follow", "[HOW]", "the same, by descriptor or by name"),
    handler<followAndRetry>('F', "", "", "the same as --follow=name --retry"),
    handler<setCount<false>>('n', "lines", "NUM", "the last NUM lines; with +NUM, from line NUM on"),
    handler<rejectDigits>(Option::kDigits, "", "", "as the only option, the same as -n NUM"),
    noEffect(0, "max-unchanged-stats", "N", "how often to check for a new file"),
    handler<setPid>(0, "pid", "PID", "stop following when that process ends"),
    handler<setHeaders<EndOptions::Headers::Never>>('q', "quiet", "", "never name the files"),
    handler<setHeaders<EndOptions::Headers::Never>>(0, "silent", "", ""),
    flag<&TailOptions::retries>(0, "retry", "wait for files that cannot be opened"),
    handler<checkInterval>('s', "sleep-interval", "SECONDS", "look for changes at least that often"),
    handler<setHeaders<EndOptions::Headers::Always>>('v', "verbose", "", "always name the files"),
    handler<endLinesWithNul>('z', "zero-terminated", "", "lines end with NUL"),
};

// [-+][NUM][bcl][f], before at most one file.
Vector<String> translateCount(Process &, Args arguments) {
  const std::string_view word = arguments[0];
  const Args rest = arguments.subspan(arguments.size() > 1 && arguments[1] == "--" ? 2 : 1);
  const bool hasOtherOption = arguments.size() == 2 && !rest.empty() && rest[0].size() > 1 && rest[0][0] == '-';
  if (word.empty() || !contains("+-", word[0]) || word == "-" || word == "-c" || rest.size() > 1 || hasOtherOption)
    return {};
  const size_t end = std::min(word.find_first_not_of("0123456789", 1), word.size());
  const bool follows = word.ends_with('f');
  const std::string_view unit = word.substr(end, word.size() - end - follows);
  if (unit.size() > 1 || !contains("bcl", unit))
    return {};
  Vector<String> words(arguments.begin(), arguments.end());
  words[0] = concat(follows ? "-f" : "-", unit.empty() || unit == "l" ? 'n' : 'c', word.substr(0, end),
                    end == 1 ? "10" : "", unit == "b" ? "b" : "");
  return words;
}

class Follower {
public:
  Follower(Process &proc, const TailOptions &options, bool showsHeaders)
      : proc_(proc), options_(options), showsHeaders_(showsHeaders) {}

  void add(std::string_view name, OpenFile *file) {
    files_.push_back({name, Ref<OpenFile>::share(file)});
    lastShown_ = file ? name : lastShown_;
  }

  int run() {
    for (bool isLastRound = false; !isLastRound; proc_.sleep(options_.interval)) {
      isLastRound = options_.pid && proc_.kill(options_.pid, 0);
      bool hasAny = options_.retries;
      for (Followed &followed : files_) {
        if (followed.name != "-" && (options_.following == Following::Name || (!followed.file && options_.retries)))
          reopen(followed);
        if (followed.file)
          writeNews(followed);
        hasAny |= static_cast<bool>(followed.file);
      }
      if (!hasAny)
        return proc_.warn("no files remaining");
      if (proc_.out().flush())
        return 1;
      // `tail -f log | grep -m1 ready` ends without waiting for another line.
      if (const Pipe *pipe = proc_.out().file() ? pipeBehind(*proc_.out().file()) : nullptr;
          pipe && pipe->readers == 0 && !isLastRound) {
        brokenPipe(proc_);
        return 1;
      }
    }
    return 0;
  }

private:
  struct Followed {
    std::string_view name;
    Ref<OpenFile> file;
  };

  void reopen(Followed &followed) {
    const Result<Stat> now = proc_.files().stat(followed.name);
    if (followed.file ? now && now->id == followed.file->stat().id : !now || !options_.retries)
      return;
    if (followed.file)
      writeNews(followed);
    Result<Ref<OpenFile>> file = now->isRegular() ? proc_.open(followed.name, kOpenRead) : Error(EISDIR);
    if (file)
      proc_.warn(quoteName(followed.name), followed.file ? " has been replaced" : " has appeared",
                 ";  following new file");
    else if (followed.file && file.error().is(EISDIR))
      proc_.warn(quoteName(followed.name), " has been replaced with an untailable file",
                 options_.retries ? "" : "; giving up on this name");
    else if (followed.file && options_.retries)
      proc_.warn(quoteName(followed.name), " has become inaccessible: ", file.error().message());
    else if (followed.file)
      warnOfFile(proc_, followed.name, file.error());
    followed.file = std::move(*file);
  }

  void writeNews(const Followed &followed) {
    OpenFile &file = *followed.file;
    if (const Stat stat = file.stat(); stat.isRegular() && stat.size < *file.seek(0, Whence::Current)) {
      proc_.warn(quoteIfNeeded(followed.name), ": file truncated");
      static_cast<void>(file.seek(0, Whence::Start));
    }
    Reader input(proc_, followed.file);
    while (!file.readBlocker(proc_) && !input.atEnd() && !proc_.out().error()) {
      if (bool isFirst = lastShown_.empty(); showsHeaders_ && std::exchange(lastShown_, followed.name) != followed.name)
        writeHeader(proc_.out(), followed.name, isFirst);
      proc_.out().write(input.next());
    }
  }

  Process &proc_;
  const TailOptions &options_;
  const bool showsHeaders_;
  Vector<Followed> files_;
  std::string_view lastShown_;
};

void writeEnd(Reader &input, Writer &out, const EndOptions &options) {
  if (!options.isInverted)
    return splitOffTail(input, options, nullptr, &out);
  const uint64_t skipped = options.count - (options.count > 0);
  if (options.countsBytes)
    skipInput(input, skipped);
  else
    copyLines(input, nullptr, skipped, options.terminator);
  copyInput(input, out);
}

int runTail(Process &proc, TailOptions &options, Args paths) {
  const bool follows = options.following != Following::No, showsHeaders = options.end.showsHeaders(paths.size());
  if (const Args names = orStandardInput(paths);
      options.following == Following::Name && std::find(names.begin(), names.end(), "-") != names.end())
    return proc.warn("cannot follow '-' by name");
  if (options.retries && !follows)
    proc.warn("warning: --retry ignored; --retry is useful only when following");
  else if (options.retries && options.following == Following::Descriptor)
    proc.warn("warning: --retry only effective for the initial open");
  if (options.pid && !follows)
    proc.warn("warning: PID ignored; --pid=PID is useful only when following");
  if (!follows && options.end.count == 0 && !options.end.isInverted)
    return 0;
  Follower follower(proc, options, showsHeaders);
  bool isFirst = true, hasFollowed = false;
  int status = 0;
  for (const std::string_view &path : orStandardInput(paths)) {
    Ref<OpenFile> file;
    const auto start = [&](Reader &input, std::string_view name) {
      if (showsHeaders)
        writeHeader(proc.out(), name, isFirst);
      writeEnd(input, proc.out(), options.end);
      if (follows && !input.error())
        file = Ref<OpenFile>::share(input.file());
    };
    status |= forEachInput(proc, {&path, 1}, start, InputWording::Verbose);
    if (follows && !file && proc.files().stat(path)->isDirectory())
      proc.warn(quoteIfNeeded(path), ": cannot follow end of this type of file",
                options.retries ? "" : "; giving up on this name");
    if (follows && !(path == "-" && file && file->stat().type == FileType::Fifo)) {
      follower.add(path, file.get());
      hasFollowed = true;
    }
  }
  return hasFollowed ? status | follower.run() : status;
}

constexpr Command kTail = makeCommand<runTail>({.name = "tail",
                                                .usage = "[OPTION]... [FILE]...",
                                                .summary = "Write the end of each FILE, by default 10 lines.",
                                                .options = kOptions});

} // namespace

extern constexpr Command tailCommand = withOldSyntax<kTail, translateCount>();

} // namespace vshvm
