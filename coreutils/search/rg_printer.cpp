#include "coreutils/search/rg_printer.h"

#include "text/format/format.h"
#include "text/scan.h"

namespace vshvm::rg {

void Totals::add(const Totals &other) {
  searches += other.searches;
  searchesWithMatch += other.searchesWithMatch;
  bytesSearched += other.bytesSearched;
  bytesPrinted += other.bytesPrinted;
  matchedLines += other.matchedLines;
  matches += other.matches;
  elapsed += other.elapsed;
}

bool Printer::needsLines(const Options &options) {
  return options.showsStatistics || (!options.quiet && (options.mode == Mode::Lines || options.mode == Mode::Json ||
                                                        options.mode == Mode::CountMatches));
}

void Printer::startFile(std::string_view path, bool skipsIfBinary) {
  path_ = path;
  if (!options_.pathSeparator.empty()) {
    path_.clear();
    for (const char &c : path)
      path_ += c == '/' ? options_.pathSeparator : std::string_view(&c, 1);
  }
  skipsIfBinary_ = skipsIfBinary;
  hasPrintedForFile_ = false;
  binaryOffset_.reset();
  file_ = {};
  if (options_.showsStatistics || options_.mode == Mode::Json)
    fileStart_ = proc_.now();
}

bool Printer::inspectBlock(std::string_view block, uint64_t offset) {
  if (const size_t nul = options_.allIsText || options_.nulLines || binaryOffset_ ? kNotFound : block.find('\0');
      nul != kNotFound)
    binaryOffset_ = offset + nul;
  return !binaryOffset_ || !skipsIfBinary_;
}

void Printer::flush() {
  file_.bytesPrinted += out_.size();
  proc_.out().write(out_);
  out_.clear();
  if (options_.flushesLines)
    proc_.out().flush();
}

void Printer::paint(Part part, std::string_view text) {
  if (options_.usesColor != true) {
    out_ += text;
    return;
  }
  const Paint &style = options_.paints[part];
  append(out_, "\033[0m", style.bold ? "\033[1m" : "", style.underlined ? "\033[4m" : "");
  for (const String *color : {&style.foreground, &style.background})
    if (!color->empty())
      append(out_, "\033[", *color, 'm');
  append(out_, text, "\033[0m");
}

void Printer::printPath(std::string_view following) {
  paint(kPath, path_);
  if (options_.nulAfterName)
    out_ += '\0';
  else
    out_ += following;
}

void Printer::printPathAlone() {
  printPath("\n");
  flush();
}

void Printer::startOutput(bool followsGap) {
  const bool isFirst = !std::exchange(hasPrintedForFile_, true), hasHeading = isFirst && options_.usesHeadings == true;
  if (std::exchange(hasPrinted_, true)) {
    if (hasHeading)
      out_ += '\n';
    else if (followsGap && options_.contextSeparator && (options_.before > 0 || options_.after > 0) &&
             !options_.passesAll)
      append(out_, *options_.contextSeparator, terminator());
  }
  if (hasHeading && options_.showsName == true)
    printPath("\n");
}

void Printer::printPrefix(const FoundLine &line, size_t offset, size_t linesBefore, std::optional<size_t> column) {
  const std::string_view separator = line.isSelected ? options_.matchFieldSeparator : options_.contextFieldSeparator;
  const auto printField = [&](Part part, uint64_t number) {
    paint(part, Piece(number).view());
    out_ += separator;
  };
  if (options_.showsName == true && options_.usesHeadings != true)
    printPath(separator);
  if (options_.numbersLines == true)
    printField(kLineNumber, line.number + linesBefore);
  if (options_.showsColumn && column)
    printField(kColumn, *column + 1);
  if (options_.showsOffset)
    printField(kColumn, line.offset + offset);
}

// One line's worth of the text, and its terminator.
void Printer::printText(std::string_view text, Span part, std::span<const Span> matches) {
  const bool isLong =
      options_.mostColumns > 0 && part.size() + (part.end < text.size() || lineIsTerminated_) > options_.mostColumns;
  while (options_.trims && part.size() > 0 && isSpace(text[part.start]))
    ++part.start;
  const size_t end =
      !isLong ? part.end
              : part.start + (options_.previewsLongLines ? characterOffset(part.in(text), options_.mostColumns) : 0);
  size_t done = part.start, matchesLeft = 0;
  for (const Span match : matches) {
    const Span shown{std::max(match.start, done), std::min(match.end, end)};
    matchesLeft += match.start >= end;
    if (shown.start < shown.end && options_.usesColor == true) {
      out_ += text.substr(done, shown.start - done);
      paint(kMatch, shown.in(text));
      done = shown.end;
    }
  }
  proc_.work(matches.size());
  out_ += text.substr(done, end - done);
  if (isLong && options_.previewsLongLines)
    out_ += matches.empty() ? " [... omitted end of long line]"
                            : concat(" [... ", matchesLeft, matchesLeft == 1 ? " more match]" : " more matches]");
  else if (isLong)
    out_ += !matches.empty()  ? concat("[Omitted long line with ", matches.size(), " matches]")
            : lineIsSelected_ ? "[Omitted long matching line]"
                              : "[Omitted long context line]";
  out_ += terminator();
  flush();
}

void Printer::printLines(const FoundLine &line, std::string_view text) {
  for (size_t start = 0, count = 0; start <= text.size(); ++count) {
    const size_t end = options_.multiline ? std::min(text.find(terminator(), start), text.size()) : text.size();
    printPrefix(line, start, count, matches_.empty() ? std::nullopt : std::optional(matches_[0].start));
    printText(text, {start, end}, matches_);
    start = end + 1;
  }
}

// For -o and --vimgrep.
void Printer::printEachMatch(const FoundLine &line, std::string_view text) {
  size_t linesBefore = 0, lineStart = 0;
  const auto endOfLine = [&] {
    return options_.multiline ? std::min(text.find(terminator(), lineStart), text.size()) : text.size();
  };
  for (const Span &match : matches_) {
    for (size_t start = match.start; start <= text.size();) {
      for (; endOfLine() < start; ++linesBefore)
        lineStart = endOfLine() + 1;
      const size_t end = endOfLine();
      printPrefix(line, start, linesBefore, start - lineStart);
      printText(text, options_.onlyMatches ? Span{start, std::min(match.end, end)} : Span{lineStart, end}, {&match, 1});
      start = end + 1 < match.end && options_.onlyMatches ? end + 1 : kNotFound;
    }
  }
}

// $1, $name and ${name} are groups, and $$ is a dollar sign.
void Printer::appendReplacement(std::string_view text) {
  std::string_view rest = options_.replacement.value_or("");
  for (size_t dollar; (dollar = rest.find('$')) != kNotFound; proc_.work(regex_->groupCount() + 4)) {
    replaced_ += rest.substr(0, dollar);
    rest.remove_prefix(dollar + 1);
    const bool braced = rest.starts_with('{');
    size_t end = braced;
    while (end < rest.size() && isNameChar(rest[end]))
      ++end;
    const std::string_view name = rest.substr(braced, end - braced);
    if (name.empty() || (braced && !rest.substr(end).starts_with('}'))) {
      replaced_ += '$';
      rest.remove_prefix(rest.starts_with('$'));
      continue;
    }
    for (size_t group = 0; group < groups_.size(); ++group)
      if (regex_->groupName(group) == name || parseInteger(name) == static_cast<int64_t>(group))
        replaced_ += groups_[group].in(text);
    rest.remove_prefix(end + braced);
  }
  replaced_ += rest;
}

// The matches then say where the replacements are.
std::string_view Printer::replaceMatches(std::string_view text) {
  replaced_.clear();
  groups_.resize(regex_->groupCount() + 1);
  size_t done = 0;
  SearchSeries series;
  for (size_t from = 0; Span & match : matches_) {
    while (regex_->search(text, from, groups_, &series) && groups_[0].start < match.start)
      from = groups_[0].start + 1;
    replaced_ += text.substr(done, match.start - done);
    from = done = match.end;
    match.start = replaced_.size();
    appendReplacement(text);
    match.end = replaced_.size();
  }
  return replaced_ += text.substr(done);
}

bool Printer::takeLine(const FoundLine &line) {
  const bool printsLines = options_.mode == Mode::Lines && !options_.quiet;
  const bool needsMatches = !printsLines || options_.onlyMatches || options_.vimgrep || options_.replacement ||
                            options_.showsColumn || options_.showsStatistics || options_.usesColor == true;
  // A match that spans lines may take the last terminator too.
  FoundLine searched = line;
  searched.text = {line.text.data(), line.text.size() + (options_.multiline && line.isTerminated)};
  matches_.clear();
  if (needsMatches && line.isSelected != options_.inverts)
    forEachMatch(*regex_, searched, options_.unicode, [&](Span match) {
      if (match.start <= line.text.size())
        matches_.push_back(match);
    });
  if (line.isSelected) {
    file_.matches += matches_.size();
    file_.matchedLines += 1 + (options_.multiline ? countByte(line.text, terminator()) : 0);
  }
  if (options_.mode == Mode::Json && !options_.quiet)
    printJsonLine(line);
  if (!printsLines || binaryOffset_)
    return !printsLines || !line.isSelected;
  std::string_view text = options_.replacement && !matches_.empty() ? replaceMatches(searched.text) : searched.text;
  text.remove_suffix(options_.multiline && text.ends_with(terminator()));
  lineIsSelected_ = line.isSelected;
  lineIsTerminated_ = line.isTerminated && !options_.onlyMatches;
  startOutput(line.followsGap);
  if ((options_.onlyMatches || options_.vimgrep) && !matches_.empty())
    printEachMatch(line, text);
  else
    printLines(line, text);
  return true;
}

bool Printer::finishFile(SearchResult result) {
  const bool wasSkipped = binaryOffset_ && skipsIfBinary_;
  const uint64_t selected = wasSkipped && !hasPrintedForFile_ ? 0 : result.selected;
  const Mode mode = options_.quiet ? Mode::Files : options_.mode;
  file_.searches = 1;
  file_.searchesWithMatch = selected > 0;
  file_.bytesSearched = result.bytes;
  file_.elapsed = options_.showsStatistics || mode == Mode::Json ? proc_.now() - fileStart_ : 0;
  if (mode == Mode::Json && hasPrintedForFile_) {
    printJsonEnd();
  } else if ((mode == Mode::Count || mode == Mode::CountMatches) &&
             (selected > 0 || (options_.includesZero && !wasSkipped))) {
    if (options_.showsName == true)
      printPath(":");
    append(out_, mode == Mode::Count ? selected : file_.matches, terminator());
  } else if (mode == (selected > 0 ? Mode::FilesWithMatches : Mode::FilesWithoutMatch) && !wasSkipped) {
    printPath("\n");
  } else if (mode == Mode::Lines && binaryOffset_ && selected > 0) {
    if (options_.showsName == true)
      printPath(": ");
    append(out_, wasSkipped ? "WARNING: stopped searching binary file after match" : "binary file matches",
           " (found \"\\0\" byte around offset ", *binaryOffset_, ")\n");
  }
  all_.add(file_);
  flush();
  return (selected > 0) != (options_.mode == Mode::FilesWithoutMatch);
}

void Printer::finish(Nanoseconds elapsed) {
  if (options_.mode == Mode::Json)
    printJsonSummary(elapsed);
  else if (options_.showsStatistics)
    append(out_, '\n', all_.matches, " matches\n", all_.matchedLines, " matched lines\n", all_.searchesWithMatch,
           " files contained matches\n", all_.searches, " files searched\n", all_.bytesPrinted, " bytes printed\n",
           all_.bytesSearched, " bytes searched\n", inSeconds(all_.elapsed), " seconds spent searching\n",
           inSeconds(elapsed), " seconds\n");
  flush();
}

String inSeconds(Nanoseconds duration) {
  String text;
  appendFloat(text, {.letter = 'f'}, static_cast<double>(duration) / kSecond);
  return text;
}

} // namespace vshvm::rg
