// The loop that reads a command and runs it.
#include "terminal/interactive_shell.h"

namespace vshvm {
namespace {

constexpr Nanoseconds kJobInterval = 10'000'000;
constexpr unsigned kLargestSize = 2000;
// The mark of a secondary prompt. By it the web terminal knows that what is typed there is no command of its own.
constexpr std::string_view kCommandGoesOn = "\33]133;P;k=s\a";

// A terminal that does not know its size says 0.
TerminalSize sizeOf(unsigned columns, unsigned rows) {
  return {columns ? std::min(columns, kLargestSize) : TerminalSize().columns,
          rows ? std::min(rows, kLargestSize) : TerminalSize().rows};
}

} // namespace

class Terminal::State {
public:
  State(std::shared_ptr<SessionState> session, TerminalOptions given)
      : session_(std::move(session)), options_(std::move(given)), waker_(*session_->world->machine.waker),
        keyboard(session_->world->machine.waker, sizeOf(options_.columns, options_.rows)),
        console(keyboard, waker_, [this](std::string_view bytes) { send(bytes); }),
        shell(*session_, options_, keyboard, console) {
    if (!options_.onOutput)
      throw SandboxError("a terminal needs onOutput");
  }

  std::optional<int> run() {
    shell.start();
    if (options_.command && !shell.exitStatus)
      return shell.runOnce(*options_.command);
    while (!shell.exitStatus && !shell.isHungUp())
      readAndRun();
    return shell.exitStatus;
  }

private:
  void send(std::string_view bytes) {
    if (!options_.onOutput(bytes))
      shell.hangUp();
  }

  LineEditor::Outcome edit(std::string_view prompt) {
    console.beginCommand(prompt, [this](std::string_view line) { return shell.complete(line); });
    LineEditor::Outcome outcome = LineEditor::Outcome::Editing;
    while (!shell.isHungUp()) {
      const uint64_t seen = waker_.count();
      outcome = console.takeKeys();
      if (outcome != LineEditor::Outcome::Editing)
        break;
      const bool hasJobs = shell.runJobs();
      if (!keyboard.hasBytes() && !shell.isHungUp())
        waker_.sleep(seen, hasJobs ? kJobInterval : kForever);
    }
    line_ = console.endCommand();
    return outcome;
  }

  void readAndRun() {
    if (options_.onPrompt)
      options_.onPrompt();
    std::string text;
    for (std::optional<std::string> prompt = shell.prompt(console.commandHistory); prompt;) {
      if (!text.empty())
        send(kCommandGoesOn);
      const LineEditor::Outcome outcome = edit(*prompt);
      if (outcome == LineEditor::Outcome::Interrupted)
        return shell.setStatus(128 + kSigInt);
      if (outcome == LineEditor::Outcome::Editing)
        return;
      if (outcome == LineEditor::Outcome::EndOfInput) {
        if (text.empty())
          return shell.endInput();
        console.showOutput("\n");
        return shell.enter(text);
      }
      prompt = shell.promptForMore(text.append(line_) += '\n');
    }
    shell.enter(text);
  }

  const std::shared_ptr<SessionState> session_;
  const TerminalOptions options_;
  Waker &waker_;
  std::string line_;

public:
  Keyboard keyboard;
  Console console;
  InteractiveShell shell;
};

Terminal::Terminal(const Session &session, TerminalOptions options)
    : state_(std::make_unique<State>(session.state_, std::move(options))) {}
Terminal::~Terminal() = default;

std::optional<int> Terminal::run() { return state_->run(); }
bool Terminal::type(std::string_view bytes) { return state_->keyboard.type(bytes); }
void Terminal::resize(unsigned columns, unsigned rows) { state_->keyboard.resize(sizeOf(columns, rows)); }
void Terminal::hangUp() noexcept { state_->shell.hangUp(); }

} // namespace vshvm
