// Keeps every mount in this process from changing a database that the process has open.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vshvm {

// What SQLite adds to the name of a database for the files that it keeps beside it.
inline constexpr const char *kLogSuffixes[] = {"-wal", "-shm", "-journal"};

// Files and directories are given by their hostFileId.
class DatabaseGuard {
public:
  // The path is absolute and has no link in it. The database is open, so that its logs are there.
  explicit DatabaseGuard(const std::string &path);
  DatabaseGuard(const DatabaseGuard &) = delete;
  ~DatabaseGuard();

  // Whether that is still the database's path.
  bool isAt(const std::string &path) const;

  static bool isAnyActive();
  // Whether it is such a database or one of its logs.
  static bool guardsFile(uint64_t file);
  // Whether such a database is under it, and so would be lost to its path if that moved.
  static bool guardsDirectory(uint64_t directory);
  // Whether SQLite would take a new file of that name for part of such a database.
  static bool guardsName(uint64_t directory, std::string_view name);

private:
  std::vector<uint64_t> files_;
  std::vector<uint64_t> directories_; // From the root down.
  std::vector<std::string> names_;
};

} // namespace vshvm
