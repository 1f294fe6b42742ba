#include "text/key_decoder.h"

#include "text/utf8.h"

#include <utility>

namespace vshvm {

std::optional<std::string> KeyDecoder::feed(char byte) {
  constexpr size_t kLongestSequence = 32;
  partial_ += byte;
  const bool isControlSequence = partial_.starts_with("\33[") || partial_.starts_with("\33O");
  const bool goesOn = isControlSequence ? partial_.size() == 2 || (byte >= ' ' && byte < '@')
                                        : partial_ == "\33" || incompleteSuffixLength(partial_) > 0;
  if (goesOn && partial_.size() < kLongestSequence)
    return std::nullopt;
  if (partial_.starts_with("\33O") && partial_.size() == 3) // The same keys, in a terminal's other mode.
    partial_[1] = '[';
  return std::exchange(partial_, {});
}

} // namespace vshvm
