// The hashes of crypt(3) that are built on MD5 and SHA-2: $1$, $5$ and $6$.
#pragma once

#include "vm/kernel/process.h"

namespace vshvm {

enum class HashMethod : char { Md5 = '1', Sha256 = '5', Sha512 = '6' };

inline constexpr size_t kLongestPassword = 511; // The work grows with the square of the length.

// With a new salt. Rounds of 0 are the method's usual number.
String hashPassword(Process &proc, std::string_view password, HashMethod method = HashMethod::Sha512,
                    uint64_t rounds = 0);
// Only as much of the salt counts as the method takes.
String hashPasswordWithSalt(Process &proc, std::string_view password, HashMethod method, uint64_t rounds,
                            std::string_view salt);
// With the method, rounds and salt of another hash. Empty if that is not of these kinds.
std::optional<String> hashPasswordLike(Process &proc, std::string_view password, std::string_view model);

} // namespace vshvm
