#include "coreutils/compare/diff/output.h"

#include "coreutils/compare/diff/hunks.h"
#include "text/quote.h"
#include "text/time/time.h"
#include "vm/kernel/local_time.h"

#include <algorithm>

namespace vshvm::diff {
namespace {

// "3,5", or one number: the line itself, or the one before an empty range.
String lineNumbers(Range range) {
  return range.size() > 1 ? concat(range.start + 1, ',', range.end) : concat(range.end);
}
char verbOf(const Change &change) { return !change.before.size() ? 'a' : change.after.size() ? 'c' : 'd'; }

class Printer : Comparison {
public:
  explicit Printer(const Comparison &comparison) : Comparison(comparison), out_(proc.out()) {}

  void print() {
    if (options.style == Style::Context || options.style == Style::Unified)
      return printHunks();
    for (size_t index = 0; index < changes.size(); ++index) {
      const Change &change = changes[options.style == Style::Ed ? changes.size() - 1 - index : index];
      if (!change.isIgnored)
        options.style == Style::Ed    ? printEd(change)
        : options.style == Style::Rcs ? printRcs(change)
                                      : printNormal(change);
    }
  }

private:
  void writeText(std::string_view text) {
    if (!options.expandsTabs)
      return out_.write(text);
    for (size_t column = 0; const char c : text) {
      const size_t width = c == '\t' ? options.tabSize - column % options.tabSize : 1;
      out_.fill(c == '\t' ? ' ' : c, width);
      column += isPrintable(c) || c == '\t' ? width : 0;
    }
  }

  void printLines(const File &file, Range range, char mark, std::string_view color = {}) {
    const bool isColored = options.color && !color.empty();
    for (const std::string_view line : std::span(file.text.lines).subspan(range.start, range.size())) {
      const bool isBare = options.suppressesBlankEmpty && line == "\n";
      if (isColored)
        out_.print("\33[", color, 'm');
      if (mark != ' ' || !(isBare || (options.initialTab && options.style == Style::Unified)))
        out_.put(mark);
      if (!isBare && (options.initialTab || options.style != Style::Unified))
        out_.put(options.initialTab ? '\t' : ' ');
      writeText(withoutNewline(line));
      isColored ? out_.print("\33[", options.palette.reset, "m\n") : out_.put('\n');
      if (!line.ends_with('\n'))
        out_.write("\\ No newline at end of file\n");
    }
  }

  void printNormal(const Change &change) {
    writeColored(*this, options.palette.lineNumbers,
                 concat(lineNumbers(change.before), verbOf(change), lineNumbers(change.after)));
    out_.put('\n');
    printLines(before, change.before, '<', options.palette.deleted);
    if (verbOf(change) == 'c')
      out_.write("---\n");
    printLines(after, change.after, '>', options.palette.added);
  }

  void printEd(const Change &change) {
    out_.print(lineNumbers(change.before), verbOf(change), '\n');
    bool isInserting = change.after.size();
    for (size_t number = change.after.start; number < change.after.end; ++number) {
      const std::string_view line = withoutNewline(after.text.lines[number]);
      out_.write(isInserting ? "" : "a\n");
      isInserting = line != "."; // A lone dot would end the insertion, so it is doubled and then mended.
      out_.writeLine(isInserting ? line : "..\n.\ns/.//");
    }
    out_.write(isInserting ? ".\n" : "");
  }

  void printRcs(const Change &change) {
    if (change.before.size())
      out_.print('d', change.before.start + 1, ' ', change.before.size(), '\n');
    if (change.after.size())
      out_.print('a', change.before.end, ' ', change.after.size(), '\n');
    for (size_t number = change.after.start; number < change.after.end; ++number)
      out_.write(after.text.lines[number]);
  }

