#include "coreutils/common/hasher.h"

#include <nettle/hmac.h>

namespace vshvm {

Hasher::Hasher(const nettle_hash &hash, std::optional<std::string_view> key) : hash_(hash), isKeyed_(key.has_value()) {
  CHECK(hash.context_size <= sizeof(Context));
  if (key) {
    chargeWork(key->size() / 4);
    hmac_set_key(&outer_, &inner_, &state_, &hash, key->size(), unsignedBytes(key->empty() ? "" : key->data()));
  } else {
    hash.init(&state_);
  }
}

void Hasher::update(Reader &input) {
  while (const Chunk bytes = nextToScramble(input))
    update(bytes.view());
}

void Hasher::finish(char *digest) {
  if (isKeyed_)
    hmac_digest(&outer_, &inner_, &state_, &hash_, size(), unsignedBytes(digest));
  else
    hash_.digest(&state_, size(), unsignedBytes(digest));
}

String Hasher::finish() {
  String digest(size(), '\0');
  finish(digest.data());
  return digest;
}

Chunk nextToScramble(Reader &input) {
  Chunk bytes = input.read(std::clamp<size_t>(input.peek().size(), 1, kChunkSize));
  chargeWork(bytes.size() / 4);
  return bytes;
}

String toHex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  String text(2 * bytes.size(), '\0');
  char *out = text.data();
  for (const unsigned char byte : bytes) {
    *out++ = kDigits[byte >> 4];
    *out++ = kDigits[byte & 15];
  }
  return text;
}

std::optional<String> fromHex(std::string_view digits) {
  if (digits.size() % 2)
    return std::nullopt;
  chargeScan(digits.size());
  String bytes;
  for (size_t index = 0; index < digits.size(); index += 2) {
    const int high = hexValue(digits[index]), low = hexValue(digits[index + 1]);
    if (high < 0 || low < 0)
      return std::nullopt;
    bytes += static_cast<char>(high << 4 | low);
  }
  return bytes;
}

String randomBytes(Process &proc, size_t count) {
  String bytes(count, '\0');
  for (size_t offset = 0; offset < count; offset += sizeof(uint64_t)) {
    const uint64_t word = proc.random();
    std::memcpy(bytes.data() + offset, &word, std::min(sizeof word, count - offset));
  }
  proc.work(count / 4);
  return bytes;
}

} // namespace vshvm
