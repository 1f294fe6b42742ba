// Finding a program in PATH, remembering where, and running it in a child.
#include "text/quote.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

constexpr std::string_view kStandardPath = "/bin:/usr/bin";

// A program on a fiber of its own, so that the shell can act on a signal without waiting for it.
class ProgramTask final : public Task {
public:
  ProgramTask(Process &child, Shell &parent, std::string_view path, Args argv)
      : shell_(child, parent, Subshell::SimpleStage, true), path_(path), words_(argv.begin(), argv.end()) {}

  int run(Process &proc) override {
    return executeProgram(shell_, proc, path_, Vector<std::string_view>(words_.begin(), words_.end()));
  }

private:
  Shell shell_;
  String path_;
  Vector<String> words_;
};

int commandNotFound(Shell &shell, std::span<Value> words) {
  noteIfRealProgram(shell.proc, words[0].view());
  const Function *handler = shell.commands.function(slots::kNotFoundHandler);
  if (!handler) {
    shell.proc.kernel().noteMissing(words[0].view());
    String name;
    if (needsAnsiCQuotes(words[0].view(), shell.utf8))
      appendAnsiCQuoted(name, words[0].view(), shell.utf8);
    shell.report(name.empty() ? words[0].view() : name, ": command not found");
    return 127;
  }
  Vector<Value> call{handler->name};
  call.insert(call.end(), words.begin(), words.end());
  const auto runHandler = [&](Process &self) {
    Shell subshell(self, shell, Subshell::Parentheses, false);
    subshell.status = subshell.commands.callFunction(*handler, call);
    return subshell.ending.finish();
  };
  const Ref<Process> child = shell.proc.fork();
  return shell.proc.runChild(*child, runHandler).forShell();
}

int runInChild(Shell &shell, std::string_view path, Args argv) {
  Process &proc = shell.proc;
  const Ref<Process> child = proc.fork();
  child->environment = shell.variables.environment();
  if (shell.jobs.isMonitoring()) [[unlikely]] {
    child->group = child->pid();
    if (shell.jobs.controlsTerminal()) {
      proc.startChild(*child, makeRef<ProgramTask>(*child, shell, path, argv));
      return shell.jobs.waitInForeground(child);
    }
  }
  if (shell.traps.isExitDue()) {
    proc.startChild(*child, makeRef<ProgramTask>(*child, shell, path, argv));
    while (!child->hasEnded() && !shell.traps.pendingFatalSignals())
      proc.block(&proc.childChanged, "a child to end");
  } else {
    proc.runChild(*child, [&](Process &self) { return executeProgram(shell, self, path, argv); });
  }
  if (child->exitStatus().signal) // The notice is the shell's, not the command's.
    shell.calls.frame()->undoRedirections();
  shell.jobs.reportDeath(*child);
  return child->exitStatus().forShell();
}

} // namespace

Vector<std::string_view> textsOf(std::span<Value> words) {
  Vector<std::string_view> texts(words.size());
  std::transform(words.begin(), words.end(), texts.begin(), [](Value &word) { return word.text(); });
  return texts;
}

const ShellSettings::HashedCommand *ShellSettings::findHashed(std::string_view command) const {
  for (const HashedCommand &each : hashedCommands)
    if (each.name.view() == command)
      return &each;
  return nullptr;
}

void ShellSettings::hash(std::string_view command, std::string_view path, int hits) {
  HashedCommand entry{Value(command), Value(path), hits};
  chargeWork(hashedCommands.size());
  if (const HashedCommand *old = findHashed(command))
    hashedCommands[old - hashedCommands.data()] = std::move(entry);
  else
    hashedCommands.push_back(std::move(entry));
}

String findProgram(Shell &shell, std::string_view name, bool usesDefaultPath) {
  if (contains(name, '/'))
    return String(name);
  const Value variable = shell.variables.get(slots::kPath);
  const ValueText text(variable);
  const std::string_view path = usesDefaultPath ? kStandardPath : *text;
  Result<String> found = shell.proc.findCommand(name, path);
  if (found || !found.error().is(EACCES))
    return std::move(*found);
  for (const std::string_view folder : split(path, ':')) {
    String candidate = concat(folder.empty() ? "." : folder, '/', name);
    const Result<Stat> file = shell.proc.files().stat(candidate);
    if (file && !file->isDirectory())
      return candidate;
  }
  return {};
}

bool mayHash(Shell &shell, std::string_view path) {
  if (!shell.is(ShellOption::Restricted))
    return true;
  if (contains(path, '/'))
    return shell.refuse(path, ": restricted");
  return !findProgram(shell, path).empty() || shell.refuse(path, ": not found");
}

int executeProgram(Shell &shell, Process &process, std::string_view path, Args argv, bool *failed) {
  // Bash tells each program its path in $_. Only these would show it, so the others keep the shared environment.
  if ((path.ends_with("/env") || path.ends_with("/printenv")) && !process.environment->entries.empty())
    process.environment.edit().set("_", path);
  const Result<int> result = process.execFile(path, argv);
  if (result)
    return *result;
  if (failed)
    *failed = true;
  const Result<Stat> file = shell.proc.files().stat(path);
  const Error error = file && file->isDirectory() ? Error(EISDIR) : result.error();
  if (error.is(ENOEXEC))
    shell.report(path, ": cannot execute binary file: Exec format error");
  else if (error.is(ENOENT) && file)
    shell.report(path, ": cannot execute: required file not found");
  else
    shell.report(path, ": ", error.message());
  return error.is(ENOENT) ? 127 : 126;
}

int runProgram(Shell &shell, std::span<Value> words, CommandLookup lookup) {
  Process &proc = shell.proc;
  const Vector<std::string_view> argv = textsOf(words);
  const std::string_view name = argv[0];
  if (shell.is(ShellOption::Restricted) && contains(name, '/'))
    return shell.report(name, ": restricted: cannot specify `/' in command names");
  const bool owesErrorTrap = shell.traps.hasError() && !shell.ending.isBeforeStageCall();
  const bool replaces = lookup.mayReplaceProcess && !proc.caughtSignals && !owesErrorTrap;
  const bool hashes = shell.is(ShellOption::HashAll) && !lookup.usesDefaultPath && !contains(name, '/') &&
                      !shell.variables.stored(slots::kPath).is(kTemporary);
  const ShellSettings::HashedCommand *known = hashes ? shell.settings->findHashed(name) : nullptr;
  const bool checksHash = shell.is(ShellOption::CheckHash) || shell.is(ShellOption::Posix);
  if (known && checksHash && proc.files().access(known->path.view(), kMayExecute))
    known = nullptr;
  const String path = known ? String(known->path.view()) : findProgram(shell, name, lookup.usesDefaultPath);
  if (path.empty() && !shell.variables.textOf(slots::kPath).empty())
    return commandNotFound(shell, words);
  const bool countsHit = hashes && !replaces && !path.empty();
  if (countsHit && known) {
    const ptrdiff_t index = known - shell.settings->hashedCommands.data();
    chargeWork(index);
    ++shell.settings.edit().hashedCommands[index].hits;
  } else if (countsHit) {
    shell.settings.edit().hash(name, path, 1);
  }
  const std::string_view file = path.empty() ? name : path;
  if (!replaces)
    return runInChild(shell, file, argv);
  proc.environment = shell.variables.environment();
  return executeProgram(shell, proc, file, argv);
}

} // namespace vshvm
