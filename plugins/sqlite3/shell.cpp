#include "plugins/sqlite3/shell.h"

#include <algorithm>
#include <cstring>

namespace vshvm::sqlite {
namespace {

constexpr int kDeepestScript = 25;
constexpr std::string_view kSpaces = " \t\n\r\f\v";

std::string_view trimStart(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(kSpaces), text.size()));
}

std::string unescaped(std::string_view text) {
  constexpr std::string_view kNames = "abtnvfr", kNamed = "\a\b\t\n\v\f\r";
  std::string result;
  for (size_t index = 0; index < text.size(); ++index) {
    const auto isOctal = [&](size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '7'; };
    char c = text[index];
    if (c == '\\' && isOctal(index + 1)) {
      c = 0;
      for (int count = 0; count < 3 && isOctal(index + 1); ++count)
        c = static_cast<char>(c * 8 + text[++index] - '0');
    } else if (c == '\\' && index + 1 < text.size()) {
      c = text[++index];
      c = kNames.find(c) == std::string::npos ? c : kNamed[kNames.find(c)];
    }
    result += c;
  }
  return result;
}

// Backslashes count everywhere but in single quotes.
std::vector<std::string> splitWords(std::string_view line) {
  std::vector<std::string> words;
  while (!(line = trimStart(line)).empty()) {
    const char mark = line[0] == '"' || line[0] == '\'' ? line[0] : '\0';
    line.remove_prefix(mark != 0);
    size_t end = mark ? 0 : std::min(line.find_first_of(kSpaces), line.size());
    while (mark && end < line.size() && line[end] != mark)
      end += mark == '"' && line[end] == '\\' ? 2 : 1;
    words.push_back(mark == '\'' ? std::string(line.substr(0, end)) : unescaped(line.substr(0, end)));
    line.remove_prefix(std::min(end + 1, line.size()));
  }
  return words;
}

// Two more lines for a message, which point at the place in the statement.
std::string pointAt(std::string_view sql, int offset) {
  constexpr int kMostBefore = 50, kWidth = 78, kLongestArrow = 25;
  if (offset < 0 || static_cast<size_t>(offset) > sql.size())
    return "";
  const auto isInsideCharacter = [&](size_t at) { return at < sql.size() && (sql[at] & 0xC0) == 0x80; };
  for (; offset > kMostBefore || (offset > 0 && isInsideCharacter(0)); --offset)
    sql.remove_prefix(1);
  size_t size = kWidth;
  while (size > 0 && isInsideCharacter(size))
    --size;
  std::string shown(sql.substr(0, size));
  std::ranges::replace_if(
      shown, [&](char c) { return kSpaces.find(c) != std::string::npos; }, ' ');
  return "\n  " + shown + "\n  " +
         (offset < kLongestArrow ? std::string(offset, ' ') + "^--- error here"
                                 : std::string(offset - 14, ' ') + "error here ---^");
}

bool isOnlyComments(std::string_view sql) {
  while (!(sql = trimStart(sql)).empty()) {
    const size_t end = sql.starts_with("--") ? sql.find('\n') : sql.starts_with("/*") ? sql.find("*/", 2) : 0;
    if (end == 0 || end == std::string::npos)
      return sql.starts_with("--");
    sql.remove_prefix(end + (sql[0] == '/' ? 2 : 1));
  }
  return true;
}

} // namespace

Database &Shell::database() {
  try {
    return database_ ? *database_ : database_.emplace(context, path_, isReadOnly_);
  } catch (const Failure &failure) {
    flush();
    throw plugin::Exit{1, "Error: " + failure.message};
  }
}

void Shell::open(std::string path, bool isReadOnly) {
  database_.reset();
  if (path.starts_with("file:")) { // SQLite's own reading of a URI is off, since one can choose a VFS.
    const size_t end = std::min(path.find('?'), path.size());
    const std::string query = path.substr(end);
    path = query.find("mode=memory") == std::string::npos ? path.substr(5, end - 5) : ":memory:";
    path.erase(0, path.starts_with("///") ? 2 : 0);
    isReadOnly |= query.find("mode=ro") != std::string::npos || query.find("immutable=1") != std::string::npos;
  }
  path_ = std::move(path);
  isReadOnly_ = isReadOnly;
}

void Shell::redirect(const std::string &path, bool isForOneCommand) {
  flush();
  redirected_.reset();
  redirectsOnce_ = isForOneCommand;
  try {
    if (!path.empty())
      redirected_.emplace(context, path, VSHVM_OPEN_WRITE | VSHVM_OPEN_CREATE | VSHVM_OPEN_TRUNCATE);
  } catch (const plugin::FileFailure &) {
    throw Failure{"cannot open \"" + path + '"'};
  }
}

