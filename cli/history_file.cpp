#include "cli/history_file.h"

#include "cli/configuration.h"
#include "cli/host.h"
#include "host/json_document.h"
#include "host/json_writer.h"
#include "host/text.h"
#include "text/strings.h"
#include "text/utf8.h"

#include <fcntl.h>
#include <unistd.h>

namespace vshvm::cli {
namespace {

constexpr size_t kMostKept = 2000;

} // namespace

HistoryFile::HistoryFile() {
  if (const std::string folder = stateFolder(); !folder.empty() && makePrivateFolder(folder))
    path_ = folder + "/history";
}

std::vector<std::string> HistoryFile::read() const {
  if (access(path_.c_str(), R_OK) != 0)
    return {};
  const std::string text = readFile(path_);
  const std::vector<std::string_view> lines = splitAll(text, '\n');
  const std::span<const std::string_view> kept = std::span(lines).last(std::min(lines.size(), kMostKept));
  if (lines.size() > 2 * kMostKept && access(path_.c_str(), W_OK) == 0)
    FileReplacement(path_).commit(std::string_view(text).substr(kept[0].data() - text.data()));
  std::vector<std::string> commands;
  JsonDocument document;
  for (const std::string_view line : kept) {
    try {
      if (const JsonNode &entry = document.parse(line); !entry.text.empty())
        commands.emplace_back(entry.text);
    } catch (const InvalidInput &) { // NOLINT(bugprone-empty-catch): the rest are still good.
    }
  }
  return commands;
}

void HistoryFile::add(std::string_view command) const {
  const int descriptor =
      isValidUtf8(command) ? open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600) : -1;
  if (descriptor < 0)
    return;
  writeAll(descriptor, JsonWriter().value(command).take() + '\n');
  close(descriptor);
}

} // namespace vshvm::cli
