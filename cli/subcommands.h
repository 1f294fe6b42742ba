#pragma once

#include <span>

namespace vshvm::cli {

// The subcommand's name, then its arguments.
using Arguments = std::span<char *>;

// Each returns the program's status, and throws Failure or SandboxError when it cannot start.
int run(Arguments arguments);
int batch(Arguments arguments);
int build(Arguments arguments);
int examineTasks(Arguments arguments);
int report(Arguments arguments);
int serve(Arguments arguments);
int mcp(Arguments arguments);
int volume(Arguments arguments);
int analyze(Arguments arguments);
int disasm(Arguments arguments);
int commands(Arguments arguments);
int plugin(Arguments arguments);

} // namespace vshvm::cli
