#pragma once

#include <vshvm/command.h>

namespace vshvm {

// As opposed to a path.
inline bool isPluginName(std::string_view text) { return text.find_first_of("/.") == std::string_view::npos; }
// One of the files that were installed for a plugin. Empty if it cannot be opened.
std::optional<std::string> readInstalledFile(const std::string &path);
// Opens a plugin's library, and gives its commands. `folder` has the files that were installed for it, or is empty.
std::vector<HostCommand> loadLibrary(const std::string &path, const std::string &folder);
// The library of a plugin that comes with vshvm, for a bare name. Anything else is a path already. Throws SandboxError.
std::string pluginFile(const std::string &name);
// Lets plugins see the C ABI even where this library was loaded with its symbols kept to itself, as a binding is.
void exposeCAbi();

} // namespace vshvm
