// Memory for a program to start from. Any thread may use it.
//
// A prepared image is large, and each start writes all over it. Copying it whole, into pages that an earlier process
// has left, costs a fraction of faulting them in one by one. So it keeps such pages, at most one set for each
// processor.
#pragma once

#include "guests/runtime/host_file.h"
#include "guests/runtime/mapping.h"

#include <memory>
#include <mutex>

namespace vshvm::guests {

// All the addresses that a guest can form. No part of it is accessible while it is spare.
struct AddressSpace {
  std::unique_ptr<Mapping> mapping;
  // What lies between these is another process's, and must be overwritten before a guest may touch it.
  uint64_t staleStart = 0, staleEnd = 0;
};

class Image {
public:
  Image(const std::string &path, bool isPrepared);

  // It has no mapping if there is none to spare.
  AddressSpace takeSpare() const;
  void keepSpare(AddressSpace space) const noexcept;

  const HostFile file;
  const bool isPrepared;

private:
  mutable std::mutex mutex_;
  mutable std::vector<AddressSpace> spares_;
};

} // namespace vshvm::guests
