// The C library as SQLite sees it. Its files are in files.cpp.
#include "plugins/common/watchdog.h"

#include <pthread.h>

using vshvm::plugin::Watchdog;

extern "C" {

// The host's time zone is none of a script's business.
std::tm *sandboxed_localtime_r(const std::time_t *time, std::tm *parts) { return gmtime_r(time, parts); }

// Its only locks are those of the whole process, so it is never abandoned with one.
int sandboxed_pthread_mutex_lock(pthread_mutex_t *mutex) { return Watchdog::enterCalm(), pthread_mutex_lock(mutex); }

int sandboxed_pthread_mutex_trylock(pthread_mutex_t *mutex) {
  const int code = pthread_mutex_trylock(mutex);
  if (code == 0)
    Watchdog::enterCalm();
  return code;
}

int sandboxed_pthread_mutex_unlock(pthread_mutex_t *mutex) {
  return Watchdog::leaveCalm(), pthread_mutex_unlock(mutex);
}
}
