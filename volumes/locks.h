// The locks that one mount's scripts hold on a container's files, against every other mount in any process. Each is a
// lock on a byte of the volume's file, far past those that SQLite uses, so the host drops it when its process dies.
#pragma once

#include "host/files/descriptor.h"

#include <map>
#include <string>

namespace vshvm {

class VolumeLocks {
public:
  // Two that happen to be equal only make one wait for the other.
  using Key = uint32_t;
  static Key keyOf(std::string_view container, LockKind kind, std::string_view subject);

  enum class Claim : uint8_t {
    Refused,
    Held,  // It was as strong already.
    Taken, // Others may have written under it until now.
  };

  VolumeLocks(std::string path, std::string_view container);

  // Throws FileError.
  Claim claim(Key key, LockMode mode);
  // For a key that is held at least as strongly.
  void claimAgain(Key key, LockMode mode) noexcept;
  // With `lingers`, others are kept out until endTransaction().
  void release(Key key, LockMode mode, bool lingers) noexcept;
  void endTransaction() noexcept;

  // Tells others that this mount waits for the key. True if its holder waits in turn, through any number of others,
  // for one that this holds.
  bool waitsInCircle(Key key);
  void stopWaiting() noexcept;

private:
  struct State {
    LockMode held = LockMode::None, lingering = LockMode::None;
    size_t claims[3] = {}; // By mode.
  };
  using Place = std::map<Key, State>::iterator;

  void relax(Place place) noexcept;
  void tryToHoldAll();
  void holdOnlyClaimed() noexcept;

  const std::string path_;
  const int64_t firstByte_; // Of the container's keys.
  LockDescriptor file_;     // Open only while it is needed.
  std::map<Key, State> states_;
  bool isWaiting_ = false;
  bool holdsAll_ = false; // Every key of the container, exclusively, until endTransaction().
};

} // namespace vshvm
