#include "plugins/sqlite3/formats.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace vshvm::sqlite {
namespace {

using plugin::Output;
using Row = std::vector<std::string>;

struct ModeName {
  std::string_view name;
  Mode mode;
  std::string_view columnSeparator = {}, rowSeparator = {};
};

constexpr ModeName kModes[] = {{"line", Mode::Line, "", "\n"},
                               {"column", Mode::Column, "", "\n"},
                               {"list", Mode::List, "|", "\n"},
                               {"html", Mode::Html},
                               {"csv", Mode::Csv, ",", "\r\n"},
                               {"tabs", Mode::List, "\t"},
                               {"insert", Mode::Insert},
                               {"quote", Mode::Quote, ",", "\n"},
                               {"ascii", Mode::Ascii, "\x1f", "\x1e"},
                               {"markdown", Mode::Markdown},
                               {"table", Mode::Table},
                               {"box", Mode::Box},
                               {"json", Mode::Json},
                               {"lines", Mode::Line, "", "\n"},
                               {"columns", Mode::Column, "", "\n"}};

bool isNull(sqlite3_stmt *statement, int column) { return sqlite3_column_type(statement, column) == SQLITE_NULL; }
bool startsCharacter(char c) { return (c & 0xC0) != 0x80; }
size_t widthOf(std::string_view text) { return std::ranges::count_if(text, startsCharacter); }

std::string repeated(std::string_view text, size_t count) {
  std::string result;
  while (count-- > 0)
    result += text;
  return result;
}

std::string replaced(std::string_view text, const std::map<char, std::string> &replacements) {
  std::string result;
  for (const char c : text) {
    const auto found = replacements.find(c);
    found == replacements.end() ? result += c : result += found->second;
  }
  return result;
}

std::string csvField(std::string_view text, const std::string &separator) {
  const auto isSpecial = [](unsigned char c) { return c <= ' ' || c == '"' || c == '\'' || c >= 0x7F; };
  const bool isPlain =
      !text.empty() && std::ranges::none_of(text, isSpecial) && text.find(separator) == std::string::npos;
  return isPlain ? std::string(text) : quoted(text, '"');
}

std::string jsonString(std::string_view text) {
  constexpr std::string_view kNamed = "\"\\\b\f\n\r\t", kNames = "\"\\bfnrt";
  std::string json = "\"";
  for (const char c : text) {
    char escape[8];
    if (const size_t index = kNamed.find(c); index != std::string::npos)
      json += {'\\', kNames[index]};
    else
      static_cast<unsigned char>(c) < ' ' ? json += sqlite3_snprintf(sizeof escape, escape, "\\u%04x", c) : json += c;
  }
  return json += '"';
}

std::string jsonValue(sqlite3_stmt *statement, int column) {
  const int type = sqlite3_column_type(statement, column);
  if (type != SQLITE_BLOB && type != SQLITE_TEXT)
    return type == SQLITE_NULL ? "null" : literal(statement, column, false);
  const auto *bytes = static_cast<const char *>(sqlite3_column_blob(statement, column));
  return jsonString({bytes, bytes ? static_cast<size_t>(sqlite3_column_bytes(statement, column)) : 0});
}

// The modes that write each row as it comes.
class RowWriter {
public:
  RowWriter(Output &out, sqlite3_stmt *statement, const Format &format, const Row &names)
      : out_(out), statement_(statement), format_(format), names_(names) {}

  void writeHeader() {
    if (format_.showsHeader && format_.mode != Mode::Json && format_.mode != Mode::Line && format_.mode != Mode::Insert)
      writeCells("TH", [&](int column) { return escaped(names_[column]); });
  }

  void writeRow(bool isFirst) {
    switch (format_.mode) {
    case Mode::Line: return writeAsLines(isFirst);
    case Mode::Json:
      out_.print(isFirst ? "[{" : ",\n{");
      join(",", [&](int column) { return jsonString(names_[column]) + ':' + jsonValue(statement_, column); });
      return out_.print('}');
    case Mode::Insert:
      out_.print("INSERT INTO ", format_.table);
      if (format_.showsHeader) {
        out_.print('(');
        join(",", [&](int column) { return identifier(names_[column]); });
        out_.print(')');
      }
      out_.print(" VALUES(");
      join(",", [&](int column) { return literal(statement_, column, true); });
      return out_.print(");\n");
    default: writeCells("TD", [&](int column) { return cell(column); });
    }
  }

private:
  template <class Text> void join(std::string_view separator, Text text) {
    for (int column = 0; column < static_cast<int>(names_.size()); ++column)
      out_.print(column ? separator : "", text(column));
  }

  template <class Text> void writeCells(const std::string &tag, Text text) {
    if (format_.mode != Mode::Html) {
      join(format_.columnSeparator, text);
      return out_.print(format_.rowSeparator);
    }
    out_.print("<TR>");
    join("", [&](int column) { return '<' + tag + '>' + text(column) + "</" + tag + ">\n"; });
    out_.print("</TR>\n");
  }

