// The ranges are those of IANA's special-purpose address registries.
#include "plugins/curl/addresses.h"

#include <algorithm>
#include <arpa/inet.h>
#include <array>
#include <span>

namespace vshvm::network {
namespace {

using Bytes = std::array<unsigned char, 16>;

struct Range {
  Bytes start;
  unsigned bits;

  bool has(const unsigned char *address) const {
    const unsigned whole = bits / 8, rest = bits % 8;
    return std::equal(address, address + whole, start.begin()) &&
           (rest == 0 || (address[whole] ^ start[whole]) >> (8 - rest) == 0);
  }
};

constexpr Range kSpecial4[] = {
    {{0}, 8},
    {{10}, 8},
    {{100, 64}, 10},
    {{127}, 8},
    {{169, 254}, 16},
    {{172, 16}, 12},
    {{192, 0, 0}, 24},
    {{192, 0, 2}, 24},
    {{192, 88, 99}, 24},
    {{192, 168}, 16},
    {{198, 18}, 15},
    {{224}, 3},
    {{198, 51, 100}, 24},
    {{203, 0, 113}, 24},
    {{168, 63, 129, 16}, 32}, // Azure serves each machine's own agent here.
};
constexpr Range kGlobal6{{0x20}, 3};
constexpr Range kSpecial6[] = {{{0x20, 1}, 23}, {{0x20, 1, 0x0d, 0xb8}, 32}, {{0x20, 2}, 16}, {{0x3f, 0xff}, 20}};
// These end in an IPv4 address, which is where they lead.
constexpr Range kEmbedding[] = {{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}, 96}, {{0, 0x64, 0xff, 0x9b}, 96}};

bool isIn(std::span<const Range> ranges, const unsigned char *address) {
  return std::any_of(ranges.begin(), ranges.end(), [&](const Range &range) { return range.has(address); });
}

// The family, or 0.
int parse(const std::string &text, Bytes &bytes) {
  const std::string bare = text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
  for (const int family : {AF_INET, AF_INET6})
    if (inet_pton(family, bare.c_str(), bytes.data()) == 1)
      return family;
  return 0;
}

} // namespace

std::optional<std::string> canonicalAddress(const std::string &text) {
  Bytes bytes{};
  char written[INET6_ADDRSTRLEN];
  const int family = parse(text, bytes);
  return family ? std::optional(inet_ntop(family, bytes.data(), written, sizeof written)) : std::nullopt;
}

bool isPublicAddress(const std::string &text) {
  Bytes bytes{};
  const int family = parse(text, bytes);
  if (family != AF_INET6)
    return family == AF_INET && !isIn(kSpecial4, bytes.data());
  if (isIn(kEmbedding, bytes.data()))
    return !isIn(kSpecial4, bytes.data() + 12);
  return kGlobal6.has(bytes.data()) && !isIn(kSpecial6, bytes.data());
}

} // namespace vshvm::network
