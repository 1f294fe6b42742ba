// Lists of digests and names, as the GNU sums and shasum write and verify them.
#pragma once

#include "coreutils/archives/blake2b.h"
#include "coreutils/common/hasher.h"

namespace vshvm {

struct Digest {
  std::string_view tag;
  const nettle_hash *hash; // Null for BLAKE2b, whose size can be chosen.

  size_t size() const { return hash ? hash->digest_size : Blake2b::kLongestDigest; }
};

String hexDigest(Reader &input, const Digest &kind, size_t size);
// If that changes the name, its line starts with a backslash.
String escapeListedName(std::string_view name);

struct ListedSum {
  const Digest *digest = nullptr;
  std::string_view hex;
  String name;

  // False for a bad escape.
  bool setName(std::string_view written, bool isEscaped);
};

enum class SumReport : uint8_t { Usual, Status, Quiet, Warn };

struct ListCheck {
  SumReport report = SumReport::Usual;
  bool ignoreMissing = false, strict = false;
  std::string_view tag; // What messages call a line.
  bool isShasum = false;
};

// Gives nothing for a malformed line.
using ListedSumParser = llvm::function_ref<std::optional<ListedSum>(std::string_view line)>;
// Whether all is well.
bool verifyList(Process &proc, const ListCheck &check, ListedSumParser parse, Reader &list, std::string_view listName);

} // namespace vshvm
