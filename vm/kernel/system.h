// What the sandbox says of itself as a machine. None of it comes from the host.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

inline constexpr std::string_view kSystemName = "Linux", kNodeName = "sandbox", kSystemRelease = "6.1.0",
                                  kSystemVersion = "#1 SMP vshvm";

inline constexpr std::string_view kRootPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

// In bytes. The total is the memory limit.
struct MemoryUse {
  uint64_t total, used;
};
MemoryUse memoryUse(Process &proc);

// Since the sandbox was made, forked or restored.
Nanoseconds uptime(Process &proc);

// It sets the bits of the version, which by default is that of random ones, and of the variant.
String formatUuid(uint64_t high, uint64_t low, unsigned version = 4);

} // namespace vshvm
