#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/local_clock.h"
#include "coreutils/common/sizes.h"
#include "text/time/time.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

// The argument of -e, -i and -n.
struct CharAndWidth {
  bool isOn;
  char character;
  size_t width;
};

struct PrOptions {
  size_t columns = 1, length = 66, margin = 0, firstPage = 1, lastPage = SIZE_MAX;
  std::optional<size_t> columnsWidth, pageWidth, firstNumber;
  CharAndWidth inputTabs{false, '\t', 8}, outputTabs{false, '\t', 8}, numbers{false, '\t', 5};
  bool across = false, merges = false, doubleSpaces = false, endsWithFormFeed = false, joins = false;
  bool omitsHeader = false, omitsPages = false, isQuiet = false, showsCarets = false, showsOctal = false;
  std::optional<std::string_view> header, dateFormat, separator, separatorString;
};

template <auto kMember, char kLetter> void setCount(Process &proc, PrOptions &options, std::string_view text) {
  constexpr std::string_view kComplaint = kLetter == 'l'   ? "'-l PAGE_LENGTH' invalid number of lines"
                                          : kLetter == 'o' ? "'-o MARGIN' invalid line offset"
                                          : kLetter == 'N' ? "'-N NUMBER' invalid starting line number"
                                          : kLetter == 'w' ? "'-w PAGE_WIDTH' invalid number of characters"
                                          : kLetter == 'W' ? "'-W PAGE_WIDTH' invalid number of characters"
                                                           : "invalid number of columns";
  options.*kMember = parseCountOrDie(proc, text, kComplaint, {kLetter != 'o' && kLetter != 'N', INT32_MAX});
}

template <auto kMember, char kLetter> void setCharAndWidth(Process &proc, PrOptions &options, std::string_view text) {
  CharAndWidth &setting = options.*kMember;
  setting.isOn = true;
  if (!text.empty() && !isDigit(text[0]))
    setting.character = std::exchange(text, text.substr(1))[0];
  const int64_t width = text.empty() ? static_cast<int64_t>(setting.width) : parseInteger(text).value_or(0);
  if (width <= 0 || width > INT32_MAX)
    dieOfUsage(proc, "'-", kLetter, "' extra characters or invalid number in the argument: ", quoted(proc, text));
  setting.width = width;
}

void setPages(Process &proc, PrOptions &options, std::string_view text) {
  const size_t colon = text.find(':');
  const int64_t first = parseInteger(text.substr(0, colon)).value_or(0),
                last = colon == kNotFound ? INT64_MAX : parseInteger(text.substr(colon + 1)).value_or(0);
  if (first < 1 || last < first)
    proc.die(1, "invalid page range ", quoted(proc, text));
  options.firstPage = first;
  options.lastPage = last;
}

