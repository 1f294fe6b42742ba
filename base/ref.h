// Counted references. Counts are atomic because forks of a sandbox share objects and run on different threads.
#pragma once

#include "base/meter.h"

#include <atomic>
#include <utility>

namespace vshvm {

class Counted : public Metered {
public:
  Counted() = default;
  Counted(const Counted &) {} // A copy is a new object with one owner.
  Counted &operator=(const Counted &) = delete;

  void retain() const {
    if (count_.load(std::memory_order_relaxed) < kImmortal)
      count_.fetch_add(1, std::memory_order_relaxed);
  }
  // True when the caller held the last reference.
  [[nodiscard]] bool release() const {
    const uint32_t count = count_.load(std::memory_order_acquire);
    return count == 1 || (count < kImmortal && count_.fetch_sub(1, std::memory_order_acq_rel) == 1);
  }
  bool isShared() const { return count_.load(std::memory_order_acquire) != 1; }
  // For the constant base: it is never counted or freed, so threads do not contend for its cache lines.
  void makeImmortal() const { count_.store(kImmortal, std::memory_order_relaxed); }

private:
  static constexpr uint32_t kImmortal = 1U << 31;
  mutable std::atomic<uint32_t> count_{1};
};

// T derives from Counted. It defines `static void destroy(T *)` if `delete` will not do.
template <class T> class Ref {
public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  Ref(const Ref &other) : Ref(share(other.object_)) {}
  Ref(Ref &&other) noexcept : object_(other.leak()) {}
  template <class U>
    requires std::is_convertible_v<U *, T *>
  Ref(Ref<U> other) : object_(other.leak()) {}
  ~Ref() {
    if (object_ && object_->release())
      destroy(object_);
  }
  Ref &operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  // Takes over a reference that the caller owns.
  static Ref adopt(T *object) {
    Ref ref;
    ref.object_ = object;
    return ref;
  }
  static Ref share(T *object) {
    if (object)
      object->retain();
    return adopt(object);
  }
  [[nodiscard]] T *leak() { return std::exchange(object_, nullptr); }

  // Copy on write: the object, copied first if anyone else can see it.
  T &edit() {
    if (object_->isShared()) [[unlikely]]
      unshare();
    return *object_;
  }

  T *get() const { return object_; }
  T *operator->() const { return object_; }
  T &operator*() const { return *object_; }
  explicit operator bool() const { return object_ != nullptr; }
  bool operator==(const Ref &) const = default;

private:
  [[gnu::noinline]] void unshare() { *this = adopt(new T(*object_)); }
  [[gnu::noinline]] static void destroy(T *object) {
    if constexpr (requires { T::destroy(object); })
      T::destroy(object);
    else
      delete object;
  }

  T *object_ = nullptr;
};

template <class T, class... Arguments> Ref<T> makeRef(Arguments &&...arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

} // namespace vshvm
