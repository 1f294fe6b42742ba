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

Decimal::Decimal(Words words, size_t scale, bool isNegative) : words_(std::move(words)), scale_(scale) {
  trimTop(words_);
  isNegative_ = isNegative && !words_.empty();
  requireMemory(scale / kWordDigits); // Aligning anything with it would need as much.
}

Decimal::Decimal(int64_t value) : isNegative_(value < 0) {
  for (uint64_t size = value < 0 ? -static_cast<uint64_t>(value) : value; size; size /= kBase)
    words_.push_back(size % kBase);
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
  return isZero() ? 0 : (words_.size() - 1) * kWordDigits + Piece(words_.back()).view().size();
}

std::optional<int64_t> Decimal::toInteger() const {
  if (scale_)
    return withScale(0).toInteger();
  int64_t value = 0;
  for (size_t index = words_.size(); index--;)
    if (__builtin_mul_overflow(value, kBase, &value) || __builtin_add_overflow(value, words_[index], &value))
      return {};
  return isNegative_ ? -value : value;
}

String Decimal::toString() const {
  if (isZero())
    return "0";
  String text(scale_ - std::min(scale_, digitCount()), '0');
  chargeWork(4 * words_.size());
  text += Piece(words_.back()).view();
  for (size_t index = words_.size() - 1; index--;)
    text += Piece(kBase + words_[index]).view().substr(1);
  if (scale_)
    text.insert(text.size() - scale_, 1, '.');
  return text.insert(0, isNegative_, '-');
}

Decimal Decimal::withScale(size_t scale) const {
  if (scale == scale_ || isZero())
    return {words_, scale, isNegative_};
  if (scale > scale_)
    return {multiplySmall(words_, kPowersOfTen[(scale - scale_) % kWordDigits], (scale - scale_) / kWordDigits), scale,
            isNegative_};
  Words kept(words_.data() + std::min(words_.size(), (scale_ - scale) / kWordDigits), words_.data() + words_.size());
  divideSmall(kept, kPowersOfTen[(scale_ - scale) % kWordDigits]);
  return {std::move(kept), scale, isNegative_};
}

Decimal Decimal::operator-() const { return {words_, scale_, !isNegative_}; }

Decimal operator+(const Decimal &left, const Decimal &right) {
  if (left.scale_ != right.scale_)
    return left.scale_ < right.scale_ ? left.withScale(right.scale_) + right : left + right.withScale(left.scale_);
  const bool leftIsLarger = compareWords(left.words_, right.words_) >= 0;
  const Decimal &larger = leftIsLarger ? left : right, &smaller = leftIsLarger ? right : left;
  Words sum(larger.words_.size() + 1);
  std::copy(larger.words_.begin(), larger.words_.end(), sum.begin());
  (left.isNegative_ == right.isNegative_ ? addMultiple : subtractMultiple)(sum, smaller.words_, 1);
  return {std::move(sum), left.scale_, larger.isNegative_};
}

Decimal operator*(const Decimal &left, const Decimal &right) {
  if (left.words_.size() > right.words_.size())
    return right * left;
  Words product(left.words_.size() + right.words_.size());
  for (size_t place = 0; place < left.words_.size(); ++place)
    addMultiple(std::span(product).subspan(place), right.words_, left.words_[place]);
  return {std::move(product), left.scale_ + right.scale_, left.isNegative_ != right.isNegative_};
}

Decimal Decimal::divide(const Decimal &divisor, size_t scale) const {
  return {divideWords(withScale(scale + divisor.scale_).words_, divisor.words_), scale,
          isNegative_ != divisor.isNegative_};
}

Decimal Decimal::power(uint64_t exponent) const {
  if (exponent <= 1)
    return exponent ? *this : 1;
  const Decimal half = power(exponent / 2);
  return exponent % 2 ? half * half * *this : half * half;
}

// Newton's method on whole numbers, from above.
Decimal Decimal::squareRoot(size_t scale) const {
  const Decimal square(withScale(2 * scale).words_, 0, false);
  if (square.isZero())
    return square.withScale(scale);
  // The root of the upper half of the digits is a close guess.
  const size_t dropped = square.digitCount() / 4;
  Decimal root = dropped ? Decimal(square.words_, 2 * dropped, false).squareRoot(0) + 1 : Decimal(100);
  root = Decimal(root.withScale(dropped).words_, 0, false);
  for (Decimal next; (next = (root + square.divide(root)).divide(2)) < root;)
    root = std::move(next);
  return {std::move(root.words_), scale, false};
}

int Decimal::compare(const Decimal &other) const {
  if (isNegative_ != other.isNegative_)
    return isNegative_ ? -1 : 1;
  if (scale_ != other.scale_)
    return scale_ < other.scale_ ? withScale(other.scale_).compare(other) : compare(other.withScale(scale_));
  return isNegative_ ? compareWords(other.words_, words_) : compareWords(words_, other.words_);
}

} // namespace vshvm
