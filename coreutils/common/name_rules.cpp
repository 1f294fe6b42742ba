#include "coreutils/common/name_rules.h"

namespace vshvm {

void NameRules::add(std::string_view glob, PatternFlags flags, bool includes) {
  rules_.push_back({String(glob), Pattern::compile(glob, flags), includes});
  index_.reset();
}

bool NameRules::excludes(std::string_view name) const {
  if (rules_.empty())
    return false;
  if (!index_) {
    Vector<PatternIndex::Entry> entries;
    for (const Rule &rule : rules_)
      entries.push_back({rule.glob, true, entries.size()});
    index_.emplace(entries);
  }
  const Vector<size_t> candidates = index_->candidatesFor(name);
  for (auto number = candidates.rbegin(); number != candidates.rend(); ++number) {
    for (std::string_view rest = name;; rest.remove_prefix(rest.find('/') + 1)) {
      chargeWork(4);
      if (rules_[*number].pattern->matches(rest))
        return !rules_[*number].includes;
      if (!contains(rest, '/'))
        break;
    }
  }
  return rules_.front().includes;
}

} // namespace vshvm
