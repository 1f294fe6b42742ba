#include "coreutils/common/sizes.h"
#include "coreutils/text/control_names.h"
#include "coreutils/text/dump_input.h"
#include "text/escapes.h"
#include "text/format/format.h"

#include <llvm/ADT/bit.h>

#include <algorithm>

namespace vshvm {
namespace {

// Literal text and then, unless the letter is 0, a conversion.
struct Part {
  enum class Kind : uint8_t { Plain, Offset, EndOffset, Escaped, Printable, Named };
  String text;
  Conversion conversion;
  Kind kind = Kind::Plain;
  size_t size = 0;
};

// COUNT/SIZE "FORMAT"
struct Unit {
  std::optional<size_t> count;
  Vector<Part> parts;
  size_t size = 0;
  bool isForEnd = false;
};

using Layout = Vector<Unit>; // Each is applied to every block.

struct HexdumpOptions {
  Vector<Layout> layouts;
  uint64_t skipped = 0, limit = UINT64_MAX;
  bool showsRepeats = false;
};

size_t parsePart(Process &proc, std::string_view format, size_t offset, size_t size, Part &part) {
  const size_t start = offset - 1;
  offset = parseConversion(format, offset, part.conversion);
  const std::string_view name = format.substr(offset, format.substr(offset, 1) != "_"                ? 1
                                                      : contains("aA", format.substr(offset + 1, 1)) ? 3
                                                                                                     : 2);
  const char letter = part.conversion.letter = name.empty() ? '\0' : name.back();
  bool isSizeValid = size <= 1;
  if (name.size() == 3 && contains("dox", letter)) {
    part.kind = name[1] == 'a' ? Part::Kind::Offset : Part::Kind::EndOffset;
    isSizeValid = true;
  } else if (name == "c" || name == "_c" || name == "_p" || name == "_u") {
    part.kind = name == "c"     ? Part::Kind::Plain
                : letter == 'c' ? Part::Kind::Escaped
                : letter == 'p' ? Part::Kind::Printable
                                : Part::Kind::Named;
    part.size = 1;
  } else if (name.size() == 1 && contains("diouxXeEfgG", letter)) {
    const bool isFloat = contains("eEfgG", letter);
    part.size = size ? size : isFloat ? 8 : 4;
    isSizeValid = part.size == 4 || part.size == 8 || (!isFloat && part.size <= 2);
  } else if (name == "s") {
    part.size = size ? size : std::max(part.conversion.precision, 0);
    if (isSizeValid = part.size > 0; !isSizeValid)
      proc.die(1, "%s requires a precision or a byte count");
  } else {
    proc.die(1, "bad conversion character %", format.substr(start + 1, offset + name.size() - start - 1));
  }
  if (!isSizeValid)
    proc.die(1, "bad byte count for conversion character ", name);
  return offset + name.size();
}

void parseUnitFormat(Process &proc, std::string_view format, size_t size, Unit &unit) {
  for (size_t offset = 0; offset < format.size();) {
    Part &part = unit.parts.emplace_back();
    for (; offset < format.size() && format[offset] != '%'; ++offset) {
      const bool isEscape = format[offset] == '\\' && offset + 1 < format.size();
      const char c = format[offset += isEscape];
      part.text += isEscape && controlForLetter(c) ? controlForLetter(c) : c;
    }
    if (offset < format.size())
      offset = parsePart(proc, format, offset + 1, size, part);
    if (size > 0 && part.size > 0 && unit.size > 0)
      proc.die(1, "byte count with multiple conversion characters");
    unit.size += part.size;
    unit.isForEnd |= part.kind == Part::Kind::EndOffset;
  }
}

void addLayout(Process &proc, HexdumpOptions &options, std::string_view text) {
  Layout &layout = options.layouts.emplace_back();
  std::string_view rest = text;
  const auto takeCount = [&]() -> std::optional<size_t> {
    const std::string_view digits = (rest = trim(rest)).substr(0, rest.find_first_not_of("0123456789"));
    rest = trim(rest.substr(digits.size()));
    return digits.empty() ? std::nullopt : std::optional(std::min<size_t>(parseSize(digits).value, INT32_MAX));
  };
  while (!trim(rest).empty()) {
    proc.work(16);
    Unit &unit = layout.emplace_back(Unit{takeCount()});
    const bool hasSize = rest.starts_with('/');
    rest.remove_prefix(hasSize);
    const size_t size = hasSize ? takeCount().value_or(0) : 0, end = rest.find('"', 1);
    if (!rest.starts_with('"') || end == kNotFound)
      proc.die(1, "bad format {", text, '}');
    parseUnitFormat(proc, rest.substr(1, end - 1), size, unit);
    rest.remove_prefix(end + 1);
  }
}

template <char kLetter> void addStandardLayout(Process &proc, HexdumpOptions &options, std::string_view) {
  addLayout(proc, options, kLetter == 'C' ? R"("%08.8_Ax\n")" : R"("%07.7_Ax\n")");
  if (kLetter == 'C') {
    addLayout(proc, options, R"("%08.8_ax  " 8/1 "%02x " "  " 8/1 "%02x ")");
    return addLayout(proc, options, R"("  |" 16/1 "%_p" "|\n")");
  }
  constexpr std::string_view kFields[] = {R"(16/1 "%03o ")", R"(16/1 "%3_c ")",   R"(8/2 "  %05u ")",
                                          R"(8/2 " %06o ")", R"(8/2 "   %04x ")", R"(8/2 "%04x ")"};
  addLayout(
      proc, options,
      concat(R"("%07.7_ax " )", kFields[std::min<size_t>(std::string_view("bcdox").find(kLetter), 5)], R"( "\n")"));
}

void addLayoutFile(Process &proc, HexdumpOptions &options, std::string_view path) {
  const Result<Chunk> text = proc.readFile(path);
  if (!text)
    proc.die(1, "can't read ", path, ": ", text.error().message());
  for (const std::string_view line : split(text->view(), '\n'))
    if (!trim(line).starts_with('#'))
      addLayout(proc, options, line);
}

template <uint64_t HexdumpOptions::*kMember>
void setSize(Process &proc, HexdumpOptions &options, std::string_view text) {
  const ParsedSize size = parseSize(text, "kKmMgGtTpPeE", 0);
  if (!size.isValid())
    proc.die(1, "failed to parse ", kMember == &HexdumpOptions::limit ? "length" : "offset", ": '", text,
             "': Invalid argument");
  options.*kMember = size.value;
}

constexpr Option kOptions[] = {
    handler<addStandardLayout<'b'>>('b', "one-byte-octal", "", "write bytes in octal"),
    handler<addStandardLayout<'c'>>('c', "one-byte-char", "", "write characters"),
    handler<addStandardLayout<'C'>>('C', "canonical", "", "write bytes in hexadecimal, with the text beside them"),
    handler<addStandardLayout<'d'>>('d', "two-bytes-decimal", "", "write words in decimal"),
    handler<addStandardLayout<'o'>>('o', "two-bytes-octal", "", "write words in octal"),
    handler<addStandardLayout<'x'>>('x', "two-bytes-hex", "", "write words in hexadecimal"),
    noEffect('L', "color", "[WHEN]", "use colours"),
    handler<addLayout>('e', "format", "FORMAT", "use units of the form COUNT/SIZE \"PRINTF-FORMAT\""),
    handler<addLayoutFile>('f', "format-file", "FILE", "use the formats in FILE, one a line"),
    handler<setSize<&HexdumpOptions::limit>>('n', "length", "BYTES", "stop after that many"),
    handler<setSize<&HexdumpOptions::skipped>>('s', "skip", "BYTES", "start that far in"),
    flag<&HexdumpOptions::showsRepeats>('v', "no-squeezing", "do not write * for repeated lines"),
};

void appendCharacter(String &out, const Part &part, char c) {
  String text(1, c);
  if (part.kind == Part::Kind::Plain || isPrintable(c)) {
  } else if (part.kind == Part::Kind::Printable) {
    text[0] = '.';
  } else if (part.kind == Part::Kind::Named && !controlName(c).empty()) {
    text = controlName(c);
  } else if (part.kind == Part::Kind::Escaped && (c == 0 || letterForControl(c))) {
    text = concat('\\', c ? letterForControl(c) : '0');
  } else {
    text.clear();
    appendInteger(text, {.letter = part.kind == Part::Kind::Named ? 'x' : 'o'}, static_cast<unsigned char>(c));
    text.insert(0, part.kind == Part::Kind::Escaped ? 3 - text.size() : 0, '0');
  }
  appendText(out, part.conversion, text);
}

// The bytes may be fewer than the part takes.
void appendValue(String &out, const Part &part, std::string_view bytes) {
  const Conversion &conversion = part.conversion;
  const char letter = conversion.letter;
  if (part.size == 1 && letter == 'x' && conversion.width == 2 && conversion.zeroPad && !conversion.alternate) {
    out.push_back("0123456789abcdef"[static_cast<unsigned char>(bytes[0]) >> 4]);
    return out.push_back("0123456789abcdef"[bytes[0] & 15]);
  }
  if (part.kind == Part::Kind::Printable && conversion.width <= 1)
    return out.push_back(isPrintable(bytes[0]) ? bytes[0] : '.');
  if (letter == 's')
    return appendText(out, conversion, bytes.substr(0, bytes.find('\0')));
  if (part.kind != Part::Kind::Plain || letter == 'c')
    return appendCharacter(out, part, bytes[0]);
  uint64_t value = 0;
  for (size_t i = bytes.size(); i-- > 0;)
    value = value << 8 | static_cast<unsigned char>(bytes[i]);
  if (contains("eEfgG", letter))
    return appendFloat(out, conversion,
                       part.size == 4 ? llvm::bit_cast<float>(static_cast<uint32_t>(value))
                                      : llvm::bit_cast<double>(value));
  const size_t unused = letter == 'd' || letter == 'i' ? 64 - 8 * part.size : 0;
  appendInteger(out, conversion, static_cast<int64_t>(value << unused) >> unused);
}

void writeUnit(Process &proc, String &text, const Unit &unit, std::string_view block, uint64_t offset, size_t &used) {
  for (size_t left = unit.count.value_or(1); left-- > 0;) {
    proc.work(unit.parts.size() + 1);
    for (const Part &part : unit.parts) {
      const bool dropsSpace = left == 0 && unit.count > 1 && &part == &unit.parts.back() && !part.conversion.letter &&
                              isSpace(part.text.back());
      if (part.text.size() == 1 && !dropsSpace)
        text.push_back(part.text[0]);
      else if (!part.text.empty())
        text.append(part.text, 0, part.text.size() - dropsSpace);
      if (!part.conversion.letter)
        continue;
      if (used >= block.size() && !unit.isForEnd)
        text.append(std::max(part.conversion.width, 0), ' ');
      else if (part.size == 0)
        appendInteger(text, part.conversion, static_cast<int64_t>(offset + used));
      else if (!unit.isForEnd)
        appendValue(text, part, block.substr(used, part.size));
      used += part.size;
    }
  }
}

size_t sizeOf(const Layout &layout) {
  size_t size = 0;
  for (const Unit &unit : layout)
    requireMemory(size += unit.count.value_or(1) * unit.size);
  return size;
}

int runHexdump(Process &proc, HexdumpOptions &options, Args paths) {
  if (options.layouts.empty())
    addStandardLayout<0>(proc, options, {});
  size_t blockSize = 0;
  for (const Layout &layout : options.layouts)
    blockSize = std::max(blockSize, sizeOf(layout));
  const Unit *endUnit = nullptr;
  for (Layout &layout : options.layouts) {
    // A last unit with no count repeats to fill the block.
    if (!layout.empty() && !layout.back().count && layout.back().size > 0)
      layout.back().count = 1 + (blockSize - sizeOf(layout)) / layout.back().size;
    for (const Unit &unit : layout)
      endUnit = unit.isForEnd ? &unit : endUnit;
  }
  DumpInput input(proc, paths, false);
  uint64_t offset = input.skip(options.skipped);
  if (!input.hasOpenedAny())
    return proc.warn("all input file arguments failed");
  input.limitTo(options.limit);
  String previous, text;
  bool isRepeating = false;
  for (std::string_view block; !proc.out().error() && !(block = input.read(blockSize)).empty();
       offset += block.size()) {
    const bool repeats = !options.showsRepeats && block == previous;
    if (!std::exchange(isRepeating, repeats) && repeats)
      proc.out().write("*\n");
    if (repeats)
      continue;
    previous = block;
    for (const Layout &layout : options.layouts) {
      size_t used = 0;
      for (auto unit = layout.begin(); unit != layout.end() && !unit->isForEnd; ++unit)
        writeUnit(proc, text, *unit, block, offset, used);
    }
    proc.out().write(text);
    text.clear();
  }
  if (size_t used = 0; endUnit && offset > 0)
    writeUnit(proc, text, *endUnit, {}, offset, used);
  proc.out().write(text);
  return input.status();
}

} // namespace

extern constexpr Command hexdumpCommand =
    makeCommand<runHexdump>({.name = "hexdump",
                             .usage = "[OPTION]... [FILE]...",
                             .summary = "Write bytes as numbers or characters, by default as hexadecimal words.",
                             .options = kOptions,
                             .version = "from util-linux 2.38.1"});

} // namespace vshvm
