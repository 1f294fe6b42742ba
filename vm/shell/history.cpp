#include "vm/shell/history.h"

#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

constexpr int64_t kUsualSize = 500;

String setting(Shell &shell, std::string_view name) { return shell.variables.textOf(shell.slotOf(name)); }

void dropOldest(Shell &shell) {
  const int64_t most = parseInteger(setting(shell, "HISTSIZE")).value_or(-1);
  const int64_t excess = most < 0 ? 0 : std::ssize(shell.settings->history) - most;
  if (excess <= 0)
    return;
  ShellSettings &settings = shell.settings.edit();
  chargeWork(settings.history.size());
  settings.history.erase(settings.history.begin(), settings.history.begin() + static_cast<ptrdiff_t>(excess));
  settings.historyDropped += excess;
  settings.historySaved -= std::min<size_t>(settings.historySaved, excess);
}

// In HISTIGNORE, `&` stands for the entry before.
bool isIgnored(Shell &shell, std::string_view entry, bool repeats) {
  const String patterns = setting(shell, "HISTIGNORE");
  for (std::string_view rest = patterns; !rest.empty();) {
    const std::string_view each = rest.substr(0, findUnescaped(rest, 0, ':'));
    rest.remove_prefix(std::min(each.size() + 1, rest.size()));
    if (each == "&" ? repeats : Pattern::cached(shell.proc.cache(), each, patternFlags(shell))->matches(entry))
      return true;
  }
  return false;
}

bool needsSemicolon(std::string_view before, std::string_view after) {
  const size_t size = before.size() + after.size();
  before = trim(before);
  after = trim(after);
  const std::string_view word = before.substr(before.find_last_of(" \t;") + 1);
  chargeWork(size - before.size() - after.size() + word.size()); // A run of blank lines is scanned for each.
  const bool opens = isReservedWord(word) && word != "fi" && word != "done" && word != "}";
  return !before.empty() && !opens && !contains(";&|(", before.back()) && !before.ends_with("()") &&
         !after.starts_with("in ");
}

// On one line, unless it has something in which a newline cannot simply become a semicolon.
String joinLines(std::string_view command) {
  for (const std::string_view mark : {"<<", "#", "=(", "((", "[[", "case ", "function "})
    if (contains(command, mark))
      return String(command);
  String joined;
  for (size_t start = 0, end = 0; start < command.size(); start = end) {
    chargeWork(1);
    end = skipQuoted(command, start);
    const std::string_view piece = command.substr(start, end - start);
    if (piece == "\n")
      joined += needsSemicolon(joined, command.substr(end)) ? "; " : " ";
    else if (piece != "\\\n")
      joined += piece;
  }
  return joined;
}

} // namespace

void startHistory(Shell &shell) {
  if (const Slot size = shell.slotOf("HISTSIZE"); !shell.variables.stored(size).exists())
    shell.variables.assign(size, Value(kUsualSize));
  if (const String path = setting(shell, "HISTFILE"); !path.empty() && shell.settings->history.empty())
    readHistory(shell, path);
}

Error readHistory(Shell &shell, std::string_view path, size_t first) {
  const Result<Chunk> text = shell.proc.readFile(path);
  const Vector<std::string_view> lines = split(text->view(), '\n');
  ShellSettings &settings = shell.settings.edit();
  for (size_t i = first; i < lines.size(); ++i)
    if (!lines[i].empty())
      settings.history.emplace_back(lines[i]);
  settings.historySaved = settings.history.size();
  dropOldest(shell);
  return text.error();
}

bool addToHistory(Shell &shell, std::string_view entry) {
  const String control = setting(shell, "HISTCONTROL");
  const auto ignores = [&](std::string_view word) {
    return contains(control, word) || contains(control, "ignoreboth");
  };
  const auto isSame = [&](const Value &other) { return other.view() == entry; };
  const bool repeats = !shell.settings->history.empty() && isSame(shell.settings->history.back());
  if (trim(entry).empty() || (entry[0] == ' ' && ignores("ignorespace")) || (repeats && ignores("ignoredups")) ||
      isIgnored(shell, entry, repeats))
    return false;
  Vector<Value> &history = shell.settings.edit().history;
  if (contains(control, "erasedups")) {
    chargeWork(history.size());
    std::erase_if(history, isSame);
  }
  history.emplace_back(entry);
  dropOldest(shell);
  return true;
}

void noteCommandInHistory(Shell &shell, std::string_view command) {
  command = command.substr(0, command.find_last_not_of('\n') + 1);
  const bool wasAdded = addToHistory(shell, shell.is(ShellOption::LitHist) ? String(command) : joinLines(command));
  shell.settings.edit().endsHistory = wasAdded;
}

bool isCommandInHistory(const Shell &shell) {
  return (shell.is(ShellOption::History) || shell.isAtPrompt()) && shell.settings->endsHistory &&
         !shell.settings->history.empty();
}

} // namespace vshvm
