#include "builtins/startup_files.h"

#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

// False if there is no such file.
bool runIfPresent(Shell &shell, std::string_view path) {
  if (shell.proc.files().statWithoutSize(path).error().is(ENOENT))
    return false;
  const Result<Chunk> text = shell.proc.readFile(path);
  if (!text)
    shell.proc.warn(path, ": ", text.error().message());
  else if (shell.unwind == Unwind::None)
    shell.runFile(path, text->view(), {});
  return true;
}

String inHome(Shell &shell, std::string_view name) { return concat(expandTilde(shell, "~").view(), '/', name); }

void runProfiles(Shell &shell, bool isNamedSh) {
  runIfPresent(shell, "/etc/profile");
  if (!isNamedSh)
    for (const std::string_view name : {".bash_profile", ".bash_login"})
      if (runIfPresent(shell, inHome(shell, name)))
        return;
  runIfPresent(shell, inHome(shell, ".profile"));
}

void runFileNamedBy(Shell &shell, std::string_view variable) {
  const std::optional<Slot> slot = shell.world.names.find(variable);
  if (slot && !shell.variables.get(*slot).isEmpty())
    runIfPresent(shell, expandPrompt(shell, shell.variables.textOf(*slot)));
}

void runChosenFiles(Shell &shell, const StartupChoices &choices) {
  const bool isPosix = shell.is(ShellOption::Posix), isLogin = shell.is(ShellOption::LoginShell);
  if (isLogin && choices.readsProfile && (choices.isNamedSh || !isPosix))
    runProfiles(shell, choices.isNamedSh);
  if (shell.is(ShellOption::Privileged))
    return;
  if (!shell.settings->isInteractive) {
    if (!isPosix)
      runFileNamedBy(shell, "BASH_ENV");
  } else if (isPosix) {
    runFileNamedBy(shell, "ENV");
  } else if (!isLogin && choices.readsRcFile) {
    runIfPresent(shell, "/etc/bash.bashrc");
    runIfPresent(shell, choices.rcFile ? String(*choices.rcFile) : inHome(shell, ".bashrc"));
  }
}

} // namespace

void runStartupFiles(Shell &shell, const StartupChoices &choices) {
  runChosenFiles(shell, choices);
  if (!shell.is(ShellOption::RestrictedShell))
    return;
  shell.setOption(ShellOption::Restricted, true);
  for (const Slot slot : shell.commands.sortedFunctions())
    if (shell.commands.function(slot)->source.view() == "environment")
      shell.commands.setFunction(slot, nullptr);
}

void runLogoutFile(Shell &shell) {
  if (!shell.is(ShellOption::LoginShell) || shell.settings->pid != shell.proc.pid())
    return;
  shell.setOption(ShellOption::LoginShell, false); // The file may itself say `exit`.
  runIfPresent(shell, inHome(shell, ".bash_logout"));
}

} // namespace vshvm
