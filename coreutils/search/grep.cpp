#include "coreutils/common/arguments.h"
#include "coreutils/common/choices.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/name_rules.h"
#include "coreutils/common/walk.h"
#include "coreutils/search/grep_printer.h"

namespace vshvm {
namespace {

constexpr int kTrouble = 2;

enum class Listing : uint8_t { None, Matching, NotMatching };
constexpr std::string_view kUsageHint =
    "Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n";

enum class Directories : uint8_t { Read, Skip, Recurse };

constexpr std::string_view kVersion = "(GNU grep) 3.8";

struct GrepOptions {
  String patterns; // Each ends with a newline.
  NameRules fileRules, directoryRules;
  std::optional<RegexDialect> dialect;
  std::optional<uint64_t> before, after, context;
  std::optional<bool> showsName;
  std::optional<std::string_view> groupSeparator = "--";
  std::string_view label = "(standard input)";
  uint64_t mostSelected = UINT64_MAX;
  Listing listing = Listing::None;
  Directories directories = Directories::Read;
  BinaryFiles binaryFiles = BinaryFiles::Summarized;
  bool hasPatterns = false, ignoresCase = false, wholeWords = false, wholeLines = false, inverts = false,
       nulLines = false;
  bool counts = false, quiet = false, silent = false, followsLinks = false, skipsDevices = false, usesColor = false;
  bool numbersLines = false, showsOffset = false, onlyMatches = false, alignsTabs = false, nulAfterName = false,
       flushesLines = false;
};

Chunk readOrDie(Process &proc, std::string_view name) {
  Result<Reader> input = proc.openInput(name);
  Chunk text = input ? input->readAll() : Chunk();
  if (const Error error = input ? input->error() : input.error())
    proc.die(kTrouble, name, ": ", error.message());
  return text;
}

void addPattern(Process &, GrepOptions &options, std::string_view pattern) {
  append(options.patterns, pattern, '\n');
  options.hasPatterns = true;
}

void addPatternFile(Process &proc, GrepOptions &options, std::string_view name) {
  const Chunk text = readOrDie(proc, name);
  append(options.patterns, text.view(), text.empty() || text.view().ends_with('\n') ? "" : "\n");
  options.hasPatterns = true;
}

template <RegexDialect kDialect> void setDialect(Process &proc, GrepOptions &options, std::string_view) {
  if (std::exchange(options.dialect, kDialect).value_or(kDialect) != kDialect)
    proc.die(kTrouble, "conflicting matchers specified");
}

// A count too large to hold is as good as endless.
std::optional<int64_t> parseCount(std::string_view text) {
  return isAllDigits(text) ? parseInteger(text).value_or(INT64_MAX) : parseInteger(text);
}

template <auto kMember> void setContext(Process &proc, GrepOptions &options, std::string_view text) {
  const int64_t count = parseCount(text).value_or(-1);
  if (count < 0)
    proc.die(kTrouble, text, ": invalid context length argument");
  options.*kMember = count;
}

void setMostSelected(Process &proc, GrepOptions &options, std::string_view text) {
  const std::optional<int64_t> count = parseCount(text);
  if (!count)
    proc.die(kTrouble, "invalid max count");
  options.mostSelected = *count < 0 ? UINT64_MAX : *count;
}

void setBinaryFiles(Process &proc, GrepOptions &options, std::string_view type) {
  if (type != "binary" && type != "text" && type != "without-match")
    proc.die(kTrouble, "unknown binary-files type");
  options.binaryFiles = type == "binary" ? BinaryFiles::Summarized
                        : type == "text" ? BinaryFiles::Text
                                         : BinaryFiles::Skipped;
}

void setDirectories(Process &proc, GrepOptions &options, std::string_view action) {
  options.directories = static_cast<Directories>(chooseOrHint(
      proc, "--directories", action,
      {{"read", Directories::Read}, {"recurse", Directories::Recurse}, {"skip", Directories::Skip}}, kUsageHint, 1));
}

void setDevices(Process &proc, GrepOptions &options, std::string_view action) {
  if (action != "read" && action != "skip")
    proc.die(kTrouble, "unknown devices method");
  options.skipsDevices = action == "skip";
}

void followLinks(Process &, GrepOptions &options, std::string_view) {
  options.directories = Directories::Recurse;
  options.followsLinks = true;
}

void setColor(Process &proc, GrepOptions &options, std::string_view when) {
  const OpenFile *out = proc.descriptor(kStdout);
  const bool isAutomatic = when.empty() || when == "auto" || when == "tty" || when == "if-tty";
  options.usesColor = isAutomatic ? out && out->isTerminal() : when == "always" || when == "yes" || when == "force";
  if (!isAutomatic && !options.usesColor && when != "never" && when != "no" && when != "none")
    proc.die(kTrouble, "invalid argument ", quoted(proc, when), " for ", quoted(proc, "--color"));
}

void dropGroupSeparator(Process &, GrepOptions &options, std::string_view) { options.groupSeparator.reset(); }

template <auto kRules, bool kIncludes> void addRule(Process &proc, GrepOptions &options, std::string_view glob) {
  while (kRules == &GrepOptions::directoryRules && glob.size() > 1 && glob.ends_with('/'))
    glob.remove_suffix(1);
  (options.*kRules).add(glob, proc.usesUtf8() ? kPatternUtf8 : 0, kIncludes);
}

void addRulesFromFile(Process &proc, GrepOptions &options, std::string_view name) {
  const Chunk text = readOrDie(proc, name);
  for (const std::string_view line : split(text.view(), '\n'))
    if (!line.empty())
      addRule<&GrepOptions::fileRules, false>(proc, options, line);
}

void showVersion(Process &proc, GrepOptions &, std::string_view) {
  proc.out().print("grep ", kVersion, '\n');
  proc.exit(0);
}

void warnOfUnixOffsets(Process &proc, GrepOptions &, std::string_view) {
  proc.warn("warning: --unix-byte-offsets (-u) is obsolete");
}

constexpr Option kOptions[] = {
    handler<setDialect<RegexDialect::Egrep>>('E', "extended-regexp", "", "patterns are extended regular expressions"),
    handler<setDialect<RegexDialect::Fixed>>('F', "fixed-strings", "", "patterns are plain strings"),
    handler<setDialect<RegexDialect::Grep>>('G', "basic-regexp", "", "patterns are basic regular expressions"),
    handler<setDialect<RegexDialect::Perl>>('P', "perl-regexp", "", "the pattern is in Perl's syntax"),
    handler<addPattern>('e', "regexp", "PATTERNS", "search for PATTERNS, one to a line"),
    handler<addPatternFile>('f', "file", "FILE", "take patterns from FILE"),
    flag<&GrepOptions::ignoresCase>('i', "ignore-case", "match letters in either case"),
    flag<&GrepOptions::ignoresCase>('y', "", ""),
    flag<&GrepOptions::ignoresCase, false>(0, "no-ignore-case", "undo -i"),
    flag<&GrepOptions::wholeWords>('w', "word-regexp", "match only whole words"),
    flag<&GrepOptions::wholeLines>('x', "line-regexp", "match only whole lines"),
    flag<&GrepOptions::inverts>('v', "invert-match", "select the lines that do not match"),
    flag<&GrepOptions::nulLines>('z', "null-data", "lines end with NUL"),
    flag<&GrepOptions::counts>('c', "count", "print how many lines were selected"),
    flag<&GrepOptions::listing, Listing::Matching>('l', "files-with-matches",
                                                   "name the files that have a selected line"),
    flag<&GrepOptions::listing, Listing::NotMatching>('L', "files-without-match", "name the files that have none"),
    flag<&GrepOptions::onlyMatches>('o', "only-matching", "print each match on a line of its own"),
    flag<&GrepOptions::quiet>('q', "quiet", "print nothing, and stop at the first selected line"),
    flag<&GrepOptions::quiet>(0, "silent", ""),
    flag<&GrepOptions::silent>('s', "no-messages", "say nothing of files that cannot be read"),
    handler<setMostSelected>('m', "max-count", "N", "leave a file after N selected lines"),
    flag<&GrepOptions::numbersLines>('n', "line-number", "show line numbers"),
    flag<&GrepOptions::showsOffset>('b', "byte-offset", "show byte offsets"),
    flag<&GrepOptions::showsName>('H', "with-filename", "show file names"),
    flag<&GrepOptions::showsName, false>('h', "no-filename", "do not"),
    value<&GrepOptions::label>(0, "label", "NAME", "call standard input NAME"),
    flag<&GrepOptions::alignsTabs>('T', "initial-tab", "start the text of each line at a tab stop"),
    flag<&GrepOptions::nulAfterName>('Z', "null", "put NUL after file names"),
    flag<&GrepOptions::flushesLines>(0, "line-buffered", "write each line at once"),
    handler<setColor>(0, "color", "[WHEN]", "highlight matches: always, never or auto"),
    handler<setColor>(0, "colour", "[WHEN]", ""),
    handler<setContext<&GrepOptions::after>>('A', "after-context", "N", "also print N lines after each selected one"),
    handler<setContext<&GrepOptions::before>>('B', "before-context", "N", "also print N lines before"),
    handler<setContext<&GrepOptions::context>>('C', "context", "N", "also print N lines on both sides"),
    handler<setContext<&GrepOptions::context>>(Option::kDigits, "", "", ""),
    value<&GrepOptions::groupSeparator>(0, "group-separator", "TEXT", "put TEXT between groups of context"),
    handler<dropGroupSeparator>(0, "no-group-separator", "", "put nothing there"),
    flag<&GrepOptions::directories, Directories::Recurse>('r', "recursive", "search the files under directories"),
    handler<followLinks>('R', "dereference-recursive", "", "the same, following every symbolic link"),
    handler<setDirectories>('d', "directories", "ACTION", "read, recurse into or skip directories"),
    handler<setDevices>('D', "devices", "ACTION", "read or skip devices and FIFOs"),
    handler<addRule<&GrepOptions::fileRules, true>>(0, "include", "GLOB", "search only files whose names match"),
    handler<addRule<&GrepOptions::fileRules, false>>(0, "exclude", "GLOB", "skip files whose names match"),
    handler<addRulesFromFile>(0, "exclude-from", "FILE", "the same for each glob in FILE"),
    handler<addRule<&GrepOptions::directoryRules, false>>(0, "exclude-dir", "GLOB",
                                                          "skip directories whose names match"),
    handler<setBinaryFiles>(0, "binary-files", "TYPE", "take binary files as binary, text or without-match"),
    flag<&GrepOptions::binaryFiles, BinaryFiles::Text>('a', "text", "take them as text"),
    flag<&GrepOptions::binaryFiles, BinaryFiles::Skipped>('I', "", "take them as without a match"),
    noEffect('U', "binary", "", "keep carriage returns"),
    handler<warnOfUnixOffsets>('u', "unix-byte-offsets", "", "obsolete: only gives a warning"),
    handler<showVersion>('V', "", "", "the same as --version"),
};

class Grep {
public:
  // `regex` selects lines, and `shown` finds what -o prints and --color marks in them.
  Grep(Process &proc, const GrepOptions &options, Regex &regex, Regex &shown)
      : proc_(proc), options_(options), regex_(regex),
        settings_(settingsFor(options, &shown == &regex, proc.usesUtf8())),
        style_{.groupSeparator =
                   options.before || options.after || options.context ? options.groupSeparator : std::nullopt,
               .binaryFiles = options.binaryFiles,
               .showsOffset = options.showsOffset,
               .onlyMatches = options.onlyMatches,
               .alignsTabs = options.alignsTabs,
               .nulAfterName = options.nulAfterName,
               .flushesLines = options.flushesLines,
               .usesColor = options.usesColor,
               .utf8 = proc.usesUtf8()},
        printer_(proc, shown, settings_, style_) {}

