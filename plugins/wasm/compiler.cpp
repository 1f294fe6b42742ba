#include "plugins/wasm/compiler.h"

#include "plugins/common/allowance.h"

#include <csignal>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdexcept>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace vshvm::wasm {
namespace {

constexpr int kMillisecondsPerCheck = 5;

// It is beside this library.
std::string programPath() {
  Dl_info own{};
  dladdr(reinterpret_cast<void *>(&programPath), &own);
  const std::string path = own.dli_fname;
  return path.substr(0, path.rfind('/') + 1) + "wasm-compiler";
}

// The program of compiler/main.cpp, with a socket for its input and output. It exits as soon as that is closed.
class Child {
public:
  explicit Child(std::string wasmtime) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      throw std::runtime_error(std::string("cannot start the compiler: ") + std::strerror(errno));
    std::string path = programPath();
    char *const arguments[] = {path.data(), wasmtime.data(), nullptr}, *const environment[] = {nullptr};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDOUT_FILENO);
    const int code = posix_spawn(&pid_, path.c_str(), &actions, nullptr, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    socket = ends[0];
    if (code) {
      close(socket);
      throw std::runtime_error("cannot run " + path + ": " + std::strerror(code));
    }
  }
  Child(const Child &) = delete;

  ~Child() {
    shutdown(socket, SHUT_RDWR); // A fork of this process may hold a copy.
    close(socket);
    while (waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
    }
    plugin::Allowance::current()->giveBack(charged_);
  }

  // Charges the sandbox for the most memory of its own that it has been seen with.
  void charge() {
    char text[128] = "", *next = text;
    const int file = open(("/proc/" + std::to_string(pid_) + "/statm").c_str(), O_RDONLY | O_CLOEXEC);
    const bool isRead = file >= 0 && read(file, text, sizeof text - 1) > 0;
    close(file);
    size_t pages[3] = {}; // Mapped, resident, and shared with files.
    for (size_t &count : pages)
      count = isRead ? std::strtoull(next, &next, 10) : 0;
    const size_t bytes = (pages[1] - std::min(pages[1], pages[2])) * getpagesize();
    if (bytes > charged_ && plugin::Allowance::current()->take(bytes - charged_))
      charged_ = bytes;
  }

  int socket;

private:
  pid_t pid_ = 0;
  size_t charged_ = 0;
};

} // namespace

std::string compileApart(const plugin::Context &context, const std::string &wasmtime, std::string_view module) {
  Child child(wasmtime);
  std::string reply;
  char block[1 << 16];
  for (ssize_t count = -1; count != 0;) {
    pollfd ready = {child.socket, static_cast<short>(module.empty() ? POLLIN : POLLIN | POLLOUT), 0};
    poll(&ready, 1, kMillisecondsPerCheck);
    child.charge();
    if (context.hasEnded())
      throw plugin::Exit{1};
    if (!module.empty()) {
      count = send(child.socket, module.data(), module.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
      module.remove_prefix(std::max<ssize_t>(count, 0));
      if (module.empty())
        shutdown(child.socket, SHUT_WR);
    }
    count = recv(child.socket, block, sizeof block, MSG_DONTWAIT);
    count = count < 0 && errno != EAGAIN && errno != EINTR ? 0 : count;
    reply.append(block, std::max<ssize_t>(count, 0));
  }
  const size_t end = reply.find('\n');
  if (end != std::string::npos && reply.compare(0, end, std::to_string(reply.size() - end - 1)) == 0)
    return std::move(reply.erase(0, end + 1));
  throw std::runtime_error(reply.starts_with('!') ? reply.substr(1) : "the compiler failed on this module");
}

} // namespace vshvm::wasm
