// $0 and its fields. It is split when a field is first read, and put together again when $0 is.
#pragma once

#include "base/switches.h"
#include "coreutils/awk/splitter.h"

namespace vshvm::awk {

class Record {
public:
  explicit Record(size_t highestField) : highestField_(takesQuickPaths() ? highestField : SIZE_MAX) {}

  // The caller puts new text in the first, and then calls the second.
  Value &incoming() { return whole_; }
  void replace() { state_ = State::Unsplit; }
  // Both take effect from the next change on.
  void setSplitter(Splitter splitter);
  void setOutputSeparator(Value separator);

  [[gnu::always_inline]] void get(size_t index, Value &out) {
    if (index == 0)
      out = whole();
    else if (const Value *changed = locate(index)) [[unlikely]]
      out = *changed;
    else
      out.setSlice(whole_, bounds_.in(whole_.text(), index - 1), Kind::Input);
  }
  // Null if the field is `text(index)`.
  [[gnu::always_inline]] const Value *locate(size_t index) {
    if (state_ == State::Unsplit)
      state_ = splitter_.split(whole_, highestField_, bounds_) ? State::Split : State::PartlySplit;
    if (state_ <= State::Split) [[likely]]
      return index <= bounds_.count() ? nullptr : &missing_;
    return index <= fields_.size() ? &fields_[index - 1].value : &missing_;
  }
  std::string_view text(size_t index) const { return bounds_.in(whole_.text(), index - 1); }
  const Value &whole() {
    if (state_ == State::Changed) [[unlikely]]
      join();
    return whole_;
  }
  size_t count();

  // `text` is the value as a string.
  void set(size_t index, const Value &value, std::string_view text);
  void resize(size_t count);

private:
  enum class State : uint8_t { Unsplit, PartlySplit, Split, Joined, Changed };
  struct Field {
    Value value;
    Value text; // Only if the value is not text.
  };

  void prepareChange();
  void join();

  const size_t highestField_;
  State state_ = State::Split;
  Value whole_ = Value::missingField();
  const Value missing_ = Value::missingField();
  Value outputSeparator_ = Value::constant(" ");
  Splitter splitter_;
  FieldBounds bounds_;
  Vector<Field> fields_; // Once one has been assigned.
};

} // namespace vshvm::awk
