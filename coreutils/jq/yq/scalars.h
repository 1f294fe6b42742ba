// What YAML's plain scalars mean. Each keeps its spelling, which toText() gives, until it takes part in arithmetic.
#pragma once

#include "coreutils/jq/operators.h"

namespace vshvm::jq {

Value resolveScalar(std::string_view text);
// Whether it needs no quotes to be taken for a string.
bool readsAsString(std::string_view text);
// The same number, spelt as JSON allows, unless it is infinite or NaN.
Value withoutSpelling(const Value &number);
bool looksLikeTimestamp(std::string_view text);
// What YAML 1.1 reads as true or false.
bool isOldBoolean(std::string_view text);
// As "!!int".
std::string_view standardTag(const Value &value);
// As apply(), but exact for integers of 64 bits. The result is in the base that the left is written in.
Value calculate(Operator operation, const Value &left, const Value &right);

} // namespace vshvm::jq
