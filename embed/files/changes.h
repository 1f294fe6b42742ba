// What differs under `root`, an absolute path, between two file systems. These work on forks of both, with their gates
// and no policy. They throw FileError for a file that cannot be read.
#pragma once

#include "vm/fs/file_system.h"

#include <vshvm/files.h>

namespace vshvm {

// With absolute paths, each directory before what it holds. Times do not count.
std::vector<FileChange> listChanges(const FileSystem &before, const FileSystem &after, std::string_view root = "/");

// For `git apply` or `patch -p1`, run in a copy of `root`. `leftOut` gets a sentence for each kind of change that it
// lacks.
std::string makePatch(const FileSystem &before, const FileSystem &after, std::string_view root,
                      std::vector<std::string> &leftOut);

// Whether such a sentence tells of files that were left out for git's sake, though a patch could carry them.
bool isAboutGit(std::string_view sentence);

} // namespace vshvm
