#include "volumes/volume_backend.h"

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

std::string_view Volume::fileOf(std::string_view text) {
  const size_t colon = text.rfind(':');
  const bool hasTag = colon != text.npos && text.find('/', colon) == text.npos;
  return hasTag ? text.substr(0, colon) : text;
}

Volume Volume::parse(std::string_view text, const VolumeOptions &options) {
  const std::string_view file = fileOf(text);
  if (file.empty())
    throw SandboxError("expected a volume as FILE[:TAG], not '" + std::string(text) + "'");
  return Volume(std::string(file), file == text ? kDefaultContainer : text.substr(file.size() + 1), options);
}

Volume Volume::container(std::string_view name) const { return {file_, name}; }

Mount Volume::mount(std::string_view path, MountMode mode) const {
  if (!file_->options.creates)
    file_->openContainer(container_);
  if (mode == MountMode::ReadWrite)
    file_->borrowToWrite(); // It migrates the file.
  return {.path = std::string(path), .mode = mode, .backend = std::make_shared<VolumeBackend>(file_, container_)};
}

std::vector<ContainerInfo> Volume::containers() const {
  const VolumeFile::Loan database = file_->beginReading();
  std::map<int64_t, ContainerInfo> totals;
  for (Database::Rows rows = database->query("SELECT * FROM files"); rows.next();) {
    const FileRow file = FileRow::read(*database, rows);
    if (file.kind != static_cast<int64_t>(FileKind::Directory)) {
      ++totals[file.container].files;
      totals[file.container].bytes += file.size;
    }
  }
  std::vector<ContainerInfo> all;
  for (Database::Rows rows = database->query("SELECT * FROM containers ORDER BY name"); rows.next();) {
    all.push_back(totals[ContainerRow::read(*database, rows).directory]);
    all.back().name = rows.bytes(0);
  }
  return all;
}

void Volume::destroy() const {
  const VolumeFile::Loan database = file_->borrowToWrite();
  database->run("BEGIN IMMEDIATE");
  const int64_t root = VolumeFile::findContainer(*database, container_);
  if (!root)
    database->fail("it has no container '" + container_ + "'");
  for (const char *sql : {"DELETE FROM blocks WHERE key >> 29 IN (SELECT id FROM files WHERE container = ?)",
                          "DELETE FROM names WHERE directory IN (SELECT id FROM files WHERE container = ?)",
                          "DELETE FROM files WHERE container = ?", "DELETE FROM search WHERE container = ?",
                          "DELETE FROM containers WHERE directory = ?"})
    database->run(sql, root);
  database->run("COMMIT");
}

void Volume::check() const { checkVolume(*file_->beginReading(), Checking::Thorough); }

} // namespace vshvm
