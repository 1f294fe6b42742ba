#include "coreutils/network/socket_list.h"

#include "coreutils/common/lines.h"
#include "vm/kernel/kernel.h"
#include "vm/kernel/process_facts.h"

#include <algorithm>

namespace vshvm {

SocketEntry::SocketEntry(const Socket &socket)
    : state(socket.state()), local(socket.localAddress()), peer(socket.peerAddress()), id(socket.stat().id),
      peerId(socket.peer() ? socket.peer()->stat().id : 0), owner(socket.stat().owner.user), queued(socket.queued()),
      backlog(socket.backlog()) {
  if (state == Socket::State::CloseWait && !socket.hasReadEnd())
    ++queued; // TCP counts the end as a byte.
  std::replace(local.path.begin(), local.path.end(), '\0', '@');
}

Vector<SocketEntry> listSockets(Process &proc) {
  letJobsSettle(proc);
  const SocketTable *table = proc.kernel().machine.sockets;
  Vector<SocketEntry> entries;
  if (!table)
    return entries;
  for (const Socket &socket : table->all)
    if (socket.state() != Socket::State::Closed)
      entries.emplace_back(socket);
  chargeWork(16 * entries.size());
  for (const Process *process : proc.kernel().processes.all()) {
    if (!mayLookInto(proc, *process))
      continue;
    for (const int number : process->openDescriptors()) {
      chargeWork(4);
      const auto *socket = dynamic_cast<const Socket *>(process->descriptor(number));
      if (!socket || socket->state() == Socket::State::Closed)
        continue;
      // The table is in order of age, and so of id.
      const auto entry = std::lower_bound(entries.begin(), entries.end(), socket->stat().id,
                                          [](const SocketEntry &each, InodeId id) { return each.id < id; });
      entry->users.push_back({processNameOf(*process), process->pid(), number});
    }
  }
  for (SocketEntry &entry : entries)
    std::sort(entry.users.begin(), entry.users.end(), [](const SocketUser &left, const SocketUser &right) {
      return std::pair(left.pid, left.descriptor) < std::pair(right.pid, right.descriptor);
    });
  const auto place = [](const SocketEntry &entry) {
    return std::tuple(entry.local.family(), !entry.isListening(), entry.id);
  };
  std::sort(entries.begin(), entries.end(),
            [&](const SocketEntry &left, const SocketEntry &right) { return place(left) < place(right); });
  return entries;
}

std::string_view tcpStateName(Socket::State state) {
  switch (state) {
  case Socket::State::Listening: return "LISTEN";
  case Socket::State::Established: return "ESTABLISHED";
  case Socket::State::FinWait: return "FIN_WAIT2";
  case Socket::State::CloseWait: return "CLOSE_WAIT";
  case Socket::State::Closed: break;
  }
  return "CLOSE";
}

String portText(uint16_t port, bool isNumeric) {
  if (port == 0)
    return "*";
  const std::string_view name = isNumeric ? "" : serviceNameOf(port);
  return name.empty() ? concat(port) : String(name);
}

void writeLeft(Writer &out, std::string_view text, size_t width) {
  writeLeftAligned(out, text, width);
  out.put(' ');
}

void writeRight(Writer &out, std::string_view text, size_t width) {
  writeRightAligned(out, text, width);
  out.put(' ');
}

} // namespace vshvm
