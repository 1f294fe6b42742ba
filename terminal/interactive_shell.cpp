#include "terminal/interactive_shell.h"

#include "base/overdraft.h"
#include "terminal/completion.h"
#include "vm/shell/environment.h"
#include "vm/shell/expansion.h"
#include "vm/shell/history.h"
#include "vm/shell/history_expansion.h"

namespace vshvm {
namespace {

constexpr std::string_view kFirstPrompt = R"(\[\e[1;32m\]\u@\h\[\e[0m\]:\[\e[1;34m\]\w\[\e[0m\]\$ )",
                           kSecondPrompt = "> ";
constexpr size_t kMostRecalled = 2000, kLongestRecalled = size_t{64} << 10;
constexpr int64_t kUsualEndsIgnored = 10;
constexpr Nanoseconds kJobTime = 20'000'000;

void setDefault(Shell &shell, std::string_view name, std::string_view value) {
  if (!shell.variables.stored(shell.slotOf(name)).hasValue())
    shell.variables.assign(shell.slotOf(name), Value(value));
}

std::string promptIn(Shell &shell, std::string_view name) {
  return std::string(std::string_view(expandPromptQuietly(shell, shell.slotOf(name))).substr(0, kLongestRecalled));
}

// Replaces `!!` and its kin, and shows the result. Returns whether to run it. After a mistake it is empty.
bool expandTyped(Shell &shell, std::string &text) {
  if (!shell.is(ShellOption::HistExpand))
    return true;
  const ExpandedHistory expanded = expandHistory(shell, text);
  if (!expanded.error.empty()) {
    shell.report(expanded.error);
    text.clear();
    return false;
  }
  if (!expanded.changedLines.empty()) {
    text = expanded.text;
    shell.proc.printError(expanded.changedLines);
  }
  return !expanded.onlyPrints;
}

} // namespace

class InteractiveShell::Device final : public TerminalDevice {
public:
  Device(Keyboard &keyboard, SessionOutput &output, Console &console)
      : TerminalDevice(keyboard), output_(output), console_(console) {}
  ~Device() { abandonLine(); }

  Error write(Process &proc, std::string_view bytes) override { return output_.write(proc, kStdout, bytes); }
  void show(std::string_view bytes) override { output_.hold(bytes); }
  void abandonLine() noexcept override { console_.abandonProgramLine(); }

private:
  Edited editLine(const LineRequest &request, std::string &line) override {
    output_.flushOnHost(); // The prompt.
    return console_.editForProgram(request, line);
  }

