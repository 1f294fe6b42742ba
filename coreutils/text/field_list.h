// Lists such as 1,3-5,8-, as cut and numfmt take them.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct FieldRange {
  uint64_t first, last; // From 1, inclusive.
};

enum class ListOf : uint8_t { Bytes, Fields, FieldsOrDash }; // A lone dash means every field.

// In order and without overlaps. Ends the command if the list is not valid.
Vector<FieldRange> parseFieldList(Process &proc, std::string_view list, ListOf kind);
Vector<FieldRange> complementOf(const Vector<FieldRange> &ranges);

} // namespace vshvm
