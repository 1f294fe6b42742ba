#include "base/switches.h"
#include "cli/host.h"
#include "cli/options.h"

#include <csignal>
#include <cstdlib>
#include <unistd.h>

namespace vshvm::cli {
namespace {

constexpr std::string_view kUsage = R"(Usage: vshvm SUBCOMMAND [ARG]...
  or:  vshvm [OPTION]... [FILE [ARG]...]
Bash and the GNU tools in an in-process sandbox. Without a subcommand it is
'vshvm run', which on a terminal and with no script opens an interactive shell.

  run       run a script
  batch     run cases from JSON, CSV or a directory, each in a fresh sandbox
  build     run a Dockerfile into a snapshot
  tasks     say which tasks of a folder fit the sandbox, and what the others lack
  report    sum up the answers of a batch, or compare two runs
  serve     serve sessions over HTTP, a web terminal and SSH
  mcp       serve a bash tool to models by the Model Context Protocol
  volume    list, import and export the files that last
  analyze   say what a script would run and open, for a permission prompt
  disasm    show the bytecode of a script
  commands  list the commands that scripts can run
  plugin    list, install and remove plugins, such as python, git and sqlite3

'vshvm SUBCOMMAND --help' describes one, and 'vshvm --version' gives the version.
)";

struct Subcommand {
  std::string_view name;
  int (*main)(Arguments);
};

constexpr Subcommand kSubcommands[] = {
    {"run", run},       {"batch", batch},   {"build", build},       {"tasks", examineTasks},
    {"report", report}, {"serve", serve},   {"mcp", mcp},           {"volume", volume},
    {"plugin", plugin}, {"disasm", disasm}, {"commands", commands}, {"analyze", analyze},
};

// See base/switches.h.
void readSwitches() {
  const char *variable = std::getenv("VSHVM_SWITCH");
  const std::string_view name = variable ? variable : "";
  switches.isPlain = name == "plain";
  switches.hasTinyBuffers = name == "tiny";
  if (!name.empty() && !switches.isPlain && !switches.hasTinyBuffers)
    throw Failure("VSHVM_SWITCH must be 'plain' or 'tiny', not '" + std::string(name) + "'");
}

int dispatch(Arguments arguments) {
  const std::string_view name = arguments.empty() ? "" : arguments[0];
  for (const Subcommand &subcommand : kSubcommands)
    if (subcommand.name == name)
      return subcommand.main(arguments);
  if (name == "--help" || name == "-h" || name == "help")
    return print(kUsage);
  if (name == "--version")
    return print("vshvm " + std::string(version()) + '\n');
  if (!name.empty() && name[0] != '-' && name.find_first_of("/.") == name.npos && access(arguments[0], F_OK) != 0)
    throw Failure("unknown subcommand '" + std::string(name) + "', and no such file\nTry 'vshvm --help'.");
  std::string implied = "run";
  std::vector<char *> whole{implied.data()};
  whole.insert(whole.end(), arguments.begin(), arguments.end());
  return run(whole);
}

} // namespace
} // namespace vshvm::cli

int main(int argc, char **argv) {
  using namespace vshvm::cli;
  std::signal(SIGPIPE, SIG_IGN); // A reader that has gone shows as a failed write.
  std::signal(SIGXFSZ, SIG_IGN); // So does a file that is larger than `ulimit -f` allows.
  holdStandardDescriptors();
  try {
    readSwitches();
    const int status = dispatch({argv + 1, argv + argc});
    if (const int code = standardWriteError())
      throw systemFailure("write error", code, status == 0 ? 1 : status);
    return status;
  } catch (const HelpShown &) {
    return 0;
  } catch (const Failure &failure) {
    warn(failure.what());
    return failure.status;
  } catch (const std::exception &error) {
    warn(error.what());
    return kUsageStatus;
  }
}
