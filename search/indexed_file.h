// What is known of one file for searching it: its passages, with their words and vectors, but none of its text.
#pragma once

#include "base/cache.h"
#include "vm/fs/stat.h"

#include <map>

namespace vshvm {

// A vector of length 1, with a byte for each part.
struct Direction {
  // Empty unless all are finite numbers.
  static Direction of(std::span<const float> vector);
  float cosineTo(const Direction &other) const;

  float scale = 0;
  String parts;
};

struct IndexedFile : Counted {
  struct Version {
    uint64_t id, size;
    Nanoseconds modified, changed;
    bool operator==(const Version &) const = default;
  };
  struct Passage {
    uint32_t offset, length, line;
    uint64_t hash;
    Vector<uint32_t> terms;
    Direction direction; // Empty until it has been embedded.
  };

  // A binary file has no passages.
  static Ref<IndexedFile> make(std::string_view text, Version version);
  // Null if it is damaged, of another format or of another model.
  static Ref<IndexedFile> decode(std::string_view bytes, std::string_view model);
  std::string encode(std::string_view model) const;

  Version version{};
  bool isSettled = true; // False if it could still change within the same tick of its clock.
  bool isStored = false;
  Vector<Passage> passages;
};

// By real path.
struct SearchIndex : Cached {
  std::map<String, Ref<IndexedFile>, std::less<>, Allocator<std::pair<const String, Ref<IndexedFile>>>> files;
};

} // namespace vshvm
