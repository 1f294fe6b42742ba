#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace vshvm {

// Gathers bytes into keys: one character, or one escape sequence. An Escape that nothing follows soon is dropped.
class KeyDecoder {
public:
  std::optional<std::string> feed(char byte);

private:
  std::string partial_;
  std::chrono::steady_clock::time_point escapedAt_;
};

} // namespace vshvm
