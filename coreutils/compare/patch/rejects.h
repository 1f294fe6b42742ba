#pragma once

#include "coreutils/compare/patch/patch_reader.h"

namespace vshvm::patch {

// The text of a reject file: those hunks as a context diff or a unified one.
String formatRejects(const FilePatch &patch, std::span<const Hunk> rejects, bool asContext);

} // namespace vshvm::patch
