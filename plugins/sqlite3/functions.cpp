// What SQLite's own shell adds to SQL: readfile() and generate_series().
#include "plugins/sqlite3/database.h"

#include <new>

namespace vshvm::sqlite {
namespace {

void readFile(sqlite3_context *call, int, sqlite3_value **arguments) {
  const auto *path = reinterpret_cast<const char *>(sqlite3_value_text(arguments[0]));
  vshvm_bytes given{};
  if (!path || vshvm_files_read(plugin::Heap::context()->files(), path, &given) != 0)
    return;
  const std::string bytes = plugin::take(given);
  sqlite3_result_blob64(call, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
}

enum Column { kValue, kStart, kStop, kStep, kColumns };

struct Series : sqlite3_vtab_cursor {
  int64_t columns[kColumns], row;
  bool hasEnded;
};

Series &own(sqlite3_vtab_cursor *cursor) { return *static_cast<Series *>(cursor); }

template <class Made, class Base> int create(Base **made) {
  void *memory = sqlite3_malloc(sizeof(Made));
  return memory ? (*made = new (memory) Made{}, SQLITE_OK) : SQLITE_NOMEM;
}

// The number of the plan has a bit for each argument that is given.
int plan(sqlite3_vtab *table, sqlite3_index_info *info) {
  int count = 0;
  for (int column = kStart; column < kColumns; ++column) {
    bool isWanted = false;
    for (int index = 0; index < info->nConstraint && !(info->idxNum >> column & 1); ++index) {
      const auto &constraint = info->aConstraint[index];
      const bool fits = constraint.iColumn == column && constraint.op == SQLITE_INDEX_CONSTRAINT_EQ;
      isWanted |= fits;
      if (fits && constraint.usable) {
        info->aConstraintUsage[index] = {++count, true};
        info->idxNum |= 1 << column;
      }
    }
    if (isWanted && !(info->idxNum >> column & 1))
      return SQLITE_CONSTRAINT;
  }
  if (info->idxNum >> kStart & 1)
    return SQLITE_OK;
  sqlite3_free(table->zErrMsg);
  table->zErrMsg = sqlite3_mprintf("first argument to \"generate_series()\" missing or unusable");
  return SQLITE_ERROR;
}

// As in SQLite 3.40, a negative step gives the same numbers from the top down.
int start(sqlite3_vtab_cursor *cursor, int given, const char *, int, sqlite3_value **arguments) {
  Series &series = own(cursor) = {*cursor, {0, 0, UINT32_MAX, 1}, 1, false};
  int64_t *columns = series.columns;
  for (int column = kStart; column < kColumns; ++column) {
    if (given >> column & 1) {
      series.hasEnded |= sqlite3_value_type(*arguments) == SQLITE_NULL;
      columns[column] = sqlite3_value_int64(*arguments++);
    }
  }
  columns[kStep] = columns[kStep] ? columns[kStep] : 1;
  series.hasEnded |= columns[kStart] > columns[kStop];
  const uint64_t span = static_cast<uint64_t>(columns[kStop]) - columns[kStart];
  const uint64_t rest = columns[kStep] > 0 ? span : span % (0 - static_cast<uint64_t>(columns[kStep]));
  columns[kValue] = static_cast<int64_t>(columns[kStop] - rest);
  return SQLITE_OK;
}

int advance(sqlite3_vtab_cursor *cursor) {
  Series &series = own(cursor);
  int64_t &value = series.columns[kValue];
  ++series.row;
  series.hasEnded = __builtin_add_overflow(value, series.columns[kStep], &value) || value < series.columns[kStart] ||
                    value > series.columns[kStop];
  return SQLITE_OK;
}

constexpr sqlite3_module kSeries = {
    .xConnect =
        [](sqlite3 *connection, void *, int, const char *const *, sqlite3_vtab **made, char **) {
          const int code =
              sqlite3_declare_vtab(connection, "CREATE TABLE x(value, start HIDDEN, stop HIDDEN, step HIDDEN)");
          sqlite3_vtab_config(connection, SQLITE_VTAB_INNOCUOUS);
          return code == SQLITE_OK ? create<sqlite3_vtab>(made) : code;
        },
    .xBestIndex = plan,
    .xDisconnect = [](sqlite3_vtab *table) { return sqlite3_free(table), SQLITE_OK; },
    .xOpen = [](sqlite3_vtab *, sqlite3_vtab_cursor **made) { return create<Series>(made); },
    .xClose = [](sqlite3_vtab_cursor *cursor) { return sqlite3_free(cursor), SQLITE_OK; },
    .xFilter = start,
    .xNext = advance,
    .xEof = [](sqlite3_vtab_cursor *cursor) -> int { return own(cursor).hasEnded; },
    .xColumn = [](sqlite3_vtab_cursor *cursor, sqlite3_context *call,
                  int column) { return sqlite3_result_int64(call, own(cursor).columns[column]), SQLITE_OK; },
    .xRowid = [](sqlite3_vtab_cursor *cursor, sqlite3_int64 *row) { return *row = own(cursor).row, SQLITE_OK; },
};

} // namespace

void addShellFunctions(sqlite3 *connection) {
  sqlite3_create_function(connection, "readfile", 1, SQLITE_UTF8 | SQLITE_DIRECTONLY, nullptr, readFile, nullptr,
                          nullptr);
  sqlite3_create_module(connection, "generate_series", &kSeries, nullptr);
}

} // namespace vshvm::sqlite
