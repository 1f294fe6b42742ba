// What git would make of the paths on one side of a comparison. It is quick when they come in the order of a walk.
#pragma once

#include "base/string_map.h"
#include "coreutils/search/path_rules.h"
#include "embed/files/tree_comparison.h"
#include "embed/host_caller.h"

#include <optional>

namespace vshvm {

// The length of the path up to a .git in it, in any spelling that `git apply` refuses. 0 if it has none.
size_t gitDirectoryLength(std::string_view path);

class WorkTree {
public:
  enum class Tracking : uint8_t { Untracked, Tracked, Unknown };

  // A repository at or above `root` counts even if one further up ignores it.
  WorkTree(TreeComparison::Side &side, std::string_view root);

  // By .gitignore files and info/exclude, and only inside a repository. Paths are absolute.
  bool matchesIgnoreRule(std::string_view path, bool isDirectory);
  Tracking trackingOf(std::string_view path);

private:
  struct Repository {
    InodeId directory = 0; // 0 if .git leads to nothing in the sandbox.
    PathRules excluded;
    bool hasReadIndex = false;
    std::optional<StringMap<bool>> tracked;
  };
  struct Level {
    InodeId id = 0;      // 0 if this side lacks the directory.
    size_t pathSize = 0; // With its last slash.
    bool isIgnored = false;
    PathRules rules;
    std::optional<Repository> repository; // If its top is here.
    size_t top = kNotFound;               // The level of the repository that holds it.
  };

  void enterDirectoryOf(std::string_view path);
  void enter(InodeId id);
  bool judge(std::string_view path, bool isDirectory) const;
  std::optional<Repository> findRepository(InodeId top);
  InodeId findDirectory(InodeId start, std::string_view path, Follow follow);
  std::optional<String> read(InodeId directory, std::string_view path, Follow follow);

  TreeComparison::Side &side_;
  const std::string_view root_;
  HostCaller host_{0, kRootInode};
  String path_; // Of the last level.
  Vector<Level> levels_;
};

} // namespace vshvm
