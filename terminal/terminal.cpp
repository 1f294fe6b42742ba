// The loop that reads a command and runs it.
#include "terminal/interactive_shell.h"
#include "text/key_decoder.h"

namespace vshvm {
namespace {

constexpr std::string_view kPasteModeOn = "\33[?2004h", kPasteModeOff = "\33[?2004l";
constexpr Nanoseconds kJobInterval = 10'000'000;
constexpr unsigned kLargestSize = 2000;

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
        shell(*session_, options_, keyboard, [this](std::string_view bytes) { return showOutput(bytes), true; }) {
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
  void show(std::string_view bytes) {
    std::string translated;
    translated.reserve(bytes.size() + bytes.size() / 8);
    for (const char c : bytes)
      translated.append(c == '\n', '\r') += c;
    if (!bytes.empty() && !options_.onOutput(translated))
      shell.hangUp();
  }

  // What a job writes goes above the line that is being edited.
  void showOutput(std::string_view bytes) {
    if (editor_ && !std::exchange(isEditorHidden_, true))
      show(editor_->takeOutputAndHide());
    isInLine_ = !bytes.ends_with('\n');
    show(bytes);
  }

  void refresh() {
    if (std::exchange(isEditorHidden_, false) && std::exchange(isInLine_, false))
      show("\n");
    editor_->resize(keyboard.size().columns);
    show(editor_->takeOutput());
  }

  LineEditor::Outcome edit(std::string_view prompt) {
    editor_.emplace(
        prompt, history_, [this](std::string_view line) { return shell.complete(line); }, keyboard.size().columns);
    // Drawing the prompt would erase an unfinished line. A row of spaces wraps only if there really is one.
    if (std::exchange(isInLine_, false))
      show(std::string(keyboard.size().columns, ' ') + "\r\33[K");
    show(kPasteModeOn);
    LineEditor::Outcome outcome = LineEditor::Outcome::Editing;
    while (outcome == LineEditor::Outcome::Editing && !shell.isHungUp()) {
      const uint64_t seen = waker_.count();
      if (const std::optional<char> byte = keyboard.take()) {
        // A terminal that sends CRLF has pressed one key.
        const bool isSameKey = std::exchange(followsReturn_, *byte == '\r') && *byte == '\n';
        if (const std::optional<std::string> key = isSameKey ? std::nullopt : decoder_.feed(*byte))
          outcome = editor_->press(*key);
        continue;
      }
      refresh();
      const bool hasJobs = shell.runJobs();
      if (!isEditorHidden_ && !keyboard.hasBytes() && !shell.isHungUp())
        waker_.sleep(seen, hasJobs ? kJobInterval : kForever);
    }
    show(editor_->takeOutput().append(kPasteModeOff));
    line_ = editor_->line();
    editor_.reset();
    return outcome;
  }

  void readAndRun() {
    if (options_.onPrompt)
      options_.onPrompt();
    std::string text;
    for (std::optional<std::string> prompt = shell.prompt(history_); prompt;) {
      const LineEditor::Outcome outcome = edit(*prompt);
      if (outcome == LineEditor::Outcome::Interrupted)
        return shell.setStatus(128 + kSigInt);
      if (outcome == LineEditor::Outcome::Editing)
        return;
      if (outcome == LineEditor::Outcome::EndOfInput) {
        show(text.empty() ? "" : "\n");
        return shell.enter(text.empty() ? " builtin exit" : text);
      }
      prompt = shell.promptForMore(text.append(line_) += '\n');
    }
    shell.enter(text);
  }

  const std::shared_ptr<SessionState> session_;
  const TerminalOptions options_;
  Waker &waker_;
  KeyDecoder decoder_;
  std::vector<std::string> history_;
  std::optional<LineEditor> editor_;
  std::string line_;
  bool isEditorHidden_ = false, isInLine_ = false, followsReturn_ = false;

public:
  Keyboard keyboard;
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
