#include "bindings/node/bridge/bridge.h"
#include "bindings/node/wasm/imports.h"

namespace vshvm::wasm {
namespace {

std::string askHost(std::string_view message) {
  const std::unique_ptr<char, decltype(&std::free)> reply(hostCallback(message.data(), message.size()), std::free);
  if (!reply)
    throw std::bad_alloc();
  uint32_t size = 0;
  std::memcpy(&size, reply.get(), sizeof size);
  return {reply.get() + sizeof size, size};
}

struct Reply {
  const char *data;
  size_t size;
};

} // namespace

// The reply lasts until the next request.
extern "C" const Reply *handle(const char *request, size_t size) {
  static js::Bridge bridge(askHost);
  static std::string bytes;
  static Reply reply;
  bridge.handle({request, size}).swap(bytes);
  reply = {bytes.data(), bytes.size()};
  return &reply;
}

} // namespace vshvm::wasm
