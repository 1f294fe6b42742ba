// Sets what a script's text shows beside what a session has.
#include "embed/analysis/findings.h"
#include "embed/guarded.h"
#include "embed/session_policy.h"
#include "embed/session_state.h"
#include "host/json_writer.h"
#include "text/paths.h"
#include "vm/kernel/command.h"
#include "vm/kernel/gaps/word_list.h"

namespace vshvm {
namespace {

using analysis::Findings;
using analysis::UniqueTexts;

std::vector<std::string> absolutePaths(const UniqueTexts &paths, std::string_view directory, Findings &findings) {
  UniqueTexts absolute;
  for (const std::string &path : paths.items()) {
    if (findings.changesDirectory && !path.starts_with('/'))
      findings.addDynamic(path);
    else
      absolute.add(normalisePath(concat(path.starts_with('/') ? "" : directory, '/', path),
                                 [](std::string_view) { return true; }));
  }
  return absolute.items();
}

bool isOnPath(Shell &shell, Files &files, std::string_view name) {
  const Ref<Environment> environment = shell.variables.environment();
  for (const std::string_view directory : split(environment->get("PATH").value_or("/usr/bin"), ':'))
    if (const Result<Stat> file = files.statWithoutSize(concat(directory.empty() ? "." : directory, '/', name));
        file && !file->isDirectory())
      return true;
  return false;
}

bool isRefused(const SessionState &session, std::string_view name) {
  for (const Command *command : session.world->machine.programs.commands)
    if (command->name == name)
      return session.policy() && !session.policy()->letsRun(*command);
  return false;
}

void classifyCommands(SessionState &session, Files &files, Findings &findings, Analysis &analysis) {
  Shell &shell = session.shell();
  const Aliases *aliases = shell.parseSettings().aliases;
  for (const std::string &name : findings.commands.items()) {
    const std::optional<Slot> slot = shell.world.names.find(name);
    const bool isOfSession = (slot && shell.commands.function(*slot)) || (aliases && aliases->find(name));
    const bool isOfScript = findings.functions.has(name);
    if (isOfSession) // Even if the script defines it again, since that may come after its use.
      findings.addDynamic(name);
    // A function may not be defined yet when its name is used, so it hides no builtin or program.
    const bool exists = contains(name, '/') || isOnPath(shell, files, name);
    if (slot && shell.commands.builtin(*slot)) {
      analysis.builtins.push_back(name);
    } else if (exists || (!isOfSession && !isOfScript)) {
      analysis.programs.push_back(name);
      if (!exists || isRefused(session, name))
        analysis.missing.push_back(name);
    }
  }
  if (shell.commands.function(slots::kNotFoundHandler))
    findings.addDynamic("command_not_found_handle");
}

void findEvaluatedVariables(Shell &shell, Findings &findings) {
  constexpr WordList kSetWithoutNaming = "REPLY OPTARG MAPFILE BASH_REMATCH PWD OLDPWD _";
  constexpr WordList kArraysOfShell = "BASH_* PIPESTATUS FUNCNAME GROUPS DIRSTACK COPROC MAPFILE";
  const auto hasAttribute = [&](const std::string &name, Attributes any) {
    const std::optional<Slot> slot = shell.world.names.find(name);
    return slot && shell.variables.stored(*slot).is(any);
  };
  for (const std::string_view name : kSetWithoutNaming.words())
    findings.assigned.add(name);
  for (const std::string &name : findings.assigned.items())
    if (hasAttribute(name, kInteger))
      findings.addDynamic(name);
  // Even reading one of these may evaluate a subscript.
  for (const Slot slot : shell.variables.sorted())
    if (shell.variables.stored(slot).is(kNameref))
      findings.addDynamic(shell.world.names.nameOf(slot));
  for (const std::string &name : findings.declared.items())
    if (findings.arrays.has(name) || kArraysOfShell.has(name) || hasAttribute(name, kArray))
      findings.addDynamic(name);
}

} // namespace

std::string Analysis::json() const {
  JsonWriter json;
  json.beginObject().key("programs").list(programs).key("builtins").list(builtins);
  json.key("reads").list(reads).key("writes").list(writes).key("dynamic").list(dynamic).key("missing").list(missing);
  json.member("syntax_error", syntaxError.empty() ? std::nullopt : std::optional(syntaxError));
  return json.endObject().take();
}

Analysis Session::analyze(std::string_view script) const {
  Findings findings;
  runGuarded("analyze the script", [&] {
    checkLimit(Limit::ScriptSize, script.size());
    analysis::readScript(script, findings);
  });
  Analysis analysis{.syntaxError = findings.syntaxError};
  const SessionState::Interval interval(*state_);
  state_->enterAs(/*isGuest=*/true, state_->limits, [&](Files &files, FileSystem &, Caller &) {
    classifyCommands(*state_, files, findings, analysis);
    findEvaluatedVariables(state_->shell(), findings);
    const std::string_view directory = state_->shell().directory.view();
    analysis.reads = absolutePaths(findings.reads, directory, findings);
    analysis.writes = absolutePaths(findings.writes, directory, findings);
  });
  analysis.dynamic = findings.dynamic.items();
  return analysis;
}

} // namespace vshvm
