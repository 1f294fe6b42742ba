// The words after ss's options: `state NAME` and `exclude NAME`, and then an expression such as `sport = :80`.
#pragma once

#include "coreutils/network/socket_list.h"

namespace vshvm {

class SocketFilter {
public:
  // A bit for each of Linux's TCP states.
  using States = unsigned;
  static constexpr States kListening = 1, kEstablished = 2, kFinWait = 4, kCloseWait = 8, kClosed = 0x80;
  static constexpr States kAllStates = 0x7ff;

  // `usual` holds unless the words name states. A mistake ends the command.
  SocketFilter(Process &proc, Args words, States usual);

  bool matches(const SocketEntry &entry);
  bool hasOneState() const { return (states_ & (states_ - 1)) == 0; }

private:
  // Each reads its part of the expression, and says whether `entry_` satisfies it.
  bool readAlternatives();
  bool readConjunction();
  bool readTerm();
  bool readPortTest(const SocketAddress &address);
  bool readAddressTest(const SocketAddress &address, std::string_view pattern);

  States readStateName();
  std::string_view peek() const { return next_ < words_.size() ? words_[next_] : ""; }
  std::string_view take();
  bool takeAny(std::initializer_list<std::string_view> spellings);
  uint16_t portIn(std::string_view text) const;
  [[noreturn]] void refuseSyntax() const;
  [[noreturn]] void refuseStrayWord(std::string_view word);

  Process &proc_;
  Vector<std::string_view> words_;
  size_t start_ = 0, next_ = 0;
  States states_;
  const SocketEntry *entry_ = nullptr; // Null while only the syntax is checked.
};

} // namespace vshvm
