// Loaded into a program with LD_PRELOAD. Once it has first read its standard input, Linux kills it at any system call
// that could reach a file, a socket or another process.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

namespace {

// With no way to get another descriptor, reading and writing reach only the three standard streams.
constexpr unsigned kAllowed[] = {
    SYS_brk,    SYS_mmap,          SYS_mremap,          SYS_mprotect,   SYS_madvise,
    SYS_munmap, SYS_clock_gettime, SYS_clock_nanosleep, SYS_futex,      SYS_getrandom,
    SYS_read,   SYS_write,         SYS_ppoll,           SYS_exit_group,
#if defined(SYS_poll)
    SYS_poll,
#endif
};

void confine() {
  std::vector<sock_filter> code = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
  for (const unsigned call : kAllowed) {
    code.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  }
  code.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS));
  const sock_fprog filter{static_cast<unsigned short>(code.size()), code.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    std::perror("cannot install the seccomp filter");
    std::abort();
  }
}

} // namespace

extern "C" [[gnu::visibility("default")]] ssize_t read(int descriptor, void *buffer, size_t capacity) {
  static bool isConfined = false;
  if (descriptor == STDIN_FILENO && !std::exchange(isConfined, true))
    confine();
  return syscall(SYS_read, descriptor, buffer, capacity);
}
