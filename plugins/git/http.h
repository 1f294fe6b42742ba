#pragma once

#include "plugins/git/repository.h"

#include <functional>

namespace vshvm::git {

// libgit2 can reach URLs only during the action.
int withHttp(Git &git, const std::function<int()> &action);

} // namespace vshvm::git
