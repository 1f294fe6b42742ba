#include "base/switches.h"
#include "cli/host.h"
#include "cli/options.h"
#include "host/text.h"

#include <array>
#include <csignal>
#include <cstdlib>
#include <unistd.h>

namespace vshvm::cli {
namespace {

struct Subcommand {
  std::string_view name;
  int (*main)(Arguments);
  std::string_view purpose;
};

int manual(Arguments arguments);

constexpr Subcommand kSubcommands[] = {
    {"run", run, "run a script"},
    {"batch", batch, "run cases from JSON, CSV or a directory, each in a fresh sandbox"},
    {"build", build, "run a Dockerfile into a snapshot"},
    {"tasks", examineTasks, "say which tasks of a folder fit the sandbox, and what the others lack"},
    {"report", report, "sum up the answers of a batch, or compare two runs"},
    {"serve", serve, "serve sessions over HTTP, a web terminal and SSH"},
    {"mcp", mcp, "serve a bash tool to models by the Model Context Protocol"},
    {"volume", volume, "list, import and export the files that last"},
    {"analyze", analyze, "say what a script would run and open, for a permission prompt"},
    {"disasm", disasm, "show the bytecode of a script"},
    {"commands", commands, "list the commands that scripts can run"},
    {"plugin", plugin, "list, install and remove plugins, such as python, git and sqlite3"},
    {"manual", manual, "write the man page, or completions for bash or zsh"},
};

std::string usage() {
  constexpr size_t kNameWidth = 10;
  std::string text = R"(Usage: vshvm SUBCOMMAND [ARG]...
  or:  vshvm [OPTION]... [FILE [ARG]...]
Bash and the GNU tools in an in-process sandbox. Without a subcommand it is
'vshvm run', which on a terminal and with no script opens an interactive shell.

)";
  for (const Subcommand &subcommand : kSubcommands)
    appendAll(text, "  ", subcommand.name, std::string(kNameWidth - subcommand.name.size(), ' '), subcommand.purpose,
              '\n');
  return text + "\n'vshvm SUBCOMMAND --help' describes one, and 'vshvm --version' gives the version.\n";
}

// A subcommand declares its options as it starts, and does nothing else before it has read them.
std::vector<SubcommandHelp> describeSubcommands() {
  std::vector<SubcommandHelp> all;
  for (const Subcommand &subcommand : kSubcommands) {
    std::string name(subcommand.name), option = "--help";
    std::array words{name.data(), option.data()};
    try {
      subcommand.main(words);
    } catch (const SubcommandHelp &help) {
      all.emplace_back(help).purpose = subcommand.purpose;
    }
  }
  return all;
}

int manual(Arguments arguments) {
  OptionParser parser("man | bash | zsh", "Write the man page, or that shell's completions, to standard output.");
  const Arguments operands = parser.parse(arguments, /*mostOperands=*/1);
  const std::string_view form = operands.empty() ? "" : operands.front();
  if (form != "man" && form != "bash" && form != "zsh")
    parser.fail("expected man, bash or zsh");
  const auto write = form == "man" ? manPage : form == "bash" ? bashCompletions : zshCompletions;
  return print(write(describeSubcommands()));
}

// See base/switches.h.
void readSwitches() {
  const char *variable = std::getenv("VSHVM_SWITCH");
  const std::string_view name = variable ? variable : "";
  switches.isPlain = name == "plain";
  switches.hasTinyBuffers = name == "tiny";
  if (!name.empty() && !switches.isPlain && !switches.hasTinyBuffers)
    throw Failure("VSHVM_SWITCH must be 'plain' or 'tiny', not '" + std::string(name) + "'");
}

int runOrShowHelp(int (*subcommand)(Arguments), Arguments arguments) {
  try {
    return subcommand(arguments);
  } catch (const SubcommandHelp &help) {
    return print(help.text());
  }
}

int dispatch(Arguments arguments) {
  const std::string_view name = arguments.empty() ? "" : arguments[0];
  for (const Subcommand &subcommand : kSubcommands)
    if (subcommand.name == name)
      return runOrShowHelp(subcommand.main, arguments);
  if (name == "--help" || name == "-h" || name == "help")
    return print(usage());
  if (name == "--version")
    return print("vshvm " + std::string(version()) + '\n');
  if (!name.empty() && name[0] != '-' && name.find_first_of("/.") == name.npos && access(arguments[0], F_OK) != 0)
    throw Failure("unknown subcommand '" + std::string(name) + "', and no such file\nTry 'vshvm --help'.");
  std::string implied = "run";
  std::vector<char *> whole{implied.data()};
  whole.insert(whole.end(), arguments.begin(), arguments.end());
  return runOrShowHelp(run, whole);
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
  } catch (const Failure &failure) {
    warn(failure.what());
    return failure.status;
  } catch (const std::exception &error) {
    warn(error.what());
    return kUsageStatus;
  }
}
