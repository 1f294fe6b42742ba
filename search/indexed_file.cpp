#include "search/indexed_file.h"

#include "embed/snapshot_stream.h"
#include "search/passages.h"
#include "text/strings.h"

#include <llvm/ADT/bit.h>

#include <cmath>

namespace vshvm {
namespace {

// It goes up with any change to passages, terms or this encoding. Entries of another are then made again.
constexpr uint64_t kFormat = 1;
constexpr size_t kSniffedLength = 8192;

} // namespace

Direction Direction::of(std::span<const float> vector) {
  double squares = 0, largest = 0;
  for (const double part : vector) {
    squares += part * part;
    largest = std::max(largest, std::abs(part));
  }
  Direction direction;
  if (!std::isfinite(squares))
    return direction;
  for (const double part : vector)
    direction.parts += static_cast<char>(largest > 0 ? std::lround(part / largest * INT8_MAX) : 0);
  direction.scale = largest > 0 ? static_cast<float>(largest / INT8_MAX / std::sqrt(squares)) : 0;
  return direction;
}

float Direction::cosineTo(const Direction &other) const {
  constexpr size_t kLanes = 32; // A loop of fixed length becomes vector instructions.
  const auto *a = reinterpret_cast<const int8_t *>(parts.data()),
             *b = reinterpret_cast<const int8_t *>(other.parts.data());
  const size_t size = std::min(parts.size(), other.parts.size());
  int64_t sum = 0;
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    int32_t lanes = 0;
    for (size_t j = 0; j < kLanes; ++j)
      lanes += a[i + j] * b[i + j];
    sum += lanes;
  }
  for (; i < size; ++i)
    sum += a[i] * b[i];
  return static_cast<float>(sum) * scale * other.scale;
}

Ref<IndexedFile> IndexedFile::make(std::string_view text, Version version) {
  Ref<IndexedFile> file = makeRef<IndexedFile>();
  file->version = version;
  if (contains(text.substr(0, kSniffedLength), '\0'))
    return file;
  forEachPassage(text, [&](std::string_view passage, size_t line) {
    chargeWork(4 * passage.size());
    file->passages.push_back({static_cast<uint32_t>(passage.data() - text.data()),
                              static_cast<uint32_t>(passage.size()), static_cast<uint32_t>(line), stableHash(passage)});
    appendTerms(file->passages.back().terms, passage);
  });
  return file;
}

std::string IndexedFile::encode(std::string_view model) const {
  SnapshotWriter out;
  for (const uint64_t number : {kFormat, stableHash(model), version.size, static_cast<uint64_t>(version.modified),
                                static_cast<uint64_t>(version.changed), uint64_t{passages.size()}})
    out.number(number);
  for (const Passage &passage : passages) {
    for (const uint64_t number :
         std::initializer_list<uint64_t>{passage.offset, passage.length, passage.line, passage.hash,
                                         llvm::bit_cast<uint32_t>(passage.direction.scale)})
      out.number(number);
    out.text(passage.direction.parts);
    out.number(passage.terms.size());
    for (const uint32_t term : passage.terms)
      out.number(term);
  }
  return std::move(out.bytes);
}

Ref<IndexedFile> IndexedFile::decode(std::string_view bytes, std::string_view model) try {
  SnapshotReader in(bytes);
  const auto small = [&] { return static_cast<uint32_t>(in.number(UINT32_MAX)); };
  if (bytes.empty() || in.number() != kFormat || in.number() != stableHash(model))
    return nullptr;
  Ref<IndexedFile> file = makeRef<IndexedFile>();
  file->version = {0, in.number(), static_cast<Nanoseconds>(in.number()), static_cast<Nanoseconds>(in.number())};
  file->isStored = true;
  file->passages.resize(in.count());
  for (Passage &passage : file->passages) {
    chargeWork(200);
    passage = {small(), small(), small(), in.number(), {}, {llvm::bit_cast<float>(small()), String(in.text())}};
    SnapshotReader::require(passage.direction.scale >= 0 && passage.direction.scale <= 1);
    passage.terms.resize(in.count());
    for (uint32_t &term : passage.terms)
      term = small();
  }
  return file;
} catch (const SandboxError &) {
  return nullptr;
}

} // namespace vshvm
