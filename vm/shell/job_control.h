// A shell's children that it does not simply wait for, and who has the terminal.
//
// - A subshell other than ( ) sees its parent's table, so that $(jobs) works, but never changes or waits on it: own()
//   puts an empty one in its place first.
// - A job's death is reported once.
// - The terminal is back with the shell whenever waitInForeground() returns.
#pragma once

#include "vm/shell/jobs.h"
#include "vm/shell/state.h"

namespace vshvm {

class JobControl {
public:
  JobControl(Shell &shell, Pid lastBackgroundPid) : lastBackgroundPid_(lastBackgroundPid), shell_(shell) {}
  JobControl(Shell &shell, const JobControl &parent, Subshell kind)
      : table_(kind == Subshell::Parentheses ? nullptr : parent.table_), ownsTable_(false),
        lastBackgroundPid_(parent.lastBackgroundPid_), shell_(shell) {}

  // The jobs that are this shell's own children.
  JobTable &own();
  // Those that it can list. Null if there never were any.
  const JobTable *visible() const { return table_.get(); }
  bool ownsVisible() const { return ownsTable_; }
  // $!, or 0.
  Pid lastBackgroundPid() const { return lastBackgroundPid_; }
  // Whether each job gets a process group.
  bool isMonitoring() const;
  // Whether each foreground command is a job too, which can be stopped while the shell goes on.
  bool controlsTerminal() const;

  void addJob(const Ref<Job> &job);
  void addSubstitution(Ref<Process> child);
  // Blocks until `done`. Returns the signal that cut it short, or 0.
  int waitUntil(llvm::function_ref<bool()> done);
  // Once a job has been waited for: reports its death, and closes it if it was a coprocess.
  void reap(Job &job);
  // How many of the jobs' processes have ended since this was last asked.
  size_t takeEndCount();
  // If a signal killed it.
  void reportDeath(const Process &process, std::string_view description = {});

  void giveTerminalTo(Pid group);
  // Until it ends or stops. The child has been started and has not run yet.
  int waitInForeground(const Ref<Job> &job);
  int waitInForeground(Ref<Process> child);
  // Before a prompt: those that have ended or stopped.
  void announce();

private:
  void countEnds();
  void closeCoprocess(const Job &job);

  Ref<JobTable> table_;
  bool ownsTable_ = true;
  size_t endCount_ = 0;
  Pid lastBackgroundPid_;
  Shell &shell_;
};

} // namespace vshvm
