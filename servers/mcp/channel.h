// A client whose answers all go down one stream, as over stdio and SSE. Its calls run in order on one thread, while
// others take in its pings and cancellations.
#pragma once

#include "servers/mcp/protocol.h"

#include <deque>

namespace vshvm::servers::mcp {

class Channel {
public:
  // False once nobody is reading.
  using Sender = std::function<bool(std::string_view message)>;

  // Makes its session. Throws StoreFull.
  Channel(Protocol &protocol, Sender send);
  Channel(const Channel &) = delete;
  ~Channel();

  const std::string &id() const { return lease_->id; }

  // False if the message is malformed. That has been answered too.
  bool receive(std::string_view text);
  void send(std::string_view message);
  // No more will be received.
  void finish();
  // Runs calls until those before finish() are done, or the client has gone. Nothing is sent after it returns.
  void serve(const std::function<bool()> &hasGone);

private:
  std::unique_ptr<Message> next();

  Protocol &protocol_;
  const Lease lease_; // So that the session does not expire while the client is there.
  const Sender send_;
  std::mutex sending_, mutex_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Message>> waiting_;
  std::atomic<bool> isFinished_{false}, isBroken_{false};
};

} // namespace vshvm::servers::mcp
