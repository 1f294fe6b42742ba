#include "vm/kernel/addresses.h"

#include "text/prefix.h"
#include "text/scan.h"
#include "vm/kernel/process.h"
#include "vm/kernel/system.h"

#include <algorithm>
#include <charconv>

namespace vshvm {
namespace {

constexpr size_t kLongestAddress = 64, kGroupCount = 8;

struct Service {
  std::string_view name;
  uint16_t port;
};
// Those of Debian's /etc/services that scripts are likely to meet.
constexpr Service kServices[] = {
    {"echo", 7},      {"discard", 9},  {"daytime", 13},    {"ftp", 21},         {"ssh", 22},      {"telnet", 23},
    {"smtp", 25},     {"domain", 53},  {"http", 80},       {"www", 80},         {"pop3", 110},    {"imap2", 143},
    {"imap", 143},    {"ldap", 389},   {"https", 443},     {"submission", 587}, {"ipp", 631},     {"rsync", 873},
    {"imaps", 993},   {"socks", 1080}, {"ms-sql-s", 1433}, {"nfs", 2049},       {"mysql", 3306},  {"postgresql", 5432},
    {"amqp", 5672},   {"x11", 6000},   {"redis", 6379},    {"http-alt", 8080},  {"tproxy", 8081}, {"git", 9418},
    {"webmin", 10000}};

std::optional<uint32_t> parseInBase(std::string_view digits, int base) {
  uint32_t value = 0;
  const char *end = digits.data() + digits.size();
  const std::from_chars_result result = std::from_chars(digits.data(), end, value, base);
  return result.ec == std::errc() && result.ptr == end ? std::optional(value) : std::nullopt;
}

// As inet_aton: up to four numbers in C's notation, of which the last fills all the bytes that are left.
std::optional<IpAddress> parseV4(std::string_view text) {
  const Vector<std::string_view> parts = split(text, '.');
  if (parts.empty() || parts.size() > 4)
    return std::nullopt;
  IpAddress address;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::string_view digits = parts[i];
    int base = digits.starts_with('0') ? 8 : 10;
    if (takePrefix(digits, "0x") || takePrefix(digits, "0X"))
      base = 16;
    const std::optional<uint32_t> value = parseInBase(digits, base);
    const size_t width = i + 1 == parts.size() ? 4 - i : 1;
    if (!value || uint64_t{*value} >> (8 * width) != 0)
      return std::nullopt;
    for (size_t byte = 0; byte < width; ++byte)
      address.bytes[i + byte] = static_cast<uint8_t>(*value >> (8 * (width - 1 - byte)));
  }
  return address;
}

// The bytes of groups such as "ffff:1.2.3.4".
std::optional<Vector<uint8_t>> parseGroups(std::string_view text) {
  Vector<uint8_t> bytes;
  if (text.empty())
    return bytes;
  for (const std::string_view group : split(text, ':')) {
    const bool isLast = group.end() == text.end();
    if (isLast && std::count(group.begin(), group.end(), '.') == 3) {
      const std::optional<IpAddress> tail = parseV4(group);
      if (!tail)
        return std::nullopt;
      bytes.insert(bytes.end(), tail->bytes.begin(), tail->bytes.begin() + 4);
      break;
    }
    const std::optional<uint32_t> value = parseInBase(group, 16);
    if (!value || group.size() > 4)
      return std::nullopt;
    bytes.push_back(static_cast<uint8_t>(*value >> 8));
    bytes.push_back(static_cast<uint8_t>(*value));
  }
  return bytes;
}

std::optional<IpAddress> parseV6(std::string_view text) {
  const size_t gap = text.find("::");
  const std::optional<Vector<uint8_t>> head = parseGroups(text.substr(0, gap));
  const std::optional<Vector<uint8_t>> tail = parseGroups(gap == kNotFound ? "" : text.substr(gap + 2));
  if (!head || !tail)
    return std::nullopt;
  IpAddress address{AddressFamily::Inet6};
  const size_t size = head->size() + tail->size();
  if (gap == kNotFound ? size != address.bytes.size() : size >= address.bytes.size())
    return std::nullopt;
  std::copy(head->begin(), head->end(), address.bytes.begin());
  std::copy_backward(tail->begin(), tail->end(), address.bytes.end());
  return address;
}

// Calls `visit` with each address and name of /etc/hosts, in order.
void visitHosts(Process &proc, llvm::function_ref<void(const IpAddress &, std::string_view)> visit) {
  Result<Reader> file = proc.openReader("/etc/hosts");
  std::string_view line;
  while (file && file->readLine(line)) {
    line = trim(line.substr(0, line.find('#')));
    std::optional<IpAddress> address;
    while (!line.empty()) {
      proc.work(4);
      const std::string_view word = line.substr(0, line.find_first_of(" \t"));
      line = trim(line.substr(word.size()));
      if (address)
        visit(*address, word);
      else
        address = IpAddress::parse(word);
      if (!address)
        break;
    }
  }
}

} // namespace

