// Options from Python's objects. Everything here needs the GIL.
#pragma once

#include "bindings/python/native/conversions.h"
#include "embed/options/reader.h"

#include <llvm/ADT/SmallVector.h>

namespace vshvm::python {

// A mapping or a dataclass has members, and any other sequence than a text has items.
class GivenObject final : public Given {
public:
  using Owners = llvm::SmallVector<nb::object, 8>;

  GivenObject(nb::handle object, Owners &owners) : object_(object), owners_(owners) {}
  static nb::handle of(const Given &value) { return static_cast<const GivenObject &>(value).object_; }

  bool isAbsent() const override { return object_.is_none(); }
  std::optional<bool> asFlag() const override;
  std::optional<std::string_view> asText() const override;
  std::optional<std::string> asNumber() const override;
  bool visitItems(ItemVisitor visit) const override;
  bool visitMembers(MemberVisitor visit) const override;
  std::string shown() const override;

private:
  nb::handle object_;
  Owners &owners_; // Of the texts that have been handed out.
};

// The texts that it reads last as long as it does.
class PythonReader final : public OptionReader {
public:
  explicit PythonReader(std::string_view subject, const Session *session = nullptr)
      : OptionReader(options::kPython, subject, session) {}

  GivenObject given(nb::handle object) { return {object, owners_}; }

  using OptionReader::read;
  void read(CommandHook &hook, const Given &value) override;
  void read(Mount &mount, const Given &value) override;

private:
  GivenObject::Owners owners_;
};

template <class Value> Value readAs(nb::handle object, std::string_view subject, const Session *session = nullptr) {
  Value value;
  PythonReader reader(subject, session);
  reader.read(value, reader.given(object));
  return value;
}

} // namespace vshvm::python
