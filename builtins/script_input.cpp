#include "builtins/script_input.h"

#include "builtins/unbuffered_input.h"
#include "text/scan.h"

namespace vshvm {
namespace {

// False at the end of the input.
bool readMore(Process &proc, OpenFile &input, Chunk &text) {
  Result<Chunk> more = readAtHand(proc, input);
  if (!more || more->empty())
    return false;
  if (text.empty())
    text = std::move(*more);
  else
    text.append(more->view());
  return true;
}

// Each try parses a command from its start, so a long one takes in what is at hand until it has doubled.
void readAhead(Process &proc, OpenFile &input, Chunk &text) {
  const size_t wanted = 2 * text.size();
  proc.yield();
  while (text.size() < wanted && !input.readBlocker(proc) && readMore(proc, input, text))
    proc.yield();
}

// Leaves the rest in the input. Empty at the end.
Chunk readCommand(Shell &shell, OpenFile &input) {
  Chunk text;
  for (int tries = 0; readMore(shell.proc, input, text); ++tries) {
    if (tries > 1)
      readAhead(shell.proc, input, text);
    const std::string_view lines = text.view().substr(0, text.view().rfind('\n') + 1);
    if (lines.empty())
      continue;
    if (const std::optional<size_t> length = completeCommandLength(lines, shell.parseSettings())) {
      if (*length < text.size())
        input.unread(text.slice(*length));
      return text.slice(0, *length);
    }
  }
  return text;
}

} // namespace

void runStandardInput(Shell &shell) {
  int lines = 0;
  while (shell.unwind == Unwind::None && !shell.hitSyntaxError) {
    const Ref<OpenFile> input = Ref<OpenFile>::share(shell.proc.descriptor(kStdin)); // `exec <file` changes it.
    const Chunk command = input ? readCommand(shell, *input) : Chunk();
    if (command.empty())
      return;
    shell.runSource({.text = command.view(), .lineOffset = lines});
    lines += static_cast<int>(countByte(command.view(), '\n'));
  }
}

} // namespace vshvm
