// The names that `rg -t` takes, and the globs that each stands for.
#pragma once

#include "vm/kernel/streams.h"

namespace vshvm {

class FileTypes {
public:
  // "NAME:GLOB" or "NAME:include:OTHER,OTHER". False if it is neither.
  bool add(std::string_view definition);
  void clear(std::string_view name);
  // Empty for an unknown name. "all" stands for every type.
  Vector<String> globsOf(std::string_view name) const;
  void list(Writer &out) const;

private:
  Vector<std::pair<std::string_view, String>> added_;
  Vector<std::string_view> cleared_;
};

} // namespace vshvm
