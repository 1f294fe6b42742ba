// Reading and changing what is inside a value. A key is a string, a number, or {start, end} for a slice.
#pragma once

#include "coreutils/jq/operators.h"

namespace vshvm::jq {

Value index(const Value &target, const Value &key);
Value getPath(const Value &root, const Value &path);

// Replaces what is at the path with `that OPERATION operand`. Returns an Error or null.
Value updatePath(Value &root, const Value &path, Operator operation, const Value &operand);
// As getPath, but may leave null behind, so that the result has one owner while it is being changed.
Value extractPath(Value &root, const Value &path);
Value deletePaths(Value root, const Value &paths);

} // namespace vshvm::jq
