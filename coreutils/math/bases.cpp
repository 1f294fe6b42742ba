#include "coreutils/math/bases.h"

#include <algorithm>

namespace vshvm {

Decimal parseInBase(std::string_view digits, int64_t base, int64_t highestDigit) {
  const auto valueOf = [](char digit) { return isDigit(digit) ? digit - '0' : digit - 'A' + 10; };
  if (digits.size() == 1)
    return valueOf(digits[0]);
  Decimal number;
  for (const char digit : digits)
    if (digit != '.')
      number = number * base + std::min<int64_t>(valueOf(digit), highestDigit);
  const size_t places = contains(digits, '.') ? digits.size() - digits.find('.') - 1 : 0;
  return number.divide(Decimal(base).power(places), places);
}

String formatInBase(const Decimal &number, int64_t base) {
  if (base == 10 || number.isZero())
    return number.toString();
  if (number.isNegative())
    return concat('-', formatInBase(-number, base));
  const size_t width = Piece(base - 1).view().size();
  const auto showDigit = [&](const Decimal &digit) {
    const String decimal = digit.toString();
    return base <= 16 ? concat("0123456789ABCDEF"[digit.toInteger().value_or(0)])
                      : concat(' ', String(width - decimal.size(), '0'), decimal);
  };
  String text;
  Decimal whole = number.withScale(0), fraction = number - whole;
  for (; !whole.isZero(); whole = whole.divide(base)) {
    const String digit = showDigit(whole.remainder(base));
    text.append(digit.rbegin(), digit.rend());
  }
  std::reverse(text.begin(), text.end());
  for (Decimal weight = 1; weight.digitCount() <= number.scale(); weight = weight * base) {
    const Decimal digit = (fraction = fraction * base).withScale(0);
    fraction = fraction - digit;
    text += weight == 1 ? concat('.', trim(showDigit(digit))) : showDigit(digit);
  }
  return text;
}

Decimal raiseToScale(const Decimal &base, int64_t exponent, size_t scale) {
  const Decimal exact = base.power(std::abs(exponent));
  return exponent < 0 ? Decimal(1).divide(exact, scale)
                      : exact.withScale(std::min(exact.scale(), std::max(scale, base.scale())));
}

} // namespace vshvm
