#include "coreutils/network/ss_filter.h"

#include "text/prefix.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm {
namespace {

using States = SocketFilter::States;

// No socket here is ever in these.
constexpr States kSynSent = 0x10, kSynReceived = 0x20, kTimeWait = 0x40, kClosed = SocketFilter::kClosed;
constexpr States kConnected = SocketFilter::kAllStates & ~(SocketFilter::kListening | kClosed);

constexpr std::pair<std::string_view, States> kStateNames[] = {
    {"all", SocketFilter::kAllStates},
    {"connected", kConnected},
    {"synchronized", kConnected & ~kSynSent},
    {"bucket", kSynReceived | kTimeWait},
    {"big", SocketFilter::kAllStates & ~(kSynReceived | kTimeWait)},
    {"listening", SocketFilter::kListening},
    {"listen", SocketFilter::kListening},
    {"established", SocketFilter::kEstablished},
    {"fin-wait-2", SocketFilter::kFinWait},
    {"close-wait", SocketFilter::kCloseWait},
    {"syn-sent", kSynSent},
    {"syn-recv", kSynReceived},
    {"time-wait", kTimeWait},
    {"closed", kClosed},
    {"fin-wait-1", 0x100},
    {"last-ack", 0x200},
    {"closing", 0x400}};

States bitOf(Socket::State state) {
  switch (state) {
  case Socket::State::Listening: return SocketFilter::kListening;
  case Socket::State::Established: return SocketFilter::kEstablished;
  case Socket::State::FinWait: return SocketFilter::kFinWait;
  case Socket::State::CloseWait: return SocketFilter::kCloseWait;
  case Socket::State::Closed: break;
  }
  return kClosed;
}

bool sharePrefix(const IpAddress &left, const IpAddress &right, int64_t bits) {
  for (int64_t bit = 0; bit < std::min<int64_t>(bits, 128); ++bit)
    if ((left.bytes[bit / 8] ^ right.bytes[bit / 8]) & (0x80 >> bit % 8))
      return false;
  return left.family == right.family;
}

} // namespace

SocketFilter::SocketFilter(Process &proc, Args words, States usual) : proc_(proc), states_(usual) {
  for (const std::string_view word : words)
    for (const std::string_view part : split(word, ' '))
      if (!part.empty())
        words_.push_back(part);
  for (bool isFirst = true;; isFirst = false) {
    if (takeAny({"state"}))
      states_ = (isFirst ? 0 : states_) | readStateName();
    else if (takeAny({"exclude", "excl"}))
      states_ = (isFirst ? kAllStates : states_) & ~readStateName();
    else
      break;
  }
  start_ = next_;
  if (start_ < words_.size())
    readAlternatives();
  if (next_ < words_.size())
    refuseSyntax();
}

bool SocketFilter::matches(const SocketEntry &entry) {
  entry_ = &entry;
  next_ = start_;
  return (states_ & bitOf(entry.state)) && (start_ == words_.size() || readAlternatives());
}

States SocketFilter::readStateName() {
  const std::string_view word = take();
  for (const auto &[name, states] : kStateNames)
    if (equalsIgnoringAsciiCase(name, word))
      return states;
  proc_.die(255, "wrong state name: ", word);
}

std::string_view SocketFilter::take() {
  if (next_ == words_.size())
    refuseSyntax();
  return words_[next_++];
}

bool SocketFilter::takeAny(std::initializer_list<std::string_view> spellings) {
  proc_.work();
  const bool isThere = std::find(spellings.begin(), spellings.end(), peek()) != spellings.end();
  next_ += isThere;
  return isThere;
}

void SocketFilter::refuseSyntax() const { proc_.die(255, "syntax error in the filter"); }

// The real ss reads an unknown word as an address, and so complains of that first if it is none.
void SocketFilter::refuseStrayWord(std::string_view word) {
  readAddressTest({}, word);
  refuseSyntax();
}

bool SocketFilter::readAlternatives() {
  bool holds = readConjunction();
  while (takeAny({"or", "|", "||"}))
    holds = readConjunction() || holds;
  return holds;
}

bool SocketFilter::readConjunction() {
  bool holds = readTerm();
  while (takeAny({"and", "&", "&&"}) || !(peek().empty() || peek() == ")" || peek() == "or" || peek()[0] == '|'))
    holds = readTerm() && holds;
  return holds;
}

bool SocketFilter::readTerm() {
  checkStack();
  if (takeAny({"not", "!"}))
    return !readTerm();
  if (takeAny({"("})) {
    const bool holds = readAlternatives();
    if (take() != ")")
      refuseSyntax();
    return holds;
  }
  const std::string_view word = take();
  const SocketAddress none; // For the first reading, which only checks the syntax.
  const SocketAddress *address = &none;
  if (entry_)
    address = word.starts_with('s') ? &entry_->local : &entry_->peer;
  if (word == "sport" || word == "dport")
    return readPortTest(*address);
  if (word != "src" && word != "dst")
    refuseStrayWord(word);
  takeAny({"=", "==", "eq"});
  return readAddressTest(*address, take());
}

uint16_t SocketFilter::portIn(std::string_view text) const {
  takePrefix(text, ':');
  const std::optional<uint16_t> port = parsePort(text);
  if (!port) {
    proc_.printError("Error: \"", text, "\" does not look like a port.\nCannot parse dst/src address.\n");
    proc_.exit(1);
  }
  return *port;
}

bool SocketFilter::readPortTest(const SocketAddress &address) {
  if (takeAny({"!=", "ne", "neq"}))
    return address.port != portIn(take());
  if (takeAny({"<", "lt"}))
    return address.port < portIn(take());
  if (takeAny({"<=", "le", "leq"}))
    return address.port <= portIn(take());
  if (takeAny({">", "gt"}))
    return address.port > portIn(take());
  if (takeAny({">=", "ge", "geq"}))
    return address.port >= portIn(take());
  takeAny({"=", "==", "eq"});
  return address.port == portIn(take());
}

// A path, or HOST[/BITS][:PORT], where either part may be * or left out.
bool SocketFilter::readAddressTest(const SocketAddress &address, std::string_view pattern) {
  if (takePrefix(pattern, "unix:") || pattern.starts_with('/') || pattern.starts_with('@'))
    return pattern.ends_with('*') ? address.path.starts_with(pattern.substr(0, pattern.size() - 1))
                                  : address.path == pattern;
  const size_t colon = pattern.find(':', pattern.starts_with('[') ? pattern.find(']') : 0);
  const std::string_view port = colon == kNotFound ? "*" : pattern.substr(colon + 1);
  const bool hasPort = port == "*" || address.port == portIn(port);
  const std::string_view network = pattern.substr(0, colon);
  std::string_view host = network.substr(0, network.find('/'));
  const int64_t bits = host == network ? 128 : parseInteger(network.substr(host.size() + 1)).value_or(-1);
  if (host.empty() || host == "*")
    return hasPort;
  if (takePrefix(host, '['))
    host = host.substr(0, host.find(']'));
  const Vector<IpAddress> wanted = lookUpHost(proc_, host);
  if (wanted.empty() || bits < 0) {
    proc_.printError("Error: an inet prefix is expected rather than \"", network,
                     "\".\nCannot parse dst/src address.\n");
    proc_.exit(1);
  }
  return hasPort && std::any_of(wanted.begin(), wanted.end(),
                                [&](const IpAddress &each) { return sharePrefix(each, address.host, bits); });
}

} // namespace vshvm
