// What --state-dir keeps of a session. With no overlays and no shell beside the snapshot's, the file is just the
// snapshot. Otherwise it is the mark, a line of JSON that gives the version, the mounts and the sizes, and then the
// snapshots.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm::cli {

struct SessionFile {
  struct Shell {
    std::string name;
    std::string snapshot; // Of an empty sandbox with that shell.
  };

  // Throws InvalidInput.
  static SessionFile parse(std::string bytes);
  std::string format() &&;

  PartialSnapshot sandbox;
  std::vector<Shell> terminals;
  std::string firstShell; // As Shell::snapshot. Empty if `sandbox` has it.
  std::string incarnation;
};

} // namespace vshvm::cli
