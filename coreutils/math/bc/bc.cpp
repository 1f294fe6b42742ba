#include "coreutils/common/inputs.h"
#include "coreutils/math/bc/compiler.h"
#include "coreutils/math/bc/machine.h"
#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct BcOptions {
  bool mathLibrary = false;
};

constexpr Option kOptions[] = {
    flag<&BcOptions::mathLibrary>('l', "mathlib", "define s, c, a, l, e and j, and set scale to 20"),
    noEffect('q', "quiet", "", "show no banner"),
    noEffect('i', "interactive", "", "go on after errors, as always"),
    noEffect('w', "warn", "", "warn of what POSIX lacks"),
    noEffect('s', "standard", "", "refuse what POSIX lacks"),
};

int runBc(Process &proc, BcOptions &options, Args paths) {
  bc::Program program;
  bc::Machine machine(proc, program, options.mathLibrary || contains(proc.getenv("BC_ENV_ARGS").value_or(""), "-l"));
  const auto run = [&](Reader &input, std::string_view name) {
    bc::Lexer lexer(proc, input, name);
    const bool goesOn =
        bc::compile(lexer, program, [&](const bc::Function &statements) { return machine.run(statements); });
    dieIfUnreadable(proc, input, name);
    return goesOn;
  };
  for (const std::string_view path : paths) {
    Result<Reader> input = proc.openReader(path);
    if (!input) {
      proc.printError("File ", path, " is unavailable.\n");
      return 1;
    }
    if (!run(*input, path))
      return 0;
  }
  run(proc.in(), "(standard_in)");
  return 0;
}

} // namespace

extern constexpr Command bcCommand =
    makeCommand<runBc>({.name = "bc",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "Calculate with decimals of any size: run each FILE, then standard input.",
                        .options = kOptions,
                        .version = "1.07.1"});

} // namespace vshvm
