#include "plugins/common/watchdog.h"

#include <atomic>
#include <csignal>
#include <cstring>
#include <stdexcept>
#include <ucontext.h>
#include <unistd.h>

// The build moves the libraries' code into this section.
extern "C" [[gnu::visibility("hidden")]] const char __start_library_code[], __stop_library_code[];

namespace vshvm::plugin {
namespace {

constexpr long kInterval = 10'000'000;

struct State {
  vshvm_context *context;
  int calm;
  bool hasAbandoned;
  std::atomic<bool> isOverdue;
};

constinit thread_local State state{};

void stopIfOverdue() {
  if (state.isOverdue.load(std::memory_order_relaxed) && !state.calm)
    Watchdog::abandon("ended");
}

const char *placeOf([[maybe_unused]] const ucontext_t &interrupted) {
#if defined(__x86_64__)
  return reinterpret_cast<const char *>(interrupted.uc_mcontext.gregs[REG_RIP]);
#elif defined(__aarch64__)
  return reinterpret_cast<const char *>(interrupted.uc_mcontext.pc);
#else
  return nullptr;
#endif
}

// The state comes with the signal, since finding a thread-local variable may allocate.
void onTimer(int, siginfo_t *info, void *interrupted) {
  auto *own = static_cast<State *>(info->si_value.sival_ptr);
  if (info->si_code != SI_TIMER || !vshvm_context_has_ended(own->context))
    return;
  own->isOverdue = true;
  const char *place = placeOf(*static_cast<ucontext_t *>(interrupted));
  if (place >= __start_library_code && place < __stop_library_code)
    stopIfOverdue();
}

// One that nobody else in the process handles.
int claimSignal() {
  struct sigaction ours = {}, before = {};
  ours.sa_sigaction = onTimer;
  ours.sa_flags = SA_SIGINFO | SA_RESTART;
  for (int number = SIGRTMAX - 1; number > SIGRTMIN; --number) {
    if (sigaction(number, nullptr, &before) != 0 || before.sa_handler != SIG_DFL)
      continue;
    if (sigaction(number, &ours, &before) == 0 && before.sa_handler == SIG_DFL)
      return number;
    sigaction(number, &before, nullptr); // Another plugin came first.
  }
  throw std::runtime_error("this process has no real-time signal to spare");
}

} // namespace

Watchdog::Watchdog(const Context &context) {
  static const int kSignal = claimSignal();
  state.context = context.handle();
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, kSignal);
  pthread_sigmask(SIG_UNBLOCK, &wanted, nullptr);
  sigevent event = {.sigev_value = {.sival_ptr = &state}, .sigev_signo = kSignal, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0)
    throw std::runtime_error(std::string("cannot make a timer: ") + std::strerror(errno));
  const itimerspec period = {{0, kInterval}, {0, kInterval}};
  timer_settime(timer_, 0, &period, nullptr);
}

Watchdog::~Watchdog() {
  timer_delete(timer_);
  state.isOverdue = state.hasAbandoned = false;
}

void Watchdog::abandon(const char *why) {
  state.hasAbandoned = true;
  throw std::runtime_error(why);
}

bool Watchdog::hasAbandoned() { return state.hasAbandoned; }
void Watchdog::enterCalm() { ++state.calm; }
void Watchdog::leaveCalm() { --state.calm; }
bool Watchdog::isCalm() { return state.calm; }

// A long step may spend nearly all its time in these, where the handler cannot throw.
extern "C" {
int sandboxed_memcmp(const void *a, const void *b, size_t size) {
  stopIfOverdue();
  return std::memcmp(a, b, size);
}
void *sandboxed_memchr(void *bytes, int c, size_t size) { return stopIfOverdue(), std::memchr(bytes, c, size); }
void *sandboxed_memmove(void *to, void *from, size_t size) { return stopIfOverdue(), std::memmove(to, from, size); }
size_t sandboxed_strlen(const char *text) { return stopIfOverdue(), std::strlen(text); }
size_t sandboxed_strcspn(const char *text, const char *ends) { return stopIfOverdue(), std::strcspn(text, ends); }
int sandboxed_strcmp(const char *a, const char *b) {
  stopIfOverdue();
  return std::strcmp(a, b);
}
int sandboxed_strncmp(const char *a, const char *b, size_t size) {
  stopIfOverdue();
  return std::strncmp(a, b, size);
}
}

} // namespace vshvm::plugin
