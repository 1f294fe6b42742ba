#include "coreutils/math/decimal.h"

#include <algorithm>

namespace vshvm {
namespace {

using Words = Vector<uint32_t>;

constexpr size_t kWordDigits = 9;
constexpr uint32_t kPowersOfTen[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
constexpr uint32_t kBase = kPowersOfTen[kWordDigits];

void trimTop(Words &words) {
  while (!words.empty() && words.back() == 0)
    words.pop_back();
}

int compareWords(const Words &left, const Words &right) {
  if (left.size() != right.size())
    return left.size() < right.size() ? -1 : 1;
  chargeScan(left.size());
  const auto [a, b] = std::mismatch(left.rbegin(), left.rend(), right.rbegin());
  return a == left.rend() ? 0 : *a < *b ? -1 : 1;
}

// Adds or subtracts `factor * term` at the start of `sum`, and gives what carries out of its end.
uint64_t addMultiple(std::span<uint32_t> sum, std::span<const uint32_t> term, uint32_t factor) {
  chargeWork(term.size());
  uint64_t carry = 0;
  for (size_t index = 0; index < sum.size() && (carry || index < term.size()); ++index) {
    carry += sum[index] + (index < term.size() ? uint64_t{factor} * term[index] : 0);
    sum[index] = carry % kBase;
    carry /= kBase;
  }
  return carry;
}

uint64_t subtractMultiple(std::span<uint32_t> sum, std::span<const uint32_t> term, uint32_t factor) {
  chargeWork(term.size());
  uint64_t owed = 0;
  for (size_t index = 0; index < sum.size() && (owed || index < term.size()); ++index) {
    owed += index < term.size() ? uint64_t{factor} * term[index] : 0;
    const uint32_t low = owed % kBase;
    const bool borrows = sum[index] < low;
    sum[index] += (borrows ? kBase : 0) - low;
    owed = owed / kBase + borrows;
  }
  return owed;
}

// With `shift` zero words below it, and perhaps one on top.
Words multiplySmall(const Words &words, uint32_t factor, size_t shift = 0) {
  Words product(shift + words.size() + 1);
  addMultiple(std::span(product).subspan(shift), words, factor);
  return product;
}

void divideSmall(Words &words, uint32_t divisor) {
  chargeWork(2 * words.size());
  uint64_t rest = 0;
  for (size_t index = words.size(); index--; rest %= divisor) {
    rest = rest * kBase + words[index];
    words[index] = rest / divisor;
  }
}

// Knuth's algorithm D.
Words divideWords(Words dividend, Words divisor) {
  const size_t size = divisor.size();
  if (size == 1)
    divideSmall(dividend, divisor[0]);
  if (size == 1 || dividend.size() < size)
    return size == 1 ? dividend : Words();
  const uint32_t factor = kBase / (divisor.back() + 1);
  dividend = multiplySmall(dividend, factor);
  trimTop(divisor = multiplySmall(divisor, factor));
  Words quotient(dividend.size() - size);
  for (size_t place = quotient.size(); place--;) {
    const std::span<uint32_t> window(&dividend[place], size + 1);
    const uint64_t top = uint64_t{window[size]} * kBase + window[size - 1];
    uint32_t guess = std::min<uint64_t>(top / divisor.back(), kBase - 1);
    for (uint64_t owed = subtractMultiple(window, divisor, guess); owed; --guess)
      owed -= addMultiple(window, divisor, 1);
    quotient[place] = guess;
  }
  return quotient;
}

} // namespace

Decimal::Decimal(Words words, size_t scale, bool isNegative) : scale_(scale) {
  trimTop(words);
  if (words.size() > 2) {
    large_ = std::move(words);
    small_ = 1;
  } else {
    words.resize(2);
    small_ = int64_t{words[1]} * kBase + words[0];
  }
  small_ = isNegative ? -small_ : small_;
}

Words Decimal::toWords(__int128 digits) {
  Words words;
  for (digits = digits < 0 ? -digits : digits; digits; digits /= kBase)
    words.push_back(digits % kBase);
  return words;
}

Decimal Decimal::parse(std::string_view text) {
  chargeWork(text.size());
  Words words(text.size() / kWordDigits + 1);
  size_t place = 0, scale = 0;
  for (auto c = text.rbegin(); c != text.rend(); ++c) {
    if (*c == '.')
      scale = place;
    if (isDigit(*c)) {
      words[place / kWordDigits] += (*c - '0') * kPowersOfTen[place % kWordDigits];
      ++place;
    }
  }
  return {std::move(words), scale, text.starts_with('-')};
}

size_t Decimal::digitCount() const {
  if (isSmall())
    return isZero() ? 0 : Piece(std::abs(small_)).view().size();
  return (large_.size() - 1) * kWordDigits + Piece(large_.back()).view().size();
}

std::optional<int64_t> Decimal::toInteger() const {
  return scale_ ? withScale(0).toInteger() : isSmall() ? std::optional(small_) : std::nullopt;
}

String Decimal::toString() const {
  if (isZero())
    return "0";
  String text(scale_ - std::min(scale_, digitCount()), '0');
  chargeWork(4 * large_.size());
  text += Piece(isSmall() ? std::abs(small_) : large_.back()).view();
  for (size_t index = large_.size(); index > 1; --index)
    text += Piece(kBase + large_[index - 2]).view().substr(1);
  if (scale_)
    text.insert(text.size() - scale_, 1, '.');
  return text.insert(0, isNegative(), '-');
}

Decimal Decimal::withScale(size_t scale) const {
  if (scale == scale_)
    return *this;
  const size_t shift = scale > scale_ ? scale - scale_ : scale_ - scale;
  const uint32_t factor = kPowersOfTen[shift % kWordDigits];
  if (isZero() || (isSmall() && shift < kWordDigits))
    return {scale > scale_ ? static_cast<__int128>(small_) * factor : small_ / factor, scale};
  Words digits = words();
  if (scale > scale_)
    return {multiplySmall(digits, factor, shift / kWordDigits), scale, isNegative()};
  digits.erase(digits.begin(), digits.begin() + static_cast<ptrdiff_t>(std::min(digits.size(), shift / kWordDigits)));
  divideSmall(digits, factor);
  return {std::move(digits), scale, isNegative()};
}

Decimal Decimal::operator-() const {
  Decimal negated = *this;
  negated.small_ = -small_;
  return negated;
}

Decimal operator+(const Decimal &left, const Decimal &right) {
  if (left.scale_ != right.scale_)
    return left.scale_ < right.scale_ ? left.withScale(right.scale_) + right : left + right.withScale(left.scale_);
  if (left.isSmall() && right.isSmall())
    return {left.small_ + right.small_, left.scale_};
  Words sum = left.words(), term = right.words();
  const bool leftIsLarger = compareWords(sum, term) >= 0;
  if (!leftIsLarger)
    sum.swap(term);
  sum.push_back(0);
  (left.isNegative() == right.isNegative() ? addMultiple : subtractMultiple)(sum, term, 1);
  return {std::move(sum), left.scale_, (leftIsLarger ? left : right).isNegative()};
}

Decimal operator*(const Decimal &left, const Decimal &right) {
  constexpr size_t kLargestScale = std::min<uint64_t>(uint64_t{1} << 48, SIZE_MAX / 4);
  const size_t scale = left.scale_ + right.scale_;
  if (scale > kLargestScale)
    Meter::exceed(Limit::Memory);
  if (left.isSmall() && right.isSmall())
    return {static_cast<__int128>(left.small_) * right.small_, scale};
  if (left.large_.size() > right.large_.size())
    return right * left;
  const Words factors = left.words();
  Words product(factors.size() + right.large_.size());
  for (size_t place = 0; place < factors.size(); ++place)
    addMultiple(std::span(product).subspan(place), right.large_, factors[place]);
  return {std::move(product), scale, left.isNegative() != right.isNegative()};
}

Decimal Decimal::divide(const Decimal &divisor, size_t scale) const {
  const Decimal dividend = withScale(scale + divisor.scale_);
  if (dividend.isSmall() && divisor.isSmall())
    return {dividend.small_ / divisor.small_, scale};
  return {divideWords(dividend.words(), divisor.words()), scale, isNegative() != divisor.isNegative()};
}

Decimal Decimal::power(uint64_t exponent) const {
  if (exponent <= 1)
    return exponent ? *this : 1;
  const Decimal half = power(exponent / 2);
  return exponent % 2 ? half * half * *this : half * half;
}

// Newton's method on whole numbers, from above.
Decimal Decimal::squareRoot(size_t scale) const {
  const Decimal square(withScale(2 * scale).words(), 0, false);
  if (square.isZero())
    return square.withScale(scale);
  // The root of the upper half of the digits is a close guess.
  const size_t dropped = square.digitCount() / 4;
  Decimal root = dropped ? Decimal(square.words(), 2 * dropped, false).squareRoot(0) + 1 : Decimal(100);
  root = Decimal(root.withScale(dropped).words(), 0, false);
  for (Decimal next; (next = (root + square.divide(root)).divide(2)) < root;)
    root = std::move(next);
  return {root.words(), scale, false};
}

int Decimal::compare(const Decimal &other) const {
  const int64_t difference =
      isSmall() && other.isSmall() && scale_ == other.scale_ ? small_ - other.small_ : (*this - other).small_;
  return (difference > 0) - (difference < 0);
}

} // namespace vshvm
