// Checking arguments, and the messages that many GNU tools share.
#pragma once

#include "text/quote.h"
#include "vm/kernel/command.h"

namespace vshvm {

// ‘text’, as GNU messages show a value.
inline String quoted(Process &proc, std::string_view text) { return quoteValue(text, proc.usesUtf8()); }

// "NAME: PATH: reason". Returns 1.
int warnOfFile(Process &proc, std::string_view path, Error error);
// "NAME: ACTION 'PATH': reason", as in "rm: cannot remove 'x': Is a directory". Returns 1.
int warnOfFailure(Process &proc, std::string_view action, std::string_view path, Error error);

// That --preserve-root forbids a recursive change. Returns 1.
int warnOfRoot(Process &proc, std::string_view path);

template <size_t... kSizes> constexpr std::array<Option, (kSizes + ...)> joinOptions(const Option (&...lists)[kSizes]) {
  std::array<Option, (kSizes + ...)> all{};
  size_t next = 0;
  for (const std::span<const Option> list : {std::span<const Option>(lists)...})
    for (const Option &option : list)
      all[next++] = option;
  return all;
}

template <class... Parts> [[noreturn]] void dieOfUsage(Process &proc, const Parts &...parts) {
  proc.exit(usageError(proc, parts...));
}
// Ends the command with "missing operand" or "extra operand" unless the count is in range.
void requireOperands(Process &proc, Args operands, size_t fewest, size_t most = SIZE_MAX);

struct Choice {
  template <class T> constexpr Choice(std::string_view name, T value) : name(name), value(static_cast<int>(value)) {}
  std::string_view name;
  int value;
};
// The value whose name starts with `text`. If there is not just one, it lists the choices and ends the command.
int chooseValue(Process &proc, std::string_view option, std::string_view text, std::initializer_list<Choice> choices);
template <class T>
T choose(Process &proc, std::string_view option, std::string_view text, std::initializer_list<Choice> choices) {
  return static_cast<T>(chooseValue(proc, option, text, choices));
}

// A command that also takes old forms such as `tail +3`. kTranslate is `Vector<String> (Process &, Args)`, and gives
// the arguments in today's form, or none if they already are.
template <const Command &kCommand, auto kTranslate> constexpr Command withOldSyntax() {
  Command command = kCommand;
  command.main = [](Process &proc, const Command &self, Args arguments) {
    const Vector<String> words = arguments.empty() ? Vector<String>() : kTranslate(proc, arguments);
    const Vector<std::string_view> translated(words.begin(), words.end());
    return kCommand.main(proc, self, words.empty() ? arguments : translated);
  };
  return command;
}

// Reads a line of standard input, and says whether it starts with y.
bool readsYes(Process &proc);
template <class... Parts> bool confirm(Process &proc, const Parts &...parts) {
  proc.printError(proc.name, ": ", parts..., "? ");
  return readsYes(proc);
}

} // namespace vshvm
