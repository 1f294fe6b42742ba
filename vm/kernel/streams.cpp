#include "vm/kernel/streams.h"

#include "base/switches.h"
#include "text/scan.h"
#include "vm/kernel/process.h"

#include <algorithm>

namespace vshvm {
namespace {

// Most commands write a line or two, so a writer's buffer starts small.
constexpr size_t kFirstBuffer = 1000;

// With tiny buffers. Only the end of a long chunk is cut up, so that the tests of huge inputs end in time.
std::string_view firstPiece(std::string_view bytes) {
  constexpr size_t kMostCutUp = 1024;
  return bytes.substr(0, bytes.size() > kMostCutUp ? bytes.size() - kMostCutUp : bufferSize(kChunkSize));
}

// Scripts can tell when output is flushed, as with C's streams, so tiny buffers change only the size of each write.
Error writeInPieces(Process &proc, OpenFile &file, std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view piece = firstPiece(bytes);
    if (const Error error = file.write(proc, piece))
      return error;
    bytes.remove_prefix(piece.size());
  }
  return {};
}

} // namespace

Reader::~Reader() {
  if ((pending_ || withheld_) && file_ && (readsExactly_ || file_->seek(0, Whence::Current)))
    giveBack();
}

Reader &Reader::operator=(Reader &&other) noexcept {
  if (this != &other) {
    this->~Reader();
    new (this) Reader(std::move(other));
  }
  return *this;
}

void Reader::giveBack() noexcept {
  if (withheld_ && file_)
    file_->unread(std::move(withheld_));
  if (pending_ && file_)
    file_->unread(std::move(pending_));
}

Chunk Reader::fetch() {
  readsExactly_ = false;
  if (!switches.hasTinyBuffers) [[likely]]
    return readFile();
  if (!withheld_)
    withheld_ = readFile();
  if (!withheld_)
    return {};
  Chunk piece = Chunk::copyOf(firstPiece(withheld_.view()));
  withheld_.removePrefix(piece.size());
  return piece;
}

Chunk Reader::readFile() {
  if (!file_) {
    error_ = Error(EBADF);
    return {};
  }
  if (file_->readBlocker(*proc_))
    proc_->out_.flush();
  Result<Chunk> chunk = file_->read(*proc_);
  if (!chunk)
    error_ = chunk.error();
  proc_->work(1 + chunk->size() / Meter::kBytesPerWork);
  return std::move(*chunk);
}

Chunk Reader::next() { return pending_ ? std::move(pending_) : fetch(); }

Chunk Reader::nextLines(char terminator) {
  Chunk lines = next();
  const size_t last = findLastByte(lines.view(), terminator);
  if (last != kNotFound) {
    pending_ = lines.slice(last + 1);
    lines.removeSuffix(pending_.size());
    return lines;
  }
  // Only the line that spans chunks is copied.
  while (lines && !atEnd()) {
    const size_t end = pending_.view().find(terminator);
    const std::string_view part = pending_.view().substr(0, end == kNotFound ? end : end + 1);
    lines.append(part);
    pending_.removePrefix(part.size());
    if (end != kNotFound)
      break;
  }
  return lines;
}

bool Reader::readSplitLine(std::string_view &line, char terminator) {
  splitLine_ = std::move(pending_);
  for (pending_ = fetch(); pending_; pending_ = fetch()) {
    const size_t end = pending_.view().find(terminator);
    line = pending_.view().substr(0, end);
    if (splitLine_ || end == kNotFound) {
      splitLine_.append(line);
      line = splitLine_.view();
    }
    if (end != kNotFound) {
      pending_.removePrefix(end + 1);
      unterminated_ = false;
      return true;
    }
  }
  line = splitLine_.view();
  unterminated_ = unterminated_ || !line.empty();
  return !line.empty();
}

