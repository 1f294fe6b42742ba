// The options of a subcommand. One declaration gives the parser and --help.
#pragma once

#include "cli/help.h"
#include "cli/subcommands.h"
#include <vshvm/sandbox.h>

namespace vshvm::cli {

class OptionParser {
public:
  using Handler = std::function<void(std::string_view argument)>;

  OptionParser(std::string_view usage, std::string_view summary) : usage_(usage), summary_(summary) {}

  // The letter may be 0 and the name empty. `argument` names the value in the help, and is empty for a flag.
  void add(char letter, std::string name, std::string_view argument, std::string_view help, Handler handler);
  // The same for a value that is only stored, as one of the `store` functions below takes it.
  void add(char letter, const std::string &name, std::string_view argument, std::string_view help, auto *target) {
    add(letter, name, argument, help, [=, this](std::string_view text) { store(*target, name, text); });
  }

  // Gives the operands, of which there may be `mostOperands`. With `optionsFirst`, the first ends the options.
  // For --help it throws SubcommandHelp.
  Arguments parse(Arguments arguments, size_t mostOperands = SIZE_MAX, bool optionsFirst = false);
  [[noreturn]] void fail(const std::string &message) const;

private:
  struct Option {
    char letter;
    std::string name;
    std::string_view argument, help;
    Handler handler;
  };

  using Text = std::string_view;
  static void store(bool &flag, Text, Text) { flag = true; }
  static void store(std::string &word, Text, Text text) { word = text; }
  static void store(std::vector<std::string> &words, Text, Text text) { words.emplace_back(text); }
  // A whole number above 0, which may end in K, M or G.
  void store(uint64_t &amount, Text name, Text text) const;
  // As "30s", "1h30m", "250ms", plain seconds or "unlimited".
  void store(std::chrono::nanoseconds &time, Text name, Text text) const;
  template <class Value> void store(std::optional<Value> &value, Text name, Text text) const {
    store(value.emplace(), name, text);
  }
  SubcommandHelp help() const;

  std::string_view usage_, summary_, subcommand_;
  std::vector<Option> options_;
  std::vector<char *> operands_;
};

} // namespace vshvm::cli
