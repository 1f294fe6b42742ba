// Job control.
#include "builtins/arguments.h"

namespace vshvm {
namespace {

// Null after a message.
Job *findJob(Shell &shell, const JobTable *table, std::string_view specification) {
  bool isAmbiguous = false;
  Job *job = table ? table->find(specification, isAmbiguous) : nullptr;
  if (isAmbiguous)
    shell.warn(specification.substr(specification.starts_with('%')), ": ambiguous job spec");
  if (!job)
    shell.warn(specification.empty() ? "current" : specification, ": no such job");
  return job;
}

Error signalJob(Shell &shell, Job &job, int signal) {
  const Ref<Job> keeper = Ref<Job>::share(&job);
  const bool needsWaking = job.isStopped() && (signal == kSigTerm || signal == kSigHup);
  Error error;
  if (job.hasOwnGroup)
    error = shell.proc.kill(-job.leader(), signal);
  for (size_t i = 0; i < job.processes.size() && !job.hasOwnGroup; ++i)
    shell.proc.kill(job.processes[i]->pid(), signal);
  if (needsWaking)
    signalJob(shell, job, kSigCont);
  return error;
}

void printJob(Shell &shell, const JobTable &table, const Job &job, char format) {
  Writer &out = shell.proc.out();
  if (format == 'p')
    return out.print(job.leader(), '\n');
  out.write(shell.describeJob(table, job, format == 'l'));
}

int runWithLeaders(Shell &shell, Words words) {
  for (Value &word : words)
    if (bool isAmbiguous = false; word.text().starts_with('%') && shell.visibleJobs())
      if (const Job *job = shell.visibleJobs()->find(word.view(), isAmbiguous))
        word = Value(int64_t{job->leader()});
  return words.empty() ? 0 : shell.invoke(words);
}

int runJobs(Shell &shell, Words words) {
  const Flags flags(shell, words, "lpnxrs");
  if (flags.failed())
    return kUsageStatus;
  if (flags.has('x'))
    return runWithLeaders(shell, words);
  shell.proc.yield();
  // In a script that is given as a string, a job that has ended is dropped without a word.
  if (shell.settings->inputLetter == 'c' && shell.ownsJobs() && words.empty())
    shell.ownJobs().dropEndedJobs();
  const JobTable *table = shell.visibleJobs();
  Vector<Ref<Job>> chosen;
  int status = 0;
  if (words.empty() && table)
    chosen.assign(table->jobs().begin(), table->jobs().end());
  for (Value &word : words) {
    if (Job *job = findJob(shell, table, word.text()))
      chosen.push_back(Ref<Job>::share(job));
    else
      status = 1;
  }
  const char state = flags.lastOf("rs"), format = flags.lastOf("lp");
  std::erase_if(chosen, [&](const Ref<Job> &job) {
    return state == 's' ? !job->isStopped() : job->hasEnded() ? state || !shell.ownsJobs() : state && job->isStopped();
  });
  for (const Ref<Job> &job : chosen)
    if (!flags.has('n') || job->hasEnded() || !job->wasListed)
      printJob(shell, *table, *job, format);
  for (const Ref<Job> &job : chosen) {
    job->wasListed = true;
    if (job->hasEnded() && shell.ownsJobs() && format != 'p')
      shell.ownJobs().remove(*job);
  }
  return status;
}

// A child that `wait` was asked about.
struct Awaited {
  Ref<Job> job;
  Ref<Process> process; // Null if the job was named.

