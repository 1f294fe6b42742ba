#include "coreutils/common/inputs.h"
#include "coreutils/common/modes.h"
#include "coreutils/files/file_kind.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

struct FileOptions {
  bool isBrief = false, showsType = false, showsEncoding = false, pads = true, failsOnError = false, addsNul = false,
       readsSpecial = false;
  Follow follow = Follow::No;
  std::string_view separator = ":";
  Vector<std::string_view> lists;
};

void showMime(Process &, FileOptions &options, std::string_view) { options.showsType = options.showsEncoding = true; }

constexpr Option kOptions[] = {
    flag<&FileOptions::isBrief>('b', "brief", "leave out the names"),
    flag<&FileOptions::failsOnError>('E', "", "fail if a file cannot be examined"),
    value<&FileOptions::lists>('f', "files-from", "FILE", "take names from FILE, one a line"),
    value<&FileOptions::separator>('F', "separator", "TEXT", "what follows each name, by default a colon"),
    handler<showMime>('i', "mime", "", "write the MIME type and encoding"),
    flag<&FileOptions::showsType>(0, "mime-type", "write the MIME type"),
    flag<&FileOptions::showsEncoding>(0, "mime-encoding", "write the encoding"),
    flag<&FileOptions::follow, Follow::Yes>('L', "dereference", "follow links"),
    flag<&FileOptions::follow, Follow::No>('h', "no-dereference", "describe links themselves, as by default"),
    noEffect('n', "no-buffer", "", "write each line at once"),
    flag<&FileOptions::pads, false>('N', "no-pad", "do not line the descriptions up"),
    flag<&FileOptions::addsNul>('0', "print0", "put NUL after each name"),
    noEffect('p', "preserve-date", "", "keep the times of access"),
    flag<&FileOptions::readsSpecial>('s', "special-files", "read devices and pipes too"),
};

ContentKind identify(Process &proc, const FileOptions &options, std::string_view path, const Stat &file) {
  const std::string_view special = file.mode & 04000   ? "setuid "
                                   : file.mode & 02000 ? "setgid "
                                   : file.mode & 01000 ? "sticky "
                                                       : "";
  if (file.isDirectory())
    return {concat(trim(special), special.empty() ? "" : ", ", "directory"), "inode/directory"};
  if (file.isSymlink())
    return {concat(proc.files().stat(path) ? "" : "broken ", "symbolic link to ", *proc.files().readLink(path)),
            "inode/symlink"};
  if (file.type == FileType::Socket)
    return {"socket", "inode/socket"};
  if (file.type == FileType::Fifo && !options.readsSpecial)
    return {"fifo (named pipe)", "inode/fifo"};
  if (const DeviceNumber number = deviceNumberOf(file); file.type == FileType::Device && !options.readsSpecial)
    return {concat("character special (", number.major, '/', number.minor, ')'), "inode/chardevice"};
  Result<Reader> input = proc.openInput(path);
  if (!input)
    return {concat(proc.permits(file, kMayWrite) ? "writable, " : "",
                   proc.permits(file, kMayExecute) ? "executable, " : "", "regular file, no read permission"),
            {}};
  constexpr size_t kMostRead = 1 << 20;
  const Chunk bytes = input->read(kMostRead);
  ContentKind kind = identifyBytes(bytes.view(), bytes.size() < kMostRead);
  kind.description.insert(0, special);
  return kind;
}

int runFile(Process &proc, FileOptions &options, Args operands) {
  Vector<String> paths;
  for (const std::string_view list : options.lists) {
    Reader input = openInputOrDie(proc, list);
    for (std::string_view line; input.readLine(line);)
      paths.emplace_back(line);
  }
  requireOperands(proc, operands, options.lists.empty());
  paths.insert(paths.end(), operands.begin(), operands.end());
  size_t widest = 0;
  for (const String &path : paths)
    widest = std::max(widest, displayWidth(path));
  Writer &out = proc.out();
  int status = 0;
  for (const String &path : paths) {
    if (!options.isBrief) {
      out.print(path == "-" ? "/dev/stdin" : path, std::string_view("", options.addsNul), options.separator);
      out.fill(' ', 1 + (options.pads ? widest - displayWidth(path) : 0));
    }
    const Result<Stat> file = path == "-" ? Stat() : proc.files().stat(path, options.follow);
    if (!file) {
      out.print(options.failsOnError ? "ERROR: cannot stat `" : "cannot open `", path, "' (", file.error().message(),
                ")\n");
      status |= options.failsOnError;
      continue;
    }
    const ContentKind kind = identify(proc, options, path, *file);
    if (kind.mimeType.empty() || !(options.showsType || options.showsEncoding))
      out.writeLine(kind.description);
    else
      out.print(options.showsType ? kind.mimeType : "", options.showsType && options.showsEncoding ? "; charset=" : "",
                options.showsEncoding ? kind.encoding : "", '\n');
  }
  return status;
}

} // namespace

extern constexpr Command fileCommand = makeCommand<runFile>({.name = "file",
                                                             .usage = "[OPTION]... FILE...",
                                                             .summary = "Say what kind of thing each file holds.",
                                                             .options = kOptions,
                                                             .version = "5.44"});

} // namespace vshvm
