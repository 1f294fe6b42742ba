// A pattern that is short text, with or without a star after it, as most in a `case` are. One comparison matches it.
#pragma once

#include "compiler/value.h"
#include "text/pattern/pattern.h"

#include <optional>

namespace vshvm {

class ShortPattern {
public:
  static std::optional<ShortPattern> of(const Pattern &pattern) {
    const std::string_view literal = pattern.literal();
    if (pattern.kind() == Pattern::Kind::General || literal.size() > Value::kMostInline || contains(literal, '\0'))
      return std::nullopt;
    if (pattern.kind() == Pattern::Kind::Exact)
      return ShortPattern(Value(literal).bits(), ~Value::Bits{0});
    if (pattern.kind() == Pattern::Kind::Prefix || literal.empty())
      return ShortPattern(Value(literal).bits(), Value::maskOfFirst(literal.size()));
    return std::nullopt;
  }

  // For a value that is text.
  bool matches(const Value &text) const {
    Value::Bits start = text.bits();
    if (!text.isShortText()) [[unlikely]] {
      std::memcpy(&start, text.view().data(), sizeof start);
      start |= ~Value::maskOfFirst(Value::kMostInline); // A length that no short text has.
    }
    return (start & mask_) == wanted_;
  }

private:
  ShortPattern(Value::Bits text, Value::Bits mask) : wanted_(text & mask), mask_(mask) {}

  Value::Bits wanted_, mask_;
};

} // namespace vshvm
