#pragma once

#include "base/result.h"

namespace vshvm {

// For a command that shows the number. WebAssembly's differ from Linux's.
constexpr int linuxNumberOf(Error error) {
  constexpr std::pair<int, int> kOnLinux[] = {
      {EPERM, 1},   {ENOENT, 2}, {EIO, 5},           {ENXIO, 6},      {EBADF, 9},   {EACCES, 13}, {EBUSY, 16},
      {EEXIST, 17}, {EXDEV, 18}, {ENOTDIR, 20},      {EISDIR, 21},    {EINVAL, 22}, {EMFILE, 24}, {EFBIG, 27},
      {ENOSPC, 28}, {EROFS, 30}, {ENAMETOOLONG, 36}, {ENOTEMPTY, 39}, {ELOOP, 40}};
  for (const auto &[code, onLinux] : kOnLinux)
    if (error.is(code))
      return onLinux;
  return error.code();
}

} // namespace vshvm
