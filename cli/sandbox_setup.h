// The options by which every subcommand says what its sandboxes are like, on top of the configuration file.
#pragma once

#include "cli/file_uses.h"
#include "cli/options.h"

#include <vshvm/volume.h>

namespace vshvm::cli {

struct Configuration;

class SandboxSetup {
public:
  // Adds its options. It must last until they have been parsed.
  explicit SandboxSetup(OptionParser &parser);
  SandboxSetup(const SandboxSetup &) = delete;

  // After parsing: reads the configuration and any snapshot, and loads plugins. Then `options` may be adjusted.
  // Limits that are in `options` beforehand are the defaults.
  void finish();
  Sandbox makeSandbox() const;
  // As --load does. Before finish().
  void startFrom(std::string snapshotPath);
  // A session that goes on from where it was: its own directory, variables and overlays win over the options.
  Sandbox resumeSandbox(std::string_view snapshot) const;

  SandboxOptions options;
  FileUses files; // The subcommand adds its own before finish(), which checks them all before it opens a volume.

private:
  using Setting = std::pair<std::string_view, std::string_view>;

  NetworkPolicy &network();
  void checkFiles(const Configuration &file);
  void loadPlugins(const Configuration &file);

  OptionParser &parser_;
  std::vector<Setting> limits_; // With no name for --no-limits.
  std::vector<std::string> urls_, methods_, plugins_;
  std::optional<std::string> configurationPath_, snapshotPath_, snapshot_, profile_, volume_;
  VolumeOptions volumeOptions_;
  std::optional<Policy> profilePolicy_;
  bool ignoresConfiguration_ = false;
};

} // namespace vshvm::cli
