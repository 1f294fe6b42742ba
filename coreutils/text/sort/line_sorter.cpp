#include "coreutils/text/sort/line_sorter.h"

#include "base/switches.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "text/utf8.h"
#include "vm/kernel/kernel.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr size_t kLinesBeforeCounting = 256;
constexpr size_t kLinesBeforeGivingUp = 32768;

constexpr size_t kLongestShortLine = 15;
constexpr int kMostProbes = 8; // So that no choice of lines makes counting slow. A line kept twice still sorts right.

uint64_t wordAt(const void *bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? word : __builtin_bswap64(word);
}

void writeCopies(Writer &out, std::string_view line, char terminator, size_t count) {
  const size_t each = line.size() + 1, batch = std::max<size_t>(4096 / each, 1);
  for (; count > 0; count -= std::min(count, batch)) {
    const size_t size = std::min(count, batch) * each;
    char *start = out.reserve(size);
    *copyBytes(start, line) = terminator;
    for (size_t done = each; done < size; done *= 2)
      std::memcpy(start + done, start, std::min(done, size - done));
    out.commit(start + size);
  }
}

// With keys, each item turns into its key, which is stored after the item as it was.
struct Original {
  const char *data;
  uint32_t size;
} __attribute__((packed));

size_t workOfEncoding(const SortItem &line) { return 8 + line.size / 8; }

void turnIntoKey(SortItem &line, std::string_view key, char *place) {
  const Original original{line.data, line.size};
  std::memcpy(place, &original, sizeof original);
  copyBytes(place + sizeof original, key);
  line = {RadixSorter::firstWindow(key, false), place + sizeof original, static_cast<uint32_t>(key.size()), line.tag};
}

// Encodes keys as a side job. It leaves the rest at a long line, or when it has used its room or its time.
struct KeyBatch {
  static constexpr size_t kLongestLine = 4096, kMostWork = size_t{1} << 18;

  void run() {
    try {
      KeyEncoder encoder(order->keys, order->separator, order->seed);
      for (; !lines.empty() && lines[0].size <= kLongestLine && work < kMostWork; lines = lines.subspan(1)) {
        const std::string_view key = encoder.encode(lines[0].view());
        if (sizeof(Original) + key.size() > room.size())
          return;
        work += workOfEncoding(lines[0]);
        turnIntoKey(lines[0], key, room.data());
        room = room.subspan(sizeof(Original) + key.size());
      }
    } catch (const LimitExceeded &) { // The host has no memory, which the owner will find too.
      return;
    }
  }

  const SortOrder *order = nullptr;
  std::span<SortItem> lines;
  std::span<char> room;
  size_t work = 0;
};

} // namespace

inline LineSorter::Fingerprint LineSorter::Fingerprint::of(std::string_view paddedLine) {
  if (paddedLine.size() > kLongestShortLine)
    return {hashBytes(paddedLine), UINT64_MAX};
  // Masks from a table, since a branch on the length would be unpredictable.
  static constexpr unsigned char kMasks[32] = {255, 255, 255, 255, 255, 255, 255, 255,
                                               255, 255, 255, 255, 255, 255, 255};
  const unsigned char *mask = kMasks + kLongestShortLine - paddedLine.size();
  return {wordAt(paddedLine.data()) & wordAt(mask),
          (wordAt(paddedLine.data() + 8) & wordAt(mask + 8)) | uint64_t{paddedLine.size()} << 56};
}

inline size_t LineSorter::Fingerprint::hash() const {
  const uint64_t mixed = low * 0x9E3779B97F4A7C15 + high * 0xC2B2AE3D27D4EB4F;
  return (mixed ^ mixed >> 32) * 0x9E3779B97F4A7C15 >> 32;
}

LineSorter::LineSorter(Process &proc, const SortOrder &order)
    : proc_(proc), order_(order), radix_(proc),
      countsRepeats_(order.keys.empty() || !order.isStable || order.isUnique) {}

