// Runs each script many times, and ends each run early at another point: an allocation that fails, a charge for work
// that finds the time spent, or a turn of the scheduler at which the host cancels.
//
//   vshvm_faults MOST_POINTS < SCRIPTS
//
// NUL ends each script. It writes a line for each: the number of runs, or what went wrong.
#include "base/meter.h"

#include <vshvm/sandbox.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace vshvm {
namespace {

enum class Fault : uint8_t { Memory, Time, Cancel };
constexpr const char *kFaultNames[] = {"memory", "time", "cancelled"};

struct Plan {
  Fault fault = Fault::Memory;
  Sandbox *sandbox = nullptr;
  uint64_t point = UINT64_MAX, pointsPassed = 0;
  bool hasStarted = false, isOnFiber = false, hasThrown = false;
};

std::optional<Plan> plan;
int64_t bytesInUse = 0;

// A spent limit stays spent, so every later point is a fault too.
bool reaches(Fault fault) { return plan && plan->fault == fault && plan->pointsPassed++ >= plan->point; }

// As the meter does: it throws unless the sandbox is cleaning up in an overdraft.
void spend(Limit limit) {
  if (currentMeter().isInOverdraft)
    return;
  plan->hasThrown = true;
  Meter::exceed(limit);
}

// A call starts on a reserve, so nothing fails before its first turn.
void passAllocation() {
  if (plan && plan->hasStarted && reaches(Fault::Memory))
    spend(Limit::Memory);
}

struct Outcome {
  uint64_t points;
  const char *problem;
};

Outcome runInNewSandbox(std::string_view script, Fault fault, uint64_t point) {
  SandboxOptions options{.clock = Clock::Skipping};
  options.limits.set("time", "20");
  Sandbox sandbox(options);
  plan = Plan{.fault = fault, .sandbox = &sandbox, .point = point};
  const ExecResult result = sandbox.exec(script, {.finishJobs = true});
  const Plan done = *std::exchange(plan, std::nullopt);
  if (done.hasThrown && (result.limit.empty() || result.status == 0))
    return {0, "the call looked like a success"};
  // A script may end in the turn in which it is cancelled, but must not go on for long.
  if (fault == Fault::Cancel && done.pointsPassed > point && done.pointsPassed - point > 64 && result.limit.empty())
    return {0, "the call went on"};
  if (sandbox.exec("\\exit $((6 * 7))").status != 42)
    return {0, "the session does not work afterwards"};
  if (sandbox.session().exec("seq 3 | tac >/dev/stdout").out != "3\n2\n1\n")
    return {0, "the sandbox does not work afterwards"};
  // These meet whatever was left half done.
  sandbox.exec("declare -p; declare -f; alias; jobs; /bin/tar -cf /dev/null /home /tmp");
  sandbox.exec(script);
  return {done.pointsPassed, nullptr};
}

Outcome run(std::string_view script, Fault fault, uint64_t point) {
  const int64_t before = bytesInUse;
  const Outcome outcome = runInNewSandbox(script, fault, point);
  return bytesInUse == before ? outcome : Outcome{0, "memory leaked"};
}

void tryEachPoint(std::string_view script, uint64_t mostPoints) {
  uint64_t runs = 0;
  runInNewSandbox(script, Fault::Memory, UINT64_MAX); // Constant tables are built on first use.
  for (const Fault fault : {Fault::Memory, Fault::Time, Fault::Cancel}) {
    const uint64_t points = run(script, fault, UINT64_MAX).points, stride = points / mostPoints + 1;
    for (uint64_t point = stride / 2; point <= points; point += stride, ++runs) {
      if (const char *problem = run(script, fault, point).problem) {
        std::printf("%s, after '%s' at point %llu\n", problem, kFaultNames[static_cast<size_t>(fault)],
                    static_cast<unsigned long long>(point));
        return;
      }
    }
  }
  std::printf("%llu\n", static_cast<unsigned long long>(runs));
}

} // namespace

// The linker's --wrap sends the library's calls here.
#define WRAP(result, name, parameters, symbol)                                                                         \
  result real##name parameters asm("__real_" symbol);                                                                  \
  result wrapped##name parameters asm("__wrap_" symbol);                                                               \
  result wrapped##name parameters

WRAP(void *, Allocate, (size_t bytes), "_ZN5vshvm8allocateEm") {
  passAllocation();
  void *memory = realAllocate(bytes);
  bytesInUse += static_cast<int64_t>(bytes);
  return memory;
}

WRAP(void, Deallocate, (void *memory, size_t bytes), "_ZN5vshvm10deallocateEPvm") {
  bytesInUse -= static_cast<int64_t>(bytes);
  realDeallocate(memory, bytes);
}

WRAP(void, ChargeMemory, (size_t bytes), "_ZN5vshvm12chargeMemoryEm") {
  passAllocation();
  realChargeMemory(bytes);
}

WRAP(void, ChargeWork, (size_t units), "_ZN5vshvm10chargeWorkEm") {
  if (plan && plan->isOnFiber && reaches(Fault::Time))
    spend(Limit::Time);
  realChargeWork(units);
}

WRAP(void, Resume, (void *context), "_ZN5vshvm7Context6resumeEv") {
  if (!plan)
    return realResume(context);
  if (plan->fault == Fault::Cancel)
    realChargeWork(Meter::kWorkPerSlice); // With no fuel, the turn ends at the first point where it can.
  if (reaches(Fault::Cancel))
    plan->sandbox->cancel();
  plan->hasStarted = plan->isOnFiber = true;
  realResume(context);
  plan->isOnFiber = false;
}

} // namespace vshvm

int main(int argc, char **argv) {
  const uint64_t mostPoints = argc == 2 ? std::strtoull(argv[1], nullptr, 10) : 0;
  if (mostPoints == 0) {
    std::fputs("Usage: vshvm_faults MOST_POINTS < SCRIPTS\n", stderr);
    return 2;
  }
  char *script = nullptr;
  for (size_t capacity = 0; getdelim(&script, &capacity, '\0', stdin) > 0; std::fflush(stdout))
    vshvm::tryEachPoint(script, mostPoints);
  std::free(script);
}
