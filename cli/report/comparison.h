// Matches the cases of two runs by id. Where an id repeats, its first case in one run matches its first in the other.
#pragma once

#include <vshvm/cases.h>

#include <unordered_map>

namespace vshvm::cli {

class Comparison {
public:
  void addBefore(const std::string &id, CaseOutcome outcome);
  // Whether it passed before and does not now.
  bool addAfter(const std::string &id, CaseOutcome outcome);

  std::vector<std::string> broken, fixed;
  size_t onlyBefore = 0, onlyAfter = 0;

private:
  struct Earlier {
    std::string outcomes; // One byte each, so that the usual single one needs no allocation.
    size_t matched = 0;
  };

  std::unordered_map<std::string, Earlier> before_;
};

} // namespace vshvm::cli
