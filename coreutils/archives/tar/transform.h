// The sed expressions of --transform.
#pragma once

#include "text/regex/regex.h"
#include "vm/kernel/process.h"

#include <array>

namespace vshvm::tar {

enum class NameKind : uint8_t { Member, HardLinkTarget, SymlinkTarget };

class Transforms {
public:
  // Takes s/REGEX/REPLACEMENT/FLAGS or flags=FLAGS, with semicolons between several. Gives what is wrong, if anything.
  String add(Process &proc, std::string_view text);
  String apply(std::string_view name, NameKind kind) const;

private:
  using Scope = std::array<bool, 3>; // By NameKind.
  struct Rule {
    Ref<Regex> regex;
    String replacement;
    size_t first = 1; // The match to replace.
    bool isGlobal = false;
    Scope scope;
  };

  Vector<Rule> rules_;
  Scope usualScope_ = {true, true, true};
};

} // namespace vshvm::tar
