// What scripts can run, for documentation and for the prompts of models.
#pragma once

#include <vshvm/export.h>

#include <string_view>
#include <vector>

namespace vshvm {

struct OptionDescription {
  std::string_view letter;   // Empty if it has none; "NUM" for a number, as in `head -5`.
  std::string_view name;     // Without the dashes. Empty if it has none.
  std::string_view argument; // Empty for a flag, and in brackets if it is optional.
  std::string_view help;
  bool hasEffect = true;
};

struct CommandDescription {
  std::string_view name, usage, summary;
  bool isBuiltin = false; // Of the shell. Its options show only in its usage.
  std::vector<OptionDescription> options;
};

// The commands by name, and then the builtins by name. The texts last for ever.
VSHVM_API std::vector<CommandDescription> describeCommands();

} // namespace vshvm
