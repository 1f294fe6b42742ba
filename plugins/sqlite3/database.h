// A connection that can reach nothing but the sandbox's files, and stops when its command is ended.
#pragma once

#include "plugins/common/heap.h"

#include <sqlite3.h>

#include <memory>
#include <random>

namespace vshvm::sqlite {

struct Release {
  void operator()(sqlite3_stmt *statement) const { plugin::Watchdog::release(sqlite3_finalize, statement); }
  void operator()(sqlite3 *connection) const { plugin::Watchdog::release(sqlite3_close_v2, connection); }
};

using Statement = std::unique_ptr<sqlite3_stmt, Release>;

// What a dot command reports as "Error: MESSAGE".
struct Failure {
  std::string message;
};

// Once for the process. Returns SQLite's code.
int initialise();
sqlite3_vfs *sandboxFiles();
void addShellFunctions(sqlite3 *connection);

class Database {
public:
  // These throw Failure.
  Database(const plugin::Context &context, const std::string &path, bool isReadOnly);
  Statement prepare(const std::string &sql) const;
  void execute(const std::string &sql) const;
  // Whether there is another row.
  bool step(const Statement &statement) const;
  // The first column of each row.
  std::vector<std::string> texts(const std::string &sql) const;
  void copyTo(const Database &target) const;

  sqlite3 *get() const { return connection_.get(); }
  std::string error() const { return sqlite3_errmsg(get()); }

private:
  std::mt19937_64 random_;
  std::unique_ptr<sqlite3, Release> connection_;
};

// Up to the first NUL, as SQLite's own shell has it. Empty for NULL.
std::string_view textOf(sqlite3_stmt *statement, int column);
// Between two marks, with each inside doubled.
std::string quoted(std::string_view text, char mark);
// Quoted only if it must be.
std::string identifier(std::string_view name);

} // namespace vshvm::sqlite
