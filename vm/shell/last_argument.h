#pragma once

#include "compiler/value.h"
#include "vm/shell/names.h"

namespace vshvm {

// What $_ gives. Every command sets it and few scripts read it, so its text is put together only then.
class LastArgument {
public:
  void set(Value word) {
    value_ = std::move(word);
    declared_ = kNoName;
  }
  // The word NAME=VALUE, or just NAME if the value is unset.
  void setDeclaration(Slot name, Value value) {
    value_ = std::move(value);
    declared_ = name;
  }

  Value text(const Names &names) const {
    if (declared_ != kNoName) {
      const std::string_view name = names.nameOf(declared_);
      return value_.isUnset() ? Value(name) : Value(concat(name, '=', *ValueText(value_)));
    }
    if (!value_.isList())
      return value_;
    const std::string_view start = value_.list().items[0].view(); // Of NAME=(...), only the name counts.
    return Value(start.substr(0, nameLength(start)));
  }

private:
  static constexpr Slot kNoName = ~Slot{0};

  Value value_ = Value::emptyText();
  Slot declared_ = kNoName;
};

} // namespace vshvm
