// The server's side of a WebSocket. One thread receives, and any may send.
#pragma once

#include "servers/http.h"

#include <memory>

namespace vshvm::servers {

class WebSocket {
public:
  struct Message {
    bool isText = false;
    std::string bytes;
  };

  // Takes over the connection, and names `protocol` if the client offered it. Throws Refusal.
  WebSocket(Exchange &exchange, std::string_view protocol);
  ~WebSocket();

  // Empty once it is closed.
  std::optional<Message> receive();
  // False once it is closed.
  bool send(std::string_view bytes, bool isText = false);
  // Ends receive() too.
  void close();

private:
  struct State;
  std::unique_ptr<State> state_;
};

} // namespace vshvm::servers
