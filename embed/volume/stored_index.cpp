#include "embed/volume/stored_index.h"

namespace vshvm {
namespace {

constexpr int kPatience = 40; // So that a time limit is still kept.

} // namespace

std::vector<std::string> StoredIndex::load(const std::vector<std::string> &paths) const {
  const VolumeFile::Loan database = file_->borrow();
  database->run("BEGIN");
  const int64_t container = VolumeFile::findContainer(*database, container_);
  std::vector<std::string> entries;
  entries.reserve(paths.size());
  for (const std::string &path : paths) {
    Database::Rows row = database->query("SELECT entry FROM search WHERE container = ? AND path = ?", container, path);
    entries.emplace_back(row.next() ? row.bytes(0) : "");
  }
  return entries;
}

bool StoredIndex::store(const std::vector<Row> &rows) const {
  try {
    const VolumeFile::Loan database = file_->borrow();
    database->setPatience(kPatience);
    database->run("BEGIN IMMEDIATE");
    const int64_t container = VolumeFile::findContainer(*database, container_);
    for (const Row &row : container ? std::span(rows) : std::span<const Row>())
      database->run("INSERT OR REPLACE INTO search VALUES(?, ?, ?)", container, row.path, row.entry);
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
    database.run("UPDATE OR REPLACE search SET path = ?3 WHERE container = ?1 AND path = ?2", container, edit.source,
                 edit.path);
    // In byte order, '0' is what follows '/'.
    database.run("UPDATE OR REPLACE search SET path = CAST(?4 || substr(path, length(?2)) AS BLOB) "
                 "WHERE container = ?1 AND path > ?2 AND path < ?3",
                 container, edit.source + '/', edit.source + '0', edit.path);
  });
}

} // namespace vshvm
