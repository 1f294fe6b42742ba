// What Debian's adduser and deluser share.
#pragma once

#include "coreutils/accounts/free_ids.h"
#include "vm/kernel/command.h"

namespace vshvm {

inline constexpr std::string_view kAdduserSettings = "/etc/adduser.conf", kAdduserVersion = "version 3.134";

// `kind` is UID or GID.
inline IdRange adduserRange(const Settings &settings, std::string_view kind, bool isSystem) {
  const std::string_view middle = isSystem ? "SYSTEM_" : "";
  return {settings.number(concat("FIRST_", middle, kind), isSystem ? 100 : 1000),
          settings.number(concat("LAST_", middle, kind), isSystem ? 999 : 59999)};
}

class FrontEnd {
protected:
  FrontEnd(Process &proc, bool isQuiet) : proc_(proc), isQuiet_(isQuiet) {}

  // A line of output, and a line on standard error, that --quiet leaves out.
  template <class... Parts> void say(const Parts &...parts) {
    if (!isQuiet_)
      proc_.out().print(parts..., '\n');
  }
  template <class... Parts> void note(const Parts &...parts) {
    if (!isQuiet_)
      proc_.warn(parts...);
  }

  // Whatever PATH is. The command policy applies.
  int run(const Command &command, std::initializer_list<std::string_view> operands) {
    Vector<std::string_view> words{command.name, "--"};
    words.insert(words.end(), operands);
    proc_.releaseStreams();
    const Ref<Process> child = proc_.fork();
    return proc_.runChild(*child, [&](Process &self) { return self.execCommand(command, words); }).forShell();
  }

  Process &proc_;

private:
  const bool isQuiet_;
};

} // namespace vshvm
