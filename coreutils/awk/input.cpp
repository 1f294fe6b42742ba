#include "coreutils/awk/input.h"

#include "coreutils/awk/splitter.h"
#include "vm/kernel/poll.h"
#include "vm/kernel/process.h"

namespace vshvm::awk {

void Input::setBlock(Chunk chunk) {
  block_ = Value::fromChunk(chunk);
  chunk_ = std::move(chunk);
  rest_ = chunk_ ? chunk_.view() : "";
  terminator_ = {};
}

// After `exit`, the next reader of a file goes on from the last record.
void Input::giveBack() noexcept {
  reader_.giveBack();
  if (OpenFile *file = reader_.file(); file && !rest_.empty())
    static_cast<void>(file->seek(-static_cast<int64_t>(rest_.size()), Whence::Current));
}

// A long record at least doubles what is at hand, so it is searched only a few times.
bool Input::extend() {
  Chunk more = reader_.next();
  if (!more)
    return false;
  if (!rest_.empty()) {
    Chunk joined = Chunk::copyOf(rest_, rest_.size() + more.size());
    for (joined.append(more.view());
         rest_.size() > kChunkSize && joined.size() < 2 * rest_.size() && (more = reader_.next());)
      joined.append(more.view());
    more = std::move(joined);
  }
  setBlock(std::move(more));
  return true;
}

// False if the time ran out before a whole record, or the end, was at hand.
bool Input::awaitRecord(const RecordSeparator &separator) {
  Awaited awaited{reader_.file()};
  while (awaited.file && !(separator.regex ? separator.regex->matches(rest_) : contains(rest_, separator.byte))) {
    proc_->work(rest_.size() / Meter::kBytesPerWork);
    if (!waitForAny(*proc_, {&awaited, 1}, "input", proc_->now() + timeout_))
      return false;
    if (!extend())
      break;
  }
  return true;
}

bool Input::readSlowly(const RecordSeparator &separator, Value &record) {
  hasTimedOut_ = timeout_ > 0 && !awaitRecord(separator);
  if (hasTimedOut_)
    return false;
  const bool found = separator.regex && readByRegex(separator, record);
  isAtStart_ = false;
  if (separator.regex)
    return found;
  if (!rest_.empty())
    reader_.unread(chunk_.slice(rest_.data() - chunk_.data()));
  rest_ = "";
  setBlock(reader_.nextLines(separator.byte));
  if (rest_.empty())
    return false;
  const size_t end = rest_.find(separator.byte);
  take(std::min(end, rest_.size()), end != kNotFound, record);
  return true;
}

// With a byte in front, since ^ stands for the start of the input and not of a record.
Span Input::findPastStart(const RecordSeparator &separator) const {
  SearchSeries series;
  const String copy = rest_.data() == chunk_.data() ? concat('\n', rest_) : String();
  const std::string_view text = copy.empty() ? std::string_view(rest_.data() - 1, rest_.size() + 1) : copy;
  const Span shifted = findNonEmpty(*separator.regex, text, 1, separator.utf8, series);
  return shifted.found() ? Span{shifted.start - 1, shifted.end - 1} : shifted;
}

bool Input::readByRegex(const RecordSeparator &separator, Value &record) {
  // A match this near the end of a block might go on in the next. A writer that has paused is not waited for.
  constexpr size_t kLookAhead = 256;
  const auto hasMoreReady = [&] {
    return chunk_.size() >= kChunkSize / 2 || !reader_.file() || reader_.file()->stat().isRegular();
  };
  for (bool atEnd = false;; atEnd = !extend()) {
    if (separator.isParagraph)
      rest_.remove_prefix(std::min(rest_.find_first_not_of('\n'), rest_.size()));
    SearchSeries series;
    Span match = findNonEmpty(*separator.regex, rest_, 0, separator.utf8, series);
    if (match.start == 0 && !isAtStart_) [[unlikely]]
      match = findPastStart(separator);
    const bool isWhole = match.found() && (atEnd || match.end + kLookAhead < rest_.size() ||
                                           (match.end < rest_.size() && !hasMoreReady()));
    if (isWhole) {
      take(match.start, match.size(), record);
      return true;
    }
    if (atEnd) {
      if (rest_.empty())
        return false;
      const bool endsLine = separator.isParagraph && rest_.ends_with('\n');
      take(rest_.size() - endsLine, endsLine, record);
      return true;
    }
  }
}

} // namespace vshvm::awk
