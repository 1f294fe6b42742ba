#pragma once

#include "compiler/value.h"
#include "vm/shell/names.h"

namespace vshvm {

// What $_ gives. Every command sets it and few scripts read it, so its text is put together only then.
class LastArgument {
public:
  void set(Value word) {
    value_ = std::move(word);
    form_ = Form::Word;
  }
  // These three are for the dispatch loop, where they cost a store or two.
  void setEmpty() { form_ = Form::Empty; }
  void setBracket() { form_ = Form::Bracket; }
  void setName(Slot name) {
    name_ = name;
    form_ = Form::Name;
  }
  // The word NAME=VALUE, or just NAME if the value is unset.
  void setDeclaration(Slot name, Value value) {
    value_ = std::move(value);
    name_ = name;
    form_ = Form::Declaration;
  }

  Value text(const Names &names) const {
    if (form_ == Form::Empty || form_ == Form::Bracket)
      return Value(form_ == Form::Empty ? "" : "]");
    if (form_ == Form::Name || form_ == Form::Declaration) {
      const std::string_view name = names.nameOf(name_);
      return form_ == Form::Name || value_.isUnset() ? Value(name) : Value(concat(name, '=', *ValueText(value_)));
    }
    if (!value_.isList())
      return value_;
    const std::string_view start = value_.list().items[0].view(); // Of NAME=(...), only the name counts.
    return Value(start.substr(0, nameLength(start)));
  }

private:
  enum class Form : uint8_t { Empty, Bracket, Word, Name, Declaration };

  Value value_;
  Slot name_ = 0;
  Form form_ = Form::Empty;
};

} // namespace vshvm