IpAddress IpAddress::loopback(AddressFamily family) {
  IpAddress address{family, {127, 0, 0, 1}};
  if (address.isV6()) {
    address.bytes = {};
    address.bytes.back() = 1;
  }
  return address;
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.size() > kLongestAddress)
    return std::nullopt;
  return contains(text, ':') ? parseV6(text) : parseV4(text);
}

String IpAddress::text() const {
  if (!isV6())
    return concat(+bytes[0], '.', +bytes[1], '.', +bytes[2], '.', +bytes[3]);
  const auto group = [&](size_t index) { return bytes[2 * index] << 8 | bytes[2 * index + 1]; };
  // The longest run of two or more zeros is left out.
  size_t gap = kGroupCount, gapSize = 1;
  for (size_t i = 0, run = 0; i < kGroupCount; ++i) {
    run = group(i) == 0 ? run + 1 : 0;
    if (run > gapSize) {
      gap = i + 1 - run;
      gapSize = run;
    }
  }
  String result;
  for (size_t i = 0; i < kGroupCount; ++i) {
    if (i == gap) {
      result += "::";
      i += gapSize - 1;
      continue;
    }
    char digits[4];
    append(result, result.empty() || result.ends_with(':') ? "" : ":",
           textBetween(digits, std::to_chars(digits, std::end(digits), group(i), 16).ptr));
  }
  return result;
}

Vector<IpAddress> lookUpHost(Process &proc, std::string_view name) {
  constexpr size_t kMostAddresses = 64;
  if (const std::optional<IpAddress> address = IpAddress::parse(name))
    return {*address};
  Vector<IpAddress> found;
  visitHosts(proc, [&](const IpAddress &address, std::string_view listed) {
    if (!equalsIgnoringAsciiCase(listed, name) || found.size() == kMostAddresses ||
        std::find(found.begin(), found.end(), address) != found.end())
      return;
    const auto firstV6 = std::find_if(found.begin(), found.end(), [](const IpAddress &each) { return each.isV6(); });
    found.insert(address.isV6() ? found.end() : firstV6, address);
  });
  if (!found.empty())
    return found;
  if (equalsIgnoringAsciiCase(name, "localhost"))
    return {IpAddress::loopback(AddressFamily::Inet), IpAddress::loopback(AddressFamily::Inet6)};
  if (equalsIgnoringAsciiCase(name, kNodeName))
    return {IpAddress::loopback(AddressFamily::Inet)};
  return {};
}

std::string_view lookUpFailure(std::string_view name) {
  return name.empty() ? "Name or service not known" : "Temporary failure in name resolution";
}

String hostNameOf(Process &proc, const IpAddress &address) {
  String name;
  visitHosts(proc, [&](const IpAddress &listed, std::string_view each) {
    if (name.empty() && listed == address)
      name = each;
  });
  if (!name.empty())
    return name;
  return address == IpAddress::loopback(address.family) ? String("localhost") : address.text();
}

std::optional<uint16_t> parsePort(std::string_view text) {
  for (const Service &service : kServices)
    if (service.name == text)
      return service.port;
  const std::optional<uint32_t> number = parseInBase(text, 10);
  if (!number || *number > UINT16_MAX)
    return std::nullopt;
  return static_cast<uint16_t>(*number);
}

std::string_view serviceNameOf(uint16_t port) {
  for (const Service &service : kServices)
    if (service.port == port)
      return service.name;
  return {};
}

} // namespace vshvm
