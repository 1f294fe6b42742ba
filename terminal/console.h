// What the person at a terminal sees and types: output, and below it the one line that is being edited, which is for
// the shell or for a program. It is used only on the thread that runs the terminal.
#pragma once

#include "terminal/line_editor.h"
#include "text/key_decoder.h"
#include "vm/kernel/terminal.h"

#include <map>

namespace vshvm {

class Console {
public:
  Console(Keyboard &keyboard, Waker &waker, std::function<void(std::string_view)> send)
      : keyboard_(keyboard), waker_(waker), send_(std::move(send)) {}

  // What commands write. It goes above a line that is being edited.
  void showOutput(std::string_view bytes);

  void beginCommand(std::string_view prompt, LineEditor::Completer completer);
  // Edits with the keys that are waiting, and brings the screen up to date.
  LineEditor::Outcome takeKeys();
  std::string endCommand();

  // As TerminalDevice has them.
  TerminalDevice::Edited editForProgram(const TerminalDevice::LineRequest &request, std::string &line);
  void abandonProgramLine() noexcept { isAbandoned_ = reader_ != 0; }

  std::vector<std::string> commandHistory;

private:
  void show(std::string_view bytes);
  void noteUnfinishedLine(std::string_view bytes);
  void leaveAbandonedLine();
  std::string endLine();

  Keyboard &keyboard_;
  Waker &waker_;
  const std::function<void(std::string_view)> send_;
  KeyDecoder decoder_;
  std::optional<LineEditor> editor_;
  std::map<std::string, std::vector<std::string>> programHistories_;
  std::string unfinishedLine_; // Of the output, which to a program is its prompt. It is cut off if it is long.
  Pid reader_ = 0;             // The program that the editor works for, or 0.
  bool isInLine_ = false, isEditorHidden_ = false, isAbandoned_ = false, followsReturn_ = false;
};

} // namespace vshvm
