// Building rg's pattern, and taking it through the files.
#include "coreutils/common/walk.h"
#include "coreutils/search/rg_filter.h"
#include "coreutils/search/rg_printer.h"

#include <algorithm>

namespace vshvm::rg {
namespace {

bool hasCapital(std::string_view pattern) {
  for (size_t offset = 0; offset < pattern.size(); offset += decodeUtf8(pattern, offset).length) {
    if (pattern.substr(offset).starts_with("\\p{") || pattern.substr(offset).starts_with("(?P<"))
      offset = std::min(pattern.find_first_of("}>", offset), pattern.size() - 1);
    else if (pattern[offset] == '\\' && offset + 1 < pattern.size())
      ++offset;
    else if (isInClass(decodeUtf8(pattern, offset).code, CharClass::Upper))
      return true;
  }
  return false;
}

void appendPattern(String &out, std::string_view pattern, const Options &options) {
  if (options.fixedStrings)
    return appendEscapedRegex(out, pattern);
  bool inBracket = false;
  for (size_t offset = 0; offset < pattern.size(); ++offset) {
    const char c = pattern[offset];
    inBracket = c == '[' || (inBracket && c != ']');
    out += c == '$' && options.crlf && !inBracket ? "\\r??$" : pattern.substr(offset, c == '\\' ? 2 : 1);
    offset += c == '\\';
  }
}

// It drops back to searching line by line if no match could span lines.
Ref<Regex> compilePatterns(Process &proc, Options &options) {
  String pattern, error;
  for (const String &alternative : options.patterns)
    appendPattern(pattern += &alternative == options.patterns.data() ? "" : "|", alternative, options);
  if (options.patterns.empty())
    pattern = "[^\\s\\S]";
  options.multiline &= options.dotAll || contains(pattern, '\n') || contains(pattern, "[^") ||
                       contains(pattern, "(?") || contains(pattern, '\\') || contains(pattern, "[:");
  if (options.crlf && options.bounds == Bounds::Line)
    pattern = concat("(?:", pattern, ")\\r??");
  const bool ignoresCase =
      options.letterCase == Case::Ignored || (options.letterCase == Case::Smart && !hasCapital(pattern));
  const RegexFlags flags = (options.multiline ? kRegexMultiline | (options.dotAll ? kRegexDotAll : 0) : kRegexLines) |
                           (options.unicode ? kRegexUtf8 : 0) | (ignoresCase ? kRegexIgnoreCase : 0) |
                           (options.nulLines ? kRegexNulLines : 0) | (options.replacement ? 0 : kRegexNoGroups) |
                           (options.bounds == Bounds::Line   ? kRegexWholeLine
                            : options.bounds == Bounds::Word ? kRegexWholeWord
                                                             : 0);
  Ref<Regex> regex =
      options.engine == Engine::Pcre ? nullptr : Regex::cached(proc.cache(), pattern, RegexDialect::Rust, flags, error);
  if (!regex && options.engine != Engine::Default &&
      !(regex = Regex::cached(proc.cache(), pattern, RegexDialect::Perl, flags, error)))
    die(proc, "PCRE2: error compiling pattern: ", error);
  if (regex)
    return regex;
  if (error.starts_with("the literal"))
    error += "\n\nConsider enabling multiline mode with the --multiline flag (or -U for short).\nWhen multiline mode "
             "is enabled, new line characters can be matched.";
  else if (error.ends_with("not supported"))
    error += "\n\nConsider enabling PCRE2 with the --pcre2 flag, which can handle backreferences\nand look-around.";
  die(proc, error);
}

std::string_view decompressorFor(std::string_view path) {
  static constexpr std::pair<std::string_view, std::string_view> kPrograms[] = {
      {".gz", "gzip"}, {".tgz", "gzip"}, {".bz2", "bzip2"}, {".tbz2", "bzip2"},
      {".xz", "xz"},   {".txz", "xz"},   {".zst", "zstd"},  {".zstd", "zstd"}};
  for (const auto &[suffix, program] : kPrograms)
    if (path.ends_with(suffix))
      return program;
  return {};
}

class Search {
public:
  Search(Process &proc, const Options &options, Regex *regex)
      : proc_(proc), options_(options), regex_(regex), filter_(proc, options), printer_(proc, options, regex) {
    const bool needsLines = Printer::needsLines(options);
    settings_ = {.before = needsLines ? options.before : 0,
                 .after = needsLines ? options.after : 0,
                 .mostSelected =
                     std::min(options.mostSelected,
                              needsLines || (options.mode == Mode::Count && !options.quiet) ? UINT64_MAX : 1),
                 .terminator = options.nulLines ? '\0' : '\n',
                 .inverts = options.inverts,
                 .numbersLines = needsLines && options.numbersLines == true,
                 .countsOnly = !needsLines,
                 .wantsMatch = options.onlyMatches && needsLines,
                 .spansLines = options.multiline,
                 .givesEveryLine = needsLines && options.passesAll};
    for (String error; const std::string_view glob : options.preprocessorGlobs)
      if (!preprocessed_.add(glob, false, error))
        die(proc, error);
  }

