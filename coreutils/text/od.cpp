#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "coreutils/text/control_names.h"
#include "coreutils/text/dump_input.h"
#include "text/escapes.h"
#include "text/format/format.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace vshvm {
namespace {

struct FieldType {
  char letter; // One of acdfoux.
  size_t size;
  bool showsText = false;

  size_t width() const {
    constexpr size_t kOctal[] = {3, 6, 11, 22}, kSigned[] = {4, 6, 11, 20}, kUnsigned[] = {3, 5, 10, 20};
    switch (const int rank = std::countr_zero(size); letter) {
    case 'o': return kOctal[rank];
    case 'd': return kSigned[rank];
    case 'u': return kUnsigned[rank];
    case 'x': return 2 * size;
    case 'f': return size == 4 ? 15 : size == 8 ? 24 : 29;
    default: return 3;
    }
  }
};

struct OdOptions {
  Vector<FieldType> types;
  char radix = 'o';
  uint64_t skipped = 0, limit = UINT64_MAX;
  std::optional<uint64_t> width, shortestString, label;
  bool showsRepeats = false, isBigEndian = false, isTraditional = false;
  bool hasNewOption = false; // Then no operand is an offset.
};

void addTypes(Process &proc, OdOptions &options, std::string_view text) {
  options.hasNewOption = true;
  for (std::string_view rest = text; !rest.empty();) {
    FieldType type{rest[0], 1};
    if (!contains("acdfoux", type.letter))
      proc.die(1, "invalid character '", type.letter, "' in type string ", quoted(proc, text));
    rest.remove_prefix(1);
    if (!contains("ac", type.letter)) {
      const bool isFloat = type.letter == 'f';
      const size_t named = rest.empty() ? kNotFound : std::string_view(isFloat ? "  FDL" : "CSIL").find(rest[0]);
      const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
      type.size = named != kNotFound ? size_t{1} << named : !digits.empty() ? parseSize(digits).value : isFloat ? 8 : 4;
      rest.remove_prefix(named != kNotFound ? 1 : digits.size());
      if (!std::has_single_bit(type.size) || type.size > (isFloat ? 16 : 8) || (isFloat && type.size < 4))
        proc.die(1, "invalid type string ", quoted(proc, text), ";\nthis system doesn't provide a ", type.size,
                 "-byte ", isFloat ? "floating point" : "integral", " type");
    }
    type.showsText = rest.starts_with('z');
    rest.remove_prefix(type.showsText);
    options.types.push_back(type);
  }
}

template <char kLetter, size_t kSize> void addType(Process &, OdOptions &options, std::string_view) {
  options.types.push_back({kLetter, kSize});
}

void setRadix(Process &proc, OdOptions &options, std::string_view text) {
  if (text.empty() || !contains("doxn", text[0]))
    proc.die(1, "invalid output address radix '", text.substr(0, 1), "'; it must be one character from [doxn]");
  options.radix = text[0];
  options.hasNewOption = true;
}

template <auto kMember, char kLetter, uint64_t kDefault = 0>
void setSize(Process &proc, OdOptions &options, std::string_view text) {
  options.hasNewOption = true;
  options.*kMember =
      text.data() ? sizeOrDie(proc, parseSize(text, kSizeSuffixes, 0), concat('-', kLetter), text) : kDefault;
}

void setEndian(Process &proc, OdOptions &options, std::string_view word) {
  options.isBigEndian = choose<bool>(proc, "--endian", word, {{"little", false}, {"big", true}});
}

constexpr Option kOptions[] = {
    handler<setRadix>('A', "address-radix", "RADIX", "write offsets in d, o or x; n for none"),
    handler<setEndian>(0, "endian", "ORDER", "little or big"),
    handler<setSize<&OdOptions::skipped, 'j'>>('j', "skip-bytes", "BYTES", "start that far in"),
    handler<setSize<&OdOptions::limit, 'N'>>('N', "read-bytes", "BYTES", "stop after that many"),
    handler<setSize<&OdOptions::shortestString, 'S'>>('S', "", "BYTES",
                                                      "write only NUL-terminated strings at least that long"),
    handler<setSize<&OdOptions::shortestString, 'S', 3>>(0, "strings", "[BYTES]", "the same, by default 3"),
    handler<addTypes>('t', "format", "TYPE", "a, c, or d, f, o, u or x with a size; then z adds the text"),
    flag<&OdOptions::isTraditional>(0, "traditional", "take [FILE] [[+]OFFSET [[+]LABEL]] as the operands"),
    flag<&OdOptions::showsRepeats>('v', "output-duplicates", "do not write * for repeated lines"),
    handler<setSize<&OdOptions::width, 'w', 32>>('w', "width", "[BYTES]", "how many bytes a line"),
    handler<addType<'a', 1>>('a', "", "", "the same as -t a"),
    handler<addType<'o', 1>>('b', "", "", "the same as -t o1"),
    handler<addType<'c', 1>>('c', "", "", "the same as -t c"),
    handler<addType<'u', 2>>('d', "", "", "the same as -t u2"),
    handler<addType<'f', 4>>('f', "", "", "the same as -t fF"),
    handler<addType<'d', 4>>('i', "", "", "the same as -t dI"),
    handler<addType<'d', 8>>('l', "", "", "the same as -t dL"),
    handler<addType<'o', 2>>('o', "", "", "the same as -t o2"),
    handler<addType<'d', 2>>('s', "", "", "the same as -t d2"),
    handler<addType<'x', 2>>('x', "", "", "the same as -t x2"),
    handler<addType<'x', 2>>('h', "", "", ""),
};

// Both write backwards from `end`.
void putDigits(char *end, uint64_t value, unsigned bits, size_t count) {
  for (; count > 0; --count, value >>= bits)
    *--end = "0123456789abcdef"[value & ((1U << bits) - 1)];
}
void putText(char *end, const Piece &text) { copyBytes(end - text.view().size(), text.view()); }

// With as few digits as read back the same.
template <class Float> void putFloat(char *end, const unsigned char *bytes) {
  Float value = 0;
  std::memcpy(&value, bytes, sizeof value);
  String text;
  Conversion conversion{
      .precision = std::fabs(value) < std::numeric_limits<Float>::min() ? 1 : std::numeric_limits<Float>::digits10,
      .letter = 'g'};
  for (;; ++conversion.precision) {
    chargeWork(64);
    std::conditional_t<sizeof(Float) <= sizeof(double), double, Float> wide = value;
    text.clear();
    appendFloat(text, conversion, wide);
    parseFloatPrefix(text, wide);
    if (static_cast<Float>(wide) == value || conversion.precision >= std::numeric_limits<Float>::max_digits10)
      return putText(end, std::string_view(text).substr(0, 29));
  }
}

void putCharacter(char *end, unsigned char byte, bool usesNames) {
  const char c = static_cast<char>(usesNames ? byte & 0x7F : byte);
  if (usesNames && (c == ' ' || !isPrintable(c))) {
    putText(end, c == ' ' ? "sp" : c == '\n' ? "nl" : controlName(c));
  } else if (isPrintable(c)) {
    end[-1] = c;
  } else if (c == 0 || letterForControl(c)) {
    end[-2] = '\\';
    end[-1] = c ? letterForControl(c) : '0';
  } else {
    putDigits(end, byte, 3, 3);
  }
}

class Dumper {
public:
  Dumper(Process &proc, const OdOptions &options) : proc_(proc), out_(proc.out()), options_(options) {
    size_t largest = 1;
    for (const FieldType &type : options.types)
      largest = std::max(largest, type.size);
    blockSize_ = options.width.value_or(16);
    if (blockSize_ == 0 || blockSize_ % largest != 0) {
      proc.warn("warning: invalid width ", blockSize_, "; using ", largest, " instead");
      blockSize_ = largest;
    }
    requireMemory(blockSize_);
    for (const FieldType &type : options.types)
      lineWidth_ = std::max(lineWidth_, (type.width() + 1) * (blockSize_ / type.size));
  }

