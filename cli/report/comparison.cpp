#include "cli/report/comparison.h"

namespace vshvm::cli {

void Comparison::addBefore(const std::string &id, CaseOutcome outcome) {
  before_[id].outcomes += static_cast<char>(outcome);
  ++onlyBefore;
}

bool Comparison::addAfter(const std::string &id, CaseOutcome outcome) {
  const auto found = before_.find(id);
  if (found == before_.end() || found->second.matched == found->second.outcomes.size()) {
    ++onlyAfter;
    return false;
  }
  --onlyBefore;
  const auto earlier = static_cast<CaseOutcome>(found->second.outcomes[found->second.matched++]);
  if (earlier == CaseOutcome::Ran || outcome == CaseOutcome::Ran ||
      (earlier == CaseOutcome::Passed) == (outcome == CaseOutcome::Passed))
    return false;
  (outcome == CaseOutcome::Passed ? fixed : broken).push_back(id);
  return outcome != CaseOutcome::Passed;
}

} // namespace vshvm::cli
