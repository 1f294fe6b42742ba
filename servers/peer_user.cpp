// Finds the one socket whose addresses are ours in reverse: by sock_diag(7), or in /proc where the kernel lacks that.
#include "servers/peer_user.h"

#include "base/switches.h"
#include "host/text.h"
#include "text/strings.h"

#include <cstdio>
#include <cstring>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <memory>
#include <netinet/in.h>
#include <string>
#include <sys/socket.h>
#include <unistd.h>

namespace vshvm::servers {
namespace {

struct Request {
  nlmsghdr header;
  inet_diag_req_v2 body;
};

struct Reply {
  nlmsghdr header;
  inet_diag_msg body;
};

void copyEnd(const sockaddr_storage &end, __be16 &port, __be32 (&address)[4]) {
  if (end.ss_family == AF_INET) {
    sockaddr_in four{};
    std::memcpy(&four, &end, sizeof four);
    port = four.sin_port;
    address[0] = four.sin_addr.s_addr;
  } else {
    sockaddr_in6 six{};
    std::memcpy(&six, &end, sizeof six);
    port = six.sin6_port;
    std::memcpy(address, &six.sin6_addr, sizeof address);
  }
}

bool ask(const Request &request, Reply &reply) {
  const int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
  if (kernel < 0)
    return false;
  // The reply is there once send() returns. The attributes after its fixed part are cut off.
  const bool isAnswered = send(kernel, &request, sizeof request, 0) == sizeof request &&
                          recv(kernel, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
  close(kernel);
  return isAnswered && reply.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

// As /proc/net/tcp and tcp6 have it. The second shows an address of IPv4 after a prefix.
std::string listedForm(std::span<const __be32> address, __be16 port, bool isInTableSix) {
  std::vector<uint32_t> words(address.begin(), address.end());
  if (isInTableSix && words.size() == 1)
    words.insert(words.begin(), {0, 0, htonl(0xFFFF)});
  std::string text;
  char digits[16];
  for (const uint32_t word : words)
    text.append(digits, std::snprintf(digits, sizeof digits, "%08X", word));
  return text.append(digits, std::snprintf(digits, sizeof digits, ":%04X", ntohs(port)));
}

std::optional<uid_t> findListed(const inet_diag_req_v2 &request, bool isInTableSix) {
  constexpr size_t kUserColumn = 7, kInodeColumn = 9;
  const inet_diag_sockid &id = request.id;
  const size_t words = request.sdiag_family == AF_INET ? 1 : 4;
  const std::string ends = ' ' + listedForm({id.idiag_src, words}, id.idiag_sport, isInTableSix) + ' ' +
                           listedForm({id.idiag_dst, words}, id.idiag_dport, isInTableSix) + ' ';
  const std::unique_ptr<FILE, int (*)(FILE *)> table(
      std::fopen(isInTableSix ? "/proc/net/tcp6" : "/proc/net/tcp", "re"), std::fclose);
  for (char line[512]; table && std::fgets(line, sizeof line, table.get());) {
    if (!contains(line, ends))
      continue;
    std::vector<std::string_view> columns = splitAll(line, ' ');
    std::erase(columns, "");
    if (columns.size() > kInodeColumn && columns[kInodeColumn] != "0")
      return parseInteger(columns[kUserColumn]);
  }
  return std::nullopt;
}

} // namespace

std::optional<uid_t> peerUser(int socket) {
  sockaddr_storage own{}, peer{};
  socklen_t ownSize = sizeof own, peerSize = sizeof peer;
  if (getsockname(socket, reinterpret_cast<sockaddr *>(&own), &ownSize) != 0 ||
      getpeername(socket, reinterpret_cast<sockaddr *>(&peer), &peerSize) != 0)
    return std::nullopt;
  Request request{{.nlmsg_len = sizeof(Request), .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = static_cast<__u8>(peer.ss_family), .sdiag_protocol = IPPROTO_TCP}};
  inet_diag_sockid &wanted = request.body.id;
  copyEnd(peer, wanted.idiag_sport, wanted.idiag_src);
  copyEnd(own, wanted.idiag_dport, wanted.idiag_dst);
  wanted.idiag_cookie[0] = wanted.idiag_cookie[1] = INET_DIAG_NOCOOKIE;
  Reply reply{};
  if (!takesQuickPaths() || !ask(request, reply)) {
    const std::optional<uid_t> user = findListed(request.body, false);
    return user ? user : findListed(request.body, true);
  }
  // With no such connection, the kernel gives any listener on the peer's port. A socket that its owner has closed has
  // no inode, and passes for root's.
  if (reply.body.id.idiag_dport != wanted.idiag_dport || reply.body.idiag_inode == 0)
    return std::nullopt;
  return reply.body.idiag_uid;
}

} // namespace vshvm::servers
