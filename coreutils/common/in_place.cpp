#include "coreutils/common/in_place.h"

#include "coreutils/common/owners.h"
#include "coreutils/common/paths.h"

namespace vshvm {

String draftPathFor(Process &proc, std::string_view path, unsigned attempt) {
  return joinPath(directoryName(path), concat(baseName(proc.name), 100000 + proc.pid() + attempt));
}

InPlaceEdit::InPlaceEdit(Process &proc, std::string_view path, unsigned mode, Owner owner)
    : proc_(proc), path_(path), error_(EEXIST), mode_(mode) {
  for (unsigned attempt = 0; error_.is(EEXIST); ++attempt, proc.work(64)) {
    draftPath_ = draftPathFor(proc, path, attempt);
    Result<Writer> writer = proc.openWriter(draftPath_, kOpenReplace | kOpenExclusive);
    error_ = writer.error();
    writer_ = std::move(*writer);
  }
  if (error_)
    return;
  if (writer_.file()->stat().owner != owner)
    mode_ = keepOwner(proc.files(), draftPath_, owner, mode);
  proc.files().changeMode(draftPath_, mode_);
}

Error InPlaceEdit::commit(std::string_view backupPath) {
  Error error = writer_.flush();
  if (mode_ & (kSetUserId | kSetGroupId)) // Writing has cleared them.
    proc_.files().changeMode(draftPath_, mode_);
  if (!error && !backupPath.empty())
    error = proc_.files().rename(path_, backupPath);
  if (!error)
    error = proc_.files().rename(draftPath_, path_);
  if (error)
    abandon();
  return error;
}

} // namespace vshvm
