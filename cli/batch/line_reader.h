#pragma once

#include "cli/host.h"

#include <atomic>

namespace vshvm::cli {

// The lines of a host's file, in constant memory. Throws Failure.
class LineReader {
public:
  explicit LineReader(const std::string &path) : input(path) {}

  // Without its newline. False at the end.
  bool next(std::string &line);
  // Whether the last line had none.
  bool endedInMidLine() const { return hasEnded_; }
  // How much has been handed out, for any thread to read.
  size_t offset() const { return offset_.load(std::memory_order_relaxed); }

  HostInput input;
  // Is told before and after each wait for more.
  std::function<void(bool isWaiting)> onWait;

private:
  bool refill();

  char buffer_[64 << 10];
  std::string_view pending_;
  std::atomic<size_t> offset_ = 0;
  bool hasEnded_ = false;
};

} // namespace vshvm::cli