  int run(Args operands) {
    style_.showsName = options_.showsName.value_or(operands.size() > 1);
    if (operands.empty() && options_.directories == Directories::Recurse)
      searchTree(".", 2);
    else if (operands.empty())
      searchOperand("-");
    for (const std::string_view operand : operands)
      if (!isSettled())
        searchOperand(operand);
    return isSettled() ? 0 : hadTrouble_ ? kTrouble : !hasSelected_;
  }

private:
  static SearchSettings settingsFor(const GrepOptions &options, bool showsSameMatch, bool utf8) {
    const bool firstWillDo = options.quiet || options.listing != Listing::None;
    const bool countsOnly = firstWillDo || options.counts;
    return {.before = countsOnly ? 0 : options.before.value_or(options.context.value_or(0)),
            .after = countsOnly ? 0 : options.after.value_or(options.context.value_or(0)),
            .mostSelected = std::min(options.mostSelected, firstWillDo ? 1 : UINT64_MAX),
            .terminator = options.nulLines ? '\0' : '\n',
            .inverts = options.inverts,
            .numbersLines = options.numbersLines && !countsOnly,
            .countsOnly = countsOnly,
            .wantsMatch = options.onlyMatches && !countsOnly && showsSameMatch,
            .utf8 = utf8};
  }

