#include "cli/host.h"
#include "cli/options.h"

namespace vshvm::cli {

int run(Arguments arguments) {
  SandboxOptions sandboxOptions;
  std::vector<std::pair<std::string_view, std::string_view>> mounts, variables;
  std::optional<std::string_view> directory;
  bool scriptIsOperand = false;

  OptionParser parser("[OPTION]... [FILE | -c SCRIPT [NAME] | -] [ARG]...",
                      "Run a bash script in a fresh sandbox, and exit with its status. With no FILE, or with -, the\n"
                      "script is read from standard input.");
  parser.add('c', nullptr, "", "the first operand is the script, and the next is $0",
             [&](std::string_view) { scriptIsOperand = true; });
  parser.add(
      0, "mount", "HOST:GUEST", "show a host directory at GUEST; writes stay in memory",
      [&](std::string_view text) { mounts.push_back(parser.splitAt(text.rfind(':'), text, "--mount HOST:GUEST")); });
  parser.add(0, "cwd", "DIR", "start in DIR, which is created if it is missing",
             [&](std::string_view path) { directory = path; });
  parser.add(
      0, "env", "NAME=VALUE", "export a variable; the host's own are never passed on",
      [&](std::string_view text) { variables.push_back(parser.splitAt(text.find('='), text, "--env NAME=VALUE")); });
  parser.addLimits(sandboxOptions.limits);
  const std::optional<Arguments> operands = parser.parse(arguments, /*optionsFirst=*/true);
  if (!operands)
    return 0;

  ExecOptions options;
  std::string script;
  auto next = operands->begin();
  if (scriptIsOperand) {
    if (operands->empty())
      parser.fail("option '-c' needs a script");
    script = *next++;
    if (next != operands->end())
      options.name = *next++;
  } else {
    const char *path = operands->empty() ? "-" : *next++;
    script = readScript(path);
    options.isFile = std::string_view(path) != "-";
    if (options.isFile)
      options.name = path;
  }
  options.arguments.assign(next, operands->end());

  Sandbox sandbox(sandboxOptions);
  for (const auto &[hostDirectory, path] : mounts)
    sandbox.mount(hostDirectory, path);
  for (const auto &[name, value] : variables)
    sandbox.setEnvironment(name, value);
  if (directory)
    sandbox.changeDirectory(*directory);

  HostInput input("-");
  options.inputStream = &input;
  options.onStdout = [](std::string_view bytes) { return writeAll(kHostStdout, bytes); };
  options.onStderr = [](std::string_view bytes) { return writeAll(kHostStderr, bytes); };
  options.finishJobs = true;
  const int status = sandbox.exec(script, options).status;
  if (options.isFile && (status == kUsageStatus || status == kNotFoundStatus))
    hintAtNoBreakSpace(script, options.name);
  return status;
}

} // namespace vshvm::cli
