#include "volumes/stored_index.h"

namespace vshvm {
namespace {

constexpr int kPatience = 40; // So that a time limit is still kept.

} // namespace

std::vector<std::string> StoredIndex::load(const std::vector<std::string> &paths) const {
  const VolumeFile::Loan database = file_->beginReading();
  const int64_t container = VolumeFile::findContainer(*database, container_);
  std::vector<std::string> entries;
  entries.reserve(paths.size());
  for (const std::string &path : paths) {
    Database::Rows row = database->query("SELECT * FROM search WHERE container = ? AND path = ?", container, path);
    // A damaged entry is worked out again.
    const bool isSound = row.next() && row.checksum(0, 2) + row.checksum(2, 1) == row.number(3);
    entries.emplace_back(isSound ? row.bytes(2) : "");
  }
  return entries;
}

bool StoredIndex::store(const std::vector<Row> &rows) const {
  try {
    const VolumeFile::Loan database = file_->borrowToWrite();
    database->setPatience(kPatience);
    database->run("BEGIN IMMEDIATE");
    const int64_t container = VolumeFile::findContainer(*database, container_);
    for (const Row &row : container ? std::span(rows) : std::span<const Row>())
      database->run("INSERT OR REPLACE INTO search VALUES(?1, ?2, ?3, checksum(?1, ?2) + checksum(?3))", container,
                    row.path, row.entry);
    database->run("COMMIT");
    return true;
  } catch (const SandboxError &) {
    return false;
  }
}

void StoredIndex::follow(Database &database, int64_t container, const Journal &journal) {
  if (!database.number("SELECT 1 FROM search WHERE container = ? LIMIT 1", container))
    return;
  journal.forEach([&](const Edit &edit) {
    if (edit.kind == Edit::Kind::Remove)
      database.run("DELETE FROM search WHERE container = ? AND path = ?", container, edit.path);
    if (edit.kind != Edit::Kind::Rename)
      return;
    // In byte order, '0' is what follows '/'.
    database.run("UPDATE OR REPLACE search SET path = CAST(?3 || substr(path, length(?2) + 1) AS BLOB), "
                 "checksum = checksum - checksum(?1, path) + "
                 "checksum(?1, CAST(?3 || substr(path, length(?2) + 1) AS BLOB)) "
                 "WHERE container = ?1 AND path >= ?2 AND path < ?5 AND (path = ?2 OR path > ?4)",
                 container, edit.source, edit.path, edit.source + '/', edit.source + '0');
  });
}

} // namespace vshvm
