#include "volumes/volume_file.h"

#include "embed/command_threads.h"

#include <climits>
#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace vshvm {
namespace {

constexpr size_t kMostIdle = 8;

std::string realPathOf(const std::string &path, bool creates) {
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

} // namespace

int64_t hostNanoseconds() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

void VolumeFile::Return::operator()(Database *database) const noexcept {
  if (file->isInherited())
    return;
  std::unique_ptr<Database> owned(database);
  database->rollBack();
  database->setPatience(kUsualPatience);
  const std::lock_guard lock(file->mutex_);
  if (file->idle_.size() < kMostIdle)
    file->idle_.push_back(std::move(owned));
}

VolumeFile::VolumeFile(const std::string &path, const VolumeOptions &options)
    : options(options), path_(realPathOf(path, options.creates)) {
  idle_.reserve(kMostIdle);
  Database &database = *idle_.emplace_back(std::make_unique<Database>(path_));
  forkCount_ = forksSoFar();
  openFormat(database, options.creates);
  wasFormat1_ = database.viewsFormat1;
  configure(database);
  guard_.emplace(path_);
}

// SQLite forbids a child even to close its parent's connections, so they are abandoned.
VolumeFile::~VolumeFile() {
  if (isInherited())
    for (std::unique_ptr<Database> &database : idle_)
      std::ignore = database.release();
}

bool VolumeFile::isInherited() const { return forksSoFar() != forkCount_; }

void VolumeFile::checkProcess() const {
  if (isInherited())
    throw SandboxError("the volume " + path_ + " was opened before fork(), and this process must open it again");
}

void VolumeFile::configure(Database &database) const {
  database.runAll("PRAGMA synchronous = FULL; PRAGMA cell_size_check = ON; PRAGMA journal_size_limit = 67108864;"
                  "PRAGMA cache_size = -" +
                  std::to_string(std::min<uint64_t>(options.cacheBytes >> 10, INT32_MAX)));
  database.trustFile();
}

VolumeFile::Loan VolumeFile::borrow() {
  checkProcess();
  std::unique_ptr<Database> database;
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!database) {
    // Its logs go by its name, so they would be taken for those of whatever has that now.
    if (!guard_->isAt(path_))
      throw SandboxError("the volume " + path_ + " has been moved, removed or replaced since it was opened");
    database = std::make_unique<Database>(path_);
    configure(*database);
  }
  return {database.release(), {this}};
}

VolumeFile::Loan VolumeFile::beginReading() {
  Loan database = borrow();
  if (wasFormat1_)
    beginInAnyFormat(*database);
  else
    database->run("BEGIN");
  return database;
}

VolumeFile::Loan VolumeFile::borrowToWrite() {
  Loan database = borrow();
  if (wasFormat1_)
    upgradeFormat(*database);
  return database;
}

int64_t VolumeFile::findContainer(Database &database, std::string_view name) {
  return ContainerRow::find(database, name).value_or(ContainerRow()).directory;
}

void VolumeFile::openContainer(std::string_view name) {
  const Loan database = beginReading();
  if (const int64_t root = findContainer(*database, name))
    return warm(*database, root);
  if (!options.creates)
    database->fail("it has no container '" + std::string(name) + "'");
  database->rollBack();
  upgradeFormat(*database);
  database->run("BEGIN IMMEDIATE");
  if (findContainer(*database, name))
    return;
  const int64_t root = database->number("SELECT max(id) FROM files") + 1;
  const int64_t now = hostNanoseconds();
  const FileRow directory = {.id = root,
                             .container = root,
                             .kind = static_cast<int64_t>(FileKind::Directory),
                             .mode = 0755,
                             .links = 2,
                             .accessed = now,
                             .modified = now,
                             .changed = now,
                             .serial = newSerial()};
  directory.store(*database);
  // It counts on from the time, so that it is not taken for an earlier container of its name.
  ContainerRow{.directory = root, .commits = now}.store(*database, name);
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

} // namespace vshvm
