#include "coreutils/files/copy_contents.h"

#include "coreutils/common/arguments.h"
#include "text/scan.h"

namespace vshvm {

int copyContents(Process &proc, std::string_view from, std::string_view to, const CopyRequest &request) {
  Result<Reader> input = proc.openReader(from);
  if (!input)
    return proc.warn("cannot open ", quoteName(from), " for reading: ", input.error().message());
  const OpenFlags flags = request.copiesBytes ? kOpenReplace : kOpenWrite | kOpenCreate;
  Result<Ref<OpenFile>> opened = proc.open(to, flags, request.mode);
  if (!opened && request.forces && !proc.files().unlink(to))
    opened = proc.open(to, flags, request.mode);
  if (!opened)
    return warnOfFailure(proc, "cannot create regular file", to,
                         opened.error().is(EISDIR) && to.ends_with('/') ? Error(ENOTDIR) : opened.error());
  OpenFile &output = **opened;
  const Stat source = input->file()->stat();
  const bool keepsHoles = source.blocks * 512 < source.size && output.stat().isRegular();
  uint64_t size = 0;
  for (Chunk chunk; request.copiesBytes && (chunk = input->next());) {
    size += chunk.size();
    if (keepsHoles && countByte(chunk.view(), 0) == chunk.size() &&
        output.seek(static_cast<int64_t>(size), Whence::Start))
      output.truncate(proc, size);
    else if (const Error error = output.writeChunk(proc, chunk))
      return warnOfFailure(proc, "error writing", to, error);
  }
  return input->error() ? warnOfFailure(proc, "error reading", from, input->error()) : 0;
}

int copySpecial(Process &proc, std::string_view from, const Stat &source, std::string_view to) {
  if (source.type == FileType::Device)
    return warnOfFailure(proc, "cannot create special file", to, Error(EPERM));
  const Error error = source.isSymlink() ? proc.files().symlink(*proc.files().readLink(from), to)
                                         : proc.files().makeFifo(to, source.mode);
  return error
             ? warnOfFailure(proc, source.isSymlink() ? "cannot create symbolic link" : "cannot create fifo", to, error)
             : 0;
}

} // namespace vshvm
