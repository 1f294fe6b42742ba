#include "text/format/printf.h"
#include "coreutils/common/arguments.h"

namespace vshvm {
namespace {

class Arguments final : public PrintfCaller {
public:
  Arguments(Process &proc, Args words) : proc_(proc), words_(words) {}
  std::string_view text(size_t index) override { return words_[index]; }
  void report(std::string_view message) override { proc_.warn(message); }

private:
  Process &proc_;
  Args words_;
};

int runPrintf(Process &proc, NoOptions &, Args words) {
  words = words.subspan(!words.empty() && words[0] == "--");
  requireOperands(proc, words, 1);
  Arguments arguments(proc, words.subspan(1));
  String text;
  const int status = PrintfFormat::cached(proc.cache(), words[0], PrintfDialect::Gnu, proc.usesUtf8())
                         ->print(text, arguments, words.size() - 1);
  proc.out().write(text);
  return status;
}

} // namespace

extern constexpr Command printfCommand = makeCommand<runPrintf>({.name = "printf",
                                                                 .usage = "FORMAT [ARGUMENT]...",
                                                                 .summary = "Write the arguments as FORMAT says.",
                                                                 .syntax = Syntax::Custom});

} // namespace vshvm
