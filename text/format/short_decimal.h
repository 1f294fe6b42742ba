// A number's digits in one word. Written to memory a digit at a time, they would stall whoever copies them next.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace vshvm {

struct ShortDecimal {
  static constexpr bool fits(int64_t number) { return number >= 0 && number < 100'000'000; }

  explicit constexpr ShortDecimal(int64_t number) {
    const auto whole = static_cast<uint32_t>(number);
    uint64_t digits = fourDigits(whole < 10000 ? whole : whole % 10000) << 32;
    if (whole >= 10000)
      digits |= fourDigits(whole / 10000);
    const size_t leadingZeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
    bytes = (digits | 0x30303030'30303030) >> 8 * leadingZeros;
    size = 8 - leadingZeros;
  }

  uint64_t bytes = 0; // The first digit is lowest.
  size_t size = 0;

private:
  // Each byte is a digit's value.
  static constexpr std::array<uint16_t, 100> kPairs = [] {
    std::array<uint16_t, 100> pairs{};
    for (size_t i = 0; i < pairs.size(); ++i)
      pairs[i] = static_cast<uint16_t>(i / 10 | i % 10 << 8);
    return pairs;
  }();
  static constexpr uint64_t fourDigits(uint32_t number) {
    return kPairs[number / 100] | uint64_t{kPairs[number % 100]} << 16;
  }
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
