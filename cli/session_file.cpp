#include "cli/session_file.h"

#include "host/json_fields.h"
#include "host/json_writer.h"
#include "host/text.h"
#include "text/prefix.h"

namespace vshvm::cli {
namespace {

constexpr std::string_view kMark = "\x89vshvm session\n";
constexpr int kVersion = 1;

const JsonNode &field(const JsonNode &object, std::string_view name) {
  const JsonNode *found = object.find(name);
  if (!found)
    throw InvalidInput(joinAll("the file is damaged: it has no '", name, '\''));
  return *found;
}

std::string takeSnapshot(std::string_view &rest, const JsonNode &owner) {
  const std::optional<int64_t> size = parseInteger(field(owner, "size").source);
  if (!size || static_cast<uint64_t>(*size) > rest.size())
    throw InvalidInput("the file is damaged: it ends too soon");
  const std::string_view snapshot = rest.substr(0, *size);
  rest.remove_prefix(snapshot.size());
  return std::string(snapshot);
}

} // namespace

SessionFile SessionFile::parse(std::string bytes) {
  std::string_view rest = bytes;
  if (!takePrefix(rest, kMark))
    return {.sandbox = {std::move(bytes)}};
  const std::string_view line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  JsonDocument document;
  const JsonNode &head = document.parse(line);
  if (const std::string_view version = field(head, "version").source; parseInteger(version) != kVersion)
    throw InvalidInput(joinAll("the file has format ", version, ", which needs a later vshvm"));
  SessionFile file{.sandbox = {takeSnapshot(rest, head)}};
  for (const JsonNode &mount : listField(head, "mounts")) {
    MountChanges &changes = file.sandbox.mounts.emplace_back();
    changes.path = JsonBytes(field(mount, "path")).view();
    for (const JsonNode &name : listField(mount, "replaced"))
      changes.replaced.emplace_back(JsonBytes(name).view());
  }
  for (const JsonNode &terminal : listField(head, "terminals"))
    file.terminals.push_back({std::string(field(terminal, "name").text), takeSnapshot(rest, terminal)});
  if (const JsonNode *shell = head.find("first_shell"))
    file.firstShell = takeSnapshot(rest, *shell);
  if (const JsonNode *incarnation = head.find("incarnation"))
    file.incarnation = incarnation->text;
  return file;
}

std::string SessionFile::format() && {
  if (sandbox.mounts.empty() && terminals.empty() && firstShell.empty())
    return std::move(sandbox.bytes);
  JsonWriter head;
  head.beginObject().member("version", kVersion).member("size", sandbox.bytes.size()).key("mounts").beginList();
  for (const MountChanges &mount : sandbox.mounts) {
    head.beginObject().member("path", ExactBytes{mount.path}).key("replaced").beginList();
    for (const std::string &name : mount.replaced)
      head.value(ExactBytes{name});
    head.endList().endObject();
  }
  head.endList().key("terminals").beginList();
  for (const Shell &terminal : terminals)
    head.beginObject().member("name", terminal.name).member("size", terminal.snapshot.size()).endObject();
  head.endList().member("incarnation", incarnation);
  if (!firstShell.empty())
    head.key("first_shell").beginObject().member("size", firstShell.size()).endObject();
  std::string bytes = joinAll(kMark, head.endObject().text(), '\n', sandbox.bytes);
  for (const Shell &terminal : terminals)
    bytes += terminal.snapshot;
  bytes += firstShell;
  return bytes;
}

} // namespace vshvm::cli
