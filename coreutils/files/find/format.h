// The output of find's -printf and -ls.
#pragma once

#include "coreutils/common/walk.h"

namespace vshvm {

// In the order of FileType, then those that no file here has.
inline constexpr std::string_view kFindTypeLetters = "fdlpcsb";

// Warns of what is not understood.
void checkFindFormat(Process &proc, std::string_view format);
void writeFindFormat(Process &proc, Writer &out, std::string_view format, Walk &walk, std::string_view root);
void writeFindListing(Process &proc, Writer &out, Walk &walk);

} // namespace vshvm
