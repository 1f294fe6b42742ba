// CHECK(condition) states an invariant: something that only a bug of ours can break, never a script or the host.
// The sanitizer and fuzzer builds, and any with -DVSHVM_CHECKS=ON, test it and abort. Elsewhere it is compiled but
// never evaluated, so it may be costly and must change nothing.
#pragma once

namespace vshvm {

#if defined(VSHVM_CHECKS)
inline constexpr bool kChecksInvariants = true;
#else
inline constexpr bool kChecksInvariants = false;
#endif

[[noreturn]] void failCheck(const char *condition, const char *file, int line) noexcept;

} // namespace vshvm

#define CHECK(...)                                                                                                     \
  (!::vshvm::kChecksInvariants || (__VA_ARGS__) ? void() : ::vshvm::failCheck(#__VA_ARGS__, __FILE__, __LINE__))