constexpr Option kOptions[] = {
    handler<setPages>(0, "pages", "FIRST[:LAST]", "write only these pages; also as +FIRST[:LAST]"),
    handler<setCount<&PrOptions::columns, '#'>>(Option::kDigits, "columns", "N", "write N columns, filled downwards"),
    flag<&PrOptions::across>('a', "across", "fill them across"),
    noEffect('b', "", "", "balance the columns of the last page, as is always done"),
    flag<&PrOptions::merges>('m', "merge", "give each FILE a column"),
    flag<&PrOptions::showsCarets>('c', "show-control-chars", "write control characters as ^G"),
    flag<&PrOptions::showsOctal>('v', "show-nonprinting", "write them as \\007"),
    flag<&PrOptions::doubleSpaces>('d', "double-space", "put an empty line after each line"),
    value<&PrOptions::dateFormat>('D', "date-format", "FORMAT", "how the header shows the time"),
    handler<setCharAndWidth<&PrOptions::inputTabs, 'e'>>('e', "expand-tabs", "[[CHAR]WIDTH]", "turn tabs into spaces"),
    handler<setCharAndWidth<&PrOptions::outputTabs, 'i'>>('i', "output-tabs", "[[CHAR]WIDTH]", "turn spaces into tabs"),
    flag<&PrOptions::endsWithFormFeed>('F', "form-feed", "end each page with a form feed, not empty lines"),
    flag<&PrOptions::endsWithFormFeed>('f', "", ""),
    value<&PrOptions::header>('h', "header", "TEXT", "put TEXT in the header in place of the name"),
    flag<&PrOptions::joins>('J', "join-lines", "neither cut nor align columns"),
    handler<setCount<&PrOptions::length, 'l'>>('l', "length", "N", "a page has N lines, not 66"),
    handler<setCharAndWidth<&PrOptions::numbers, 'n'>>('n', "number-lines", "[[CHAR]DIGITS]", "number the lines"),
    handler<setCount<&PrOptions::firstNumber, 'N'>>('N', "first-line-number", "N", "count them from N"),
    handler<setCount<&PrOptions::margin, 'o'>>('o', "indent", "N", "put N spaces before each line"),
    flag<&PrOptions::isQuiet>('r', "no-file-warnings", "say nothing of files that cannot be opened"),
    value<&PrOptions::separator>('s', "separator", "[CHAR]", "put CHAR or a tab between columns; without -w, as -J"),
    value<&PrOptions::separatorString>('S', "sep-string", "[TEXT]", "put TEXT between columns"),
    flag<&PrOptions::omitsHeader>('t', "omit-header", "leave out the top and the bottom of pages"),
    flag<&PrOptions::omitsPages>('T', "omit-pagination", "the same, and drop form feeds"),
    handler<setCount<&PrOptions::columnsWidth, 'w'>>('w', "width", "N", "columns share N characters, not 72"),
    handler<setCount<&PrOptions::pageWidth, 'W'>>('W', "page-width", "N", "the same, and cut even a single column"),
};

struct Source {
  Reader input;
  std::string_view rest = {}; // Of a line with a form feed in it.
  bool isAtFormFeed = false;

  bool hasMore() { return !rest.empty() || !input.atEnd(); }

  // A form feed just after a full page starts no other.
  void skipFormFeed() {
    if (isAtFormFeed || !rest.empty() || !input.peek().starts_with('\f'))
      return;
    input.consume(1);
    input.consume(input.peek().starts_with('\n'));
  }

  // False at the end, and at a form feed until the next page.
  bool next(String &line) {
    if (isAtFormFeed || (rest.empty() && !input.readLine(rest)))
      return false;
    const size_t feed = rest.find('\f');
    isAtFormFeed = feed != kNotFound;
    line = rest.substr(0, feed);
    held = isAtFormFeed ? String(rest.substr(feed + 1)) : String();
    rest = held;
    return !isAtFormFeed || !line.empty();
  }

  String held = {};
};

class Paginator {
public:
  Paginator(Process &proc, const PrOptions &options, size_t columns)
      : proc_(proc), out_(proc.out()), options_(options), columns_(columns),
        width_(options.pageWidth.value_or(options.columnsWidth.value_or(72))),
        hasHeader_(!options.omitsHeader && !options.omitsPages && options.length > kFrameLines),
        bodyLines_(options.length - (hasHeader_ ? kFrameLines : 0)) {
    const bool hasWidth = options.pageWidth || options.columnsWidth;
    joins_ = options.joins || (columns > 1 && options.separator && !options.separatorString && !hasWidth);
    cuts_ = !joins_ && (columns > 1 || options.pageWidth);
    separator_ = options.separatorString.value_or(options.separator.value_or(joins_ ? "\t" : " "));
    if (separator_.empty() && !options.separatorString && joins_)
      separator_ = "\t";
    if (separator_ == "\t" && !joins_)
      separator_ = " ";
    expands_ = options.inputTabs.isOn || (columns > 1 && separator_ != "\t");
    usesTabs_ = options.outputTabs.isOn || columns > 1;
    if (const size_t digits = options.numbers.width; options.numbers.isOn)
      numberWidth_ = options.numbers.character == '\t' ? digits + 8 - digits % 8 : digits + 1;
    const size_t used = (options.merges ? numberWidth_ : 0) + (columns - 1) * separator_.size();
    if (width_ < used + columns)
      proc.die(1, "page width too narrow");
    columnWidth_ = (width_ - used) / columns;
  }

