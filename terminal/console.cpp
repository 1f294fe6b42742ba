#include "terminal/console.h"

namespace vshvm {
namespace {

using Outcome = LineEditor::Outcome;

constexpr std::string_view kPasteModeOn = "\33[?2004h", kPasteModeOff = "\33[?2004l";
constexpr size_t kLongestPrompt = 4096, kMostRemembered = 1000;

void remember(std::vector<std::string> &history, const std::string &line) {
  if (line.empty() || (!history.empty() && history.back() == line))
    return;
  if (history.size() == kMostRemembered)
    history.erase(history.begin());
  history.push_back(line);
}

} // namespace

void Console::show(std::string_view bytes) {
  std::string translated;
  translated.reserve(bytes.size() + bytes.size() / 8);
  for (const char c : bytes)
    translated.append(c == '\n', '\r') += c;
  if (!bytes.empty())
    send_(translated);
}

void Console::noteUnfinishedLine(std::string_view bytes) {
  isInLine_ = !bytes.ends_with('\n');
  if (const size_t end = bytes.find_last_of("\r\n"); end != kNotFound) {
    unfinishedLine_.clear();
    bytes.remove_prefix(end + 1);
  }
  unfinishedLine_ += bytes.substr(0, kLongestPrompt - unfinishedLine_.size());
}

void Console::showOutput(std::string_view bytes) {
  leaveAbandonedLine();
  if (editor_ && !std::exchange(isEditorHidden_, true)) {
    show(editor_->takeOutputAndHide());
    waker_.wake(); // Whoever waits for keys draws it again.
  }
  noteUnfinishedLine(bytes);
  show(bytes);
}

void Console::beginCommand(std::string_view prompt, LineEditor::Completer completer) {
  leaveAbandonedLine();
  editor_.emplace(prompt, commandHistory, std::move(completer), keyboard_.size().columns);
  // Drawing the prompt would erase an unfinished line. A row of spaces wraps only if there really is one.
  if (std::exchange(isInLine_, false))
    show(std::string(keyboard_.size().columns, ' ') + "\r\33[K");
  show(kPasteModeOn);
}

Outcome Console::takeKeys() {
  if (std::exchange(isEditorHidden_, false) && std::exchange(isInLine_, false))
    show("\n");
  editor_->resize(keyboard_.size().columns);
  Outcome outcome = Outcome::Editing;
  while (outcome == Outcome::Editing) {
    // While a program runs, the keys that stand for signals are the kernel's.
    const std::optional<char> byte = reader_ ? keyboard_.takeUnlessSignalWaits() : keyboard_.take();
    if (!byte)
      break;
    // A terminal that sends CRLF has pressed one key.
    const bool isSameKey = std::exchange(followsReturn_, *byte == '\r') && *byte == '\n';
    if (const std::optional<std::string> key = isSameKey ? std::nullopt : decoder_.feed(*byte))
      outcome = editor_->press(*key);
  }
  show(editor_->takeOutput());
  return outcome;
}

std::string Console::endLine() {
  std::string line = editor_->line();
  editor_.reset();
  unfinishedLine_.clear();
  reader_ = 0;
  isEditorHidden_ = isAbandoned_ = false;
  return line;
}

std::string Console::endCommand() {
  show(kPasteModeOff);
  return endLine();
}

// It stays on the screen, and output goes on from its end.
void Console::leaveAbandonedLine() {
  if (!isAbandoned_)
    return;
  if (isEditorHidden_)
    return void(endLine());
  editor_->moveToEnd();
  show(editor_->takeOutput());
  const std::string prompt = unfinishedLine_;
  noteUnfinishedLine(prompt + endLine());
}

TerminalDevice::Edited Console::editForProgram(const TerminalDevice::LineRequest &request, std::string &line) {
  using Edited = TerminalDevice::Edited;
  if (editor_ && !reader_) // The shell is prompting.
    return Edited::Declined;
  if (reader_ != request.reader)
    abandonProgramLine();
  leaveAbandonedLine();
  const bool isForShell = request.program.empty();
  std::vector<std::string> &history = isForShell ? commandHistory : programHistories_[std::string(request.program)];
  if (!editor_) {
    // What a program reads without prompting is data.
    if (unfinishedLine_.size() == kLongestPrompt || (unfinishedLine_.empty() && !isForShell))
      return Edited::Declined;
    if (!keyboard_.hasBytes() && request.offered.empty())
      return Edited::NotYet;
    reader_ = request.reader;
    editor_.emplace(unfinishedLine_, history, nullptr, keyboard_.size().columns);
    editor_->continueAfterPrompt(request.offered);
  }
  const Outcome outcome = takeKeys();
  if (outcome == Outcome::Editing)
    return Edited::NotYet;
  line = endLine();
  isInLine_ = outcome != Outcome::Entered;
  if (!isForShell)
    remember(history, line);
  line.append(outcome == Outcome::Entered, '\n');
  return Edited::Done;
}

} // namespace vshvm
