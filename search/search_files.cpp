#include "search/search_files.h"

#include "text/strings.h"

namespace vshvm {
namespace {

constexpr uint64_t kLargestSearched = uint64_t{16} << 20;

String withSlash(std::string_view path) { return concat(path, path.empty() || path.ends_with('/') ? "" : "/"); }

} // namespace

void SearchedFiles::fail(Process &proc, std::string_view path, std::string_view reason) {
  hasFailed = proc.warn(path.empty() ? "." : path, ": ", reason);
}

void SearchedFiles::addFile(Process &proc, std::string_view shown, std::string_view realPath, const Stat &stat) {
  if (!proc.permits(stat, kMayRead))
    fail(proc, shown, Error(EACCES).message());
  else if (stat.size > kLargestSearched)
    proc.warn(shown, ": skipped, since it is larger than 16 MiB");
  else if (!stat.program)
    files.push_back({String(shown), String(realPath), {stat.id, stat.size, stat.modified, stat.changed}, stat.mount});
}

void SearchedFiles::addUnder(Process &proc, InodeId directory, const String &shown, const String &realPath) {
  checkStack();
  Files inside = proc.files().at(directory);
  const Result<Vector<DirectoryEntry>> entries = inside.list(".");
  if (!entries)
    return fail(proc, shown, entries.error().message());
  for (const DirectoryEntry &entry : *entries) {
    proc.work(100);
    if (entry.type != FileType::Regular && (entry.type != FileType::Directory || entry.name == ".git"))
      continue;
    const Result<Stat> stat = inside.stat(entry.name, Follow::No);
    if (!stat)
      fail(proc, shown + entry.name, stat.error().message());
    else if (stat->isDirectory())
      addUnder(proc, stat->id, concat(shown, entry.name, '/'), concat(realPath, entry.name, '/'));
    else if (stat->isRegular())
      addFile(proc, shown + entry.name, realPath + entry.name, *stat);
  }
}

void SearchedFiles::add(Process &proc, std::string_view path) {
  const Result<String> real = proc.files().realPath(path.empty() ? "." : path);
  const Result<Stat> stat = real ? proc.files().stat(*real) : real.error();
  if (!stat)
    fail(proc, path, stat.error().message());
  else if (stat->isRegular())
    addFile(proc, path, *real, *stat);
  else if (!stat->isDirectory())
    fail(proc, path, "not a regular file or a directory");
  else
    addUnder(proc, stat->id, withSlash(path), directories.emplace_back(withSlash(*real)));
}

} // namespace vshvm