  void printHeader(std::string_view mark, const File &file) {
    String line = concat(mark, file.label ? String(*file.label) : quoteFileName(file.name));
    if (!file.label)
      appendTime(line, options.style == Style::Context && !proc.usesUtf8() ? "\t%c" : "\t%F %T.%N %z",
                 localTimeZone(proc).toCivil(Instant::fromNanoseconds(file.stat.modified)));
    writeColored(*this, options.palette.header, line);
    out_.put('\n');
  }

  void printHunks() {
    const bool isUnified = options.style == Style::Unified;
    const size_t context = options.context.value_or(0);
    printHeader(isUnified ? "--- " : "*** ", before);
    printHeader(isUnified ? "+++ " : "--- ", after);
    for (std::span<const Change> rest = changes; !rest.empty();) {
      const Hunk hunk = takeHunk(rest, context, before.text.lines.size(), after.text.lines.size());
      if (std::any_of(hunk.changes.begin(), hunk.changes.end(), [](const Change &change) { return !change.isIgnored; }))
        isUnified ? printUnified(hunk) : printContext(hunk);
    }
  }

  // Ends a hunk's first line with the last heading above it.
  void printHeading(size_t hunkStart) {
    constexpr size_t kLongestHeading = 40;
    for (size_t number = hunkStart; !options.headings.empty() && number > headingsSearched_;) {
      const std::string_view line = withoutNewline(before.text.lines[--number]);
      if (std::any_of(options.headings.begin(), options.headings.end(),
                      [&](const Ref<Regex> &regex) { return regex->matches(line); })) {
        heading_ = trim(trim(line).substr(0, kLongestHeading));
        break;
      }
    }
    headingsSearched_ = hunkStart;
    out_.print(heading_ ? " " : "", heading_.value_or(""), '\n');
  }

  void printUnified(const Hunk &hunk) {
    writeColored(*this, options.palette.lineNumbers, unifiedHeader(hunk));
    printHeading(hunk.before.start);
    size_t next = hunk.before.start;
    for (const Change &change : hunk.changes) {
      printLines(before, {next, change.before.start}, ' ');
      printLines(before, change.before, '-', options.palette.deleted);
      printLines(after, change.after, '+', options.palette.added);
      next = change.before.end;
    }
    printLines(before, {next, hunk.before.end}, ' ');
  }

  void printContext(const Hunk &hunk) {
    out_.write("***************");
    printHeading(hunk.before.start);
    writeColored(*this, options.palette.lineNumbers, concat("*** ", lineNumbers(hunk.before), " ****"));
    printContextSide(hunk, before, &Change::before, hunk.before, '-', options.palette.deleted);
    writeColored(*this, options.palette.lineNumbers, concat("--- ", lineNumbers(hunk.after), " ----"));
    printContextSide(hunk, after, &Change::after, hunk.after, '+', options.palette.added);
  }

  void printContextSide(const Hunk &hunk, const File &file, Range Change::*side, Range all, char mark,
                        std::string_view color) {
    out_.put('\n');
    if (std::none_of(hunk.changes.begin(), hunk.changes.end(),
                     [&](const Change &change) { return (change.*side).size(); }))
      return;
    for (const Change &change : hunk.changes) {
      printLines(file, {all.start, (change.*side).start}, ' ', color);
      printLines(file, change.*side, verbOf(change) == 'c' ? '!' : mark, color);
      all.start = (change.*side).end;
    }
    printLines(file, all, ' ', color);
  }

  Writer &out_;
  std::optional<std::string_view> heading_;
  size_t headingsSearched_ = 0;
};

} // namespace

String quoteFileName(std::string_view name) {
  String escaped;
  appendCEscaped(escaped, name, false, "\"");
  return escaped == name && !contains(name, ' ') ? escaped : concat('"', escaped, '"');
}

void writeColored(const Comparison &comparison, std::string_view color, std::string_view line) {
  if (comparison.options.color)
    comparison.proc.out().print("\33[", color, 'm', line, "\33[", comparison.options.palette.reset, 'm');
  else
    comparison.proc.out().write(line);
}

void printChanges(const Comparison &comparison) { Printer(comparison).print(); }

} // namespace vshvm::diff
