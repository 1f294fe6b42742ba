#include "coreutils/awk/record.h"

#include "coreutils/common/lines.h"

namespace vshvm::awk {

void Record::setSplitter(Splitter splitter) {
  count();
  splitter_ = std::move(splitter);
}

void Record::setOutputSeparator(Value separator) {
  whole();
  outputSeparator_ = std::move(separator);
}

size_t Record::count() {
  if (state_ < State::Split) {
    splitter_.split(whole_, SIZE_MAX, bounds_);
    state_ = State::Split;
  }
  return state_ == State::Split ? bounds_.count() : fields_.size();
}

void Record::prepareChange() {
  if (state_ <= State::Split) {
    fields_.resize(count());
    for (size_t index = 0; index < fields_.size(); ++index)
      fields_[index].value.setSlice(whole_, text(index + 1), Kind::Input);
  }
  state_ = State::Changed;
}

void Record::resize(size_t count) {
  prepareChange();
  requireMemory(std::min<size_t>(count, PTRDIFF_MAX / sizeof(Field)) * sizeof(Field));
  fields_.resize(count, {missing_, {}});
}

void Record::set(size_t index, const Value &value, std::string_view text) {
  prepareChange();
  if (index > fields_.size())
    resize(index);
  fields_[index - 1].value = value;
  if (!value.isText())
    fields_[index - 1].text = Value::copyOf(text);
}

void Record::join() {
  const auto textOf = [](const Field &field) { return (field.value.isText() ? field.value : field.text).text(); };
  const std::string_view separator = outputSeparator_.text();
  size_t size = fields_.empty() ? 0 : separator.size() * (fields_.size() - 1);
  for (const Field &field : fields_)
    size += textOf(field).size();
  chargeWork(fields_.size());
  char *out = nullptr;
  whole_ = Value::withRoom(size, out);
  for (const Field &field : fields_)
    out = copyBytes(&field == fields_.data() ? out : copyBytes(out, separator), textOf(field));
  state_ = State::Joined;
}

} // namespace vshvm::awk
