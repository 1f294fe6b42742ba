#include "builtins/arguments.h"
#include "text/escapes.h"

namespace vshvm {
namespace {

// A word is options only if all its letters are, and `--` is just text.
int runEcho(Shell &shell, Words words) {
  bool endsLine = true, readsEscapes = shell.is(ShellOption::XpgEcho);
  for (; !words.empty() && !(readsEscapes && shell.is(ShellOption::Posix)); words = words.subspan(1)) {
    const std::string_view word = words[0].view();
    if (word.size() < 2 || word[0] != '-' || word.find_first_not_of("neE", 1) != kNotFound)
      break;
    for (const char letter : word.substr(1)) {
      if (letter == 'n')
        endsLine = false;
      else
        readsEscapes = letter == 'e';
    }
  }
  String &line = shell.scratch;
  line.clear();
  for (Value &word : words) {
    if (&word != words.data())
      line += ' ';
    if (word.isInteger()) {
      word.appendTo(line);
    } else if (!readsEscapes) {
      line += word.text();
    } else if (!appendUnescaped(line, word.text(), EscapeDialect::BashEcho, shell.utf8)) {
      endsLine = false;
      break;
    }
  }
  if (endsLine)
    line += '\n';
  const int status = shell.write(line);
  shell.trimScratch();
  return status;
}

} // namespace

extern constexpr Builtin echoBuiltin{"echo", runEcho, "echo [-neE] [arg ...]",
                                     "Print the arguments. -n leaves out the newline, and -e reads backslash escapes."};

} // namespace vshvm
