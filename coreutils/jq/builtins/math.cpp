// Natives for numbers, most of them straight from the C library.
#include "coreutils/jq/builtins/builtins.h"

#include "coreutils/jq/number.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

Value notANumber(const Value &value) { return typeError(value, "number required"); }

// The result is a number or a Value.
template <auto kFunction> Value ofInput(NativeCall call) {
  return call.input.isNumber() ? Value(kFunction(call.input.number())) : notANumber(call.input);
}

template <auto kFunction, size_t... kPositions> Value ofArguments(NativeCall call) {
  for (const size_t position : {kPositions...})
    if (const Value &argument = call.argument(static_cast<ptrdiff_t>(position)); !argument.isNumber())
      return notANumber(argument);
  return Value(kFunction(call.argument(kPositions).number()...));
}

template <double (*kFunction)(double)> constexpr NativeFunction kUnary = ofInput<kFunction>;
template <double (*kFunction)(double, double)> constexpr NativeFunction kBinary = ofArguments<kFunction, 0, 1>;
constexpr double (*kFusedMultiplyAdd)(double, double, double) = fma;

template <int... kClasses> Value isOfClass(NativeCall call) {
  return Value(call.input.isNumber() && ((std::fpclassify(call.input.number()) == kClasses) || ...));
}

int toInt(double number) { return static_cast<int>(std::clamp<int64_t>(toInteger(number), INT32_MIN, INT32_MAX)); }
double scale(double number, double power) { return std::ldexp(number, toInt(power)); }

// The library takes a step for each order, and cannot be interrupted.
template <double (*kFunction)(int, double)> double bessel(double order, double number) {
  constexpr double kHighestOrder = 1e6;
  if (!(std::fabs(order) <= kHighestOrder))
    return std::nan("");
  chargeWork(static_cast<size_t>(std::fabs(order)));
  return kFunction(toInt(order), number);
}

Value splitExponent(double number) {
  int exponent = 0;
  const double mantissa = std::frexp(number, &exponent);
  return Value::arrayOf(mantissa, exponent);
}

Value splitFraction(double number) {
  double whole = 0;
  const double fraction = std::modf(number, &whole);
  return Value::arrayOf(fraction, whole);
}

Value logGammaWithSign(double number) {
  int sign = 0;
  const double logarithm = lgamma_r(number, &sign);
  return Value::arrayOf(logarithm, sign);
}

// lgamma() itself writes to a global.
double logGamma(double number) { return logGammaWithSign(number)[0].number(); }

Value negate(NativeCall call) {
  return call.input.isNumber() ? negateNumber(call.input) : typeError(call.input, "cannot be negated");
}

// clang-format off
constexpr Native kNatives[] = {
    {"_negate", 0, negate},
    {"abs", 0, [](NativeCall call) { return compare(call.input, Value(0)) < 0 ? negate(call) : call.input; }},
    {"infinite", 0, [](NativeCall) { return Value(HUGE_VAL); }},
    {"nan", 0, [](NativeCall) { return Value(std::nan("")); }},
    {"isinfinite", 0, isOfClass<FP_INFINITE>}, {"isnan", 0, isOfClass<FP_NAN>}, {"isnormal", 0, isOfClass<FP_NORMAL>},
    {"isfinite", 0, isOfClass<FP_NORMAL, FP_SUBNORMAL, FP_ZERO, FP_NAN>},
    {"floor", 0, kUnary<floor>}, {"ceil", 0, kUnary<ceil>}, {"round", 0, kUnary<round>}, {"trunc", 0, kUnary<trunc>},
    {"rint", 0, kUnary<rint>}, {"nearbyint", 0, kUnary<nearbyint>}, {"fabs", 0, kUnary<fabs>},
    {"sqrt", 0, kUnary<sqrt>}, {"cbrt", 0, kUnary<cbrt>}, {"pow", 2, kBinary<pow>}, {"hypot", 2, kBinary<hypot>},
    {"exp", 0, kUnary<exp>}, {"exp2", 0, kUnary<exp2>}, {"exp10", 0, kUnary<exp10>}, {"expm1", 0, kUnary<expm1>},
    {"log", 0, kUnary<log>}, {"log2", 0, kUnary<log2>}, {"log10", 0, kUnary<log10>}, {"log1p", 0, kUnary<log1p>},
    {"sin", 0, kUnary<sin>}, {"cos", 0, kUnary<cos>}, {"tan", 0, kUnary<tan>}, {"atan2", 2, kBinary<atan2>},
    {"asin", 0, kUnary<asin>}, {"acos", 0, kUnary<acos>}, {"atan", 0, kUnary<atan>},
    {"sinh", 0, kUnary<sinh>}, {"cosh", 0, kUnary<cosh>}, {"tanh", 0, kUnary<tanh>},
    {"asinh", 0, kUnary<asinh>}, {"acosh", 0, kUnary<acosh>}, {"atanh", 0, kUnary<atanh>},
    {"erf", 0, kUnary<erf>}, {"erfc", 0, kUnary<erfc>}, {"tgamma", 0, kUnary<tgamma>},
    {"gamma", 0, kUnary<logGamma>}, {"lgamma", 0, kUnary<logGamma>}, {"lgamma_r", 0, ofInput<logGammaWithSign>},
    {"j0", 0, kUnary<j0>}, {"j1", 0, kUnary<j1>}, {"jn", 2, kBinary<bessel<jn>>},
    {"y0", 0, kUnary<y0>}, {"y1", 0, kUnary<y1>}, {"yn", 2, kBinary<bessel<yn>>},
    {"logb", 0, kUnary<logb>}, {"significand", 0, kUnary<significand>},
    {"frexp", 0, ofInput<splitExponent>}, {"modf", 0, ofInput<splitFraction>},
    {"ldexp", 2, kBinary<scale>}, {"scalb", 2, kBinary<scale>}, {"scalbln", 2, kBinary<scale>},
    {"fmod", 2, kBinary<fmod>}, {"remainder", 2, kBinary<remainder>}, {"drem", 2, kBinary<remainder>},
    {"fmin", 2, kBinary<fmin>}, {"fmax", 2, kBinary<fmax>}, {"fdim", 2, kBinary<fdim>},
    {"copysign", 2, kBinary<copysign>}, {"nextafter", 2, kBinary<nextafter>}, {"nexttoward", 2, kBinary<nextafter>},
    {"fma", 3, ofArguments<kFusedMultiplyAdd, 0, 1, 2>},
};
// clang-format on

} // namespace

std::span<const Native> mathNatives() { return kNatives; }

} // namespace vshvm::jq
