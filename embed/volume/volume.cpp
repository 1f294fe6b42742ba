#include "embed/volume/volume_backend.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr size_t kLongestTag = 255;

std::string_view checkedTag(std::string_view tag) {
  const auto isWrong = [](unsigned char c) { return c < ' ' || c == 0x7F || c == ':' || c == '/'; };
  if (tag.empty() || tag.size() > kLongestTag || std::any_of(tag.begin(), tag.end(), isWrong))
    throw SandboxError("the name of a container is 1 to 255 bytes, with no : or / and no control character");
  return tag;
}

} // namespace

VolumeWarming parseVolumeWarming(std::string_view text) {
  constexpr std::string_view kNames[] = {"none", "names", "contents"};
  const auto *found = std::find(kNames, std::end(kNames), text);
  if (found == std::end(kNames))
    throw SandboxError("a volume warms none, names or contents, not '" + std::string(text) + "'");
  return static_cast<VolumeWarming>(found - kNames);
}

Volume::Volume(std::shared_ptr<VolumeFile> file, std::string_view container)
    : file_(std::move(file)), container_(checkedTag(container)) {
  if (file_->options.creates || container_ != kDefaultContainer)
    file_->openContainer(container_);
}

Volume::Volume(const std::string &path, std::string_view container, const VolumeOptions &options)
    : Volume((checkedTag(container), std::make_shared<VolumeFile>(path, options)), container) {}

Volume Volume::parse(std::string_view text, const VolumeOptions &options) {
  const size_t colon = text.rfind(':');
  const bool hasTag = colon != text.npos && text.find('/', colon) == text.npos;
  if (text.empty() || colon == 0)
    throw SandboxError("expected a volume as FILE[:TAG], not '" + std::string(text) + "'");
  return Volume(std::string(text.substr(0, hasTag ? colon : text.npos)),
                hasTag ? text.substr(colon + 1) : kDefaultContainer, options);
}

Volume Volume::container(std::string_view name) const { return {file_, name}; }

Mount Volume::mount(std::string_view path, MountMode mode) const {
  if (!file_->options.creates)
    file_->openContainer(container_);
  return {.path = std::string(path), .mode = mode, .backend = std::make_shared<VolumeBackend>(file_, container_)};
}

std::vector<ContainerInfo> Volume::containers() const {
  const VolumeFile::Loan database = file_->borrow();
  std::vector<ContainerInfo> all;
  Database::Rows rows = database->query(
      "SELECT name, count, bytes FROM containers LEFT JOIN (SELECT container, count(*) AS count, sum(size) AS bytes "
      "FROM files WHERE kind != 1 GROUP BY container) ON container = root ORDER BY name");
  while (rows.next())
    all.push_back(
        {std::string(rows.bytes(0)), static_cast<uint64_t>(rows.number(1)), static_cast<uint64_t>(rows.number(2))});
  return all;
}

void Volume::destroy() const {
  const VolumeFile::Loan database = file_->borrow();
  database->run("BEGIN IMMEDIATE");
  const int64_t root = VolumeFile::findContainer(*database, container_);
  if (!root)
    database->fail("it has no container '" + container_ + "'");
  for (const char *sql : {"DELETE FROM blocks WHERE key >> 29 IN (SELECT id FROM files WHERE container = ?)",
                          "DELETE FROM names WHERE directory IN (SELECT id FROM files WHERE container = ?)",
                          "DELETE FROM files WHERE container = ?", "DELETE FROM search WHERE container = ?",
                          "DELETE FROM containers WHERE root = ?"})
    database->run(sql, root);
  database->run("COMMIT");
}

void Volume::check() const { VolumeFile::check(*file_->borrow()); }

} // namespace vshvm
