// A number's digits in one word. Written to memory a digit at a time, they would stall whoever copies them next.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace vshvm {

struct ShortDecimal {
  static constexpr bool fits(int64_t number) { return number >= 0 && number < 100'000'000; }

  // Each step splits all of the word's lanes in two, dividing by a multiplication and a shift.
  explicit constexpr ShortDecimal(int64_t number) {
    const auto whole = static_cast<uint32_t>(number);
    const uint64_t fours = whole / 10000 | uint64_t{whole % 10000} << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007F'0000007F;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000F'000F'000F'000F;
    const uint64_t digits = tens | (twos - 10 * tens) << 8;
    const size_t leadingZeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
    bytes = (digits | 0x30303030'30303030) >> 8 * leadingZeros;
    size = 8 - leadingZeros;
  }

  uint64_t bytes = 0; // The first digit is lowest.
  size_t size = 0;
};

// The same in base 16, with small letters.
struct ShortHexadecimal {
  explicit constexpr ShortHexadecimal(uint32_t number) {
    const uint64_t fours = number >> 16 | uint64_t{number & 0xFFFF} << 32;
    const uint64_t twos = (fours >> 8 | fours << 16) & 0x00FF'00FF'00FF'00FF;
    const uint64_t digits = (twos >> 4 | twos << 8) & 0x0F0F0F0F'0F0F0F0F;
    const uint64_t letters = (digits + 0x06060606'06060606) >> 4 & 0x01010101'01010101;
    const size_t leadingZeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
    bytes = ((digits | 0x30303030'30303030) + letters * ('a' - '0' - 10)) >> 8 * leadingZeros;
    size = 8 - leadingZeros;
  }

  uint64_t bytes = 0;
  size_t size = 0;
};

} // namespace vshvm
