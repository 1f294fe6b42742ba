// The commands that were typed, in ~/.local/state/vshvm/history or its place under $XDG_STATE_HOME. Each is a JSON
// string on a line, since a command may have several. A shell works without it, so errors are passed over.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vshvm::cli {

class HistoryFile {
public:
  HistoryFile();

  // The latest, oldest first.
  std::vector<std::string> read() const;
  // At once, so that several shells can share the file and a killed one loses nothing.
  void add(std::string_view command) const;

private:
  std::string path_;
};

} // namespace vshvm::cli
