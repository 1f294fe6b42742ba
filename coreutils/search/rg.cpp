// The command line of ripgrep 13.
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/search/rg_arguments.h"

#include <algorithm>

namespace vshvm {
namespace {

using namespace rg;

uint64_t parseNumber(Process &proc, std::string_view text) {
  const std::optional<int64_t> number = isAllDigits(text) ? parseInteger(text) : std::nullopt;
  if (!number)
    die(proc, "error: Invalid value '", text, "': invalid digit found in string");
  return *number;
}

size_t chooseFrom(Process &proc, std::string_view text, std::string_view choices) {
  const Vector<std::string_view> names = split(choices, ' ');
  const size_t index = std::find(names.begin(), names.end(), text) - names.begin();
  if (index == names.size())
    die(proc, "error: '", text, "' isn't a valid value\n\t[possible values: ", choices, ']');
  return index;
}

template <auto... kMembers> void setNumber(Process &proc, Options &options, std::string_view text) {
  ((options.*kMembers = parseNumber(proc, text)), ...);
}

void addPattern(Process &, Options &options, std::string_view pattern) {
  options.patterns.emplace_back(pattern);
  options.hasPatterns = true;
}

void addPatternFile(Process &proc, Options &options, std::string_view name) {
  Result<Reader> input = proc.openInput(name);
  if (!input)
    die(proc, describe(name, input.error()));
  forEachLine(*input, '\n', [&](std::string_view line) {
    options.patterns.emplace_back(line.substr(0, line.size() - line.ends_with('\r')));
  });
  options.hasPatterns = true;
}

template <bool kIgnoresCase> void addGlob(Process &, Options &options, std::string_view glob) {
  options.globs.push_back({glob, kIgnoresCase});
}
template <bool kIsWanted> void chooseType(Process &, Options &options, std::string_view name) {
  options.typeChoices.push_back({name, kIsWanted});
}
void clearType(Process &, Options &options, std::string_view name) { options.types.clear(name); }

void addType(Process &proc, Options &options, std::string_view definition) {
  if (!options.types.add(definition))
    die(proc, "invalid definition (format is type:glob, e.g., html:*.html)");
}

void unrestrict(Process &, Options &options, std::string_view) {
  options.ignores = false;
  options.seesHidden |= ++options.unrestrictions >= 2;
  options.searchesBinary |= options.unrestrictions >= 3;
}

void setLargestFile(Process &proc, Options &options, std::string_view text) {
  const ParsedSize size = parseSize(text, "KMG");
  if (!size.isValid())
    die(proc, "invalid format for size '", text,
        "', which should be a sequence of digits followed by an optional 'K', 'M' or 'G' suffix");
  options.largestFile = size.value;
}

template <bool kReverses> void setOrder(Process &proc, Options &options, std::string_view text) {
  options.order = static_cast<Order>(chooseFrom(proc, text, "path modified accessed created none") % 4);
  options.reversesOrder = kReverses && text != "none";
}

void setEngine(Process &proc, Options &options, std::string_view text) {
  options.engine = static_cast<Engine>(chooseFrom(proc, text, "default pcre2 auto"));
}

void setEncoding(Process &proc, Options &options, std::string_view text) {
  options.readsByteOrderMark = text != "none";
  options.encoding = findEncoding(text);
  if (options.encoding && (options.encoding->form == EncodingForm::Ascii || options.encoding->names.ends_with(" L1")))
    options.encoding = findEncoding("CP1252"); // As web browsers take those names.
  if (!options.encoding && text != "auto" && text != "none")
    die(proc, "grep config error: unknown encoding: ", text);
}

void setColor(Process &proc, Options &options, std::string_view text) {
  const size_t choice = chooseFrom(proc, text, "never always ansi auto");
  options.usesColor = choice == 3 ? std::nullopt : std::optional(choice > 0);
}

// PART:none, PART:fg:COLOR, PART:bg:COLOR or PART:style:STYLE
void setPaint(Process &proc, Options &options, std::string_view text) {
  Vector<std::string_view> words = split(text, ':');
  words.resize(3);
  Paint &paint = options.paints[chooseFrom(proc, words[0], "path line column match")];
  const size_t attribute = chooseFrom(proc, words[1], "fg bg style none");
  if (attribute == 3) {
    paint = {};
  } else if (attribute == 2) {
    if (const size_t style = chooseFrom(proc, words[2], "nobold bold nounderline underline nointense intense");
        style < 4)
      (style < 2 ? paint.bold : paint.underlined) = style % 2;
  } else {
    String code = concat(3 + attribute);
    if (words[2].empty() || !isDigit(words[2][0])) {
      append(code, chooseFrom(proc, words[2], "black red green yellow blue magenta cyan white"));
    } else {
      code += contains(words[2], ',') ? "8;2" : "8;5";
      for (const std::string_view number : split(words[2], ','))
        append(code, ';', parseNumber(proc, number));
    }
    (attribute == 0 ? paint.foreground : paint.background) = code;
  }
}

void makePretty(Process &, Options &options, std::string_view) {
  options.usesColor = options.usesHeadings = options.numbersLines = true;
}
void dropContextSeparator(Process &, Options &options, std::string_view) { options.contextSeparator.reset(); }

constexpr Option kOptions[] = {
    handler<addPattern>('e', "regexp", "PATTERN", "search for PATTERN"),
    handler<addPatternFile>('f', "file", "PATTERNFILE", "take patterns from that file, one to a line"),
    flag<&Options::fixedStrings>('F', "fixed-strings", "patterns are plain strings"),
    flag<&Options::letterCase, Case::Ignored>('i', "ignore-case", "match letters in either case"),
    flag<&Options::letterCase, Case::Sensitive>('s', "case-sensitive", "do not"),
    flag<&Options::letterCase, Case::Smart>('S', "smart-case", "do so if the pattern has no capital"),
    flag<&Options::bounds, Bounds::Word>('w', "word-regexp", "match only whole words"),
    flag<&Options::bounds, Bounds::Line>('x', "line-regexp", "match only whole lines"),
    flag<&Options::inverts>('v', "invert-match", "select the lines that do not match"),
    flag<&Options::multiline>('U', "multiline", "let a match run over several lines"),
    flag<&Options::dotAll>(0, "multiline-dotall", "with -U, let . match a newline"),
    flag<&Options::engine, Engine::Pcre>('P', "pcre2", "allow look-around and back-references"),
    flag<&Options::engine, Engine::Automatic>(0, "auto-hybrid-regex", "do so when a pattern needs them"),
    handler<setEngine>(0, "engine", "ENGINE", "default, pcre2 or auto"),
    flag<&Options::crlf>(0, "crlf", "let $ match before a carriage return"),
    flag<&Options::nulLines>(0, "null-data", "lines end with NUL"),
    flag<&Options::unicode, false>(0, "no-unicode", "treat each byte as a character"),
    flag<&Options::unicode, false>(0, "no-pcre2-unicode", ""),
    handler<setEncoding>('E', "encoding", "NAME", "auto, none, or one that iconv -l lists"),

    handler<addGlob<false>>('g', "glob", "GLOB", "search only paths that match, or with ! skip them"),
    handler<addGlob<true>>(0, "iglob", "GLOB", "the same in either case"),
    flag<&Options::globsIgnoreCase>(0, "glob-case-insensitive", "take every -g so"),
    handler<chooseType<true>>('t', "type", "TYPE", "search only files of TYPE"),
    handler<chooseType<false>>('T', "type-not", "TYPE", "skip files of TYPE"),
    handler<addType>(0, "type-add", "TYPE_SPEC", "add a glob to a type, as in web:*.css"),
    handler<clearType>(0, "type-clear", "TYPE", "forget the globs of a type"),
    flag<&Options::mode, Mode::TypeList>(0, "type-list", "list the types"),
    flag<&Options::seesHidden>('.', "hidden", "also search names that start with a dot"),
    flag<&Options::seesHidden, false>(0, "no-hidden", "do not"),
    flag<&Options::followsLinks>('L', "follow", "follow symbolic links"),
    handler<setNumber<&Options::mostDepth>>(0, "max-depth", "NUM", "go at most NUM levels down"),
    handler<setNumber<&Options::mostDepth>>(0, "maxdepth", "NUM", ""),
    handler<setLargestFile>(0, "max-filesize", "SIZE", "skip larger files"),
    handler<unrestrict>('u', "unrestricted", "", "--no-ignore; again, --hidden; again, --binary"),
    flag<&Options::ignores, false>(0, "no-ignore", "read no .gitignore, .ignore or .rgignore"),
    flag<&Options::ignores>(0, "ignore", "undo that"),
    flag<&Options::usesDotIgnore, false>(0, "no-ignore-dot", "read no .ignore or .rgignore"),
    flag<&Options::usesGit, false>(0, "no-ignore-vcs", "read none of git's ignore files"),
    flag<&Options::usesGitExclude, false>(0, "no-ignore-exclude", "read no .git/info/exclude"),
    flag<&Options::usesGitGlobal, false>(0, "no-ignore-global", "do not read ~/.config/git/ignore"),
    flag<&Options::usesParents, false>(0, "no-ignore-parent", "read no ignore files above the paths given"),
    flag<&Options::usesIgnoreFiles, false>(0, "no-ignore-files", "undo --ignore-file"),
    flag<&Options::requiresGit, false>(0, "no-require-git", "read .gitignore outside a repository too"),
    value<&Options::ignoreFiles>(0, "ignore-file", "FILE", "also skip what FILE lists"),
    flag<&Options::ignoreFilesIgnoreCase>(0, "ignore-file-case-insensitive",
                                          "match ignore files' globs in either case"),
    flag<&Options::searchesBinary>(0, "binary", "also search binary files that were not named"),
    flag<&Options::allIsText>('a', "text", "take binary files as text"),
    flag<&Options::decompresses>('z', "search-zip", "search inside compressed files"),
    value<&Options::preprocessor>(0, "pre", "COMMAND", "search what COMMAND prints for each file"),
    value<&Options::preprocessorGlobs>(0, "pre-glob", "GLOB", "only for files that match"),
    handler<setOrder<false>>(0, "sort", "SORTBY", "order by path, modified, accessed, created or none"),
    handler<setOrder<true>>(0, "sortr", "SORTBY", "the same in reverse"),

    flag<&Options::mode, Mode::Count>('c', "count", "print how many lines were selected"),
    flag<&Options::mode, Mode::CountMatches>(0, "count-matches", "print how many matches there were"),
    flag<&Options::includesZero>(0, "include-zero", "print counts of zero too"),
    flag<&Options::mode, Mode::FilesWithMatches>('l', "files-with-matches", "name the files that have a match"),
    flag<&Options::mode, Mode::FilesWithoutMatch>(0, "files-without-match", "name the files that have none"),
    flag<&Options::mode, Mode::Files>(0, "files", "name the files that would be searched"),
    flag<&Options::mode, Mode::Json>(0, "json", "print JSON Lines"),
    flag<&Options::quiet>('q', "quiet", "print nothing, and stop at the first match"),
    flag<&Options::onlyMatches>('o', "only-matching", "print each match on a line of its own"),
    flag<&Options::vimgrep>(0, "vimgrep", "print the line for each match, with its place"),
    value<&Options::replacement>('r', "replace", "TEXT", "print TEXT for each match; $1 and $name are groups"),
    handler<setNumber<&Options::mostSelected>>('m', "max-count", "NUM", "leave a file after NUM selected lines"),
    handler<setNumber<&Options::after>>('A', "after-context", "NUM", "also print NUM lines after each selected one"),
    handler<setNumber<&Options::before>>('B', "before-context", "NUM", "also print NUM lines before"),
    handler<setNumber<&Options::before, &Options::after>>('C', "context", "NUM", "also print NUM lines on both sides"),
    flag<&Options::passesAll>(0, "passthru", "print every line"),
    flag<&Options::passesAll>(0, "passthrough", ""),
    flag<&Options::numbersLines>('n', "line-number", "show line numbers"),
    flag<&Options::numbersLines, false>('N', "no-line-number", "do not"),
    flag<&Options::showsColumn>(0, "column", "show line and column numbers"),
    flag<&Options::showsOffset>('b', "byte-offset", "show byte offsets"),
    flag<&Options::showsName>('H', "with-filename", "show file names"),
    flag<&Options::showsName, false>('I', "no-filename", "do not"),
    flag<&Options::usesHeadings>(0, "heading", "show each name once, above its lines"),
    flag<&Options::usesHeadings, false>(0, "no-heading", "show it on each line"),
    flag<&Options::nulAfterName>('0', "null", "put NUL after file names"),
    value<&Options::pathSeparator>(0, "path-separator", "TEXT", "show TEXT in place of /"),
    value<&Options::contextSeparator>(0, "context-separator", "TEXT", "put TEXT between groups of context"),
    handler<dropContextSeparator>(0, "no-context-separator", "", "put nothing there"),
    value<&Options::matchFieldSeparator>(0, "field-match-separator", "TEXT", "show TEXT in place of :"),
    value<&Options::contextFieldSeparator>(0, "field-context-separator", "TEXT", "show TEXT in place of -"),
    handler<setNumber<&Options::mostColumns>>('M', "max-columns", "NUM", "leave out lines longer than NUM bytes"),
    flag<&Options::previewsLongLines>(0, "max-columns-preview", "show the start of them"),
    flag<&Options::trims>(0, "trim", "drop the blanks that start a line"),
    handler<setColor>(0, "color", "WHEN", "use colour: never, always, ansi or auto"),
    handler<setPaint>(0, "colors", "SPEC", "set a colour, as in match:fg:blue"),
    handler<makePretty>('p', "pretty", "", "use colour, headings and line numbers"),
    flag<&Options::showsStatistics>(0, "stats", "end with totals"),
    flag<&Options::silent>(0, "no-messages", "say nothing of files that cannot be read"),
    flag<&Options::silentOnIgnoreFiles>(0, "no-ignore-messages", "say nothing of mistakes in ignore files"),
    flag<&Options::flushesLines>(0, "line-buffered", "write each line at once"),
    flag<&Options::flushesLines, false>(0, "block-buffered", "do not"),

    flag<&Options::fixedStrings, false>(0, "no-fixed-strings", "undo -F"),
    flag<&Options::multiline, false>(0, "no-multiline", "undo -U"),
    flag<&Options::dotAll, false>(0, "no-multiline-dotall", "undo --multiline-dotall"),
    flag<&Options::engine, Engine::Default>(0, "no-pcre2", "undo -P"),
    flag<&Options::engine, Engine::Default>(0, "no-auto-hybrid-regex", "undo --auto-hybrid-regex"),
    flag<&Options::crlf, false>(0, "no-crlf", "undo --crlf"),
    flag<&Options::unicode>(0, "unicode", "undo --no-unicode"),
    flag<&Options::unicode>(0, "pcre2-unicode", "undo --no-pcre2-unicode"),
    flag<&Options::globsIgnoreCase, false>(0, "no-glob-case-insensitive", "undo --glob-case-insensitive"),
    flag<&Options::followsLinks, false>(0, "no-follow", "undo -L"),
    flag<&Options::usesDotIgnore>(0, "ignore-dot", "undo --no-ignore-dot"),
    flag<&Options::usesGit>(0, "ignore-vcs", "undo --no-ignore-vcs"),
    flag<&Options::usesGitExclude>(0, "ignore-exclude", "undo --no-ignore-exclude"),
    flag<&Options::usesGitGlobal>(0, "ignore-global", "undo --no-ignore-global"),
    flag<&Options::usesParents>(0, "ignore-parent", "undo --no-ignore-parent"),
    flag<&Options::usesIgnoreFiles>(0, "ignore-files", "undo --no-ignore-files"),
    flag<&Options::requiresGit>(0, "require-git", "undo --no-require-git"),
    flag<&Options::searchesBinary, false>(0, "no-binary", "undo --binary"),
    flag<&Options::allIsText, false>(0, "no-text", "undo -a"),
    flag<&Options::decompresses, false>(0, "no-search-zip", "undo -z"),
    flag<&Options::showsColumn, false>(0, "no-column", "undo --column"),
    flag<&Options::previewsLongLines, false>(0, "no-max-columns-preview", "undo --max-columns-preview"),
    flag<&Options::trims, false>(0, "no-trim", "undo --trim"),
    flag<&Options::showsStatistics, false>(0, "no-stats", "undo --stats"),
    flag<&Options::silent, false>(0, "messages", "undo --no-messages"),
    flag<&Options::silentOnIgnoreFiles, false>(0, "ignore-messages", "undo --no-ignore-messages"),

    noEffect(0, "sort-files", "", "order by path"),
    noEffect('j', "threads", "NUM", "use NUM threads"),
    noEffect(0, "mmap", "", "map files into memory"),
    noEffect(0, "no-mmap", "", "do not"),
    noEffect(0, "no-config", "", "read no configuration file"),
    flag<&Options::staysOnMount>(0, "one-file-system", "stay on one file system"),
    noEffect(0, "dfa-size-limit", "SIZE", "bound the size of the automaton"),
    noEffect(0, "regex-size-limit", "SIZE", "bound the size of the compiled pattern"),
};

} // namespace

extern constexpr Command rgCommand = {
    .name = "rg",
    .usage = "[OPTION]... PATTERN [PATH]...",
    .summary = "Search a tree for lines that match, skipping hidden, ignored and binary files.",
    .options = kOptions,
    .usageStatus = kTrouble,
    .version = "ripgrep 13.0.0",
    .main = parseAndRun};

} // namespace vshvm
