#include "terminal/line_editor.h"

#include "text/strings.h"
#include "text/utf8.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace vshvm {
namespace {

constexpr size_t kLongestLine = size_t{1} << 20, kMostListed = 300;
constexpr std::string_view kPasteStart = "\33[200~", kPasteEnd = "\33[201~";
// The secondary device attributes.
constexpr std::string_view kAskIdentity = "\33[>c", kIdentityStart = "\33[>", kXtermJsIdentity = "\33[>0;276;0c";
// A terminal stays in its last column until more comes. A space makes it wrap now, and keeps the rows one line.
constexpr std::string_view kWrapNow = " \r";
constexpr size_t kTabWidth = 8;

bool isControl(std::string_view key, char letter) { return key.size() == 1 && key[0] == (letter & 31); }
bool isAnyOf(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}
bool isText(std::string_view key) { return !isAscii(key[0]) || isPrintable(key[0]); }
bool isErase(std::string_view key) { return key == "\x7f" || key == "\b"; }
bool isWordByte(char c) { return isAlnum(c) || !isAscii(c); }

// Negative if it cannot be shown. What the tables do not know in the blocks for emoji is a newer one.
int cellsOf(char32_t code) {
  const int width = displayWidth(code);
  const bool isAmongEmoji = (code >= 0x1f680 && code <= 0x1f6ff) || (code >= 0x1fa70 && code <= 0x1faff);
  return width < 0 && isAmongEmoji ? 2 : width;
}

bool isMark(Character character) { return character.code != 0 && displayWidth(character.code) == 0; }

// Of the first character, with the accents, joiners and variation selectors after it, which share its cells.
size_t lengthWithMarks(std::string_view text) {
  size_t length = text.empty() ? 0 : decodeUtf8(text).length;
  while (length < text.size() && isMark(decodeUtf8(text, length)))
    length += decodeUtf8(text, length).length;
  return length;
}

// The length of the escape sequence at the start of a prompt's text, which takes no room.
size_t escapeLength(std::string_view text) {
  if (text.starts_with("\33]"))
    return std::min({text.find('\a'), std::min(text.find("\33\\"), text.size()) + 1, text.size() - 1}) + 1;
  if (!text.starts_with("\33["))
    return std::min<size_t>(2, text.size());
  const auto final = std::find_if(text.begin() + 2, text.end(), [](char c) { return c >= '@'; });
  return std::min<size_t>(final - text.begin() + 1, text.size());
}

// Writes text, and follows the cursor as a terminal would move it.
struct Pen {
  void write(std::string_view text, bool obeysEscapes) {
    while (!text.empty()) {
      const Character next = decodeUtf8(text);
      const size_t ownLength = cellsOf(next.code) < 0 ? next.length : lengthWithMarks(text);
      const size_t length = obeysEscapes && text[0] == '\33' ? escapeLength(text) : ownLength;
      if (text[0] == '\n') {
        newRow();
      } else if (text[0] == '\t') {
        do
          put(" ", 1);
        while (column % kTabWidth != 0);
      } else if (obeysEscapes && cellsOf(next.code) < 0) {
        out += text.substr(0, length);
      } else if (cellsOf(next.code) < 0) {
        put("^", 1);
        put(next.code < ' ' ? std::string(1, static_cast<char>(next.code + '@')) : "?", 1);
      } else {
        put(text.substr(0, length), cellsOf(next.code));
      }
      text.remove_prefix(length);
    }
  }
  void put(std::string_view character, size_t width) {
    if (column + width > columns) {
      ++row;
      column = 0;
    }
    out += character;
    if ((column += width) == columns) {
      out += kWrapNow;
      ++row;
      column = 0;
    }
  }
  void newRow() {
    out += '\n';
    ++row;
    column = 0;
  }

  std::string &out;
  size_t columns;
  size_t row = 0, column = 0;
};

// The row and the column.
std::pair<size_t, size_t> placeAfter(std::string_view prompt, std::string_view text, size_t columns) {
  std::string unused;
  Pen pen{unused, columns};
  pen.write(prompt, true);
  pen.write(text, false);
  return {pen.row, pen.column};
}

void moveCursor(std::string &out, size_t count, char direction) {
  if (count > 0)
    out.append("\33[").append(std::to_string(count)) += direction;
}

} // namespace

LineEditor::LineEditor(std::string_view prompt, const std::vector<std::string> &history, Completer completer,
                       unsigned columns)
    : prompt_(prompt.substr(prompt.rfind('\n') + 1)), history_(history), completer_(std::move(completer)),
      columns_(std::max(columns, 4U)), output_(prompt.substr(0, prompt.size() - prompt_.size())),
      recalled_(history.size()) {}