void Shell::flush() {
  standardOutput_.flush();
  out().flush();
}

void Shell::warn(const std::string &message) {
  flush();
  context.writeError(message + '\n');
}

int Shell::runSql(const std::string &sql, int line) {
  sqlite3 *connection = database().get();
  const auto fail = [&](bool isParsing, int code, std::string_view statement) {
    const std::string place =
        line        ? (isParsing ? "Parse" : "Runtime") + (" error near line " + std::to_string(line)) + ": "
        : isParsing ? "Error: in prepare, "
                    : "Error: stepping, ";
    warn(place + database().error() + (code > 1 ? " (" + std::to_string(code) + ')' : "") +
         (isParsing ? pointAt(statement, sqlite3_error_offset(connection)) : ""));
    return code;
  };
  const int64_t start = showsTime ? context.now() : 0;
  int status = 0;
  for (std::string_view rest = sql.c_str(); !status && !(rest = trimStart(rest)).empty();) { // NOLINT(*-string-cstr)
    sqlite3_stmt *prepared = nullptr;
    const char *tail = nullptr;
    if (const int code = sqlite3_prepare_v2(connection, rest.data(), -1, &prepared, &tail)) {
      status = fail(true, code, rest);
      break;
    }
    rest.remove_prefix(tail - rest.data());
    const Statement statement(prepared);
    if (prepared)
      writeRows(out(), prepared, format);
    if (const int code = sqlite3_reset(prepared))
      status = fail(false, code, "");
  }
  if (showsTime && line) { // The sandbox has one clock.
    const std::string seconds = std::to_string(static_cast<double>(context.now() - start) / 1e9);
    standardOutput_.print("Run Time: real ", seconds.substr(0, seconds.size() - 3), " user ", seconds,
                          " sys 0.000000\n");
  }
  if (showsChanges && line && !status)
    out().print("changes: ", std::to_string(sqlite3_changes64(connection)),
                "   total_changes: ", std::to_string(sqlite3_total_changes64(connection)), '\n');
  if (redirectsOnce_)
    redirect("", false);
  return status;
}

int Shell::runDotCommand(const std::string &line) {
  const bool endsRedirection = redirectsOnce_ && !line.starts_with(".once");
  int status = 1;
  try {
    status = sqlite::runDotCommand(*this, splitWords(std::string_view(line).substr(1)));
  } catch (const Failure &failure) {
    warn((failure.message.starts_with("Usage") ? "" : "Error: ") + failure.message);
  }
  if (endsRedirection)
    redirect("", false);
  return status;
}

int Shell::runArgument(const std::string &text) {
  return text.starts_with('.') ? runDotCommand(text) : runSql(text, 0);
}

int Shell::runScript(plugin::Input &input) {
  const bool prompts = input.isTerminal();
  bool hasFailed = false;
  std::string sql;
  int firstLine = 0;
  const auto finishStatement = [&] {
    if (echoes)
      out().print(sql, '\n');
    hasFailed |= runSql(sql, firstLine) != 0;
    sql.clear();
  };
  for (int number = 1; !exitStatus && !(hasFailed && bails); ++number) {
    standardOutput_.print(!prompts ? "" : sql.empty() ? "sqlite> " : "   ...> ");
    if (input.isDrained())
      flush();
    if (number == 1)
      input.skipByteOrderMark();
    const std::optional<std::string> line = input.readLine();
    if (!line)
      break;
    if (sql.empty() && (line->starts_with('.') || line->starts_with('#') || isOnlyComments(*line))) {
      if (echoes)
        out().print(*line, '\n');
      hasFailed |= line->starts_with('.') && runDotCommand(*line) != 0;
      continue;
    }
    firstLine = sql.empty() ? number : firstLine;
    sql.empty() ? sql = trimStart(*line) : sql += '\n' + *line;
    const bool mayEndComment = line->find("*/") != std::string::npos;
    if ((mayEndComment || line->find(';') != std::string::npos) && sqlite3_complete(sql.c_str()))
      finishStatement();
    else if (mayEndComment && isOnlyComments(sql))
      sql.clear();
  }
  if (!sql.empty())
    finishStatement();
  return hasFailed;
}

int Shell::runFile(const std::string &path) {
  if (depth_ >= kDeepestScript)
    throw Failure{"scripts read one another more than " + std::to_string(kDeepestScript) + " deep"};
  std::optional<plugin::Input> input;
  try {
    input.emplace(context, path, VSHVM_OPEN_READ);
  } catch (const plugin::FileFailure &) {
    throw Failure{"cannot open \"" + path + '"'};
  }
  ++depth_;
  const int status = runScript(*input);
  --depth_;
  return status;
}

} // namespace vshvm::sqlite
