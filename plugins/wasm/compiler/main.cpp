// wasm-compiler LIBWASMTIME: reads a module from the socket that is its standard input. It answers there with the size
// of the machine code, a newline and the code, or with '!' and what is wrong.
#include "plugins/wasm/wasmtime.h"

#include <poll.h>
#include <stdexcept>
#include <sys/resource.h>
#include <thread>
#include <unistd.h>

namespace {

using namespace vshvm::wasm;

void send(std::string_view bytes) {
  for (ssize_t count = 0; !bytes.empty() && (count = write(STDIN_FILENO, bytes.data(), bytes.size())) > 0;)
    bytes.remove_prefix(count);
}

void exitOnHangUp() {
  pollfd other = {STDIN_FILENO, 0, 0};
  while (poll(&other, 1, -1) <= 0) {
  }
  _exit(1);
}

void compile(const char *library) {
  std::thread(exitOnHangUp).detach();
  std::string bytes;
  char block[1 << 16];
  for (ssize_t count = 0; (count = read(STDIN_FILENO, block, sizeof block)) > 0;)
    bytes.append(block, count);
  api::load(library);
  wasm_config_t *config = api::makeConfig();
  WASMTIME(wasmtime_config_parallel_compilation_set)(config, false); // A sandbox has one core.
  wasmtime_module_t *module = nullptr;
  wasm_engine_t *engine = WASMTIME(wasm_engine_new_with_config)(config);
  api::check(
      WASMTIME(wasmtime_module_new)(engine, reinterpret_cast<const uint8_t *>(bytes.data()), bytes.size(), &module));
  wasm_byte_vec_t code{};
  api::check(WASMTIME(wasmtime_module_serialize)(module, &code));
  send(std::to_string(code.size) + '\n');
  send({code.data, code.size});
}

} // namespace

int main(int count, char **arguments) {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  try {
    compile(count == 2 ? arguments[1] : "");
  } catch (const std::exception &error) {
    send("!");
    send(error.what());
  }
  _exit(0);
}
