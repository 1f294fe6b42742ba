// The functions of `bc -l`. Each works with extra digits, and truncates to `scale`.
#pragma once

#include "coreutils/math/decimal.h"

namespace vshvm::bc {

Decimal sine(const Decimal &x, size_t scale);
Decimal cosine(const Decimal &x, size_t scale);
Decimal arctangent(const Decimal &x, size_t scale);
Decimal logarithm(const Decimal &x, size_t scale);
Decimal exponential(const Decimal &x, size_t scale);
Decimal bessel(const Decimal &order, const Decimal &x, size_t scale);

} // namespace vshvm::bc
