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
  out.write(table.describe(job, format == 'l'));
}

// `jobs -x`
int runWithLeaders(Shell &shell, Words words) {
  const JobTable *table = shell.jobs.visible();
  for (Value &word : words) {
    bool isAmbiguous = false;
    const Job *job = table && word.view().starts_with('%') ? table->find(word.view(), isAmbiguous) : nullptr;
    if (job)
      word = Value(int64_t{job->leader()});
  }
  return words.empty() ? 0 : shell.commands.invoke(words);
}

int runJobs(Shell &shell, const Flags &flags, Words words) {
  if (flags.has('x'))
    return runWithLeaders(shell, words);
  shell.proc.yield();
  // In a script that is given as a string, a job that has ended is dropped without a word.
  if (shell.settings->inputLetter == 'c' && shell.jobs.ownsVisible() && words.empty())
    shell.jobs.own().dropEndedJobs();
  const JobTable *table = shell.jobs.visible();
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
    if (state == 's')
      return !job->isStopped();
    if (state == 'r')
      return job->hasEnded() || job->isStopped();
    return job->hasEnded() && !shell.jobs.ownsVisible();
  });
  for (const Ref<Job> &job : chosen)
    if (!flags.has('n') || job->hasEnded() || !job->wasListed)
      printJob(shell, *table, *job, format);
  for (const Ref<Job> &job : chosen) {
    job->wasListed = true;
    if (job->hasEnded() && shell.jobs.ownsVisible() && format != 'p')
      shell.jobs.own().remove(*job);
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
      shell.jobs.reap(*job);
      shell.jobs.own().remove(*job);
    }
    const bool isWholeJob = job && (!process || process == job->processes.back());
    return (isWholeJob ? job->status() : process->exitStatus()).forShell();
  }
  Pid pid() const { return process ? process->pid() : job->processes.back()->pid(); }
};

// Gives a status, after a message, if there is no such child.
std::optional<int> findChild(Shell &shell, std::string_view word, Awaited &child) {
  JobTable &table = shell.jobs.own();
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
  for (Value &word : words) {
    Awaited child;
    const std::optional<int> failure = findChild(shell, word.text(), child);
    if (!failure && child.job)
      children.push_back(std::move(child));
  }
  if (words.empty())
    for (const Ref<Job> &job : shell.jobs.own().jobs())
      children.push_back({job, nullptr});
  if (children.empty())
    return 127;
  const auto isDone = [](const Awaited &child) { return child.isDone(false); };
  if (const int signal = shell.jobs.waitUntil([&] { return std::any_of(children.begin(), children.end(), isDone); }))
    return 128 + signal;
  const Awaited &done = *std::find_if(children.begin(), children.end(), isDone);
  finished = done.pid();
  return done.collect(shell);
}

int waitForAll(Shell &shell, bool countsStops) {
  const Ref<JobTable> table = Ref<JobTable>::share(&shell.jobs.own());
  for (const Ref<Job> &job : table->jobs()) {
    if (const int signal = shell.jobs.waitUntil([&] { return Awaited{job, nullptr}.isDone(countsStops); }))
      return 128 + signal;
    shell.jobs.reap(*job);
  }
  for (const Ref<Process> &substitution : table->strays())
    if (substitution->pid() == shell.jobs.lastBackgroundPid())
      if (const int signal = shell.jobs.waitUntil([&] { return substitution->hasEnded(); }))
        return 128 + signal;
  table->forgetEnded();
  return 0;
}

int runWait(Shell &shell, const Flags &flags, Words words) {
  const std::optional<std::string_view> name = flags.argument('p');
  const std::optional<Target> target = name ? shell.variables.parseTarget(*name) : std::nullopt;
  if (name && !target)
    return invalidName(shell, *name);
  if (target && !shell.variables.unset(*target))
    return 1;
  const bool countsStops = shell.is(ShellOption::Monitor) && !flags.has('f');
  std::optional<Pid> finished;
  int status = 0;
  if (flags.has('n'))
    status = waitForNext(shell, words, finished);
  else if (words.empty())
    status = waitForAll(shell, countsStops);
  for (Value &word : flags.has('n') ? Words() : words) {
    Awaited child;
    if (const std::optional<int> failure = findChild(shell, word.text(), child)) {
      status = *failure;
      continue;
    }
    if (const int signal = shell.jobs.waitUntil([&] { return child.isDone(countsStops); }))
      return 128 + signal;
    finished = child.pid();
    status = child.collect(shell);
  }
  if (target && finished)
    shell.variables.assign(*target, Value(int64_t{*finished}));
  return status;
}