  bool isSettled() const { return options_.quiet && hasSelected_; }

  void complain(std::string_view name, std::string_view problem) {
    if (!options_.silent)
      proc_.warn(name, ": ", problem);
    hadTrouble_ = true;
  }

  void searchOperand(std::string_view operand) {
    if (operand == "-")
      return search(proc_.openInput(operand), options_.label);
    if (options_.directories != Directories::Read || options_.skipsDevices || !options_.fileRules.empty() ||
        !options_.directoryRules.empty()) {
      const Result<Stat> stat = proc_.files().stat(operand);
      if (stat && (stat->isDirectory() ? options_.directoryRules : options_.fileRules).excludes(operand))
        return;
      if (stat && stat->isDirectory() && options_.directories == Directories::Recurse)
        return searchTree(operand, 0);
      if (stat && (stat->isDirectory() ? options_.directories == Directories::Skip
                                       : options_.skipsDevices && !stat->isRegular()))
        return;
    }
    search(proc_.openReader(operand), operand);
  }

  void searchTree(std::string_view root, size_t hiddenPrefix) {
    style_.showsName = options_.showsName.value_or(true);
    const auto willRead = [&](std::string_view path) {
      return !options_.fileRules.excludes(path.substr(path.rfind('/') + 1));
    };
    Walk walk(proc_, root, options_.followsLinks ? FollowLinks::Always : FollowLinks::Operands);
    walk.lookAhead();
    walk.selectFiles(willRead);
    while (!isSettled() && walk.next()) {
      const std::string_view shown = walk.path().substr(walk.depth() > 0 ? hiddenPrefix : 0);
      switch (walk.event()) {
      case Walk::Event::File:
        if ((walk.type() == FileType::Regular || (options_.followsLinks && !options_.skipsDevices)) &&
            (walk.wasSelected() || willRead(walk.path())))
          search(proc_.openReader(walk.path()), shown);
        break;
      case Walk::Event::Enter:
        if (walk.depth() > 0 && options_.directoryRules.excludes(walk.name()))
          walk.skip();
        break;
      case Walk::Event::Loop:
        if (!options_.silent)
          proc_.warn(shown, ": warning: recursive directory loop");
        break;
      case Walk::Event::Leave: break;
      default: complain(shown, walk.error().message());
      }
    }
  }

