#include "coreutils/system/screen_pager.h"

#include "text/format/padding.h"
#include "text/key_decoder.h"
#include "text/regex/regex.h"
#include "text/utf8.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/terminal.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr std::string_view kEnterScreen = "\33[?1049h", kLeaveScreen = "\33[?1049l", kReverse = "\33[7m",
                           kPlain = "\33[m";
constexpr std::string_view kKeys = "q quit, space b page, d u half, j k line, g G ends, / ? n N search, arrows scroll";
constexpr size_t kTabWidth = 8, kNumberWidth = 8;

bool isAnyOf(std::string_view key, std::initializer_list<std::string_view> keys) {
  return std::find(keys.begin(), keys.end(), key) != keys.end();
}

// The length of the colour sequence that the text starts with, or 0.
size_t colourLength(std::string_view text) {
  const size_t end = text.starts_with("\33[") ? text.substr(0, 64).find_first_not_of("0123456789;:", 2) : kNotFound;
  return end != kNotFound && (text[end] == 'm' || text[end] == 'K') ? end + 1 : 0;
}

class Pager {
public:
  Pager(Process &proc, Reader &input, std::string_view name, const PagerOptions &options)
      : proc_(proc), input_(input), options_(options), message_(name),
        keyboard_(*TerminalDevice::open(proc, kOpenRead)) {}

  void run() {
    measure();
    if (Position end; options_.quitsIfItFits && forward(end, height()) < height()) {
      for (size_t line = 0; line < lines_.size(); ++line)
        for (const String &row : rowsOf(line))
          proc_.out().writeLine(row);
      return;
    }
    // It has to put the screen back before it stops or ends.
    proc_.caughtSignals =
        signalBit(kSigInt) | signalBit(kSigTerminalStop) | signalBit(kSigWindow) | signalBit(kSigTerm);
    proc_.signalsInterruptReads = true;
    switchScreen(true);
    if (options_.startsAtEnd)
      goToEnd();
    if (!options_.pattern.empty())
      startSearch(options_.pattern, true);
    while (!(draw() && options_.quitsAtEnd) && obey(readKey())) {
    }
    switchScreen(false);
    proc_.caughtSignals = 0;
  }

private:
  struct Position {
    size_t line = 0, row = 0;
  };

  size_t height() const { return std::max(size_.rows, 2U) - 1; }

  void measure() {
    if (const TerminalDevice *device = proc_.kernel().terminal)
      size_ = device->size();
  }

  void switchScreen(bool enters) {
    proc_.out().print(enters ? "" : "\r\33[K", options_.keepsScreen ? "" : enters ? kEnterScreen : kLeaveScreen);
    proc_.out().flush();
  }

  // An interrupt ends the wait for more.
  bool hasLine(size_t line) {
    for (std::string_view text; lines_.size() <= line && !(proc_.pendingSignals & signalBit(kSigInt));) {
      const bool interrupts = std::exchange(proc_.signalsInterruptReads, false);
      const bool isRead = input_.readLine(text);
      proc_.signalsInterruptReads = interrupts;
      if (!isRead)
        break;
      lines_.emplace_back(text.substr(0, text.size() - text.ends_with('\r')));
      proc_.work(8);
    }
    return line < lines_.size();
  }

