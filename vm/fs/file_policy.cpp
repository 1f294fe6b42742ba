#include "vm/fs/file_policy.h"

#include "text/strings.h"

#include <optional>

namespace vshvm {

FilePolicy::Place FilePolicy::Place::child(std::string_view name) const {
  if (node) {
    const auto found = node->children.find(name);
    if (found != node->children.end()) {
      const Node *inner = node + found->second;
      return {inner, inner->withheld, isHidden || inner->isHidden};
    }
  }
  return {nullptr, withheld, isHidden};
}

FilePolicy::FilePolicy(std::vector<Rule> rules) : rules_(std::move(rules)), nodes_(1) {
  std::vector<bool> hasRule(1);
  for (const Rule &rule : rules_) {
    size_t index = 0;
    for (const std::string_view name : split(rule.path, '/')) {
      if (name.empty())
        continue;
      nodes_[index].holdsHidden |= rule.isHidden;
      index += nodes_[index].children.emplace(name, nodes_.size() - index).first->second;
      if (index == nodes_.size()) {
        nodes_.emplace_back();
        hasRule.push_back(false);
      }
    }
    nodes_[index].isHidden |= rule.isHidden;
    nodes_[index].withheld |= rule.withheld;
    hasRule[index] = hasRule[index] || !rule.isHidden;
  }
  for (size_t index = 0; index < nodes_.size(); ++index)
    for (const auto &[name, distance] : nodes_[index].children)
      if (!hasRule[index + distance])
        nodes_[index + distance].withheld = nodes_[index].withheld;
}

FilePolicy::Place FilePolicy::at(std::string_view path) const {
  Place place = root();
  for (const std::string_view name : split(path, '/'))
    if (!name.empty())
      place = place.child(name);
  return place;
}

FilePolicy FilePolicy::narrowedBy(const FilePolicy &other) const {
  std::map<std::pair<std::string_view, bool>, Rule> byPath;
  for (const FilePolicy *policy : {this, &other})
    for (const Rule &rule : policy->rules_) {
      const uint8_t withheld = rule.isHidden ? 0 : at(rule.path).withheld | other.at(rule.path).withheld;
      byPath[{rule.path, rule.isHidden}] = {rule.path, withheld, rule.isHidden};
    }
  std::vector<Rule> rules;
  rules.reserve(byPath.size());
  for (auto &[key, rule] : byPath)
    rules.push_back(std::move(rule));
  return FilePolicy(std::move(rules));
}

} // namespace vshvm