  bool isAlsoOutput(const OpenFile *file) const {
    const OpenFile *out = proc_.descriptor(kStdout);
    if (!file || !out || settings_.countsOnly || settings_.mostSelected <= 1)
      return false;
    const Stat output = out->stat();
    return output.isRegular() && file->stat().isRegular() && output.id == file->stat().id;
  }

  uint64_t searchOrDie(Reader &input, std::string_view name) {
    const SearchResult result = searchLines(proc_, input, regex_, settings_, printer_);
    if (result.gaveUp)
      proc_.die(kTrouble, name, ": exceeded PCRE's backtracking limit");
    return result.selected;
  }

  void search(Result<Reader> input, std::string_view name) {
    if (!input)
      return complain(name, input.error().message());
    if (isAlsoOutput(input->file()))
      return complain(name, "input file is also the output");
    printer_.startFile(name, input->file());
    const uint64_t found = searchOrDie(*input, name);
    const uint64_t selected = printer_.skippedFile() ? 0 : found;
    hasSelected_ |= selected > 0;
    if (input->error())
      complain(name, input->error().message());
    if (options_.quiet)
      return;
    if (options_.listing == (selected > 0 ? Listing::Matching : Listing::NotMatching))
      printer_.printName('\n');
    else if (options_.counts && options_.listing == Listing::None)
      printer_.printCount(selected);
    else if (printer_.hidLines() && options_.binaryFiles == BinaryFiles::Summarized)
      proc_.warn(name, ": binary file matches");
  }

