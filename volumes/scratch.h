// Bytes that are only added to. Beyond the first megabytes they go to a file with no name, so that a call that writes
// much takes little memory. Failures throw FileError.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace vshvm {

class Scratch {
public:
  explicit Scratch(std::string folder) : folder_(std::move(folder)) {}
  Scratch(const Scratch &) = delete;
  ~Scratch();

  uint64_t size() const { return spilled_ + recent_.size(); }
  // So that the next add() cannot fail for want of disk.
  void makeRoom();
  void add(std::string_view bytes) { recent_ += bytes; }
  void read(uint64_t offset, std::span<char> buffer) const;

private:
  const std::string folder_;
  std::string recent_;
  uint64_t spilled_ = 0;
  int descriptor_ = -1;
};

} // namespace vshvm
