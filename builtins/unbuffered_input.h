#pragma once

#include "base/switches.h"
#include "vm/kernel/process.h"

namespace vshvm {

// For the shell, which must leave what it does not use for the next reader. The caller gives that back with
// OpenFile::unread(), and does so before other jobs get a turn, since they may read too.
inline Result<Chunk> readAtHand(Process &proc, OpenFile &file) {
  Result<Chunk> chunk = file.read(proc);
  const size_t most = bufferSize(SIZE_MAX);
  if (chunk->size() > most) {
    file.unread(chunk->slice(most));
    return chunk->slice(0, most);
  }
  return chunk;
}

} // namespace vshvm
