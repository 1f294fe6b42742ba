#include "base/sizes.h"
#include "coreutils/common/arguments.h"
#include "coreutils/common/inputs.h"
#include "coreutils/files/command_line.h"
#include "text/escapes.h"

#include <algorithm>

namespace vshvm {
namespace {

struct XargsOptions {
  std::optional<char> delimiter;
  std::optional<std::string_view> file, placeholder, slotVariable;
  std::string_view endWord;
  size_t mostArguments = 0, mostLines = 0, mostBytes = CommandLine::kUsualSize, mostProcesses = 1;
  bool skipsEmpty = false, isVerbose = false, exitsIfTooLong = false, needsTerminal = false, showsLimits = false;
};

size_t parseNumber(Process &proc, char letter, std::string_view text, int64_t lowest) {
  const std::optional<int64_t> number = parseInteger(text);
  if (!number)
    dieOfUsage(proc, "invalid number \"", text, "\" for -", letter, " option");
  if (*number < lowest)
    dieOfUsage(proc, "value ", text, " for -", letter, " option should be >= ", lowest);
  return toSize(*number);
}

// -I, -L and -n each cancel the others.
void cancelGrouping(Process &proc, XargsOptions &options, std::string_view given) {
  const auto cancel = [&](bool isSet, std::string_view name) {
    if (isSet && !given.starts_with(name))
      proc.warn("warning: options ", name, " and ", given, " are mutually exclusive, ignoring previous ", name,
                " value");
  };
  cancel(options.placeholder.has_value(), "--replace");
  cancel(options.mostLines && given != "-L", "--max-lines");
  cancel(options.mostArguments, "--max-args");
  options.placeholder.reset();
  options.mostLines = options.mostArguments = 0;
}

void setPlaceholder(Process &proc, XargsOptions &options, std::string_view text) {
  cancelGrouping(proc, options, "--replace/-I/-i");
  options.placeholder = text.data() ? text : "{}";
}

template <char kLetter> void setMostLines(Process &proc, XargsOptions &options, std::string_view text) {
  const size_t count = text.data() ? parseNumber(proc, kLetter, text, 1) : 1;
  cancelGrouping(proc, options, kLetter == 'L' ? "-L" : "--max-lines/-l");
  options.mostLines = count;
}

void setMostArguments(Process &proc, XargsOptions &options, std::string_view text) {
  const size_t count = parseNumber(proc, 'n', text, 1);
  if (options.placeholder && count == 1)
    return;
  cancelGrouping(proc, options, "--max-args/-n");
  options.mostArguments = count;
}

void setMostBytes(Process &proc, XargsOptions &options, std::string_view text) {
  options.mostBytes = parseNumber(proc, 's', text, 1);
}

void setMostProcesses(Process &proc, XargsOptions &options, std::string_view text) {
  constexpr size_t kAsManyAsPossible = 256; // Well inside the default limit on processes.
  const size_t count = parseNumber(proc, 'P', text, 0);
  options.mostProcesses = count ? count : kAsManyAsPossible;
}

void setDelimiter(Process &proc, XargsOptions &options, std::string_view text) {
  if (text.size() != 1 && !text.starts_with('\\'))
    proc.die(1, "Invalid input delimiter specification ", text,
             ": the delimiter must be either a single character or an escape sequence starting with \\.");
  String byte(text.size() == 1 ? text : "");
  if (byte.empty())
    appendUnescaped(byte, text, EscapeDialect::BashFormat, false);
  if (byte.size() != 1)
    proc.die(1, "Invalid escape sequence ", text, " in input delimiter specification.");
  options.delimiter = byte[0];
}

constexpr Option kOptions[] = {
    flag<&XargsOptions::delimiter, '\0'>('0', "null", "items end with NUL, and nothing is quoted"),
    value<&XargsOptions::file>('a', "arg-file", "FILE", "read items from FILE"),
    handler<setDelimiter>('d', "delimiter", "CHAR", "items end with CHAR, and nothing is quoted"),
    value<&XargsOptions::endWord>('E', "", "WORD", "stop at an item that is WORD"),
    value<&XargsOptions::endWord>('e', "eof", "[WORD]", ""),
    handler<setPlaceholder>('I', "", "TEXT", "run once a line, with the line in place of TEXT"),
    handler<setPlaceholder>('i', "replace", "[TEXT]", "the same, by default {}"),
    handler<setMostLines<'L'>>('L', "", "N", "use at most N lines for each command"),
    handler<setMostLines<'l'>>('l', "max-lines", "[N]", "the same, by default 1"),
    handler<setMostArguments>('n', "max-args", "N", "use at most N items for each command"),
    flag<&XargsOptions::needsTerminal>('o', "open-tty", "give commands the terminal as input"),
    handler<setMostProcesses>('P', "max-procs", "N", "run up to N commands at once; 0 for many"),
    flag<&XargsOptions::needsTerminal>('p', "interactive", "ask on the terminal before each command"),
    value<&XargsOptions::slotVariable>(0, "process-slot-var", "NAME", "number the running commands in this variable"),
    flag<&XargsOptions::skipsEmpty>('r', "no-run-if-empty", "run nothing if there are no items"),
    handler<setMostBytes>('s', "max-chars", "N", "make command lines of at most N bytes"),
    flag<&XargsOptions::showsLimits>(0, "show-limits", "first say how long a command line may be"),
    flag<&XargsOptions::isVerbose>('t', "verbose", "show each command on standard error"),
    flag<&XargsOptions::exitsIfTooLong>('x', "exit", "stop if the items of -n do not fit"),
};

class ItemReader {
public:
  ItemReader(Process &proc, const XargsOptions &options, Reader &input)
      : proc_(proc), options_(options), input_(input) {}

