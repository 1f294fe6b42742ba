#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

struct TreeOptions {
  enum class Order : uint8_t { Name, Version, Size, Modified, Changed };

  bool showsHidden = false, onlyDirectories = false, followsLinks = false, showsPaths = false, ignoresCase = false;
  bool matchesDirectories = false, prunes = false, reports = true, indents = true, isReversed = false, isJson = false;
  bool showsMode = false, showsOwner = false, showsGroup = false, showsSize = false, sumsSizes = false,
       showsTime = false;
  bool showsInode = false, classifies = false, quotes = false, detailsFirst = false, obeysGit = false;
  bool isXml = false, readsPaths = false, staysOnMount = false;
  char unprintable = '\\'; // How to show such characters: as an escape, as ?, or with 0 as they are.
  int directoryRank = 0;
  unsigned humanBase = 0;
  Order order = Order::Name;
  size_t depth = SIZE_MAX, fileLimit = 0;
  Vector<std::string_view> included, excluded;
  std::optional<std::string_view> charset, output, timeFormat;
};

// The nodes of a tree are in one vector, with those of a directory side by side.
struct TreeNode {
  String name;
  Stat stat = {}, target = {};
  String link = {}, note = {};
  size_t first = 0, count = 0;
  bool isPruned = false;
};

using TreeListing = Vector<TreeNode>; // The root comes first.

// For --fromfile: what is in each directory that the lines of `input` name, by the id that is made up for it.
Vector<Vector<TreeNode>> directoriesOfPaths(Reader &input);
inline constexpr InodeId kListedRoot = 1;

// Sets `hadErrors` if something could not be listed.
TreeListing gatherTree(Process &proc, const TreeOptions &options, std::string_view root, bool &hadErrors);
void printTrees(Process &proc, const TreeOptions &options, Writer &out, std::span<const TreeListing> trees);

} // namespace vshvm
