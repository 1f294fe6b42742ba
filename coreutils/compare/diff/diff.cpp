// diff's command line.
#include "coreutils/common/inputs.h"
#include "coreutils/compare/diff/trees.h"
#include "text/quote.h"

#include <algorithm>

namespace vshvm {
namespace diff {
namespace {

constexpr size_t kUsualContext = 3;

size_t parseCount(Process &proc, std::string_view text, int64_t least, std::string_view what) {
  const int64_t count = parseInteger(text).value_or(-1);
  if (count < least)
    dieOfBadComparison(proc, "invalid ", what, " '", text, '\'');
  return std::min<int64_t>(count, INT32_MAX);
}

// The argument is the amount of context, for the styles that have any.
template <Style kStyle> void setStyle(Process &proc, Options &options, std::string_view lines) {
  if (options.style != Style::Unset && options.style != kStyle)
    dieOfBadComparison(proc, "conflicting output style options");
  options.style = kStyle;
  if (kStyle == Style::Context || kStyle == Style::Unified)
    options.context = std::max(options.context.value_or(0),
                               lines.data() ? parseCount(proc, lines, 0, "context length") : kUsualContext);
}

void setWidth(Process &proc, Options &options, std::string_view text) {
  options.width = parseCount(proc, text, 1, "width");
}
void setTabSize(Process &proc, Options &options, std::string_view text) {
  options.tabSize = parseCount(proc, text, 1, "tabsize");
}
void setHorizon(Process &proc, Options &options, std::string_view text) {
  options.horizon = parseCount(proc, text, 0, "horizon length");
}
void setContext(Process &proc, Options &options, std::string_view text) {
  options.exactContext = parseCount(proc, text, 0, "context length");
}

template <auto kList> void addRegex(Process &proc, Options &options, std::string_view pattern) {
  String problem;
  if (!(options.*kList)
           .emplace_back(
               Regex::cached(proc.cache(), pattern, RegexDialect::Basic, proc.usesUtf8() ? kRegexUtf8 : 0, problem)))
    proc.die(kTroubleStatus, pattern, ": ", problem);
}

void showCFunctions(Process &proc, Options &options, std::string_view /*none*/) {
  options.showsCFunction = true;
  addRegex<&Options::headings>(proc, options, "^[[:alpha:]$_]");
}

void excludeFrom(Process &proc, Options &options, std::string_view path) {
  Result<Reader> input = proc.openInput(path);
  if (!input)
    proc.die(kTroubleStatus, path, ": ", input.error().message());
  forEachLine(options.exclusionFiles.emplace_back(input->readAll()).view(), '\n',
              [&](std::string_view line) { options.excluded.push_back(line); });
  dieIfUnreadable(proc, *input, path, kTroubleStatus);
}

void setColor(Process &proc, Options &options, std::string_view when) {
  if (when.data() && when != "always" && when != "never" && when != "auto")
    dieOfBadComparison(proc, "invalid color '", when, '\'');
  options.color = when == "always" || (when != "never" && proc.out().file() && proc.out().file()->isTerminal());
}

template <Group... kKinds> void setLineFormat(Process &proc, Options &options, std::string_view format) {
  setStyle<Style::Merged>(proc, options, {});
  ((options.lineFormats[kKinds] = format), ...);
}

template <Group kKind> void setGroupFormat(Process &proc, Options &options, std::string_view format) {
  setStyle<Style::Merged>(proc, options, {});
  options.groupFormats[kKind] = format;
}

void useIfdef(Process &proc, Options &options, std::string_view name) {
  const String endif = concat("#endif /* ", name, " */\n"), ifndef = concat("#ifndef ", name, "\n%<");
  setGroupFormat<kOld>(proc, options, concat(ifndef, "#endif /* ! ", name, " */\n"));
  setGroupFormat<kNew>(proc, options, concat("#ifdef ", name, "\n%>", endif));
  setGroupFormat<kChanged>(proc, options, concat(ifndef, "#else /* ", name, " */\n%>", endif));
}

void setPalette(Process &proc, Options &options, std::string_view text) {
  constexpr std::pair<std::string_view, std::string_view Palette::*> kParts[] = {{"rs=", &Palette::reset},
                                                                                 {"hd=", &Palette::header},
                                                                                 {"ad=", &Palette::added},
                                                                                 {"de=", &Palette::deleted},
                                                                                 {"ln=", &Palette::lineNumbers}};
  for (const std::string_view item : split(text, ':')) {
    const auto *part = std::find_if(std::begin(kParts), std::end(kParts),
                                    [&](const auto &each) { return item.starts_with(each.first); });
    if (part != std::end(kParts))
      options.palette.*part->second = item.substr(part->first.size());
    else if (!item.empty())
      proc.warn("unrecognized prefix: ", item.substr(0, 2), "\ndiff: unparsable value for --palette");
  }
}

// A flag of the base class. The generic form would take the options for that class.
template <bool Equivalence::*kRule> void ignore(Process & /*proc*/, Options &options, std::string_view /*none*/) {
  options.*kRule = true;
}

constexpr Option kOptions[] = {
    handler<setStyle<Style::Normal>>(0, "normal", "", "use the plain style, the default"),
    handler<setStyle<Style::Unified>>('u', "", "", "use the unified style"),
    handler<setStyle<Style::Unified>>('U', "", "N", "the same, with N lines of context in place of 3"),
    handler<setStyle<Style::Unified>>(0, "unified", "[N]", ""),
    handler<setStyle<Style::Context>>('c', "", "", "use the context style"),
    handler<setStyle<Style::Context>>('C', "", "N", "the same, with N lines of context in place of 3"),
    handler<setStyle<Style::Context>>(0, "context", "[N]", ""),
    handler<setContext>(Option::kDigits, "", "N", "show N lines of context"),
    handler<setStyle<Style::Ed>>('e', "ed", "", "write an ed script"),
    handler<setStyle<Style::Rcs>>('n', "rcs", "", "use the style of RCS"),
    handler<setStyle<Style::SideBySide>>('y', "side-by-side", "", "show the files in two columns"),
    handler<setWidth>('W', "width", "N", "with -y, fill at most N columns, 130 by default"),
    flag<&Options::leftColumn>(0, "left-column", "with -y, show common lines only on the left"),
    flag<&Options::suppressesCommon>(0, "suppress-common-lines", "with -y, do not show them"),
    flag<&Options::brief>('q', "brief", "say only whether files differ"),
    flag<&Options::reportsIdentical>('s', "report-identical-files", "say when they do not"),
    handler<showCFunctions>('p', "show-c-function", "", "name the function that each change is in"),
    handler<addRegex<&Options::headings>>('F', "show-function-line", "REGEX", "show the last line above that matches"),
    value<&Options::labels>('L', "label", "TEXT", "show TEXT in place of a file's name and time"),
    flag<&Options::expandsTabs>('t', "expand-tabs", "write tabs as spaces"),
    flag<&Options::initialTab>('T', "initial-tab", "put a tab before each line"),
    handler<setTabSize>(0, "tabsize", "N", "tab stops are N apart"),
    flag<&Options::suppressesBlankEmpty>(0, "suppress-blank-empty", "put no blank before an empty line"),
    handler<setColor>(0, "color", "[WHEN]", "use colours: never, always or auto"),
    handler<setPalette>(0, "palette", "PALETTE", "the colours, as in rs=0:hd=1:ad=32:de=31:ln=36"),
    flag<&Options::recursive>('r', "recursive", "compare subdirectories too"),
    flag<&Options::noDereference>(0, "no-dereference", "compare symbolic links themselves"),
    flag<&Options::newFiles>('N', "new-file", "take a missing file as empty"),
    flag<&Options::newFirstFiles>('P', "unidirectional-new-file", "do so only for the first of the two"),
    flag<&Options::ignoresNameCase>(0, "ignore-file-name-case", "match the names of entries in either case"),
    flag<&Options::ignoresNameCase, false>(0, "no-ignore-file-name-case", "do not"),
    value<&Options::excluded>('x', "exclude", "PATTERN", "skip the entries that match"),
    handler<excludeFrom>('X', "exclude-from", "FILE", "take such patterns from FILE"),
    value<&Options::startingFile>('S', "starting-file", "NAME", "skip the entries before NAME"),
    value<&Options::fromFile>(0, "from-file", "FILE", "compare FILE with each operand"),
    value<&Options::toFile>(0, "to-file", "FILE", "compare each operand with FILE"),
    handler<ignore<&Options::ignoreCase>>('i', "ignore-case", "", "ignore the case of letters"),
    handler<ignore<&Options::ignoreTabs>>('E', "ignore-tab-expansion", "",
                                          "take a tab as the spaces that it stands for"),
    handler<ignore<&Options::ignoreTrailingSpace>>('Z', "ignore-trailing-space", "",
                                                   "ignore space at the ends of lines"),
    handler<ignore<&Options::ignoreSpaceChange>>('b', "ignore-space-change", "", "ignore how much space there is"),
    handler<ignore<&Options::ignoreAllSpace>>('w', "ignore-all-space", "", "ignore space altogether"),
    flag<&Options::ignoreBlankLines>('B', "ignore-blank-lines", "ignore changes of only blank lines"),
    handler<addRegex<&Options::ignoredLines>>('I', "ignore-matching-lines", "REGEX",
                                              "ignore changes of only such lines"),
    flag<&Options::text>('a', "text", "take binary files as text"),
    flag<&Options::stripsReturns>(0, "strip-trailing-cr", "read CRLF as a newline"),
    handler<useIfdef>('D', "ifdef", "NAME", "merge the files with #ifdef NAME"),
    handler<setLineFormat<kUnchanged, kOld, kNew>>(0, "line-format", "FORMAT",
                                                   "merge them; %L is a line and %dn its number"),
    handler<setLineFormat<kOld>>(0, "old-line-format", "FORMAT", "for lines of only the first file"),
    handler<setLineFormat<kNew>>(0, "new-line-format", "FORMAT", "for lines of only the second"),
    handler<setLineFormat<kUnchanged>>(0, "unchanged-line-format", "FORMAT", "for lines of both"),
    handler<setGroupFormat<kOld>>(0, "old-group-format", "FORMAT", "for a run of deleted lines, which are %<"),
    handler<setGroupFormat<kNew>>(0, "new-group-format", "FORMAT", "for a run of added lines, which are %>"),
    handler<setGroupFormat<kChanged>>(0, "changed-group-format", "FORMAT", "for a run with both"),
    handler<setGroupFormat<kUnchanged>>(0, "unchanged-group-format", "FORMAT",
                                        "for a run of common lines, which are %="),
    flag<&Options::minimal>('d', "minimal", "find the fewest changes, however long it takes"),
    handler<setHorizon>(0, "horizon-lines", "N", "let changes slide N lines into the common start and end"),
    noEffect('H', "speed-large-files", "", "expect many small changes"),
    noEffect(0, "binary", "", "leave line ends alone"),
};

int runDiff(Process &proc, const Command &command, Args arguments) {
  Options options;
  Vector<std::string_view> operands;
  if (const std::optional<int> status = parseOptions(proc, command, arguments, &options, operands))
    return *status;
  if (options.labels.size() > 2)
    proc.die(kTroubleStatus, "too many file label options");
  if (options.fromFile && options.toFile)
    proc.die(kTroubleStatus, "--from-file and --to-file both specified");
  if (options.style == Style::Unset && options.showsCFunction)
    setStyle<Style::Context>(proc, options, {});
  if (options.context && options.exactContext)
    options.context = options.exactContext;
  String switches;
  for (size_t next = 0; const std::string_view word : arguments) {
    if (next < operands.size() && word.data() == operands[next].data())
      ++next;
    else
      append(switches, ' ', quoteForShell(word));
  }

  if (options.fromFile || options.toFile) {
    int status = 0;
    for (const std::string_view operand : operands)
      status = std::max(status, compareOperands(proc, options, switches, options.fromFile.value_or(operand),
                                                options.toFile.value_or(operand)));
    return status;
  }
  if (operands.size() < 2)
    dieOfBadComparison(proc, "missing operand after '",
                       operands.empty() ? arguments.empty() ? proc.name : arguments.back() : operands[0], '\'');
  if (operands.size() > 2)
    dieOfBadComparison(proc, "extra operand '", operands[2], '\'');
  return compareOperands(proc, options, switches, operands[0], operands[1]);
}

} // namespace
} // namespace diff

extern constexpr Command diffCommand = {.name = "diff",
                                        .usage = "[OPTION]... FILE1 FILE2",
                                        .summary = "Show the lines that differ between two files or directories.",
                                        .options = diff::kOptions,
                                        .usageStatus = kTroubleStatus,
                                        .version = "(GNU diffutils) 3.8",
                                        .usageHint = "diff: Try 'diff --help' for more information.",
                                        .main = diff::runDiff};

} // namespace vshvm