  // With no paths, it searches the working directory.
  int run(Args paths) {
    const Nanoseconds start = proc_.now();
    if (paths.empty())
      visitTree(".", 2);
    for (const std::string_view path : paths) {
      const Result<Stat> stat = path == "-" ? Stat{} : proc_.files().stat(path);
      if (!stat)
        complain(describe(path, stat.error()));
      else if (stat->isDirectory())
        visitTree(path, 0);
      else
        visit({String(path), true});
    }
    searchDeferred();
    if (paths.empty() && !hasVisited_ && regex_)
      complain("No files were searched, which means ripgrep probably applied a filter you didn't expect.\nRunning with "
               "--debug will show why files are being skipped.");
    if (regex_)
      printer_.finish(proc_.now() - start);
    return hasSucceeded_ && (options_.quiet || !hadTrouble_) ? 0 : hadTrouble_ ? kTrouble : 1;
  }

private:
  struct Subject {
    String path;
    bool wasNamed;
    Nanoseconds time = 0;
    size_t serial = 0;
  };

  bool isSettled() const { return options_.quiet && hasSucceeded_ && !options_.showsStatistics; }
  void complain(std::string_view message) {
    if (!options_.silent)
      proc_.printError(message, '\n');
    hadTrouble_ = true;
  }

  void visitTree(std::string_view root, size_t hiddenPrefix) {
    filter_.startTree(root);
    const auto willRead = [&](std::string_view path) { return filter_.admits(path, false); };
    Walk walk(proc_, root, options_.followsLinks ? FollowLinks::Always : FollowLinks::Operands);
    walk.lookAhead(options_.mostDepth);
    if (regex_)
      walk.selectFiles(willRead);
    while (!isSettled() && walk.next()) {
      const std::string_view path = walk.path();
      switch (walk.event()) {
      case Walk::Event::File:
        if (walk.type() == FileType::Regular && (walk.wasSelected() || willRead(path)) &&
            (options_.largestFile == UINT64_MAX || walk.stat()->size <= options_.largestFile))
          visit({String(path.substr(hiddenPrefix)), false});
        break;
      case Walk::Event::Enter:
        if (walk.depth() >= options_.mostDepth || (walk.depth() > 0 && !filter_.admits(path, true)) ||
            (options_.staysOnMount && walk.isOnAnotherMount()))
          walk.skip();
        else
          filter_.enter(path);
        break;
      case Walk::Event::Loop:
        complain(concat("File system loop found: ", path, " points to an ancestor ", walk.loopStart()));
        break;
      case Walk::Event::Missing: complain(describe(path, walk.error())); break;
      case Walk::Event::Unreadable: complain(describe(path, walk.error())); [[fallthrough]];
      case Walk::Event::Leave: filter_.leave(); break;
      }
    }
  }

  void visit(Subject subject) {
    hasVisited_ = true;
    if (options_.order == Order::Path && !options_.reversesOrder)
      return search(subject);
    const Stat stat = *proc_.files().stat(subject.path);
    subject.time = options_.order == Order::Path       ? 0
                   : options_.order == Order::Modified ? stat.modified
                   : options_.order == Order::Accessed ? stat.accessed
                                                       : stat.born;
    subject.serial = deferred_.size();
    deferred_.push_back(std::move(subject));
  }

  void searchDeferred() {
    std::sort(deferred_.begin(), deferred_.end(), [&](const Subject &left, const Subject &right) {
      chargeWork(2);
      const std::pair first(left.time, left.serial), second(right.time, right.serial);
      return options_.reversesOrder ? second < first : first < second;
    });
    for (const Subject &subject : deferred_)
      search(subject);
  }

