// Variables and functions as source text, as `declare -p`, `set` and ${x@A} print them.
#pragma once

#include "vm/shell/state.h"

namespace vshvm {

// Keys and values in order. A scalar has the one key 0.
void forEachElement(const Variable &variable, llvm::function_ref<void(const Value &key, const Value &value)> visit);

String attributeLetters(Attributes attributes);
// ([0]="a" [1]="b")
void appendArray(String &out, const Variable &variable, bool utf8);
// 0 "a" 1 "b"
void appendPairs(String &out, const Variable &variable, bool utf8);
// ="a" or =(...), or nothing if it has no value.
void appendInitializer(String &out, const Variable &variable, bool utf8);
// declare -x NAME="a"
void appendDeclaration(String &out, std::string_view name, const Variable &variable, bool utf8);
void appendFunction(String &out, const Function &function);

} // namespace vshvm
