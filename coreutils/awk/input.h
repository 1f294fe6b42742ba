// Cutting a stream into records.
#pragma once

#include "coreutils/awk/value.h"
#include "text/line_bounds.h"
#include "text/regex/regex.h"
#include "vm/kernel/streams.h"

namespace vshvm::awk {

struct RecordSeparator {
  char byte = '\n';
  Ref<Regex> regex;         // In place of the byte.
  bool isParagraph = false; // The regex is for blank lines.
  bool utf8 = false;
};

class Input : public Counted {
public:
  explicit Input(Reader reader) : reader_(std::move(reader)) {}
  ~Input() { giveBack(); }

  // False at the end.
  [[gnu::always_inline]] bool read(const RecordSeparator &separator, Value &record) {
    const size_t end = separator.regex ? rest_.size() : findLineEnd(rest_, 0, separator.byte);
    if (end == rest_.size()) [[unlikely]]
      return readSlowly(separator, record);
    take(end, 1, record);
    return true;
  }
  std::string_view atHand() const { return rest_; }
  void skip(size_t size) { rest_.remove_prefix(size); }
  // What ended the last record.
  Value terminator() const { return block_.slice(terminator_, Kind::String); }
  Error error() const { return hasTimedOut_ ? Error(ETIMEDOUT) : reader_.error(); }
  bool isDrained() const { return rest_.empty() || hasTimedOut_; }
  // A read that waits so long for more bytes fails, and loses none. Zero means no limit.
  void setTimeout(Process &proc, Nanoseconds timeout) {
    proc_ = &proc;
    timeout_ = timeout;
  }

private:
  void take(size_t size, size_t terminatorSize, Value &record) {
    record.setSlice(block_, {rest_.data(), size}, Kind::Input);
    terminator_ = {rest_.data() + size, terminatorSize};
    rest_.remove_prefix(size + terminatorSize);
  }
  bool readSlowly(const RecordSeparator &separator, Value &record);
  bool awaitRecord(const RecordSeparator &separator);
  bool readByRegex(const RecordSeparator &separator, Value &record);
  Span findPastStart(const RecordSeparator &separator) const;
  void setBlock(Chunk chunk);
  bool extend();
  void giveBack() noexcept;

  Reader reader_;
  Chunk chunk_;
  Value block_; // The same bytes.
  std::string_view rest_ = "", terminator_;
  Process *proc_ = nullptr;
  Nanoseconds timeout_ = 0;
  bool isAtStart_ = true, hasTimedOut_ = false;
};

} // namespace vshvm::awk
