#include "cli/host.h"
#include "cli/sandbox_setup.h"

namespace vshvm::cli {

int analyze(Arguments arguments) {
  bool scriptIsOperand = false;
  OptionParser parser("[OPTION]... FILE | -c SCRIPT | -",
                      "Say in JSON which programs a script names, which files it redirects to, what in it is decided\n"
                      "only at run time, and what the sandbox lacks. Nothing runs.");
  parser.add('c', "", "", "the operand is the script", &scriptIsOperand);
  SandboxSetup setup(parser);
  const Arguments operands = parser.parse(arguments);
  if (operands.size() != 1)
    parser.fail("expected one script");
  if (!scriptIsOperand)
    setup.files.reads(operands.front(), "the script");
  setup.files.writesStandardOutput();
  setup.finish();
  const std::string script = scriptIsOperand ? operands.front() : readScript(operands.front());
  return print(setup.makeSandbox().analyze(script).json() + '\n');
}

} // namespace vshvm::cli
