#include "coreutils/compare/patch/patch_reader.h"

#include "coreutils/compare/patch/ed_script.h"
#include "text/prefix.h"
#include "text/time/time.h"

#include <algorithm>

namespace vshvm::patch {
namespace {

constexpr std::string_view kContextBar = "********";

std::optional<int64_t> takeNumber(std::string_view &text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  const std::optional<int64_t> number = parseInteger(digits);
  return number <= INT32_MAX ? number : std::nullopt;
}

struct NumberPair {
  int64_t first;
  std::optional<int64_t> second;

  // As the numbers of a first and a last line.
  size_t span() const { return std::max<int64_t>(0, second.value_or(first) - first + 1); }
};

std::optional<NumberPair> takePair(std::string_view &text) {
  const std::optional<int64_t> first = takeNumber(text);
  return first ? std::optional<NumberPair>({*first, takePrefix(text, ",") ? takeNumber(text) : std::nullopt})
               : std::nullopt;
}

// Keeps a tab at the end, since that says where a name with spaces ends.
std::string_view trimHeader(std::string_view line) {
  const std::string_view trimmed = trim(line);
  if (trimmed.empty())
    return trimmed;
  line.remove_prefix(trimmed.data() - line.data());
  const size_t tab = line.find('\t', trimmed.size());
  return tab == kNotFound ? trimmed : line.substr(0, tab + 1);
}

// In C's quotes, or up to a tab; failing both, up to a space.
String takeName(std::string_view &text) {
  String name;
  if (!takePrefix(text, "\"")) {
    name = trim(text.substr(0, text.find(contains(text, '\t') ? '\t' : ' ')));
    text.remove_prefix(name.size());
    return name;
  }
  while (!text.empty() && !takePrefix(text, "\"")) {
    const bool isEscape = text.size() > 1 && takePrefix(text, "\\");
    const size_t digits =
        isEscape ? std::min(text.substr(0, 3).find_first_not_of("01234567"), std::min<size_t>(3, text.size())) : 0;
    char c = digits ? '\0' : !isEscape ? text[0] : text[0] == 'n' ? '\n' : text[0] == 't' ? '\t' : text[0];
    for (const char digit : text.substr(0, digits))
      c = static_cast<char>(c * 8 + digit - '0');
    name += c;
    text.remove_prefix(std::max<size_t>(digits, 1));
  }
  return name;
}

// A missing file is /dev/null, or has the time 0.
void readFileName(std::string_view text, FileName &file) {
  text = trimHeader(text);
  String name = takeName(text);
  file.stamp = text;
  file.isAbsent |= name == "/dev/null" ||
                   ((contains(text, "1970") || contains(text, "1969")) && parseDatePhrase(text, {}, {}) == Instant());
  if (name != "/dev/null")
    file.name = std::move(name);
}

unsigned readMode(std::string_view text) {
  unsigned mode = 0;
  for (const char digit : trim(text))
    mode = mode * 8 + (digit & 7);
  return mode;
}

bool isNormalCommand(std::string_view line) {
  return takePair(line) && (takePrefix(line, "a") || takePrefix(line, "c") || takePrefix(line, "d")) &&
         takePair(line) && trim(line).empty();
}

} // namespace

void Hunk::reverse() {
  std::swap(oldStart, newStart);
  for (HunkLine &line : lines)
    line.mark = line.mark == '-' ? '+' : line.mark == '+' ? '-' : ' ';
  for (auto start = lines.begin(); start != lines.end();) {
    const auto end = std::find_if(start, lines.end(), [](const HunkLine &line) { return line.mark == ' '; });
    std::stable_partition(start, end, [](const HunkLine &line) { return line.mark == '-'; });
    start = end + (end != lines.end());
  }
}

Lines Hunk::without(char mark) const {
  Lines kept;
  for (const HunkLine &line : lines)
    if (line.mark != mark)
      kept.push_back(line.text);
  return kept;
}

void FilePatch::reverse() {
  std::swap(before, after);
  std::swap(oldMode, newMode);
  for (Hunk &hunk : hunks)
    hunk.reverse();
}

bool PatchReader::next(FilePatch &patch) {
  patch = {};
  const size_t start = next_;
  for (bool hasGitAction = false; !(hasGitAction && (peek().empty() || peek().starts_with("diff --git "))); ++next_) {
    chargeWork(8);
    patch.leadingText = std::span(lines_).subspan(start, next_ - start);
    patch.firstLineNumber = next_ + 1;
    if (peek().empty())
      return false;
    if (readHunk(patch))
      break;
    if (const size_t length = edScriptLength(std::span(lines_).subspan(next_))) {
      patch.edScript = std::span(lines_).subspan(std::exchange(next_, next_ + length), length);
      break;
    }
    hasGitAction |= readHeaderLine(patch);
  }
  while (patch.problem.empty() && readHunk(patch))
    continue;
  return true;
}

// True for a line of git's that makes a patch even without a hunk.
bool PatchReader::readHeaderLine(FilePatch &patch) {
  std::string_view line = trimHeader(peek());
  if (takePrefix(line, "*** ")) {
    readFileName(line, patch.before);
  } else if (takePrefix(line, "--- ")) {
    readFileName(line, peek(1).starts_with(kContextBar) ? patch.after : patch.before);
  } else if (takePrefix(line, "+++ ")) {
    readFileName(line, patch.after);
  } else if (takePrefix(line, "Index: ")) {
    patch.indexName = takeName(line);
  } else if (takePrefix(line, "diff --git ")) {
    patch.isGit = true;
    patch.before = {takeName(line)};
    patch.after = {takeName(line = trim(line))};
  }
  if (!patch.isGit)
    return false;
  patch.renames |= line.starts_with("rename from ");
  patch.copies |= line.starts_with("copy from ");
  patch.isBinary |= line == "GIT binary patch";
  patch.before.isAbsent |= line.starts_with("new file mode ");
  patch.after.isAbsent |= line.starts_with("deleted file mode ");
  if (takePrefix(line, "new file mode ") || takePrefix(line, "new mode "))
    patch.newMode = readMode(line);
  if (takePrefix(line, "deleted file mode ") || takePrefix(line, "old mode "))
    patch.oldMode = readMode(line);
  return patch.renames || patch.copies || patch.isBinary || patch.oldMode || patch.newMode;
}

// False if no hunk starts here.
bool PatchReader::readHunk(FilePatch &patch) {
  const bool isUnified = peek().starts_with("@@ -"),
             isContext = peek().starts_with(kContextBar) && peek(1).starts_with("*** ");
  if (!isUnified && !isContext && !(isNormalCommand(peek()) && (peek(1).starts_with('<') || peek(1).starts_with('>'))))
    return false;
  patch.isContext = !isUnified;
  patch.isNormal = !isUnified && !isContext;
  Hunk hunk;
  if (isUnified ? readUnified(hunk) : isContext ? readContext(hunk) : readNormal(hunk))
    patch.hunks.push_back(std::move(hunk));
  else if (peek().empty())
    patch.problem = "unexpected end of file in patch";
  else
    patch.problem = concat("malformed patch at line ", next_ + 1, ": ", peek());
  return true;
}

HunkLine PatchReader::takeLine(size_t prefixSize) {
  chargeWork(4);
  const std::string_view line = lines_[next_++];
  // An editor may have taken the blanks before an empty line or a tab.
  HunkLine taken = contains("\n\t", line[0]) ? HunkLine{' ', line}
                                             : HunkLine{line[0], line.substr(std::min(prefixSize, line.size() - 1))};
  if (peek().starts_with('\\')) {
    ++next_;
    taken.text = withoutNewline(taken.text);
  }
  return taken;
}

// @@ -START[,COUNT] +START[,COUNT] @@
bool PatchReader::readUnified(Hunk &hunk) {
  constexpr int64_t kMostChoppedLines = 3;
  std::string_view line = withoutNewline(peek()).substr(4);
  const std::optional<NumberPair> before = takePair(line),
                                  after = takePrefix(line, " +") ? takePair(line) : std::nullopt;
  if (!before || !after || !takePrefix(line, " @@"))
    return false;
  ++next_;
  int64_t oldCount = before->second.value_or(1), newCount = after->second.value_or(1);
  hunk = {before->first - (oldCount > 0), after->first - (newCount > 0), line};
  while (oldCount > 0 || newCount > 0) {
    const char mark = peek().empty() ? ' ' : peek()[0];
    oldCount -= mark != '+';
    newCount -= mark != '-';
    if (oldCount < 0 || newCount < 0 || !contains(" -+\n\t", mark) || (peek().empty() && newCount >= kMostChoppedLines))
      return false;
    hunk.lines.push_back(peek().empty() ? HunkLine{' ', "\n"} : takeLine(1));
  }
  return true;
}

Vector<HunkLine> PatchReader::readMarkedLines(std::string_view marks, size_t most) {
  Vector<HunkLine> lines;
  while (lines.size() < most && !peek().empty() && contains(marks, peek()[0]) &&
         (peek().size() < 2 || isSpace(peek()[1])))
    lines.push_back(takeLine(2));
  return lines;
}

// A bar; *** FIRST[,LAST] ****; old lines; --- FIRST[,LAST] ----; new lines. A side with no change is left out.
bool PatchReader::readContext(Hunk &hunk) {
  std::string_view line = lines_[++next_].substr(4);
  const std::optional<NumberPair> before = takePair(line);
  if (!before)
    return false;
  ++next_;
  const Vector<HunkLine> old = readMarkedLines(" -!\n", before->span());
  const std::optional<NumberPair> after = takePrefix(line = peek(), "--- ") ? takePair(line) : std::nullopt;
  if (!after)
    return false;
  ++next_;
  const Vector<HunkLine> recent = readMarkedLines(" +!\n", after->span());
  for (auto a = old.begin(), b = recent.begin(); a != old.end() || b != recent.end();) {
    if (a != old.end() && a->mark != ' ') {
      hunk.lines.push_back({'-', a++->text});
    } else if (b != recent.end() && b->mark != ' ') {
      hunk.lines.push_back({'+', b++->text});
    } else {
      hunk.lines.push_back(a != old.end() ? *a : *b);
      a += a != old.end();
      b += b != recent.end();
    }
  }
  hunk.oldStart = before->first - !hunk.without('+').empty();
  hunk.newStart = after->first - !hunk.without('-').empty();
  return true;
}

// FIRST[,LAST] (a | c | d) FIRST[,LAST]
bool PatchReader::readNormal(Hunk &hunk) {
  std::string_view line = lines_[next_++];
  const NumberPair before = takePair(line).value_or(NumberPair{});
  const char verb = line[0];
  const NumberPair after = takePair(line = line.substr(1)).value_or(NumberPair{});
  const size_t oldCount = verb == 'a' ? 0 : before.span(), newCount = verb == 'd' ? 0 : after.span();
  hunk = {before.first - (verb != 'a'), after.first - (verb != 'd')};
  for (const HunkLine &old : readMarkedLines("<", oldCount))
    hunk.lines.push_back({'-', old.text});
  next_ += verb == 'c' && peek().starts_with("---");
  for (const HunkLine &recent : readMarkedLines(">", newCount))
    hunk.lines.push_back({'+', recent.text});
  return hunk.lines.size() == oldCount + newCount;
}

} // namespace vshvm::patch
