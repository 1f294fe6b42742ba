// Other ways to show what a patch holds.
#pragma once

#include "plugins/git/repository.h"

namespace vshvm::git {

// The changes between two texts, without context.
std::vector<git_diff_hunk> hunksBetween(std::string_view before, std::string_view after);
// The hunks of `diff --cc`: only where the result is not simply what one parent had.
std::string combinedHunks(const Words &parents, const std::string &result);
// These two take hunks of the usual kind. The first gives those of `--word-diff`, and the second what `--check` says.
std::string inWords(std::string_view hunks);
std::string whitespaceErrors(std::string_view hunks, const std::string &path);

} // namespace vshvm::git
