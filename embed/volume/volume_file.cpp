#include "embed/volume/volume_file.h"

#include <climits>
#include <cstring>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace vshvm {
namespace {

constexpr int64_t kApplicationId = 0x76736876, kFormat = 1; // "vshv"
constexpr size_t kMostIdle = 8;
// A file up to this size is checked whole when it is opened, and a larger one as it is read.
constexpr int64_t kLargestChecked = 1 << 20;

// docs/volumes.md explains it.
constexpr const char *kSchema = R"(
  CREATE TABLE containers(name BLOB PRIMARY KEY, root INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE files(id INTEGER PRIMARY KEY, container INTEGER NOT NULL, kind INTEGER NOT NULL, mode INTEGER NOT NULL,
                     links INTEGER NOT NULL, size INTEGER NOT NULL, accessed INTEGER NOT NULL,
                     modified INTEGER NOT NULL, changed INTEGER NOT NULL);
  CREATE TABLE names(directory INTEGER, name BLOB, file INTEGER NOT NULL, PRIMARY KEY(directory, name)) WITHOUT ROWID;
  CREATE TABLE blocks(key INTEGER PRIMARY KEY, checksum INTEGER NOT NULL, bytes BLOB NOT NULL);
  CREATE TABLE search(container INTEGER NOT NULL, path BLOB NOT NULL, entry BLOB NOT NULL, UNIQUE(container, path));
)";

std::string realPathOf(const std::string &path, bool creates) {
  // Only a new file may be opened here: closing a descriptor drops every lock that this process has on its file.
  if (const int made = creates ? open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1; made >= 0)
    close(made);
  const int creationError = creates && errno != EEXIST ? errno : 0;
  char real[PATH_MAX];
  struct stat status {};
  if (!realpath(path.c_str(), real) || stat(real, &status) != 0)
    throw SandboxError("the volume " + path + ": " + std::strerror(creationError ? creationError : errno));
  if (!S_ISREG(status.st_mode))
    throw SandboxError("the volume " + path + ": it is not a regular file");
  if (status.st_size == 1) // SQLite would take it for an empty one.
    throw SandboxError("the volume " + path + ": it is not a volume, or it is damaged");
  return real;
}

bool isBlank(Database &database) {
  return database.number("SELECT count(*) FROM sqlite_schema") == 0 && database.number("PRAGMA application_id") == 0 &&
         database.number("PRAGMA user_version") == 0;
}

void format(Database &database) {
  // This one statement does not wait for others who are doing the same.
  for (int tries = 0;; ++tries) {
    try {
      database.run("PRAGMA journal_mode = WAL");
      break;
    } catch (const DatabaseBusy &) {
      if (tries == 1000)
        throw;
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
  }
  database.run("BEGIN IMMEDIATE");
  if (isBlank(database))
    database.runAll(kSchema + ("PRAGMA application_id = " + std::to_string(kApplicationId)) +
                    "; PRAGMA user_version = " + std::to_string(kFormat));
  database.run("COMMIT");
}

} // namespace

int64_t blockChecksum(int64_t key, std::string_view bytes) {
  return libdeflate_crc32(static_cast<uint32_t>(key ^ key >> 29), bytes.data(), bytes.size());
}

int64_t hostNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void VolumeFile::Return::operator()(Database *database) const noexcept {
  std::unique_ptr<Database> owned(database);
  database->rollBack();
  database->setPatience(kUsualPatience);
  const std::lock_guard lock(file->mutex_);
  if (file->idle_.size() < kMostIdle)
    file->idle_.push_back(std::move(owned));
}

VolumeFile::VolumeFile(const std::string &path, const VolumeOptions &options)
    : options(options), path_(realPathOf(path, options.creates)), process_(getpid()) {
  idle_.reserve(kMostIdle);
  Database &database = *idle_.emplace_back(std::make_unique<Database>(path_));
  if (options.creates && isBlank(database))
    format(database);
  if (database.number("PRAGMA application_id") != kApplicationId)
    database.fail("it is not a volume");
  if (const int64_t version = database.number("PRAGMA user_version"); version != kFormat)
    database.fail("it has format " + std::to_string(version) + ", and this release reads format " +
                  std::to_string(kFormat) + (version > kFormat ? "; it needs a newer vshvm" : ""));
  if (database.number("PRAGMA page_count") * database.number("PRAGMA page_size") <= kLargestChecked)
    check(database);
  configure(database);
}

void VolumeFile::configure(Database &database) const {
  database.runAll("PRAGMA synchronous = FULL; PRAGMA cell_size_check = ON; PRAGMA journal_size_limit = 67108864;"
                  "PRAGMA cache_size = -" +
                  std::to_string(std::min<uint64_t>(options.cacheBytes >> 10, INT32_MAX)));
  database.trustFile();
}

VolumeFile::Loan VolumeFile::borrow() {
  if (getpid() != process_) // SQLite would believe that it still held the parent's locks.
    throw SandboxError("the volume " + path_ + " was opened before fork(), and only that process may use it");
  std::unique_ptr<Database> database;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!database)
    configure(*(database = std::make_unique<Database>(path_)));
  return {database.release(), {this}};
}

int64_t VolumeFile::findContainer(Database &database, std::string_view name) {
  return database.number("SELECT root FROM containers WHERE name = ?", name);
}

void VolumeFile::openContainer(std::string_view name) {
  const Loan database = borrow();
  if (const int64_t root = findContainer(*database, name))
    return warm(*database, root);
  if (!options.creates)
    database->fail("it has no container '" + std::string(name) + "'");
  database->run("BEGIN IMMEDIATE");
  if (findContainer(*database, name))
    return;
  const int64_t root = database->number("SELECT max(id) FROM files") + 1;
  database->run("INSERT INTO files VALUES(?1, ?1, ?2, ?3, 2, 0, ?4, ?4, ?4)", root,
                static_cast<int64_t>(FileKind::Directory), 0755, hostNanoseconds());
  database->run("INSERT INTO containers VALUES(?, ?)", name, root);
  database->run("COMMIT");
}

void VolumeFile::warm(Database &database, int64_t container) const {
  if (options.warm >= VolumeWarming::Names)
    database.run("SELECT count(*) FROM files JOIN names ON directory = id WHERE container = ? AND kind = 1", container);
  if (options.warm >= VolumeWarming::Contents) {
    Database::Rows rows = database.query(
        "SELECT bytes FROM files JOIN blocks ON key >= id << 29 AND key < (id + 1) << 29 WHERE container = ?",
        container);
    while (rows.next()) {
    }
  }
}

void VolumeFile::check(Database &database) {
  database.run("BEGIN");
  {
    Database::Rows verdict = database.query("PRAGMA quick_check(1)");
    if (const std::string_view text = verdict.next() ? verdict.bytes(0) : ""; text != "ok")
      database.failAsDamaged(text.substr(text.rfind('\n') + 1));
  }
  for (Database::Rows rows = database.query("SELECT key, checksum, bytes FROM blocks"); rows.next();)
    if (rows.number(1) != blockChecksum(rows.number(0), rows.bytes(2)))
      database.failAsDamaged("a file's bytes do not match their checksum");
  if (database.number("SELECT count(*) FROM names LEFT JOIN files ON id = file WHERE id IS NULL"))
    database.failAsDamaged("a name leads to no file");
  database.rollBack();
}

} // namespace vshvm
