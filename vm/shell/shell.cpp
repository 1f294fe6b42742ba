// Starting a shell or a subshell, and its options.
#include "vm/shell/shell.h"

#include "base/overdraft.h"
#include "base/switches.h"

namespace vshvm {

Shell::Shell(Process &proc, ShellWorld &world, const ShellState &state)
    : proc(proc), world(world), variables(*this, state), commands(*this, state.commands), traps(*this),
      redirections(*this), jobs(*this, state.lastBackgroundPid), calls(*this), blocks(*this), ending(*this),
      settings(state.settings), options(state.options), directory(state.directory), lastArgument(state.lastArgument),
      optionOffset(state.optionOffset), utf8(state.utf8), random(state.random) {}

Shell::Shell(Process &proc, Shell &parent, Subshell kind, bool overlaps)
    : proc(proc), world(parent.world), isSubshell(true), variables(*this, parent.variables),
      arguments(parent.arguments), commands(*this, parent.commands.names()), traps(*this, parent, kind),
      redirections(*this, parent.redirections.isInputRedirected()), jobs(*this, parent.jobs, kind),
      calls(*this, parent.calls, overlaps),
      blocks(*this, kind == Subshell::Substitution || kind == Subshell::SimpleStage ? parent.blocks.loopDepth() : 0),
      ending(*this, parent, kind), settings(parent.settings), options(parent.options), directory(parent.directory),
      lastArgument(parent.lastArgument), firstArguments(parent.firstArguments), pipeStatus(parent.pipeStatus),
      status(parent.status), simpleStatus(parent.simpleStatus), subshellLevel(parent.subshellLevel),
      traceLevel(parent.traceLevel), optionOffset(parent.optionOffset), utf8(parent.utf8),
      ignoresErrors(parent.ignoresErrors), optionsBeforePosix_(parent.optionsBeforePosix_),
      substitutionDepth_(parent.substitutionDepth_) {
  if (kind != Subshell::SimpleStage)
    ++subshellLevel;
  if (kind == Subshell::Substitution) {
    ++substitutionDepth_;
    proc.meter().check(Limit::SubstitutionDepth, substitutionDepth_);
    ++traceLevel;
    if (!is(ShellOption::InheritErrExit))
      options.set(ShellOption::ErrExit, false);
  }
  if (parent.isCareful_)
    updateCareful();
  if (overlaps && arguments.size() > 0) {
    parent.arguments.stopBorrowing(); // Once, for its later subshells too.
    arguments = parent.arguments;
  }
}

Shell::~Shell() = default;

ShellState Shell::state() const {
  CHECK(!variables.hasOpenScope());
  return {.variables = variables.table().share(),
          .environment = variables.cachedEnvironment(),
          .commands = commands.names(),
          .settings = settings,
          .options = options,
          .directory = directory,
          .lastArgument = lastArgument,
          .random = random,
          .optionOffset = optionOffset,
          .lastBackgroundPid = jobs.lastBackgroundPid(),
          .utf8 = utf8};
}

void Shell::begin(std::string_view name, Args words, char inputLetter, bool isFile) {
  ShellSettings &own = settings.edit();
  own.name = Value(name);
  own.scriptFile = isFile ? own.name : Value();
  own.inputLetter = inputLetter;
  if (own.pid != proc.pid()) {
    own.pid = proc.pid();
    own.parentPid = proc.parentPid();
    proc.startTime = proc.now();
    own.secondsBase = proc.startTime;
    lastArgument.set(own.name);
  }
  traps.begin();
  arguments = Positionals::copyOf(Vector<Value>(words.begin(), words.end()));
  firstArguments = arguments.store();
  simpleStatus = -1;
  pipeStatus = nullptr;
  updateCareful();
}

void Shell::resetAfterCall() noexcept {
  // However the call ended, its frames have undone all of this.
  CHECK(!calls.frame() && !calls.hasCalls() && calls.depth() == 0);
  CHECK(blocks.size() == 0 && blocks.loopDepth() == 0 && !variables.hasOpenScope());
  CHECK(!ignoresErrors && builtinName.empty() && traceLevel == 0);
  const Overdraft overdraft(proc.meter());
  setOption(ShellOption::Posix, false);
  options.resetSetOptions();
  if (!settings->executionString.isUnset())
    settings.edit().executionString = {};
  traps.reset();
  redirections.reset();
  ending.reset();
  arguments = {};
  firstArguments = nullptr;
  unwind = Unwind::None;
  setStatus(0);
  field = {};
  cursor = {};
  scratch = {};
  lastRegex = {};
  lastFormat = {};
  spareCode = nullptr;
  variables.freeSpares();
  updateCareful();
}

void Shell::updateCareful() {
  isCareful_ = is(ShellOption::XTrace) || is(ShellOption::AllExport) || is(ShellOption::Keyword) || traps.hasDebug() ||
               commands.names().shadowsInlined || world.isWatched || !takesQuickPaths();
}

void Shell::setOption(ShellOption option, bool on) {
  if (is(option) == on)
    return;
  options.set(option, on);
  switch (option) {
  case ShellOption::Posix:
    optionsBeforePosix_.reset();
    options.set(ShellOption::ExpandAliases, on);
    options.set(ShellOption::ShiftVerbose, on);
    options.set(ShellOption::InheritErrExit, on || is(ShellOption::InheritErrExit));
    if (on != variables.stored(slots::kPosixlyCorrect).hasValue())
      variables.overwrite(slots::kPosixlyCorrect, on ? Value("y") : Value());
    [[fallthrough]];
  case ShellOption::ExtGlob:
  case ShellOption::ExpandAliases:
  case ShellOption::Verbose:
  case ShellOption::NoExec:
  case ShellOption::History:
  case ShellOption::OneCommand: noteParsingChanged(); break;
  case ShellOption::IgnoreEof:
    if (on != variables.stored(slots::kIgnoreEof).hasValue())
      variables.overwrite(slots::kIgnoreEof, on ? Value("10") : Value());
    break;
  case ShellOption::Restricted:
    for (const std::string_view name : {"PATH", "SHELL", "ENV", "BASH_ENV", "HISTFILE"})
      if (variables.stored(slotOf(name)).exists())
        variables.changeAttributes(slotOf(name), kReadonly);
    break;
  case ShellOption::Emacs: options.set(ShellOption::Vi, is(ShellOption::Vi) && !on); break;
  case ShellOption::Vi: options.set(ShellOption::Emacs, is(ShellOption::Emacs) && !on); break;
  case ShellOption::ExtDebug:
    options.set(ShellOption::FuncTrace, on);
    options.set(ShellOption::ErrTrace, on);
    break;
  default: break;
  }
  if (variables.stored(slots::kShellOptions).is(kExported) || variables.stored(slots::kBashOptions).is(kExported))
    variables.forgetEnvironment();
  updateCareful();
}

// `POSIXLY_CORRECT=1 command` must leave the options that go with that mode as they were.
void Shell::followPosixlyCorrect(bool isSet, bool isTemporary) {
  if (is(ShellOption::Posix) == isSet)
    return;
  const std::optional<ShellOptions> before = isSet ? options : optionsBeforePosix_;
  setOption(ShellOption::Posix, isSet);
  if (isSet && isTemporary) {
    optionsBeforePosix_ = before;
  } else if (!isSet && before) {
    for (const ShellOption option :
         {ShellOption::ExpandAliases, ShellOption::ShiftVerbose, ShellOption::InheritErrExit})
      setOption(option, (*before)[option]);
  }
}

void Shell::setAlias(std::string_view name, std::string_view text) {
  Ref<Aliases> &aliases = settings.edit().aliases;
  if (!aliases)
    aliases = makeRef<Aliases>();
  aliases.edit().set(name, text);
  if (is(ShellOption::ExpandAliases))
    noteParsingChanged();
}

ParseSettings Shell::parseSettings() const {
  const bool hasAliases = is(ShellOption::ExpandAliases) && settings->aliases && !settings->aliases->entries.empty();
  return {hasAliases ? settings->aliases.get() : nullptr, is(ShellOption::ExtGlob), is(ShellOption::Posix), utf8};
}

} // namespace vshvm
