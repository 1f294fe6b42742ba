// The program's config.toml. docs/cli.md describes it.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm::cli {

struct Configuration {
  Limits limits;
  std::vector<Mount> mounts;
  Policy policy; // For every session.
  Profiles profiles;
  std::vector<std::string> plugins; // To load.
  std::optional<std::vector<std::string>> allowedPlugins;
  bool allowsWasm = true;
};

// ~/.config/vshvm, or its place under $XDG_CONFIG_HOME. Empty if there is no home.
std::string configurationFolder();
// The same for ~/.local/state/vshvm and $XDG_STATE_HOME.
std::string stateFolder();
// Two files in the first of those. Empty likewise.
std::string usualConfigurationPath();
std::string startupPath();

// The script that an interactive shell or a server's session starts with. It is empty if there is none.
struct StartupFile {
  std::string path, text;
};
StartupFile readStartupFile();

// Throws Failure, whose message names the line.
Configuration readConfiguration(const std::string &path, const Limits &defaults);
// The same from the usual place, where there need be none.
Configuration readUsualConfiguration(const Limits &defaults);

} // namespace vshvm::cli
