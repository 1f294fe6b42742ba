#include "host/files/database_guard.h"

#include "host/files/descriptor.h"

#include <pthread.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace vshvm {
namespace {

std::mutex guardsMutex;
std::atomic<size_t> guardCount = 0;

// Never destroyed, since a volume may itself be a static object.
std::vector<const DatabaseGuard *> &guards() {
  static auto *const all = [] {
    const auto unlock = [] { guardsMutex.unlock(); };
    pthread_atfork([] { guardsMutex.lock(); }, unlock, unlock);
    return new std::vector<const DatabaseGuard *>;
  }();
  return *all;
}

template <class Test> bool anyGuard(const Test &test) {
  if (!DatabaseGuard::isAnyActive())
    return false;
  const std::vector<const DatabaseGuard *> &all = guards();
  const std::lock_guard lock(guardsMutex);
  return std::any_of(all.begin(), all.end(), test);
}

template <class Items, class Item> bool has(const Items &items, const Item &item) {
  return std::find(items.begin(), items.end(), item) != items.end();
}

void addId(std::vector<uint64_t> &ids, const std::string &path) {
  struct stat status;
  if (stat(path.c_str(), &status) == 0)
    ids.push_back(hostFileId(status.st_dev, status.st_ino));
}

} // namespace

DatabaseGuard::DatabaseGuard(const std::string &path) {
  for (size_t slash = 0; slash != path.npos; slash = path.find('/', slash + 1))
    addId(directories_, path.substr(0, slash + 1));
  const auto guard = [this](const std::string &file) {
    addId(files_, file);
    names_.push_back(file.substr(file.rfind('/') + 1));
  };
  guard(path);
  for (const char *suffix : kLogSuffixes)
    guard(path + suffix);
  std::vector<const DatabaseGuard *> &all = guards();
  const std::lock_guard lock(guardsMutex);
  all.push_back(this);
  ++guardCount;
}

DatabaseGuard::~DatabaseGuard() {
  std::vector<const DatabaseGuard *> &all = guards();
  const std::lock_guard lock(guardsMutex);
  std::erase(all, this);
  --guardCount;
}

bool DatabaseGuard::isAt(const std::string &path) const {
  std::vector<uint64_t> found;
  addId(found, path);
  return !found.empty() && has(files_, found[0]);
}

bool DatabaseGuard::isAnyActive() { return guardCount > 0; }

bool DatabaseGuard::guardsFile(uint64_t file) {
  return anyGuard([&](const DatabaseGuard *guard) { return has(guard->files_, file); });
}

bool DatabaseGuard::guardsDirectory(uint64_t directory) {
  return anyGuard([&](const DatabaseGuard *guard) { return has(guard->directories_, directory); });
}

bool DatabaseGuard::guardsName(uint64_t directory, std::string_view name) {
  return anyGuard([&](const DatabaseGuard *guard) {
    return !guard->directories_.empty() && guard->directories_.back() == directory && has(guard->names_, name);
  });
}

} // namespace vshvm
