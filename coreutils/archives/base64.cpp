// base64, base32 and basenc.
#include "text/base64.h"

#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

#include <algorithm>
#include <array>
#include <numeric>

namespace vshvm {
namespace {

struct Alphabet;

struct BaseOptions {
  const Alphabet *alphabet = nullptr;
  bool decode = false, ignoreGarbage = false;
  uint64_t width = 76;
};

void setWidth(Process &proc, BaseOptions &options, std::string_view text) {
  options.width = parseCountOrDie(proc, text, "invalid wrap size");
}

struct Alphabet {
  size_t bitsPerDigit, groupDigits, groupBytes;
  char *(*encode)(char *out, std::string_view bytes);
  char *(*decodeGroups)(char *out, std::string_view &text);
  int (*valueOf)(char digit);
};

// An alphabet whose size is a power of two. Where a byte's lowest bit comes first, there are two digits.
template <const std::string_view &kDigits, bool kLowestFirst = false> struct Radix {
  static constexpr size_t kBits = std::bit_width(kDigits.size() - 1), kGroupBits = std::lcm(kBits, 8),
                          kGroupDigits = kGroupBits / kBits, kGroupBytes = kGroupBits / 8;
  static constexpr auto kValues = [] {
    std::array<int8_t, 256> values{};
    values.fill(-1);
    for (size_t value = 0; value < kDigits.size(); ++value)
      values[kDigits[value]] = static_cast<int8_t>(value);
    return values;
  }();

  static constexpr size_t shiftOf(size_t digit) { return kBits * (kLowestFirst ? digit : kGroupDigits - 1 - digit); }
  static int valueOf(char digit) { return kValues[static_cast<uint8_t>(digit)]; }

  [[gnu::always_inline]] static void encodeGroup(char *out, const char *bytes, size_t count) {
    uint64_t group = 0;
#pragma GCC unroll 5
    for (size_t index = 0; index < kGroupBytes; ++index)
      group = group << 8 | (index < count ? static_cast<uint8_t>(bytes[index]) : 0);
#pragma GCC unroll 8
    for (size_t digit = 0; digit < kGroupDigits; ++digit)
      out[digit] = kBits * digit < 8 * count ? kDigits[(group >> shiftOf(digit)) % kDigits.size()] : '=';
  }

  static char *encode(char *out, std::string_view bytes) {
    for (; bytes.size() >= kGroupBytes; bytes.remove_prefix(kGroupBytes), out += kGroupDigits)
      encodeGroup(out, bytes.data(), kGroupBytes);
    if (bytes.empty())
      return out;
    encodeGroup(out, bytes.data(), bytes.size());
    return out + kGroupDigits;
  }

  static char *decodeGroups(char *out, std::string_view &digits) {
    std::string_view text = digits;
    for (; text.size() >= kGroupDigits; text.remove_prefix(kGroupDigits)) {
      int64_t group = 0;
#pragma GCC unroll 8
      for (size_t digit = 0; digit < kGroupDigits; ++digit)
        group |= int64_t{valueOf(text[digit])} << shiftOf(digit);
      if (group < 0)
        break;
#pragma GCC unroll 5
      for (size_t index = 1; index <= kGroupBytes; ++index)
        *out++ = static_cast<char>(group >> (kGroupBits - 8 * index));
    }
    digits = text;
    return out;
  }

  static constexpr Alphabet kAlphabet{kBits, kGroupDigits, kGroupBytes, encode, decodeGroups, valueOf};
};

constexpr std::string_view kUrlDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_",
                           kBase32Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567",
                           kBase32HexDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUV", kHexDigits = "0123456789ABCDEF",
                           kBinaryDigits = "01",
                           kZ85Digits =
                               "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

int z85Value(char digit) { return static_cast<int>(kZ85Digits.find(digit)); }

char *encodeZ85(char *out, std::string_view bytes) {
  for (; bytes.size() >= 4; bytes.remove_prefix(4), out += 5) {
    uint32_t group = 0;
    for (const uint8_t byte : bytes.substr(0, 4))
      group = group << 8 | byte;
    for (size_t digit = 5; digit--; group /= 85)
      out[digit] = kZ85Digits[group % 85];
  }
  return out;
}

char *decodeZ85Groups(char *out, std::string_view &text) {
  for (; text.size() >= 5; text.remove_prefix(5)) {
    uint64_t group = 0;
    for (const char digit : text.substr(0, 5))
      group = z85Value(digit) < 0 ? uint64_t{1} << 32 : group * 85 + z85Value(digit);
    if (group > UINT32_MAX)
      break;
    for (int shift = 24; shift >= 0; shift -= 8)
      *out++ = static_cast<char>(group >> shift);
  }
  return out;
}

// With no bits to a digit, there is no padding and only whole groups mean anything.
constexpr Alphabet kBase64{6, 4, 3, encodeBase64, decodeBase64Groups, base64Value},
    kZ85{0, 5, 4, encodeZ85, decodeZ85Groups, z85Value};

constexpr Option kOptions[] = {
    flag<&BaseOptions::decode>('d', "decode", "decode"),
    flag<&BaseOptions::ignoreGarbage>('i', "ignore-garbage", "when decoding, skip what is not in the alphabet"),
    handler<setWidth>('w', "wrap", "COLUMNS", "the length of a line, 76 by default; 0 for no newlines"),
    // Only basenc has the rest.
    flag<&BaseOptions::alphabet, &kBase64>(0, "base64", "as base64 does"),
    flag<&BaseOptions::alphabet, &Radix<kUrlDigits>::kAlphabet>(0, "base64url", "the same with - and _"),
    flag<&BaseOptions::alphabet, &Radix<kBase32Digits>::kAlphabet>(0, "base32", "as base32 does"),
    flag<&BaseOptions::alphabet, &Radix<kBase32HexDigits>::kAlphabet>(0, "base32hex", "the same with 0 to V"),
    flag<&BaseOptions::alphabet, &Radix<kHexDigits>::kAlphabet>(0, "base16", "hexadecimal"),
    flag<&BaseOptions::alphabet, &Radix<kBinaryDigits>::kAlphabet>(0, "base2msbf", "bits, the highest first"),
    flag<&BaseOptions::alphabet, &Radix<kBinaryDigits, true>::kAlphabet>(0, "base2lsbf", "bits, the lowest first"),
    flag<&BaseOptions::alphabet, &kZ85>(0, "z85", "ZeroMQ's five digits for each four bytes"),
};
constexpr std::span<const Option> kCommonOptions = std::span(kOptions).first(3);

// False if the input ends inside a group that cannot be padded.
bool encode(Reader &input, Writer &out, const Alphabet &alphabet, uint64_t width) {
  constexpr size_t kGroupsAtOnce = 2048;
  char digits[kGroupsAtOnce * 8];
  uint64_t column = 0;
  while (!input.atEnd()) {
    const size_t groups = std::clamp<size_t>(input.peek().size() / alphabet.groupBytes, 1, kGroupsAtOnce);
    const Chunk bytes = input.read(groups * alphabet.groupBytes);
    if (!alphabet.bitsPerDigit && bytes.size() % alphabet.groupBytes)
      return false;
    std::string_view text = textBetween(digits, alphabet.encode(digits, bytes.view()));
    if (!width) {
      out.write(text);
      continue;
    }
    char *cursor = out.reserve(text.size() + text.size() / width + 1);
    for (; text.size() >= width - column; text.remove_prefix(width - std::exchange(column, 0))) {
      cursor = copyBytes(cursor, text.substr(0, width - column));
      *cursor++ = '\n';
    }
    out.commit(copyBytes(cursor, text));
    column += text.size();
  }
  if (column)
    out.put('\n');
  return true;
}

// One digit at a time, for whatever is not a whole group.
class GroupDecoder {
public:
  GroupDecoder(const Alphabet &alphabet, bool ignoreGarbage) : alphabet_(alphabet), ignoreGarbage_(ignoreGarbage) {}

