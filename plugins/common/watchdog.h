// Gets a command's thread out of a long step of a C library, such as one LIKE on huge text, once the command is ended.
// A timer on the thread's processor time raises a signal. If that finds the thread in the library's own code, which
// holds nothing but memory of its Heap, the handler throws. Anywhere else it only leaves a note for the next check.
#pragma once

#include "plugins/common/context.h"

#include <ctime>

namespace vshvm::plugin {

class Watchdog {
public:
  explicit Watchdog(const Context &context);
  Watchdog(const Watchdog &) = delete;
  ~Watchdog();

  // Throws std::runtime_error through the library, which must not be called again by this command.
  [[noreturn]] static void abandon(const char *why);
  static bool hasAbandoned();

  // Nothing is thrown between these two: in a destructor, or while the library holds a lock of the process.
  static void enterCalm();
  static void leaveCalm();
  static bool isCalm();

  // For a destructor: gives an object back to the library, unless that has been abandoned.
  template <class T, class Result> static void release(Result (*function)(T *), T *object) {
    enterCalm();
    if (object && !hasAbandoned())
      function(object);
    leaveCalm();
  }

private:
  timer_t timer_{};
};

} // namespace vshvm::plugin
