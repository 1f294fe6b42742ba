// Finds the few patterns of a long list that may match a name, so that it need not be tried against them all.
#pragma once

#include "base/containers.h"

namespace vshvm {

class PatternIndex {
public:
  struct Entry {
    std::string_view text;
    bool isGlob;
    size_t number; // The caller's own.
  };

  PatternIndex() = default;
  explicit PatternIndex(std::span<const Entry> entries);

  // The numbers, in order, of all that could match any part of the name in either case, and of some others.
  Vector<size_t> candidatesFor(std::string_view name) const;

private:
  // Text that must be in every name that the pattern matches.
  struct Key {
    String text;
    size_t number;
  };

  Vector<Key> keys_; // Sorted.
  Vector<size_t> unkeyed_;
};

} // namespace vshvm
