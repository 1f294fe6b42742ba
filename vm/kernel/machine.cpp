#include "vm/kernel/machine.h"

#include "base/helper_threads.h"
#include "base/switches.h"

#include <algorithm>
#include <unistd.h>

namespace vshvm {
namespace {

// Lets a session whose memory is full still run the command that frees some.
constexpr int64_t kMemoryReserve = int64_t{1} << 20;
constexpr size_t kEntropyBytes = 256; // The most that one request may ask for.

} // namespace

void Machine::lendThreads([[maybe_unused]] uint64_t count) {
#if !defined(__EMSCRIPTEN__)
  if (count > 1 && takesQuickPaths())
    helpers = std::make_shared<HelperThreads>(count - 1);
#endif
}

uint64_t Machine::random() {
  if (!clock.isDeterministic()) {
    if (entropy.empty()) {
      entropy.resize(kEntropyBytes / sizeof(uint64_t));
      if (getentropy(entropy.data(), kEntropyBytes) != 0)
        std::abort(); // Only a kernel from before 2014 lacks it.
    }
    const uint64_t bits = entropy.back();
    entropy.pop_back();
    return bits;
  }
  // SplitMix64.
  seed += 0x9e3779b97f4a7c15;
  uint64_t bits = seed;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

void Tenant::setLimits(const LimitTable &table) {
  limits = table;
  memoryLimit = static_cast<int64_t>(std::min<uint64_t>(limits[Limit::Memory], kMostMemory));
  memoryLimit = std::clamp(memoryUsed + kMemoryReserve, memoryLimit, memoryLimit + kMemoryReserve);
}

void Tenant::acquire() {
  if (!machine.turns.join(place_)) {
    if (machine.turns.waitsForThisThread(place_)) {
      machine.turns.leave(place_);
      throw ReentryError("a file back end cannot use the sandbox that called it");
    }
    machine.turns.awaitTurn(place_, INT64_MAX);
  }
  Tenant *other = machine.midway;
  if (other && other != this) [[unlikely]] {
    machine.turns.leave(place_);
    other->finishTimeSlice();
    return acquire();
  }
  CHECK(!machine.fileSystem.gate);
  memoryUsed = machine.memoryUsed;
  openFiles = machine.openFiles;
  machine.fileSystem.gate = this;
  machine.fileSystem.policy = filePolicy;
  machine.fileSystem.account = account;
}

void Tenant::release() noexcept {
  CHECK(machine.fileSystem.gate == this);
  machine.memoryUsed = memoryUsed;
  machine.openFiles = openFiles;
  machine.fileSystem.gate = nullptr;
  machine.fileSystem.policy = nullptr;
  machine.turns.leave(place_);
}

void Tenant::stepAside(llvm::function_ref<void()> callback) {
  const Scope unmetered(nullptr);
  std::exception_ptr error;
  release();
  try {
    callback();
  } catch (...) {
    error = std::current_exception();
  }
  acquire();
  if (error)
    std::rethrow_exception(error);
}

} // namespace vshvm
