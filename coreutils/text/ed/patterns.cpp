// Searches, global commands and substitutions.
#include "coreutils/text/ed/editor.h"

namespace vshvm::ed {
namespace {

constexpr std::string_view kInvalidSuffix = "Invalid command suffix";

// The offset of the ] that closes the [ at `start`.
size_t findBracketEnd(std::string_view line, size_t start) {
  size_t index = start + 1;
  index += line.substr(index).starts_with('^');
  index += line.substr(index).starts_with(']');
  for (; index < line.size(); ++index) {
    if (line[index] == ']')
      return index;
    if (line[index] == '[' && index + 1 < line.size() && contains(".:=", line[index + 1])) {
      index = line.find(concat(line[index + 1], ']'), index + 2);
      if (index == kNotFound)
        break;
      ++index;
    }
  }
  return kNotFound;
}

// A search from the start of the text in which ^ no longer matches, for after an empty match there.
bool searchPastAnchor(Regex &regex, std::string_view text, std::span<Span> groups) {
  if (!regex.search(concat('\n', text), 1, groups))
    return false;
  for (Span &group : groups)
    if (group.found())
      group = {group.start - 1, group.end - 1};
  return true;
}

} // namespace

// Up to the delimiter or the end of the line.
std::string_view Editor::takePattern(char delimiter) {
  if (delimiter == ' ' || delimiter == '\n')
    fail("Invalid pattern delimiter");
  const std::string_view line = rest_.substr(0, rest_.find('\n'));
  chargeScan(line.size());
  size_t end = 0;
  for (; end < line.size() && line[end] != delimiter; ++end) {
    if (line[end] == '[')
      end = findBracketEnd(line, end);
    else if (line[end] == '\\' && ++end == line.size())
      fail("Trailing backslash (\\)");
    if (end == kNotFound)
      fail("Unbalanced brackets ([])");
  }
  rest_.remove_prefix(end);
  return line.substr(0, end);
}

// An empty pattern is the last one used.
Ref<Regex> Editor::compile(std::string_view pattern, bool ignoresCase) {
  if (pattern.empty() && !lastRegex_)
    fail("No previous pattern");
  if (pattern.empty() && ignoresCase)
    fail("Suffix 'I' not allowed on empty regexp");
  if (pattern.empty())
    return lastRegex_;
  String error;
  const RegexFlags flags = (proc_.usesUtf8() ? kRegexUtf8 : 0) | (ignoresCase ? kRegexIgnoreCase : 0);
  Ref<Regex> regex = Regex::cached(proc_.cache(), pattern,
                                   options_.isExtended ? RegexDialect::Extended : RegexDialect::Basic, flags, error);
  if (!regex)
    fail(error);
  lastRegex_ = regex;
  return regex;
}

Ref<Regex> Editor::takeRegex() {
  const char delimiter = take();
  const std::string_view pattern = takePattern(delimiter);
  const bool ignoresCase = take(delimiter) && take('I');
  return compile(pattern, ignoresCase);
}

LineNumber Editor::search(bool goesForward) {
  const Ref<Regex> regex = takeRegex();
  LineNumber line = current_;
  for (LineNumber left = buffer_.size(); left > 0; --left) {
    proc_.work(8);
    if (goesForward)
      line = line >= buffer_.size() ? 1 : line + 1;
    else
      line = line <= 1 ? buffer_.size() : line - 1;
    if (regex->matches(buffer_.text(line).view()))
      return line;
  }
  fail("No match");
}

// For G and V: shows the line and asks what to do. False for nothing.
bool Editor::takeCommandsFor(LineNumber line, unsigned suffixes, String &commands) {
  print({line, line}, suffixes);
  std::string_view answer;
  if (!readLine(answer))
    fail("Unexpected end-of-file");
  if (answer == "&" && commands.empty())
    fail("No previous command");
  if (answer.empty() || answer == "&")
    return !answer.empty();
  command_ = concat(answer, '\n');
  rest_ = command_;
  takeContinuations(true);
  commands = rest_;
  return true;
}

void Editor::runGlobal(char letter) {
  if (isInGlobal_)
    fail("Cannot nest global commands");
  const Range lines = wholeRange();
  const Ref<Regex> regex = takeRegex();
  Vector<Buffer::Handle> chosen;
  buffer_.forEach(lines.first, lines.last, [&](const Chunk &text, Buffer::Handle line) {
    proc_.work(4);
    if (regex->matches(text.view()) == (toLower(letter) == 'g'))
      chosen.push_back(line);
  });
  for (const Buffer::Handle line : chosen)
    buffer_.select(line);
  const bool asks = isUpper(letter);
  const unsigned suffixes = asks ? takeSuffixes() : 0;
  String commands;
  if (!asks) {
    takeContinuations(true);
    commands = options_.isTraditional && rest_ == "\n" ? "p\n" : rest_;
  }
  startChange();
  isInGlobal_ = true;
  endsGlobal_ = false;
  for (const Buffer::Handle handle : chosen) {
    proc_.work(8);
    if (endsGlobal_ || hasQuit_)
      break;
    const LineNumber line = buffer_.isSelected(handle) ? buffer_.numberOf(handle) : 0;
    if (line == 0)
      continue;
    current_ = line;
    if (asks && !takeCommandsFor(line, suffixes, commands))
      continue;
    for (rest_ = commands; !rest_.empty() && !hasQuit_;)
      runCommand();
  }
  rest_ = {};
  suffixes_ = 0;
}

// The form of s that repeats the last one.
void Editor::takeRepeatFlags() {
  bool hasCount = false, togglesPrinting = false, usesLastSearch = false;
  while (!take('\n')) {
    if (!hasCount && isDigit(peek()) && peek() != '0') {
      hasCount = true;
      substitution_.occurrence = takeNumber();
    } else if (!hasCount && take('g')) {
      hasCount = true;
      substitution_.occurrence = !substitution_.occurrence;
    } else if (!togglesPrinting && take('p')) {
      togglesPrinting = true;
    } else if (!usesLastSearch && take('r')) {
      usesLastSearch = true;
    } else {
      fail(kInvalidSuffix);
    }
  }
  if (!substitution_.regex)
    fail("No previous substitution");
  if (usesLastSearch)
    substitution_.regex = lastRegex_;
  if (togglesPrinting)
    substitution_.suffixes ^= substitution_.toggledSuffixes;
}

// It keeps its backslashes.
String Editor::takeReplacement(char delimiter) {
  // In the commands of g, only the last newline ends one.
  const auto isAtEnd = [&] { return peek() == delimiter || (peek() == '\n' && (!isInGlobal_ || rest_.size() <= 1)); };
  String replacement;
  while (!isAtEnd()) {
    replacement += take();
    if (replacement.back() != '\\')
      continue;
    replacement += take();
    if (replacement.back() != '\n' || isInGlobal_)
      continue;
    std::string_view line;
    if (!readLine(line))
      fail("Unexpected end-of-file");
    command_ = concat(line, '\n');
    rest_ = command_;
  }
  if (replacement != "%")
    return replacement;
  if (!substitution_.replacement)
    fail("No previous substitution");
  return *substitution_.replacement;
}

void Editor::takeSubstitution() {
  if (contains("\ngpr123456789", peek())) {
    takeRepeatFlags();
    return;
  }
  const char delimiter = take();
  const String pattern(takePattern(delimiter));
  if (!take(delimiter))
    fail(pattern.empty() && !lastRegex_ ? "No previous pattern" : "Missing pattern delimiter");
  if (pattern.empty())
    compile(pattern, false);
  substitution_.replacement = takeReplacement(delimiter);
  // Without the last delimiter, the newline stays too, and in a global command prints the line again.
  const bool isClosed = take(delimiter);
  substitution_.suffixes = isClosed ? 0 : kPrint;
  substitution_.occurrence = 1;
  bool hasCount = false, ignoresCase = false;
  while (isClosed && !take('\n')) {
    const size_t index = std::string_view("pln").find(peek());
    if (!hasCount && (peek() == 'g' || (isDigit(peek()) && peek() != '0'))) {
      hasCount = true;
      substitution_.occurrence = take('g') ? 0 : takeNumber();
    } else if (!ignoresCase && (take('i') || take('I'))) {
      ignoresCase = true;
    } else if (index != kNotFound && !(substitution_.suffixes & 1U << index)) {
      substitution_.suffixes |= 1U << index;
      take();
    } else {
      fail(kInvalidSuffix);
    }
  }
  substitution_.toggledSuffixes = substitution_.suffixes ? substitution_.suffixes : kPrint;
  substitution_.regex = compile(pattern, ignoresCase);
}

// False if nothing is replaced. Unlike sed, ed never steps past an empty match.
bool Editor::substituteIn(std::string_view text, String &out) {
  Span storage[10];
  const std::span<Span> groups(storage, std::min<size_t>(substitution_.regex->groupCount() + 1, std::size(storage)));
  const std::string_view replacement = substitution_.replacement ? std::string_view(*substitution_.replacement) : "";
  const bool isGlobal = substitution_.occurrence == 0;
  size_t from = 0, copied = 0;
  bool hasReplaced = false, hasStalled = false;
  Regex &regex = *substitution_.regex;
  SearchSeries series;
  out.clear();
  for (int64_t seen = 1;
       seen > 1 && from == 0 ? searchPastAnchor(regex, text, groups) : regex.search(text, from, groups, &series);
       ++seen) {
    proc_.work(8 + replacement.size() / 4);
    if (isGlobal && groups[0].end == from && hasStalled)
      fail("Infinite substitution loop");
    hasStalled = hasStalled || groups[0].end == from;
    from = groups[0].end;
    if (isGlobal || seen == substitution_.occurrence) {
      out += text.substr(copied, groups[0].start - copied);
      for (size_t index = 0; index < replacement.size(); ++index) {
        const bool isEscaped = replacement[index] == '\\';
        index += isEscaped;
        const char c = replacement[index];
        if (isEscaped ? c > '0' && c < static_cast<char>('0' + groups.size()) : c == '&')
          out += groups[isEscaped ? c - '0' : 0].in(text);
        else
          out += c;
      }
      copied = from;
      hasReplaced = true;
    }
    if (from == text.size() || (hasReplaced && !isGlobal))
      break;
  }
  if (hasReplaced)
    out += text.substr(copied);
  return hasReplaced;
}

void Editor::substitute(Range lines) {
  String changed;
  bool hasMatched = false;
  for (LineNumber line = lines.first; line <= lines.last; ++line) {
    proc_.work(8);
    Chunk old = buffer_.text(line);
    if (!substituteIn(old.view(), changed))
      continue;
    proc_.work(changed.size() / 16);
    hasMatched = true;
    isModified_ = true;
    cut_.clear();
    cut_.push_back(std::move(old));
    const Chunk text = Chunk::copyOf(changed);
    size_t end = text.view().find('\n');
    buffer_.replace(line, text.slice(0, end));
    Vector<Chunk> more;
    while (end != kNotFound) {
      const size_t start = end + 1;
      end = text.view().find('\n', start);
      more.push_back(text.slice(start, end - start));
    }
    insert(line, std::move(more));
    lines.last += current_ - line;
    line = current_;
  }
  if (!hasMatched && !isInGlobal_)
    fail("No match");
  suffixes_ = substitution_.suffixes;
}

} // namespace vshvm::ed
