#include "host/files/parking.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

namespace vshvm {
namespace {

// The host names only one lock, and another's may hide one of this process. Up to this many are parked on suspicion.
constexpr size_t kMostSuspects = 32;

struct Parked {
  Descriptor descriptor;
  uint64_t id;
  int access;
};

std::mutex parkedMutex;
std::atomic<bool> isAnyParked = false;

// Never destroyed, since a sandbox may itself be a static object.
std::vector<Parked> &parked() {
  static auto *const all = [] {
    // A child has none of its parent's POSIX locks, and must not take locks of its own with the parent's descriptions.
    const auto inChild = [] {
      parked().clear();
      parkedMutex.unlock();
    };
    pthread_atfork([] { parkedMutex.lock(); }, [] { parkedMutex.unlock(); }, inChild);
    return new std::vector<Parked>;
  }();
  return *all;
}

// The pid of one who has a lock on the file: -1 if that is not known, and 0 if nobody has.
pid_t findLocker(const Descriptor &descriptor) {
  struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (fcntl(descriptor.get(), F_OFD_GETLK, &range) != 0 || range.l_type == F_UNLCK)
    return 0;
  return range.l_pid > 0 ? range.l_pid : -1;
}

} // namespace

void closeOrPark(Descriptor descriptor, uint64_t id, int access) noexcept {
  const pid_t locker = descriptor ? findLocker(descriptor) : 0;
  if (locker == 0)
    return;
  std::vector<Parked> &all = parked();
  const std::lock_guard lock(parkedMutex);
  if (all.size() >= kMostSuspects && locker != getpid())
    return;
  fcntl(descriptor.get(), F_SETFL, 0);
  all.push_back({std::move(descriptor), id, access});
  isAnyParked = true;
}

Descriptor takeParked(uint64_t id, int access) {
  if (!isAnyParked)
    return {};
  std::vector<Parked> &all = parked();
  const std::lock_guard lock(parkedMutex);
  const auto found =
      std::find_if(all.begin(), all.end(), [&](const Parked &each) { return each.id == id && each.access == access; });
  if (found == all.end())
    return {};
  Descriptor descriptor = std::move(found->descriptor);
  all.erase(found);
  return descriptor;
}

bool isAnyDescriptorParked() { return isAnyParked; }

void closeUnlockedParked() noexcept {
  if (!isAnyParked)
    return;
  std::vector<Parked> &all = parked();
  const std::lock_guard lock(parkedMutex);
  std::erase_if(all, [](const Parked &each) { return findLocker(each.descriptor) == 0; });
  isAnyParked = !all.empty();
}

} // namespace vshvm
