#pragma once

#include "coreutils/jq/syntax.h"

namespace vshvm::jq {

// Whether it names something about how a node is written, as `style` and `line_comment` do.
bool isAttribute(std::string_view name);

// Turns the syntax tree of a yq expression into one that means the same to jq's compiler.
Node *translateYq(Syntax &syntax, const Source &source, Node *query);

} // namespace vshvm::jq
