// The pool comes before all that refers to it:
//
//   pool = count, text..., count, (which text, offset, size)...
//
// In what follows it, bytes that may be shared are 0 for the next of those pieces, or their size plus 1 and themselves.
#include "embed/snapshot_stream.h"

#include "text/strings.h"

#include <algorithm>
#include <numeric>

namespace vshvm {
namespace {

// Shorter text is inside its value, and a file copies a shorter chunk.
constexpr size_t kLeastSharedText = 16, kLeastSharedChunk = 4096;

} // namespace

void SnapshotWriter::unshared(std::string_view value) {
  number(value.size() + 1);
  bytes.append(value);
}

void SnapshotWriter::sharedText(std::string_view value) {
  if (value.size() < kLeastSharedText)
    return unshared(value);
  number(0);
  pieces_.push_back(value);
}

void SnapshotWriter::sharedChunk(const Chunk &value) {
  if (value.size() < kLeastSharedChunk)
    return unshared(value.view());
  kept_.push_back(value);
  sharedText(value.view());
}

void SnapshotWriter::appendTo(SnapshotWriter &out) const {
  // Pieces that overlap in memory are parts of one text.
  std::vector<size_t> order(pieces_.size()), textOf(pieces_.size());
  std::iota(order.begin(), order.end(), 0);
  const std::less<const char *> isBefore;
  std::sort(order.begin(), order.end(),
            [&](size_t left, size_t right) { return isBefore(pieces_[left].data(), pieces_[right].data()); });
  std::vector<std::string_view> texts;
  for (const size_t index : order) {
    const std::string_view piece = pieces_[index];
    if (texts.empty() || !isBefore(piece.data(), texts.back().data() + texts.back().size()))
      texts.push_back(piece);
    std::string_view &text = texts.back();
    text = {text.data(), std::max<size_t>(text.size(), piece.data() - text.data() + piece.size())};
    textOf[index] = texts.size() - 1;
  }

  // In the order of first use, so that addresses leave no trace in the snapshot.
  std::vector<size_t> numberOf(texts.size(), kNotFound);
  constexpr size_t kLongestNumber = 10;
  size_t size = bytes.size() + 3 * kLongestNumber * (pieces_.size() + 1), written = 0;
  for (const std::string_view text : texts)
    size += kLongestNumber + text.size();
  out.bytes.reserve(out.bytes.size() + size);
  out.number(texts.size());
  for (const size_t text : textOf) {
    if (numberOf[text] == kNotFound) {
      numberOf[text] = written++;
      out.text(texts[text]);
    }
  }
  out.number(pieces_.size());
  for (size_t index = 0; index < pieces_.size(); ++index) {
    out.number(numberOf[textOf[index]]);
    out.number(pieces_[index].data() - texts[textOf[index]].data());
    out.number(pieces_[index].size());
  }
  out.bytes.append(bytes);
}

void SnapshotReader::readPool() {
  constexpr uint64_t kCopiesAllowed = 64;
  hasPool_ = true;
  copyBudget_ = kCopiesAllowed * rest_.size();
  for (size_t left = count(); left > 0; --left)
    pool_.push_back({text()});
  for (size_t left = count(); left > 0; --left) {
    const uint64_t index = number();
    require(index < pool_.size());
    PooledText &pooled = pool_[index];
    const size_t offset = number(pooled.bytes.size()), size = number(pooled.bytes.size() - offset);
    ++pooled.usesLeft;
    pieces_.push_back({static_cast<size_t>(index), offset, size});
  }
}

void SnapshotReader::countCopy(size_t size) {
  require(size <= copyBudget_);
  copyBudget_ -= size;
}

SnapshotReader::Shared SnapshotReader::takePiece() {
  require(piecesTaken_ < pieces_.size());
  const Place place = pieces_[piecesTaken_++];
  PooledText &pooled = pool_[place.text];
  if (!pooled.loaded)
    pooled.loaded = Chunk::copyOf(pooled.bytes);
  Shared shared{pooled.loaded.view().substr(place.offset, place.size), pooled.loaded};
  if (--pooled.usesLeft == 0)
    pooled.loaded = {};
  return shared;
}

// Format 1 has each copy in full, so those that are equal are found again.
SnapshotReader::Shared SnapshotReader::shareIfEqual(std::string_view bytes) {
  if (bytes.size() < kLeastSharedChunk)
    return {bytes};
  Chunk &earlier = byHash_[hashBytes(bytes)];
  if (earlier.view() != bytes)
    earlier = Chunk::copyOf(bytes);
  copyBudget_ += 2 * bytes.size();
  return {earlier.view(), earlier};
}

SnapshotReader::Shared SnapshotReader::shared() {
  if (!hasPool_)
    return shareIfEqual(text());
  const uint64_t mark = number();
  return mark == 0 ? takePiece() : Shared{take(mark - 1)};
}

} // namespace vshvm