  // Nothing in the text can control the terminal, but for colours if they are asked for.
  Vector<String> rowsOf(size_t line) {
    const std::string_view text = lines_[line];
    const size_t margin = options_.numbersLines ? kNumberWidth : 0,
                 width = std::max<size_t>(size_.columns, margin + 8) - margin;
    const bool chops = options_.chopsLines || shift_ > 0;
    Vector<String> rows{margin ? concat(alignRight(line + 1, margin - 1), ' ') : String()};
    size_t column = 0;
    const auto put = [&](std::string_view cell, size_t cellWidth, bool isMarked) {
      if (!chops && column + cellWidth > width) {
        rows.emplace_back(margin, ' ');
        column = 0;
      }
      if (column >= shift_ && column + cellWidth <= shift_ + width)
        append(rows.back(), isMarked ? kReverse : "", cell, isMarked ? "\33[27m" : "");
      column += cellWidth;
    };
    Span match = search_ ? search_->find(text) : Span();
    for (size_t at = 0; at < text.size() && !(chops && column > shift_ + width); proc_.work(4)) {
      if (match.found() && at >= match.end)
        match = search_->find(text, std::max(at, match.start + 1));
      const bool isMatched = match.found() && at >= match.start && at < match.end;
      const Character next = decodeUtf8(text, at);
      const size_t colour = options_.passesColours ? colourLength(text.substr(at)) : 0;
      if (colour)
        rows.back() += text.substr(at, colour);
      else if (next.code == '\t')
        put(String(kTabWidth - column % kTabWidth, ' '), kTabWidth - column % kTabWidth, isMatched);
      else if (next.isValid() && displayWidth(next.code) >= 0 && next.code != 0)
        put(text.substr(at, next.length), displayWidth(next.code), isMatched);
      else
        put(next.code < ' ' ? concat('^', static_cast<char>(next.code + '@')) : "<>", 2, true);
      at += colour ? colour : next.length;
    }
    rows.back() += options_.passesColours ? kPlain : "";
    return rows;
  }

  // Returns how many rows it passed.
  size_t forward(Position &place, size_t count) {
    size_t moved = 0;
    while (moved < count && hasLine(place.line)) {
      const size_t rows = rowsOf(place.line).size(),
                   step = std::min(count - moved, rows - std::min(place.row, rows - 1));
      moved += step;
      if ((place.row += step) >= rows)
        place = {place.line + 1, 0};
    }
    return moved;
  }

  void scrollUp(size_t count) {
    while (count > top_.row && top_.line > 0) {
      count -= top_.row;
      top_.row = rowsOf(--top_.line).size();
    }
    top_.row -= std::min(count, top_.row);
  }

  void scrollDown(size_t count) {
    Position bottom = top_;
    forward(bottom, height());
    forward(top_, forward(bottom, count));
  }

  void goToEnd() {
    hasLine(SIZE_MAX - 1);
    top_ = {lines_.size(), 0};
    scrollUp(height());
  }

  void goToLine(size_t line) { hasLine(line) ? void(top_ = {line, 0}) : goToEnd(); }

  void findMatch(size_t line, bool goesDown) {
    for (; search_ && line != SIZE_MAX && hasLine(line); goesDown ? ++line : --line, proc_.work(8))
      if (search_->matches(lines_[line]))
        return goToLine(line);
    message_ = search_ ? "Pattern not found" : "No previous regular expression";
  }

  void startSearch(std::string_view pattern, bool goesDown) {
    const bool ignoresCase = options_.ignoresCase && std::none_of(pattern.begin(), pattern.end(), isUpper);
    searchesDown_ = goesDown;
    if (!pattern.empty() && !(search_ = Regex::compile(pattern, RegexDialect::Extended,
                                                       kRegexUtf8 | (ignoresCase ? kRegexIgnoreCase : 0), message_)))
      return;
    findMatch(goesDown ? top_.line + pattern.empty() : top_.line - 1, goesDown);
  }

  // True if the end is on the screen.
  bool draw() {
    Writer &out = proc_.out();
    out.write("\33[H");
    size_t drawn = 0, line = top_.line;
    bool isCut = false;
    for (; drawn < height() && hasLine(line); ++line) {
      const Vector<String> rows = rowsOf(line);
      for (size_t row = line == top_.line ? top_.row : 0; row < rows.size() && !(isCut = drawn == height());
           ++row, ++drawn)
        out.print("\33[K", rows[row], '\n');
    }
    for (; drawn < height(); ++drawn)
      out.write("\33[K~\n");
    const bool isAtEnd = !isCut && !hasLine(line);
    String status = concat(std::exchange(message_, {}));
    std::erase_if(status, [](char c) { return isAscii(c) && !isPrintable(c); });
    append(status, !status.empty() && isAtEnd ? " " : "", isAtEnd ? "(END)" : "");
    status.resize(characterOffset(status, size_.columns - 1));
    out.print("\33[K", status.empty() ? ":" : concat(kReverse, status, kPlain));
    out.flush();
    return isAtEnd;
  }

