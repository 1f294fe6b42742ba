// Reading and writing single rows, with their checksums.
#include "volumes/format.h"

#include <libdeflate.h>
#include <unistd.h>

namespace vshvm {

int64_t blockChecksum(int64_t key, std::string_view bytes) {
  return libdeflate_crc32(static_cast<uint32_t>(key ^ key >> 29), bytes.data(), bytes.size());
}

std::string_view bytesOfBlock(Database &database, const Database::Rows &row) {
  const std::string_view bytes = row.bytes(2);
  if (row.number(1) != blockChecksum(row.number(0), bytes))
    database.failAsDamaged("a file's bytes do not match their checksum");
  return bytes;
}

ContainerRow ContainerRow::read(Database &database, const Database::Rows &row) {
  if (row.checksum(0, 4) != row.number(4))
    database.failAsDamaged("a container does not match its checksum");
  return {row.number(1), row.number(2), row.number(3)};
}

std::optional<ContainerRow> ContainerRow::find(Database &database, std::string_view name) {
  if (Database::Rows row = database.query("SELECT * FROM containers WHERE name = ?", name); row.next())
    return read(database, row);
  for (const char *sql : {"SELECT * FROM containers WHERE name > ? ORDER BY name LIMIT 1",
                          "SELECT * FROM containers WHERE name < ? ORDER BY name DESC LIMIT 1"})
    if (Database::Rows neighbour = database.query(sql, name); neighbour.next())
      read(database, neighbour);
  return std::nullopt;
}

void ContainerRow::store(Database &database, std::string_view name) const {
  database.run("INSERT OR REPLACE INTO containers VALUES(?1, ?2, ?3, ?4, checksum(?1, ?2, ?3, ?4))", name, directory,
               commits, derivations);
}

FileRow FileRow::read(Database &database, const Database::Rows &row) {
  if (row.number(0) <= 0)
    database.failAsDamaged("a name leads to no file");
  if (row.checksum(0, kColumns - 1) != row.number(kColumns - 1))
    database.failAsDamaged("a file's attributes do not match their checksum");
  return {row.number(0), row.number(1), row.number(2), row.number(3),  row.number(4),  row.number(5),  row.number(6),
          row.number(7), row.number(8), row.number(9), row.number(10), row.number(11), row.number(12), row.number(13)};
}

std::optional<FileRow> FileRow::find(Database &database, int64_t id) {
  Database::Rows row = database.query("SELECT * FROM files WHERE id = ?", id);
  if (!row.next())
    return std::nullopt;
  return read(database, row);
}

void FileRow::store(Database &database) const {
  database.run("INSERT OR REPLACE INTO files VALUES(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, "
               "checksum(?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14))",
               id, container, kind, mode, links, size, accessed, modified, changed, owner, group, serial, version,
               parts);
}

// Above the numbers that files of format 1 got for theirs, and with room to count on from.
int64_t newSerial() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof bits) != 0)
    throw SandboxError("the host has no source of randomness");
  return static_cast<int64_t>(bits >> 2 | uint64_t{1} << 40);
}

void checkName(Database &database, const Database::Rows &row, int first) {
  if (row.checksum(first, 3) != row.number(first + 3))
    database.failAsDamaged("a name does not match its checksum");
}

void checkMissingName(Database &database, int64_t directory, std::string_view name) {
  for (const char *sql :
       {"SELECT * FROM names WHERE (directory, name) > (?, ?) ORDER BY directory, name LIMIT 1",
        "SELECT * FROM names WHERE (directory, name) < (?, ?) ORDER BY directory DESC, name DESC LIMIT 1"})
    if (Database::Rows neighbour = database.query(sql, directory, name); neighbour.next())
      checkName(database, neighbour, 0);
}

int64_t checkMissingBlock(Database &database, int64_t key) {
  const auto findNeighbour = [&](const char *sql, int64_t otherwise) {
    Database::Rows row = database.query(sql, key);
    if (!row.next())
      return otherwise;
    bytesOfBlock(database, row);
    return row.number(0);
  };
  const int64_t before = findNeighbour("SELECT * FROM blocks WHERE key < ? ORDER BY key DESC LIMIT 1", -1);
  const int64_t after = findNeighbour("SELECT * FROM blocks WHERE key >= ? ORDER BY key LIMIT 1", INT64_MAX);
  if (before >= key || after < key)
    database.failAsDamaged("a file's blocks are out of order");
  return after;
}

} // namespace vshvm
