#include "base/helper_threads.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <memory>
#include <random>
#include <vector>

namespace vshvm {
namespace {

struct CountingWork {
  int runs = 0;
  void run() { ++runs; }
};

TEST(HelperThreads, RunEachFinishedJobOnce) {
  for (const size_t count : {1, 3}) {
    HelperThreads helpers(count);
    std::vector<SideJob<CountingWork>> jobs(100); // More than the queue holds.
    std::mt19937 random(count);
    for (int step = 0; step < 200'000; ++step) {
      SideJob<CountingWork> &job = jobs[random() % jobs.size()];
      if (!job.isStarted()) {
        job.runs = 0;
        job.start(random() % 16 ? &helpers : nullptr);
      } else if (random() % 8) {
        job.finish();
        ASSERT_EQ(job.runs, 1);
      } else {
        job.cancel();
        ASSERT_LE(job.runs, 1);
      }
    }
  }
}

TEST(HelperThreads, AreNotWaitedForInAChildOfTheHost) {
  auto helpers = std::make_unique<HelperThreads>(2);
  SideJob<CountingWork> job;
  job.start(helpers.get());
  job.finish();
  const pid_t child = fork();
  if (child == 0) {
    job.start(helpers.get());
    job.finish();
    helpers.reset();
    _exit(job.runs);
  }
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 2);
}

struct SlowWork {
  std::atomic<bool> hasBegun = false;
  bool hasEnded = false;

  void run() {
    hasBegun = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    hasEnded = true;
  }
};

TEST(HelperThreads, AForkWaitsForARunningJob) {
  HelperThreads helpers(1);
  SideJob<SlowWork> job;
  job.start(&helpers);
  while (!job.hasBegun)
    std::this_thread::yield();
  const pid_t child = fork();
  if (child == 0)
    _exit(job.hasEnded ? 2 : 1);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 2);
}

} // namespace
} // namespace vshvm
