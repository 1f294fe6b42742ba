#pragma once

#include "coreutils/jq/program.h"

namespace vshvm::jq {

// From the sandbox's cache when it is there. Null if the program is wrong, with jq's messages in `errors`.
Ref<Program> compile(Host &host, std::string_view text, String &errors);

} // namespace vshvm::jq
