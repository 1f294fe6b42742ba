#include "text/key_decoder.h"

#include "text/utf8.h"

#include <utility>

namespace vshvm {

std::optional<std::string> KeyDecoder::feed(char byte) {
  constexpr size_t kLongestSequence = 32;
  constexpr std::chrono::milliseconds kLongestGap(500); // As readline's keyseq-timeout.
  // No sequence has one, so Ctrl-C and Enter always count.
  const bool isControl = static_cast<unsigned char>(byte) < ' ';
  if (isControl || (partial_ == "\33" && std::chrono::steady_clock::now() - escapedAt_ > kLongestGap))
    partial_.clear();
  if (byte == '\33')
    escapedAt_ = std::chrono::steady_clock::now();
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
