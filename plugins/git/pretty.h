// Commits and dates as text.
#pragma once

#include "plugins/git/repository.h"

namespace vshvm::git {

#define VSHVM_PRETTY_OPTIONS "oneline pretty? format= abbrev-commit date= decorate? no-decorate abbrev= parents"

class Pretty {
public:
  Pretty(Git &git, const Options &options);

  // Without a newline at the end, if it is one line or the user's own format.
  std::string format(git_commit *commit);
  bool isOneLine() const { return style_ == "oneline"; }
  bool isCustom() const { return style_.empty(); }
  bool isBlank() const { return isCustom() && custom_.empty(); }
  // Whether a newline follows each commit. Otherwise one stands between them.
  bool terminates() const { return terminates_; }
  const std::string &dateStyle() const { return dateStyle_; }

private:
  std::string expand(git_commit *commit);
  std::optional<std::string> placeholder(git_commit *commit, std::string_view name);
  std::string decorations(const git_commit *commit);
  std::string parents(const git_commit *commit, bool isShort);

  Git &git_;
  std::string style_ = "medium", custom_, dateStyle_;
  size_t idLength_;
  bool abbreviates_, decorates_, showsParents_, terminates_ = false;
  std::optional<std::map<std::string, std::string>> decorations_;
};

std::string formatDate(Git &git, const git_time &when, const std::string &style);
inline std::string personOf(const git_signature *person) {
  return person->name + (" <" + std::string(person->email)) + '>';
}

} // namespace vshvm::git