  void print(std::span<Source> sources, std::string_view name, Nanoseconds time) {
    const String date =
        formatTime(options_.dateFormat.value_or("%Y-%m-%d %H:%M"), clock_.toCivil(Instant::fromNanoseconds(time)));
    number_ = 1;
    size_t page = 0;
    while (page < options_.lastPage &&
           std::any_of(sources.begin(), sources.end(), [](Source &source) { return source.hasMore(); })) {
      const bool metFormFeed = readPage(sources);
      if (++page == options_.firstPage)
        number_ = options_.firstNumber.value_or(number_);
      if (page >= options_.firstPage)
        printPage(date, options_.header.value_or(name), page, metFormFeed);
      number_ += options_.merges ? rows_ : cells_.size();
    }
    if (page < options_.firstPage && options_.firstPage > 1)
      proc_.warn("starting page number ", options_.firstPage, " exceeds page count ", page);
  }

private:
  static constexpr size_t kFrameLines = 10, kTrailerLines = 5;

  bool readPage(std::span<Source> sources) {
    const size_t most = std::max<size_t>(bodyLines_ / (options_.doubleSpaces ? 2 : 1), 1) * columns_;
    cells_.clear();
    for (bool hasRead = true; hasRead && cells_.size() < most;) {
      hasRead = false;
      for (Source &source : sources)
        hasRead |= source.next(cells_.emplace_back());
      proc_.work(8 * sources.size());
      cells_.resize(cells_.size() - (hasRead ? 0 : sources.size()));
    }
    rows_ = (cells_.size() + columns_ - 1) / columns_;
    bool metFormFeed = false;
    for (Source &source : sources) {
      if (cells_.size() >= most)
        source.skipFormFeed();
      metFormFeed |= std::exchange(source.isAtFormFeed, false);
    }
    return metFormFeed;
  }

  void printPage(std::string_view date, std::string_view title, size_t page, bool metFormFeed) {
    if (hasHeader_) {
      const String label = concat("Page ", page);
      const size_t room = width_ - std::min(width_, displayWidth(date) + displayWidth(title) + label.size());
      out_.fill(' ', options_.margin);
      out_.print("\n\n", String(options_.margin, ' '), date, String(std::max<size_t>(room / 2, 1), ' '), title,
                 String(std::max<size_t>(room - room / 2, 1), ' '), label, "\n\n\n");
    }
    const size_t spacing = options_.doubleSpaces ? 2 : 1;
    size_t written = 0;
    for (size_t row = 0; row < rows_; ++row) {
      printRow(row);
      const bool isLast = row + 1 == rows_ && columns_ > 1 && !options_.merges && !options_.across;
      written += isLast ? 1 : spacing;
      writePadding(out_, isLast ? 1 : spacing, '\n');
    }
    if (hasHeader_ ? options_.endsWithFormFeed : metFormFeed && !options_.omitsPages)
      out_.write(hasHeader_ && !rows_ ? "\n\f" : "\f");
    else if (hasHeader_)
      out_.fill('\n', std::max(bodyLines_ / spacing * spacing, written) - written + kTrailerLines);
  }

  void printRow(size_t row) {
    position_ = 0;
    spaces_ = options_.margin;
    const size_t shortRows = cells_.size() / columns_, longColumns = cells_.size() % columns_;
    for (size_t column = 0; column < (row < shortRows ? columns_ : longColumns); ++column) {
      const size_t index = options_.across || options_.merges
                               ? row * columns_ + column
                               : column * shortRows + std::min(column, longColumns) + row;
      const size_t start =
          options_.margin + (options_.merges ? numberWidth_ : 0) + column * (columnWidth_ + separator_.size());
      if (column > 0) {
        spaces_ = cuts_ ? start - separator_.size() - std::min(position_, start - separator_.size()) : 0;
        for (const char c : separator_)
          put(c);
      }
      flushSpaces();
      const bool isNumbered = options_.numbers.isOn && (column == 0 || !options_.merges);
      if (isNumbered)
        printNumber(number_ + (options_.merges ? row : index));
      printCell(cells_[index], isNumbered && !options_.merges ? numberWidth_ : 0);
    }
  }

