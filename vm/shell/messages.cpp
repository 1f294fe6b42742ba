// Error messages, a builtin's output, and tracing.
#include "text/quote.h"
#include "text/utf8.h"
#include "vm/shell/expansion.h"
#include "vm/shell/trace.h"

namespace vshvm {
namespace {

// "bash: LABEL: line 3: "
String messagePrefix(const Shell &shell, std::string_view label, int line) {
  const std::string_view source = shell.calls.source();
  const bool wasTyped = shell.isAtPrompt() && (source.empty() || source == "main");
  String prefix = concat(source.empty() || wasTyped ? *ValueText(shell.settings->name) : source, ':');
  if (!label.empty())
    append(prefix, ' ', label, ':');
  if (line > 0 && !wasTyped)
    append(prefix, shell.is(ShellOption::GnuErrorFormat) ? "" : " line ", line, ':');
  prefix += ' ';
  return prefix;
}

void appendTraceWord(String &out, const Value &word, bool utf8) {
  if (!word.isList())
    return appendTraceQuoted(out, *ValueText(word), utf8);
  const std::string_view prefix = word.list().items[0].view();
  out += prefix.substr(0, nameLength(prefix));
}

} // namespace

int Shell::reportAs(std::string_view command, Pieces parts, int atLine) {
  String message = messagePrefix(*this, "", atLine ? atLine : calls.line());
  if (!command.empty())
    append(message, command, ": ");
  appendPieces(message, parts);
  proc.printError(message, '\n');
  return 1;
}

void Shell::reportSyntaxError(std::string_view label, std::string_view message, int atLine) {
  if (isAtPrompt())
    message = message.substr(0, message.find('\n'));
  for (const std::string_view each : split(message, '\n'))
    if (!each.empty())
      proc.printError(messagePrefix(*this, label, atLine), each, '\n');
}

int Shell::write(std::string_view bytes) {
  if (bytes.empty())
    return 0;
  OpenFile *output = proc.descriptor(kStdout);
  const Error error = output ? output->write(proc, bytes) : Error(EBADF);
  proc.work(bytes.size() / Meter::kBytesPerWork);
  return error ? reportWriteError(error) : 0;
}

// SIGPIPE is caught for the sake of an EXIT trap, and then ends the shell as silently as if it were not.
int Shell::reportWriteError(Error error) {
  const bool isEnding = traps.pendingFatalSignals() & signalBit(kSigPipe);
  return isEnding ? 1 : warn("write error: ", error.message());
}

void trace(Shell &shell, std::string_view text) {
  const String prompt = expandPromptQuietly(shell, slots::kTracePrompt);
  const String first = prompt.substr(0, prompt.empty() ? 0 : decodeCharacter(prompt, 0, shell.utf8).length);
  String repeated;
  for (uint32_t level = 0; level < shell.traceLevel; ++level)
    repeated += first;
  const int64_t chosen = parseInteger(shell.variables.textOf(slots::kTraceDescriptor)).value_or(kStderr);
  OpenFile *file = chosen < kDescriptorLimit ? shell.proc.descriptor(static_cast<int>(chosen)) : nullptr;
  if (!file)
    file = shell.proc.descriptor(kStderr);
  if (file)
    file->write(shell.proc, concat(repeated, prompt, text, '\n'));
}

void traceWords(Shell &shell, std::span<const Value> words) {
  // An array that is an argument of `declare` is traced first, as an assignment.
  for (const Value &word : words)
    if (word.isList())
      trace(shell, describeCompound(word, appendSingleQuoted));
  String text;
  for (const Value &word : words) {
    if (&word != words.data())
      text += ' ';
    appendTraceWord(text, word, shell.utf8);
  }
  trace(shell, text);
}

void traceAssignment(Shell &shell, std::string_view target, bool appends, const Value &value) {
  if (!shell.is(ShellOption::XTrace))
    return;
  String text = concat(target, appends ? "+=" : "=");
  if (!value.isEmpty())
    appendTraceWord(text, value, shell.utf8);
  trace(shell, text);
}

} // namespace vshvm
