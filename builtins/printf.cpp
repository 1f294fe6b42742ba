#include "text/format/printf.h"

#include "builtins/arguments.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

constexpr int64_t kNow = -1, kShellStart = -2; // As arguments of %(...)T.

class Arguments final : public PrintfCaller {
public:
  Arguments(Shell &shell, Words words) : shell_(shell), words_(words) {}

  std::string_view text(size_t index) override { return words_[index].text(); }
  bool integer(size_t index, int64_t &value) override {
    value = words_[index].integer();
    return words_[index].isInteger();
  }
  void report(std::string_view message) override { shell_.warn(message); }
  void appendTime(String &out, std::string_view format, int64_t instant) override {
    if (instant == kNow)
      instant = shell_.proc.now() / kSecond;
    else if (instant == kShellStart)
      instant = shell_.proc.startTime / kSecond;
    out += formatLocalTime(shell_, format, instant);
  }
  bool assign(std::string_view name, int64_t value) override {
    return isName(name) && shell_.variables.assignNamed(name, Value(value));
  }

private:
  Shell &shell_;
  Words words_;
};

int runPrintf(Shell &shell, const Flags &flags, Words words) {
  const std::optional<std::string_view> name = flags.argument('v');
  const std::optional<Target> target = name ? shell.variables.parseTarget(*name) : std::nullopt;
  if (name && !target) {
    invalidName(shell, *name);
    return kUsageStatus;
  }
  if (words.empty())
    return printUsage(shell);
  LastCompiled &last = shell.lastFormat;
  if (!last.matches(words[0], shell.utf8))
    last = {PrintfFormat::cached(shell.proc.cache(), words[0].text(), PrintfDialect::Bash, shell.utf8), words[0],
            shell.utf8};
  Arguments arguments(shell, words.subspan(1));
  String &out = shell.scratch;
  out.clear();
  const int status = static_cast<const PrintfFormat &>(*last.compiled).print(out, arguments, words.size() - 1);
  const bool failed = target ? !shell.variables.assign(*target, Value(out.c_str())) : shell.write(out);
  shell.trimScratch();
  return failed ? 1 : status;
}

} // namespace

extern constexpr Builtin printfBuiltin{"printf", withFlags<"v:", runPrintf>, "printf [-v var] format [arguments]",
                                       "Print the arguments by a format, or store the result in VAR."};

} // namespace vshvm
