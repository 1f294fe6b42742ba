// Buffered descriptors of the command's process. Their calls throw as Context's do.
#pragma once

#include "plugins/common/context.h"

#include <optional>

namespace vshvm::plugin {

class Descriptor {
public:
  // A standard stream.
  Descriptor(const Context &context, int number) : context_(context.handle()), number_(number) {}
  Descriptor(const Context &context, const std::string &path, unsigned flags, unsigned mode = 0666);
  Descriptor(const Descriptor &) = delete;
  ~Descriptor();

  bool isTerminal() const { return vshvm_fd_check_terminal(context_, number_) == 0; }

protected:
  vshvm_context *context_;
  int number_ = -1;
};

class Input : public Descriptor {
public:
  using Descriptor::Descriptor;

  // Whether the next call may have to wait.
  bool isDrained() const { return next_ == buffer_.size(); }
  // Negative at the end.
  int peek() { return !isDrained() || fill() ? static_cast<unsigned char>(buffer_[next_]) : -1; }
  int get() { return peek() < 0 ? -1 : static_cast<unsigned char>(buffer_[next_++]); }
  void skipByteOrderMark();
  // Without its LF or CRLF.
  std::optional<std::string> readLine();
  std::string readAll();

private:
  bool fill();

  std::string buffer_;
  size_t next_ = 0;
};

// Its owner flushes it.
class Output : public Descriptor {
public:
  using Descriptor::Descriptor;

  template <class... Parts> void print(const Parts &...parts) {
    ((buffer_ += parts), ...);
    if (buffer_.size() >= kFull)
      flush();
  }
  void flush();

private:
  static constexpr size_t kFull = size_t{64} << 10;

  std::string buffer_;
};

} // namespace vshvm::plugin