  SessionOutput &output_;
  Console &console_;
};

InteractiveShell::InteractiveShell(SessionState &session, const TerminalOptions &options, Keyboard &keyboard,
                                   Console &console)
    : session_(session), options_(options), keyboard_(keyboard), console_(console),
      execOptions_{.limits = options.limits} {
  execOptions_.onStdout = execOptions_.onStderr = [&](std::string_view bytes) {
    console.showOutput(bytes);
    return true;
  };
}

void InteractiveShell::hangUp() noexcept {
  const std::lock_guard lock(mutex_);
  isHungUp_ = true;
  if (running_)
    running_->cancel();
  session_.world->machine.waker->wake();
}

ExecResult InteractiveShell::call(const RunningCall::Request &request) {
  Device device(keyboard_, session_.output, console_);
  RunningCall::Request attached = request;
  attached.terminal = &device;
  RunningCall running(session_, attached, execOptions_);
  const auto publish = [&](RunningCall *current) {
    const std::lock_guard lock(mutex_);
    running_ = current;
  };
  publish(&running);
  if (isHungUp_)
    running.cancel();
  running.runFor(kForever);
  publish(nullptr);
  return running.finish();
}

ExecResult InteractiveShell::step(llvm::function_ref<void(Shell &)> action) {
  const auto body = [&] {
    Shell &shell = session_.shell();
    std::optional<CallLocals> &locals = session_.interactiveLocals();
    struct Saver {
      Shell &shell;
      std::optional<CallLocals> &locals;
      bool isSettled = false;
      ~Saver() {
        const Overdraft overdraft(shell.proc.meter());
        if (isSettled)
          locals.emplace(shell);
        shell.settings.edit().isInteractive = false;
      }
    } saver{shell, locals};
    {
      // Even with its memory full, the shell must get as far as the command that frees some.
      const Overdraft overdraft(shell.proc.meter());
      shell.begin("bash", {}, 's', false);
      shell.settings.edit().isInteractive = true;
      if (locals) {
        locals->restore(shell);
      } else {
        for (const ShellOption option :
             {ShellOption::ExpandAliases, ShellOption::Emacs, ShellOption::HistExpand, ShellOption::Monitor})
          shell.setOption(option, true);
      }
      saver.isSettled = true;
    }
    action(shell);
  };
  return call({.action = body});
}

// `commands` returns true if the shell is to exit.
void InteractiveShell::runCommands(llvm::function_ref<bool(Shell &)> commands) {
  bool goesOn = false, exits = false;
  const ExecResult result = step([&](Shell &shell) {
    goesOn = !commands(shell);
    const bool warns = !goesOn && hasStoppedJobs(shell) && !hasWarnedOfJobs_;
    hasWarnedOfJobs_ = warns;
    if (goesOn)
      return;
    shell.proc.printError("exit\n", warns ? "There are stopped jobs.\n" : "");
    goesOn = warns;
    exits = !warns;
    if (exits)
      shell.proc.exit(shell.ending.finish());
  });
  if (goesOn)
    return;
  const bool wasInterrupted = result.limit.empty() && result.status == 128 + kSigInt && !exits;
  if (result.limit.empty() && !wasInterrupted) {
    exitStatus = result.status;
    session_.betweenCalls([&](HostTenant &) { session_.interactiveLocals().reset(); });
    return;
  }
  if (wasInterrupted)
    execOptions_.onStdout("\n");
  setStatus(result.status);
}

void InteractiveShell::setStatus(int status) {
  step([&](Shell &shell) { shell.setStatus(status); });
}

void InteractiveShell::start() {
  runCommands([&](Shell &shell) {
    setDefault(shell, "PS1", kFirstPrompt);
    setDefault(shell, "PS2", kSecondPrompt);
    if (!shell.variables.stored(slots::kTerm).is(kExported))
      importVariable(shell, "TERM", "xterm-256color");
    if (shell.settings->history.empty())
      for (const std::string &command : options_.history)
        shell.settings.edit().history.emplace_back(command);
    if (!options_.startup.empty())
      shell.runFile(options_.startupName, options_.startup, {});
    return std::exchange(shell.unwind, Unwind::None) == Unwind::Exit;
  });
}

std::string InteractiveShell::prompt(std::vector<std::string> &history) {
  std::string text = "$ "; // If the real one cannot be had.
  step([&](Shell &shell) {
    const Vector<Value> &entries = shell.settings->history;
    history.clear();
    for (size_t i = entries.size() - std::min(entries.size(), kMostRecalled); i < entries.size(); ++i)
      if (entries[i].view().size() <= kLongestRecalled)
        history.emplace_back(entries[i].view());
    shell.jobs.announce();
    noteTerminalSize(shell);
    if (const String commands = shell.variables.textOf(shell.slotOf("PROMPT_COMMAND")); !commands.empty()) {
      const Override status(shell.status), simple(shell.simpleStatus);
      runTyped(shell, {.text = commands, .label = "PROMPT_COMMAND", .isCached = true});
    }
    text = promptIn(shell, "PS1");
  });
  return text;
}

std::optional<std::string> InteractiveShell::promptForMore(std::string_view text) {
  std::optional<std::string> more;
  step([&](Shell &shell) {
    for (std::string_view rest = text; !rest.empty() && !more;) {
      if (const std::optional<size_t> length = completeCommandLength(rest, shell.parseSettings()))
        rest.remove_prefix(std::clamp<size_t>(*length, 1, rest.size()));
      else
        more = promptIn(shell, "PS2");
    }
  });
  return more;
}

Completions InteractiveShell::complete(std::string_view line) {
  Completions found{line.size()};
  step([&](Shell &shell) { found = completeLine(shell, line); });
  return found;
}

void InteractiveShell::enter(std::string_view typed) {
  std::string text(typed);
  std::string_view entry;
  bool isNew = false, runs = text.find_first_of("!^") == kNotFound; // Even if the memory is too full for this step.
  if (!trim(typed).empty())
    endsIgnored_ = 0;
  step([&](Shell &shell) {
    noteTerminalSize(shell);
    runs = expandTyped(shell, text);
    entry = std::string_view(text).substr(0, text.find_last_not_of('\n') + 1);
    const Vector<Value> &history = shell.settings->history;
    // As with HISTCONTROL=ignoreboth: a leading space keeps a command out of the history.
    isNew =
        !entry.starts_with(' ') && (history.empty() || history.back().view() != entry) && addToHistory(shell, entry);
    shell.settings.edit().endsHistory = isNew;
  });
  if (isNew && options_.onEnter)
    options_.onEnter(entry);
  if (runs)
    runCommands([&](Shell &shell) { return runTyped(shell, {.text = text}); });
}

void InteractiveShell::endInput() {
  int64_t mostIgnored = 0;
  step([&](Shell &shell) {
    const String count = shell.variables.textOf(slots::kIgnoreEof);
    if (shell.is(ShellOption::IgnoreEof))
      mostIgnored = !count.empty() && isAllDigits(count) ? parseInteger(count).value_or(INT64_MAX) : kUsualEndsIgnored;
  });
  if (endsIgnored_++ < mostIgnored)
    console_.showOutput("Use \"exit\" to leave the shell.\n");
  else
    enter(" builtin exit");
}

bool InteractiveShell::runJobs() {
  bool hasJobs = false;
  session_.asHost([&] { hasJobs = session_.kernel.hasJobs(); });
  if (hasJobs)
    call({.polls = kJobTime, .endsPoll = [&] { return keyboard_.hasBytes(); }});
  return hasJobs;
}

} // namespace vshvm
