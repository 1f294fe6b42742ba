#include <vshvm/catalog.h>

#include "builtins/builtins.h"
#include "embed/registry.h"
#include "vm/shell/state.h"

namespace vshvm {

std::vector<CommandDescription> describeCommands() {
  std::vector<CommandDescription> all;
  for (const Command *command : registry().commands) {
    all.push_back({command->name, command->usage, command->summary});
    const bool parsesItself = command->syntax == Syntax::Custom || command->syntax == Syntax::Verbatim;
    std::string_view help;
    for (const Option &option : command->options) {
      help = option.help.empty() ? help : option.help;
      const bool isNumber = option.letter == Option::kDigits;
      all.back().options.push_back({isNumber ? "NUM" : std::string_view(&option.letter, option.letter != 0),
                                    option.name, isNumber ? "" : option.argument, help, option.apply || parsesItself});
    }
  }
  for (const Builtin *builtin : allBuiltins())
    all.push_back({builtin->name, builtin->usage, builtin->summary, true});
  return all;
}

} // namespace vshvm