  void search(const Subject &subject) {
    const std::string_view path = subject.path;
    if (isSettled())
      return;
    printer_.startFile(path == "-" && subject.wasNamed ? "<stdin>" : path,
                       !subject.wasNamed && !options_.searchesBinary);
    if (!regex_) {
      hasSucceeded_ = true;
      return options_.quiet ? void() : printer_.printPathAlone();
    }
    Result<Reader> input = subject.wasNamed ? proc_.openInput(path) : proc_.openReader(path);
    if (!input)
      return complain(describe(path, input.error()));
    const std::string_view decompressor = options_.decompresses ? decompressorFor(path) : "";
    if (!options_.preprocessor.empty() &&
        (preprocessed_.empty() || preprocessed_.judge(path, false) == PathRules::Verdict::Matched))
      searchOutput(*input, {{options_.preprocessor, path}}, path);
    else if (!decompressor.empty())
      searchOutput(*input, {{decompressor, "-dc"}}, path);
    else
      searchStream(*input, path);
  }

  void searchStream(Reader &input, std::string_view path) {
    std::optional<Encoding> encoding = options_.encoding;
    constexpr std::pair<std::string_view, std::string_view> kMarks[] = {
        {"\xEF\xBB\xBF", ""}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};
    for (const auto &[mark, name] : kMarks) {
      if (options_.readsByteOrderMark && input.peek().starts_with(mark)) {
        input.consume(mark.size());
        encoding = findEncoding(name);
        break;
      }
    }
    Reader decoded = encoding ? Reader(proc_, transcodeToUtf8(input, *encoding)) : Reader();
    const SearchResult result = searchLines(proc_, encoding ? decoded : input, *regex_, settings_, printer_);
    if (result.gaveUp)
      return complain(concat(path == "-" ? "<stdin>" : path, ": PCRE2: error matching: match limit exceeded"));
    hasSucceeded_ |= printer_.finishFile(result);
    if (input.error())
      complain(describe(path, input.error()));
  }

  void searchOutput(Reader &input, Args argv, std::string_view path) {
    PipeEnds ends = proc_.makePipe();
    const Ref<Process> child = proc_.fork();
    child->setDescriptor(kStdin, Ref<OpenFile>::share(input.file()));
    child->setDescriptor(kStdout, std::move(ends.writing));
    if (const Error error = proc_.spawn(*child, argv))
      return complain(describe(concat(path, ": command could not start: '", argv[0], '\''), error));
    Reader output(proc_, std::move(ends.reading));
    searchStream(output, path);
    output = {};
    if (proc_.wait(*child).code != 0)
      complain(concat(path, ": command failed: '", argv[0], '\''));
  }

  Process &proc_;
  const Options &options_;
  Regex *regex_;
  SearchSettings settings_;
  Filter filter_;
  Printer printer_;
  PathRules preprocessed_;
  Vector<Subject> deferred_;
  bool hasVisited_ = false, hasSucceeded_ = false, hadTrouble_ = false;
};

// Some defaults depend on whether a person is watching.
void settleDefaults(Process &proc, Options &options, Args paths) {
  const bool isTerminal = proc.descriptor(kStdout) && proc.descriptor(kStdout)->isTerminal();
  const bool onlyStandardInput = paths.size() == 1 && paths[0] == "-";
  if (options.mode == Mode::Count && options.onlyMatches)
    options.mode = Mode::CountMatches;
  if (options.mode == Mode::CountMatches && options.inverts)
    options.mode = Mode::Count;
  options.showsColumn |= options.vimgrep;
  options.usesColor = options.mode != Mode::Json && options.usesColor.value_or(isTerminal && !options.vimgrep);
  options.usesHeadings = !options.vimgrep && options.usesHeadings.value_or(isTerminal);
  options.numbersLines = options.numbersLines.value_or(options.showsColumn || options.mode == Mode::Json ||
                                                       (isTerminal && !onlyStandardInput));
  options.showsName = options.showsName.value_or(options.vimgrep || paths.size() != 1 ||
                                                 (!onlyStandardInput && proc.files().stat(paths[0])->isDirectory()));
}

bool hasStandardInput(Process &proc) {
  const std::optional<Stat> input = proc.statDescriptor(kStdin);
  return input && (input->isRegular() || input->type == FileType::Fifo);
}

} // namespace

int run(Process &proc, Options &options, Args operands) {
  if (options.mode == Mode::TypeList) {
    options.types.list(proc.out());
    return 0;
  }
  const bool searches = options.mode != Mode::Files;
  static constexpr std::string_view kStandardInput[] = {"-"};
  const Args paths = operands.empty() && searches && hasStandardInput(proc) ? kStandardInput : operands;
  settleDefaults(proc, options, paths);
  const Ref<Regex> regex = searches ? compilePatterns(proc, options) : nullptr;
  return Search(proc, options, regex.get()).run(paths);
}

} // namespace vshvm::rg