  void printNumber(size_t number) {
    const size_t width = options_.numbers.width;
    String digits = concat(number);
    proc_.work(width);
    for (const char c :
         digits.size() > width ? digits.substr(digits.size() - width) : digits.insert(0, width - digits.size(), ' '))
      put(c);
    if (columns_ > 1 && options_.numbers.character == '\t')
      spaces_ += numberWidth_ - width;
    else
      put(options_.numbers.character);
  }

  void printCell(std::string_view text, size_t used) {
    if (!cuts_ && !expands_ && !usesTabs_ && !options_.showsCarets && !options_.showsOctal)
      return flushSpaces(), writeShort(out_, text);
    proc_.work(text.size());
    for (const char c : text) {
      const bool isTab = c == '\t' || c == options_.inputTabs.character;
      const bool isShown = !isTab && !isPrintable(c) && (options_.showsCarets || options_.showsOctal);
      const bool isCaret = isShown && !options_.showsOctal && isAscii(c);
      const size_t stop = c == options_.inputTabs.character ? options_.inputTabs.width : 8;
      const size_t width = isTab ? stop - used % stop : isCaret ? 2 : isShown ? 4 : isPrintable(c);
      if (used += width; cuts_ && used > columnWidth_)
        break;
      const auto digit = [&](int shift) { return static_cast<char>('0' + (static_cast<uint8_t>(c) >> shift & 7)); };
      if (isTab && expands_)
        spaces_ += width;
      else if (!isShown)
        put(c);
      else
        for (const char part :
             isCaret ? concat('^', static_cast<char>(c ^ 0x40)) : concat('\\', digit(6), digit(3), digit(0)))
          put(part);
    }
    if (!usesTabs_)
      flushSpaces();
  }

  void put(char c) {
    if (c == ' ') {
      ++spaces_;
      return;
    }
    if (spaces_)
      flushSpaces();
    out_.put(c);
    position_ += isPrintable(c);
  }

  void flushSpaces() {
    const size_t goal = position_ + std::exchange(spaces_, 0), stop = options_.outputTabs.width;
    for (; usesTabs_ && goal - position_ > 1 && position_ + stop - position_ % stop <= goal;
         position_ += stop - position_ % stop)
      out_.put(options_.outputTabs.character);
    writePadding(out_, goal - std::exchange(position_, goal));
  }

  Process &proc_;
  const LocalClock clock_{proc_};
  Writer &out_;
  const PrOptions &options_;
  const size_t columns_, width_;
  const bool hasHeader_;
  const size_t bodyLines_;
  bool joins_, cuts_, expands_, usesTabs_;
  std::string_view separator_;
  size_t numberWidth_ = 0, columnWidth_;
  Vector<String> cells_; // Of this page, in the order that they were read.
  size_t rows_ = 0, number_ = 1, position_ = 0, spaces_ = 0;
};

int runPr(Process &proc, PrOptions &options, Args operands) {
  Vector<std::string_view> paths;
  for (const std::string_view operand : operands)
    operand.size() > 1 && operand[0] == '+' ? setPages(proc, options, operand.substr(1)) : paths.push_back(operand);
  if (options.merges && options.columns > 1)
    return proc.warn("cannot specify number of columns when printing in parallel");
  if (options.merges && options.across)
    return proc.warn("cannot specify both printing across and printing in parallel");
  int status = 0;
  Vector<Source> merged;
  merged.reserve(paths.size() + 1);
  for (const std::string_view path : orStandardInput(paths)) {
    Result<Reader> input = proc.openInput(path);
    if (const Error error = !input ? input.error() : input->atEnd() ? input->error() : Error()) {
      status = options.isQuiet ? 1 : warnOfFile(proc, path, error);
      continue;
    }
    const Nanoseconds time = path == "-" ? proc.now() : input->file()->stat().modified;
    merged.push_back({std::move(*input)});
    if (!options.merges) {
      Paginator(proc, options, options.columns).print(merged, path == "-" ? "" : path, time);
      merged.clear();
    }
  }
  if (!merged.empty())
    Paginator(proc, options, merged.size()).print(merged, "", proc.now());
  return status;
}

} // namespace

extern constexpr Command prCommand = makeCommand<runPr>(
    {.name = "pr", .usage = "[OPTION]... [FILE]...", .summary = "Set text in pages or columns.", .options = kOptions});

} // namespace vshvm