  std::string escaped(std::string_view text) const {
    switch (format_.mode) {
    case Mode::Csv: return csvField(text, format_.columnSeparator);
    case Mode::Quote: return quoted(text, '\'');
    case Mode::Html:
      return replaced(text, {{'<', "&lt;"}, {'>', "&gt;"}, {'&', "&amp;"}, {'"', "&quot;"}, {'\'', "&#39;"}});
    default: return std::string(text);
    }
  }

  std::string cell(int column) const {
    if (format_.mode == Mode::Quote)
      return literal(statement_, column, false);
    if (isNull(statement_, column))
      return format_.mode == Mode::Html ? escaped(format_.null) : format_.null;
    return escaped(textOf(statement_, column));
  }

  void writeAsLines(bool isFirst) {
    size_t width = 5;
    for (const std::string &name : names_)
      width = std::max(width, name.size());
    out_.print(isFirst ? "" : format_.rowSeparator);
    join("", [&](int column) {
      return std::string(width - names_[column].size(), ' ') + names_[column] + " = " + cell(column) +
             format_.rowSeparator;
    });
  }

  Output &out_;
  sqlite3_stmt *statement_;
  const Format &format_;
  const Row &names_;
};

// The modes that line columns up, and so see every row first.
class Grid {
public:
  Grid(Output &out, const Format &format, Row names) : out_(out), format_(format), names_(std::move(names)) {
    for (size_t column = 0; column < names_.size(); ++column) {
      std::string_view name = names_[column];
      names_[column] = takeLine(name, column);
      widths_.push_back(std::max<size_t>(widthOf(names_[column]), std::abs(chosenWidth(column))));
    }
  }

  void add(sqlite3_stmt *statement) {
    std::vector<std::string_view> rests(names_.size());
    for (int column = 0; column < static_cast<int>(rests.size()); ++column)
      rests[column] = isNull(statement, column) ? format_.null : textOf(statement, column);
    do {
      Row &line = lines_.emplace_back();
      for (size_t column = 0; column < rests.size(); ++column)
        widths_[column] = std::max(widths_[column], widthOf(line.emplace_back(takeLine(rests[column], column))));
    } while (!std::ranges::all_of(rests, &std::string_view::empty) && (hasTallRows_ = true));
    lines_.emplace_back(); // It marks the end of the row.
  }

  void write() {
    const Mode mode = format_.mode;
    writeRule({"┌", "┬", "┐"}, mode == Mode::Box || mode == Mode::Table);
    if (mode != Mode::Column || format_.showsHeader) {
      writeLine(names_, mode != Mode::Column);
      writeRule({"├", "┼", "┤"}, true);
    }
    lines_.pop_back();
    for (const Row &line : lines_) {
      if (!line.empty())
        writeLine(line, false);
      else if (hasTallRows_)
        mode == Mode::Column ? out_.print('\n') : writeRule({"├", "┼", "┤"}, mode != Mode::Markdown);
    }
    writeRule({"└", "┴", "┘"}, mode == Mode::Box || mode == Mode::Table);
  }

private:
  struct Joints {
    std::string_view left, middle, right;
  };

  int chosenWidth(size_t column) const { return column < format_.widths.size() ? format_.widths[column] : 0; }

  // Up to a control character or the column's width, with tabs as spaces.
  std::string takeLine(std::string_view &text, size_t column) const {
    const size_t most = chosenWidth(column) ? std::abs(chosenWidth(column)) : format_.wrap ? format_.wrap : SIZE_MAX;
    std::string line;
    for (size_t width = 0; !text.empty(); text.remove_prefix(1)) {
      const char c = text[0];
      if (static_cast<unsigned char>(c) < ' ' && (c != '\t' || width >= most)) {
        text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
        break;
      }
      if (width >= most && startsCharacter(c))
        break;
      const size_t count = c == '\t' ? std::min(8 - width % 8, most - width) : 1;
      line.append(count, c == '\t' ? ' ' : c);
      width += startsCharacter(c) ? count : 0;
    }
    return line;
  }

  void writeLine(const Row &line, bool centres) {
    const std::string bar = format_.mode == Mode::Column ? "" : format_.mode == Mode::Box ? "│" : "|";
    for (size_t column = 0; column < line.size(); ++column) {
      const size_t room = widths_[column] - widthOf(line[column]);
      const size_t before = centres ? room / 2 : chosenWidth(column) < 0 ? room : 0;
      out_.print(column ? " " : "", bar, column || !bar.empty() ? " " : "", std::string(before, ' '), line[column],
                 std::string(room - before, ' '));
    }
    out_.print(bar.empty() ? "" : " ", bar, '\n');
  }

  void writeRule(Joints joints, bool isWanted) {
    if (!isWanted)
      return;
    const Mode mode = format_.mode;
    if (mode != Mode::Box)
      joints = mode == Mode::Table    ? Joints{"+", "+", "+"}
               : mode == Mode::Column ? Joints{"", "  ", ""}
                                      : Joints{"|", "|", "|"};
    for (size_t column = 0; column < widths_.size(); ++column)
      out_.print(column ? joints.middle : joints.left,
                 repeated(mode == Mode::Box ? "─" : "-", widths_[column] + (mode == Mode::Column ? 0 : 2)));
    out_.print(joints.right, '\n');
  }

