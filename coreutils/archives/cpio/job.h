// What cpio's three modes share.
#pragma once

#include "coreutils/archives/cpio/format.h"

namespace vshvm::cpio {

struct Options {
  char mode = 0; // One of i, o and p.
  Format format = Format::Binary;
  std::optional<std::string_view> archive, directory, patternFile;
  std::optional<AccountId> user, group;
  uint64_t blockSize = 512;
  char terminator = '\n';
  bool lists = false, verbose = false, showsDots = false, isQuiet = false, showsNumbers = false;
  bool appends = false, followsLinks = false, makesLinks = false, renumbers = false, ignoresDisks = false;
  bool makesDirectories = false, keepsTimes = false, keepsOwners = true, replacesNewer = false;
  bool stripsRoots = false, invertsPatterns = false, writesToOutput = false, onlyVerifies = false;
};

class Job {
public:
  Job(Process &proc, const Options &options) : proc(proc), options(options) {}

  // "cpio: NAME: Cannot ACTION: reason". The status becomes 2.
  void fail(std::string_view name, std::string_view action, Error error);
  // For -v and -V.
  void announce(std::string_view name);
  // Without what --no-absolute-filenames takes away.
  std::string_view safeName(std::string_view name);
  // For each file that standard input names.
  void forEachListed(llvm::function_ref<void(std::string_view path, const Stat &file)> visit);
  // Gives the status.
  int finish(uint64_t bytes);

  Process &proc;
  const Options &options;
  int status = 0;

private:
  String lastPrefix_;
};

int copyOut(Job &job, Ref<OpenFile> archive);
int copyIn(Job &job, Reader &archive, Args patterns);
int copyPass(Job &job, std::string_view destination);

} // namespace vshvm::cpio
