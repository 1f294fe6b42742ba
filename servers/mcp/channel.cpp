#include "servers/mcp/channel.h"

namespace vshvm::servers::mcp {
namespace {

constexpr std::chrono::milliseconds kWatchInterval(250);

} // namespace

Channel::Channel(Protocol &protocol, Sender send)
    : protocol_(protocol), lease_(protocol.openSession()), send_(std::move(send)) {}

Channel::~Channel() { protocol_.store.remove(id()); }

bool Channel::receive(std::string_view text) {
  auto message = std::make_unique<Message>(protocol_, Client{id(), id()}, text);
  if (!message->hasCalls()) {
    send(message->answer());
    return !message->isMalformed();
  }
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(message));
  changed_.notify_one();
  return true;
}

void Channel::send(std::string_view message) {
  const std::lock_guard lock(sending_);
  if (!isBroken_ && !message.empty())
    isBroken_ = !send_(message);
}

void Channel::finish() {
  const std::lock_guard lock(mutex_);
  isFinished_ = true;
  changed_.notify_one();
}

// Null if there is none for a while.
std::unique_ptr<Message> Channel::next() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kWatchInterval, [&] { return !waiting_.empty() || isFinished_; });
  if (waiting_.empty())
    return nullptr;
  std::unique_ptr<Message> message = std::move(waiting_.front());
  waiting_.pop_front();
  return message;
}

void Channel::serve(const std::function<bool()> &hasGone) {
  const auto isOver = [&] { return isBroken_ || hasGone(); };
  while (!isOver()) {
    const bool wasFinished = isFinished_;
    if (std::unique_ptr<Message> message = next()) {
      const std::string answer = message->answer({isOver, [&](std::string_view notice) { send(notice); }});
      message.reset(); // Its id is free before the client learns so.
      send(answer);
    } else if (wasFinished) {
      break;
    }
  }
  const std::lock_guard lock(sending_);
  isBroken_ = true;
}

} // namespace vshvm::servers::mcp
