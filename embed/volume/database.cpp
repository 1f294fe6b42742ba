#include "embed/volume/database.h"

#include <cstring>
#include <sqlite3.h>
#include <utility>

static_assert(SQLITE_VERSION_NUMBER >= 3051003, "an earlier SQLite can lose a commit that meets a checkpoint");

namespace vshvm {

Database::Rows::Rows(Rows &&other) noexcept
    : database_(other.database_), statement_(std::exchange(other.statement_, nullptr)) {}
Database::Rows::~Rows() { sqlite3_reset(statement_); }

bool Database::Rows::next() {
  const int code = sqlite3_step(statement_);
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    database_.check(code);
  return code == SQLITE_ROW;
}

int64_t Database::Rows::number(int column) const { return sqlite3_column_int64(statement_, column); }

std::string_view Database::Rows::bytes(int column) const {
  const auto *data = static_cast<const char *>(sqlite3_column_blob(statement_, column));
  return {data ? data : "", static_cast<size_t>(data ? sqlite3_column_bytes(statement_, column) : 0)};
}

void Database::Rows::bind(int place, int64_t value) { database_.check(sqlite3_bind_int64(statement_, place, value)); }

void Database::Rows::bind(int place, std::string_view bytes) {
  database_.check(
      sqlite3_bind_blob64(statement_, place, bytes.empty() ? "" : bytes.data(), bytes.size(), SQLITE_STATIC));
}

Database::Database(std::string path) : path_(std::move(path)) {
  if (sqlite3_open_v2(path_.c_str(), &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
    const int error = sqlite3_system_errno(handle_);
    sqlite3_close(handle_);
    fail(error ? std::strerror(error) : "cannot open it");
  }
  // The file may come from anyone, so nothing in its schema may run.
  for (const int option : {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA})
    sqlite3_db_config(handle_, option, 0, nullptr);
  for (const int option : {SQLITE_DBCONFIG_DEFENSIVE, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE})
    sqlite3_db_config(handle_, option, 1, nullptr);
  setPatience(kUsualPatience);
}

Database::~Database() {
  for (const auto &entry : statements_)
    sqlite3_finalize(entry.second);
  sqlite3_close(handle_);
}

void Database::runAll(const std::string &sql) { check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr)); }
void Database::setPatience(int milliseconds) { sqlite3_busy_timeout(handle_, milliseconds); }
void Database::trustFile() { sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr); }

void Database::rollBack() noexcept {
  if (!sqlite3_get_autocommit(handle_))
    sqlite3_exec(handle_, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Database::fail(std::string_view problem) const {
  throw SandboxError("the volume " + path_ + ": " + std::string(problem));
}

void Database::failAsDamaged(std::string_view detail) {
  sqlite3_db_config(handle_, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  fail("it is damaged (" + std::string(detail) + "), and is left as it is");
}

sqlite3_stmt *Database::prepare(const char *sql) {
  sqlite3_stmt *&statement = statements_[sql];
  if (!statement)
    check(sqlite3_prepare_v3(handle_, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, nullptr));
  return statement;
}

void Database::check(int code) {
  if (code == SQLITE_OK)
    return;
  const std::string message = sqlite3_errmsg(handle_);
  switch (code) {
  case SQLITE_BUSY: throw DatabaseBusy("the volume " + path_ + ": another process keeps it locked");
  case SQLITE_NOTADB: fail("it is not a volume, or it is damaged");
  case SQLITE_ERROR: // The statements are right, so the schema is not.
  case SQLITE_CONSTRAINT:
  case SQLITE_CORRUPT: failAsDamaged(message);
  case SQLITE_FULL: fail(std::strerror(ENOSPC));
  case SQLITE_IOERR:
  case SQLITE_CANTOPEN:
    if (const int error = sqlite3_system_errno(handle_))
      fail(message + ": " + std::strerror(error));
    [[fallthrough]];
  default: fail(message);
  }
}

} // namespace vshvm