  Output &out_;
  const Format &format_;
  Row names_;
  std::vector<size_t> widths_;
  std::vector<Row> lines_;
  bool hasTallRows_ = false;
};

// The rows are steps of a plan: each has its number, its parent's, and in the last column its text.
void writePlan(Output &out, sqlite3_stmt *statement) {
  std::map<int, std::vector<std::pair<int, std::string>>> children;
  do {
    children[sqlite3_column_int(statement, 1)].emplace_back(sqlite3_column_int(statement, 0), textOf(statement, 3));
  } while (sqlite3_step(statement) == SQLITE_ROW);
  out.print("QUERY PLAN\n");
  const auto writeUnder = [&](int parent, const std::string &indent, const auto &self) -> void {
    for (const auto &step : children[parent]) {
      const bool isLast = &step == &children[parent].back();
      out.print(indent, isLast ? "`--" : "|--", step.second, '\n');
      if (indent.size() < 100)
        self(step.first, indent + (isLast ? "   " : "|  "), self);
    }
  };
  writeUnder(0, "", writeUnder);
}

// So that each statement of a dump is one line, which no change of line ends can spoil.
std::string textOnOneLine(std::string_view text) {
  std::string sql = quoted(text, '\'');
  for (const auto &[c, spelling, code] : {std::tuple('\r', "\\r", "13"), {'\n', "\\n", "10"}}) {
    if (text.find(c) == std::string::npos)
      continue;
    std::string mark = spelling;
    for (int attempt = 0; text.find(mark) != std::string::npos; ++attempt)
      mark = attempt ? '(' + (spelling + std::to_string(attempt - 1)) + ')' : c == '\n' ? "\\012" : "\\015";
    sql =
        ("replace(" + replaced(sql, {{c, mark}})).append(",'").append(mark).append("',char(").append(code).append("))");
  }
  return sql;
}

} // namespace

bool Format::setMode(std::string_view name) {
  const auto *found = std::ranges::find_if(kModes, [&](const ModeName &each) { return each.name.starts_with(name); });
  if (found == std::end(kModes))
    return false;
  mode = found->mode;
  columnSeparator = found->columnSeparator.empty() ? columnSeparator : found->columnSeparator;
  rowSeparator = found->rowSeparator.empty() ? rowSeparator : found->rowSeparator;
  return true;
}

std::string_view Format::modeName() const { return std::ranges::find(kModes, mode, &ModeName::mode)->name; }

bool Format::isColumnar() const {
  return mode == Mode::Box || mode == Mode::Column || mode == Mode::Markdown || mode == Mode::Table;
}

std::string literal(sqlite3_stmt *statement, int column, bool spellsNewlines) {
  switch (sqlite3_column_type(statement, column)) {
  case SQLITE_NULL: return "NULL";
  case SQLITE_INTEGER: return std::string(textOf(statement, column));
  case SQLITE_TEXT:
    return spellsNewlines ? textOnOneLine(textOf(statement, column)) : quoted(textOf(statement, column), '\'');
  case SQLITE_FLOAT: {
    const double number = sqlite3_column_double(statement, column);
    char text[50];
    if (std::isinf(number))
      return number < 0 ? "-1e999" : "1e999";
    if (spellsNewlines && std::abs(number) < 9e18 && number == std::trunc(number))
      return std::to_string(static_cast<int64_t>(number)) + ".0";
    return sqlite3_snprintf(sizeof text, text, "%!.20g", number);
  }
  default:
    const auto *bytes = static_cast<const unsigned char *>(sqlite3_column_blob(statement, column));
    std::string sql = "X'";
    for (const unsigned char byte : std::span(bytes, bytes ? sqlite3_column_bytes(statement, column) : 0))
      sql += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
    return sql += '\'';
  }
}

void writeRows(Output &out, sqlite3_stmt *statement, const Format &format) {
  if (sqlite3_step(statement) != SQLITE_ROW)
    return;
  if (sqlite3_stmt_isexplain(statement) == 2)
    return writePlan(out, statement);
  Row names;
  for (int column = 0; column < sqlite3_column_count(statement); ++column) {
    const char *name = sqlite3_column_name(statement, column);
    names.emplace_back(name ? name : "");
  }
  if (format.isColumnar()) {
    Grid grid(out, format, std::move(names));
    do {
      grid.add(statement);
    } while (sqlite3_step(statement) == SQLITE_ROW);
    return grid.write();
  }
  RowWriter writer(out, statement, format, names);
  writer.writeHeader();
  writer.writeRow(true);
  while (sqlite3_step(statement) == SQLITE_ROW)
    writer.writeRow(false);
  out.print(format.mode == Mode::Json ? "]\n" : "");
}

} // namespace vshvm::sqlite
