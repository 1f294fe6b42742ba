#include "cli/file_uses.h"
#include "cli/host.h"
#include "cli/options.h"

namespace vshvm::cli {

int disasm(Arguments arguments) {
  bool scriptIsOperand = false;
  OptionParser parser("FILE | -c SCRIPT | -", "Show the bytecode of a script, with its source lines.");
  parser.add('c', "", "", "the operand is the script", &scriptIsOperand);
  const Arguments operands = parser.parse(arguments);
  if (operands.size() != 1)
    parser.fail("expected one script");
  FileUses files;
  if (!scriptIsOperand)
    files.reads(operands.front(), "the script");
  files.writesStandardOutput();
  files.check();
  return print(Script(scriptIsOperand ? operands.front() : readScript(operands.front())).disassemble());
}

} // namespace vshvm::cli
