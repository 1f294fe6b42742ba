#include "cli/file_uses.h"
#include "cli/host.h"
#include "cli/options.h"

namespace vshvm::cli {

int disasm(Arguments arguments) {
  bool scriptIsOperand = false;
  OptionParser parser("FILE | -c SCRIPT | -", "Show the bytecode of a script, with its source lines.");
  parser.add('c', nullptr, "", "the operand is the script", [&](std::string_view) { scriptIsOperand = true; });
  const std::optional<Arguments> operands = parser.parse(arguments);
  if (!operands)
    return 0;
  if (operands->size() != 1)
    parser.fail("expected one script");
  FileUses files;
  if (!scriptIsOperand)
    files.reads(operands->front(), "the script");
  files.writesStandardOutput();
  files.check();
  return print(Script(scriptIsOperand ? operands->front() : readScript(operands->front())).disassemble());
}

} // namespace vshvm::cli
