#pragma once

#include "base/containers.h"
#include "base/ref.h"

#include <optional>

namespace vshvm {

// A process's environment. Children share it; change it through Ref::edit().
struct Environment : Counted {
  struct Entry {
    String name;
    String value;
  };
  Vector<Entry> entries;

  std::optional<std::string_view> get(std::string_view name) const;
  void set(std::string_view name, std::string_view value);
  void unset(std::string_view name);
};

// Whether the locale that LC_ALL, LC_CTYPE or LANG names reads text as UTF-8. Only C and C.UTF-8 are installed.
bool isUtf8Locale(std::string_view all, std::string_view ctype, std::string_view lang);

} // namespace vshvm
