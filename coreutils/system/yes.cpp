#include "vm/kernel/command.h"

namespace vshvm {
namespace {

int runYes(Process &proc, NoOptions &, Args words) {
  String text = words.empty() ? "y " : "";
  for (const std::string_view word : words)
    append(text, word, ' ');
  text.back() = '\n';
  // Most readers want little, so the block starts small and doubles.
  Chunk lines = Chunk::copyOf(text);
  OpenFile *out = proc.descriptor(kStdout);
  Error error(out ? 0 : EBADF);
  while (!error) {
    if (lines.size() <= kChunkSize / 2) {
      do
        text += text;
      while (text.size() < 256);
      lines = Chunk::copyOf(text);
    }
    error = out->writeChunk(proc, lines);
    proc.work(Meter::kWorkPerSlice / 4 + lines.size() / Meter::kBytesPerWork);
  }
  return proc.warn("standard output: ", error.message());
}

} // namespace

extern constexpr Command yesCommand = makeCommand<runYes>(
    {.name = "yes", .usage = "[WORD]...", .summary = "Write a line of the words, or y, without end."});

} // namespace vshvm
