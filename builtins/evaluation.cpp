// The builtins that run text or another command.
#include "builtins/arguments.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

int runEval(Shell &shell, const Flags &, Words words) {
  const Value text = words.size() == 1 ? Value(words[0]) : Value(joinWords(words));
  const Override name(shell.builtinName, "");
  const Override level(shell.traceLevel, shell.traceLevel + 1);
  const int status = shell.runSource(
      {.text = *ValueText(text), .label = "eval", .lineOffset = shell.calls.line() - 1, .isCached = true});
  if (!shell.hitSyntaxError)
    return status;
  shell.hitSyntaxError = false; // It ends the `eval`, not the script that ran it.
  return endIfPosix(shell, status);
}

String findSourceFile(Shell &shell, std::string_view name) {
  if (contains(name, '/') || !shell.is(ShellOption::SourcePath))
    return String(name);
  const String path = shell.variables.textOf(slots::kPath);
  for (const std::string_view folder : split(path, ':')) {
    String candidate = concat(folder.empty() ? "." : folder, '/', name);
    const Result<Stat> file = shell.proc.files().stat(candidate);
    if (file && !file->isDirectory() && !file->program && !shell.proc.files().access(candidate, kMayRead))
      return candidate;
  }
  return String(shell.is(ShellOption::Posix) ? "" : name);
}

int runSource(Shell &shell, const Flags &, Words words) {
  if (words.empty()) {
    shell.warn("filename argument required");
    return printUsage(shell);
  }
  const std::string_view name = words[0].text();
  if (shell.is(ShellOption::Restricted) && contains(name, '/'))
    return shell.warn(name, ": restricted");
  const String path = findSourceFile(shell, name);
  if (path.empty() && !name.empty())
    return endIfPosix(shell, shell.warn(name, ": file not found"));
  const Result<Chunk> text = shell.proc.readFile(path);
  if (text.error().is(EISDIR))
    return shell.warn(path, ": is a directory");
  if (!text)
    return endIfPosix(shell, shell.report(path, ": ", text.error().message()));
  const Override builtinName(shell.builtinName, "");
  return shell.runFile(path, text->view(), words.subspan(1));
}

int runExec(Shell &shell, const Flags &flags, Words words) {
  if (words.empty()) {
    shell.calls.frame()->keepRedirections();
    return 0;
  }
  if (shell.is(ShellOption::Restricted))
    return shell.warn("restricted");
  Vector<std::string_view> argv = textsOf(words);
  const String path = findProgram(shell, argv[0]);
  const String name = concat(flags.has('l') ? "-" : "", flags.argument('a').value_or(argv[0]));
  bool failed = path.empty();
  int status = 127;
  if (failed) {
    noteIfRealProgram(shell.proc, argv[0]);
    shell.warn(argv[0], ": not found");
  } else {
    argv[0] = name;
    shell.proc.environment = shell.variables.environment();
    if (flags.has('c'))
      shell.proc.environment = makeRef<Environment>();
    else if (!shell.isSubshell)
      shell.proc.environment.edit().set(
          "SHLVL", Piece(toNumber(shell.variables.get(slots::kShellLevel)).value_or(1) - 1).view());
    status = executeProgram(shell, shell.proc, path, argv, &failed);
  }
  if (failed && !path.empty() && status == 126)
    shell.warn(path, ": cannot execute: ",
               shell.proc.files().stat(path)->isDirectory() ? "Is a directory" : "Permission denied");
  const bool outlivesFailure = shell.is(ShellOption::ExecFail) || shell.settings->isInteractive;
  if (!failed || !outlivesFailure || shell.isSubshell) {
    if (!path.empty()) // Bash has let go of its traps by the time that it tries the file.
      shell.traps.replaceAll({});
    shell.ending.begin(ExitCause::AtOnce);
  }
  return status;
}

int runBuiltin(Shell &shell, const Flags &, Words words) {
  if (words.empty())
    return 0;
  const std::optional<Slot> slot = shell.world.names.find(words[0].text());
  const Builtin *builtin = slot ? shell.commands.builtin(*slot) : nullptr;
  checkStack(); // As in `builtin builtin ...`.
  return builtin ? shell.commands.callBuiltin(*builtin, words) : shell.warn(words[0].text(), ": not a shell builtin");
}

// Escapes the keys of associative arrays in an expression. Each ends at the first bracket.
String withLiteralKeys(Shell &shell, std::string_view text) {
  String escaped;
  while (!text.empty()) {
    chargeWork(1);
    const size_t length = nameLength(text);
    const std::optional<Target> array = length > 0 && text.substr(length).starts_with('[')
                                            ? shell.variables.resolve({shell.slotOf(text.substr(0, length))})
                                            : std::nullopt;
    escaped += text.substr(0, length + 1);
    text.remove_prefix(std::min(length + 1, text.size()));
    if (array && shell.variables.current(*array).is(kAssociative)) {
      const std::string_view key = text.substr(0, text.find(']'));
      appendEscaped(escaped, key, Escaping::Subscript);
      text.remove_prefix(key.size());
    }
  }
  return escaped;
}

int runLet(Shell &shell, Words words) {
  words = withoutDashes(words);
  if (words.empty())
    return shell.warn("expression expected");
  String problem;
  try {
    int64_t last = 0;
    for (Value &word : words)
      last = shell.is(ShellOption::AssocExpandOnce) ? shell.evaluate(withLiteralKeys(shell, word.text()))
                                                    : shell.evaluate(word.text());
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

extern constexpr Builtin evalBuiltin{"eval", withFlags<"", runEval>, "eval [arg ...]",
                                     "Join the arguments and run them as commands.", true};
extern constexpr Builtin sourceBuiltin{"source", withFlags<"", runSource>, "source filename [arguments]",
                                       kSourceSummary, true};
extern constexpr Builtin dotBuiltin{".", withFlags<"", runSource>, ". filename [arguments]", kSourceSummary, true};
extern constexpr Builtin execBuiltin{"exec", withFlags<"cla:", runExec>,
                                     "exec [-cl] [-a name] [command [argument ...]] [redirection ...]",
                                     "Become the command or, with none, keep the redirections.", true};
extern constexpr Builtin builtinBuiltin{"builtin", withFlags<"", runBuiltin>, "builtin [shell-builtin [arg ...]]",
                                        "Run a builtin even if a function has its name."};
extern constexpr Builtin letBuiltin{"let", runLet, "let arg [arg ...]",
                                    "Evaluate arithmetic, and fail if the last result is 0."};

} // namespace vshvm
