// .import
#include "plugins/sqlite3/shell.h"

#include <map>

namespace vshvm::sqlite {
namespace {

using Fields = std::vector<std::string>;

class RecordReader {
public:
  RecordReader(Shell &shell, const std::string &path, const Format &format)
      : shell_(shell), path_(path), input_(shell.context, path, VSHVM_OPEN_READ),
        hasQuotes_(format.mode != Mode::Ascii), columnEnd_(static_cast<unsigned char>(format.columnSeparator[0])),
        rowEnd_(static_cast<unsigned char>(format.rowSeparator.back())) {
    input_.skipByteOrderMark();
  }

  // False at the end. Blank lines are skipped.
  bool read(Fields &fields) {
    fields.clear();
    for (; input_.peek() == rowEnd_ || (rowEnd_ == '\n' && input_.peek() == '\r');)
      line_ += input_.get() == rowEnd_;
    firstLine_ = line_;
    if (input_.peek() < 0)
      return false;
    while (readField(fields.emplace_back()) == columnEnd_) {
    }
    return true;
  }

  void warn(const std::string &message) { shell_.warn(path_ + ':' + std::to_string(firstLine_) + ": " + message); }

private:
  // Returns what ended it.
  int readField(std::string &field) {
    if (hasQuotes_ && input_.peek() == '"')
      readQuoted(field);
    const size_t quotedSize = field.size();
    int c = 0;
    while ((c = input_.get()) >= 0 && c != columnEnd_ && c != rowEnd_)
      field += static_cast<char>(c);
    line_ += c == rowEnd_;
    if (hasQuotes_ && c == rowEnd_ && field.size() > quotedSize && field.back() == '\r')
      field.pop_back();
    return c;
  }

  void readQuoted(std::string &field) {
    input_.get();
    for (int c = 0; (c = input_.get()) >= 0; field += static_cast<char>(c)) {
      line_ += c == rowEnd_;
      if (c != '"')
        continue;
      const int next = input_.peek();
      if (next < 0 || next == columnEnd_ || next == rowEnd_ || next == '\r')
        return;
      next == '"' ? void(input_.get()) : warn("unescaped \" character");
    }
    warn("unterminated \"-quoted field");
  }

  Shell &shell_;
  const std::string path_;
  plugin::Input input_;
  const bool hasQuotes_;
  const int columnEnd_, rowEnd_;
  size_t line_ = 1, firstLine_ = 1;
};

// Columns of one name are told apart by their places.
void createTable(Shell &shell, const std::string &table, Fields names, const std::string &path) {
  const auto precedes = [](const std::string &left, const std::string &right) {
    return sqlite3_stricmp(left.c_str(), right.c_str()) < 0;
  };
  std::map<std::string, int, decltype(precedes)> counts;
  for (std::string &name : names)
    ++counts[name.empty() ? name = "?" : name];
  std::string sql = "CREATE TABLE " + table + "(\n", renamed;
  for (size_t index = 0; index < names.size(); ++index) {
    const std::string name = names[index] + (counts[names[index]] > 1 ? '_' + std::to_string(index + 1) : "");
    sql += (index == 0 ? "" : index % 4 == 0 ? ",\n " : ", ") + quoted(name, '"') + " TEXT";
    if (name != names[index])
      renamed += (renamed.empty() ? "" : ",\n") + quoted(names[index], '"') + " to " + quoted(name, '"');
  }
  if (!renamed.empty())
    shell.warn("Columns renamed during .import " + path + " due to duplicates:\n" + renamed);
  shell.database().execute(sql + ')');
}

bool insertRecords(const Database &database, const std::string &table, size_t columns, RecordReader &reader) {
  std::string sql = "INSERT INTO " + table + " VALUES(?";
  for (size_t column = 1; column < columns; ++column)
    sql += ",?";
  const Statement insert = database.prepare(sql + ')');
  bool hasFailed = false;
  for (Fields fields; reader.read(fields);) {
    if (fields.size() != columns)
      reader.warn("expected " + std::to_string(columns) + " columns but found " + std::to_string(fields.size()) +
                  (fields.size() < columns ? " - filling the rest with NULL" : " - extras ignored"));
    for (size_t column = 0; column < columns; ++column)
      sqlite3_bind_text(insert.get(), static_cast<int>(column) + 1,
                        column < fields.size() ? fields[column].c_str() : nullptr, -1, SQLITE_STATIC);
    sqlite3_step(insert.get());
    if (sqlite3_reset(insert.get()) != SQLITE_OK) {
      reader.warn("INSERT failed: " + database.error());
      hasFailed = true;
    }
  }
  return hasFailed;
}

} // namespace

int importFile(Shell &shell, Words arguments) {
  Format format = shell.format;
  Fields operands;
  std::string schema;
  long skipped = 0;
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string &word = arguments[index], option = word.substr(word.starts_with("--"));
    const bool hasValue = index + 1 < arguments.size();
    if (!word.starts_with('-'))
      operands.push_back(word);
    else if (option == "-csv" || option == "-ascii")
      format.setMode(option.substr(1));
    else if (option == "-skip" && hasValue)
      skipped = std::strtol(arguments[++index].c_str(), nullptr, 10);
    else if (option == "-schema" && hasValue)
      schema = quoted(arguments[++index], '"') + '.';
    else
      throw Failure{"unknown option: " + word};
  }
  if (operands.size() != 2)
    throw Failure{"Usage: .import FILE TABLE"};
  if (format.columnSeparator.size() != 1 || (format.rowSeparator.size() != 1 && format.rowSeparator != "\r\n"))
    throw Failure{"the separators must be one byte each for an import"};
  if (shell.format.mode == Mode::Csv && shell.format.rowSeparator == "\r\n")
    shell.format.rowSeparator = "\n"; // As in SQLite's own shell, later output follows suit.
  const Database &database = shell.database();
  const std::string &path = operands[0], table = schema + quoted(operands[1], '"');
  if (vshvm_context_access(shell.context.handle(), path.c_str(), 4) != 0)
    throw Failure{"cannot open \"" + path + '"'};
  RecordReader reader(shell, path, format);
  Fields fields;
  while (skipped-- > 0 && reader.read(fields)) {
  }
  const std::string describe = "PRAGMA " + schema + "table_info(" + quoted(operands[1], '"') + ')';
  if (database.texts(describe).empty()) {
    if (!reader.read(fields))
      throw Failure{path + ": empty file"};
    createTable(shell, table, fields, path);
  }
  const bool isAlone = sqlite3_get_autocommit(database.get());
  const size_t columns = database.texts(describe).size();
  database.execute(isAlone ? "BEGIN" : "");
  const auto commit = [&] { database.execute(isAlone && !sqlite3_get_autocommit(database.get()) ? "COMMIT" : ""); };
  try {
    const bool hasFailed = insertRecords(database, table, columns, reader);
    commit();
    return hasFailed;
  } catch (const Failure &) {
    commit();
    throw;
  }
}

} // namespace vshvm::sqlite