void LineSorter::addBlock(size_t size) {
  constexpr size_t kSmall = 960, kLarge = size_t{16} << 20;
  const size_t usual = blocks_.size() < 3 ? kSmall : storedSize_ < 8 * kChunkSize ? kChunkSize : kLarge;
  const size_t spare = static_cast<size_t>(proc_.meter().memoryLimit - proc_.meter().memoryUsed) / 8;
  Block &block = *blocks_.emplace_back(Block::make(std::max(size + RadixSorter::kPadding, std::min(usual, spare))));
  storedSize_ += block.capacity();
  free_ = block.data();
  freeEnd_ = block.end();
}

inline char *LineSorter::store(size_t size) {
  if (size + RadixSorter::kPadding > static_cast<size_t>(freeEnd_ - free_)) [[unlikely]]
    addBlock(size);
  return std::exchange(free_, free_ + size);
}

void LineSorter::stopCounting() {
  countsRepeats_ = false;
  proc_.work(table_.size());
  for (const Slot &slot : std::exchange(table_, {}))
    if (slot.count > 0)
      lines_[slot.line].tag = slot.count;
}

void LineSorter::growTable() {
  // Hashing costs more than it saves once most lines are new.
  const size_t distinct = lines_.size();
  if (distinct >= kLinesBeforeGivingUp ? distinct > lineCount_ / 2 : distinct > 2048 && distinct + 8 > lineCount_)
    return stopCounting();
  for (const Slot &slot : std::exchange(table_, Vector<Slot>(std::max<size_t>(2 * table_.size(), 256)))) {
    proc_.work(2);
    size_t place = slot.fingerprint.hash();
    for (; slot.count > 0 && table_[place &= table_.size() - 1].count > 0; ++place)
      proc_.work();
    if (slot.count > 0)
      table_[place] = slot;
  }
}

// If it returns false, the table expects the line to be added next.
inline bool LineSorter::countAgain(std::string_view line) {
  if (++lineCount_ <= kLinesBeforeCounting)
    return false;
  if (4 * slotsInUse_ >= table_.size()) [[unlikely]] {
    if (growTable(); !countsRepeats_)
      return false;
  }
  const Fingerprint print = Fingerprint::of(line);
  size_t place = print.hash();
  for (int probes = 0; probes < kMostProbes; ++probes, ++place) {
    Slot &slot = table_[place & (table_.size() - 1)];
    if (slot.count == 0) {
      slot = {print, static_cast<uint32_t>(lines_.size()), 1};
      ++slotsInUse_;
      break;
    }
    if (slot.fingerprint.low == print.low && slot.fingerprint.high == print.high && slot.count < UINT32_MAX &&
        (line.size() <= kLongestShortLine || line == lines_[slot.line].view())) {
      ++slot.count;
      return true;
    }
  }
  return false;
}

inline void LineSorter::add(std::string_view line) {
  if (line.size() > UINT32_MAX || lines_.size() == UINT32_MAX - 1) [[unlikely]]
    Meter::exceed(Limit::Memory);
  Line &added = lines_.emplace_back();
  added.window = RadixSorter::firstWindow(line, order_.isReversed);
  added.size = static_cast<uint32_t>(line.size());
  added.tag = 1;
  char *copy = store(line.size());
  copyBytes(copy, line);
  added.data = copy;
}

