#include "coreutils/files/copy_contents.h"

#include "coreutils/common/arguments.h"
#include "text/scan.h"
#include "vm/kernel/inode_files.h"

namespace vshvm {
namespace {

// Leaves out the pages that are all zeros.
Error writeSparse(Process &proc, OpenFile &output, uint64_t offset, const Chunk &bytes) {
  constexpr size_t kPageSize = 4096;
  const auto isBlank = [&](size_t start) {
    const std::string_view page = bytes.view().substr(start, kPageSize);
    return countByte(page, 0) == page.size();
  };
  for (size_t start = 0; start < bytes.size(); start += kPageSize) {
    size_t end = start;
    while (end < bytes.size() && !isBlank(end))
      end += kPageSize;
    if (end == start)
      continue;
    if (const Error error = output.seek(static_cast<int64_t>(offset + start), Whence::Start).error())
      return error;
    if (const Error error = output.writeChunk(proc, bytes.slice(start, end - start)))
      return error;
    start = end;
  }
  return {};
}

int copySparse(Process &proc, OpenFile &input, std::string_view from, OpenFile &output, std::string_view to) {
  for (uint64_t size = 0;;) {
    size += skipHole(input);
    const Result<Chunk> chunk = input.read(proc);
    if (!chunk)
      return warnOfFailure(proc, "error reading", from, chunk.error());
    proc.work(100 + chunk->size() / Meter::kBytesPerWork);
    if (const Error error = chunk->empty() ? output.truncate(proc, size) : writeSparse(proc, output, size, *chunk))
      return warnOfFailure(proc, "error writing", to, error);
    if (chunk->empty())
      return 0;
    size += chunk->size();
  }
}

} // namespace

int copyContents(Process &proc, std::string_view from, std::string_view to, const CopyRequest &request) {
  Result<Reader> input = proc.openReader(from);
  if (!input)
    return proc.warn("cannot open ", quoteName(from), " for reading: ", input.error().message());
  const OpenFlags flags =
      kOpenWrite | kOpenCreate | (request.copiesBytes ? kOpenTruncate : 0) | (request.mustBeNew ? kOpenExclusive : 0);
  Result<Ref<OpenFile>> opened = proc.open(to, flags, request.mode);
  if (!opened && request.forces && !request.mustBeNew && !proc.files().unlink(to))
    opened = proc.open(to, flags, request.mode);
  if (!opened)
    return warnOfFailure(proc, "cannot create regular file", to,
                         opened.error().is(EISDIR) && to.ends_with('/') ? Error(ENOTDIR) : opened.error());
  OpenFile &output = **opened;
  const Stat source = input->file()->stat();
  if (request.opened)
    *request.opened = output.stat();
  if (!request.copiesBytes)
    return 0;
  const bool keepsHoles = source.blocks * 512 < source.size && output.stat().isRegular();
  if (keepsHoles)
    return copySparse(proc, *input->file(), from, output, to);
  while (const Chunk chunk = input->next())
    if (const Error error = output.writeChunk(proc, chunk))
      return warnOfFailure(proc, "error writing", to, error);
  return input->error() ? warnOfFailure(proc, "error reading", from, input->error()) : 0;
}

int copySpecial(Process &proc, std::string_view from, const Stat &source, std::string_view to) {
  Files files = proc.files();
  Error error;
  std::string_view action = "cannot create special file";
  if (source.isSymlink()) {
    error = files.symlink(*files.readLink(from), to);
    action = "cannot create symbolic link";
  } else if (source.type == FileType::Fifo) {
    error = files.makeFifo(to, source.mode);
    action = "cannot create fifo";
  } else if (source.type == FileType::Socket) {
    error = files.makeSocket(to, source.mode);
  } else {
    error = files.makeDevice(to, source.device, source.mode);
  }
  return error ? warnOfFailure(proc, action, to, error) : 0;
}

} // namespace vshvm
