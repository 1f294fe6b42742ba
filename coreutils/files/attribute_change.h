// What chmod, chown and chgrp share.
#pragma once

#include "coreutils/common/arguments.h"
#include "coreutils/common/walk.h"

namespace vshvm {

struct ChangeOptions {
  enum class Reporting : uint8_t { Nothing, Changes, Everything };

  Reporting reporting = Reporting::Nothing;
  bool isSilent = false, isRecursive = false, preservesRoot = false;
  std::optional<std::string_view> reference;

  bool reports(bool isChange) const { return reporting >= (isChange ? Reporting::Changes : Reporting::Everything); }
};

inline constexpr Option kChangeOptions[] = {
    flag<&ChangeOptions::reporting, ChangeOptions::Reporting::Changes>('c', "changes", "name each file that changes"),
    flag<&ChangeOptions::isSilent>('f', "silent", "leave out most error messages"),
    flag<&ChangeOptions::isSilent>(0, "quiet", ""),
    flag<&ChangeOptions::reporting, ChangeOptions::Reporting::Everything>('v', "verbose", "name every file"),
    flag<&ChangeOptions::preservesRoot, false>(0, "no-preserve-root", "allow -R on /, as by default"),
    flag<&ChangeOptions::preservesRoot>(0, "preserve-root", "refuse -R on /"),
    value<&ChangeOptions::reference>(0, "reference", "FILE", "make them like FILE"),
    flag<&ChangeOptions::isRecursive>('R', "recursive", "change what is in directories too"),
};

Stat statReferenceOrDie(Process &proc, std::string_view path);
enum class DirectoryOrder : uint8_t { BeforeEntries, AfterEntries };
// Calls `change`, which returns a status, for each file that can be examined. The others get a message, and with -v a
// line from `reportFailure`.
int changeEach(Process &proc, const ChangeOptions &options, Args paths, FollowLinks follow, DirectoryOrder order,
               llvm::function_ref<int(Walk &)> change, llvm::function_ref<void(std::string_view path)> reportFailure);

} // namespace vshvm
