// The jobs of a session that outlived their calls, with what they wrote. All of it needs a turn.
#pragma once

#include "vm/kernel/kernel.h"
#include "vm/shell/jobs.h"

#include <vshvm/sandbox.h>

namespace vshvm {

// A call that starts one job for the host.
struct JobStart {
  std::string_view script;
  Pid pid = 0; // Once it has started.
};

class JobLogs {
public:
  struct Tail {
    void add(std::string_view more);

    String bytes;
    uint64_t start = 0;
  };
  struct Entry {
    Ref<Job> job;
    uint32_t call;
    Nanoseconds startTime; // On the host's clock.
    bool isPrivate = false;
    Tail streams[2];
  };

  // Takes note of the new jobs.
  void afterCall(const Kernel &kernel, const JobTable *table, JobStart *start);
  // True if no call is to show it.
  bool take(const Process &writer, int descriptor, std::string_view bytes);
  Entry *find(Pid pid);

  std::vector<Entry> entries;            // In the order of their pids.
  std::atomic<bool> hasProcesses{false}; // As of the last call. It may be read at any time.
  Nanoseconds lastCall = 0;              // On the host's clock.
};

JobInfo describeJob(const Job &job);
// Throws SandboxError unless there is such a signal.
void checkSignal(int signal);

} // namespace vshvm
