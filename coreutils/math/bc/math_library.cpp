#include "coreutils/math/bc/math_library.h"

#include "base/sizes.h"

#include <algorithm>
#include <cmath>

namespace vshvm::bc {
namespace {

constexpr size_t kGuardDigits = 15;

Decimal absolute(const Decimal &x) { return x.isNegative() ? -x : x; }
size_t wholeDigits(const Decimal &x) { return x.withScale(0).digitCount(); }
// More than the digits before the point of e^|x|.
size_t exponentialDigits(const Decimal &x) { return toSize(absolute(x).toInteger().value_or(INT64_MAX / 2)) / 2 + 1; }
// Enough halvings of an argument that its series is short.
size_t extraHalvings(size_t scale) { return static_cast<size_t>(std::sqrt(scale)) / 2; }

// Each term is the one before, times `ratio`, divided by `divisorOf(its number)`.
template <class Divisor> Decimal sumSeries(Decimal term, const Decimal &ratio, size_t scale, Divisor divisorOf) {
  Decimal sum;
  for (int64_t number = 1; !term.isZero(); ++number) {
    sum = sum + term;
    term = (term * ratio).divide(divisorOf(number), scale);
  }
  return sum;
}

// x + ratio x / 3 + ratio^2 x / 5 + ...
Decimal sumOddSeries(Decimal x, const Decimal &ratio, size_t scale) {
  Decimal sum;
  for (int64_t divisor = 1; !x.isZero(); divisor += 2) {
    sum = sum + x.divide(divisor, scale);
    x = (x * ratio).withScale(scale);
  }
  return sum;
}

// Less whole turns.
Decimal reduceAngle(const Decimal &x, size_t scale) {
  return wholeDigits(x) ? x.remainder(arctangent(1, scale + wholeDigits(x)) * 8).withScale(scale) : x;
}

} // namespace

Decimal sine(const Decimal &x, size_t scale) {
  const size_t digits = scale + kGuardDigits;
  const Decimal angle = reduceAngle(x, digits);
  return sumSeries(angle, -(angle * angle).withScale(digits), digits, [](int64_t n) { return 2 * n * (2 * n + 1); })
      .withScale(scale);
}

Decimal cosine(const Decimal &x, size_t scale) {
  const size_t digits = scale + kGuardDigits;
  const Decimal angle = reduceAngle(x, digits);
  return sumSeries(1, -(angle * angle).withScale(digits), digits, [](int64_t n) { return 2 * n * (2 * n - 1); })
      .withScale(scale);
}

// It halves the angle by tan(a/2) = tan a / (1 + sqrt(1 + tan^2 a)).
Decimal arctangent(const Decimal &x, size_t scale) {
  const size_t halvings = 2 + extraHalvings(scale) / 2, digits = scale + kGuardDigits + halvings;
  Decimal tangent = x;
  for (size_t count = 0; count < halvings; ++count)
    tangent = tangent.divide((tangent * tangent + 1).squareRoot(digits) + 1, digits);
  return (sumOddSeries(tangent, -(tangent * tangent).withScale(digits), digits) * Decimal(2).power(halvings))
      .withScale(scale);
}

// Square roots bring x near 1, where ln x = 2 artanh((x - 1) / (x + 1)).
Decimal logarithm(const Decimal &x, size_t scale) {
  if (x.isZero() || x.isNegative())
    return (Decimal(1) - Decimal(10).power(scale)).withScale(scale); // As GNU bc has it.
  const size_t digits = scale + 2 * kGuardDigits + x.scale() - std::min(x.scale(), x.digitCount());
  Decimal root = x, factor = 2;
  for (const Decimal near = Decimal::parse(".1"); near < absolute(root - 1); factor = factor * 2)
    root = root.squareRoot(digits);
  const Decimal ratio = (root - 1).divide(root + 1, digits);
  return (sumOddSeries(ratio, (ratio * ratio).withScale(digits), digits) * factor).withScale(scale);
}

// e^x = (e^(x/2))^2
Decimal exponential(const Decimal &x, size_t scale) {
  if (x.isNegative() && exponentialDigits(x) > 2 * scale + 2)
    return Decimal().withScale(scale);
  const size_t halvings = 4 * wholeDigits(x) + extraHalvings(scale),
               digits = scale + kGuardDigits + halvings + exponentialDigits(x);
  Decimal result = sumSeries(1, x.divide(Decimal(2).power(halvings), digits), digits, [](int64_t n) { return n; });
  for (size_t count = 0; count < halvings; ++count)
    result = (result * result).withScale(digits);
  return result.withScale(scale);
}

Decimal bessel(const Decimal &order, const Decimal &x, size_t scale) {
  const int64_t n = absolute(order).toInteger().value_or(INT32_MAX);
  const size_t digits = scale + kGuardDigits + exponentialDigits(x);
  const Decimal half = x.divide(order.isNegative() ? -2 : 2, digits);
  Decimal first = 1;
  for (int64_t factor = 1; factor <= n && !first.isZero(); ++factor)
    first = (first * half).divide(factor, digits);
  return sumSeries(first, -(half * half).withScale(digits), digits,
                   [n](int64_t k) { return Decimal(k) * (Decimal(k) + n); })
      .withScale(scale);
}

} // namespace vshvm::bc
