// GET /terminal: an interactive shell over a WebSocket.
#include "servers/api/api.h"
#include "servers/api/json.h"
#include "servers/attachment.h"
#include "servers/websocket.h"
#include "text/strings.h"

#include <algorithm>

namespace vshvm::servers {
namespace {

constexpr size_t kLargestFrame = 32 << 10;

unsigned asSize(double cells) { return static_cast<unsigned>(std::clamp(cells, 0.0, 65535.0)); }

// A browser takes all that it is sent, however far behind it is in showing it. So it says how far it has come.
class OutputWindow {
public:
  explicit OutputWindow(std::optional<int64_t> size) : size_(std::max<int64_t>(size.value_or(INT64_MAX), 1)) {}

  // False once it is closed.
  bool use(size_t bytes) {
    std::unique_lock lock(mutex_);
    opened_.wait(lock, [&] { return unshown_ < size_ || isClosed_; });
    unshown_ += static_cast<int64_t>(bytes);
    return !isClosed_;
  }
  void giveBack(double bytes) {
    const std::lock_guard lock(mutex_);
    unshown_ -= static_cast<int64_t>(std::clamp<double>(bytes, 0, unshown_));
    opened_.notify_all();
  }
  void close() {
    const std::lock_guard lock(mutex_);
    isClosed_ = true;
    opened_.notify_all();
  }

private:
  std::mutex mutex_;
  std::condition_variable opened_;
  int64_t unshown_ = 0;
  const int64_t size_;
  bool isClosed_ = false;
};

void forwardInput(WebSocket &socket, Terminal &terminal, OutputWindow &window) {
  while (const std::optional<WebSocket::Message> message = socket.receive()) {
    if (!message->isText) {
      // It must not wait for the command, which may be waiting for a `shown` that comes after this.
      if (!terminal.type(message->bytes))
        throw InvalidInput("more than 64 MiB were typed that nothing has read; send a large file with PUT");
      continue;
    }
    std::optional<double> columns;
    double rows = 0, shown = 0;
    JsonBody control(message->bytes);
    control.readFields(
        {{"columns", control.into(columns)}, {"rows", control.into(rows)}, {"shown", control.into(shown)}});
    if (columns)
      terminal.resize(asSize(*columns), asSize(rows));
    window.giveBack(shown);
  }
}

void sendError(WebSocket &socket, std::string_view message) {
  socket.send(jsonObject("error", message), /*isText=*/true);
}

std::string terminalName(const Request &request) {
  constexpr size_t kLongest = 64;
  const std::string name = request.parameter("terminal").value_or("");
  if (name.size() > kLongest || !std::ranges::all_of(name, [](char c) { return isNameChar(c) || c == '-'; }))
    throw InvalidInput("a terminal's name is up to 64 letters, digits, - and _");
  return name;
}

void runShell(const Visit &visit, WebSocket &socket) {
  const Request &request = visit.request;
  OutputWindow window(numberParameter(request, "window"));
  const auto show = [&](std::string_view bytes) {
    for (std::string_view part; !(part = bytes.substr(0, kLargestFrame)).empty(); bytes.remove_prefix(part.size()))
      if (!window.use(part.size()) || !socket.send(part))
        return false;
    return true;
  };
  const Lease session = visit.store.open(request.parameter("session").value_or(""));
  JsonWriter greeting;
  greeting.beginObject().member("is_new", session.isNew).member("incarnation", session->incarnation).endObject();
  socket.send(greeting.take(), /*isText=*/true);
  const TerminalOptions options{.columns = asSize(numberParameter(request, "columns").value_or(0)),
                                .rows = asSize(numberParameter(request, "rows").value_or(0)),
                                .onOutput = show};
  Attachment attachment(visit.store, session, terminalName(request), options, [&] { window.close(); });
  const std::jthread receiver([&] {
    try {
      forwardInput(socket, attachment.terminal(), window);
    } catch (const std::exception &error) {
      sendError(socket, error.what());
    }
    attachment.terminal().hangUp();
    window.close();
  });
  try {
    if (const std::optional<int> status = attachment.run())
      socket.send(jsonObject("exit_code", *status), /*isText=*/true);
    else if (attachment.isReplaced())
      socket.send(R"({"error":"another connection has taken this terminal","replaced":true})", /*isText=*/true);
    else if (session->isGone && !visit.exchange.connection.isDraining())
      sendError(socket, "the session was destroyed");
  } catch (const std::exception &error) {
    sendError(socket, error.what());
  }
  socket.close();
}

} // namespace

void serveTerminal(const Visit &visit) {
  WebSocket socket(visit.exchange, "vshvm");
  try {
    runShell(visit, socket);
  } catch (const std::exception &error) {
    sendError(socket, error.what());
    socket.close();
  }
}

} // namespace vshvm::servers