void LineEditor::continueAfterPrompt(std::string_view text) {
  shownPrompt_ = prompt_;
  std::tie(cursorRow_, cursorColumn_) = placeAfter(prompt_, "", columns_);
  if (cursorRow_ > 0 && cursorColumn_ == 0)
    output_ += kWrapNow;
  isShown_ = true;
  isStale_ = false;
  insert(text);
}

// At a new width, most terminals wrap everything anew. xterm.js leaves the cursor's line as it was, and may have shown
// it at any width since. But there a backspace can go up through wrapped rows and no further, so none need be counted.
void LineEditor::returnToStart() {
  constexpr size_t kMostRows = 200; // On a screen.
  if (!isResized_) {
    moveCursor(output_, cursorRow_, 'A');
  } else if (isXtermJs_) {
    const size_t newlines = std::count(shownHead_.begin(), shownHead_.end(), '\n');
    // It also moves the cursor by the rows that lines below it gain or lose.
    const size_t before = placeAfter("", shownBelow_, shownColumns_).first,
                 now = placeAfter("", shownBelow_, columns_).first;
    moveCursor(output_, std::max(before, now) - std::min(before, now), now > before ? 'A' : 'B');
    output_ += "\33[?45h";
    for (size_t line = 0; line <= std::min(newlines, kMostRows); ++line) {
      moveCursor(output_, line > 0, 'A');
      for (size_t row = 0; row < kMostRows; ++row)
        output_ += "\r\b";
    }
    output_ += "\33[?45l";
  } else {
    moveCursor(output_, placeAfter(shownPrompt_, shownHead_, columns_).first, 'A');
  }
}

void LineEditor::hide() {
  isStale_ = true;
  if (std::exchange(isShown_, false)) {
    returnToStart();
    output_ += "\r\33[J";
  }
  isResized_ = awaitsAnswer_ = false;
}

std::string LineEditor::takeOutputAndHide() {
  hide();
  return std::exchange(output_, {});
}

void LineEditor::resize(unsigned columns) {
  if (columns_ == std::max(columns, 4U))
    return;
  columns_ = std::max(columns, 4U);
  isStale_ = true;
  isResized_ = isShown_;
  const bool mayHaveWrapped =
      cursorRow_ > 0 || !shownBelow_.empty() || placeAfter(shownPrompt_, shownHead_, columns_).first > 0;
  if (isShown_ && mayHaveWrapped && !isXtermJs_ && !std::exchange(awaitsAnswer_, true))
    output_ += kAskIdentity;
}

void LineEditor::draw() {
  hide();
  isShown_ = true;
  Pen pen{output_, columns_};
  const std::string search = searchFailed_ ? "(failed reverse-i-search)`" : "(reverse-i-search)`";
  shownPrompt_ = query_ ? search + *query_ + "': " : prompt_;
  shownHead_ = line_.substr(0, cursor_);
  shownBelow_ = line_.substr(std::min(line_.find('\n', cursor_), line_.size()));
  shownColumns_ = columns_;
  pen.write(shownPrompt_, true);
  pen.write(shownHead_, false);
  cursorRow_ = pen.row;
  cursorColumn_ = pen.column;
  if (cursor_ < line_.size()) {
    pen.write(std::string_view(line_).substr(cursor_), false);
    moveCursor(output_, pen.row - cursorRow_, 'A');
    moveCursor(output_ += '\r', cursorColumn_, 'C');
  }
  isStale_ = false;
}

std::string LineEditor::takeOutput() {
  if (isStale_ && !awaitsAnswer_)
    draw();
  return std::exchange(output_, {});
}

void LineEditor::moveToEnd() {
  isStale_ |= std::exchange(cursor_, line_.size()) != line_.size();
  awaitsAnswer_ = false;
}

void LineEditor::leaveLine(std::string_view mark) {
  const size_t cursor = cursor_;
  moveToEnd();
  if (isStale_)
    draw();
  output_.append(mark) += '\n';
  cursor_ = cursor;
  isShown_ = isStale_ = false;
}