  Process &proc_;
  const GrepOptions &options_;
  Regex &regex_;
  const SearchSettings settings_;
  GrepStyle style_;
  GrepPrinter printer_;
  bool hasSelected_ = false, hadTrouble_ = false;
};

int failWithUsage(Process &proc) {
  proc.printError(kUsageHint);
  return kTrouble;
}

template <RegexDialect kDialect> int runGrep(Process &proc, GrepOptions &options, Args operands) {
  if (kDialect != RegexDialect::Grep)
    setDialect<kDialect>(proc, options, {});
  if (!options.hasPatterns && operands.empty())
    return failWithUsage(proc);
  const std::string_view patterns =
      options.hasPatterns ? std::string_view(options.patterns).substr(0, options.patterns.size() - 1) : operands[0];
  if (options.hasPatterns &&
      options.patterns.empty()) { // No pattern matches nothing, as the empty one matches everything.
    options.inverts = !options.inverts;
    options.wholeLines = options.wholeWords = false;
  }
  const bool selectsNothing =
      options.mostSelected == 0 || (patterns.empty() && options.inverts && !options.wholeLines && !options.wholeWords);
  if (selectsNothing && options.listing != Listing::NotMatching)
    return 1;
  if (options.dialect == RegexDialect::Perl && contains(patterns, '\n'))
    return proc.warn("the -P option only supports a single pattern"), kTrouble;
  const RegexFlags flags = kRegexLines | kRegexList | kRegexNoGroups | (proc.usesUtf8() ? kRegexUtf8 : 0) |
                           (options.ignoresCase ? kRegexIgnoreCase : 0) | (options.nulLines ? kRegexNulLines : 0) |
                           (options.wholeLines   ? kRegexWholeLine
                            : options.wholeWords ? kRegexWholeWord
                                                 : 0);
  String error;
  const RegexDialect dialect = options.dialect.value_or(kDialect);
  const Ref<Regex> regex = Regex::cached(proc.cache(), patterns, dialect, flags, error);
  Ref<Regex> shown = regex;
  if (regex && dialect == RegexDialect::Egrep && (options.onlyMatches || options.usesColor) && contains(patterns, '{'))
    shown = Regex::cached(proc.cache(), patterns, dialect, flags | kRegexDropsLeadingBrace, error);
  if (!shown)
    return proc.warn(error), kTrouble;
  forEachLine(regex->warnings(), '\n', [&](std::string_view warning) { proc.warn("warning: ", warning); });
  return Grep(proc, options, *regex, *shown).run(operands.subspan(!options.hasPatterns));
}

template <RegexDialect kDialect> constexpr Command describe(std::string_view name, std::string_view summary) {
  return {.name = name,
          .usage = "[OPTION]... PATTERNS [FILE]...",
          .summary = summary,
          .options = kOptions,
          .usageStatus = kTrouble,
          .version = kVersion,
          .usageHint = kUsageHint,
          .main = [](Process &proc, const Command &command, Args arguments) {
            constexpr auto kParseAndRun = makeCommand<runGrep<kDialect>>({"", "", ""}).main;
            proc.name = "grep";
            return kParseAndRun(proc, command, arguments);
          }};
}

} // namespace

extern constexpr Command grepCommand =
    describe<RegexDialect::Grep>("grep", "Print the lines that match any of the patterns.");
extern constexpr Command egrepCommand = describe<RegexDialect::Egrep>("egrep", "The same as grep -E.");
extern constexpr Command fgrepCommand = describe<RegexDialect::Fixed>("fgrep", "The same as grep -F.");

} // namespace vshvm
