// Replaces a file with an edited version, which takes its name only once it is whole.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

// A name beside `path` for what will replace it. Each attempt gives another.
String draftPathFor(Process &proc, std::string_view path, unsigned attempt);

class InPlaceEdit {
public:
  // Makes the draft beside the file, with that owner as far as the caller may. If that fails, error() says why.
  InPlaceEdit(Process &proc, std::string_view path, unsigned mode, Owner owner);
  InPlaceEdit(const InPlaceEdit &) = delete;

  Error error() const { return error_; }
  std::string_view path() const { return path_; }
  std::string_view draftPath() const { return draftPath_; }
  Writer &writer() { return writer_; }
  // The old file is kept as `backupPath`, unless that is empty.
  Error commit(std::string_view backupPath);
  void abandon() { proc_.files().unlink(draftPath_); }

private:
  Process &proc_;
  String path_, draftPath_;
  Writer writer_;
  Error error_;
  unsigned mode_;
};

} // namespace vshvm
