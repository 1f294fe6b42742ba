// Counts and finds the characters of a long UTF-8 text without passing over all of it each time. It learns as far as it
// is asked, so every call must give the same text, which may have grown at its end.
#pragma once

#include "base/containers.h"

namespace vshvm {

class CharacterIndex : public Metered {
public:
  // Whether a text of this size is worth an index.
  static bool suits(size_t size);

  // As countCharacters and characterOffset give for `part`, which lies inside `whole`.
  size_t count(std::string_view whole, std::string_view part);
  size_t offsetOf(std::string_view whole, std::string_view part, size_t index);
  // The text has been cut to this size.
  void truncate(size_t size);

private:
  struct Mark {
    uint32_t offset, characters; // At the start of a character, and how many come before it.
  };

  bool addMark(std::string_view whole);
  size_t countBefore(std::string_view whole, size_t offset);

  Vector<Mark> marks_{{0, 0}}; // Mark N is at the last start of a character that is not after N steps.
};

} // namespace vshvm
