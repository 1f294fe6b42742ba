#include "coreutils/text/ends.h"

#include "coreutils/common/sizes.h"
#include "text/scan.h"

namespace vshvm {
namespace {

// Going back from the end of `text`, takes `wanted` units or as many as there are, and returns where they start.
size_t stepBack(std::string_view text, uint64_t &wanted, const EndOptions &options, bool endsInput) {
  if (options.countsBytes) {
    const size_t taken = std::min<uint64_t>(wanted, text.size());
    wanted -= taken;
    return text.size() - taken;
  }
  if (wanted == 0)
    return text.size();
  text.remove_suffix(endsInput && text.ends_with(options.terminator));
  if (const size_t held = wanted > 64 ? countByte(text, options.terminator) : SIZE_MAX; held < wanted) {
    wanted -= held;
    return 0;
  }
  for (size_t end = 0; (end = findLastByte(text, options.terminator)) != kNotFound; text = text.substr(0, end))
    if (--wanted == 0)
      return end + 1;
  return 0;
}

// How far ahead the tail starts in a file, which is read from the back.
uint64_t findTail(Reader &input, const EndOptions &options, uint64_t size) {
  if (options.countsBytes)
    return size - std::min(size, options.count);
  const uint64_t origin = *input.file()->seek(0, Whence::Current);
  const auto seekTo = [&](uint64_t offset) {
    input.giveBack();
    return static_cast<bool>(input.file()->seek(static_cast<int64_t>(origin + offset), Whence::Start));
  };
  uint64_t start = size;
  for (uint64_t wanted = options.count; wanted > 0 && start > 0;) {
    const uint64_t length = std::min<uint64_t>(start, kChunkSize);
    seekTo(start - length);
    start -= length - stepBack(input.read(length).view(), wanted, options, start == size);
  }
  seekTo(0);
  return start;
}

void splitStream(Reader &input, const EndOptions &options, Writer *front, Writer *tail) {
  struct Held {
    Chunk bytes;
    size_t units;
  };
  Vector<Held> queue;
  size_t oldest = 0;
  uint64_t units = 0;
  while (Chunk chunk = input.next()) {
    if (front && front->error())
      return;
    const size_t size = options.countsBytes ? chunk.size() : countByte(chunk.view(), options.terminator);
    queue.push_back({std::move(chunk), size});
    for (units += size; units - queue[oldest].units > options.count; ++oldest) {
      units -= queue[oldest].units;
      if (const Chunk passed = std::move(queue[oldest].bytes); front)
        front->write(passed);
    }
    if (oldest > queue.size() / 2)
      queue.erase(queue.begin(), queue.begin() + static_cast<ptrdiff_t>(std::exchange(oldest, 0)));
  }
  size_t first = queue.size(), offset = 0;
  for (uint64_t wanted = options.count; wanted > 0 && first > oldest; --first)
    offset = stepBack(queue[first - 1].bytes.view(), wanted, options, first == queue.size());
  for (size_t i = oldest; i < queue.size(); ++i) {
    const Chunk &bytes = queue[i].bytes;
    const size_t cut = i < first ? bytes.size() : i == first ? offset : 0;
    if (front)
      front->write(bytes.slice(0, cut));
    if (tail)
      tail->write(bytes.slice(cut));
  }
}

} // namespace

void EndOptions::setCount(Process &proc, std::string_view text, bool inBytes, char invertingSign) {
  countsBytes = inBytes;
  isInverted = text.starts_with(invertingSign);
  text.remove_prefix(text.starts_with('-'));
  count =
      parseCountOrDie(proc, text, inBytes ? "invalid number of bytes" : "invalid number of lines", {}, kSizeSuffixes);
}

void writeHeader(Writer &out, std::string_view name, bool &isFirst) {
  out.print(std::exchange(isFirst, false) ? "" : "\n", "==> ", displayedName(name), " <==\n");
}

void splitOffTail(Reader &input, const EndOptions &options, Writer *front, Writer *tail) {
  const std::optional<uint64_t> size = remainingSize(input);
  if (!size)
    return splitStream(input, options, front, tail);
  const uint64_t start = findTail(input, options, *size);
  if (front)
    copyInput(input, *front, start);
  else
    skipInput(input, start);
  if (tail)
    copyInput(input, *tail, *size - start);
}

} // namespace vshvm
