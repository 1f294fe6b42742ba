#include "coreutils/common/arguments.h"
#include "coreutils/common/whole_lines.h"
#include "coreutils/math/decimal.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace vshvm {
namespace {

// The algorithms below run on machine words where the number fits, and on Decimal where it does not.
template <class Number> struct Modulus {
  Number number;

  Number residueOf(int value) const { return value; }
  Number multiply(const Number &a, const Number &b) const { return (a * b).remainder(number); }
};

// For an odd word, residues are in Montgomery's form, which needs no division.
template <> struct Modulus<uint64_t> {
  uint64_t number, inverse = inverseOf(number), one = -number % number;

  static constexpr uint64_t inverseOf(uint64_t odd) {
    uint64_t inverse = odd;
    while (inverse * odd != 1)
      inverse *= 2 - inverse * odd;
    return inverse;
  }
  uint64_t residueOf(int value) const {
    return value == 1 ? one : static_cast<unsigned __int128>(one) * value % number;
  }
  uint64_t multiply(uint64_t a, uint64_t b) const {
    const auto product = static_cast<unsigned __int128>(a) * b;
    const uint64_t high = product >> 64,
                   excess = static_cast<unsigned __int128>(static_cast<uint64_t>(product) * inverse) * number >> 64;
    return high - excess + (high < excess ? number : 0);
  }
};

uint64_t quotient(uint64_t a, uint64_t b) { return a / b; }
Decimal quotient(const Decimal &a, const Decimal &b) { return a.divide(b); }
bool isOdd(uint64_t number) { return number & 1; }
bool isOdd(const Decimal &number) { return !number.remainder(2).isZero(); }
uint64_t commonDivisor(uint64_t a, uint64_t b) { return std::gcd(a, b); }
Decimal commonDivisor(Decimal a, Decimal b) {
  while (!b.isZero())
    a = std::exchange(b, a.remainder(b));
  return a;
}

// The least composite that passes the test below for 2, 7 and 61.
constexpr int64_t kSureAfterThree = 4759123141;

// Miller and Rabin's test. These bases leave no doubt below 3 * 10^24.
template <class Number> bool isPrime(const Number &number) {
  const Modulus<Number> modulus{number};
  const Number one = modulus.residueOf(1), last = number - one;
  Number odd = number - 1;
  size_t twos = 0;
  for (; !isOdd(odd); odd = quotient(odd, 2))
    ++twos;
  for (const int witness : {2, 7, 61, 3, 5, 11, 13, 17, 19, 23, 29, 31, 37, 41}) {
    if (witness == 3 && number < Number(kSureAfterThree))
      break;
    chargeWork(256);
    Number power = one;
    for (Number base = modulus.residueOf(witness), exponent = odd; !(exponent == 0);
         exponent = quotient(exponent, 2), base = modulus.multiply(base, base))
      if (isOdd(exponent))
        power = modulus.multiply(power, base);
    if (power == one)
      continue;
    for (size_t round = 1; round < twos && !(power == last); ++round)
      power = modulus.multiply(power, power);
    if (!(power == last))
      return false;
  }
  return true;
}

// Pollard's rho with Brent's cycle search. One gcd serves a batch of steps, until a batch overshoots.
template <class Number> Number findDivisor(const Number &number) {
  const Modulus<Number> modulus{number};
  for (int increment = 1, batch = number < Number(int64_t{1} << 40) ? 32 : 128;;
       ++increment, batch = std::max(batch / 8, 1)) {
    Number runner = 2, anchor = runner, product = 1, divisor = 1;
    for (uint64_t step = 1; divisor == 1; ++step) {
      runner = modulus.multiply(runner, runner) + increment;
      product = modulus.multiply(product, runner < anchor ? anchor - runner : runner - anchor);
      if ((step & (batch - 1)) == 0) {
        chargeWork(8 * static_cast<size_t>(batch));
        divisor = commonDivisor(product, number);
      }
      if ((step & (step - 1)) == 0)
        anchor = runner;
    }
    if (!(divisor == number))
      return divisor;
  }
}

constexpr uint64_t kTrialLimit = 2012;

// A word is a multiple of an odd prime just when multiplying it by the prime's inverse gives a small result.
struct TrialPrime {
  uint64_t prime, inverse, largestQuotient;
};

constexpr auto kTrialPrimes = [] {
  std::array<TrialPrime, 304> table{}; // The odd primes below kTrialLimit.
  size_t count = 0;
  for (uint64_t odd = 3; odd < kTrialLimit; odd += 2) {
    if (std::any_of(table.begin(), table.begin() + count,
                    [&](const TrialPrime &known) { return odd % known.prime == 0; }))
      continue;
    table[count++] = {odd, Modulus<uint64_t>::inverseOf(odd), UINT64_MAX / odd};
  }
  return table;
}();

bool divideOut(uint64_t &number, const TrialPrime &trial) {
  return number * trial.inverse <= trial.largestQuotient && (number *= trial.inverse);
}
bool divideOut(Decimal &number, const TrialPrime &trial) {
  const Decimal prime = static_cast<int64_t>(trial.prime);
  return number.remainder(prime).isZero() && !(number = number.divide(prime)).isZero();
}

template <class Number> Vector<Number> factorsOf(Number number) {
  Vector<Number> primes;
  primes.reserve(16);
  for (; Number(1) < number && !isOdd(number); number = quotient(number, 2))
    primes.push_back(2);
  // Whether to stop is asked once in eight primes, as that costs as much as the trial.
  for (size_t first = 0;
       first < kTrialPrimes.size() && !(number < Number(kTrialPrimes[first].prime * kTrialPrimes[first].prime));
       first += 8)
    for (const TrialPrime &trial : std::span(kTrialPrimes).subspan(first, 8))
      while (divideOut(number, trial))
        primes.push_back(trial.prime);
  for (Vector<Number> pending(Number(1) < number, number); !pending.empty();) {
    const Number next = pending.back();
    pending.pop_back();
    if (next < Number(kTrialLimit * kTrialLimit) || isPrime(next)) {
      primes.push_back(next);
    } else {
      const Number divisor = findDivisor(next);
      pending.insert(pending.end(), {divisor, quotient(next, divisor)});
    }
  }
  std::sort(primes.begin(), primes.end());
  return primes;
}

int printFactors(Process &proc, std::string_view word) {
  std::string_view digits = word.substr(std::min(word.find_first_not_of(' '), word.size()));
  digits.remove_prefix(digits.starts_with('+'));
  if (digits.empty() || !isAllDigits(digits))
    return proc.warn(quoted(proc, word), " is not a valid positive integer");
  proc.work(kTrialPrimes.size());
  Writer &out = proc.out();
  keepNextLineWhole(out, digits);
  if (const std::optional<int64_t> small = parseInteger(digits)) {
    out.print(*small, ':');
    for (const uint64_t prime : factorsOf<uint64_t>(*small))
      out.print(' ', prime);
  } else {
    const Decimal large = Decimal::parse(digits);
    out.print(large.toString(), ':');
    for (const Decimal &prime : factorsOf(large))
      out.print(' ', prime.toString());
  }
  out.put('\n');
  return 0;
}

int runFactor(Process &proc, NoOptions & /*options*/, Args operands) {
  int status = 0;
  for (const std::string_view operand : operands)
    status |= printFactors(proc, operand);
  for (std::string_view line; operands.empty() && proc.in().readLine(line);) {
    while (!(line = trim(line)).empty()) {
      const std::string_view word = line.substr(0, line.find_first_of(" \t"));
      status |= printFactors(proc, word);
      line.remove_prefix(word.size());
    }
  }
  return status;
}

} // namespace

extern constexpr Command factorCommand =
    makeCommand<runFactor>({.name = "factor",
                            .usage = "[NUMBER]...",
                            .summary = "Print the prime factors of each NUMBER, or of those on standard input."});

} // namespace vshvm