  void dump(DumpInput &input) {
    uint64_t offset = options_.skipped;
    String previous;
    bool isRepeating = false;
    for (std::string_view block; !out_.error() && !(block = input.read(blockSize_)).empty(); offset += block.size()) {
      const bool repeats = !options_.showsRepeats && block == previous;
      if (!std::exchange(isRepeating, repeats) && repeats)
        out_.write("*\n");
      if (repeats)
        continue;
      previous = block;
      for (const FieldType &type : options_.types) {
        if (&type == options_.types.data())
          writeOffset(offset);
        else
          out_.fill(' ', offsetWidth());
        writeFields(type, block);
      }
    }
    writeOffset(offset);
    out_.fill('\n', options_.radix != 'n' || options_.label);
  }

  void dumpStrings(DumpInput &input) {
    String text;
    size_t length = 0;
    std::string_view byte;
    for (uint64_t offset = options_.skipped; !(byte = input.read(1)).empty(); ++offset) {
      proc_.work();
      if (isPrintable(byte[0])) {
        text += byte;
        ++length;
        continue;
      }
      if (byte[0] == 0 && length >= *options_.shortestString) {
        writeOffset(offset - length);
        out_.print(options_.radix == 'n' ? "" : " ", text, '\n');
      }
      text.clear();
      length = 0;
    }
  }

private:
  size_t offsetWidth() const { return options_.radix == 'n' && !options_.label ? 0 : options_.radix == 'x' ? 6 : 7; }

  void writeOffset(uint64_t offset) {
    if (options_.radix != 'n')
      writeAddress(offset);
    if (!options_.label)
      return;
    out_.write(options_.radix == 'n' ? "(" : " (");
    // With no radix, GNU od shows the offset in the label's place.
    writeAddress(options_.radix == 'n' ? offset : offset - options_.skipped + *options_.label);
    out_.put(')');
  }

