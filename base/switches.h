// Two switches that must never change a result. The tests run every script with each of them on, and so check the quick
// code against the plain code, and that nothing depends on where a buffer ends.
#pragma once

#include <cstddef>

namespace vshvm {

// They hold for the whole process, and are set before its first sandbox is made.
struct Switches {
  bool isPlain = false;
  bool hasTinyBuffers = false;
};
inline constinit Switches switches;

// Whoever has a quick way and a general way to one result asks this before taking the quick one.
inline bool takesQuickPaths() { return !switches.isPlain; }

// The size of a buffer, batch or step that was chosen only for speed.
inline size_t bufferSize(size_t usual) {
  constexpr size_t kTiny = 3; // Less than the longest character.
  return switches.hasTinyBuffers ? kTiny : usual;
}

} // namespace vshvm
