#pragma once

#include "cli/host.h"

#include <atomic>

namespace vshvm::cli {

// The JSON lines of a host's file, one at a time. They may end in LF, CRLF or CR. Throws Failure.
class LineReader {
public:
  explicit LineReader(const std::string &path) : input(path) {}

  // Without its newline. False at the end.
  bool next(std::string &line);
  // Whether the last line had none.
  bool endedInMidLine() const { return endedInMidLine_; }
  // How much has been handed out, for any thread to read.
  size_t offset() const { return offset_.load(std::memory_order_relaxed); }

  HostInput input;
  // Is told before and after each wait for more.
  std::function<void(bool isWaiting)> onWait;

private:
  bool readToNewline(std::string &line);
  bool refill();

  char buffer_[64 << 10];
  std::string_view pending_;
  std::atomic<size_t> offset_ = 0;
  std::string returnLines_; // Those that end in CR alone.
  std::string_view returnLinesLeft_;
  bool hasEnded_ = false, endedInMidLine_ = false;
};

} // namespace vshvm::cli
