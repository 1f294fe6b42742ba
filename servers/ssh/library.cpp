#include "servers/ssh/library.h"

#include "servers/listener.h"

#include <dlfcn.h>

namespace vshvm::servers {
namespace {

void *checked(void *found) {
  if (!found)
    throw ServerError(std::string("--ssh needs libssh: ") + dlerror());
  return found;
}

SshLibrary load() {
  void *handle = checked(dlopen("libssh.so.4", RTLD_NOW));
#define VSHVM_SSH_POINTER(name) reinterpret_cast<decltype(&::ssh_##name)>(checked(dlsym(handle, "ssh_" #name))),
  return {VSHVM_SSH_FUNCTIONS(VSHVM_SSH_POINTER)};
#undef VSHVM_SSH_POINTER
}

} // namespace

const SshLibrary &libssh() {
  static const SshLibrary library = load();
  return library;
}

} // namespace vshvm::servers
