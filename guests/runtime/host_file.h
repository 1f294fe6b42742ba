// An installed file, open for reading.
#pragma once

#include "guests/runtime/guests.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace vshvm::guests {

[[noreturn]] inline void refuseInstalled(const std::string &problem) {
  throw GuestError(problem + "; install the plugin again");
}

class HostFile {
public:
  explicit HostFile(const std::string &path) : descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0)
      refuseInstalled("cannot open " + path + ": " + std::strerror(errno));
    fstat(descriptor_, &status_);
  }
  HostFile(const HostFile &) = delete;
  ~HostFile() { close(descriptor_); }

  int descriptor() const { return descriptor_; }
  size_t size() const { return static_cast<size_t>(status_.st_size); }
  // False unless all of it could be read.
  bool readAt(uint64_t offset, void *place, size_t size) const {
    return pread(descriptor_, place, size, static_cast<off_t>(offset)) == static_cast<ssize_t>(size);
  }

private:
  int descriptor_;
  struct stat status_ {};
};

} // namespace vshvm::guests
