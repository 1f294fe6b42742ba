#include "plugins/sqlite3/database.h"

#include "plugins/common/allowance.h"

#include <algorithm>

namespace vshvm::sqlite {
namespace {

constexpr int kStepsPerCheck = 200, kWorkPerStep = 4;

// These change the whole process, or take and give its addresses.
int authorise(void *, int action, const char *first, const char *second, const char *, const char *) {
  const char *name = action == SQLITE_PRAGMA ? first : action == SQLITE_FUNCTION ? second : "";
  for (const char *refused : {"temp_store_directory", "data_store_directory", "soft_heap_limit", "hard_heap_limit",
                              "fts3_tokenizer", "load_extension"})
    if (sqlite3_stricmp(name, refused) == 0)
      return SQLITE_DENY;
  return SQLITE_OK;
}

int shouldStop(void *) {
  plugin::Allowance &allowance = *plugin::Allowance::current();
  return !allowance.work(kStepsPerCheck * kWorkPerStep) || vshvm_context_has_ended(allowance.context());
}

uint64_t seedFor(const plugin::Context &context) {
  uint64_t seed = 0;
  plugin::Context::check(vshvm_context_random(context.handle(), reinterpret_cast<char *>(&seed), sizeof seed));
  return seed;
}

// SQLite's own generator is shared by the process, and follows no seed.
void giveRandom(sqlite3_context *call, int count, sqlite3_value **arguments) {
  auto &random = *static_cast<std::mt19937_64 *>(sqlite3_user_data(call));
  if (count == 0)
    return sqlite3_result_int64(call, std::max(static_cast<int64_t>(random()), -INT64_MAX));
  const int64_t size = std::max<int64_t>(sqlite3_value_int64(arguments[0]), 1);
  if (size > sqlite3_limit(sqlite3_context_db_handle(call), SQLITE_LIMIT_LENGTH, -1))
    return sqlite3_result_error_toobig(call);
  auto *words = static_cast<uint64_t *>(sqlite3_malloc64(size + sizeof(uint64_t)));
  if (!words)
    return sqlite3_result_error_nomem(call);
  std::generate_n(words, size / sizeof(uint64_t) + 1, std::ref(random));
  sqlite3_result_blob64(call, words, size, sqlite3_free);
}

} // namespace

int initialise() {
  sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); // It would hold a lock of the process while malloc waits for a sandbox.
  sqlite3_config(SQLITE_CONFIG_URI, 0);
  if (const int code = sqlite3_initialize())
    return code;
  while (sqlite3_vfs *other = sqlite3_vfs_find(nullptr))
    sqlite3_vfs_unregister(other);
  return sqlite3_vfs_register(sandboxFiles(), 1);
}

Database::Database(const plugin::Context &context, const std::string &path, bool isReadOnly)
    : random_(seedFor(context)) {
  sqlite3 *opened = nullptr;
  const int flags = isReadOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  const int code = sqlite3_open_v2(path.c_str(), &opened, flags | SQLITE_OPEN_PRIVATECACHE, nullptr);
  connection_.reset(opened);
  if (code != SQLITE_OK)
    throw Failure{"unable to open database \"" + path + "\": " + error()};
  for (const int setting : {SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER, SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION})
    sqlite3_db_config(get(), setting, 0, nullptr);
  sqlite3_limit(get(), SQLITE_LIMIT_WORKER_THREADS, 0);
  sqlite3_set_authorizer(get(), authorise, nullptr);
  sqlite3_progress_handler(get(), kStepsPerCheck, shouldStop, nullptr);
  addShellFunctions(get());
  for (const auto &[name, count] : {std::pair("random", 0), {"randomblob", 1}})
    sqlite3_create_function(get(), name, count, SQLITE_UTF8 | SQLITE_INNOCUOUS, &random_, giveRandom, nullptr, nullptr);
}

Statement Database::prepare(const std::string &sql) const {
  sqlite3_stmt *statement = nullptr;
  if (sqlite3_prepare_v2(get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK)
    throw Failure{error()};
  return Statement(statement);
}

void Database::execute(const std::string &sql) const {
  if (sqlite3_exec(get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
    throw Failure{error()};
}

bool Database::step(const Statement &statement) const {
  const int code = sqlite3_step(statement.get());
  if (code != SQLITE_ROW && code != SQLITE_DONE)
    throw Failure{error()};
  return code == SQLITE_ROW;
}

std::vector<std::string> Database::texts(const std::string &sql) const {
  std::vector<std::string> all;
  for (const Statement statement = prepare(sql); step(statement);)
    all.emplace_back(textOf(statement.get(), 0));
  return all;
}

void Database::copyTo(const Database &target) const {
  sqlite3_backup *backup = sqlite3_backup_init(target.get(), "main", get(), "main");
  const int code = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(target.get());
  sqlite3_backup_finish(backup);
  if (code != SQLITE_DONE)
    throw Failure{sqlite3_errstr(code)};
}

std::string_view textOf(sqlite3_stmt *statement, int column) {
  const unsigned char *text = sqlite3_column_text(statement, column);
  return text ? reinterpret_cast<const char *>(text) : "";
}

std::string quoted(std::string_view text, char mark) {
  std::string result(1, mark);
  for (const char c : text)
    result.append(c == mark ? 2 : 1, c);
  return result += mark;
}

std::string identifier(std::string_view name) {
  const bool isPlain = !name.empty() && !std::isdigit(static_cast<unsigned char>(name[0])) &&
                       std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) || c == '_'; }) &&
                       !sqlite3_keyword_check(name.data(), static_cast<int>(name.size()));
  return isPlain ? std::string(name) : quoted(name, '"');
}

} // namespace vshvm::sqlite