void LineEditor::insert(std::string_view text) {
  if (line_.size() + text.size() > kLongestLine)
    return void(output_ += '\a');
  // Plain typing at the end is only echoed.
  if (!isStale_ && cursor_ == line_.size() && (text.empty() || !isMark(decodeUtf8(text)))) {
    shownHead_ += text;
    Pen pen{output_, columns_, cursorRow_, cursorColumn_};
    pen.write(text, false);
    cursorRow_ = pen.row;
    cursorColumn_ = pen.column;
  } else {
    isStale_ = true;
  }
  line_.insert(cursor_, text);
  cursor_ += text.size();
}

void LineEditor::cut(size_t other) {
  const size_t start = std::min(cursor_, other), size = std::max(cursor_, other) - start;
  cut_ = size ? line_.substr(start, size) : cut_;
  line_.erase(cursor_ = start, size);
}

size_t LineEditor::previousCharacter() const {
  size_t place = cursor_;
  for (bool goesOn = true; goesOn && place > 0;) {
    const Character last = decodeUtf8Before(line_, place);
    place -= last.length;
    goesOn = isMark(last);
  }
  return place;
}

size_t LineEditor::nextCharacter() const { return cursor_ + lengthWithMarks(std::string_view(line_).substr(cursor_)); }

size_t LineEditor::previousWord(bool (*isInWord)(char)) const {
  size_t place = cursor_;
  for (const bool skipsWord : {false, true})
    while (place > 0 && isInWord(line_[place - 1]) == skipsWord)
      --place;
  return place;
}

size_t LineEditor::nextWord() const {
  size_t place = cursor_;
  for (const bool skipsWord : {false, true})
    while (place < line_.size() && isWordByte(line_[place]) == skipsWord)
      ++place;
  return place;
}

void LineEditor::recall(size_t index) {
  if (index > history_.size())
    return;
  if (recalled_ == history_.size())
    draft_ = line_;
  recalled_ = index;
  line_ = index == history_.size() ? draft_ : history_[index];
  cursor_ = line_.size();
}

// Backwards, among the entries before `from`.
void LineEditor::search(size_t from) {
  for (size_t index = std::min(from, history_.size()); index > 0 && !query_->empty(); --index) {
    if (const size_t place = history_[index - 1].rfind(*query_); place != kNotFound) {
      recall(index - 1);
      cursor_ = place;
      searchFailed_ = false;
      return;
    }
  }
  searchFailed_ = !query_->empty();
}

bool LineEditor::pressInSearch(std::string_view key) {
  if (!query_)
    return false;
  isStale_ = true;
  if (isText(key)) {
    *query_ += key;
    search(recalled_ + 1);
  } else if (isErase(key)) {
    query_->resize(query_->empty() ? 0 : query_->size() - decodeUtf8Before(*query_, query_->size()).length);
    search(history_.size());
  } else if (isControl(key, 'R')) {
    search(recalled_);
  } else {
    query_.reset();
    if (isControl(key, 'G'))
      recall(history_.size());
    return false;
  }
  return true;
}

// What is pasted is only inserted, so that a newline in it runs nothing.
bool LineEditor::pressInPaste(std::string_view key) {
  if (key == kPasteStart || key == kPasteEnd)
    return isPasting_ = key == kPasteStart, true;
  if (!isPasting_ || isControl(key, 'C'))
    return false;
  if (isText(key) || key == "\t" || key == "\r" || (key == "\n" && lastKey_ != "\r"))
    insert(key == "\r" ? "\n" : key);
  return true;
}

bool LineEditor::pressToMove(std::string_view key) {
  if (isControl(key, 'A') || isAnyOf(key, {"\33[H", "\33[1~", "\33[7~"}))
    cursor_ = 0;
  else if (isControl(key, 'E') || isAnyOf(key, {"\33[F", "\33[4~", "\33[8~"}))
    cursor_ = line_.size();
  else if (isControl(key, 'B') || key == "\33[D")
    cursor_ = previousCharacter();
  else if (isControl(key, 'F') || key == "\33[C")
    cursor_ = nextCharacter();
  else if (isAnyOf(key, {"\33b", "\33[1;5D", "\33[1;3D"}))
    cursor_ = previousWord(isWordByte);
  else if (isAnyOf(key, {"\33f", "\33[1;5C", "\33[1;3C"}))
    cursor_ = nextWord();
  else if (isControl(key, 'P') || key == "\33[A")
    recall(recalled_ - 1);
  else if (isControl(key, 'N') || key == "\33[B")
    recall(recalled_ + 1);
  else
    return false;
  return true;
}

