// The commands that change one thing about a process and become another command.
#include "coreutils/processes/launch.h"

namespace vshvm {
namespace {

int execOperands(Process &proc, NoOptions &, Args operands) {
  if (!operands.empty())
    return execOrFail(proc, operands);
  usageError(proc, "missing operand");
  return kLaunchFailure;
}

int runNohup(Process &proc, NoOptions &options, Args operands) {
  proc.ignoredSignals |= signalBit(kSigHup);
  return execOperands(proc, options, operands);
}

int runNice(Process &proc, NoOptions &, Args operands) {
  if (!operands.empty())
    return execOrFail(proc, operands);
  proc.out().write("0\n");
  return 0;
}

struct SetsidOptions {
  bool forks = false, waits = false;
};

int runSetsid(Process &proc, SetsidOptions &options, Args operands) {
  if (operands.empty())
    return usageError(proc, "no command specified");
  const bool detaches = options.forks && !options.waits;
  const Ref<Process> leader = detaches ? proc.fork() : Ref<Process>::share(&proc);
  leader->group = leader->pid();
  const Result<int> status = detaches ? Result<int>(proc.spawn(*leader, operands)) : proc.exec(operands);
  if (!status)
    proc.warn("failed to execute ", operands[0], ": ", status.error().message());
  return status ? *status : statusOfFailedExec(status.error());
}

constexpr Option kNiceOptions[] = {noEffect('n', "adjustment", "N", "every job gets an equal share here"),
                                   noEffect(Option::kDigits, "", "N", "")};
constexpr Option kStdbufOptions[] = {noEffect('i', "input", "MODE", "commands already flush before they wait"),
                                     noEffect('o', "output", "MODE", ""), noEffect('e', "error", "MODE", "")};
constexpr Option kSetsidOptions[] = {flag<&SetsidOptions::forks>('f', "fork", "run it in the background"),
                                     flag<&SetsidOptions::waits>('w', "wait", "wait for it all the same"),
                                     noEffect('c', "ctty", "", "take the terminal")};

constexpr Command wrapper(std::string_view name, std::string_view summary, std::span<const Option> options = {}) {
  return {name, "[OPTION]... COMMAND [ARG]...", summary, options, kLaunchFailure, Syntax::OptionsFirst};
}

} // namespace

extern constexpr Command nohupCommand = makeCommand<runNohup>(wrapper("nohup", "Run a command that ignores SIGHUP."));
extern constexpr Command niceCommand =
    makeCommand<runNice>(wrapper("nice", "Run a command, or print the niceness.", kNiceOptions));
extern constexpr Command stdbufCommand = makeCommand<execOperands>(wrapper("stdbuf", "Run a command.", kStdbufOptions));
extern constexpr Command setsidCommand =
    makeCommand<runSetsid>(wrapper("setsid", "Run a command in a new process group.", kSetsidOptions));

} // namespace vshvm
