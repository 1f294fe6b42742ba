#include "embed/c/handles.h"
#include "embed/files/conversions.h"

#include <vshvm/volume.h>

#include <cstring>

using namespace vshvm;

namespace {

class Backend final : public FileBackend {
public:
  Backend(const vshvm_backend &functions, std::shared_ptr<void> data) : data_(std::move(data)) {
    std::memcpy(&functions_, &functions, std::min(functions.size, sizeof functions_));
    if (!functions_.stat || !functions_.list || !functions_.read)
      throw SandboxError("a back end needs its size, and stat, list and read");
  }

  std::optional<FileInfo> stat(std::string_view path) override {
    vshvm_file_info info{};
    const int code = functions_.stat(data_.get(), std::string(path).c_str(), &info);
    if (code == ENOENT)
      return std::nullopt;
    check(code);
    return FileInfo{kindOf(info.kind),
                    info.size,
                    info.mode,
                    info.id,
                    static_cast<uint32_t>(std::max<uint64_t>(info.links, 1)),
                    toFileTime(info.accessed),
                    toFileTime(info.modified),
                    toFileTime(info.changed)};
  }

  std::vector<FileEntry> list(std::string_view path) override {
    struct Listing {
      std::vector<FileEntry> entries;
      int code = 0;
    } listing;
    const auto add = [](void *data, const char *name, int kind) {
      Listing &own = *static_cast<Listing *>(data);
      own.code = own.code ? own.code : c::attempt([&] { own.entries.push_back({name, kindOf(kind)}); });
    };
    call(functions_.list, path, +add, static_cast<void *>(&listing));
    check(listing.code);
    return std::move(listing.entries);
  }

  size_t read(std::string_view path, uint64_t offset, std::span<char> buffer) override {
    size_t size = buffer.size();
    call(functions_.read, path, offset, buffer.data(), &size);
    return std::min(size, buffer.size());
  }

  std::string readLink(std::string_view path) override {
    char target[4096];
    size_t size = sizeof target;
    call(functions_.read_link, path, +target, &size);
    return {target, std::min(size, sizeof target)};
  }

  void createFile(std::string_view path, unsigned mode) override { call(functions_.create_file, path, mode); }
  void makeDirectory(std::string_view path, unsigned mode) override { call(functions_.make_directory, path, mode); }
  void symlink(std::string_view target, std::string_view path) override {
    call(functions_.symlink, target, std::string(path).c_str());
  }
  void link(std::string_view existing, std::string_view path) override {
    call(functions_.link, existing, std::string(path).c_str());
  }
  void write(std::string_view path, uint64_t offset, std::string_view bytes) override {
    call(functions_.write, path, offset, bytes.data(), bytes.size());
  }
  void truncate(std::string_view path, uint64_t size) override { call(functions_.truncate, path, size); }
  void remove(std::string_view path) override { call(functions_.remove, path); }
  void rename(std::string_view from, std::string_view to) override {
    call(functions_.rename, from, std::string(to).c_str());
  }
  void changeMode(std::string_view path, unsigned mode) override { call(functions_.change_mode, path, mode); }
  void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified) override {
    const std::optional<Nanoseconds> first = toNanoseconds(accessed), second = toNanoseconds(modified);
    call(functions_.set_times, path, first ? &*first : nullptr, second ? &*second : nullptr);
  }
  void begin() override { check(functions_.begin ? functions_.begin(data_.get()) : 0); }
  void commit() override { check(functions_.commit ? functions_.commit(data_.get()) : 0); }

private:
  static void check(int code) {
    if (code)
      throw FileError(code);
  }
  static FileKind kindOf(int kind) {
    check(kind < VSHVM_FILE || kind > VSHVM_DEVICE ? EIO : 0);
    return static_cast<FileKind>(kind);
  }
  template <class Function, class... Rest> void call(Function *function, std::string_view path, Rest... rest) {
    check(function ? function(data_.get(), std::string(path).c_str(), rest...) : ENOTSUP);
  }

  vshvm_backend functions_{};
  const std::shared_ptr<void> data_;
};

MountMode modeOf(int mode) {
  if (mode < VSHVM_OVERLAY || mode > VSHVM_READ_WRITE)
    throw SandboxError("there is no mount mode " + std::to_string(mode));
  return static_cast<MountMode>(mode);
}

} // namespace

int vshvm_files_mount(vshvm_files *files, const char *path, const char *hostPath, int mode) {
  return c::attempt([&] { files->tree.mount({path, hostPath ? hostPath : "", modeOf(mode)}); });
}

int vshvm_files_mount_volume(vshvm_files *files, const char *path, const char *volume, int mode) {
  return c::attempt([&] { files->tree.mount(Volume::parse(volume).mount(path, modeOf(mode))); });
}

int vshvm_files_mount_backend(vshvm_files *files, const char *path, int mode, const vshvm_backend *backend, void *data,
                              vshvm_release *release) {
  return c::attempt([&] {
    auto adapter = std::make_shared<Backend>(*backend, c::own(data, release));
    files->tree.mount({path, "", modeOf(mode), std::move(adapter)});
  });
}
