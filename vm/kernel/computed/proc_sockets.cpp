// The tables of /proc/net. Timers are idle, and the kernel's addresses are 0, as they are to most users of Linux.
#include "text/format/padded_digits.h"
#include "vm/kernel/computed/proc_texts.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/socket.h"

#include <algorithm>

namespace vshvm::proc_texts {
namespace {

// Those that listen come first.
Vector<const Socket *> socketsOf(Process &viewer, AddressFamily family) {
  Vector<const Socket *> sockets;
  const SocketTable *table = viewer.kernel().machine.sockets;
  if (!table)
    return sockets;
  for (const bool wantsListeners : {true, false}) {
    for (const Socket &socket : table->all) {
      chargeWork(16);
      const Socket::State state = socket.state();
      if (socket.localAddress().family() == family && state != Socket::State::Closed &&
          (state == Socket::State::Listening) == wantsListeners)
        sockets.push_back(&socket);
    }
  }
  return sockets;
}

String inHex(uint64_t value, size_t width) { return paddedDigits<16>(value, width, "0123456789ABCDEF"); }

String rightAligned(uint64_t value, size_t width) {
  const String digits = concat(value);
  return String(width - std::min(width, digits.size()), ' ') + digits;
}

// Each group of four bytes is shown as a little-endian number.
String addressText(const SocketAddress &address) {
  String text;
  const size_t size = address.host.isV6() ? 16 : 4;
  for (size_t group = 0; group < size; group += 4)
    for (size_t i = 4; i > 0; --i)
      text += inHex(address.host.bytes[group + i - 1], 2);
  return concat(text, ':', inHex(address.port, 4));
}

std::string_view stateCode(Socket::State state) {
  switch (state) {
  case Socket::State::Established: return "01";
  case Socket::State::FinWait: return "05";
  case Socket::State::CloseWait: return "08";
  case Socket::State::Listening: return "0A";
  case Socket::State::Closed: break;
  }
  return "07";
}

String tcpTable(Process &viewer, AddressFamily family, std::string_view heading, size_t lineWidth) {
  String text;
  const auto addLine = [&](std::string_view line) {
    append(text, line, String(lineWidth - std::min(lineWidth, line.size()), ' '), '\n');
  };
  addLine(concat(heading, "st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode"));
  size_t slot = 0;
  for (const Socket *socket : socketsOf(viewer, family)) {
    const Stat file = socket->stat();
    const bool listens = socket->state() == Socket::State::Listening;
    addLine(concat(rightAligned(slot++, 4), ": ", addressText(socket->localAddress()), ' ',
                   addressText(socket->peerAddress()), ' ', stateCode(socket->state()),
                   " 00000000:", inHex(socket->queued(), 8), " 00:00000000 00000000 ", rightAligned(file.owner.user, 5),
                   "        0 ", file.id, " 1 0000000000000000 ", listens ? "100 0 0 10 0" : "20 0 0 10 -1"));
  }
  return text;
}

} // namespace

String tcpSockets(Process &viewer) {
  constexpr size_t kLineWidth = 149;
  return tcpTable(viewer, AddressFamily::Inet, "  sl  local_address rem_address   ", kLineWidth);
}

String tcp6Sockets(Process &viewer) {
  return tcpTable(viewer, AddressFamily::Inet6,
                  "  sl  local_address                         remote_address                        ", 0);
}

String unixSockets(Process &viewer) {
  String text = "Num       RefCount Protocol Flags    Type St Inode Path\n";
  for (const Socket *socket : socketsOf(viewer, AddressFamily::Unix)) {
    const bool listens = socket->state() == Socket::State::Listening;
    String path = socket->localAddress().path;
    std::replace(path.begin(), path.end(), '\0', '@');
    append(text, "0000000000000000: ",
           listens ? "00000002 00000000 00010000 0001 01 " : "00000003 00000000 00000000 0001 03 ",
           rightAligned(socket->stat().id, 5), path.empty() ? "" : " ", path, '\n');
  }
  return text;
}

} // namespace vshvm::proc_texts
