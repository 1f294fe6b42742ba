#include "coreutils/network/socket_list.h"
#include "vm/kernel/accounts.h"
#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct NetstatOptions {
  bool tcp = false, udp = false, raw = false, local = false, v4 = false, v6 = false;
  bool all = false, listening = false, isNumeric = false, showsPrograms = false, isExtended = false;
  bool showsTimers = false;
};

constexpr Option kOptions[] = {
    flag<&NetstatOptions::tcp>('t', "tcp", "show TCP sockets"),
    flag<&NetstatOptions::udp>('u', "udp", "show UDP sockets, of which there are none"),
    flag<&NetstatOptions::raw>('w', "raw", "show raw sockets, of which there are none"),
    flag<&NetstatOptions::local>('x', "unix", "show Unix sockets"),
    flag<&NetstatOptions::v4>('4', "inet", "show IPv4 sockets"),
    flag<&NetstatOptions::v6>('6', "inet6", "show IPv6 sockets"),
    flag<&NetstatOptions::listening>('l', "listening", "show those that listen, and not those that are connected"),
    flag<&NetstatOptions::all>('a', "all", "show both"),
    flag<&NetstatOptions::isNumeric>('n', "numeric", "show numbers in place of names"),
    flag<&NetstatOptions::showsPrograms>('p', "programs", "show each one's process"),
    flag<&NetstatOptions::isExtended>('e', "extend", "show its user and inode"),
    flag<&NetstatOptions::showsTimers>('o', "timers", "show its timer, which is always off"),
    noEffect('W', "wide", "", "addresses are never cut short"),
};

String addressText(Process &proc, const SocketAddress &address, bool isNumeric) {
  String host = isNumeric || address.host.isAny() ? address.host.text() : hostNameOf(proc, address.host);
  if (!isNumeric && host == "::")
    host = "[::]";
  return concat(host, ':', portText(address.port, isNumeric));
}

String programOf(const SocketEntry &entry) {
  constexpr size_t kLongest = 19;
  return entry.users.empty() ? "-" : concat(entry.users[0].pid, '/', entry.users[0].name).substr(0, kLongest);
}

void showInternet(Process &proc, const NetstatOptions &options, const SocketEntry &entry, Accounts &accounts) {
  Writer &out = proc.out();
  writeLeft(out, entry.local.host.isV6() ? "tcp6" : "tcp", 5);
  writeRight(out, concat(entry.queued), 6);
  writeRight(out, "0", 6);
  writeLeft(out, addressText(proc, entry.local, options.isNumeric), 23);
  writeLeft(out, addressText(proc, entry.peer, options.isNumeric), 23);
  String rest(tcpStateName(entry.state));
  const auto pad = [&](size_t width) { rest.resize(std::max(rest.size(), width), ' '); };
  pad(11);
  if (options.isExtended) {
    append(rest, ' ', options.isNumeric ? concat(entry.owner) : accounts.userNameOrId(entry.owner));
    pad(22);
    append(rest, ' ', entry.id);
    pad(33);
  }
  if (options.showsPrograms) {
    const size_t end = rest.size() + 21;
    append(rest, ' ', programOf(entry));
    pad(end);
  }
  out.print(rest, options.showsTimers ? " off (0.00/0/0)\n" : "\n");
}

void showUnix(Writer &out, const NetstatOptions &options, const SocketEntry &entry) {
  out.write(entry.isListening() ? "unix  2      [ ACC ]     STREAM     LISTENING     "
                                : "unix  3      [ ]         STREAM     CONNECTED     ");
  writeLeft(out, concat(entry.id), 8);
  if (options.showsPrograms)
    writeLeft(out, programOf(entry), 20);
  out.writeLine(entry.local.path);
}

int runNetstat(Process &proc, NetstatOptions &options, Args) {
  const bool namesProtocol = options.tcp || options.udp || options.raw, namesFamily = options.v4 || options.v6;
  const bool showsInternet = namesProtocol || namesFamily || !options.local;
  const bool showsUnix = options.local || !(namesProtocol || namesFamily);
  std::string_view scope = options.listening ? "only servers" : "w/o servers";
  if (options.all)
    scope = "servers and established";
  Vector<SocketEntry> entries = listSockets(proc);
  std::erase_if(entries,
                [&](const SocketEntry &entry) { return !options.all && entry.isListening() != options.listening; });

  Writer &out = proc.out();
  if (showsInternet) {
    out.print("Active Internet connections (", scope, ")\n",
              "Proto Recv-Q Send-Q Local Address           Foreign Address         State      ",
              options.isExtended ? " User       Inode     " : "", options.showsPrograms ? " PID/Program name    " : "",
              options.showsTimers ? " Timer\n" : "\n");
    Accounts accounts(proc);
    for (const SocketEntry &entry : entries) {
      const bool isOfFamily = !namesFamily || (entry.local.host.isV6() ? options.v6 : options.v4);
      if (!entry.isUnix() && isOfFamily && (options.tcp || !namesProtocol))
        showInternet(proc, options, entry, accounts);
    }
  }
  if (showsUnix) {
    out.print("Active UNIX domain sockets (", scope, ")\n",
              "Proto RefCnt Flags       Type       State         I-Node   ",
              options.showsPrograms ? "PID/Program name     " : "", "Path\n");
    for (const SocketEntry &entry : entries)
      if (entry.isUnix())
        showUnix(out, options, entry);
  }
  return 0;
}

} // namespace

extern constexpr Command netstatCommand =
    makeCommand<runNetstat>({.name = "netstat",
                             .usage = "[OPTION]...",
                             .summary = "List the sandbox's sockets, as net-tools does.",
                             .options = kOptions,
                             .usageStatus = 3,
                             .version = "(net-tools) 2.10"});

} // namespace vshvm