  bool isBetweenGroups() const { return position_ == 0; }

  bool take(char digit, char *&out) {
    const int value = alphabet_.valueOf(digit);
    if (!alphabet_.bitsPerDigit || alphabet_.groupBytes == 1)
      return value < 0 ? ignoreGarbage_ : takeIntoWholeGroup(digit, out);
    if (value >= 0 && !isPadding_) {
      bits_ = bits_ << alphabet_.bitsPerDigit | value;
      if ((bitCount_ += alphabet_.bitsPerDigit) >= 8)
        *out++ = static_cast<char>(bits_ >> (bitCount_ -= 8));
    } else if (digit == '=' && position_ && bitCount_ < alphabet_.bitsPerDigit) {
      isPadding_ = true;
    } else {
      return ignoreGarbage_ && value < 0 && digit != '=';
    }
    if (++position_ == alphabet_.groupDigits) {
      position_ = bitCount_ = 0;
      isPadding_ = false;
    }
    return true;
  }

private:
  bool takeIntoWholeGroup(char digit, char *&out) {
    group_[position_++] = digit;
    if (position_ < alphabet_.groupDigits)
      return true;
    std::string_view group(group_, std::exchange(position_, 0));
    out = alphabet_.decodeGroups(out, group);
    return group.empty();
  }

