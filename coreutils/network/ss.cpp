#include "coreutils/network/ss_filter.h"
#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct SsOptions {
  bool tcp = false, udp = false, raw = false, local = false, v4 = false, v6 = false;
  bool all = false, listening = false, isNumeric = false, resolves = false, showsProcesses = false;
  bool hasHeader = true, summarises = false;
};

constexpr Option kOptions[] = {
    flag<&SsOptions::tcp>('t', "tcp", "show TCP sockets"),
    flag<&SsOptions::udp>('u', "udp", "show UDP sockets, of which there are none"),
    flag<&SsOptions::raw>('w', "raw", "show raw sockets, of which there are none"),
    flag<&SsOptions::local>('x', "unix", "show Unix sockets"),
    flag<&SsOptions::v4>('4', "ipv4", "show IPv4 sockets"),
    flag<&SsOptions::v6>('6', "ipv6", "show IPv6 sockets"),
    flag<&SsOptions::listening>('l', "listening", "show those that listen, and not those that are connected"),
    flag<&SsOptions::all>('a', "all", "show both"),
    flag<&SsOptions::isNumeric>('n', "numeric", "show ports as numbers"),
    flag<&SsOptions::resolves>('r', "resolve", "show hosts by name"),
    flag<&SsOptions::showsProcesses>('p', "processes", "show each one's processes"),
    flag<&SsOptions::hasHeader, false>('H', "no-header", "leave out the first line"),
    flag<&SsOptions::summarises>('s', "summary", "only count them"),
    noEffect('o', "options", "", "no socket has a timer to show"),
    noEffect('O', "oneline", "", "each is always on one line"),
};

enum SsColumn : uint8_t {
  kNetid,
  kState,
  kReceived,
  kSent,
  kHost,
  kPort,
  kPeerHost,
  kPeerPort,
  kProcess,
  kColumnCount
};
using SsRow = std::array<String, kColumnCount>;

std::string_view stateName(Socket::State state) {
  switch (state) {
  case Socket::State::Listening: return "LISTEN";
  case Socket::State::FinWait: return "FIN-WAIT-2";
  case Socket::State::CloseWait: return "CLOSE-WAIT";
  default: return "ESTAB";
  }
}

String hostText(Process &proc, const SsOptions &options, const IpAddress &host) {
  if (host.isV6() && host.isAny())
    return "*:";
  if (options.resolves && !host.isAny())
    return concat(hostNameOf(proc, host), ':');
  return host.isV6() ? concat('[', host.text(), "]:") : concat(host.text(), ':');
}

SsRow rowOf(Process &proc, const SsOptions &options, const SocketEntry &entry) {
  SsRow row{entry.isUnix() ? "u_str" : "tcp", String(stateName(entry.state)), concat(entry.queued),
            concat(entry.backlog)};
  if (entry.isUnix()) {
    row[kHost] = concat(entry.local.path.empty() ? "*" : entry.local.path, ' ');
    row[kPort] = concat(entry.id);
    row[kPeerHost] = "* ";
    row[kPeerPort] = concat(entry.peerId);
  } else {
    row[kHost] = hostText(proc, options, entry.local.host);
    row[kPort] = portText(entry.local.port, options.isNumeric);
    // Only a socket that takes both families has * for its peer.
    const bool isV6Only = entry.isListening() && entry.local.host.isV6() && !entry.local.host.isAny();
    row[kPeerHost] = isV6Only ? "[::]:" : hostText(proc, options, entry.peer.host);
    row[kPeerPort] = portText(entry.peer.port, options.isNumeric);
  }
  if (options.showsProcesses && !entry.users.empty()) {
    row[kProcess] = " users:(";
    for (auto user = entry.users.rbegin(); user != entry.users.rend(); ++user)
      append(row[kProcess], "(\"", user->name, "\",pid=", user->pid, ",fd=", user->descriptor, "),");
    row[kProcess].back() = ')';
  }
  return row;
}

