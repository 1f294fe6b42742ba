// Digests and HMACs, from Nettle.
#pragma once

#include "vm/kernel/process.h"

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <nettle/sha3.h>

namespace vshvm {

// Nettle takes bytes as unsigned.
inline const uint8_t *unsignedBytes(const char *bytes) { return reinterpret_cast<const uint8_t *>(bytes); }
inline uint8_t *unsignedBytes(char *bytes) { return reinterpret_cast<uint8_t *>(bytes); }

class Hasher {
public:
  static constexpr size_t kLongestDigest = SHA512_DIGEST_SIZE;

  // With a key, it gives the HMAC.
  explicit Hasher(const nettle_hash &hash, std::optional<std::string_view> key = std::nullopt);

  size_t size() const { return hash_.digest_size; }
  void update(std::string_view bytes) {
    if (!bytes.empty())
      hash_.update(&state_, bytes.size(), unsignedBytes(bytes.data()));
  }
  // Everything that is left of the input.
  void update(Reader &input);
  // Each of these leaves it ready for another message. The first writes size() bytes.
  void finish(char *digest);
  String finish();

private:
  union Context { // The largest of each family.
    sha512_ctx sha2;
    sha3_224_ctx sha3;
  };

  const nettle_hash &hash_;
  const bool isKeyed_;
  Context state_, inner_, outer_;
};

// The next stretch of the input, with the work of hashing or encrypting it charged. Empty at the end.
Chunk nextToScramble(Reader &input);

// Two digits for each byte, in lower case.
String toHex(std::string_view bytes);
// Empty unless it is all pairs of digits.
std::optional<String> fromHex(std::string_view digits);
// From the sandbox's generator, so a seed repeats them.
String randomBytes(Process &proc, size_t count);

} // namespace vshvm
