// What a system call gives: a value or an errno code.
#pragma once

#include <cerrno>
#include <string_view>
#include <utility>

namespace vshvm {

// True when something went wrong: `if (Error error = files.unlink(path))`.
class Error {
public:
  constexpr Error() = default;
  constexpr explicit Error(int code) : code_(code) {}

  constexpr explicit operator bool() const { return code_ != 0; }
  constexpr bool is(int code) const { return code_ == code; }
  constexpr int code() const { return code_; }
  // The GNU C library's words, whatever the host's library and locale.
  std::string_view message() const;

private:
  int code_ = 0;
};

// True when it holds a value.
template <class T> class [[nodiscard]] Result {
public:
  Result(T value) : value_(std::move(value)) {}
  Result(Error error) : error_(error) {}

  explicit operator bool() const { return !error_; }
  Error error() const { return error_; }
  T &operator*() { return value_; }
  const T &operator*() const { return value_; }
  T *operator->() { return &value_; }
  const T *operator->() const { return &value_; }

private:
  T value_{};
  Error error_;
};

} // namespace vshvm