void writeTable(Writer &out, const Vector<SsRow> &rows, bool showsNetid, bool showsState) {
  std::array<size_t, kColumnCount> widths{};
  widths[kReceived] = widths[kSent] = 6;
  for (const SsRow &row : rows)
    for (size_t column = 0; column < kColumnCount; ++column)
      if (column != kProcess || &row != &rows.back() || rows.size() == 1) // The real one overlooks the last cell.
        widths[column] = std::max(widths[column], row[column].size());
  for (const SsRow &row : rows) {
    for (size_t column = 0; column < kColumnCount; ++column) {
      if ((column == kNetid && !showsNetid) || (column == kState && !showsState))
        continue;
      const size_t padding = widths[column] - std::min(widths[column], row[column].size());
      const bool isHost = column == kHost || column == kPeerHost;
      out.fill(' ', isHost ? padding : 0);
      out.write(row[column]);
      out.fill(' ', isHost ? 0 : padding + (column < kPeerHost));
    }
    out.put('\n');
  }
}

void summarise(Writer &out, const Vector<SocketEntry> &entries) {
  size_t v4 = 0, v6 = 0, established = 0;
  for (const SocketEntry &entry : entries) {
    v4 += entry.local.family() == AddressFamily::Inet;
    v6 += entry.local.family() == AddressFamily::Inet6;
    established += !entry.isUnix() && entry.state == Socket::State::Established;
  }
  out.print("Total: ", entries.size(), "\nTCP:   ", v4 + v6, " (estab ", established,
            ", closed 0, orphaned 0, timewait 0)\n\nTransport Total     IP        IPv6\n");
  for (const std::string_view name : {"RAW", "UDP", "TCP", "INET", "FRAG"}) {
    const size_t counts = name == "TCP" || name == "INET" ? 1 : 0;
    out.print(name, "\t  ");
    writeLeft(out, concat(counts * (v4 + v6)), 9);
    writeLeft(out, concat(counts * v4), 9);
    writeLeft(out, concat(counts * v6), 8);
    out.put('\n');
  }
  out.put('\n');
}

int runSs(Process &proc, SsOptions &options, Args words) {
  SocketFilter::States states = options.listening ? SocketFilter::kListening | SocketFilter::kClosed
                                                  : SocketFilter::kAllStates & ~SocketFilter::kListening;
  if (options.all)
    states = SocketFilter::kAllStates;
  SocketFilter filter(proc, words, states);
  const Vector<SocketEntry> entries = listSockets(proc);
  if (options.summarises) {
    summarise(proc.out(), entries);
    return 0;
  }
  const int protocols = options.tcp + options.udp + options.raw + options.local;
  const bool namesFamily = options.v4 || options.v6;
  const auto isWanted = [&](const SocketEntry &entry) {
    if (entry.isUnix())
      return options.local || (protocols == 0 && !namesFamily);
    return (options.tcp || protocols == 0) && (!namesFamily || (entry.local.host.isV6() ? options.v6 : options.v4));
  };
  Vector<SsRow> rows;
  if (options.hasHeader)
    rows.push_back(
        {"Netid", "State", "Recv-Q", "Send-Q", "Local Address:", "Port", "Peer Address:", "Port", "Process"});
  for (const bool wantsUnix : {true, false})
    for (const SocketEntry &entry : entries)
      if (entry.isUnix() == wantsUnix && isWanted(entry) && filter.matches(entry))
        rows.push_back(rowOf(proc, options, entry));
  writeTable(proc.out(), rows, protocols != 1 || options.local, !filter.hasOneState());
  return 0;
}

} // namespace

extern constexpr Command ssCommand = makeCommand<runSs>({.name = "ss",
                                                         .usage = "[OPTION]... [state STATE]... [EXPRESSION]",
                                                         .summary = "List the sandbox's sockets, as iproute2 does.",
                                                         .options = kOptions,
                                                         .usageStatus = 255,
                                                         .version = "utility, iproute2-6.1.0"});

} // namespace vshvm
