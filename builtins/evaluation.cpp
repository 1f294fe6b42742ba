// The builtins that run text or another command.
#include "builtins/arguments.h"

namespace vshvm {
namespace {

int runEval(Shell &shell, Words words) {
  if (Flags(shell, words, "").failed())
    return kUsageStatus;
  const Value text = words.size() == 1 ? Value(words[0]) : Value(joinWords(words));
  const Override name(shell.builtinName, "");
  const Override level(shell.traceLevel, shell.traceLevel + 1);
  const int status =
      shell.runSource({.text = *ValueText(text), .label = "eval", .lineOffset = shell.line() - 1, .isCached = true});
  return std::exchange(shell.hitSyntaxError, false) ? endIfPosix(shell, status) : status;
}

String findSourceFile(Shell &shell, std::string_view name) {
  if (contains(name, '/') || !shell.is(ShellOption::SourcePath))
    return String(name);
  const String path = shell.textOf(slots::kPath);
  for (const std::string_view folder : split(path, ':')) {
    String candidate = concat(folder.empty() ? "." : folder, '/', name);
    const Result<Stat> file = shell.proc.files().stat(candidate);
    if (file && !file->isDirectory() && !file->program && !shell.proc.files().access(candidate, kMayRead))
      return candidate;
  }
  return String(shell.is(ShellOption::Posix) ? "" : name);
}

int runSource(Shell &shell, Words words) {
  if (Flags(shell, words, "").failed())
    return kUsageStatus;
  if (words.empty()) {
    shell.warn("filename argument required");
    return printUsage(shell);
  }
  const std::string_view name = words[0].text();
  const String path = findSourceFile(shell, name);
  if (path.empty() && !name.empty())
    return endIfPosix(shell, shell.warn(name, ": file not found"));
  const Result<Chunk> text = shell.proc.readFile(path);
  if (text.error().is(EISDIR))
    return shell.warn(path, ": is a directory");
  if (!text)
    return endIfPosix(shell, shell.report("", {path, ": ", text.error().message()}));
  const Override builtinName(shell.builtinName, "");
  return shell.runFile(path, text->view(), words.subspan(1));
}

int runExec(Shell &shell, Words words) {
  const Flags flags(shell, words, "cla:");
  if (flags.failed())
    return kUsageStatus;
  shell.keepsRedirections = words.empty();
  if (words.empty())
    return 0;
  Vector<std::string_view> argv = textsOf(words);
  const String path = shell.findCommand(argv[0]);
  const String name = concat(flags.has('l') ? "-" : "", flags.argument('a').value_or(argv[0]));
  bool failed = path.empty();
  int status = 127;
  if (failed) {
    shell.warn(argv[0], ": not found");
  } else {
    argv[0] = name;
    shell.proc.environment = shell.environment();
    if (flags.has('c'))
      shell.proc.environment = makeRef<Environment>();
    else if (!shell.isSubshell)
      shell.proc.environment.edit().set("SHLVL", Piece(toNumber(shell.get(slots::kShellLevel)).value_or(1) - 1).view());
    status = shell.execute(shell.proc, path, argv, &failed);
  }
  if (failed && !path.empty() && status == 126)
    shell.warn(path, ": cannot execute: ",
               shell.proc.files().stat(path)->isDirectory() ? "Is a directory" : "Permission denied");
  if (!failed || !shell.is(ShellOption::ExecFail) || shell.isSubshell) {
    if (!path.empty()) // Bash has let go of its traps by the time that it tries the file.
      shell.traps = {};
    shell.beginExit(ExitCause::AtOnce);
  }
  return status;
}

int runBuiltin(Shell &shell, Words words) {
  if (Flags(shell, words, "").failed())
    return kUsageStatus;
  if (words.empty())
    return 0;
  const std::optional<Slot> slot = shell.world.names.find(words[0].text());
  const Builtin *builtin = slot ? shell.builtin(*slot) : nullptr;
  checkStack(); // As in `builtin builtin ...`.
  return builtin ? shell.callBuiltin(*builtin, words) : shell.warn(words[0].text(), ": not a shell builtin");
}

int runLet(Shell &shell, Words words) {
  if (!words.empty() && words[0].view() == "--")
    words = words.subspan(1);
  if (words.empty())
    return shell.warn("expression expected");
  String problem;
  try {
    int64_t last = 0;
    for (Value &word : words)
      last = shell.evaluate(word.text());
    return last == 0;
  } catch (ShellError &error) {
    if (error.kind != ShellError::Kind::Arithmetic)
      throw;
    problem = std::move(error.message);
  }
  return problem.empty() ? 1 : shell.warn(problem);
}

constexpr std::string_view kSourceSummary = "Run a file's commands in this shell.";

} // namespace

extern constexpr Builtin evalBuiltin{"eval", runEval, "eval [arg ...]", "Join the arguments and run them as commands.",
                                     true};
extern constexpr Builtin sourceBuiltin{"source", runSource, "source filename [arguments]", kSourceSummary, true};
extern constexpr Builtin dotBuiltin{".", runSource, ". filename [arguments]", kSourceSummary, true};
extern constexpr Builtin execBuiltin{"exec", runExec, "exec [-cl] [-a name] [command [argument ...]] [redirection ...]",
                                     "Become the command or, with none, keep the redirections.", true};
extern constexpr Builtin builtinBuiltin{"builtin", runBuiltin, "builtin [shell-builtin [arg ...]]",
                                        "Run a builtin even if a function has its name."};
extern constexpr Builtin letBuiltin{"let", runLet, "let arg [arg ...]",
                                    "Evaluate arithmetic, and fail if the last result is 0."};

} // namespace vshvm
