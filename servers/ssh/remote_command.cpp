#include "servers/ssh/remote_command.h"

#include "servers/attachment.h"

namespace vshvm::servers {
namespace {

constexpr size_t kMostHeld = 256 << 10;
constexpr std::chrono::milliseconds kLongestWaitForEnd{500};
constexpr int kServerFailedStatus = 255, kHungUpStatus = 129;

} // namespace

RemoteCommand::RemoteCommand(SessionStore &store, std::string id, std::optional<std::string> script,
                             std::optional<Size> size, std::function<void()> wake)
    : wake_(std::move(wake)), size_(size), thread_([this, &store, id = std::move(id), script = std::move(script)] {
        const int status = run(store, id, script);
        const std::lock_guard lock(mutex_);
        status_ = status;
        wake_();
      }) {}

RemoteCommand::~RemoteCommand() {
  cancel();
  thread_.join();
}

bool RemoteCommand::wantsInput() {
  const std::lock_guard lock(mutex_);
  if (terminal_ && !input_.empty() && terminal_->type(input_))
    input_.clear();
  return input_.size() < kMostHeld && !hasInputEnded_;
}

void RemoteCommand::addInput(std::string_view bytes) {
  const std::lock_guard lock(mutex_);
  input_ += bytes;
  hasHadInput_ |= !bytes.empty();
  changed_.notify_all();
}

void RemoteCommand::endInput() {
  const std::lock_guard lock(mutex_);
  hasInputEnded_ = true;
  changed_.notify_all();
}

void RemoteCommand::resize(Size size) {
  const std::lock_guard lock(mutex_);
  if (size_)
    size_ = size;
  if (terminal_)
    terminal_->resize(size.columns, size.rows);
}

void RemoteCommand::cancel() {
  const std::lock_guard lock(mutex_);
  isCancelled_ = hasInputEnded_ = true;
  if (terminal_)
    terminal_->hangUp();
  if (call_)
    call_->cancel();
  changed_.notify_all();
}

RemoteCommand::Output RemoteCommand::takeOutput(size_t most) {
  const std::lock_guard lock(mutex_);
  if (output_.empty())
    return {};
  Output part{output_.front().isError, output_.front().bytes.substr(0, most)};
  if (output_.front().bytes.erase(0, most).empty())
    output_.pop_front();
  outputSize_ -= part.bytes.size();
  changed_.notify_all();
  return part;
}

std::optional<int> RemoteCommand::status() {
  const std::lock_guard lock(mutex_);
  return output_.empty() ? status_ : std::nullopt;
}

bool RemoteCommand::wait(std::chrono::nanoseconds timeout) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, timeout, [&] { return !input_.empty() || hasInputEnded_; });
}

size_t RemoteCommand::read(char *buffer, size_t capacity) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !input_.empty() || hasInputEnded_; });
  const size_t size = input_.copy(buffer, capacity);
  input_.erase(0, size);
  wake_();
  return size;
}

// A client with no input, such as `ssh -n`, ends it straight after the command. That may still be on its way.
bool RemoteCommand::isAbsent() noexcept {
  std::unique_lock lock(mutex_);
  if (!isInputAbsent_) {
    changed_.wait_for(lock, kLongestWaitForEnd, [&] { return hasHadInput_ || hasInputEnded_; });
    isInputAbsent_ = hasInputEnded_ && !hasHadInput_;
  }
  return *isInputAbsent_;
}

bool RemoteCommand::write(bool isError, std::string_view bytes) {
  std::unique_lock lock(mutex_);
  for (std::string_view part; !(part = bytes.substr(0, kMostHeld)).empty(); bytes.remove_prefix(part.size())) {
    changed_.wait(lock, [&] { return outputSize_ < kMostHeld || isCancelled_; });
    if (isCancelled_)
      return false;
    output_.push_back({isError, std::string(part)});
    outputSize_ += part.size();
    wake_();
  }
  return true;
}

template <class Runner> auto RemoteCommand::whileRunning(Runner *&slot, Runner &runner, auto action) {
  const auto publish = [&](Runner *current) {
    const std::lock_guard lock(mutex_);
    slot = current;
    return isCancelled_;
  };
  if (publish(&runner))
    cancel();
  const auto withdraw = [&](Runner *) { publish(nullptr); };
  const std::unique_ptr<Runner, decltype(withdraw)> published(&runner, withdraw);
  wake_();
  return action();
}

int RemoteCommand::run(SessionStore &store, const std::string &id, std::optional<std::string> script) {
  const bool hasTerminal = (std::lock_guard(mutex_), size_.has_value());
  try {
    const Lease session = store.open(id);
    const Change change(*session);
    return hasTerminal ? runOnTerminal(store, session, std::move(script))
                       : runPlain(store, *session, std::move(script));
  } catch (const std::exception &error) {
    write(true, "vshvm: " + std::string(error.what()) + (hasTerminal ? "\r\n" : "\n"));
    return kServerFailedStatus;
  }
}

int RemoteCommand::runPlain(const SessionStore &store, StoredSession &session, std::optional<std::string> script) {
  if (!script) { // As for `vshvm run`, all of standard input is the script.
    char buffer[16 << 10];
    for (script.emplace(); const size_t size = read(buffer, sizeof buffer);)
      if (script->append(buffer, size).size() > session.sandbox.limits().scriptSize)
        break;
  }
  store.runStartup(session);
  Call call =
      session.sandbox.start(*script, {.onStdout = [this](std::string_view bytes) { return write(false, bytes); },
                                      .onStderr = [this](std::string_view bytes) { return write(true, bytes); },
                                      .inputStream = this});
  return whileRunning(call_, call, [&] { return call.finish().status; });
}

int RemoteCommand::runOnTerminal(SessionStore &store, const Lease &session, std::optional<std::string> script) {
  const auto show = [this](std::string_view bytes) { return write(false, bytes); };
  Attachment attachment(store, session, "", {.onOutput = show, .command = std::move(script)}, [this] { cancel(); });
  Terminal &terminal = attachment.terminal();
  return whileRunning(terminal_, terminal, [&] {
    (std::lock_guard(mutex_), terminal.resize(size_->columns, size_->rows));
    return attachment.run().value_or(kHungUpStatus);
  });
}

} // namespace vshvm::servers
