#include "compiler/fusion.h"

#include <array>

namespace vshvm {
namespace {

using enum Op;

constexpr size_t kOpCount =
    std::initializer_list<Op>{
#define OP(name, ...) name,
#include "compiler/opcodes.def"
    }
        .size();

// Up to eight instructions, a byte each, with the first lowest.
struct Run {
  constexpr Run(std::initializer_list<Op> list) {
    for (const Op *op = list.end(); op != list.begin(); mask = mask << 8 | 0xFF)
      ops = ops << 8 | static_cast<uint8_t>(*--op);
  }

  uint64_t ops = 0, mask = 0;
};

constexpr Run kRuns[] = {
#define FUSE(name, ...) {__VA_ARGS__},
#include "compiler/fusions.def"
};
static_assert(kOpCount + std::size(kRuns) <= UINT8_MAX && std::size(kRuns) <= 64);

// For each instruction, a bit for each run that starts with it.
constexpr auto kRunsByFirst = [] {
  std::array<uint64_t, kOpCount> runs{};
  for (size_t index = 0; index < std::size(kRuns); ++index)
    runs[kRuns[index].ops & 0xFF] |= uint64_t{1} << index;
  return runs;
}();

} // namespace

void fuse(std::span<Instruction> code) {
  uint64_t following = UINT64_MAX;
  for (auto instruction = code.rbegin(); instruction != code.rend(); ++instruction) {
    const auto op = static_cast<uint8_t>(instruction->op);
    following = following << 8 | op;
    for (uint64_t candidates = kRunsByFirst[op]; candidates; candidates &= candidates - 1) {
      const int index = std::countr_zero(candidates);
      if ((following & kRuns[index].mask) == kRuns[index].ops) {
        instruction->handler = static_cast<uint8_t>(kOpCount + index);
        break;
      }
    }
  }
}

} // namespace vshvm
