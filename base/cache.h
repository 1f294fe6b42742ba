// Compiled things (regexes, formats, programs), kept by their text. Each sandbox has its own cache, so an entry is
// charged to that sandbox, is used by one thread at a time, and carries nothing to another sandbox.
#pragma once

#include "base/containers.h"
#include "base/ref.h"

namespace vshvm {

struct Cached : Counted {
  virtual ~Cached() = default;
};

class Cache {
public:
  // T derives from Cached. `variant` holds whatever else changes the result, such as flags. `compile` returns a
  // Ref<T>, and a null one is not kept.
  template <class T, class Compile> Ref<T> get(std::string_view text, uint32_t variant, Compile &&compile) {
    const Key key{&kTypeTag<T>, variant, text};
    if (Cached *found = find(key))
      return Ref<T>::share(static_cast<T *>(found));
    Ref<T> made = compile();
    if (made)
      insert(key, made);
    return made;
  }
  void clear();

private:
  template <class T> static constexpr char kTypeTag = 0;
  struct Key {
    const void *type;
    uint32_t variant;
    std::string_view text;
  };
  struct Entry {
    const void *type = nullptr;
    uint32_t variant = 0;
    String text;
    Ref<Cached> value;
  };

  Entry &placeFor(const Key &key);
  Cached *find(const Key &key);
  void insert(const Key &key, Ref<Cached> value);

  Vector<Entry> entries_; // Open addressing; a power of two in size.
  size_t count_ = 0;
  size_t textBytes_ = 0;
};

} // namespace vshvm
