// After Ulrich Drepper's specification, "Unix crypt using SHA-256 and SHA-512", which has the shape of the MD5 method.
#include "coreutils/accounts/password_hash.h"

#include "coreutils/common/hasher.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr std::string_view kAlphabet = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kRoundsMark = "rounds=";
constexpr uint64_t kMd5Rounds = 1000, kUsualRounds = 5000, kFewestRounds = 1000, kMostRounds = 999'999'999;

// The order in which each method writes the bytes of its digest.
constexpr uint8_t kMd5Order[] = {0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 4, 10, 5, 11};
constexpr uint8_t kSha256Order[] = {0,  10, 20, 21, 1,  11, 12, 22, 2,  3,  13, 23, 24, 4,  14, 15,
                                    25, 5,  6,  16, 26, 27, 7,  17, 18, 28, 8,  9,  19, 29, 31, 30};
constexpr uint8_t kSha512Order[] = {0,  21, 42, 22, 43, 1,  44, 2,  23, 3,  24, 45, 25, 46, 4,  47,
                                    5,  26, 6,  27, 48, 28, 49, 7,  50, 8,  29, 9,  30, 51, 31, 52,
                                    10, 53, 11, 32, 12, 33, 54, 34, 55, 13, 56, 14, 35, 15, 36, 57,
                                    37, 58, 16, 59, 17, 38, 18, 39, 60, 40, 61, 19, 62, 20, 41, 63};

String digestOf(Hasher &hasher, std::initializer_list<std::string_view> parts, size_t times = 1) {
  for (size_t i = 0; i < times; ++i) {
    for (const std::string_view part : parts) {
      chargeWork(4 + part.size() / 8);
      hasher.update(part);
    }
  }
  return hasher.finish();
}

String repeatedTo(std::string_view bytes, size_t size) {
  String text;
  while (text.size() < size)
    text += bytes.substr(0, size - text.size());
  return text;
}

void stretch(Process &proc, Hasher &hasher, String &digest, std::string_view password, std::string_view salt,
             uint64_t rounds) {
  for (uint64_t round = 0; round < rounds; ++round) {
    proc.work(16 + password.size() / 4);
    const bool isOdd = round % 2 != 0;
    hasher.update(isOdd ? password : std::string_view(digest));
    if (round % 3 != 0)
      hasher.update(salt);
    if (round % 7 != 0)
      hasher.update(password);
    hasher.update(isOdd ? std::string_view(digest) : password);
    hasher.finish(digest.data());
  }
}

// Three bytes at a time, with the lowest six bits first.
String encode(std::string_view digest, std::span<const uint8_t> order) {
  String text;
  for (size_t start = 0; start < order.size(); start += 3) {
    const size_t count = std::min<size_t>(3, order.size() - start);
    unsigned bits = 0;
    for (const uint8_t place : order.subspan(start, count))
      bits = bits << 8 | static_cast<unsigned char>(digest[place]);
    for (size_t i = 0; i <= count; ++i)
      text += kAlphabet[bits >> 6 * i & 63];
  }
  return text;
}

String md5Hash(Process &proc, std::string_view password, std::string_view salt) {
  Hasher hasher(nettle_md5);
  String start =
      concat(password, "$1$", salt, repeatedTo(digestOf(hasher, {password, salt, password}), password.size()));
  for (size_t bits = password.size(); bits > 0; bits >>= 1)
    start += bits & 1 ? '\0' : password[0];
  String digest = digestOf(hasher, {start});
  stretch(proc, hasher, digest, password, salt, kMd5Rounds);
  return encode(digest, kMd5Order);
}

String shaHash(Process &proc, bool isLong, std::string_view password, std::string_view salt, uint64_t rounds) {
  Hasher hasher(isLong ? nettle_sha512 : nettle_sha256);
  const String other = digestOf(hasher, {password, salt, password});
  String start = concat(password, salt, repeatedTo(other, password.size()));
  for (size_t bits = password.size(); bits > 0; bits >>= 1)
    start += bits & 1 ? std::string_view(other) : password;
  String digest = digestOf(hasher, {start});
  const String passwordBytes = repeatedTo(digestOf(hasher, {password}, password.size()), password.size());
  const String saltBytes =
      repeatedTo(digestOf(hasher, {salt}, 16 + static_cast<unsigned char>(digest[0])), salt.size());
  stretch(proc, hasher, digest, passwordBytes, saltBytes, rounds);
  return isLong ? encode(digest, kSha512Order) : encode(digest, kSha256Order);
}

size_t saltSizeOf(HashMethod method) { return method == HashMethod::Md5 ? 8 : 16; }

} // namespace

String hashPasswordWithSalt(Process &proc, std::string_view password, HashMethod method, uint64_t rounds,
                            std::string_view salt) {
  salt = salt.substr(0, saltSizeOf(method));
  if (method == HashMethod::Md5)
    return concat("$1$", salt, '$', md5Hash(proc, password, salt));
  String text = concat('$', static_cast<char>(method), '$');
  if (rounds == 0) {
    rounds = kUsualRounds;
  } else {
    rounds = std::clamp(rounds, kFewestRounds, kMostRounds);
    append(text, kRoundsMark, rounds, '$');
  }
  append(text, salt, '$', shaHash(proc, method == HashMethod::Sha512, password, salt, rounds));
  return text;
}

String hashPassword(Process &proc, std::string_view password, HashMethod method, uint64_t rounds) {
  String salt;
  while (salt.size() < saltSizeOf(method))
    salt += kAlphabet[proc.random() % kAlphabet.size()];
  return hashPasswordWithSalt(proc, password, method, rounds, salt);
}

std::optional<String> hashPasswordLike(Process &proc, std::string_view password, std::string_view model) {
  const Vector<std::string_view> parts = split(model, '$');
  if (parts.size() < 3 || !parts[0].empty() || parts[1].size() != 1 || !contains("156", parts[1][0]))
    return std::nullopt;
  const auto method = static_cast<HashMethod>(parts[1][0]);
  const bool hasRounds = method != HashMethod::Md5 && parts.size() > 3 && parts[2].starts_with(kRoundsMark);
  const int64_t rounds = hasRounds ? parseInteger(parts[2].substr(kRoundsMark.size())).value_or(0) : 0;
  return hashPasswordWithSalt(proc, password, method, static_cast<uint64_t>(rounds), parts[hasRounds ? 3 : 2]);
}

} // namespace vshvm