void LineSorter::read(Reader &input) {
  lines_.reserve(32);
  uint64_t unread = remainingSize(input).value_or(0);
  String padded;
  while (const Chunk chunk = input.nextLines(order_.terminator)) {
    const char *paddedEnd = chunk.data() + chunk.size() - std::min(chunk.size(), RadixSorter::kPadding);
    size_t count = 0;
    forEachLine(chunk.view(), order_.terminator, [&](std::string_view line) {
      ++count;
      if (line.end() >= paddedEnd) [[unlikely]]
        line = std::string_view(padded.assign(line).append(RadixSorter::kPadding, '\0')).substr(0, line.size());
      if (!countsRepeats_ || !countAgain(line))
        add(line);
    });
    proc_.work(count);
    unread -= std::min<uint64_t>(unread, chunk.size());
    // Growing once to about the right size saves copying, when the memory can be spared.
    if (!countsRepeats_ && chunk.size() >= kChunkSize / 2 && lines_.capacity() - lines_.size() < 2 * count) {
      const uint64_t expected = lines_.size() + (unread / chunk.size() + 1) * count * 9 / 8;
      const uint64_t affordable = (proc_.meter().memoryLimit - proc_.meter().memoryUsed) / sizeof(Line) / 4;
      if (expected > 2 * lines_.size() && expected < affordable)
        lines_.reserve(expected);
    }
  }
}

// Returns how many bytes it has stored.
size_t LineSorter::encodeKeys(std::span<Line> lines) {
  KeyEncoder encoder(order_.keys, order_.separator, order_.seed);
  size_t stored = 0;
  for (Line &line : lines) {
    proc_.work(workOfEncoding(line));
    const std::string_view key = encoder.encode(line.view());
    if (key.size() > UINT32_MAX)
      Meter::exceed(Limit::Memory);
    turnIntoKey(line, key, store(sizeof(Original) + key.size()));
    stored += sizeof(Original) + key.size();
  }
  return stored;
}

// The first of each round shows how much room the others will need.
void LineSorter::encodeKeysInBatches() {
  constexpr size_t kBatchesInRound = 15, kMostRoom = 4 * kChunkSize;
  std::span<Line> rest = lines_;
  const auto nextLines = [&] {
    const std::span<Line> lines = rest.first(std::min(rest.size(), bufferSize(4096)));
    rest = rest.subspan(lines.size());
    return lines;
  };
  while (!rest.empty()) {
    const size_t room = std::min(encodeKeys(nextLines()) * 17 / 16, kMostRoom);
    SideJob<KeyBatch> batches[kBatchesInRound];
    for (SideJob<KeyBatch> &batch : batches) {
      batch.order = &order_;
      if (batch.lines = nextLines(); batch.lines.empty())
        break;
      batch.room = {store(room), room};
      batch.start(proc_.kernel().helpers());
    }
    for (SideJob<KeyBatch> &batch : batches) {
      batch.finish();
      proc_.work(batch.work);
      encodeKeys(batch.lines);
    }
  }
}

void LineSorter::sortByKeys() {
  constexpr size_t kFewKeys = 4;
  if (RadixSorter::isWorthSideJobs(lines_.size()) && order_.keys.size() <= kFewKeys)
    encodeKeysInBatches();
  else
    encodeKeys(lines_);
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
  stopCounting();
  if (order_.keys.empty())
    radix_.sort(lines_, order_.isReversed);
  else
    sortByKeys();
}

void LineSorter::writeAnnotated(Writer &out) {
  for (const Line &line : lines_) {
    String text(line.view());
    std::replace(text.begin(), text.end(), '\t', '>');
    const auto mark = [&](std::string_view part) {
      const size_t start = part.data() - line.data;
      out.fill(' ', displayWidth(std::string_view(text).substr(0, start)));
      out.fill('_', displayWidth(std::string_view(text).substr(start, part.size())));
      out.write(part.empty() ? "^ no match for key\n" : "\n");
    };
    for (uint32_t copies = order_.isUnique ? !line.window : line.tag; copies > 0; --copies) {
      out.writeLine(text);
      for (const SortKey &key : order_.keys)
        mark(key.significantPartIn(line.view(), order_.separator));
      if (order_.keys.empty() || !(order_.isStable || order_.isUnique))
        mark(line.view());
    }
  }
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
    writeLine(out, line.view(), terminator);
    if (line.tag > 1 && !order_.isUnique)
      writeCopies(out, line.view(), terminator, line.tag - 1);
  }
}

} // namespace vshvm
