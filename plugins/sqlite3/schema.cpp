// .schema and .dump
#include "plugins/sqlite3/shell.h"

#include <utility>

namespace vshvm::sqlite {
namespace {

void writeDefinition(plugin::Output &out, std::string sql) {
  constexpr std::string_view kCreate = "CREATE TABLE ";
  if (sql.starts_with("CREATE TABLE \"") || sql.starts_with("CREATE TABLE '"))
    sql.insert(kCreate.size(), "IF NOT EXISTS ");
  // It may end inside a comment.
  const auto completes = [&](const char *ending) { return sqlite3_complete((sql + ending).c_str()); };
  out.print(sql, completes(";") ? ";\n" : completes("*/;") ? "*/;\n" : "\n;\n");
}

std::string columnList(const Database &database, const std::string &table) {
  std::string list;
  for (const std::string &name : database.texts("SELECT name FROM pragma_table_info(" + quoted(table, '\'') + ')'))
    list += (list.empty() ? "" : ",") + identifier(name);
  return list;
}

void dumpRows(Shell &shell, const std::string &table) {
  const Database &database = shell.database();
  const Format format{.mode = Mode::Insert, .table = identifier(table)};
  const Statement rows = database.prepare("SELECT " + columnList(database, table) + " FROM " + format.table);
  writeRows(shell.out(), rows.get(), format);
  if (sqlite3_reset(rows.get()) != SQLITE_OK)
    throw Failure{database.error()};
}

} // namespace

int showSchema(Shell &shell, Words arguments) {
  const Database &database = shell.database();
  std::string condition = "sql IS NOT NULL";
  for (const std::string &word : arguments) {
    if (word.ends_with("-nosys"))
      condition += " AND name NOT LIKE 'sqlite_%'";
    else if (word.starts_with('-'))
      throw Failure{"unknown option: " + word};
    else
      condition +=
          (word.find_first_of("*?[") == std::string::npos ? " AND tbl_name LIKE " : " AND lower(tbl_name) GLOB ") +
          quoted(word, '\'');
  }
  const std::string query = "SELECT sql, name FROM sqlite_schema WHERE " + condition + " ORDER BY rowid";
  for (const Statement row = database.prepare(query); database.step(row);) {
    std::string sql(textOf(row.get(), 0));
    if (const std::string name(textOf(row.get(), 1));
        sql.starts_with("CREATE VIEW") || sql.starts_with("CREATE VIRTUAL")) {
      try {
        sql += "\n/* " + identifier(name) + '(' + columnList(database, name) + ") */";
      } catch (const Failure &) { // NOLINT(bugprone-empty-catch): a view of what has been dropped has no columns.
      }
    }
    writeDefinition(shell.out(), sql);
  }
  return 0;
}

int dump(Shell &shell, Words arguments) {
  const Database &database = shell.database();
  plugin::Output &out = shell.out();
  bool isDataOnly = false, changesSchema = false;
  std::string names;
  for (const std::string &word : arguments) {
    if (word.ends_with("-data-only"))
      isDataOnly = true;
    else if (word.starts_with('-'))
      throw Failure{"unknown option: " + word};
    else // The tables behind a virtual one go with it.
      names += " OR name LIKE " + quoted(word, '\'') +
               " OR EXISTS (SELECT 1 FROM sqlite_schema AS v WHERE v.name LIKE " + quoted(word, '\'') +
               " AND v.sql LIKE 'CREATE VIRTUAL TABLE%' AND instr(s.name, v.name || '_') = 1)";
  }
  const std::string from =
      " FROM sqlite_schema AS s WHERE sql IS NOT NULL AND (" + (names.empty() ? "1" : "0" + names) + ") AND ";
  out.print(isDataOnly ? "" : "PRAGMA foreign_keys=OFF;\nBEGIN TRANSACTION;\n");
  const std::string tables = "SELECT name, sql" + from + "type = 'table' ORDER BY name = 'sqlite_sequence', rowid";
  for (const Statement row = database.prepare(tables); database.step(row);) {
    const std::string name(textOf(row.get(), 0)), sql(textOf(row.get(), 1));
    if (sql.starts_with("CREATE VIRTUAL TABLE")) {
      if (!isDataOnly)
        out.print(std::exchange(changesSchema, true) ? "" : "PRAGMA writable_schema=ON;\n",
                  "INSERT INTO sqlite_schema(type,name,tbl_name,rootpage,sql)VALUES('table',", quoted(name, '\''), ',',
                  quoted(name, '\''), ",0,", quoted(sql, '\''), ");\n");
      continue;
    }
    if (name.starts_with("sqlite_") && !isDataOnly)
      out.print(name == "sqlite_sequence" ? "DELETE FROM sqlite_sequence;\n" : "ANALYZE sqlite_schema;\n");
    else if (!isDataOnly)
      writeDefinition(out, sql);
    dumpRows(shell, name);
  }
  if (isDataOnly)
    return 0;
  for (const std::string &sql : database.texts("SELECT sql" + from + "type IN ('index', 'trigger', 'view')"))
    writeDefinition(out, sql);
  out.print(changesSchema ? "PRAGMA writable_schema=OFF;\n" : "", "COMMIT;\n");
  return 0;
}

} // namespace vshvm::sqlite
