#include "base/result.h"

namespace vshvm {

std::string_view Error::message() const {
  switch (code_) {
  case 0: return "Success";
  case EPERM: return "Operation not permitted";
  case ENOENT: return "No such file or directory";
  case ESRCH: return "No such process";
  case EINTR: return "Interrupted system call";
  case ENXIO: return "No such device or address";
  case E2BIG: return "Argument list too long";
  case ENOEXEC: return "Exec format error";
  case EBADF: return "Bad file descriptor";
  case ECHILD: return "No child processes";
  case EAGAIN: return "Resource temporarily unavailable";
  case ENOMEM: return "Cannot allocate memory";
  case EACCES: return "Permission denied";
  case EBUSY: return "Device or resource busy";
  case EEXIST: return "File exists";
  case EXDEV: return "Invalid cross-device link";
  case ENOTDIR: return "Not a directory";
  case EISDIR: return "Is a directory";
  case EINVAL: return "Invalid argument";
  case ENODEV: return "No such device";
  case EMFILE: return "Too many open files";
  case ENOTTY: return "Inappropriate ioctl for device";
  case EFBIG: return "File too large";
  case ENOSPC: return "No space left on device";
  case ESPIPE: return "Illegal seek";
  case EROFS: return "Read-only file system";
  case EPIPE: return "Broken pipe";
  case EDOM: return "Numerical argument out of domain";
  case ERANGE: return "Numerical result out of range";
  case ENAMETOOLONG: return "File name too long";
  case ENOTEMPTY: return "Directory not empty";
  case ELOOP: return "Too many levels of symbolic links";
  case EOVERFLOW: return "Value too large for defined data type";
  case EILSEQ: return "Invalid or incomplete multibyte or wide character";
  case ENOTSUP: return "Operation not supported";
  case ETIMEDOUT: return "Connection timed out";
  case ETXTBSY: return "Text file busy";
  case EMLINK: return "Too many links";
  case ENFILE: return "Too many open files in system";
  case ENOLCK: return "No locks available";
  case ESTALE: return "Stale file handle";
  case EDQUOT: return "Disk quota exceeded";
  case EADDRINUSE: return "Address already in use";
  case EADDRNOTAVAIL: return "Cannot assign requested address";
  case EAFNOSUPPORT: return "Address family not supported by protocol";
  case EPROTONOSUPPORT: return "Protocol not supported";
  case ENETUNREACH: return "Network is unreachable";
  case ECONNREFUSED: return "Connection refused";
  case ECONNRESET: return "Connection reset by peer";
  case EISCONN: return "Transport endpoint is already connected";
  case ENOTCONN: return "Transport endpoint is not connected";
  default: return "Input/output error";
  }
}

} // namespace vshvm
