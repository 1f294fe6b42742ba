// Which of the files under a directory rg searches.
#pragma once

#include "coreutils/search/rg_options.h"

namespace vshvm::rg {

class Filter {
public:
  Filter(Process &proc, const Options &options);

  // Paths are as the walk has them, starting with the root.
  void startTree(std::string_view root);
  void enter(std::string_view directory);
  void leave() { levels_.pop_back(); }
  bool admits(std::string_view path, bool isDirectory) const;

private:
  // From the strongest to the weakest.
  enum Source : uint8_t { kRgIgnore, kIgnore, kGitIgnore, kGitExclude, kSourceCount };
  struct Level {
    size_t prefixSize = 0; // Of the absolute paths under it.
    bool hasGit = false;
    PathRules rules[kSourceCount];
  };

  String absolute(std::string_view path) const;
  void load(std::string_view directory);
  Error read(std::string_view path, PathRules &rules);
  PathRules::Verdict judgeByIgnoreFiles(std::string_view path, bool isDirectory) const;

  Process &proc_;
  const Options &options_;
  PathRules overrides_, types_, given_, global_;
  Vector<Level> levels_;
  size_t rootSize_ = 0;
  String absoluteRoot_; // Empty for the root directory.
};

} // namespace vshvm::rg
