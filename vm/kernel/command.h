// A command declares its options once, and parsing, --help and usage errors come from that declaration:
//
//   struct TeeOptions { bool append = false; };
//   constexpr Option kOptions[] = {flag<&TeeOptions::append>('a', "append", "add to each FILE")};
//   int runTee(Process &proc, TeeOptions &options, Args paths);
//   extern constexpr Command teeCommand =
//       makeCommand<runTee>({.name = "tee", .usage = "[OPTION]... [FILE]...", .summary = "...", .options = kOptions});
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct Option {
  using Apply = void (*)(Process &proc, void *options, std::string_view argument);
  // As a letter: matches a run of digits, as in `head -5`, and passes them as the argument.
  static constexpr char kDigits = '#';

  char letter;               // 0 if it has none.
  std::string_view name;     // Without the dashes. Empty if it has none.
  std::string_view argument; // Its name in the help. Empty for a flag; in brackets, as "[WHEN]", if it is optional.
  std::string_view help;     // Empty for another spelling of the option above.
  Apply apply;               // Null if the option has no effect in a sandbox.

  constexpr bool argumentIsOptional() const { return argument.starts_with('['); }
};

enum class Syntax : uint8_t {
  Gnu,          // Options may follow operands.
  OptionsFirst, // The first operand ends the options, as for commands that run another.
  Numbers,      // The same, and a negative number is an operand.
  Custom,       // The command gets its arguments unparsed. Its options only feed --help.
  Verbatim,     // The same, and even --help is just an argument.
};

struct Command {
  std::string_view name;
  std::string_view usage;
  std::string_view summary;
  std::span<const Option> options = {};
  int usageStatus = 1; // For a bad option, and for a write error.
  Syntax syntax = Syntax::Gnu;
  std::string_view version = "(GNU coreutils) 9.1"; // What it behaves as; follows the name in --version.
  std::string_view usageHint = {}; // The lines that follow a bad option, if not the usual hint to try --help.
  // Takes the arguments after the command's name.
  int (*main)(Process &proc, const Command &command, Args arguments) = nullptr;
};

// Applies the options in order and collects the operands. Gives a status if the command is already done: after --help,
// --version or a usage error.
std::optional<int> parseOptions(Process &proc, const Command &command, Args arguments, void *options,
                                Vector<std::string_view> &operands);
// The same, handing each option to `visit` in place of applying it. An absent argument has a null data().
using OptionVisitor = llvm::function_ref<void(const Option &option, std::string_view argument)>;
std::optional<int> scanOptions(Process &proc, const Command &command, Args arguments, OptionVisitor visit,
                               Vector<std::string_view> &operands);
void printHelp(Writer &out, const Command &command);

// "NAME: parts...", then the hint to try --help. Returns 1.
template <class... Parts> int usageError(Process &proc, const Parts &...parts) {
  proc.printError(proc.name, ": ", parts..., "\nTry '", proc.name, " --help' for more information.\n");
  return 1;
}

struct NoOptions {};

namespace detail {
template <class Options, class Field> Options *ownerOf(Field Options::*);
template <class Result, class Options, class Last> Options *ownerOf(Result (*)(Process &, Options &, Last));
template <auto kMember> auto &optionsFor(void *options) { return *static_cast<decltype(ownerOf(kMember))>(options); }
} // namespace detail

// Sets a member to kValue: true, or one choice of an enumeration.
template <auto kMember, auto kValue = true>
constexpr Option flag(char letter, std::string_view name, std::string_view help) {
  return {letter, name, "", help,
          [](Process &, void *options, std::string_view) { detail::optionsFor<kMember>(options).*kMember = kValue; }};
}

// Stores the argument in a string_view or an optional one, or adds it to a Vector of them.
template <auto kMember>
constexpr Option value(char letter, std::string_view name, std::string_view argument, std::string_view help) {
  return {letter, name, argument, help, [](Process &, void *options, std::string_view text) {
            auto &field = detail::optionsFor<kMember>(options).*kMember;
            if constexpr (requires { field.push_back(text); })
              field.push_back(text);
            else
              field = text;
          }};
}

// Calls `void kHandler(Process &, Options &, std::string_view argument)`. An absent argument has a null data().
template <auto kHandler>
constexpr Option handler(char letter, std::string_view name, std::string_view argument, std::string_view help) {
  return {letter, name, argument, help, [](Process &proc, void *options, std::string_view text) {
            kHandler(proc, detail::optionsFor<kHandler>(options), text);
          }};
}

constexpr Option noEffect(char letter, std::string_view name, std::string_view argument, std::string_view help) {
  return {letter, name, argument, help, nullptr};
}

// kRun is `int (Process &, Options &, Args operands)`.
template <auto kRun> constexpr Command makeCommand(Command description) {
  description.main = [](Process &proc, const Command &command, Args arguments) {
    std::remove_pointer_t<decltype(detail::ownerOf(kRun))> options{};
    Vector<std::string_view> operands;
    if (const std::optional<int> status = parseOptions(proc, command, arguments, &options, operands))
      return *status;
    return kRun(proc, options, operands);
  };
  return description;
}

// Another name for a command.
constexpr Command alias(std::string_view name, Command command) {
  command.name = name;
  return command;
}

} // namespace vshvm
