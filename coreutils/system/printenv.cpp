#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct PrintenvOptions {
  char terminator = '\n';
};

constexpr Option kOptions[] = {flag<&PrintenvOptions::terminator, '\0'>('0', "null", "end each with NUL")};

int runPrintenv(Process &proc, PrintenvOptions &options, Args names) {
  if (names.empty())
    for (const Environment::Entry &entry : proc.environment->entries)
      proc.out().print(entry.name, '=', entry.value, options.terminator);
  int status = 0;
  for (const std::string_view name : names) {
    proc.work(proc.environment->entries.size());
    if (const std::optional<std::string_view> text = proc.getenv(name))
      proc.out().writeLine(*text, options.terminator);
    else
      status = 1;
  }
  return status;
}

} // namespace

extern constexpr Command printenvCommand =
    makeCommand<runPrintenv>({.name = "printenv",
                              .usage = "[OPTION]... [NAME]...",
                              .summary = "Write the values of environment variables, or all of them.",
                              .options = kOptions,
                              .usageStatus = 2,
                              .syntax = Syntax::OptionsFirst});

} // namespace vshvm
