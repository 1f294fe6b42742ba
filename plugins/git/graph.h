// The lines of `log --graph`. Each lane waits for one commit, and two characters make its width.
#pragma once

#include "plugins/git/library.h"

#include <deque>

namespace vshvm::git {

class Graph {
public:
  void enter(const std::string &commit, const Words &parents);
  // What goes before the next line of text: first the commit's own, then those that bend lanes, then straight ones.
  std::string next();
  bool hasBends() const { return !rows_.empty(); }
  // For a blank line before the commit's own.
  const std::string &lead() const { return lead_; }

private:
  Words lanes_;
  std::deque<std::string> rows_;
  std::string lead_;
  size_t width_ = 0;
};

} // namespace vshvm::git
