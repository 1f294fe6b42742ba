// Buffered reading and writing for commands. Both charge work for the bytes that pass, and may suspend the job.
#pragma once

#include "text/strings.h"
#include "vm/kernel/open_file.h"

#include <cstring>

namespace vshvm {

// A read error looks like the end of input, and is kept in error(). When the reader is destroyed, what is left unread
// goes back to a seekable file. From a pipe it is lost, as a real tool's buffer is, unless the last call was
// read(size).
class Reader {
public:
  Reader() = default;
  // A null file is a closed descriptor.
  Reader(Process &proc, Ref<OpenFile> file) : proc_(&proc), file_(std::move(file)) {}
  Reader(Reader &&) = default;
  Reader &operator=(Reader &&other) noexcept;
  ~Reader();

  // Whatever is at hand. Empty at the end.
  Chunk next();
  // As many whole lines as are at hand, terminators included; only the last line of the input can lack one.
  Chunk nextLines(char terminator = '\n');
  // Everything that is left, in one piece.
  Chunk readAll();
  // `size` bytes, or fewer at the end.
  Chunk read(size_t size);

  // One line without its terminator, valid until the next call. False at the end.
  bool readLine(std::string_view &line, char terminator = '\n') {
    const size_t length = pending_.view().find(terminator);
    if (length == kNotFound) [[unlikely]]
      return readSplitLine(line, terminator);
    line = {pending_.data(), length};
    pending_.removePrefix(length + 1);
    return true;
  }
  // Whether the line just read ended the input without a terminator.
  bool lastLineWasUnterminated() const { return unterminated_; }

  // Peek, then consume. Empty at the end; valid until the next call that reads.
  std::string_view peek() {
    if (pending_.empty())
      pending_ = fetch();
    return pending_.view();
  }
  void consume(size_t size) { pending_.removePrefix(size); }
  bool atEnd() { return peek().empty(); }
  // Puts bytes in front of what is pending.
  void unread(Chunk bytes);
  // Returns the pending bytes to the file, as before a seek or before a child reads it.
  void giveBack() noexcept;

  Error error() const { return error_; }
  OpenFile *file() const { return file_.get(); }

private:
  Chunk fetch();
  Chunk readFile();
  bool readSplitLine(std::string_view &line, char terminator);

  Process *proc_ = nullptr;
  Ref<OpenFile> file_;
  Chunk pending_;
  Chunk withheld_; // With tiny buffers: what the file gave beyond `pending_`.
  Chunk splitLine_;
  Error error_;
  bool unterminated_ = false;
  bool readsExactly_ = false;
};

// After a write error the rest is dropped, and flush() returns the error. A destructor may not suspend, so it does not
// flush: the kernel flushes Process::out(), and the owner flushes any other writer.
class Writer {
public:
  Writer() = default;
  Writer(Process &proc, Ref<OpenFile> file) : proc_(&proc), file_(std::move(file)) {}
  Writer(Writer &&other) noexcept { *this = std::move(other); }
  Writer &operator=(Writer &&other) noexcept;

  void write(std::string_view bytes) {
    if (bytes.size() >= static_cast<size_t>(end_ - cursor_)) [[unlikely]]
      return writeOverflowing(bytes);
    cursor_ += bytes.copy(cursor_, bytes.size());
  }
  // Shares long chunks without copying them.
  void write(const Chunk &bytes);
  void put(char c) {
    *reserve(1) = c;
    ++cursor_;
  }
  void writeLine(std::string_view line, char terminator = '\n') {
    write(line);
    put(terminator);
  }
  void fill(char c, size_t count);
  void writePieces(Pieces pieces);
  template <class... Parts> void print(const Parts &...parts) { writePieces({parts...}); }

  // Room for `size` bytes to build output in place; commit() takes the end of what was written.
  char *reserve(size_t size) {
    if (size > static_cast<size_t>(end_ - cursor_)) [[unlikely]]
      makeRoom(size);
    return cursor_;
  }
  void commit(char *end) { cursor_ = end; }

  Error flush();
  Error error() const { return error_; }
  OpenFile *file() const { return file_.get(); }

private:
  friend class Process;
  void makeRoom(size_t size);
  void writeOverflowing(std::string_view bytes);
  void send(const Chunk &bytes);

  char *cursor_ = nullptr;
  char *end_ = nullptr;
  Ref<Block> buffer_;
  Process *proc_ = nullptr;
  Ref<OpenFile> file_;
  Error error_;
};

} // namespace vshvm
