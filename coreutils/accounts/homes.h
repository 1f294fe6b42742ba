// Home directories. No symbolic link inside one is followed.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// With any missing parents, which are root's.
Error makeHome(Process &proc, std::string_view home, Owner owner, unsigned mode);
// Copies what is in the skeleton, if that exists. Returns the first failure.
Error fillHome(Process &proc, std::string_view home, Owner owner, std::string_view skeleton);
// Gives the files of the old user to the new user, and those of the old group to the new group.
Error changeOwnersInHome(Process &proc, std::string_view home, Owner from, Owner to);
Error removeHome(Process &proc, std::string_view home);

} // namespace vshvm
