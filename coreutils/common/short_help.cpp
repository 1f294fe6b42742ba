#include "coreutils/common/short_help.h"

#include "coreutils/common/paths.h"

namespace vshvm {

void shortenName(Process &proc) { proc.name = baseName(proc.name); }

void dieWithHelp(Process &proc, const Command &command, std::string_view problem) {
  if (!problem.empty())
    proc.warn(problem);
  Writer errors(proc, Ref<OpenFile>::share(proc.descriptor(kStderr)));
  printHelp(errors, command);
  errors.flush();
  proc.exit(command.usageStatus);
}

} // namespace vshvm