bool LineEditor::pressToChange(std::string_view key) {
  if (isErase(key)) {
    const size_t end = std::exchange(cursor_, previousCharacter());
    line_.erase(cursor_, end - cursor_);
  } else if (isControl(key, 'D') || key == "\33[3~") {
    line_.erase(cursor_, nextCharacter() - cursor_);
  } else if (isControl(key, 'K') || isControl(key, 'U')) {
    cut(isControl(key, 'K') ? line_.size() : 0);
  } else if (isControl(key, 'W')) {
    cut(previousWord([](char c) { return !isSpace(c); }));
  } else if (key == "\33\x7f" || key == "\33d") {
    cut(key == "\33d" ? nextWord() : previousWord(isWordByte));
  } else if (isControl(key, 'Y')) {
    insert(cut_);
  } else if (isControl(key, 'T') && previousCharacter() + nextCharacter() > 0) {
    cursor_ = cursor_ == line_.size() ? previousCharacter() : cursor_;
    const size_t end = nextCharacter();
    std::rotate(&line_[previousCharacter()], &line_[cursor_], &line_[end]);
    cursor_ = end;
  } else if (key == "\33." || key == "\33_") {
    insertLastWord(key == lastKey_);
  } else if (isControl(key, 'R')) {
    query_.emplace();
    searchFailed_ = false;
  } else if (isControl(key, 'L')) {
    output_ += "\33[H\33[2J";
    isShown_ = false;
  } else {
    return false;
  }
  return true;
}

void LineEditor::insertLastWord(bool isRepeated) {
  wordSource_ = isRepeated ? wordSource_ : history_.size();
  if (wordSource_ == 0)
    return;
  if (isRepeated)
    line_.erase(cursor_ -= wordSize_, wordSize_);
  const std::string_view entry = trim(history_[--wordSource_]);
  const size_t before = cursor_;
  isStale_ = true;
  insert(entry.substr(entry.find_last_of(" \t\n") + 1));
  wordSize_ = cursor_ - before;
}

void LineEditor::list(const std::vector<Completions::Choice> &choices) {
  leaveLine("");
  const size_t count = std::min(choices.size(), kMostListed);
  size_t width = 0;
  for (size_t i = 0; i < count; ++i)
    width = std::max(width, displayWidth(choices[i].label) + 2);
  const size_t across = std::max<size_t>((columns_ - 1) / width, 1), rows = (count + across - 1) / across;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = row; i < count; i += rows) {
      Pen pen{output_, SIZE_MAX};
      pen.write(choices[i].label, false);
      output_.append(i + rows < count ? width - std::min(pen.column, width - 1) : 0, ' ');
    }
    output_ += '\n';
  }
  if (count < choices.size())
    output_ += "... and " + std::to_string(choices.size() - count) + " more\n";
  isStale_ = true;
}

void LineEditor::complete(bool isRepeated) {
  const Completions found = completer_(std::string_view(line_).substr(0, cursor_));
  std::string_view common = found.choices.empty() ? std::string_view() : found.choices[0].text;
  for (const Completions::Choice &choice : found.choices)
    common = common.substr(
        0, std::mismatch(common.begin(), common.end(), choice.text.begin(), choice.text.end()).first - common.begin());
  common.remove_suffix(incompleteSuffixLength(common));
  common.remove_suffix(found.choices.size() > 1 && common.ends_with('\\'));
  if (common.size() > cursor_ - found.start) {
    line_.replace(found.start, cursor_ - found.start, common);
    cursor_ = found.start + common.size();
    isStale_ = true;
  } else if (isRepeated && found.choices.size() > 1) {
    list(found.choices);
  } else {
    output_ += '\a';
  }
}

LineEditor::Outcome LineEditor::press(std::string_view key) {
  Outcome outcome = Outcome::Editing;
  awaitsAnswer_ = false;
  if (key.starts_with(kIdentityStart)) {
    isXtermJs_ = key == kXtermJsIdentity;
    return outcome;
  }
  if (pressInPaste(key) || pressInSearch(key)) {
  } else if (isText(key) || (key == "\t" && !completer_)) {
    insert(key);
  } else if (key == "\r" || key == "\n" || isControl(key, 'C')) {
    outcome = isControl(key, 'C') ? Outcome::Interrupted : Outcome::Entered;
    leaveLine(outcome == Outcome::Interrupted ? "^C" : "");
  } else if (isControl(key, 'D') && line_.empty()) {
    outcome = Outcome::EndOfInput;
  } else if (key == "\t") {
    complete(key == lastKey_);
  } else if (pressToMove(key) || pressToChange(key)) {
    isStale_ = true;
  }
  lastKey_ = key;
  return outcome;
}

} // namespace vshvm
