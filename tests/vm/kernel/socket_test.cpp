#include "vm/kernel/socket.h"

#include "embed/command_context.h"
#include "vm/kernel/poll.h"
#include <vshvm/sandbox.h>

#include <gtest/gtest.h>

#include <future>
#include <random>

namespace vshvm {
namespace {

void inProcess(const std::function<void(Process &)> &body) {
  const auto run = [&](const CommandContext &context) {
    ProcessAccess::perform(context, body);
    return 0;
  };
  Sandbox sandbox({.commands = {{.name = "body", .run = run, .runsInProcess = true}}});
  const ExecResult result = sandbox.exec("trap '' PIPE; body");
  EXPECT_EQ(result.status, 0) << result.err;
}

SocketAddress at(std::string_view host, uint16_t port) { return {*IpAddress::parse(host), port}; }

int bindError(Process &proc, const SocketAddress &address, bool sharesPort = false) {
  const Ref<Socket> socket = makeRef<Socket>(proc, address.family());
  socket->sharesPort = sharesPort;
  return socket->bind(proc, address).code();
}

Ref<Socket> listenAt(Process &proc, const SocketAddress &address, int backlog = 5) {
  Ref<Socket> socket = makeRef<Socket>(proc, address.family());
  EXPECT_FALSE(socket->bind(proc, address));
  EXPECT_FALSE(socket->listen(proc, backlog));
  return socket;
}

std::array<Ref<Socket>, 2> connectedPair(Process &proc, const SocketAddress &address) {
  const Ref<Socket> listener = listenAt(proc, address);
  Ref<Socket> client = makeRef<Socket>(proc, address.family());
  EXPECT_FALSE(client->connect(proc, listener->localAddress()));
  return {client, *listener->accept(proc)};
}

TEST(Sockets, ReadAndWriteAddresses) {
  const std::pair<const char *, const char *> forms[] = {{"127.1", "127.0.0.1"},
                                                         {"0x7f.0.010.1", "127.0.8.1"},
                                                         {"2130706433", "127.0.0.1"},
                                                         {"0:0:0:0:0:0:0:1", "::1"},
                                                         {"::", "::"},
                                                         {"1:0:0:2:0:0:0:3", "1:0:0:2::3"},
                                                         {"A::1.2.3.4", "a::102:304"}};
  for (const auto &[given, usual] : forms)
    EXPECT_EQ(IpAddress::parse(given).value_or(IpAddress()).text(), usual);
  for (const char *bad : {"", "1.", "1.2.3.4.5", "256.1", "1.2.3.256", "08", ":", ":::", "1::2::3", "12345::", "a"})
    EXPECT_FALSE(IpAddress::parse(bad)) << bad;
}

TEST(Sockets, BindAsLinuxDoes) {
  inProcess([](Process &proc) {
    Ref<Socket> first = listenAt(proc, at("127.0.0.1", 80));
    EXPECT_EQ(bindError(proc, at("127.0.0.1", 80)), EADDRINUSE);
    EXPECT_EQ(bindError(proc, at("127.0.0.1", 80), true), EADDRINUSE);
    EXPECT_EQ(bindError(proc, at("0.0.0.0", 80)), EADDRINUSE);
    EXPECT_EQ(bindError(proc, at("::", 80)), EADDRINUSE);
    EXPECT_EQ(bindError(proc, at("127.0.0.2", 80)), 0);
    EXPECT_EQ(bindError(proc, at("::1", 80)), 0);
    EXPECT_EQ(bindError(proc, at("192.0.2.1", 81)), EADDRNOTAVAIL);
    EXPECT_EQ(first->bind(proc, at("127.0.0.1", 82)).code(), EINVAL);
    EXPECT_EQ(bindError(proc, SocketAddress::ofPath("s")), 0);
    EXPECT_EQ(bindError(proc, SocketAddress::ofPath("s")), EADDRINUSE);
    first = nullptr;
    EXPECT_EQ(proc.kernel().machine.sockets, nullptr);
    EXPECT_EQ(bindError(proc, at("0.0.0.0", 80)), 0);
  });
}

TEST(Sockets, ShareAPortOnlyWithinOneAccount) {
  inProcess([](Process &proc) {
    const Ref<Socket> first = makeRef<Socket>(proc, AddressFamily::Inet);
    first->sharesPort = true;
    EXPECT_FALSE(first->bind(proc, at("0.0.0.0", 80)));
    EXPECT_EQ(bindError(proc, at("0.0.0.0", 80), true), 0);
    proc.credentials = Credentials(kRootOwner);
    EXPECT_EQ(bindError(proc, at("0.0.0.0", 80), true), EADDRINUSE);
  });
}

TEST(Sockets, NeverChooseAPortThatIsInUse) {
  inProcess([](Process &proc) {
    const auto kept = connectedPair(proc, at("127.0.0.1", 0));
    const uint16_t keptPort = kept[0]->localAddress().port;
    EXPECT_EQ(bindError(proc, at("0.0.0.0", keptPort)), EADDRINUSE);
    const Ref<Socket> listener = listenAt(proc, at("127.0.0.1", 0));
    size_t clashes = 0;
    for (int i = 0; i < 30000; ++i) { // More than there are ports.
      const Ref<Socket> client = makeRef<Socket>(proc, AddressFamily::Inet);
      clashes += client->connect(proc, listener->localAddress()) || !listener->accept(proc);
      const uint16_t port = client->localAddress().port;
      clashes += port == keptPort || port == listener->localAddress().port || port < 32768 || port > 60999;
    }
    EXPECT_EQ(clashes, 0U);
  });
}

TEST(Sockets, BoundTheBacklog) {
  inProcess([](Process &proc) {
    const Ref<Socket> listener = listenAt(proc, at("127.0.0.1", 80), 2);
    const auto connect = [&] {
      return makeRef<Socket>(proc, AddressFamily::Inet)->connect(proc, at("127.0.0.1", 80), 0).code();
    };
    for (const int expected : {0, 0, 0, ETIMEDOUT})
      EXPECT_EQ(connect(), expected);
    EXPECT_TRUE(listener->accept(proc));
    EXPECT_EQ(connect(), 0);
  });
}

TEST(Sockets, TellOfAPeerThatClosedWithoutReading) {
  inProcess([](Process &proc) {
    for (const SocketAddress &address : {at("127.0.0.1", 80), SocketAddress::ofPath("s")}) {
      auto ends = connectedPair(proc, address);
      EXPECT_FALSE(ends[0]->write(proc, "unread"));
      EXPECT_FALSE(ends[1]->write(proc, "last"));
      ends[1] = nullptr;
      EXPECT_EQ(ends[0]->read(proc)->view(), "last");
      EXPECT_EQ(ends[0]->read(proc).error().code(), ECONNRESET);
      EXPECT_TRUE(ends[0]->read(proc)->empty());
      EXPECT_EQ(ends[0]->write(proc, "more").code(), EPIPE);
    }
  });
}

// Sends, receives and gives back pieces of random sizes at both ends, whichever is ready.
void exchangeRandomly(Process &proc, const SocketAddress &address, unsigned seed) {
  std::mt19937 random(seed);
  const auto ends = connectedPair(proc, address);
  std::string sent[2], received[2];
  size_t offsets[2] = {};
  for (std::string &bytes : sent) {
    bytes.resize(1 + random() % (size_t{2} << random() % 20));
    std::generate(bytes.begin(), bytes.end(), [&] { return static_cast<char>(random()); });
  }
  Awaited files[] = {{ends[0].get(), Awaited::Event::Writable},
                     {ends[1].get(), Awaited::Event::Writable},
                     {ends[0].get()},
                     {ends[1].get()}};
  while (files[2].file || files[3].file) {
    ASSERT_TRUE(waitForAny(proc, files, "the test", 0)) << seed;
    const size_t index = random() % 16 == 0 ? 2 + random() % 2 : random() % 3, side = index % 2;
    if (!files[index].isReady)
      continue;
    const size_t size = 1 + random() % (size_t{1} << random() % 17);
    if (index < 2) {
      const std::string_view part = std::string_view(sent[side]).substr(offsets[side], size);
      ASSERT_FALSE(random() % 2 ? ends[side]->write(proc, part) : ends[side]->writeChunk(proc, Chunk::copyOf(part)));
      offsets[side] += part.size();
      if (offsets[side] == sent[side].size()) {
        ends[side]->endWriting();
        files[index].file = nullptr;
      }
    } else if (const Chunk chunk = *ends[side]->read(proc)) {
      received[side] += chunk.view().substr(0, size);
      ends[side]->unread(chunk.slice(std::min(size, chunk.size())));
    } else {
      files[index].file = nullptr;
    }
  }
  EXPECT_TRUE(received[0] == sent[1] && received[1] == sent[0]) << seed;
}

TEST(Sockets, CarryBytesWholeInBothDirections) {
  inProcess([](Process &proc) {
    for (unsigned seed = 0; seed < 60; ++seed)
      exchangeRandomly(proc, seed % 2 ? at("127.0.0.1", 80) : SocketAddress::ofPath(concat('s', seed)), seed);
  });
}

TEST(Sockets, AreSharedBySessions) {
  Sandbox sandbox;
  Session other = sandbox.session();
  auto served = std::async([&] { return other.exec("echo pong | nc -l 80").out; });
  EXPECT_EQ(sandbox.exec("until echo ping | nc -N localhost 80; do :; done").out, "pong\n");
  EXPECT_EQ(served.get(), "ping\n");
}

TEST(Sockets, OfAnotherSessionHideNoDeadlock) {
  Sandbox sandbox;
  Session other = sandbox.session();
  other.exec("nc -dlk 80 &");
  const ExecResult result = sandbox.exec("coproc cat; wait");
  EXPECT_NE(result.err.find("deadlock"), std::string::npos) << result.err;
}

TEST(Sockets, StayBehindInAForkOrASnapshot) {
  Sandbox sandbox;
  sandbox.exec("nc -dlk 80 >got & nc -dlU s & exec 3<>/dev/tcp/localhost/80");
  Sandbox copies[] = {sandbox.fork(), Sandbox::restore(sandbox.snapshot())};
  for (Sandbox &copy : copies) {
    const ExecResult result = copy.exec("ss -Ha; echo x >&3; nc -z localhost 80; echo $?; nc -U s");
    EXPECT_EQ(result.out, "1\n");
    EXPECT_EQ(result.err, "bash: line 1: 3: Bad file descriptor\nnc: s: Connection refused\n");
  }
  EXPECT_EQ(sandbox.exec("echo still >&3; cat got").out, "still\n");
}

TEST(Sockets, AreNamedInADeadlockAndFreedByALimit) {
  Sandbox sandbox;
  const ExecResult result = sandbox.exec("nc -l 80");
  EXPECT_NE(result.err.find("waits for a connection"), std::string::npos) << result.err;
  EXPECT_EQ(sandbox.exec("ss -Ha").out, "");
}

} // namespace
} // namespace vshvm
