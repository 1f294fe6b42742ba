// /dev/tcp/HOST/PORT, which is no file: only a redirection knows it.
#pragma once

#include "vm/kernel/open_file.h"

namespace vshvm {

class Shell;

inline bool isSocketPath(std::string_view path) {
  return (path.starts_with("/dev/tcp/") || path.starts_with("/dev/udp/")) && path.find('/', 9) != path.npos;
}

// Null after a message.
Ref<OpenFile> openSocketPath(Shell &shell, std::string_view path);

} // namespace vshvm