  // The item is valid until the next call.
  bool next(std::string_view &item) {
    proc_.work(2);
    if (options_.delimiter)
      return input_.readLine(item, *options_.delimiter);
    while (skipSpace(), line_.empty())
      if (!input_.readLine(line_))
        return false;
    size_t end = 0;
    while (end < line_.size() && !endsItem(line_[end]) && !isQuoting(line_[end]))
      ++end;
    item = line_.substr(0, end);
    line_.remove_prefix(end);
    if (!line_.empty() && isQuoting(line_[0]) && !unquote(item))
      return false;
    if (contains(item, '\0') && !std::exchange(hasWarnedOfNul_, true))
      proc_.warn("WARNING: a NUL character occurred in the input.  It cannot be passed through in the argument list.  "
                 "Did you mean to use the --null option?");
    return item != options_.endWord || item.empty();
  }
  // A line that ends in a blank goes on in the next.
  bool endedLine() const { return line_.empty(); }
  std::string_view problem() const { return problem_; }

private:
  static bool isQuoting(char c) { return c == '\'' || c == '"' || c == '\\'; }
  bool endsItem(char c) const { return isBlank(c) && !options_.placeholder; }
  void skipSpace() {
    while (!line_.empty() && isSpace(line_[0]))
      line_.remove_prefix(1);
  }

  bool unquote(std::string_view &item) {
    unquoted_ = item;
    while (!line_.empty() && !endsItem(line_[0])) {
      const char c = line_[0];
      line_.remove_prefix(1);
      if (!isQuoting(c)) {
        unquoted_ += c;
      } else if (c == '\\' && line_.empty()) {
        unquoted_.append(!input_.lastLineWasUnterminated(), '\n');
        input_.readLine(line_);
      } else if (const size_t end = c == '\\' ? 1 : line_.find(c); end != kNotFound) {
        unquoted_ += line_.substr(0, end);
        line_.remove_prefix(end + (c != '\\'));
      } else {
        problem_ = concat("unmatched ", c == '"' ? "double" : "single",
                          " quote; by default quotes are special to xargs unless you use the -0 option");
        return false;
      }
    }
    item = unquoted_;
    return true;
  }

  Process &proc_;
  const XargsOptions &options_;
  Reader &input_;
  std::string_view line_;
  String unquoted_, problem_;
  bool hasWarnedOfNul_ = false;
};

class Launcher {
public:
  Launcher(Process &proc, const XargsOptions &options)
      : proc_(proc), options_(options), null_(*proc.open("/dev/null", kOpenRead)) {}

  void run(const CommandLine &line) {
    const Vector<std::string_view> words = line.words();
    name_ = words[0];
    hasRun_ = true;
    if (options_.isVerbose) {
      String shown;
      for (const std::string_view word : words)
        append(shown, shown.empty() ? "" : " ", quoteForShell(word));
      proc_.printError(shown, '\n');
    }
    const size_t slot = awaitSlot();
    if (isStopped())
      return;
    const Ref<Process> child = proc_.fork();
    if (!options_.file)
      child->setDescriptor(kStdin, null_);
    if (options_.slotVariable)
      child->environment.edit().set(*options_.slotVariable, concat(slot));
    Error error;
    if (options_.mostProcesses == 1) {
      const Result<ExitStatus> ended = proc_.run(*child, words);
      error = ended.error();
      judge(ended ? *ended : ExitStatus());
    } else if (error = proc_.spawn(*child, words); !error) {
      running_[slot] = child;
    }
    if (error)
      stop(error.is(ENOENT) ? 127 : 126, error.message());
  }

  int finish() {
    for (const Ref<Process> &child : running_)
      if (child)
        judge(proc_.wait(*child));
    return status_;
  }
  bool isStopped() const { return status_ > kSomeFailed; }
  bool hasRun() const { return hasRun_; }

private:
  static constexpr int kSomeFailed = 123;

  size_t awaitSlot() {
    while (true) {
      proc_.work(running_.size());
      for (Ref<Process> &child : running_)
        if (child && child->hasEnded())
          judge(std::exchange(child, nullptr)->exitStatus());
      if (const auto free = std::find(running_.begin(), running_.end(), nullptr); free != running_.end())
        return free - running_.begin();
      if (running_.size() < options_.mostProcesses)
        running_.emplace_back();
      else
        proc_.block(&proc_.childChanged, "a child to end");
    }
  }

