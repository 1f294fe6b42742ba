#include "vm/shell/character_cursor.h"

#include "text/utf8.h"

namespace vshvm {

void CharacterCursor::moveTo(const Value &text) {
  if (text_.isIdenticalTo(text))
    return;
  *this = {};
  text_ = text;
}

size_t CharacterCursor::lengthOf(const Value &text) {
  if (text.view().size() <= Value::kMostInline)
    return countCharacters(text.view());
  moveTo(text);
  if (length_ == kNotFound) {
    chargeScan(text.view().size());
    length_ = countCharacters(text.view());
  }
  return length_;
}

size_t CharacterCursor::offsetOf(const Value &text, size_t index) {
  const std::string_view bytes = text.view();
  if (index <= Value::kMostInline)
    return characterOffset(bytes, index);
  moveTo(text);
  if (index < index_ / 2 || offset_ == bytes.size())
    index_ = offset_ = 0;
  chargeWork(1 + std::min(index < index_ ? index_ - index : index - index_, bytes.size()) / 4);
  for (; index_ > index; --index_)
    offset_ -= decodeUtf8Before(bytes, offset_).length;
  offset_ += characterOffset(bytes.substr(offset_), index - index_);
  index_ = index;
  return offset_;
}

} // namespace vshvm
