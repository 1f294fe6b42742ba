#include "coreutils/files/make_directory.h"

#include "coreutils/common/arguments.h"
#include "vm/fs/looks.h"

namespace vshvm {

bool makeDirectory(Process &proc, std::string_view path, const DirectoryRequest &request) {
  const size_t lastName = path.find_last_not_of('/');
  for (size_t end = 0; end != kNotFound;) {
    end = request.makesParents ? path.find('/', path.find_first_not_of('/', end)) : kNotFound;
    end = end > lastName ? kNotFound : end;
    const bool isLast = end == kNotFound;
    const std::string_view directory = path.substr(0, end);
    if (!request.makesParents)
      claimName(proc.files(), directory);
    Error error = proc.files().makeDirectory(directory);
    if (error.is(EEXIST) && request.makesParents) {
      const Result<Stat> existing = proc.files().stat(directory);
      if (existing->isDirectory())
        continue;
      error = existing && !isLast ? Error(ENOTDIR) : error;
    }
    if (error && isLast && request.blamesMode && proc.files().stat(directory).error().is(ENOENT))
      return !proc.warn("cannot change permissions of ", quoted(proc, directory), ": ", Error(ENOENT).message());
    if (error)
      return !proc.warn("cannot create directory ",
                        request.quotesAsName ? quoteName(directory) : quoted(proc, directory), ": ", error.message());
    if (isLast ? request.mode.has_value() : proc.umask & 0300) {
      const unsigned mode = isLast ? *request.mode : (0777 & ~proc.umask) | 0300;
      const unsigned kept = !isLast || request.keepsInheritedBit ? kSetGroupId : 0;
      proc.files().changeMode(directory, mode | (proc.files().stat(directory)->mode & kept));
    }
    if (!request.announcement.empty())
      proc.out().print(proc.name, ": ", request.announcement, ' ', quoteName(directory), '\n');
  }
  return true;
}

} // namespace vshvm
