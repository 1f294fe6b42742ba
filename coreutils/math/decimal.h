// Decimal numbers of any size, as bc defines them: each has a scale, its count of digits after the point, and results
// are truncated. Digits are kept nine to a word, so reading and printing are linear. Every loop charges work, which the
// general libraries cannot do.
#pragma once

#include "text/strings.h"

namespace vshvm {

class Decimal {
public:
  Decimal() = default;
  Decimal(int64_t value);
  // An optional minus sign, and digits with at most one point.
  static Decimal parse(std::string_view text);

  size_t scale() const { return scale_; }
  bool isZero() const { return words_.empty(); }
  bool isNegative() const { return isNegative_; }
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
  Decimal(Words words, size_t scale, bool isNegative);

  Words words_;
  size_t scale_ = 0;
  bool isNegative_ = false;
};

} // namespace vshvm
