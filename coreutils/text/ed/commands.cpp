// Addresses, and the commands that change or show lines.
#include "coreutils/common/lines.h"
#include "coreutils/text/ed/editor.h"
#include "text/quote.h"

namespace vshvm::ed {
namespace {

constexpr std::string_view kInvalidAddress = "Invalid address";

} // namespace

char Editor::take() {
  const char next = peek();
  rest_.remove_prefix(!rest_.empty());
  return next;
}

bool Editor::take(char wanted) {
  const bool isNext = peek() == wanted;
  if (isNext)
    take();
  return isNext;
}

void Editor::skipBlanks() {
  while (peek() != '\n' && isSpace(peek()))
    take();
}

std::string_view Editor::takeLine() {
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
  return line;
}

// While the command ends in a backslash, the next line of input is more of it.
void Editor::takeContinuations(bool keepsNewlines) {
  const auto isContinued = [](std::string_view line) {
    return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1;
  };
  std::string_view line = rest_.substr(0, rest_.find('\n'));
  if (!isContinued(line))
    return;
  String whole;
  while (isContinued(line)) {
    append(whole, line.substr(0, line.size() - 1), keepsNewlines ? "\n" : "");
    if (!readLine(line))
      fail("Unexpected end-of-file");
  }
  command_ = concat(whole, line, '\n');
  rest_ = command_;
}

int64_t Editor::takeNumber() {
  const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
  const int64_t number = parseInteger(digits).value_or(INT64_MAX);
  if (number > INT32_MAX)
    fail("Number out of range");
  rest_.remove_prefix(digits.size());
  return number;
}

// And the end of the command.
unsigned Editor::takeSuffixes(unsigned suffixes) {
  for (char letter = take(); letter != '\n'; letter = take()) {
    const size_t index = std::string_view("pln").find(letter);
    if (index == kNotFound || suffixes & 1U << index)
      fail("Invalid command suffix");
    suffixes |= 1U << index;
  }
  return suffixes;
}

std::optional<LineNumber> Editor::takeAddress() {
  std::optional<LineNumber> address;
  for (skipBlanks();; skipBlanks()) {
    const char c = peek();
    if (isDigit(c)) {
      address = address.value_or(0) + takeNumber();
    } else if (take('+') || take('-')) {
      const int64_t distance = isDigit(peek()) ? takeNumber() : 1;
      address = address.value_or(current_) + (c == '+' ? distance : -distance);
    } else if (!contains(".$/?'", c)) {
      break;
    } else if (address) {
      fail(kInvalidAddress);
    } else if (take('.') || take('$')) {
      address = c == '.' ? current_ : buffer_.size();
    } else if (take('\'')) {
      const char mark = take();
      if (!isLower(mark))
        fail("Invalid mark character");
      address = buffer_.numberOf(marks_[mark - 'a']);
      if (address == 0)
        fail(kInvalidAddress);
    } else {
      address = search(c == '/');
    }
  }
  if (address && (*address < 0 || *address > buffer_.size()))
    fail(kInvalidAddress);
  return address;
}

void Editor::takeAddresses() {
  std::optional<LineNumber> first, last;
  while (true) {
    proc_.work(4);
    const std::optional<LineNumber> address = takeAddress();
    if (address)
      last = address;
    const char separator = peek();
    if (!take(',') && !take(';') && !take('%'))
      break;
    if (address) {
      first = address;
      if (separator == ';')
        current_ = *address;
    } else if (first) {
      first = last;
    } else {
      first = separator == ';' ? current_ : 1;
      last = buffer_.size();
    }
  }
  addressCount_ = first.has_value() + last.has_value();
  given_.last = last.value_or(current_);
  given_.first = first.value_or(given_.last);
}

LineNumber Editor::takeDestination() {
  takeAddresses();
  if (addressCount_ == 0 && options_.isTraditional)
    fail("Destination expected");
  return given_.last;
}

Editor::Range Editor::range(LineNumber first, LineNumber last) const {
  const Range lines = addressCount_ ? given_ : Range{first, last};
  if (lines.first < 1 || lines.first > lines.last || lines.last > buffer_.size())
    fail(kInvalidAddress);
  return lines;
}

void Editor::refuseAddresses() const {
  if (addressCount_)
    fail("Unexpected address");
}

void Editor::runCommand() {
  proc_.work(20 + std::min(rest_.find('\n'), rest_.size()) / 4);
  takeAddresses();
  suffixes_ = 0;
  const char letter = take();
  if (!runEdit(letter) && !runDisplay(letter) && !runFileCommand(letter))
    fail("Unknown command");
  if (suffixes_)
    print({current_, current_}, suffixes_);
}

// A global command is one change.
void Editor::startChange() {
  if (isInGlobal_)
    return;
  buffer_.startChange();
  currentBeforeChange_ = current_;
  wasModified_ = isModified_;
}

Vector<Chunk> Editor::takeText() {
  Vector<Chunk> lines;
  while (true) {
    std::string_view line = ".";
    if (!isInGlobal_ && !readLine(line))
      return lines;
    if (isInGlobal_ && !rest_.empty())
      line = takeLine();
    if (line == ".")
      return lines;
    proc_.work(10 + line.size() / 16);
    lines.push_back(Chunk::copyOf(line));
  }
}

Vector<Chunk> Editor::copyOf(Range lines) const {
  Vector<Chunk> copy;
  copy.reserve(lines.last - lines.first + 1);
  buffer_.forEach(lines.first, lines.last, [&](const Chunk &text, Buffer::Handle) { copy.push_back(text); });
  return copy;
}

void Editor::insert(LineNumber after, Vector<Chunk> lines) {
  current_ = after + static_cast<LineNumber>(lines.size());
  if (buffer_.size() + lines.size() > INT32_MAX)
    fail("Too many lines in buffer");
  isModified_ = isModified_ || !lines.empty();
  buffer_.insert(after, std::move(lines));
}

void Editor::erase(Range lines) {
  cut_ = copyOf(lines);
  buffer_.erase(lines.first, lines.last);
  current_ = std::min(lines.first, buffer_.size());
  isModified_ = true;
}

void Editor::joinLines(Range lines) {
  erase(lines);
  String joined;
  for (const Chunk &text : cut_)
    joined += text.view();
  proc_.work(joined.size() / 16);
  insert(lines.first - 1, {Chunk::copyOf(joined)});
}

void Editor::undo() {
  if (!buffer_.canUndo())
    fail("Nothing to undo");
  buffer_.undo();
  std::swap(current_, currentBeforeChange_);
  std::swap(isModified_, wasModified_);
  endsGlobal_ = true;
}

bool Editor::runEdit(char letter) {
  if (letter == 'g' || letter == 'v' || letter == 'G' || letter == 'V') {
    runGlobal(letter);
    return true;
  }
  if (letter == 's') {
    const Range lines = currentRange();
    takeSubstitution();
    startChange();
    substitute(lines);
    return true;
  }
  if (!contains("acdijmtuxy", letter))
    return false;
  if (letter == 'u')
    refuseAddresses();
  const Range lines = contains("aiux", letter) ? given_ : range(current_, current_ + (letter == 'j'));
  const LineNumber destination = letter == 'm' || letter == 't' ? takeDestination() : 0;
  if (letter == 'm' && destination >= lines.first && destination < lines.last)
    fail("Invalid destination");
  if (lines.last > buffer_.size())
    fail(kInvalidAddress);
  suffixes_ = takeSuffixes();
  if (letter != 'u' && letter != 'y')
    startChange();
  switch (letter) {
  case 'a': insert(lines.last, takeText()); break;
  case 'c':
  case 'i': {
    if (letter == 'c')
      erase(lines);
    else
      current_ = lines.last;
    Vector<Chunk> text = takeText();
    if (!text.empty())
      insert(letter == 'c' ? lines.first - 1 : std::max<LineNumber>(lines.last - 1, 0), std::move(text));
    break;
  }
  case 'd': erase(lines); break;
  case 'j':
    if (lines.first < lines.last)
      joinLines(lines);
    break;
  case 'm':
    buffer_.move(lines.first, lines.last, destination);
    current_ = destination + (destination < lines.first ? lines.last - lines.first + 1 : 0);
    isModified_ = true;
    break;
  case 't': insert(destination, copyOf(lines)); break;
  case 'u': undo(); break;
  case 'x':
    if (cut_.empty())
      fail("Nothing to put");
    insert(lines.last, cut_);
    break;
  default: cut_ = copyOf(lines);
  }
  return true;
}

void Editor::list(std::string_view text, size_t column) {
  constexpr size_t kWidth = 72;
  Writer &out = proc_.out();
  for (const char byte : text) {
    if (column >= kWidth) {
      out.write("\\\n");
      column = 0;
    }
    String shown;
    appendCEscaped(shown, {&byte, 1}, false, "$");
    out.write(shown);
    column += shown.size();
  }
  out.write(options_.isTraditional ? "\n" : "$\n");
}

void Editor::print(Range lines, unsigned suffixes) {
  if (lines.first < 1)
    fail(kInvalidAddress);
  current_ = lines.first - 1;
  buffer_.forEach(lines.first, lines.last, [&](const Chunk &text, Buffer::Handle) {
    ++current_;
    if (suffixes & kNumber)
      proc_.out().print(current_, '\t');
    if (suffixes & kList)
      list(text.view(), suffixes & kNumber ? 8 : 0);
    else
      writeLine(proc_.out(), text.view(), '\n');
  });
}

bool Editor::runDisplay(char letter) {
  const LineNumber next = current_ + (options_.isTraditional || !isInGlobal_);
  if (contains("hHP", letter)) {
    refuseAddresses();
    suffixes_ = takeSuffixes();
    prompts_ ^= letter == 'P';
    explains_ ^= letter == 'H';
    if ((letter == 'h' || (letter == 'H' && explains_)) && !lastReason_.empty())
      proc_.out().writeLine(lastReason_);
    return true;
  }
  switch (letter) {
  case 'p':
  case 'l':
  case 'n': {
    const Range lines = currentRange();
    print(lines, takeSuffixes() | 1U << std::string_view("pln").find(letter));
    return true;
  }
  case '\n':
  case 'z': {
    const LineNumber line = lastAddress(letter == 'z' ? current_ + !isInGlobal_ : next);
    if (line < 1 || line > buffer_.size())
      fail(kInvalidAddress);
    if (letter == '\n') {
      print({line, line}, 0);
      return true;
    }
    if (isDigit(peek()) && peek() != '0')
      windowLines_ = takeNumber();
    print({line, std::min(line + windowLines_ - 1, buffer_.size())}, takeSuffixes());
    return true;
  }
  case '=':
    suffixes_ = takeSuffixes();
    proc_.out().print(lastAddress(buffer_.size()), '\n');
    return true;
  case 'k': {
    const char mark = take();
    if (given_.last < 1 || given_.last > buffer_.size())
      fail(kInvalidAddress);
    if (mark == '\n')
      fail("Invalid command suffix");
    suffixes_ = takeSuffixes();
    if (!isLower(mark))
      fail("Invalid mark character");
    marks_[mark - 'a'] = buffer_.handleOf(given_.last);
    return true;
  }
  case '#': takeLine(); return true;
  default: return false;
  }
}

} // namespace vshvm::ed
