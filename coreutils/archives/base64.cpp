// base64 and base32.
#include "text/base64.h"

#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

#include <algorithm>
#include <array>

namespace vshvm {
namespace {

struct BaseOptions {
  bool decode = false, ignoreGarbage = false;
  uint64_t width = 76;
};

void setWidth(Process &proc, BaseOptions &options, std::string_view text) {
  options.width = parseCountOrDie(proc, text, "invalid wrap size");
}

constexpr Option kOptions[] = {
    flag<&BaseOptions::decode>('d', "decode", "decode"),
    flag<&BaseOptions::ignoreGarbage>('i', "ignore-garbage", "when decoding, skip what is not in the alphabet"),
    handler<setWidth>('w', "wrap", "COLUMNS", "the length of a line, 76 by default; 0 for no newlines"),
};

struct Alphabet {
  size_t bitsPerDigit, groupDigits, groupBytes;
  char *(*encode)(char *out, std::string_view bytes);
  char *(*decodeGroups)(char *out, std::string_view &text);
  int (*valueOf)(char digit);
};

constexpr std::string_view kBase32Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

char *encodeBase32(char *out, std::string_view bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += 5) {
    const size_t count = std::min<size_t>(5, bytes.size() - offset);
    uint64_t group = 0;
#pragma GCC unroll 5
    for (size_t index = 0; index < 5; ++index)
      group = group << 8 | (index < count ? static_cast<uint8_t>(bytes[offset + index]) : 0);
#pragma GCC unroll 8
    for (size_t digit = 0; digit < 8; ++digit)
      *out++ = 5 * digit < 8 * count ? kBase32Digits[(group >> (35 - 5 * digit)) & 31] : '=';
  }
  return out;
}

constexpr auto kBase32Values = [] {
  std::array<int8_t, 256> values{};
  values.fill(-1);
  for (size_t value = 0; value < kBase32Digits.size(); ++value)
    values[kBase32Digits[value]] = static_cast<int8_t>(value);
  return values;
}();

int base32Value(char digit) { return kBase32Values[static_cast<uint8_t>(digit)]; }

char *decodeBase32Groups(char *out, std::string_view &digits) {
  std::string_view text = digits;
  for (; text.size() >= 8; text.remove_prefix(8)) {
    int64_t group = 0;
#pragma GCC unroll 8
    for (size_t digit = 0; digit < 8; ++digit)
      group |= int64_t{base32Value(text[digit])} << (35 - 5 * digit);
    if (group < 0)
      break;
#pragma GCC unroll 5
    for (int shift = 32; shift >= 0; shift -= 8)
      *out++ = static_cast<char>(group >> shift);
  }
  digits = text;
  return out;
}

constexpr Alphabet kBase64{6, 4, 3, encodeBase64, decodeBase64Groups, base64Value},
    kBase32{5, 8, 5, encodeBase32, decodeBase32Groups, base32Value};

void encode(Reader &input, Writer &out, const Alphabet &alphabet, uint64_t width) {
  constexpr size_t kGroupsAtOnce = 2048;
  char digits[kGroupsAtOnce * kBase32.groupDigits];
  uint64_t column = 0;
  while (!input.atEnd()) {
    const size_t groups = std::clamp<size_t>(input.peek().size() / alphabet.groupBytes, 1, kGroupsAtOnce);
    std::string_view text(digits, alphabet.encode(digits, input.read(groups * alphabet.groupBytes).view()));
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
}

// One digit at a time, for whatever is not a whole group.
class GroupDecoder {
public:
  GroupDecoder(const Alphabet &alphabet, bool ignoreGarbage) : alphabet_(alphabet), ignoreGarbage_(ignoreGarbage) {}

  bool isBetweenGroups() const { return position_ == 0; }

  bool take(char digit, char *&out) {
    const int value = alphabet_.valueOf(digit);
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
  const Alphabet &alphabet_;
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
    std::string_view text(digits, end);
    char *cursor = out.reserve(text.size() + 1);
    for (; isValid && !text.empty(); text.remove_prefix(!text.empty())) {
      if (decoder.isBetweenGroups())
        cursor = alphabet.decodeGroups(cursor, text);
      isValid = text.empty() || decoder.take(text[0], cursor);
    }
    out.commit(cursor);
  }
  return isValid && decoder.isBetweenGroups();
}

template <const Alphabet &kAlphabet> int run(Process &proc, BaseOptions &options, Args operands) {
  requireOperands(proc, operands, 0, 1);
  Reader input = openInputOrDie(proc, orStandardInput(operands)[0]);
  if (!options.decode)
    encode(input, proc.out(), kAlphabet, options.width);
  else if (!decode(input, proc.out(), kAlphabet, options.ignoreGarbage))
    return proc.warn("invalid input");
  return input.error() ? proc.warn("read error: ", input.error().message()) : 0;
}

} // namespace

extern constexpr Command base64Command = makeCommand<run<kBase64>>(
    {.name = "base64", .usage = "[OPTION]... [FILE]", .summary = "Encode or decode base64.", .options = kOptions});
extern constexpr Command base32Command = makeCommand<run<kBase32>>(
    {.name = "base32", .usage = "[OPTION]... [FILE]", .summary = "Encode or decode base32.", .options = kOptions});

} // namespace vshvm
