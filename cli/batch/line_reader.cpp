#include "cli/batch/line_reader.h"

namespace vshvm::cli {

bool LineReader::next(std::string &line) {
  line.clear();
  bool isWhole = false;
  while (!isWhole && (!pending_.empty() || refill())) {
    const size_t end = pending_.find('\n');
    isWhole = end != std::string_view::npos;
    line += pending_.substr(0, end);
    pending_.remove_prefix(isWhole ? end + 1 : pending_.size());
  }
  offset_.store(offset() + line.size() + isWhole, std::memory_order_relaxed);
  return isWhole || !line.empty();
}

bool LineReader::refill() {
  if (hasEnded_)
    return false;
  const bool waits = onWait && !input.wait({});
  if (waits)
    onWait(true);
  pending_ = {buffer_, input.read(buffer_, sizeof buffer_)};
  if (waits)
    onWait(false);
  input.throwIfFailed();
  hasEnded_ = pending_.empty();
  return !hasEnded_;
}

} // namespace vshvm::cli
