#include "coreutils/archives/openssl/cipher.h"

#include "text/scan.h"

#include <nettle/cbc.h>
#include <nettle/ctr.h>

namespace vshvm {

std::optional<CipherKind> CipherKind::find(std::string_view name) {
  const std::pair<std::string_view, Mode> modes[] = {{"cbc", Mode::Cbc}, {"ctr", Mode::Ctr}, {"ecb", Mode::Ecb}};
  for (const nettle_cipher *algorithm : {&nettle_aes128, &nettle_aes192, &nettle_aes256}) {
    if (equalsIgnoringAsciiCase(name, algorithm->name))
      return CipherKind{algorithm, Mode::Cbc};
    for (const auto &[suffix, mode] : modes)
      if (equalsIgnoringAsciiCase(name, concat("aes-", 8 * algorithm->key_size, '-', suffix)))
        return CipherKind{algorithm, mode};
  }
  return std::nullopt;
}

Cipher::Cipher(CipherKind kind, bool decrypts, bool pads, std::string_view key, std::string_view iv)
    : kind_(kind), decrypts_(decrypts && kind.mode != CipherKind::Mode::Ctr),
      pads_(pads && kind.mode != CipherKind::Mode::Ctr) {
  CHECK(key.size() == kind.keySize() && iv.size() == kind.ivSize());
  const auto setKey = decrypts_ ? kind.algorithm->set_decrypt_key : kind.algorithm->set_encrypt_key;
  setKey(&context_, unsignedBytes(key.data()));
  std::copy(iv.begin(), iv.end(), iv_);
}

std::string_view Cipher::transform(size_t size) {
  if (size == 0)
    return "";
  output_.resize(size);
  const uint8_t *from = unsignedBytes(pending_.data());
  uint8_t *to = unsignedBytes(output_.data());
  nettle_cipher_func *step = decrypts_ ? kind_.algorithm->decrypt : kind_.algorithm->encrypt;
  if (kind_.mode == CipherKind::Mode::Ecb)
    step(&context_, size, to, from);
  else if (kind_.mode == CipherKind::Mode::Ctr)
    ctr_crypt(&context_, step, kCipherBlockSize, iv_, size, to, from);
  else if (decrypts_)
    cbc_decrypt(&context_, step, kCipherBlockSize, iv_, size, to, from);
  else if (kind_.keySize() == AES128_KEY_SIZE)
    cbc_aes128_encrypt(&context_.aes128, iv_, size, to, from);
  else if (kind_.keySize() == AES192_KEY_SIZE)
    cbc_aes192_encrypt(&context_.aes192, iv_, size, to, from);
  else
    cbc_aes256_encrypt(&context_.aes256, iv_, size, to, from);
  pending_.erase(0, size);
  return output_;
}

std::string_view Cipher::update(std::string_view bytes) {
  pending_ += bytes;
  // The last block has the padding, so it waits for finish().
  const size_t ready = pending_.size() - (decrypts_ && pads_ && !pending_.empty());
  return transform(ready / kCipherBlockSize * kCipherBlockSize);
}

std::optional<std::string_view> Cipher::finish() {
  if (pads_ && !decrypts_) {
    const size_t padding = kCipherBlockSize - pending_.size();
    pending_.append(padding, static_cast<char>(padding));
  }
  if (kind_.mode != CipherKind::Mode::Ctr && pending_.size() != (pads_ ? kCipherBlockSize : 0))
    return std::nullopt;
  const std::string_view last = transform(pending_.size());
  if (!pads_ || !decrypts_)
    return last;
  const size_t padding = static_cast<uint8_t>(last.back());
  if (padding == 0 || padding > last.size() || countByte(last.substr(last.size() - padding), last.back()) != padding)
    return std::nullopt;
  return last.substr(0, last.size() - padding);
}

// Nettle's own would not stop at a limit, and the script chooses the number of iterations.
String deriveByPbkdf2(Process &proc, const nettle_hash &hash, std::string_view password, std::string_view salt,
                      int64_t iterations, size_t size) {
  Hasher hmac(hash, password);
  String derived;
  for (char block = 1; derived.size() < size; ++block) {
    hmac.update(concat(salt, String(3, '\0'), block));
    String link = hmac.finish(), sum = link;
    for (int64_t round = 1; round < iterations; ++round) {
      proc.work(64);
      hmac.update(link);
      hmac.finish(link.data());
      std::transform(sum.begin(), sum.end(), link.begin(), sum.begin(), std::bit_xor<>());
    }
    derived += sum;
  }
  return derived.substr(0, size);
}

String deriveByHashing(const nettle_hash &hash, std::string_view password, std::string_view salt, size_t size) {
  Hasher hasher(hash);
  String derived, link;
  while (derived.size() < size) {
    chargeWork(password.size() / 4);
    hasher.update(concat(link, password, salt));
    link = hasher.finish();
    derived += link;
  }
  return derived.substr(0, size);
}

} // namespace vshvm
