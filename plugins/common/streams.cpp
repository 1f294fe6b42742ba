#include "plugins/common/streams.h"

#include <utility>

namespace vshvm::plugin {

Descriptor::Descriptor(const Context &context, const std::string &path, unsigned flags, unsigned mode)
    : context_(context.handle()) {
  Context::check(vshvm_fd_open(context_, path.c_str(), flags, mode, &number_));
}

Descriptor::~Descriptor() {
  if (number_ > 2)
    vshvm_fd_close(context_, number_);
}

bool Input::fill() {
  size_t size = size_t{64} << 10;
  buffer_.resize(size);
  const int code = vshvm_fd_read(context_, number_, -1, buffer_.data(), &size);
  buffer_.resize(size);
  next_ = 0;
  Context::check(code);
  return size > 0;
}

void Input::skipByteOrderMark() {
  if (peek() >= 0 && buffer_.compare(next_, 3, "\xEF\xBB\xBF") == 0)
    next_ += 3;
}

std::optional<std::string> Input::readLine() {
  if (peek() < 0)
    return std::nullopt;
  std::string line;
  while (peek() >= 0) {
    const size_t end = std::min(buffer_.find('\n', next_), buffer_.size());
    line.append(buffer_, next_, end - next_);
    next_ = std::min(end + 1, buffer_.size());
    if (end < buffer_.size())
      break;
  }
  if (line.ends_with('\r'))
    line.pop_back();
  return line;
}

std::string Input::readAll() {
  std::string all;
  while (peek() >= 0)
    all.append(buffer_, std::exchange(next_, buffer_.size()));
  return all;
}

void Output::flush() {
  const int code = buffer_.empty() ? 0 : vshvm_fd_write(context_, number_, -1, buffer_.data(), buffer_.size());
  buffer_.clear();
  Context::check(code);
}

} // namespace vshvm::plugin
