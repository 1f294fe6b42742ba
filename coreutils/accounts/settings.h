// A file of lines such as `KEY VALUE` or `KEY="VALUE"`. The last line for a key counts, and a missing file has none.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

inline constexpr std::string_view kLoginDefinitions = "/etc/login.defs";

class Settings {
public:
  Settings(Process &proc, std::string_view path);

  // The text must outlive this.
  void addLine(std::string_view line);

  std::string_view text(std::string_view key, std::string_view usual) const;
  // Octal if it starts with 0.
  int64_t number(std::string_view key, int64_t usual) const;
  bool isOn(std::string_view key, bool usual) const;

private:
  struct Entry {
    std::string_view key, value;
  };

  Chunk file_;
  Vector<Entry> entries_;
};

} // namespace vshvm
