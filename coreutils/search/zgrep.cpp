// zgrep, zegrep and zfgrep: for each file, gzip piped into grep.
#include "coreutils/common/inputs.h"
#include "coreutils/processes/launch.h"

namespace vshvm {

extern const Command grepCommand;

namespace {

constexpr int kTrouble = 2;

int searchFile(Process &proc, std::string_view path, Args grep) {
  PipeEnds ends = proc.makePipe();
  const Ref<Process> source = proc.fork(), searcher = proc.fork();
  source->setDescriptor(kStdout, std::move(ends.writing));
  searcher->setDescriptor(kStdin, std::move(ends.reading));
  if (const Error error = proc.spawn(*source, {{"gzip", "-cdfq", "--", path}}))
    return failedToRun(proc, "gzip", error);
  const Result<ExitStatus> searched = proc.run(*searcher, grep);
  searcher->setDescriptor(kStdin, nullptr);
  const bool hasFailed = proc.wait(*source).code == 1;
  return !searched ? failedToRun(proc, "grep", searched.error()) : hasFailed ? kTrouble : searched->code;
}

int runZgrep(Process &proc, const Command &command, Args arguments) {
  Vector<String> words = {String(command.name.substr(1))};
  Vector<std::string_view> operands;
  bool hasPatterns = false, choosesNames = false;
  const auto pass = [&](const Option &option, std::string_view argument) {
    if (contains("rRdzZ", option.letter) || contains(option.name, "clude"))
      proc.die(kTrouble, option.letter ? concat('-', option.letter) : concat("--", option.name),
               ": option not supported");
    hasPatterns |= contains("ef", option.letter);
    choosesNames |= contains("hH", option.letter);
    words.push_back(option.letter == Option::kDigits ? concat('-', argument)
                    : option.name.empty()            ? concat('-', option.letter, argument)
                                                     : concat("--", option.name, argument.data() ? "=" : "", argument));
  };
  Command withGrepOptions = command;
  withGrepOptions.options = grepCommand.options;
  if (const std::optional<int> status = scanOptions(proc, withGrepOptions, arguments, pass, operands))
    return *status;
  if (!hasPatterns && operands.empty())
    return proc.warn("missing pattern; try `", proc.name, " --help' for help"), kTrouble;
  if (!hasPatterns)
    words.push_back(concat("--regexp=", operands[0]));
  const Args paths = orStandardInput(Args(operands).subspan(!hasPatterns));
  if (paths.size() > 1 && !choosesNames)
    words.emplace_back("-H");
  int status = 1;
  for (const std::string_view path : paths) {
    Vector<std::string_view> grep(words.begin(), words.end());
    grep.insert(grep.begin() + 1, {"--label", path});
    const int result = searchFile(proc, path, grep);
    status = std::max(status, result) > 1 ? std::max(status, result) : std::min(status, result);
  }
  return status;
}

constexpr Command kZgrep = {.name = "zgrep",
                            .usage = "[OPTION]... PATTERNS [FILE]...",
                            .summary = "Search files that may be compressed with gzip. The options are those of grep.",
                            .usageStatus = kTrouble,
                            .version = "(gzip) 1.12",
                            .main = runZgrep};

} // namespace

extern constexpr Command zgrepCommand = kZgrep;
extern constexpr Command zegrepCommand = alias("zegrep", kZgrep);
extern constexpr Command zfgrepCommand = alias("zfgrep", kZgrep);

} // namespace vshvm
