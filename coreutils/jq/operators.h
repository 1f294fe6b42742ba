// Comparison and arithmetic. Here and in all of jq, a function fails by returning an Error value.
#pragma once

#include "coreutils/jq/value.h"

namespace vshvm::jq {

enum class Operator : uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Equal,
  NotEqual,
  Less,
  LessOrEqual,
  Greater,
  GreaterOrEqual,
  // These two only assign: = and //=.
  Replace,
  Default,
};

// Reuses the memory of `left` when it has no other owner.
Value apply(Operator operation, Value left, const Value &right);

bool equals(const Value &left, const Value &right);
// A total order, in which NaN is the least number.
int compare(const Value &left, const Value &right);
Value sortedByKey(const Value &object);
Value splitText(std::string_view text, std::string_view separator);

Value raisePieces(Pieces pieces);
template <class... Parts> Value raise(const Parts &...parts) { return raisePieces({parts...}); }
// As `string ("abc")`.
String describe(const Value &value);
Value typeError(const Value &value, std::string_view problem);
Value typeError(const Value &left, const Value &right, std::string_view problem);
Value cannotIterate(const Value &value);
Value invalidKey(const Value &key);

} // namespace vshvm::jq
