#include "coreutils/text/dump_input.h"

#include <algorithm>

namespace vshvm {

// Moves on to a file that has something left.
bool DumpInput::findInput() {
  for (; !paths_.empty(); paths_ = paths_.subspan(1)) {
    Error error;
    if (!input_) {
      Result<Reader> opened = proc_.openInput(paths_[0]);
      if (error = opened.error(); opened)
        input_ = std::move(*opened);
      hasOpenedAny_ |= !error;
    }
    if (input_ && !input_->atEnd())
      return true;
    if (error = input_ ? input_->error() : error; error)
      status_ = shellQuotes_ ? warnOfFile(proc_, paths_[0], error) : proc_.warn(paths_[0], ": ", error.message());
    input_.reset();
  }
  return false;
}

uint64_t DumpInput::skip(uint64_t size) {
  uint64_t skipped = 0;
  while (findInput() && skipped < size)
    skipped += skipInput(*input_, size - skipped);
  return skipped;
}

std::string_view DumpInput::read(size_t size) {
  joined_.clear();
  while (joined_.size() < size) {
    if (!chunk_) {
      if (left_ == 0 || !findInput())
        break;
      chunk_ = input_->read(std::min<uint64_t>(left_, input_->peek().size()));
      left_ -= chunk_.size();
    }
    const std::string_view part = chunk_.view().substr(0, size - joined_.size());
    chunk_.removePrefix(part.size());
    if (part.size() == size)
      return part;
    joined_ += part;
  }
  return joined_;
}

} // namespace vshvm