  bool isDone(bool countsStops) const {
    return job ? job->hasEnded() || (countsStops && job->isStopped()) : process->hasEnded();
  }
  int collect(Shell &shell) const {
    if (job && job->hasEnded()) {
      shell.reap(*job);
      shell.ownJobs().remove(*job);
    }
    const bool isWholeJob = job && (!process || process == job->processes.back());
    return (isWholeJob ? job->status() : process->exitStatus()).forShell();
  }
  Pid pid() const { return process ? process->pid() : job->processes.back()->pid(); }
};

// Gives a status, after a message, if there is no such child.
std::optional<int> findChild(Shell &shell, std::string_view word, Awaited &child) {
  JobTable &table = shell.ownJobs();
  if (word.starts_with('%')) {
    child.job = Ref<Job>::share(findJob(shell, &table, word));
    return child.job ? std::nullopt : std::optional(127);
  }
  const int64_t pid = isAllDigits(word) ? parseInteger(word).value_or(-1) : -1;
  if (pid < 0 || pid > INT32_MAX)
    return shell.warn('`', word, "': not a pid or valid job spec");
  child = {Ref<Job>::share(table.jobOf(static_cast<Pid>(pid))),
           Ref<Process>::share(table.findProcess(static_cast<Pid>(pid)))};
  if (child.process)
    return std::nullopt;
  shell.warn("pid ", pid, " is not a child of this shell");
  return 127;
}

int waitForNext(Shell &shell, Words words, std::optional<Pid> &finished) {
  Vector<Awaited> children;
  for (Value &word : words)
    if (Awaited child; !findChild(shell, word.text(), child) && child.job)
      children.push_back(std::move(child));
  if (words.empty())
    for (const Ref<Job> &job : shell.ownJobs().jobs())
      children.push_back({job, nullptr});
  if (children.empty())
    return 127;
  auto done = children.end();
  if (const int signal = shell.waitUntil([&] {
        done = std::find_if(children.begin(), children.end(), [](const Awaited &child) { return child.isDone(false); });
        return done != children.end();
      }))
    return 128 + signal;
  finished = done->pid();
  return done->collect(shell);
}

int waitForAll(Shell &shell, bool countsStops) {
  const Ref<JobTable> table = Ref<JobTable>::share(&shell.ownJobs());
  for (const Ref<Job> &job : table->jobs()) {
    if (const int signal = shell.waitUntil([&] { return Awaited{job, nullptr}.isDone(countsStops); }))
      return 128 + signal;
    shell.reap(*job);
  }
  for (const Ref<Process> &substitution : table->strays())
    if (const int signal = substitution->pid() == shell.lastBackgroundPid
                               ? shell.waitUntil([&] { return substitution->hasEnded(); })
                               : 0)
      return 128 + signal;
  table->forgetEnded();
  return 0;
}

int runWait(Shell &shell, Words words) {
  const Flags flags(shell, words, "fnp:");
  if (flags.failed())
    return kUsageStatus;
  const std::optional<std::string_view> name = flags.argument('p');
  const std::optional<Target> target = name ? shell.parseTarget(*name) : std::nullopt;
  if (name && (target ? !shell.unset(*target) : invalidName(shell, *name)))
    return 1;
  const bool countsStops = shell.is(ShellOption::Monitor) && !flags.has('f');
  std::optional<Pid> finished;
  int status = flags.has('n')  ? waitForNext(shell, words, finished)
               : words.empty() ? waitForAll(shell, countsStops)
                               : 0;
  for (Value &word : flags.has('n') ? Words() : words) {
    Awaited child;
    if (const std::optional<int> failure = findChild(shell, word.text(), child)) {
      status = *failure;
      continue;
    }
    if (const int signal = shell.waitUntil([&] { return child.isDone(countsStops); }))
      return 128 + signal;
    finished = child.pid();
    status = child.collect(shell);
  }
  if (target && finished)
    shell.assign(*target, Value(int64_t{*finished}));
  return status;
}

int sendSignal(Shell &shell, std::string_view word, int signal) {
  if (word.starts_with('%')) {
    Job *job = findJob(shell, shell.visibleJobs(), word);
    const Error error = job ? signalJob(shell, *job, signal) : Error();
    return error ? shell.warn('(', job->leader(), ") - ", error.message()) : !job;
  }
  const std::optional<int64_t> pid = toNumber(word);
  if (!pid || *pid != static_cast<Pid>(*pid))
    return word.empty() ? shell.warn("`': not a pid or valid job spec")
                        : shell.warn(word, ": arguments must be process or job IDs");
  const Error error = shell.proc.kill(static_cast<Pid>(*pid), signal);
  return error ? shell.warn('(', *pid, ") - ", error.message()) : 0;
}

int listSignals(Shell &shell, Words words) {
  int status = words.empty() ? shell.write(signalTable()) : 0;
  for (Value &word : words) {
    const std::optional<int64_t> number = toNumber(word);
    const std::optional<int> signal = parseSignal(number > 128 ? concat(number.value_or(0) - 128) : word.text());
    if (number == 0 || equalsIgnoringAsciiCase(word.text(), "EXIT"))
      shell.proc.out().writeLine(number ? "EXIT" : "0");
    else if (signal && *signal)
      shell.proc.out().writeLine(number ? signalName(*signal) : concat(*signal));
    else
      status = shell.warn(word.text(), ": invalid signal specification");
  }
  return status;
}

int runKill(Shell &shell, Words words) {
  std::optional<std::string_view> name;
  bool lists = false;
  for (; !words.empty() && words[0].text().starts_with('-'); words = words.subspan(1)) {
    const std::string_view word = words[0].view();
    if (word == "--") {
      words = words.subspan(1);
      break;
    }
    if (word == "-l" || word == "-L") {
      lists = true;
    } else if (word == "-s" || word == "-n") {
      if (words.size() == 1)
        return shell.warn(word, ": option requires an argument");
      name = (words = words.subspan(1))[0].text();
    } else if (name) {
      break;
    } else {
      const bool isAttached =
          word.size() > 2 && ((word[1] == 's' && isUpper(word[2])) || (word[1] == 'n' && isDigit(word[2])));
      name = word.substr(isAttached ? 2 : 1);
    }
  }
  if (lists)
    return listSignals(shell, words);
  const std::optional<int> signal = name ? parseSignal(*name) : kSigTerm;
  if (!signal)
    return shell.warn(name.value_or(""), ": invalid signal specification");
  if (words.empty())
    return printUsage(shell);
  bool anySucceeded = false;
  for (Value &word : words)
    anySucceeded = !sendSignal(shell, word.text(), *signal) || anySucceeded;
  shell.proc.yield(); // Only now, so that all of them have the signal before any acts on it.
  return !anySucceeded;
}

template <bool kInForeground> int runResume(Shell &shell, Words words) {
  if (!shell.is(ShellOption::Monitor) || shell.isSubshell)
    return shell.warn("no job control");
  if (Flags(shell, words, "").failed())
    return kUsageStatus;
  int status = 0;
  for (size_t i = 0; i == 0 || (i < words.size() && !kInForeground); ++i) {
    const Awaited child{Ref<Job>::share(findJob(shell, &shell.ownJobs(), words.empty() ? "" : words[i].text())),
                        nullptr};
    if (!child.job || child.job->hasEnded()) {
      status = child.job ? shell.warn("job has terminated") : 1;
    } else if (kInForeground) {
      shell.write(concat(child.job->description.view(), '\n'));
      shell.giveTerminalTo(child.job->leader());
      signalJob(shell, *child.job, kSigCont);
      shell.waitInForeground(child.job);
      status = child.collect(shell);
    } else if (!child.job->isStopped()) {
      shell.warn("job ", child.job->number, " already in background");
    } else {
      shell.write(concat('[', child.job->number, ']', shell.ownJobs().markOf(*child.job), ' ',
                         child.job->description.view(), " &\n"));
      child.job->wasAnnouncedStopped = false;
      signalJob(shell, *child.job, kSigCont);
    }
  }
  return status;
}

int runDisown(Shell &shell, Words words) {
  const Flags flags(shell, words, "ahr");
  if (flags.failed())
    return kUsageStatus;
  JobTable &table = shell.ownJobs();
  const bool takesAll = words.empty() && (flags.has('a') || flags.has('r'));
  Vector<Ref<Job>> chosen(table.jobs().begin(), takesAll ? table.jobs().end() : table.jobs().begin());
  int status = 0;
  for (size_t i = 0; i < std::max<size_t>(words.size(), !takesAll); ++i) {
    const std::string_view word = words.empty() ? "" : words[i].text();
    Job *job = table.jobOf(static_cast<Pid>(toNumber(word).value_or(0)));
    if ((job = job ? job : findJob(shell, &table, word)))
      chosen.push_back(Ref<Job>::share(job));
    status |= !job;
  }
  for (const Ref<Job> &job : chosen)
    if (!flags.has('h') && !(flags.has('r') && (job->hasEnded() || job->isStopped())))
      table.remove(*job);
  return status;
}

int runSuspend(Shell &shell, Words words) {
  const Flags flags(shell, words, "f");
  if (flags.failed())
    return kUsageStatus;
  if (!shell.is(ShellOption::Monitor) && !flags.has('f'))
    return shell.warn("cannot suspend: no job control");
  return static_cast<bool>(shell.proc.kill(0, kSigStop));
}

} // namespace

extern constexpr Builtin jobsBuiltin{"jobs", runJobs, "jobs [-lnprs] [jobspec ...] or jobs -x command [args]",
                                     "List this shell's jobs."};
extern constexpr Builtin waitBuiltin{"wait", runWait, "wait [-fn] [-p var] [id ...]",
                                     "Wait for the given children, for any one with -n, or for all."};
extern constexpr Builtin killBuiltin{"kill", runKill,
                                     "kill [-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
                                     "Signal processes or jobs, or list the signals."};
extern constexpr Builtin fgBuiltin{"fg", runResume<true>, "fg [job_spec]", "Continue a job and wait for it."};
extern constexpr Builtin bgBuiltin{"bg", runResume<false>, "bg [job_spec ...]", "Continue stopped jobs."};
extern constexpr Builtin disownBuiltin{"disown", runDisown, "disown [-h] [-ar] [jobspec ... | pid ...]",
                                       "Forget jobs, leaving them running."};
extern constexpr Builtin suspendBuiltin{"suspend", runSuspend, "suspend [-f]",
                                        "Stop this shell until it gets SIGCONT."};

} // namespace vshvm
