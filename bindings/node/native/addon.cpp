// The Node-API module. `connect(callback)` gives the function that src/engine.ts sends its requests to.
#include "bindings/node/bridge/bridge.h"

#include <node_api.h>

namespace vshvm::js {
namespace {

constexpr int64_t kNoticeableBytes = 1 << 20;

void check(napi_status status) {
  if (status != napi_ok) // As when a worker is being terminated.
    throw CallbackFailed();
}

std::span<char> bytesOf(napi_env env, napi_value array) {
  void *data = nullptr;
  size_t size = 0;
  check(napi_get_buffer_info(env, array, &data, &size));
  return {static_cast<char *>(data), size};
}

napi_value copyOf(napi_env env, std::string_view bytes) {
  napi_value buffer = nullptr;
  check(napi_create_buffer_copy(env, bytes.size(), bytes.data(), nullptr, &buffer));
  return buffer;
}

class Connection {
public:
  Connection(napi_env env, napi_value callback)
      : env_(env), bridge_([this](std::string_view message) { return askHost(message); }) {
    check(napi_create_reference(env, callback, 1, &callback_));
  }

  // A reply that fits takes the place of the request, and its size is returned.
  napi_value handle(napi_value array, napi_value sizeOfRequest) {
    const std::span<char> buffer = bytesOf(env_, array);
    uint32_t size = 0;
    check(napi_get_value_uint32(env_, sizeOfRequest, &size));
    const std::string reply = bridge_.handle(std::string_view(buffer.data(), buffer.size()).substr(0, size));
    reportMemory();
    if (reply.size() > buffer.size())
      return copyOf(env_, reply);
    reply.copy(buffer.data(), reply.size());
    napi_value sizeOfReply = nullptr;
    check(napi_create_uint32(env_, static_cast<uint32_t>(reply.size()), &sizeOfReply));
    return sizeOfReply;
  }

private:
  std::string askHost(std::string_view message) {
    napi_handle_scope scope = nullptr;
    check(napi_open_handle_scope(env_, &scope));
    const auto closeScope = [this](napi_handle_scope open) { napi_close_handle_scope(env_, open); };
    const std::unique_ptr<napi_handle_scope__, decltype(closeScope)> closing(scope, closeScope);
    napi_value argument = copyOf(env_, message), function = nullptr, reply = nullptr;
    check(napi_get_reference_value(env_, callback_, &function));
    check(napi_call_function(env_, function, function, 1, &argument, &reply));
    const std::span<char> bytes = bytesOf(env_, reply);
    return {bytes.data(), bytes.size()};
  }

  void reportMemory() {
    const int64_t change = static_cast<int64_t>(bridge_.memory()) - reported_;
    if (int64_t total = 0; std::abs(change) > kNoticeableBytes) {
      check(napi_adjust_external_memory(env_, change, &total));
      reported_ += change;
    }
  }

  napi_env env_;
  napi_ref callback_ = nullptr;
  int64_t reported_ = 0;
  Bridge bridge_;
};

napi_value fail(napi_env env) {
  napi_throw_error(env, nullptr, "vshvm: Node refused a call of the addon");
  return nullptr;
}

napi_value handle(napi_env env, napi_callback_info info) try {
  size_t count = 2;
  napi_value arguments[2];
  void *connection = nullptr;
  check(napi_get_cb_info(env, info, &count, arguments, nullptr, &connection));
  return static_cast<Connection *>(connection)->handle(arguments[0], arguments[1]);
} catch (const std::exception &) {
  return fail(env);
}

napi_value connect(napi_env env, napi_callback_info info) try {
  size_t count = 1;
  napi_value callback = nullptr, function = nullptr;
  check(napi_get_cb_info(env, info, &count, &callback, nullptr, nullptr));
  auto *connection = new Connection(env, callback);
  check(napi_add_env_cleanup_hook(
      env, [](void *data) { delete static_cast<Connection *>(data); }, connection));
  check(napi_create_function(env, "handle", NAPI_AUTO_LENGTH, handle, connection, &function));
  return function;
} catch (const std::exception &) {
  return fail(env);
}

} // namespace
} // namespace vshvm::js

NAPI_MODULE_INIT() {
  const napi_property_descriptor connect{.utf8name = "connect", .method = vshvm::js::connect};
  napi_define_properties(env, exports, 1, &connect);
  return exports;
}