  // Empty if the screen is only to be drawn again.
  String readKey() {
    const TerminalDevice::ModeChange raw(proc_, {.editsLines = false, .echoes = false});
    for (Result<Chunk> typed = Chunk(); !proc_.pendingSignals && (typed = keyboard_->read(proc_));) {
      if (typed->empty())
        return "q";
      if (const std::optional<std::string> key = decoder_.feed(typed->view().back()))
        return String(*key);
    }
    const SignalSet signals = std::exchange(proc_.pendingSignals, 0);
    if (signals & signalBit(kSigTerminalStop)) {
      switchScreen(false);
      proc_.caughtSignals &= ~signalBit(kSigTerminalStop);
      proc_.kill(proc_.pid(), kSigTerminalStop);
      proc_.caughtSignals |= signalBit(kSigTerminalStop);
      switchScreen(true);
    }
    measure();
    return signals & signalBit(kSigTerm) ? "q" : "";
  }

  void askAndSearch(std::string_view sign) {
    for (String pattern;;) {
      proc_.out().print("\r\33[K", sign, pattern);
      proc_.out().flush();
      const String key = readKey();
      if (key == "\n")
        return startSearch(pattern, sign == "/");
      const bool erases = isAnyOf(key, {"\x7f", "\b"});
      if (key.empty() || (erases && pattern.empty()) || !proc_.kernel().terminal)
        return;
      if (erases)
        pattern.resize(pattern.size() - decodeUtf8Before(pattern, pattern.size()).length);
      else if (!isAscii(key[0]) || isPrintable(key[0]))
        pattern += key;
    }
  }

  // False to quit.
  bool obey(std::string_view key) {
    const size_t count = std::exchange(count_, 0);
    const auto amount = [&](size_t usual) { return count ? count : usual; };
    if (isAnyOf(key, {"q", "Q"}))
      return false;
    if (key.size() == 1 && isDigit(key[0]))
      count_ = std::min<size_t>(10 * count + key[0] - '0', INT32_MAX);
    else if (isAnyOf(key, {" ", "f", "z", "\6", "\33[6~"}))
      scrollDown(amount(height()));
    else if (isAnyOf(key, {"b", "w", "\2", "\33[5~"}))
      scrollUp(amount(height()));
    else if (isAnyOf(key, {"d", "\4"}))
      scrollDown(amount(height() / 2));
    else if (isAnyOf(key, {"u", "\25"}))
      scrollUp(amount(height() / 2));
    else if (isAnyOf(key, {"j", "e", "\n", "\16", "\33[B"}))
      scrollDown(amount(1));
    else if (isAnyOf(key, {"k", "y", "\20", "\33[A"}))
      scrollUp(amount(1));
    else if (isAnyOf(key, {"g", "<", "\33[H", "\33[1~"}) || (count && key == "G"))
      goToLine(amount(1) - 1);
    else if (isAnyOf(key, {"G", ">", "\33[F", "\33[4~"}))
      goToEnd();
    else if (isAnyOf(key, {"\33[C", "\33[D"}))
      shiftSideways(key == "\33[C");
    else if (key == "/" || key == "?")
      askAndSearch(key);
    else if (key == "n" || key == "N")
      (key == "n") == searchesDown_ ? findMatch(top_.line + 1, true) : findMatch(top_.line - 1, false);
    else if (key == "h")
      message_ = kKeys;
    else if (key == "=")
      message_ = concat("line ", top_.line + 1);
    return true;
  }

  void shiftSideways(bool goesRight) {
    shift_ = goesRight ? shift_ + size_.columns / 2 : shift_ - std::min<size_t>(shift_, size_.columns / 2);
    top_.row = 0;
  }

  Process &proc_;
  Reader &input_;
  const PagerOptions &options_;
  String message_;
  const Ref<OpenFile> keyboard_;
  KeyDecoder decoder_;
  TerminalSize size_;
  Vector<String> lines_;
  Position top_;
  size_t shift_ = 0, count_ = 0;
  Ref<Regex> search_;
  bool searchesDown_ = true;
};

} // namespace

void pageOnScreen(Process &proc, Reader &input, std::string_view name, const PagerOptions &options) {
  Pager(proc, input, name, options).run();
}

} // namespace vshvm
