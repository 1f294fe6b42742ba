#include "volumes/database.h"

#include "volumes/sqlite_files.h"

#include <cstring>
#include <endian.h>
#include <libdeflate.h>
#include <sqlite3.h>
#include <utility>

static_assert(SQLITE_VERSION_NUMBER >= 3051003, "an earlier SQLite can lose a commit that meets a checkpoint");

namespace vshvm {
namespace {

// A CRC-32 of values. Each is its type as a byte, and then eight bytes from the lowest: an integer itself, or the
// length of anything else, whose bytes follow.
class Checksum {
public:
  void add(sqlite3_value *value) {
    if (size_ + 9 > sizeof buffer_)
      flush();
    const int type = sqlite3_value_type(value);
    const void *bytes = type == SQLITE_INTEGER ? nullptr : sqlite3_value_blob(value);
    const auto number =
        static_cast<uint64_t>(type == SQLITE_INTEGER ? sqlite3_value_int64(value) : sqlite3_value_bytes(value));
    const uint64_t ordered = htole64(number);
    buffer_[size_] = static_cast<char>(type);
    std::memcpy(buffer_ + size_ + 1, &ordered, sizeof ordered);
    size_ += 9;
    if (bytes) {
      flush();
      sum_ = libdeflate_crc32(sum_, bytes, number);
    }
  }

  int64_t finish() {
    flush();
    return sum_;
  }

private:
  void flush() {
    sum_ = libdeflate_crc32(sum_, buffer_, size_);
    size_ = 0;
  }

  uint32_t sum_ = 0;
  size_t size_ = 0;
  char buffer_[144];
};

void checksumFunction(sqlite3_context *context, int count, sqlite3_value **values) {
  Checksum sum;
  for (int i = 0; i < count; ++i)
    sum.add(values[i]);
  sqlite3_result_int64(context, sum.finish());
}

} // namespace

int64_t Database::Rows::checksum(int first, int count) const {
  Checksum sum;
  // A connection without a mutex may use such values as they are.
  for (int column = first; column < first + count; ++column)
    sum.add(sqlite3_column_value(statement_, column));
  return sum.finish();
}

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
  if (sqlite3_open_v2(path_.c_str(), &handle_, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, sqliteFiles()) !=
      SQLITE_OK) {
    const int error = sqlite3_system_errno(handle_);
    sqlite3_close(handle_);
    fail(error ? std::strerror(error) : "cannot open it");
  }
  // The file may come from anyone, so nothing in its schema may run.
  for (const int option : {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA})
    sqlite3_db_config(handle_, option, 0, nullptr);
  for (const int option : {SQLITE_DBCONFIG_DEFENSIVE, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE})
    sqlite3_db_config(handle_, option, 1, nullptr);
  sqlite3_create_function(handle_, "checksum", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, nullptr,
                          checksumFunction, nullptr, nullptr);
  setPatience(kUsualPatience);
}

Database::~Database() {
  for (const auto &entry : statements_)
    sqlite3_finalize(entry.second);
  sqlite3_close(handle_);
}

void Database::runAll(const std::string &sql) { check(sqlite3_exec(handle_, sql.c_str(), nullptr, nullptr, nullptr)); }
bool Database::isReadOnly() const { return sqlite3_db_readonly(handle_, "main") == 1; }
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
