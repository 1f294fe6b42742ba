#include "vm/shell/character_cursor.h"

#include "base/switches.h"
#include "text/utf8.h"

namespace vshvm {

CharacterCursor::Place *CharacterCursor::find(const Value &text) {
  for (Place &place : places_)
    if (place.text.isIdenticalTo(text))
      return &place;
  return nullptr;
}

CharacterCursor::Place &CharacterCursor::placeIn(const Value &text) {
  if (Place *place = find(text))
    return *place;
  if (places_.size() == kMostPlaces)
    places_.erase(places_.begin());
  return places_.emplace_back(Place{text});
}

size_t CharacterCursor::lengthOf(const Value &text) {
  if (text.view().size() <= Value::kMostInline)
    return countCharacters(text.view());
  Place &place = placeIn(text);
  if (place.length == kNotFound || !takesQuickPaths()) {
    chargeScan(text.view().size());
    place.length = countCharacters(text.view());
  }
  return place.length;
}

size_t CharacterCursor::offsetOf(const Value &text, size_t index) {
  const std::string_view bytes = text.view();
  if (index <= Value::kMostInline)
    return characterOffset(bytes, index);
  Place &place = placeIn(text);
  if (index < place.index / 2 || place.offset == bytes.size() || !takesQuickPaths())
    place.index = place.offset = 0;
  chargeWork(1 + std::min(index < place.index ? place.index - index : index - place.index, bytes.size()) / 4);
  for (; place.index > index; --place.index)
    place.offset -= decodeUtf8Before(bytes, place.offset).length;
  place.offset += characterOffset(bytes.substr(place.offset), index - place.index);
  place.index = index;
  return place.offset;
}

void CharacterCursor::append(Value &text, std::string_view more) {
  Place *place = find(text);
  if (!place)
    return text.append(more);
  // The place lets go of the text, which can then grow where it is, and is blank if that fails.
  Place known{Value(), place->length, place->index, place->offset};
  *place = {};
  const bool endsInsideCharacter = incompleteSuffixLength(text.view()) > 0;
  if (known.offset == text.view().size()) // The index may lie past the end.
    known.index = known.offset = 0;
  text.append(more);
  if (endsInsideCharacter)
    return;
  known.text = text;
  if (known.length != kNotFound)
    known.length += countCharacters(more);
  *place = std::move(known);
}

} // namespace vshvm
