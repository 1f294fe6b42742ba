// The program's description of itself, from the declarations of its options: --help, the man page and completions.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace vshvm::cli {

// OptionParser throws it for --help.
struct SubcommandHelp {
  struct Option {
    char letter; // 0 if it has none.
    std::string name, argument, help;
  };

  std::string text() const;

  std::string name, usage, summary;
  std::vector<Option> options;
  std::string purpose = {}; // In a few words, for a list of subcommands.
};

std::string manPage(std::span<const SubcommandHelp> subcommands);
std::string bashCompletions(std::span<const SubcommandHelp> subcommands);
std::string zshCompletions(std::span<const SubcommandHelp> subcommands);

} // namespace vshvm::cli
