#pragma once

#include <optional>
#include <string>

namespace vshvm {

// Gathers bytes into keys: one character, or one escape sequence.
class KeyDecoder {
public:
  std::optional<std::string> feed(char byte);

private:
  std::string partial_;
};

} // namespace vshvm
