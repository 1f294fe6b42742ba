// Files, lazy files and back ends. Times are nanoseconds since 1970, and kinds are their numbers.
#include "bindings/python/native/options.h"

#include <vshvm/cases.h>

namespace vshvm::python {
namespace {

using Files = Held<FileTree>;
using Moment = std::optional<int64_t>;

int64_t numberOf(FileTime time) { return time.time_since_epoch().count(); }
Moment momentOf(std::optional<FileTime> time) { return time ? Moment(numberOf(*time)) : std::nullopt; }
std::optional<FileTime> timeOf(Moment moment) {
  return moment ? std::optional(FileTime(std::chrono::nanoseconds(*moment))) : std::nullopt;
}

FileKind kindOf(nb::handle number) { return static_cast<FileKind>(nb::cast<uint8_t>(number)); }

class PythonBackend final : public FileBackend {
public:
  explicit PythonBackend(nb::handle function) : function_(function) {}

  std::optional<FileInfo> stat(std::string_view path) override {
    const WithGil gil;
    const nb::object found = ask("stat", path);
    if (found.is_none())
      return {};
    const FileTime modified = *timeOf(as<int64_t>(found[4], "modified_ns"));
    return FileInfo{kindOf(found[0]),
                    as<uint64_t>(found[1], "size"),
                    as<unsigned>(found[2], "mode"),
                    as<uint64_t>(found[3], "id"),
                    1,
                    modified,
                    modified,
                    modified};
  }
  std::vector<FileEntry> list(std::string_view path) override {
    const WithGil gil;
    std::vector<FileEntry> entries;
    for (const nb::handle entry : ask("list", path))
      entries.push_back({as<std::string>(entry[0], "an entry's name"), kindOf(entry[1])});
    return entries;
  }
  size_t read(std::string_view path, uint64_t offset, std::span<char> buffer) override {
    const WithGil gil;
    return as<std::string>(ask("read", path, offset, buffer.size()), "the result of read")
        .copy(buffer.data(), buffer.size());
  }
  std::string readLink(std::string_view path) override {
    const WithGil gil;
    return as<std::string>(ask("readlink", path), "the result of readlink");
  }

  void createFile(std::string_view path, unsigned mode) override { tell("create", path, mode); }
  void makeDirectory(std::string_view path, unsigned mode) override { tell("mkdir", path, mode); }
  void symlink(std::string_view target, std::string_view path) override { tell("symlink", target, Name{path}); }
  void link(std::string_view existing, std::string_view path) override { tell("link", existing, Name{path}); }
  void write(std::string_view path, uint64_t offset, std::string_view bytes) override {
    tell("write", path, offset, bytes);
  }
  void truncate(std::string_view path, uint64_t size) override { tell("truncate", path, size); }
  void remove(std::string_view path) override { tell("remove", path); }
  void rename(std::string_view from, std::string_view to) override { tell("rename", from, Name{to}); }
  void changeMode(std::string_view path, unsigned mode) override { tell("chmod", path, mode); }
  void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified) override {
    tell("utime", path, momentOf(accessed), momentOf(modified));
  }
  void begin() override { tell("begin", ""); }
  void commit() override { tell("commit", ""); }

private:
  struct Name {
    std::string_view bytes;
  };
  static nb::object valueOf(Name name) { return textOf(name.bytes); }
  static nb::object valueOf(const auto &value) { return nb::cast(value); }

  nb::object ask(const char *method, std::string_view path, const auto &...arguments) {
    try {
      return function_(method, textOf(path), valueOf(arguments)...);
    } catch (const nb::python_error &error) {
      if (!error.matches(PyExc_OSError))
        throw;
      throw FileError(as<std::optional<int>>(error.value().attr("errno"), "errno").value_or(EIO));
    }
  }
  void tell(const char *method, std::string_view path, const auto &...arguments) {
    const WithGil gil;
    ask(method, path, arguments...);
  }

  Callback function_;
};

nb::tuple stat(Files &self, std::string_view path, bool followsLinks) {
  const FileInfo info = withoutGil([&] { return followsLinks ? self->stat(path) : self->lstat(path); });
  return nb::make_tuple(static_cast<int>(info.kind), info.size, info.mode, info.id, info.links, numberOf(info.modified),
                        numberOf(info.accessed), numberOf(info.changed), info.owner.user, info.owner.group);
}

nb::list list(Files &self, std::string_view path) {
  nb::list entries;
  for (const FileEntry &entry : withoutGil([&] { return self->list(path); }))
    entries.append(nb::make_tuple(textOf(entry.name), static_cast<int>(entry.kind)));
  return entries;
}

void addLazy(Files &self, std::string_view path, nb::handle function, std::optional<uint64_t> size, unsigned mode) {
  const auto fetch = [callback = Callback(function)](FileReply reply) {
    const WithGil gil;
    callback(Held(std::move(reply)));
  };
  withoutGil([&] { self->addLazy(path, fetch, {size, mode}); });
}

} // namespace

std::shared_ptr<FileBackend> backendOf(nb::handle function) { return std::make_shared<PythonBackend>(function); }

void bindFiles(nb::module_ &module) {
  nb::class_<Held<FileReply>>(module, "FileReply")
      .def("send", released(&FileReply::send))
      .def("fail", released(&FileReply::fail));

  nb::class_<Files>(module, "FileTree")
      .def("read", released(&FileTree::read))
      .def("read_at", released(&FileTree::readAt))
      .def("write", released(&FileTree::write))
      .def("write_at", released(&FileTree::writeAt))
      .def("append", released(&FileTree::append))
      .def("truncate", released(&FileTree::truncate))
      .def("stat", stat)
      .def("exists", released(&FileTree::exists))
      .def("list", list)
      .def("readlink", released(&FileTree::readLink))
      .def("realpath", released(&FileTree::realPath))
      .def("mkdir", released(&FileTree::makeDirectory))
      .def("remove", released(&FileTree::remove))
      .def("remove_all", released(&FileTree::removeAll))
      .def("rename", released(&FileTree::rename))
      .def("symlink", released(&FileTree::symlink))
      .def("link", released(&FileTree::link))
      .def("chmod", released(&FileTree::changeMode))
      .def("utime",
           [](Files &self, std::string_view path, Moment accessed, Moment modified) {
             withoutGil([&] { self->setTimes(path, timeOf(accessed), timeOf(modified)); });
           })
      .def("add_lazy", addLazy)
      .def("mount",
           [](Files &self, nb::handle given) {
             withoutGil([&, mount = readAs<Mount>(given, "the mount")] { self->mount(mount); });
           })
      .def("copy_from_host", [](Files &self, const std::string &hostPath, std::string_view path) {
        withoutGil([&] { copyHostDirectory(hostPath, *self, path); });
      });
}

} // namespace vshvm::python
