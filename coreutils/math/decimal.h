// Decimal numbers of any size, as bc defines them: each has a scale, its count of digits after the point, and results
// are truncated. Digits are kept nine to a word, so reading and printing are linear. Every loop charges work, which the
// general libraries cannot do.
#pragma once

#include "text/strings.h"

namespace vshvm {

class Decimal {
public:
  Decimal() = default;
  Decimal(int64_t value) : Decimal(value, 0) {}
  // An optional minus sign, and digits with at most one point.
  static Decimal parse(std::string_view text);

  size_t scale() const { return scale_; }
  bool isZero() const { return small_ == 0; }
  bool isNegative() const { return small_ < 0; }
  // Of all its digits as one integer; 0 for zero.
  size_t digitCount() const;
  // The whole part. Empty if that is too large.
  std::optional<int64_t> toInteger() const;
  // As "-.50".
  String toString() const;

  Decimal withScale(size_t scale) const;
  Decimal operator-() const;
  friend Decimal operator+(const Decimal &left, const Decimal &right);
  friend Decimal operator-(const Decimal &left, const Decimal &right) { return left + -right; }
  // Exact.
  friend Decimal operator*(const Decimal &left, const Decimal &right);
  // The divisor is not zero.
  Decimal divide(const Decimal &divisor, size_t scale = 0) const;
  Decimal remainder(const Decimal &divisor, size_t scale = 0) const { return *this - divide(divisor, scale) * divisor; }
  // Exact.
  Decimal power(uint64_t exponent) const;
  // Of a number that is not negative.
  Decimal squareRoot(size_t scale) const;

  int compare(const Decimal &other) const;
  bool operator==(const Decimal &other) const { return compare(other) == 0; }
  bool operator<(const Decimal &other) const { return compare(other) < 0; }

private:
  using Words = Vector<uint32_t>; // The lowest first, with no zeros on top.
  static constexpr int64_t kLeastLarge = 1'000'000'000'000'000'000;

  Decimal(__int128 digits, size_t scale) : small_(static_cast<int64_t>(digits)), scale_(scale) {
    if (digits <= -kLeastLarge || digits >= kLeastLarge) [[unlikely]]
      *this = Decimal(toWords(digits), scale, digits < 0);
  }
  Decimal(Words words, size_t scale, bool isNegative);
  static Words toWords(__int128 digits);
  bool isSmall() const { return large_.empty(); }
  Words words() const { return isSmall() ? toWords(small_) : large_; }

  int64_t small_ = 0; // All the digits as one integer, if there are at most 18; otherwise the sign.
  Words large_;
  size_t scale_ = 0;
};

} // namespace vshvm
