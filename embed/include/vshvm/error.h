#pragma once

#include <vshvm/export.h>

#include <stdexcept>

namespace vshvm {

// A mistake in what the host asked for. Nothing that a script does throws.
class VSHVM_API SandboxError : public std::runtime_error {
public:
  using runtime_error::runtime_error;
};

} // namespace vshvm