  void writeAddress(uint64_t offset) {
    if (options_.radix == 'd')
      return writeRightAligned(out_, offset, offsetWidth(), '0');
    const unsigned bits = options_.radix == 'x' ? 4 : 3;
    const size_t count = std::max<size_t>(offsetWidth(), (std::bit_width(offset) + bits - 1) / bits);
    char *end = out_.reserve(count) + count;
    putDigits(end, offset, bits, count);
    out_.commit(end);
  }

  void putField(char *end, const FieldType &type, size_t width, std::string_view source) const {
    unsigned char bytes[16] = {};
    if (type.size == 1)
      bytes[0] = source[0];
    else
      std::copy(source.begin(), source.end(), bytes);
    if (options_.isBigEndian)
      std::reverse(bytes, bytes + type.size);
    uint64_t value = 0;
    for (size_t i = std::min(type.size, sizeof value); i-- > 0;)
      value = value << 8 | bytes[i];
    switch (type.letter) {
    case 'o': return putDigits(end, value, 3, width);
    case 'x': return putDigits(end, value, 4, width);
    case 'u': return putText(end, value);
    case 'd': return putText(end, static_cast<int64_t>(value << (64 - 8 * type.size)) >> (64 - 8 * type.size));
    case 'f':
      return (type.size == 4 ? putFloat<float> : type.size == 8 ? putFloat<double> : putFloat<long double>)(end, bytes);
    default: return putCharacter(end, bytes[0], type.letter == 'a');
    }
  }

  // The spare columns are spread so that the fields of every type line up.
  void writeFields(const FieldType &type, std::string_view block) {
    proc_.work(block.size());
    const size_t fields = blockSize_ / type.size, width = type.width(), spare = lineWidth_ - width * fields;
    char *const start = out_.reserve(lineWidth_ + block.size() + 5);
    std::memset(start, ' ', lineWidth_);
    char *end = start;
    for (size_t i = 1, offset = 0; offset < block.size(); ++i, offset += type.size) {
      end = start + i * width + (spare == fields ? i : spare - spare * (fields - i) / fields);
      putField(end, type, width, block.substr(offset, type.size));
    }
    if (type.showsText) {
      end = std::transform(block.begin(), block.end(), copyBytes(start + lineWidth_, "  >"),
                           [](char c) { return isPrintable(c) ? c : '.'; });
      *end++ = '<';
    }
    *end++ = '\n';
    out_.commit(end);
  }

  Process &proc_;
  Writer &out_;
  const OdOptions &options_;
  size_t blockSize_ = 0, lineWidth_ = 0;
};

// An old way to skip: od [FILE] [+]OCTAL. With --traditional, what to call that offset may follow.
Args takeOldOffsets(OdOptions &options, Args operands) {
  const auto takeLast = [&]() -> std::optional<uint64_t> {
    const std::string_view text = operands.back().substr(operands.back().starts_with('+'));
    const ParsedSize offset = parseSize(text, "b", text.starts_with("0x") || text.starts_with("0X") ? 0 : 8);
    if (!offset.isValid() || !isDigit(text[0]))
      return std::nullopt;
    operands = operands.first(operands.size() - 1);
    return offset.value;
  };
  const Args all = operands;
  if (all.empty() || all.size() > (options.isTraditional ? 3 : 2) ||
      (!options.isTraditional && (options.hasNewOption || (all.size() == 1 && !all[0].starts_with('+')))))
    return all;
  const std::optional<uint64_t> last = takeLast(),
                                before = last && options.isTraditional && !operands.empty() ? takeLast() : std::nullopt;
  if (!last || operands.size() > 1)
    return all;
  options.skipped = before.value_or(*last);
  options.label = before ? last : std::nullopt;
  return operands;
}

int runOd(Process &proc, OdOptions &options, Args paths) {
  if (options.shortestString && !options.types.empty())
    return proc.warn("no type may be specified when dumping strings");
  if (options.types.empty())
    options.types.push_back({'o', 2});
  paths = takeOldOffsets(options, paths);
  if (options.isTraditional && paths.size() > 1)
    return usageError(proc, "extra operand ", quoted(proc, paths[1]), '\n', proc.name,
                      ": compatibility mode supports at most one file");
  DumpInput input(proc, paths, true);
  const uint64_t skipped = input.skip(options.skipped);
  if (!input.hasOpenedAny())
    return 1;
  if (skipped < options.skipped)
    return proc.warn("cannot skip past end of combined input");
  input.limitTo(options.limit);
  Dumper dumper(proc, options);
  if (options.shortestString)
    dumper.dumpStrings(input);
  else
    dumper.dump(input);
  return input.status();
}

} // namespace

extern constexpr Command odCommand =
    makeCommand<runOd>({.name = "od",
                        .usage = "[OPTION]... [FILE]...",
                        .summary = "Write bytes as numbers or characters, by default as octal words.",
                        .options = kOptions});

} // namespace vshvm
