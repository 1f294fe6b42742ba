// What ss, netstat and lsof show: copies, since writing a line may let the sockets change.
#pragma once

#include "vm/kernel/socket.h"

namespace vshvm {

struct SocketUser {
  String name;
  Pid pid;
  int descriptor;
};

struct SocketEntry {
  explicit SocketEntry(const Socket &socket);
  bool isUnix() const { return local.family() == AddressFamily::Unix; }
  bool isListening() const { return state == Socket::State::Listening; }

  Socket::State state;
  SocketAddress local, peer; // An abstract path starts with @.
  InodeId id, peerId;
  AccountId owner;
  size_t queued, backlog;
  Vector<SocketUser> users; // By pid, of those that the caller may look into.
};

// Those of every session that listen or are connected: IPv4, IPv6 and then Unix ones, each with its listeners first.
Vector<SocketEntry> listSockets(Process &proc);

// As netstat and lsof name it.
std::string_view tcpStateName(Socket::State state);
// The service's name where there is one and it is wanted, and "*" for none.
String portText(uint16_t port, bool isNumeric);

// Pads with spaces, and then writes one more.
void writeLeft(Writer &out, std::string_view text, size_t width);
void writeRight(Writer &out, std::string_view text, size_t width);

} // namespace vshvm
