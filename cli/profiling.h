// --profile and --trace.
#pragma once

#include "cli/file_uses.h"
#include "cli/host.h"
#include "cli/options.h"

#include <vshvm/profiler.h>

namespace vshvm::cli {

class Profiling {
public:
  // Adds its options. It must last until they have been parsed.
  explicit Profiling(OptionParser &parser);
  Profiling(const Profiling &) = delete;

  void addOutputTo(FileUses &files) const;
  // Null if neither was given.
  Profiler *start();
  void finish();

private:
  bool showsTable_ = false;
  std::optional<std::string> tracePath_;
  std::optional<FileReplacement> trace_;
  std::optional<Profiler> profiler_;
};

} // namespace vshvm::cli
