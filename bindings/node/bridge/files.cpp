#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {
namespace {

// Each action takes those of them that it needs.
struct FileRequest {
  FileTree files;
  std::string_view path, second;
  std::optional<unsigned> mode;
};

void writeStat(Out out, const FileInfo &info) {
  const std::chrono::duration<double, std::milli> modified = info.modified.time_since_epoch();
  out.tuple(info.kind == FileKind::File, info.kind == FileKind::Directory, info.kind == FileKind::Symlink, info.size,
            info.mode, modified.count(), uint64_t{info.owner.user}, uint64_t{info.owner.group});
}

void list(const FileRequest &asked, Out out) {
  out.list(asked.files.list(asked.path), [&](const FileEntry &entry) { out.add(entry.name); });
}

template <auto kAction> void onFiles(Bridge &bridge, In in, Out out) {
  OpenSession &open = bridge.sessionOf(in);
  const bool isGuest = in.next().tag == Tag::True;
  FileRequest asked{isGuest ? open.session.guestFiles() : open.session.files(), in.bytes(), in.bytes()};
  const Value mode = in.next();
  if (!mode.isAbsent())
    asked.mode = mode.integer();
  kAction(asked, out);
  bridge.noteMemory(open, std::max<uint64_t>(open.memory, asked.second.size()));
}

void answerLazy(Bridge &bridge, In in, Out) {
  const auto fetch = bridge.fetches.extract(in.integer());
  const Value content = in.next();
  if (fetch && content.isAbsent())
    fetch.mapped().fail();
  else if (fetch)
    fetch.mapped().send(std::string(content.bytes));
}

using Asked = const FileRequest &;
constexpr Operation kOperations[] = {
    {"readText", onFiles<[](Asked asked, Out out) { out.add(asked.files.read(asked.path)); }>},
    {"readBytes", onFiles<[](Asked asked, Out out) { out.add(Content{asked.files.read(asked.path)}); }>},
    {"write", onFiles<[](Asked asked, Out) { asked.files.write(asked.path, asked.second, asked.mode); }>},
    {"append", onFiles<[](Asked asked, Out) { asked.files.append(asked.path, asked.second); }>},
    {"exists", onFiles<[](Asked asked, Out out) { out.add(asked.files.exists(asked.path)); }>},
    {"stat", onFiles<[](Asked asked, Out out) { writeStat(out, asked.files.stat(asked.path)); }>},
    {"lstat", onFiles<[](Asked asked, Out out) { writeStat(out, asked.files.lstat(asked.path)); }>},
    {"list", onFiles<list>},
    {"readLink", onFiles<[](Asked asked, Out out) { out.add(asked.files.readLink(asked.path)); }>},
    {"realPath", onFiles<[](Asked asked, Out out) { out.add(asked.files.realPath(asked.path)); }>},
    {"makeDirectory", onFiles<[](Asked asked, Out) { asked.files.makeDirectory(asked.path, asked.mode); }>},
    {"remove", onFiles<[](Asked asked, Out) { asked.files.remove(asked.path); }>},
    {"removeAll", onFiles<[](Asked asked, Out) { asked.files.removeAll(asked.path); }>},
    {"rename", onFiles<[](Asked asked, Out) { asked.files.rename(asked.path, asked.second); }>},
    {"symlink", onFiles<[](Asked asked, Out) { asked.files.symlink(asked.second, asked.path); }>},
    {"changeMode", onFiles<[](Asked asked, Out) { asked.files.changeMode(asked.path, asked.mode.value()); }>},
    {"answerLazy", answerLazy},
};

} // namespace

constinit const std::span<const Operation> kFileOperations = kOperations;

} // namespace vshvm::js
