// One connection to a volume's file, and its statements. Failures throw SandboxError, which names the file.
#pragma once

#include <vshvm/error.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

struct sqlite3;
struct sqlite3_stmt;

namespace vshvm {

// Another connection is writing, or has written since this one's transaction began.
struct DatabaseBusy : SandboxError {
  using SandboxError::SandboxError;
};

class Database {
public:
  // A statement that is under way. The bytes that it was given must last as long.
  class Rows {
  public:
    Rows(Database &database, sqlite3_stmt *statement) : database_(database), statement_(statement) {}
    Rows(Rows &&other) noexcept;
    ~Rows();

    bool next();
    int64_t number(int column) const;
    // Until the next row.
    std::string_view bytes(int column) const;
    // What the SQL function `checksum` gives for these columns.
    int64_t checksum(int first, int count) const;

  private:
    friend class Database;
    void bind(int place, int64_t value);
    void bind(int place, std::string_view bytes);

    Database &database_;
    sqlite3_stmt *statement_;
  };

  explicit Database(std::string path);
  Database(const Database &) = delete;
  ~Database();

  // `sql` is a literal, and is prepared once.
  template <class... Values> Rows query(const char *sql, const Values &...values) {
    Rows rows(*this, prepare(sql));
    [[maybe_unused]] int place = 0;
    (rows.bind(++place, values), ...);
    return rows;
  }
  template <class... Values> void run(const char *sql, const Values &...values) { query(sql, values...).next(); }
  // The first value of the first row, or 0.
  template <class... Values> int64_t number(const char *sql, const Values &...values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.number(0) : 0;
  }
  void runAll(const std::string &sql);

  bool isReadOnly() const;
  // For how long it waits for another writer.
  void setPatience(int milliseconds);
  // Until this, even closing it changes nothing in the file.
  void trustFile();
  void rollBack() noexcept;
  [[noreturn]] void fail(std::string_view problem) const;
  [[noreturn]] void failAsDamaged(std::string_view detail);

  bool viewsFormat1 = false; // It sees the tables of that format as those of the latest: see format.cpp.

private:
  sqlite3_stmt *prepare(const char *sql);
  void check(int code);

  const std::string path_;
  sqlite3 *handle_ = nullptr;
  std::unordered_map<const char *, sqlite3_stmt *> statements_;
};

inline constexpr int kUsualPatience = 60'000;

} // namespace vshvm
