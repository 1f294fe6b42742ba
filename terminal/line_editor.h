// Edits one line with the usual Emacs keys. It is given keys and gives back what to show.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace vshvm {

struct Completions {
  size_t start = 0; // Of the text that they replace, which ends at the cursor.
  struct Choice {
    std::string text, label; // As it is typed, with a final space unless more may follow; and as it is listed.
  };
  std::vector<Choice> choices;
};

class LineEditor {
public:
  enum class Outcome : uint8_t { Editing, Entered, Interrupted, EndOfInput };
  // Gets the line up to the cursor. Without one, Tab is text.
  using Completer = std::function<Completions(std::string_view)>;

  LineEditor(std::string_view prompt, const std::vector<std::string> &history, Completer completer, unsigned columns);

  // For a prompt that is on the screen already. The line starts as `text`.
  void continueAfterPrompt(std::string_view text);
  Outcome press(std::string_view key);
  void moveToEnd();
  // What takes the line off the screen, so that something else can be written.
  std::string takeOutputAndHide();
  void resize(unsigned columns);
  // What brings the screen up to date.
  std::string takeOutput();
  const std::string &line() const { return line_; }

private:
  bool pressInPaste(std::string_view key);
  bool pressInSearch(std::string_view key);
  bool pressToMove(std::string_view key);
  bool pressToChange(std::string_view key);
  void search(size_t from);
  void recall(size_t index);
  void insertLastWord(bool isRepeated);
  void complete(bool isRepeated);
  void list(const std::vector<Completions::Choice> &choices);
  void insert(std::string_view text);
  void cut(size_t other);
  // These two pass over the marks that share a character's cells.
  size_t previousCharacter() const;
  size_t nextCharacter() const;
  size_t previousWord(bool (*isInWord)(char)) const;
  size_t nextWord() const;
  void returnToStart();
  void hide();
  void draw();
  void leaveLine(std::string_view mark);

  std::string prompt_; // Its last line. Earlier ones are shown once.
  const std::vector<std::string> &history_;
  const Completer completer_;
  size_t columns_;
  std::string line_, draft_, cut_, lastKey_, output_;
  size_t cursor_ = 0;
  size_t recalled_;                      // A place in the history, or its size.
  size_t wordSource_ = 0, wordSize_ = 0; // Of the last word that was fetched from the history.
  std::optional<std::string> query_;
  bool searchFailed_ = false, isPasting_ = false;
  bool isStale_ = true, isShown_ = false;
  size_t cursorRow_ = 0, cursorColumn_ = 0; // On the screen, from the start of the prompt.
  std::string shownPrompt_, shownHead_;     // What the screen has before the cursor.
  std::string shownBelow_;                  // The lines after the cursor's, from the newline.
  size_t shownColumns_ = 0;                 // The width that they were drawn for.
  // Since it was drawn. The terminal is asked what it is, and nothing is drawn until that or another key comes.
  bool isResized_ = false, awaitsAnswer_ = false;
  bool isXtermJs_ = false;
};

} // namespace vshvm
