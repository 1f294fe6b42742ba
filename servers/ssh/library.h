// libssh, which is loaded on first use: linking it would triple the time that the program takes to start.
#pragma once

#include <libssh/callbacks.h>
#include <libssh/server.h>

#include <memory>

namespace vshvm::servers {

// clang-format off
#define VSHVM_SSH_FUNCTIONS(F)                                                                                         \
  F(bind_accept_fd) F(bind_free) F(bind_new) F(bind_options_set) F(channel_close) F(channel_free)                      \
  F(channel_is_closed) F(channel_new) F(channel_read_nonblocking) F(channel_request_send_exit_status)                  \
  F(channel_send_eof) F(channel_window_size) F(channel_write) F(channel_write_stderr) F(disconnect)                    \
  F(event_add_fd) F(event_add_session) F(event_dopoll) F(event_free) F(event_new) F(event_remove_fd)                   \
  F(event_remove_session) F(free) F(get_status) F(handle_key_exchange) F(key_cmp) F(key_free) F(key_type_from_name)    \
  F(new) F(options_set) F(pki_export_privkey_base64) F(pki_generate) F(pki_import_privkey_base64)                      \
  F(pki_import_pubkey_base64) F(remove_channel_callbacks) F(set_auth_methods) F(set_channel_callbacks)                 \
  F(set_server_callbacks) F(string_free_char)
// clang-format on

struct SshLibrary {
#define VSHVM_SSH_POINTER(name) decltype(&::ssh_##name) ssh_##name;
  VSHVM_SSH_FUNCTIONS(VSHVM_SSH_POINTER)
#undef VSHVM_SSH_POINTER
};

// Throws ServerError if it is not installed.
const SshLibrary &libssh();

// One of its objects, with the function that frees it.
template <class Pointer> using SshOwner = std::unique_ptr<std::remove_pointer_t<Pointer>, void (*)(Pointer)>;

} // namespace vshvm::servers
