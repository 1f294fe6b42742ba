#include "coreutils/common/paths.h"

namespace vshvm {

std::string_view withoutTrailingSlashes(std::string_view path) {
  while (path.size() > 1 && path.back() == '/')
    path.remove_suffix(1);
  return path;
}

std::string_view baseName(std::string_view path) {
  path = withoutTrailingSlashes(path);
  return path == "/" ? path : path.substr(path.rfind('/') + 1);
}

std::string_view directoryName(std::string_view path) {
  const size_t slash = withoutTrailingSlashes(path).rfind('/');
  return slash == kNotFound ? "." : withoutTrailingSlashes(path.substr(0, slash + 1));
}

String joinPath(std::string_view directory, std::string_view name) {
  return concat(directory, directory.empty() || directory.ends_with('/') ? "" : "/", name);
}

Result<String> canonicalPath(Process &proc, std::string_view path, MustExist mustExist, Follow follow) {
  if (path.empty())
    return Error(ENOENT);
  Result<String> start = path[0] == '/' ? String("/") : proc.files().currentDirectory();
  if (!start)
    return start;
  String resolved = std::move(*start), rest(path);
  int linksLeft = 40;
  for (size_t offset = 0; (offset = rest.find_first_not_of('/', offset)) != kNotFound;) {
    proc.work(4 + resolved.size() / 8);
    const size_t end = std::min(rest.find('/', offset), rest.size());
    const std::string_view name = std::string_view(rest).substr(offset, end - offset);
    offset = end;
    if (name == "..")
      resolved.resize(directoryName(resolved).size());
    if (name == "." || name == "..")
      continue;
    const size_t parentSize = resolved.size();
    append(resolved, parentSize == 1 ? "" : "/", name);
    const Result<Stat> file = proc.files().stat(resolved, follow == Follow::Yes ? Follow::No : Follow::Yes);
    Error error = file.error();
    if (file && file->isSymlink() && --linksLeft >= 0) {
      const Result<String> target = proc.files().readLink(resolved);
      resolved.resize(target->starts_with('/') ? 1 : parentSize);
      rest.replace(0, std::exchange(offset, 0), *target);
    } else if (file && file->isSymlink()) {
      error = Error(ELOOP);
    } else if (file && !file->isDirectory() && end < rest.size()) {
      error = Error(ENOTDIR);
    }
    const bool isLast = rest.find_first_not_of('/', offset) == kNotFound;
    const bool mayBeMissing = mustExist == MustExist::AllButLast && (isLast || follow == Follow::No);
    if (error && mustExist != MustExist::Nothing && !(mayBeMissing && error.is(ENOENT)))
      return error;
  }
  return resolved;
}

String relativePath(std::string_view from, std::string_view to) {
  String way;
  for (; !isWithin(from, to); from = directoryName(from)) {
    chargeScan(from.size());
    way += "../";
  }
  to.remove_prefix(from.size());
  way += to.substr(to.starts_with('/'));
  return String(way.empty() ? "." : withoutTrailingSlashes(way));
}

} // namespace vshvm
