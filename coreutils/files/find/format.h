// The output of find's -printf and -ls.
#pragma once

#include "coreutils/common/local_clock.h"
#include "coreutils/common/walk.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

// In the order of FileType, then those that no file here has.
inline constexpr std::string_view kFindTypeLetters = "fdlpcsb";

// Warns of what is not understood.
void checkFindFormat(Process &proc, std::string_view format);
void writeFindFormat(Process &proc, Accounts &accounts, const LocalClock &clock, Writer &out, std::string_view format,
                     Walk &walk, std::string_view root);

// A column widens for good when a name does not fit.
struct FindListingWidths {
  static constexpr size_t kUsual = 8;
  size_t user = kUsual, group = kUsual;
};
void writeFindListing(Process &proc, Accounts &accounts, const LocalClock &clock, FindListingWidths &widths,
                      Writer &out, Walk &walk);

} // namespace vshvm