int sendSignal(Shell &shell, std::string_view word, int signal) {
  if (word.starts_with('%')) {
    Job *job = findJob(shell, shell.jobs.visible(), word);
    if (!job)
      return 1;
    const Error error = signalJob(shell, *job, signal);
    return error ? shell.warn('(', job->leader(), ") - ", error.message()) : 0;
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
  // Each word is one option. Once there is a signal, another word with a minus names a process group.
  LetterScanner scanner(words);
  while (scanner.next()) {
    const std::string_view word = scanner.newWord();
    scanner.takeRestOfWord();
    if (word == "-l" || word == "-L") {
      lists = true;
    } else if (word == "-s" || word == "-n") {
      if (scanner.rest().empty())
        return shell.warn(word, ": option requires an argument");
      name = scanner.takeNextWord()->text();
    } else if (name) {
      break;
    } else {
      const bool isAttached =
          word.size() > 2 && ((word[1] == 's' && isUpper(word[2])) || (word[1] == 'n' && isDigit(word[2])));
      name = word.substr(isAttached ? 2 : 1);
    }
    words = scanner.rest();
  }
  if (!name && !words.empty() && words[0].view() == "-")
    name = "";
  words = withoutDashes(words);
  if (lists)
    return listSignals(shell, words);
  const std::optional<int> signal = name ? parseSignal(*name) : kSigTerm;
  if (!signal)
    return shell.warn(name.value_or(""), ": invalid signal specification");
  if (words.empty())
    return printUsage(shell);
  bool anySucceeded = false;
  for (Value &word : words)
    if (sendSignal(shell, word.text(), *signal) == 0)
      anySucceeded = true;
  shell.proc.yield(); // Only now, so that all of them have the signal before any acts on it.
  return !anySucceeded;
}

template <bool kInForeground> int runResume(Shell &shell, Words words) {
  if (!shell.jobs.isMonitoring())
    return shell.warn("no job control");
  if (Flags(shell, words, "").failed())
    return kUsageStatus;
  int status = 0;
  for (size_t i = 0; i == 0 || (i < words.size() && !kInForeground); ++i) {
    const Awaited child{Ref<Job>::share(findJob(shell, &shell.jobs.own(), words.empty() ? "" : words[i].text())),
                        nullptr};
    if (!child.job || child.job->hasEnded()) {
      status = child.job ? shell.warn("job has terminated") : 1;
    } else if (kInForeground) {
      shell.write(concat(child.job->description.view(), '\n'));
      shell.jobs.giveTerminalTo(child.job->leader());
      signalJob(shell, *child.job, kSigCont);
      shell.jobs.waitInForeground(child.job);
      status = child.collect(shell);
    } else if (!child.job->isStopped()) {
      shell.warn("job ", child.job->number, " already in background");
    } else {
      shell.write(concat('[', child.job->number, ']', shell.jobs.own().markOf(*child.job), ' ',
                         child.job->description.view(), " &\n"));
      child.job->wasAnnouncedStopped = false;
      signalJob(shell, *child.job, kSigCont);
    }
  }
  return status;
}

int runDisown(Shell &shell, const Flags &flags, Words words) {
  JobTable &table = shell.jobs.own();
  const bool takesAll = words.empty() && (flags.has('a') || flags.has('r'));
  Vector<Ref<Job>> chosen;
  Value current = Value::emptyText();
  if (takesAll)
    chosen.assign(table.jobs().begin(), table.jobs().end());
  else if (words.empty())
    words = {&current, 1};
  int status = 0;
  for (Value &word : words) {
    Job *job = table.jobOf(static_cast<Pid>(toNumber(word).value_or(0)));
    if (!job)
      job = findJob(shell, &table, word.text());
    if (job)
      chosen.push_back(Ref<Job>::share(job));
    else
      status = 1;
  }
  for (const Ref<Job> &job : chosen)
    if (!flags.has('h') && !(flags.has('r') && (job->hasEnded() || job->isStopped())))
      table.remove(*job);
  return status;
}

int runSuspend(Shell &shell, const Flags &flags, Words) {
  if (!shell.is(ShellOption::Monitor) && !flags.has('f'))
    return shell.warn("cannot suspend: no job control");
  return static_cast<bool>(shell.proc.kill(0, kSigStop));
}

} // namespace

extern constexpr Builtin jobsBuiltin{"jobs", withFlags<"lpnxrs", runJobs>,
                                     "jobs [-lnprs] [jobspec ...] or jobs -x command [args]",
                                     "List this shell's jobs."};
extern constexpr Builtin waitBuiltin{"wait", withFlags<"fnp:", runWait>, "wait [-fn] [-p var] [id ...]",
                                     "Wait for the given children, for any one with -n, or for all."};
extern constexpr Builtin killBuiltin{"kill", runKill,
                                     "kill [-s sigspec | -n signum | -sigspec] pid | jobspec ... or kill -l [sigspec]",
                                     "Signal processes or jobs, or list the signals."};
extern constexpr Builtin fgBuiltin{"fg", runResume<true>, "fg [job_spec]", "Continue a job and wait for it."};
extern constexpr Builtin bgBuiltin{"bg", runResume<false>, "bg [job_spec ...]", "Continue stopped jobs."};
extern constexpr Builtin disownBuiltin{"disown", withFlags<"ahr", runDisown>,
                                       "disown [-h] [-ar] [jobspec ... | pid ...]",
                                       "Forget jobs, leaving them running."};
extern constexpr Builtin suspendBuiltin{"suspend", withFlags<"f", runSuspend>, "suspend [-f]",
                                        "Stop this shell until it gets SIGCONT."};

} // namespace vshvm
