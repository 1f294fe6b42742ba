// What one session may do where. It is a tree of names that a path walk follows step by step, so it judges the place
// that a path leads to, whatever links led there. Only the host makes one, so it is not metered.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vshvm {

class FilePolicy {
public:
  struct Node;

  struct Place {
    // Set where a rule names this path or one below it. What is there may not be moved, removed or replaced, since that
    // would take files out from under the rule.
    const Node *node = nullptr;
    uint8_t withheld = 0; // kMayWrite and kMayExecute.
    bool isHidden = false;

    Place child(std::string_view name) const;
  };

  struct Node {
    std::map<std::string, size_t, std::less<>> children; // How far after this one each is.
    uint8_t withheld = 0;
    bool isHidden = false;
    bool holdsHidden = false;
  };

  struct Rule {
    std::string path; // Absolute, without `.` or `..`.
    uint8_t withheld = 0;
    bool isHidden = false; // Such a rule says nothing of permissions.
  };

  explicit FilePolicy(std::vector<Rule> rules);
  // What both allow.
  FilePolicy narrowedBy(const FilePolicy &other) const;

  Place root() const { return {nodes_.data(), nodes_[0].withheld, nodes_[0].isHidden}; }
  Place at(std::string_view path) const;
  std::span<const Rule> rules() const { return rules_; }

private:
  std::vector<Rule> rules_;
  std::vector<Node> nodes_;
};

} // namespace vshvm
