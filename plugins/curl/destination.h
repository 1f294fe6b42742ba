#pragma once

#include "plugins/common/context.h"

namespace vshvm::network {

// Where a download goes: a file, which is made by the first write, or for "-", standard output.
class Destination {
public:
  Destination(const plugin::Context &context, std::string path) : context_(context), path_(std::move(path)) {}

  // These throw FileFailure.
  void write(std::string_view bytes);
  void flush();
  const std::string &path() const { return path_; }

private:
  const plugin::Context &context_;
  const std::string path_;
  std::string held_;
  bool isWanted_ = false, isMade_ = false;
};

} // namespace vshvm::network
