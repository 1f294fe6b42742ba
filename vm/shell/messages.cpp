// Error messages, tracing, and the call stack that they draw on.
#include "text/quote.h"
#include "text/utf8.h"
#include "vm/shell/frame.h"

namespace vshvm {
namespace {

void appendTraceWord(String &out, const Value &word, bool utf8) {
  if (!word.isList())
    return appendTraceQuoted(out, *ValueText(word), utf8);
  const std::string_view prefix = word.list().items[0].view();
  out += prefix.substr(0, nameLength(prefix));
}

} // namespace

int Shell::line() const { return frame_ ? frame_->line() : startLine_; }

std::string_view Shell::currentCommand() const {
  return commandInTrap_.data() ? commandInTrap_ : frame_ ? frame_->command() : "";
}

std::string_view Shell::currentSource() const {
  if (call_)
    return call_->source.view();
  return inheritedCalls_ ? inheritedCalls_->innermostFirst[0].source.view() : settings->scriptFile.view();
}

Vector<CallSite> Shell::callSites(size_t most) const {
  Vector<CallSite> sites;
  for (const Call *call = call_; call; call = call->caller) {
    if (sites.size() == most)
      return sites;
    sites.push_back({call->name, call->source, call->site ? call->site->line() : 0});
    if (call->isFile && call->arguments.empty())
      sites.back().arguments = Vector<Value>{call->source};
    else if (is(ShellOption::ExtDebug))
      sites.back().arguments.emplace(call->arguments.begin(), call->arguments.end());
    chargeWork(16);
  }
  if (inheritedCalls_)
    sites.insert(sites.end(), inheritedCalls_->innermostFirst.begin(), inheritedCalls_->innermostFirst.end());
  else if (!settings->scriptFile.isUnset())
    sites.push_back({Value("main"), settings->scriptFile, 0});
  return sites;
}

String Shell::messagePrefix(std::string_view label, int atLine) const {
  const std::string_view source = currentSource();
  String prefix =
      concat(source.empty() || (isAtPrompt() && source == "main") ? *ValueText(settings->name) : source, ':');
  if (!label.empty())
    append(prefix, ' ', label, ':');
  if (atLine > 0 && !(isAtPrompt() && (source.empty() || source == "main")))
    append(prefix, is(ShellOption::GnuErrorFormat) ? "" : " line ", atLine, ':');
  return prefix += ' ';
}

int Shell::report(std::string_view command, Pieces parts, int atLine) {
  String message = messagePrefix("", atLine ? atLine : line());
  if (!command.empty())
    append(message, command, ": ");
  appendPieces(message, parts);
  proc.printError(message, '\n');
  return 1;
}

void Shell::reportSyntaxError(std::string_view label, std::string_view message, int atLine) {
  for (const std::string_view each : split(isAtPrompt() ? message.substr(0, message.find('\n')) : message, '\n'))
    if (!each.empty())
      proc.printError(messagePrefix(label, atLine), each, '\n');
}

int Shell::write(std::string_view bytes) {
  OpenFile *output = proc.descriptor(kStdout);
  const Error error = bytes.empty() ? Error() : output ? output->write(proc, bytes) : Error(EBADF);
  proc.work(bytes.size() / Meter::kBytesPerWork);
  return error ? reportWriteError(error) : 0;
}

// SIGPIPE is caught for the sake of an EXIT trap, and then ends the shell as silently as if it were not.
int Shell::reportWriteError(Error error) {
  const bool isEnding = proc.pendingSignals & ~trappedSignals() & signalBit(kSigPipe);
  return isEnding ? 1 : warn("write error: ", error.message());
}

void Shell::trace(std::string_view text) {
  String line;
  {
    // What the prompt runs is not traced, and leaves no status behind.
    const Override quiet(options, options);
    const Override savedStatus(status, status), savedSimple(simpleStatus, simpleStatus),
        savedSubstitution(substitutionStatus_, substitutionStatus_);
    options.set(ShellOption::XTrace, false);
    line = expandPrompt(textOf(slots::kTracePrompt));
  }
  const String first = line.substr(0, line.empty() ? 0 : decodeCharacter(line, 0, utf8).length);
  String repeated;
  for (uint32_t level = 0; level < traceLevel; ++level)
    repeated += first;
  const int64_t chosen = parseInteger(textOf(slots::kTraceDescriptor)).value_or(kStderr);
  OpenFile *file = chosen < kDescriptorLimit ? proc.descriptor(static_cast<int>(chosen)) : nullptr;
  if ((file = file ? file : proc.descriptor(kStderr)))
    file->write(proc, concat(repeated, line, text, '\n'));
}

void Shell::traceWords(std::span<const Value> words) {
  // An array that is an argument of `declare` is traced first, as an assignment.
  for (const Value &word : words)
    if (word.isList())
      trace(describeCompound(word, appendSingleQuoted));
  String text;
  for (const Value &word : words)
    appendTraceWord(text.append(&word != words.data(), ' '), word, utf8);
  trace(text);
}

void Shell::traceAssignment(std::string_view target, bool appends, const Value &value) {
  if (!is(ShellOption::XTrace))
    return;
  String text = concat(target, appends ? "+=" : "=");
  if (!value.isEmpty())
    appendTraceWord(text, value, utf8);
  trace(text);
}

} // namespace vshvm