  void stop(int status, std::string_view reason) {
    proc_.warn(name_, ": ", reason);
    status_ = status;
  }

  void judge(ExitStatus ended) {
    if (ended.signal)
      stop(125, concat("terminated by signal ", ended.signal));
    else if (ended.code == 255)
      stop(124, "exited with status 255; aborting");
    else if (ended.code != 0)
      status_ = std::max(status_, kSomeFailed);
  }

  Process &proc_;
  const XargsOptions &options_;
  const Ref<OpenFile> null_;
  Vector<Ref<Process>> running_;
  String name_;
  int status_ = 0;
  bool hasRun_ = false;
};

std::string_view beforeNul(std::string_view item) { return item.substr(0, item.find('\0')); }

// These two return what went wrong, if anything.
std::string_view runForEachItem(const XargsOptions &options, Args command, ItemReader &items, Launcher &launcher) {
  CommandLine line;
  for (std::string_view item; !launcher.isStopped() && items.next(item); line.truncate(0)) {
    line.add(command[0]);
    for (const std::string_view word : command.subspan(1))
      line.addReplacing(word, *options.placeholder, beforeNul(item));
    if (line.size() > options.mostBytes)
      return item.size() >= options.mostBytes ? "argument line too long" : "argument list too long";
    launcher.run(line);
  }
  return items.problem();
}

std::string_view runInBatches(const XargsOptions &options, Args command, ItemReader &items, Launcher &launcher) {
  CommandLine line;
  for (const std::string_view word : command)
    line.add(word);
  const size_t fixedSize = line.size();
  if (fixedSize > options.mostBytes)
    return "cannot fit single argument within argument list size limit";
  size_t lineCount = 0;
  const auto flush = [&] {
    if (line.count() > command.size())
      launcher.run(line);
    line.truncate(command.size());
    lineCount = 0;
  };
  for (std::string_view item; !launcher.isStopped() && items.next(item);) {
    if (line.size() + item.size() >= options.mostBytes) {
      const bool fitsAlone = fixedSize + item.size() < options.mostBytes;
      if (fitsAlone && (options.mostLines || (options.exitsIfTooLong && options.mostArguments)))
        return "argument list too long";
      if (flush(); !fitsAlone)
        return "argument line too long";
    }
    line.add(beforeNul(item));
    lineCount += items.endedLine();
    if (line.count() - command.size() == options.mostArguments || (options.mostLines && lineCount == options.mostLines))
      flush();
  }
  if (!launcher.isStopped())
    flush();
  if (!launcher.hasRun() && !options.skipsEmpty && items.problem().empty())
    launcher.run(line);
  return items.problem();
}

// The figures are those of Linux, as scripts use them to size their commands.
void showLimits(Process &proc, const XargsOptions &options) {
  constexpr int64_t kKernelLimit = 2 << 20, kHeadroom = 2048;
  int64_t used = 0;
  for (const Environment::Entry &entry : proc.environment->entries)
    used += static_cast<int64_t>(entry.name.size() + entry.value.size() + 2);
  const int64_t limit = kKernelLimit - kHeadroom - used;
  proc.printError("Your environment variables take up ", used,
                  " bytes\nPOSIX upper limit on argument length (this system): ", limit,
                  "\nPOSIX smallest allowable upper limit on argument length (all systems): 4096\nMaximum length of "
                  "command we could actually use: ",
                  limit - used, "\nSize of command buffer we are actually using: ", options.mostBytes,
                  "\nMaximum parallelism (--max-procs must be no greater): ", INT32_MAX, '\n');
}

int runXargs(Process &proc, XargsOptions &options, Args command) {
  constexpr std::string_view kEcho[] = {"echo"};
  if (options.needsTerminal)
    return proc.warn("failed to open /dev/tty for reading: ", proc.open("/dev/tty", kOpenRead).error().message());
  Result<Reader> input = proc.openInput(options.file.value_or("-"));
  if (!input)
    return proc.warn("Cannot open input file ", quoted(proc, options.file.value_or("-")), ": ",
                     input.error().message());
  if (options.showsLimits)
    showLimits(proc, options);
  ItemReader items(proc, options, *input);
  Launcher launcher(proc, options);
  const std::string_view problem = (options.placeholder ? runForEachItem : runInBatches)(
      options, command.empty() ? kEcho : command, items, launcher);
  const int status = launcher.finish();
  dieIfUnreadable(proc, *input, options.file.value_or("-"));
  return problem.empty() ? status : proc.warn(problem);
}

} // namespace

extern constexpr Command xargsCommand =
    makeCommand<runXargs>({.name = "xargs",
                           .usage = "[OPTION]... [COMMAND [ARGUMENT]...]",
                           .summary = "Run COMMAND, by default echo, with more arguments from standard input.",
                           .options = kOptions,
                           .syntax = Syntax::OptionsFirst,
                           .version = "(GNU findutils) 4.9.0"});

} // namespace vshvm
