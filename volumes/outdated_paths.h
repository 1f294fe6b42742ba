// The files of which a call has seen what is no longer so. It may not replace one until it has looked again.
#pragma once

#include "volumes/draft.h"

namespace vshvm {

class OutdatedPaths {
public:
  void add(const Edit &look);
  void merge(const OutdatedPaths &others);
  // `node` is what is at the path now, if anything.
  void noteLook(Edit::Kind kind, std::string_view path, const Draft::Node *node);
  bool isEmpty() const { return paths_.empty() && !hasAll_; }
  bool contains(std::string_view path, const Draft::Node &node) const;

private:
  void add(const std::string &path, Edit::Kind remedy);

  std::map<std::string, Edit::Kind, std::less<>> paths_; // With the least look that makes up for it.
  size_t bytes_ = 0;
  bool hasAll_ = false; // There were too many to keep.
};

} // namespace vshvm
