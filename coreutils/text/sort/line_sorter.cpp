#include "coreutils/text/sort/line_sorter.h"

#include "coreutils/common/lines.h"

namespace vshvm {
namespace {

constexpr size_t kLinesBeforeCounting = 256;
constexpr size_t kLinesBeforeGivingUp = 32768;

// Inline, since the lines that repeat are mostly short. Both need padding after the text.
uint64_t wordAt(std::string_view text, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, text.data() + offset, sizeof word);
  const size_t excess = 8 * (sizeof word - std::min(text.size() - offset, sizeof word));
  return excess == 64 ? 0 : __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word << excess : word >> excess;
}

uint64_t hashOf(std::string_view text) {
  uint64_t hash = text.size();
  size_t offset = 0;
  do {
    hash = (hash ^ wordAt(text, offset)) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  } while ((offset += 8) < text.size());
  return hash * 0x9E3779B97F4A7C15 >> 32;
}

bool haveSameBytes(std::string_view left, std::string_view right) {
  if (left.size() != right.size())
    return false;
  for (size_t offset = 0; offset < left.size(); offset += 8)
    if (wordAt(left, offset) != wordAt(right, offset))
      return false;
  return true;
}

} // namespace

LineSorter::LineSorter(Process &proc, const SortOrder &order)
    : proc_(proc), order_(order), radix_(proc),
      countsRepeats_(order.keys.empty() || !order.isStable || order.isUnique) {}

char *LineSorter::store(size_t size) {
  if (size + RadixSorter::kPadding > static_cast<size_t>(freeEnd_ - free_)) [[unlikely]] {
    blocks_.push_back(Block::make(std::max(size + RadixSorter::kPadding, blocks_.size() < 3 ? 960 : kChunkSize)));
    free_ = blocks_.back()->data();
    freeEnd_ = blocks_.back()->end();
  }
  return std::exchange(free_, free_ + size);
}

void LineSorter::growTable() {
  // Hashing costs more than it saves once most lines are new.
  if (lines_.size() >= kLinesBeforeGivingUp && lines_.size() > lineCount_ / 2) {
    countsRepeats_ = false;
    table_ = {};
    return;
  }
  table_.assign(std::bit_ceil(8 * lines_.size()), 0);
  for (size_t i = 0; i < lines_.size(); ++i) {
    proc_.work(4);
    size_t place = hashOf(lines_[i].view());
    while (table_[place &= table_.size() - 1])
      ++place;
    table_[place] = static_cast<uint32_t>(i + 1);
  }
}

// If it returns false, the table expects the line to be added next.
bool LineSorter::countAgain(std::string_view line) {
  if (++lineCount_ <= kLinesBeforeCounting)
    return false;
  if (4 * lines_.size() > table_.size()) [[unlikely]] {
    if (growTable(); !countsRepeats_)
      return false;
  }
  const size_t mask = table_.size() - 1;
  size_t place = hashOf(line) & mask;
  // A few probes only, so that no choice of lines can make this slow. A line that is kept twice still sorts right.
  for (int probes = 0; probes < 8 && table_[place]; ++probes, place = (place + 1) & mask) {
    Line &known = lines_[table_[place] - 1];
    if (haveSameBytes(known.view(), line) && known.tag < UINT32_MAX) {
      ++known.tag;
      return true;
    }
  }
  table_[place] = static_cast<uint32_t>(lines_.size() + 1);
  return false;
}

void LineSorter::add(std::string_view line) {
  if (line.size() > UINT32_MAX || lines_.size() == UINT32_MAX - 1) [[unlikely]]
    Meter::exceed(Limit::Memory);
  lines_.push_back(
      {RadixSorter::firstWindow(line, order_.isReversed), line.data(), static_cast<uint32_t>(line.size()), 1});
}

void LineSorter::read(Reader &input) {
  lines_.reserve(32);
  while (const Chunk chunk = input.nextLines(order_.terminator)) {
    // Lines stay in the chunk that they came in, unless it is short or few of them will be kept.
    const bool keepsChunk = !countsRepeats_ && chunk.isWorthSharing();
    if (keepsChunk)
      blocks_.push_back(chunk.block());
    const char *paddedEnd = chunk.data() + chunk.size() - std::min(chunk.size(), RadixSorter::kPadding);
    size_t count = 0;
    forEachLine(chunk.view(), order_.terminator, [&](std::string_view line) {
      ++count;
      const auto copy = [&] {
        char *start = store(line.size());
        line = {start, copyBytes(start, line)};
      };
      const bool lacksPadding = line.end() >= paddedEnd;
      if (lacksPadding) [[unlikely]]
        copy();
      if (countsRepeats_ && countAgain(line)) {
        free_ -= lacksPadding ? line.size() : 0;
        return;
      }
      if (!keepsChunk && !lacksPadding)
        copy();
      add(line);
    });
    proc_.work(count);
  }
}

void LineSorter::sortByKeys() {
  // Each item turns into its key, which is stored after the item as it was.
  KeyEncoder encoder(order_.keys, order_.separator, order_.seed);
  struct Original {
    const char *data;
    uint32_t size;
  } __attribute__((packed));
  for (Line &line : lines_) {
    proc_.work(8 + line.size / 8);
    const std::string_view key = encoder.encode(line.view());
    if (key.size() > UINT32_MAX)
      Meter::exceed(Limit::Memory);
    const Original original{line.data, line.size};
    char *place = store(sizeof original + key.size());
    std::memcpy(place, &original, sizeof original);
    copyBytes(place + sizeof original, key);
    line = {RadixSorter::firstWindow(key, false), place + sizeof original, static_cast<uint32_t>(key.size()), line.tag};
  }
  radix_.sort(lines_, false);
  constexpr size_t kAhead = 16;
  for (size_t i = 0; i < lines_.size(); ++i) {
    proc_.work();
    Original original{};
    __builtin_prefetch(lines_[std::min(i + kAhead, lines_.size() - 1)].data - sizeof original);
    std::memcpy(&original, lines_[i].data - sizeof original, sizeof original);
    lines_[i].data = original.data;
    lines_[i].size = original.size;
  }
  if (order_.isStable || order_.isUnique)
    return;
  size_t fetched = 0;
  for (size_t start = 0, end = 1; start < lines_.size(); start = end++) {
    while (end < lines_.size() && lines_[end].window)
      ++end;
    if (end - start == 1)
      continue;
    for (size_t i = start; i < end; ++i) {
      proc_.work();
      for (fetched = std::max(fetched, i); fetched < std::min(i + kAhead, lines_.size()); ++fetched)
        __builtin_prefetch(lines_[fetched].data);
      lines_[i].window = RadixSorter::firstWindow(lines_[i].view(), order_.isReversed);
    }
    radix_.sort(std::span(lines_).subspan(start, end - start), order_.isReversed);
  }
}

void LineSorter::sort() {
  if (order_.keys.empty())
    radix_.sort(lines_, order_.isReversed);
  else
    sortByKeys();
}

void LineSorter::write(Writer &out) {
  constexpr size_t kAhead = 16;
  const char terminator = order_.terminator;
  for (size_t i = 0; i < lines_.size(); ++i) {
    const Line &ahead = lines_[std::min(i + kAhead, lines_.size() - 1)], &line = lines_[i];
    __builtin_prefetch(ahead.data);
    __builtin_prefetch(ahead.data + ahead.size);
    if (order_.isUnique && line.window)
      continue;
    for (uint32_t copies = order_.isUnique ? 1 : line.tag; copies > 0; --copies)
      writeLine(out, line.view(), terminator);
  }
}

} // namespace vshvm