Chunk Reader::readAll() {
  Chunk all = next();
  Chunk more = all ? fetch() : Chunk();
  if (!more)
    return all;
  if (const Result<uint64_t> offset = file_->seek(0, Whence::Current)) {
    const uint64_t size = file_->stat().size;
    all = Chunk::copyOf(all.view(), all.size() + more.size() + (size - std::min(size, *offset)));
  }
  for (; more; more = fetch())
    all.append(more.view());
  return all;
}

Chunk Reader::read(size_t size) {
  Chunk bytes;
  while (bytes.size() < size && !atEnd()) {
    Chunk part = pending_.slice(0, size - bytes.size());
    pending_.removePrefix(part.size());
    if (bytes)
      bytes.append(part.view());
    else
      bytes = std::move(part);
  }
  readsExactly_ = true;
  return bytes;
}

void Reader::unread(Chunk bytes) {
  if (bytes.block() == pending_.block() && bytes.data() + bytes.size() == pending_.data())
    bytes = Chunk(bytes.block(), {bytes.data(), bytes.size() + pending_.size()});
  else
    bytes.append(pending_.view());
  pending_ = std::move(bytes);
}

Writer &Writer::operator=(Writer &&other) noexcept {
  cursor_ = std::exchange(other.cursor_, nullptr);
  end_ = std::exchange(other.end_, nullptr);
  buffer_ = std::move(other.buffer_);
  proc_ = std::exchange(other.proc_, nullptr);
  file_ = std::move(other.file_);
  error_ = other.error_;
  return *this;
}

void Writer::send(const Chunk &bytes) {
  if (!error_ && !file_)
    error_ = Error(EBADF);
  if (!error_)
    error_ = switches.hasTinyBuffers ? writeInPieces(*proc_, *file_, bytes.view()) : file_->writeChunk(*proc_, bytes);
  proc_->work(1 + bytes.size() / Meter::kBytesPerWork);
}

Error Writer::flush() {
  if (!buffer_ || cursor_ == buffer_->data())
    return error_;
  const std::string_view bytes = textBetween(buffer_->data(), cursor_);
  cursor_ = end_ = nullptr;
  const Chunk chunk(std::move(buffer_), bytes);
  send(chunk);
  if (!chunk.block()->isShared()) {
    buffer_ = chunk.block();
    cursor_ = buffer_->data();
    end_ = buffer_->end();
  }
  return error_;
}

void Writer::makeRoom(size_t size) {
  const std::string_view held = buffer_ ? textBetween(buffer_->data(), cursor_) : std::string_view();
  const bool isSmall = !buffer_ || buffer_->capacity() < kChunkSize;
  const bool staysHeld = isSmall && held.size() + size <= kChunkSize;
  if (!staysHeld) {
    flush();
    if (size <= static_cast<size_t>(end_ - cursor_))
      return;
  }
  const bool isFirst = !buffer_ && staysHeld && size <= kFirstBuffer;
  Ref<Block> grown = Block::make(isFirst ? kFirstBuffer : std::max(size, kChunkSize));
  cursor_ = grown->data();
  if (staysHeld)
    cursor_ += held.copy(cursor_, held.size());
  end_ = grown->end();
  buffer_ = std::move(grown);
}

void Writer::writeOverflowing(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t size = std::min(bytes.size(), kChunkSize);
    char *start = reserve(size);
    commit(start + bytes.copy(start, size));
    bytes.remove_prefix(size);
  }
}

void Writer::write(const Chunk &bytes) {
  if (!bytes.isWorthSharing())
    return write(bytes.view());
  flush();
  send(bytes);
}

void Writer::fill(char c, size_t count) {
  while (count > 0) {
    const size_t size = std::min(count, kChunkSize);
    commit(std::fill_n(reserve(size), size, c));
    count -= size;
  }
}

void Writer::writePieces(Pieces pieces) {
  for (const Piece &piece : pieces)
    write(piece.view());
}

} // namespace vshvm
