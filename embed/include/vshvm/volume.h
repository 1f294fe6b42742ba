// Files that last: one SQLite file that holds any number of containers, which cannot see each other. Any number of
// sandboxes and processes may share it. Failures throw SandboxError.
#pragma once

#include <vshvm/files.h>

namespace vshvm {

// What to read into the cache at once, in place of on demand.
enum class VolumeWarming : uint8_t { None, Names, Contents };

// From none, names or contents.
VSHVM_API VolumeWarming parseVolumeWarming(std::string_view text);

struct VolumeOptions {
  VolumeWarming warm = VolumeWarming::None;
  uint64_t cacheBytes = uint64_t{64} << 20;
  uint64_t callBytes = uint64_t{8} << 30; // What one call may write, overwritten bytes included.
  bool creates = true;                    // The file and the container, if they are missing.
};

struct ContainerInfo {
  std::string name;
  uint64_t files = 0, bytes = 0; // Directories are not counted.
};

// One container of a volume. Copies share the open file.
class VSHVM_API Volume {
public:
  static constexpr std::string_view kDefaultContainer = "default", kHome = "/home/user";

  // A damaged file, or one from a later release, is refused and left as it is.
  explicit Volume(const std::string &path, std::string_view container = kDefaultContainer,
                  const VolumeOptions &options = {});
  // From FILE[:TAG], where the tag is the container.
  static Volume parse(std::string_view text, const VolumeOptions &options = {});
  // The FILE of FILE[:TAG].
  static std::string_view fileOf(std::string_view text);
  // Another container of the same file.
  Volume container(std::string_view name) const;

  // For SandboxOptions::mounts or FileTree::mount. One may be used for any number of sandboxes. One that can be
  // written to brings a file of an earlier format up to date.
  Mount mount(std::string_view path = kHome, MountMode mode = MountMode::ReadWrite) const;

  // All of the file's, in the order of their names.
  std::vector<ContainerInfo> containers() const;
  // Deletes this container, with all that is in it.
  void destroy() const;
  // Reads the whole file, and throws if any of it is damaged.
  void check() const;

private:
  Volume(std::shared_ptr<class VolumeFile> file, std::string_view container);

  std::shared_ptr<VolumeFile> file_;
  std::string container_;
};

} // namespace vshvm
