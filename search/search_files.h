// The files that one search covers, as its process sees them.
#pragma once

#include "search/indexed_file.h"
#include "vm/kernel/process.h"

namespace vshvm {

struct SearchedFile {
  String shown, realPath;
  IndexedFile::Version version;
  uint8_t mount = 0;
  Ref<IndexedFile> index;
};

struct SearchedFiles {
  // A file, or all the regular files under a directory except in .git. An empty path is the working directory.
  void add(Process &proc, std::string_view path);
  void fail(Process &proc, std::string_view path, std::string_view reason);

  Vector<SearchedFile> files;
  Vector<String> directories; // The real paths of those that were named, each with a / at its end.
  bool hasFailed = false;

private:
  void addFile(Process &proc, std::string_view shown, std::string_view realPath, const Stat &stat);
  void addUnder(Process &proc, InodeId directory, const String &shown, const String &realPath);
};

} // namespace vshvm
