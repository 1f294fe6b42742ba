// yq writes `---` between two results that belong to different documents. A value that an expression makes belongs to
// a document only if it takes the place of a node inside one.
#pragma once

#include "coreutils/jq/syntax.h"

namespace vshvm::jq {

enum class Home : uint8_t { Root, Inside, None };

// Where the results of a query, as it was parsed, belong when its input belongs at `input`.
Home homeOfResults(const Node *query, Home input);

} // namespace vshvm::jq
