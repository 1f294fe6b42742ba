#pragma once

#include <type_traits>
#include <utility>

namespace vshvm {

// Gives a variable another value until the end of the scope.
template <class T> class Override {
public:
  Override(T &place, std::type_identity_t<T> value) : place_(place), saved_(std::exchange(place, std::move(value))) {}
  // Only puts back the value that it has now.
  explicit Override(T &place) : place_(place), saved_(place) {}
  ~Override() { place_ = std::move(saved_); }
  Override(const Override &) = delete;

private:
  T &place_;
  T saved_;
};

} // namespace vshvm
