// The options of a subcommand. One declaration gives the parser and --help.
#pragma once

#include "cli/subcommands.h"
#include <vshvm/sandbox.h>

namespace vshvm::cli {

class OptionParser {
public:
  using Handler = std::function<void(std::string_view argument)>;

  OptionParser(std::string_view usage, std::string_view summary) : usage_(usage), summary_(summary) {}

  // The letter may be 0 and the name null. `argument` names the value in the help, and is empty for a flag.
  void add(char letter, const char *name, std::string_view argument, std::string_view help, Handler handler);

  // Gives the operands, or nothing after it has answered --help. With `optionsFirst`, the first operand ends the
  // options.
  std::optional<Arguments> parse(Arguments arguments, bool optionsFirst = false);
  [[noreturn]] void fail(const std::string &message) const;
  // The two halves of the argument of an option.
  std::pair<std::string_view, std::string_view> splitAt(size_t separator, std::string_view argument,
                                                        const std::string &expected) const;
  // A whole number above 0, which may end in K, M or G.
  uint64_t amount(std::string_view option, std::string_view text) const;

private:
  struct Option {
    char letter;
    const char *name;
    std::string_view argument, help;
    Handler handler;
  };

  std::string help() const;

  std::string_view usage_, summary_, subcommand_;
  std::vector<Option> options_;
};

} // namespace vshvm::cli
