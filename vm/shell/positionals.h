#pragma once

#include "base/check.h"
#include "compiler/value.h"

namespace vshvm {

// $1 and those after it. Copies share them.
class Positionals {
public:
  Positionals() = default;
  static Positionals copyOf(std::span<const Value> words) {
    Positionals copy;
    if (!words.empty()) {
      copy.store_ = makeRef<ValueList>();
      copy.store_->items = Vector<Value>(words.begin(), words.end());
      copy.words_ = copy.store_->items;
    }
    return copy;
  }
  // A function's arguments stay on its caller's stack, which outlasts the call.
  static Positionals borrowing(std::span<Value> words) {
    Positionals borrowed;
    borrowed.words_ = words;
    return borrowed;
  }

  std::span<Value> all() const { return words_; }
  size_t size() const { return words_.size(); }
  // With any that were shifted out. Null if there are none, or they are borrowed.
  const Ref<ValueList> &store() const { return store_; }
  void shift(size_t count) {
    CHECK(count <= size());
    words_ = words_.subspan(count);
  }
  // The words are not its own.
  void replaceWith(std::span<const Value> words) {
    constexpr size_t kMostReused = 64;
    if (!store_ || store_->isShared() || words.empty() || store_->items.capacity() > kMostReused ||
        words.size() > store_->items.capacity()) {
      *this = copyOf(words);
      return;
    }
    store_->items.assign(words.begin(), words.end());
    words_ = store_->items;
  }
  void stopBorrowing() {
    if (!store_)
      *this = copyOf(words_);
  }

private:
  Ref<ValueList> store_;
  std::span<Value> words_;
};

} // namespace vshvm
