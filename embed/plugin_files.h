#pragma once

#include <string>

namespace vshvm {

// The library of a plugin that comes with vshvm, for a bare name. Anything else is a path already. Throws SandboxError.
std::string pluginFile(const std::string &name);
// Lets plugins see the C ABI even where this library was loaded with its symbols kept to itself, as a binding is.
void exposeCAbi();

} // namespace vshvm
