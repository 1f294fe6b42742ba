#pragma once

#include "compiler/value.h"

namespace vshvm {

// Remembers places in the last few strings that were not all ASCII, so that a loop over their characters takes linear
// time.
class CharacterCursor {
public:
  size_t lengthOf(const Value &text);
  // The byte offset of character number `index`, or the size of the text.
  size_t offsetOf(const Value &text, size_t index);
  // As Value::append. What is known of the text stays known, and holding it does not force a copy.
  void append(Value &text, std::string_view more);

private:
  struct Place {
    Value text; // Holding it keeps it from changing.
    size_t length = kNotFound;
    size_t index = 0, offset = 0;
  };
  static constexpr size_t kMostPlaces = 4;

  Place *find(const Value &text);
  Place &placeIn(const Value &text);

  Vector<Place> places_; // The newest last.
};

} // namespace vshvm
