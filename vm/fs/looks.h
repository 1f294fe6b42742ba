// A volume keeps calls that overlap apart by what each has seen, which the calls in Files tell it. These are for where
// that would be too much or too little. On any other file they make no difference.
#pragma once

#include "vm/fs/files.h"

namespace vshvm {

// As `statWithoutSize`, for a file that is to be replaced or removed whatever it holds, and made if it is missing.
Result<Stat> statUnnoted(const Files &files, std::string_view path, Follow follow);
// Before the name is made or removed by a command that would fail if another had done so first.
void claimName(const Files &files, std::string_view path);
// The attributes of an open file have been seen.
void noteInspection(FileSystem &fileSystem, InodeId id);

} // namespace vshvm