  const Alphabet &alphabet_;
  char group_[8] = {};
  bool ignoreGarbage_, isPadding_ = false;
  size_t position_ = 0, bitCount_ = 0;
  uint32_t bits_ = 0;
};

bool decode(Reader &input, Writer &out, const Alphabet &alphabet, bool ignoreGarbage) {
  constexpr size_t kStep = 8192;
  GroupDecoder decoder(alphabet, ignoreGarbage);
  bool isValid = true;
  while (isValid && !input.atEnd()) {
    const std::string_view lines = input.peek().substr(0, kStep);
    char digits[kStep], *end = digits;
    forEachLine(lines, '\n', [&](std::string_view line) { end = copyBytes(end, line); });
    input.consume(lines.size());
    std::string_view text = textBetween(digits, end);
    char *cursor = out.reserve(text.size() + alphabet.groupBytes);
    for (; isValid && !text.empty(); text.remove_prefix(!text.empty())) {
      if (decoder.isBetweenGroups())
        cursor = alphabet.decodeGroups(cursor, text);
      isValid = text.empty() || decoder.take(text[0], cursor);
    }
    out.commit(cursor);
  }
  return isValid && decoder.isBetweenGroups();
}

template <const Alphabet *kUsual> int run(Process &proc, BaseOptions &options, Args operands) {
  const Alphabet *alphabet = options.alphabet ? options.alphabet : kUsual;
  if (!alphabet)
    return usageError(proc, "missing encoding type");
  requireOperands(proc, operands, 0, 1);
  Reader input = openInputOrDie(proc, orStandardInput(operands)[0]);
  if (!options.decode && !encode(input, proc.out(), *alphabet, options.width))
    return proc.warn("invalid input (length must be multiple of 4 characters)");
  if (options.decode && !decode(input, proc.out(), *alphabet, options.ignoreGarbage))
    return proc.warn("invalid input");
  return input.error() ? proc.warn("read error: ", input.error().message()) : 0;
}

} // namespace

extern constexpr Command base64Command = makeCommand<run<&kBase64>>({.name = "base64",
                                                                     .usage = "[OPTION]... [FILE]",
                                                                     .summary = "Encode or decode base64.",
                                                                     .options = kCommonOptions});
extern constexpr Command base32Command =
    makeCommand<run<&Radix<kBase32Digits>::kAlphabet>>({.name = "base32",
                                                        .usage = "[OPTION]... [FILE]",
                                                        .summary = "Encode or decode base32.",
                                                        .options = kCommonOptions});
extern constexpr Command basencCommand = makeCommand<run<nullptr>>({.name = "basenc",
                                                                    .usage = "ENCODING [OPTION]... [FILE]",
                                                                    .summary = "Encode or decode bytes as text.",
                                                                    .options = kOptions});

} // namespace vshvm
