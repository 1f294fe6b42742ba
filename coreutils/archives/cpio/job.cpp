#include "coreutils/archives/cpio/job.h"

namespace vshvm::cpio {

void Job::fail(std::string_view name, std::string_view action, Error error) {
  proc.warn(name, ": Cannot ", action, ": ", error.message());
  status = kTrouble;
}

void Job::announce(std::string_view name) {
  if (options.verbose)
    proc.printError(name, '\n');
  else if (options.showsDots)
    proc.printError('.');
}

std::string_view Job::safeName(std::string_view name) {
  size_t start = 0;
  if (options.stripsRoots) {
    const size_t lastParent = concat('/', name, '/').rfind("/../");
    start = std::min(name.find_first_not_of('/', lastParent == kNotFound ? 0 : lastParent + 2), name.size());
    if (start > 0 && name.substr(0, start) != lastPrefix_) {
      lastPrefix_ = name.substr(0, start);
      proc.warn("Removing leading `", lastPrefix_, "' from member names");
    }
  }
  name.remove_prefix(start);
  while (name.starts_with("./") && name.find_first_not_of('/', 1) != kNotFound)
    name.remove_prefix(name.find_first_not_of('/', 1));
  return name.empty() ? "." : name;
}

void Job::forEachListed(llvm::function_ref<void(std::string_view, const Stat &)> visit) {
  for (std::string_view line; proc.in().readLine(line, options.terminator);) {
    proc.work(200);
    const String path(line);
    if (path.empty()) {
      proc.warn("blank line ignored");
      continue;
    }
    const Result<Stat> file = proc.files().stat(path, options.followsLinks ? Follow::Yes : Follow::No);
    if (file)
      visit(path, *file);
    else
      fail(path, "stat", file.error());
  }
}

int Job::finish(uint64_t bytes) {
  if (options.showsDots && !options.verbose)
    proc.printError('\n');
  const uint64_t blocks = (bytes + options.blockSize - 1) / options.blockSize;
  if (!options.isQuiet)
    proc.printError(blocks, blocks == 1 ? " block\n" : " blocks\n");
  return status;
}

} // namespace vshvm::cpio
