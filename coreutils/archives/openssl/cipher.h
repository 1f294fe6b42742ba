// AES as `openssl enc` uses it, and the two ways in which it turns a password into a key.
#pragma once

#include "coreutils/common/hasher.h"

#include <nettle/aes.h>

namespace vshvm {

inline constexpr size_t kCipherBlockSize = AES_BLOCK_SIZE;

struct CipherKind {
  enum class Mode : uint8_t { Cbc, Ctr, Ecb };
  const nettle_cipher *algorithm;
  Mode mode;

  // From a name such as aes-256-cbc or aes128.
  static std::optional<CipherKind> find(std::string_view name);
  size_t keySize() const { return algorithm->key_size; }
  size_t ivSize() const { return mode == Mode::Ecb ? 0 : kCipherBlockSize; }
};

class Cipher {
public:
  // The key and the IV have the sizes that the kind gives. The padding is that of PKCS #7.
  Cipher(CipherKind kind, bool decrypts, bool pads, std::string_view key, std::string_view iv);

  // What can be given so far, valid until the next call.
  std::string_view update(std::string_view bytes);
  // The rest. Nothing if the length or the padding is wrong.
  std::optional<std::string_view> finish();

private:
  std::string_view transform(size_t size);

  const CipherKind kind_;
  const bool decrypts_, pads_;
  union {
    aes128_ctx aes128;
    aes192_ctx aes192;
    aes256_ctx aes256;
  } context_;
  uint8_t iv_[kCipherBlockSize] = {};
  String pending_, output_;
};

// Each gives `size` bytes. The first is RFC 8018's, and the second OpenSSL's EVP_BytesToKey.
String deriveByPbkdf2(Process &proc, const nettle_hash &hash, std::string_view password, std::string_view salt,
                      int64_t iterations, size_t size);
String deriveByHashing(const nettle_hash &hash, std::string_view password, std::string_view salt, size_t size);

} // namespace vshvm
