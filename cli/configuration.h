// The program's config.toml. docs/cli.md describes it.
#pragma once

#include "embed/options/reader.h"

namespace vshvm::cli {

// What it has besides the options of a sandbox.
struct Configuration {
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

// Adds to the options. Throws Failure, whose message names the line.
Configuration readConfiguration(const std::string &path, SandboxRequest &options);
// The same from the usual place, where there need be none.
Configuration readUsualConfiguration(SandboxRequest &options);

} // namespace vshvm::cli
