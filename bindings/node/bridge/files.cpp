#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {
namespace {

// As in src/files.ts.
enum class Action : uint8_t {
  Read,
  Write,
  Append,
  Exists,
  Stat,
  LinkStat,
  List,
  ReadLink,
  RealPath,
  MakeDirectory,
  Remove,
  RemoveAll,
  Rename,
  Symlink,
  ChangeMode
};

void write(MessageWriter &out, const FileInfo &info) {
  const std::chrono::duration<double, std::milli> modified = info.modified.time_since_epoch();
  out.integer(size_t(info.kind)).number(static_cast<double>(info.size)).integer(info.mode).number(modified.count());
}

void write(MessageWriter &out, const std::vector<FileEntry> &entries) {
  out.integer(entries.size());
  for (const FileEntry &entry : entries)
    out.bytes(entry.name);
}

} // namespace

void Bridge::useFiles(In in, Out out) {
  OpenSession &open = sessionOf(in);
  const FileTree files = in.flag() ? open.session.guestFiles() : open.session.files();
  const auto action = static_cast<Action>(in.integer());
  const std::string_view path = in.bytes(), second = in.bytes();
  const std::optional<unsigned> mode = in.flag() ? std::optional(in.integer()) : std::nullopt;
  switch (action) {
  case Action::Read: out.bytes(files.read(path)); break;
  case Action::Write: files.write(path, second, mode); break;
  case Action::Append: files.append(path, second); break;
  case Action::Exists: out.flag(files.exists(path)); break;
  case Action::Stat: write(out, files.stat(path)); break;
  case Action::LinkStat: write(out, files.lstat(path)); break;
  case Action::List: write(out, files.list(path)); break;
  case Action::ReadLink: out.bytes(files.readLink(path)); break;
  case Action::RealPath: out.bytes(files.realPath(path)); break;
  case Action::MakeDirectory: files.makeDirectory(path, mode); break;
  case Action::Remove: files.remove(path); break;
  case Action::RemoveAll: files.removeAll(path); break;
  case Action::Rename: files.rename(path, second); break;
  case Action::Symlink: files.symlink(second, path); break;
  case Action::ChangeMode: files.changeMode(path, mode.value()); break;
  }
  noteMemory(open, std::max<uint64_t>(open.memory, second.size()));
}

void Bridge::addLazy(In in, Out) {
  const FileTree files = sessionOf(in).session.files();
  const std::string_view path = in.bytes();
  files.addLazy(path, [this, callback = in.integer()](const FileReply &reply) {
    const uint32_t id = ++lastId_;
    fetches_.emplace(id, reply);
    ask(MessageWriter().integer(callback).integer(id));
  });
}

void Bridge::answerLazy(In in, Out) {
  if (const auto fetch = fetches_.extract(in.integer()))
    in.flag() ? fetch.mapped().send(in.text()) : fetch.mapped().fail();
}

} // namespace vshvm::js
