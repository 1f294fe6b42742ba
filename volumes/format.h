// What is in a volume's database, how it is checked, and how an earlier format becomes this one. docs/volumes.md has
// the tables. Every row ends with a checksum of its other columns, but for a block, whose own is given here.
#pragma once

#include "volumes/database.h"

#include <optional>

namespace vshvm {

// A block's key is its file's number and then its own. One that is missing or short reads as zeros.
inline constexpr uint64_t kVolumeBlockSize = 32 << 10;
constexpr int64_t blockKey(int64_t file, uint64_t number) {
  return static_cast<int64_t>((static_cast<uint64_t>(file) << 29) + number);
}
constexpr uint64_t blocksIn(uint64_t size) { return (size + kVolumeBlockSize - 1) / kVolumeBlockSize; }
int64_t blockChecksum(int64_t key, std::string_view bytes);
// From the columns of `blocks`. It refuses a damaged one.
std::string_view bytesOfBlock(Database &database, const Database::Rows &row);

struct ContainerRow {
  static std::optional<ContainerRow> find(Database &database, std::string_view name);
  // From the columns of `containers`. It refuses a damaged one.
  static ContainerRow read(Database &database, const Database::Rows &row);
  void store(Database &database, std::string_view name) const;

  int64_t directory = 0; // The number of its root.
  int64_t commits = 0;
  int64_t derivations = 0; // The commits that had read a file which they did not change.

  bool operator==(const ContainerRow &) const = default;
};

struct FileRow {
  static constexpr int kColumns = 15;
  static constexpr int64_t kUser = 1000;

  static std::optional<FileRow> find(Database &database, int64_t id);
  // From the columns of `files`. It refuses a damaged one.
  static FileRow read(Database &database, const Database::Rows &row);
  void store(Database &database) const;

  int64_t id = 0, container = 0, kind = 0, mode = 0, links = 0, size = 0, accessed = 0, modified = 0, changed = 0;
  int64_t owner = kUser, group = kUser;
  int64_t serial = 0;  // Unlike the number, it never goes to another file.
  int64_t version = 0; // How many commits have changed its bytes, or a directory's names.
  int64_t parts = 0;   // How many blocks it has, or a directory, names.
};

int64_t newSerial();
// From the columns of `names`, starting at `first`. It refuses a damaged one.
void checkName(Database &database, const Database::Rows &row, int first);
// A search that a damaged key has led astray ends beside that key. So these refuse a miss if a neighbour is damaged.
void checkMissingName(Database &database, int64_t directory, std::string_view name);
// It returns the next key that there is, or INT64_MAX.
int64_t checkMissingBlock(Database &database, int64_t key);

// Refuses what is not a sound volume. One of an earlier format is left as it is, and reads as one of the latest.
void openFormat(Database &database, bool creates);
// Brings it up to date, if it can be written to. It refuses any damage.
void upgradeFormat(Database &database);
// Begins a transaction that reads the file in the format that it has now, which another may have changed.
void beginInAnyFormat(Database &database);
// Quick leaves out whether the index of `search` agrees with its table.
enum class Checking : uint8_t { Quick, Thorough };
// Reads all of it, and refuses any damage. It is in a transaction.
void checkVolume(Database &database, Checking checking);

} // namespace vshvm
