// The input of od and hexdump: the files end to end, in blocks.
#pragma once

#include "coreutils/common/inputs.h"

namespace vshvm {

class DumpInput {
public:
  // `shellQuotes` is whether messages quote names as the GNU tools do.
  DumpInput(Process &proc, Args paths, bool shellQuotes)
      : proc_(proc), paths_(orStandardInput(paths)), shellQuotes_(shellQuotes) {}

  // Returns how many bytes there were to skip.
  uint64_t skip(uint64_t size);
  void limitTo(uint64_t size) { left_ = size; }
  // Short only at the end. Valid until the next call.
  std::string_view read(size_t size);

  bool hasOpenedAny() const { return hasOpenedAny_; }
  int status() const { return status_; }

private:
  bool findInput();

  Process &proc_;
  Args paths_;
  const bool shellQuotes_;
  std::optional<Reader> input_;
  Chunk chunk_;
  String joined_;
  uint64_t left_ = UINT64_MAX;
  bool hasOpenedAny_ = false;
  int status_ = 0;
};

} // namespace vshvm
