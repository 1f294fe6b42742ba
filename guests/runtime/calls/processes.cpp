// fork, exec, exit and wait.
#include "base/override.h"
#include "base/switches.h"
#include "guests/runtime/calls/calls.h"
#include "guests/runtime/first_stack.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/kernel/process_facts.h"

#include <csignal>
#include <llvm/ADT/ScopeExit.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>

namespace vshvm::guests {
namespace {

class ForkedTask final : public Task {
public:
  ForkedTask(Process &child, const Guest &parent, Ref<Loan> loan)
      : guest_(child, parent, std::move(loan)), words_(parent.proc.commandLine.begin(), parent.proc.commandLine.end()) {
  }

  int run(Process &proc) override {
    const Vector<std::string_view> commandLine(words_.begin(), words_.end());
    const Override ownName(proc.name, commandLine[0]);
    const Override ownCommandLine(proc.commandLine, commandLine);
    return guest_.run();
  }

private:
  Guest guest_;
  const Vector<String> words_;
};

bool reapsAtOnce(const Guest &guest) {
  const SignalAction &action = guest.signals.action(kSigChild);
  return action.handler == SignalAction::kIgnore || action.flags & SA_NOCLDWAIT;
}

void forgetEndedChildren(Guest &guest) {
  std::erase_if(guest.children, [](const Ref<Process> &child) { return child->hasEnded(); });
}

Answer clone(Guest &guest, unsigned flags) {
  constexpr unsigned kBorrows = CLONE_VM | CLONE_VFORK;
  if (flags != SIGCHLD && flags != (kBorrows | SIGCHLD))
    return unsupported(guest, "clone with those flags", EINVAL);
  if (reapsAtOnce(guest))
    forgetEndedChildren(guest);
  guest.reconcileMappings();
  // Borrowed memory is not lent on: if this process were killed, both its parent and its child would run in it.
  const Ref<Loan> loan = flags & kBorrows && !guest.borrowsMemory() ? makeRef<Loan>() : nullptr;
  const Ref<Process> child = guest.proc.fork();
  guest.children.push_back(child);
  guest.proc.startChild(*child, makeRef<ForkedTask>(*child, guest, loan));
  while (loan && !loan->isOver)
    guest.proc.block(&loan->ended, "a child to start a program");
  return child->pid();
}

// From an array that ends with null.
Vector<String> loadTexts(Guest &guest, Address array, size_t &bytes) {
  Vector<String> texts;
  for (Address text = 0; array && (text = guest.memory->load<Address>(array)); array += sizeof(Address)) {
    const std::string_view view = guest.memory->text(text);
    if ((bytes += view.size() + 1 + sizeof(Address)) > kMostArgumentBytes)
      throw CallFailed{E2BIG};
    texts.emplace_back(view);
  }
  return texts;
}

Ref<Environment> environmentOf(const Vector<String> &assignments) {
  Ref<Environment> environment = makeRef<Environment>();
  for (const std::string_view assignment : assignments)
    if (const size_t equals = assignment.find('='); equals != kNotFound)
      environment->entries.push_back({String(assignment.substr(0, equals)), String(assignment.substr(equals + 1))});
  return environment;
}

// The kernel would give a script with no #! line to the shell, and note each miss of a search of PATH as a lack.
Error checkProgram(Process &proc, std::string_view path) {
  const Result<Stat> file = proc.files().stat(path);
  if (file.error().is(ENOENT) && path.starts_with('/'))
    noteIfRealProgram(proc, path);
  if (!file || file->program || !file->isRegular() || !proc.permits(*file, kMayExecute))
    return file.error();
  Result<Reader> reader = proc.openReader(path);
  if (!reader)
    return reader.error();
  const Chunk start = reader->read(4);
  const bool isBinary = start.view() == std::string_view("\0asm", 4) || start.view() == "\177ELF";
  return isBinary || start.view().starts_with("#!") ? Error() : Error(ENOEXEC);
}

Answer execute(Guest &guest, Address pathText, Address argumentArray, Address environmentArray) {
  Process &proc = guest.proc;
  const String path(guest.memory->text(pathText));
  if (const Error error = checkProgram(proc, path))
    return error;
  size_t bytes = 0;
  Vector<String> arguments = loadTexts(guest, argumentArray, bytes);
  arguments.resize(std::max<size_t>(arguments.size(), 1));
  const Ref<Environment> environment = environmentOf(loadTexts(guest, environmentArray, bytes));
  const auto giveWay = [&] {
    proc.environment = environment;
    guest.release();
  };
  proc.beforeExec = giveWay;
  const auto forget = llvm::make_scope_exit([&] { proc.beforeExec = {}; });
  const Result<int> status = proc.execFile(path, Vector<std::string_view>(arguments.begin(), arguments.end()));
  if (status)
    guest.exitCode = *status;
  return status.error();
}

Answer exitProcess(Guest &guest, int status) {
  guest.exitCode = status & 0xff;
  return {};
}

SignalInformation describe(const Process &child) {
  const ExitStatus status = child.exitStatus();
  const int ending = status.signal ? CLD_KILLED : CLD_EXITED;
  return {.signal = kSigChild,
          .code = child.hasEnded() ? ending : CLD_STOPPED,
          .pid = child.pid(),
          .user = child.credentials.real.user,
          .status = status.signal ? status.signal : status.code};
}

Answer waitForChild(Guest &guest, int kind, Pid id, Address result, unsigned options, Address use) {
  if (reapsAtOnce(guest))
    forgetEndedChildren(guest);
  guest.proc.work(guest.children.size());
  bool hasCandidate = false;
  for (auto place = guest.children.begin(); place != guest.children.end(); ++place) {
    const Process &child = **place;
    if ((kind == P_PID && child.pid() != id) || (kind == P_PGID && child.group != (id ? id : guest.proc.group)))
      continue;
    hasCandidate = true;
    const bool isStopped = child.state() == Process::State::Stopped;
    if (!isStopped)
      std::erase(guest.reportedStops, child.pid());
    const bool isNewStop = isStopped && options & WSTOPPED && std::ranges::count(guest.reportedStops, child.pid()) == 0;
    if (!isNewStop && !(child.hasEnded() && options & WEXITED))
      continue;
    guest.reconcileMappings();
    guest.memory->storeIfAsked(result, describe(child));
    guest.memory->storeIfAsked(use, ResourceUse());
    if (!(options & WNOWAIT))
      isStopped ? guest.reportedStops.push_back(child.pid()) : void(guest.children.erase(place));
    return {};
  }
  if (!hasCandidate)
    return Error(ECHILD);
  if (options & WNOHANG) {
    guest.memory->storeIfAsked(result, SignalInformation());
    return {};
  }
  // The kernel sends no signal for a stop.
  return options & WSTOPPED ? tryAgainSoon(guest, "a child to stop") : waitFor(guest, "a child to end");
}

Answer controlProcess(Guest &guest, int option, Address name) {
  if (option == PR_SET_NAME) {
    guest.title = guest.memory->text(name).substr(0, kLongestProcessName);
    guest.proc.script = guest.title;
  } else if (option == PR_GET_NAME) {
    String text = guest.title.empty() ? processNameOf(guest.proc) : guest.title;
    text.resize(kLongestProcessName + 1);
    guest.memory->write(name, text);
  } else {
    return unsupported(guest, concat("prctl ", option), EINVAL);
  }
  return {};
}

Answer saveImage(Guest &guest, int descriptor) {
  return guest.threads.size() > 1 ? Error(EBUSY) : guest.file(descriptor).write(guest.proc, guest.memory->image());
}

Answer resumeImage(Guest &guest, Address name) {
  if (takesQuickPaths())
    guest.nextImage = guest.program.image(guest.memory->text(name));
  guest.endsTurn = true;
  return Error(ENOENT);
}

constexpr SystemCall kCalls[] = {
    systemCall<exitProcess>(94), systemCall<waitForChild>(95), systemCall<controlProcess>(167), systemCall<clone>(220),
    systemCall<execute>(221),    systemCall<saveImage>(507),   systemCall<resumeImage>(508),
};

} // namespace

constexpr SystemCalls kProcessCalls = kCalls;

} // namespace vshvm::guests
