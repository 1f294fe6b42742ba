// The options by which every subcommand says what its sandboxes are like, on top of the configuration file.
#pragma once

#include "cli/file_uses.h"
#include "cli/options.h"
#include "embed/options/reader.h"

namespace vshvm::cli {

struct Configuration;

class SandboxSetup {
public:
  // Adds its options. It must last until they have been parsed.
  explicit SandboxSetup(OptionParser &parser);
  SandboxSetup(const SandboxSetup &) = delete;

  // After parsing: reads the configuration and any snapshot, and loads plugins. Then `options` may be adjusted.
  // What is in `options` beforehand is the default.
  void finish();
  Sandbox makeSandbox() const;
  // As --load does. Before finish().
  void startFrom(std::string snapshotPath);
  const std::optional<std::string> &snapshotPath() const { return snapshotPath_; }
  // A session that goes on from where it was: its own directory, variables and overlays win over the options.
  Sandbox resumeSandbox(std::string_view snapshot, std::span<const MountChanges> changes) const;

  SandboxRequest options;
  FileUses files; // The subcommand adds its own before finish(), which checks them all before it opens a volume.

private:
  struct Flag {
    const OptionInfo *option; // Null for --no-limits.
    std::string_view word;
  };

  void applyFlags();
  void checkFiles();
  void choosePlugins(const Configuration &file);

  OptionParser &parser_;
  std::vector<Flag> flags_; // They go on top of the configuration, which one of them may name.
  std::vector<std::string> urls_, methods_;
  std::optional<std::string> configurationPath_, snapshotPath_, snapshot_, profile_;
  std::optional<Policy> profilePolicy_;
  bool ignoresConfiguration_ = false;
};

} // namespace vshvm::cli
