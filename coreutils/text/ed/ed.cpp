// ed's options, and its loop over the input.
#include "coreutils/common/short_help.h"
#include "coreutils/text/ed/editor.h"

namespace vshvm {

extern const Command edCommand;

namespace ed {

std::optional<Editor::Mistake> Editor::attempt(llvm::function_ref<void()> body) {
  try {
    body();
  } catch (Mistake &mistake) {
    return std::move(mistake);
  }
  return std::nullopt;
}

bool Editor::readsScriptFile() const {
  return proc_.descriptor(kStdin) && proc_.descriptor(kStdin)->stat().isRegular();
}

// A last line without a newline is dropped.
bool Editor::readLine(std::string_view &line) {
  proc_.work(10);
  if (!proc_.in().readLine(line) || proc_.in().lastLineWasUnterminated())
    return false;
  ++inputLine_;
  isBinary_ = isBinary_ || contains(line, '\0');
  return true;
}

// Gives a status if that was a mistake.
std::optional<int> Editor::openFirstFile(std::string_view file) {
  const std::optional<Mistake> mistake = attempt([&] {
    checkAllowed(file);
    if (!file.starts_with('!'))
      fileName_ = file;
    edit(file);
  });
  if (!mistake)
    return std::nullopt;
  lastReason_ = mistake->reason;
  if (readsScriptFile())
    proc_.exit(2);
  if (mistake->error)
    return std::nullopt;
  proc_.out().write("?\n");
  if (explains_)
    proc_.out().writeLine(lastReason_);
  return 1;
}

int Editor::run(std::optional<std::string_view> file) {
  int status = file ? openFirstFile(*file).value_or(0) : 0;
  while (!hasQuit_) {
    if (prompts_)
      proc_.out().write(options_.prompt.value_or("*"));
    std::string_view line;
    const bool isAtEnd = !readLine(line);
    command_ = concat(line, '\n');
    rest_ = command_;
    isInGlobal_ = false;
    const std::optional<Mistake> mistake = attempt([&] { isAtEnd ? quit(true) : runCommand(); });
    hasWarned_ = mistake && mistake->reason == kModified;
    if (!mistake)
      continue;
    proc_.work(500);
    status = isAtEnd ? 2 : std::max(status, 1);
    lastReason_ = mistake->reason;
    proc_.out().write("?\n");
    hasQuit_ = readsScriptFile();
    if (explains_)
      proc_.out().print(hasQuit_ ? concat("script, line ", inputLine_, ": ") : String(), lastReason_, '\n');
  }
  return options_.isLoose ? 0 : status;
}

namespace {

constexpr Option kOptions[] = {
    flag<&Options::isExtended>('E', "extended-regexp", "use extended regular expressions"),
    flag<&Options::isTraditional>('G', "traditional", "behave as older versions do"),
    flag<&Options::isLoose>('l', "loose-exit-status", "succeed even if a command fails"),
    value<&Options::prompt>('p', "prompt", "TEXT", "show TEXT before each command"),
    flag<&Options::isQuiet>('q', "quiet", "write nothing to standard error"),
    flag<&Options::isQuiet>(0, "silent", ""),
    flag<&Options::isRestricted>('r', "restricted", "allow no shell commands, and no files in other directories"),
    flag<&Options::isScripted>('s', "script", "show no byte counts, and no ! after a shell command"),
    flag<&Options::isVerbose>('v', "verbose", "explain each ?"),
    flag<&Options::stripsReturns>(0, "strip-trailing-cr",
                                  "drop a carriage return from the end of each line that is read"),
    helpLetter<edCommand>(),
    versionLetter<edCommand>(),
};

int runEd(Process &proc, Options &options, Args operands) {
  for (; !operands.empty() && operands[0] == "-"; operands = operands.subspan(1))
    options.isScripted = true;
  return Editor(proc, options).run(operands.empty() ? std::nullopt : std::optional(operands[0]));
}

} // namespace
} // namespace ed

extern constexpr Command edCommand =
    makeCommand<ed::runEd>({.name = "ed",
                            .usage = "[OPTION]... [FILE]",
                            .summary = "Edit a file by the commands on standard input.",
                            .options = ed::kOptions,
                            .version = "(GNU ed) 1.19"});

} // namespace vshvm
