// A process that runs a real program. Its threads take turns on the process's own fiber, and each leaves its stack for
// every system call, so the kernel never sees one.
#pragma once

#include "guests/runtime/alarm_keeper.h"
#include "guests/runtime/commons.h"
#include "guests/runtime/package.h"
#include "guests/runtime/signals.h"
#include "vm/kernel/clock.h"

#include <bitset>

namespace vshvm::guests {

// The process becomes the program, with the command line that it has.
int runProgram(Process &proc, const Program &program);

// What the parent of a vfork waits for.
struct Loan : Counted {
  bool isOver = false;
  WaitQueue ended;
};

// A directory that is being read. The open file's offset counts its entries.
struct Listing {
  Ref<OpenFile> directory;
  Vector<DirectoryEntry> entries;
};

class Guest : public Metered {
public:
  Guest(Process &proc, const Program &program);
  // For a child, which goes on from the call that the parent is making. With a loan it shares the memory.
  Guest(Process &proc, const Guest &parent, Ref<Loan> loan);
  Guest(const Guest &) = delete;
  ~Guest() { endLoan(); }

  // Gives its status.
  int run();
  // Starts afresh, from that memory.
  void start(const Image &image);
  // Gives up all that an exec does not keep.
  void release();

  bool borrowsMemory() const { return bool(loan_); }
  // The one that has the turn.
  Thread &thread() const { return *current_; }
  // These two throw CallFailed.
  OpenFile &file(int descriptor) const;
  int addDescriptor(Ref<OpenFile> file, bool closesOnExec, int lowest = 0);
  void setDescriptor(int descriptor, Ref<OpenFile> file, bool closesOnExec);

  // Brings the files that it maps, and their pages, up to date with each other.
  Error reconcileMappings(uint64_t start = 0, uint64_t end = UINT64_MAX) const;
  // The same, where the guest cannot be told of a failure.
  void writeBackMappings(uint64_t start = 0, uint64_t end = UINT64_MAX) const;

  // By its own code, going by the fuel that that has used.
  Nanoseconds timeUsed() const { return fuelUsed_ * SandboxClock::kTimePerWork; }
  void growStack(Thread &thread, Address pointer);
  [[noreturn]] void crash(int signal) const { throw ProcessEnded{{0, signal}}; }

  Process &proc;
  const Program &program;
  const Ref<GuestCommons> commons;
  Ref<Memory> memory;
  Vector<std::unique_ptr<Thread>> threads;
  Signals signals;
  std::bitset<kDescriptorLimit> closesOnExec;
  Vector<Ref<Process>> children; // Until they are waited for.
  Vector<Pid> reportedStops;
  Vector<Listing> listings;
  String title;                     // By which `ps` knows it, if it or a parent has chosen one.
  Pid session = 0;                  // Once it or a parent has started one.
  uint64_t tickets = 0;             // Numbers its threads, and their waits on futexes.
  bool endsTurn = false;            // The present call lets other threads run.
  const Image *nextImage = nullptr; // It starts from this after the present call.
  bool wasToldOfNoNetwork = false;
  std::optional<int> exitCode;

private:
  void runThreads();
  bool takeTurn();
  void resumeThread();
  void handleEvent();
  void sleep();
  void endLoan() noexcept;

  Thread *current_ = nullptr;
  Ref<Loan> loan_;
  SignalSet blockedAtExec_ = 0;
  std::optional<AlarmKeeper> alarmAfterExec_;
  int64_t fuelUsed_ = 0;
};

} // namespace vshvm::guests
