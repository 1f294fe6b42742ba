#include "coreutils/common/in_place.h"

#include "coreutils/common/paths.h"

namespace vshvm {

String draftPathFor(Process &proc, std::string_view path, unsigned attempt) {
  return joinPath(directoryName(path), concat(baseName(proc.name), 100000 + proc.pid() + attempt));
}

InPlaceEdit::InPlaceEdit(Process &proc, std::string_view path, unsigned mode)
    : proc_(proc), path_(path), error_(EEXIST) {
  for (unsigned attempt = 0; error_.is(EEXIST); ++attempt, proc.work(64)) {
    draftPath_ = draftPathFor(proc, path, attempt);
    Result<Writer> writer = proc.openWriter(draftPath_, kOpenReplace | kOpenExclusive);
    error_ = writer.error();
    writer_ = std::move(*writer);
  }
  if (!error_)
    proc.files().changeMode(draftPath_, mode);
}

Error InPlaceEdit::commit(std::string_view backupPath) {
  Error error = writer_.flush();
  if (!error && !backupPath.empty())
    error = proc_.files().rename(path_, backupPath);
  if (!error)
    error = proc_.files().rename(draftPath_, path_);
  if (error)
    abandon();
  return error;
}

} // namespace vshvm
