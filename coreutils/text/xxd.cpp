#include "coreutils/common/ebcdic.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

#include <algorithm>

namespace vshvm {
namespace {

enum class Style : uint8_t { Normal, Bits, LittleEndian, Plain, Include };

struct XxdOptions {
  Style style = Style::Normal;
  bool skipsZeros = false, capitalizes = false, isDecimal = false, reverts = false, isUpper = false, isEbcdic = false;
  std::optional<std::string_view> columns, group, length, name, displayOffset, seek;
};

constexpr Option kOptions[] = {
    flag<&XxdOptions::skipsZeros>('a', "autoskip", "write * for a run of lines of zeros"),
    flag<&XxdOptions::style, Style::Bits>('b', "bits", "write binary digits"),
    flag<&XxdOptions::capitalizes>('C', "capitalize", "with -i, write names in capitals"),
    value<&XxdOptions::columns>('c', "cols", "N", "how many bytes a line"),
    flag<&XxdOptions::isDecimal>('d', "", "write offsets in decimal"),
    flag<&XxdOptions::style, Style::LittleEndian>('e', "", "write groups as little-endian numbers"),
    flag<&XxdOptions::isEbcdic>('E', "EBCDIC", "read the text on the right as EBCDIC"),
    value<&XxdOptions::group>('g', "groupsize", "N", "how many bytes a group"),
    flag<&XxdOptions::style, Style::Include>('i', "include", "write a C array"),
    value<&XxdOptions::length>('l', "len", "N", "stop after N bytes"),
    value<&XxdOptions::name>('n', "name", "NAME", "with -i, what to call the array"),
    value<&XxdOptions::displayOffset>('o', "offset", "N", "add N to the offsets shown"),
    flag<&XxdOptions::style, Style::Plain>('p', "plain", "write only hexadecimal digits"),
    flag<&XxdOptions::reverts>('r', "revert", "turn a dump back into bytes"),
    value<&XxdOptions::seek>('s', "seek", "N", "start at byte N; with -N, that far from the end"),
    flag<&XxdOptions::isUpper>('u', "", "write digits in upper case"),
};

// xxd goes by the first letter of an option, so -ps and -plain are -p, and -len is -l.
Vector<String> translateWords(Process &, Args arguments) {
  Vector<String> words(arguments.begin(), arguments.end());
  for (size_t i = 0; i < words.size() && words[i].size() > 1 && words[i][0] == '-' && words[i][1] != '-'; ++i) {
    String &word = words[i];
    if (word == "-capitalize")
      word = "-C";
    const bool takesValue = contains("cglnos", word[1]);
    if (word == "-h" || word == "-v")
      word = word == "-h" ? "--help" : "--version";
    else if (!takesValue || (word.size() > 2 && isAlpha(word[2]) && (word[1] != 'n' || word == "-name")))
      word.resize(2);
    i += takesValue && word.size() == 2;
  }
  return words;
}

int64_t toNumber(std::optional<std::string_view> text, int64_t otherwise) {
  if (!text)
    return otherwise;
  text->remove_prefix(text->starts_with('+'));
  const auto size = static_cast<int64_t>(
      std::min<uint64_t>(parseSize(text->substr(text->starts_with('-')), {}, 0).value, INT64_MAX / 2));
  return text->starts_with('-') ? -size : size;
}

// Calls `use` with each `size` bytes, and with what is left at the end.
template <class Use> void forEachRow(Reader &input, uint64_t limit, size_t size, Use use) {
  while (limit > 0 && !input.atEnd()) {
    const Chunk rows = input.read(std::min<uint64_t>(limit, std::max(input.peek().size() / size, size_t{1}) * size));
    limit -= rows.size();
    for (size_t offset = 0; offset < rows.size(); offset += size)
      use(rows.view().substr(offset, size));
  }
}

class Dumper {
public:
  Dumper(Writer &out, const XxdOptions &options, size_t columns)
      : out_(out), options_(options), digits_(options.isUpper ? "0123456789ABCDEF" : "0123456789abcdef"),
        columns_(columns), limit_(toNumber(options.length, -1)) {}

  void writePlain(Reader &input) {
    forEachRow(input, limit_, columns_ ? columns_ : 4096, [&](std::string_view row) {
      char *cursor = out_.reserve(2 * row.size() + 1);
      for (const char byte : row)
        cursor = putByte(cursor, byte);
      *cursor = '\n';
      out_.commit(cursor + (columns_ > 0));
    });
    out_.fill('\n', columns_ == 0);
  }

  void writeArray(Reader &input, std::optional<std::string_view> label) {
    String name(label && !label->empty() && isDigit(label->front()) ? "__" : "");
    for (const char c : label.value_or(""))
      name += !isAlnum(c) ? '_' : options_.capitalizes ? toUpper(c) : c;
    if (label)
      out_.print("unsigned char ", name, "[] = {\n");
    uint64_t size = 0;
    forEachRow(input, limit_, columns_, [&](std::string_view row) {
      out_.write(size ? ",\n " : " ");
      char *cursor = out_.reserve(6 * row.size());
      for (const char byte : row) {
        cursor = putByte(copyBytes(cursor, options_.isUpper ? " 0X" : " 0x"), byte);
        *cursor++ = ',';
      }
      out_.commit(cursor - 1);
      size += row.size();
    });
    out_.fill('\n', size > 0);
    if (label)
      out_.print("};\nunsigned int ", name, options_.capitalizes ? "_LEN = " : "_len = ", size, ";\n");
  }

  void writeTable(Reader &input, uint64_t offset, size_t group) {
    const size_t byteWidth = options_.style == Style::Bits ? 8 : 2, groupWidth = byteWidth * group + 1;
    for (size_t i = 0; i < columns_; ++i)
      places_.push_back(groupWidth * (options_.style == Style::LittleEndian ? i ^ (group - 1) : i) / group);
    textPlace_ = 2 + (groupWidth * columns_ - 1) / group;
    uint64_t zeroRows = 0;
    const String zeros(options_.skipsZeros ? columns_ : 0, '\0');
    // Of a run, the first is already written; at the end of the input, the last is written too.
    const auto endZeros = [&](uint64_t hidden) {
      if (hidden > 1)
        out_.write("*\n");
      else if (hidden == 1)
        writeRow(zeros, offset - (zeroRows - 1) * columns_);
    };
    forEachRow(input, limit_, columns_, [&](std::string_view row) {
      if (row != zeros && zeroRows > 0)
        endZeros(zeroRows - 1);
      if (zeroRows = row == zeros ? zeroRows + 1 : 0; zeroRows <= 1)
        writeRow(row, offset);
      offset += row.size();
    });
    if (zeroRows > 1) {
      endZeros(zeroRows - 2);
      writeRow(zeros, offset - columns_);
    }
  }

private:
  char *putByte(char *cursor, unsigned char byte) const {
    cursor[0] = digits_[byte >> 4];
    cursor[1] = digits_[byte & 15];
    return cursor + 2;
  }

  void writeRow(std::string_view row, uint64_t offset) {
    if (options_.isDecimal)
      writeRightAligned(out_, offset, 8, '0');
    const size_t room = 3 * textPlace_ + row.size() + 32;
    char *cursor = out_.reserve(room);
    for (int shift = std::max(28, (static_cast<int>(std::bit_width(offset)) - 1) & ~3);
         !options_.isDecimal && shift >= 0; shift -= 4)
      *cursor++ = "0123456789abcdef"[offset >> shift & 15];
    cursor = copyBytes(cursor, ": ");
    std::memset(cursor, ' ', textPlace_);
    const size_t *places = places_.data();
    char *text = cursor + textPlace_;
    const bool showsBits = options_.style == Style::Bits;
    for (size_t i = 0; i < row.size(); ++i) {
      const char byte = row[i];
      for (int bit = 0; showsBits && bit < 8; ++bit)
        cursor[places[i] + bit] = static_cast<char>('0' + (byte >> (7 - bit) & 1));
      if (!showsBits)
        putByte(cursor + places[i], byte);
      const char shown = options_.isEbcdic ? static_cast<char>(kEbcdicToAscii[static_cast<unsigned char>(byte)]) : byte;
      text[i] = isPrintable(shown) ? shown : '.';
    }
    text[row.size()] = '\n';
    out_.commit(text + row.size() + 1);
  }

  Writer &out_;
  const XxdOptions &options_;
  const char *const digits_;
  const size_t columns_;
  const uint64_t limit_;
  Vector<size_t> places_;
  size_t textPlace_ = 0;
};

// Three characters in a row that are not digits end a line, as does the last column.
int revert(Process &proc, Reader &input, Writer &out, bool isPlain, size_t columns, int64_t base) {
  int64_t written = 0;
  int high = -1;
  const auto moveTo = [&](int64_t offset) {
    if (offset != written && (out.flush() || !out.file()->seek(offset, Whence::Start))) {
      if (offset < written)
        proc.die(5, "Sorry, cannot seek backwards.");
      out.fill('\0', offset - written);
    }
    written = offset;
  };
  if (isPlain && base > 0)
    moveTo(base);
  forEachLine(input, '\n', [&](std::string_view line) {
    if (!isPlain) {
      line.remove_prefix(std::find_if(line.begin(), line.end(), [](char c) { return hexValue(c) >= 0; }) -
                         line.begin());
      uint64_t offset = 0;
      if (line.empty())
        return;
      for (; !line.empty() && hexValue(line[0]) >= 0; line.remove_prefix(1))
        offset = offset << 4 | hexValue(line[0]);
      line.remove_prefix(!line.empty());
      moveTo(base + static_cast<int64_t>(offset & (INT64_MAX / 2)));
      high = -1;
    }
    char *const start = out.reserve(line.size() / 2 + 1);
    char *cursor = start;
    int misses = isPlain ? -1 : 0;
    for (const char c : line) {
      const int digit = hexValue(c);
      if (digit >= 0 && high >= 0) {
        *cursor++ = static_cast<char>(std::exchange(high, -1) << 4 | digit);
        if (!isPlain && static_cast<size_t>(cursor - start) == columns)
          break;
      } else if (digit >= 0) {
        high = digit;
        misses = 0;
      } else if (!(isPlain && isSpace(c))) {
        high = -1;
        if (misses >= 0 && ++misses == (isPlain ? 3 : 2) && cursor > start)
          break;
      }
    }
    written += cursor - start;
    out.commit(cursor);
  });
  return 0;
}

int dump(Process &proc, const XxdOptions &options, Reader &input, Writer &out, std::string_view path) {
  constexpr int64_t kUsualColumns[] = {16, 6, 16, 30, 12}, kUsualGroups[] = {2, 1, 4, 0, 0}, kMostColumns = 256;
  const auto style = static_cast<size_t>(options.style);
  int64_t columns = toNumber(options.columns, kUsualColumns[style]), group = toNumber(options.group, -1);
  columns = columns == 0 && options.style != Style::Plain ? kUsualColumns[style] : columns;
  if (columns < 0 || (columns > kMostColumns && options.style < Style::Plain))
    return proc.warn("invalid number of columns (max. ", kMostColumns, ").");
  group = group < 0 ? kUsualGroups[style] : group;
  group = group == 0 || group > columns ? columns : group;
  if (options.style == Style::LittleEndian && !std::has_single_bit(static_cast<uint64_t>(group)))
    return proc.warn("number of octets per group must be a power of 2 with -e.");
  int64_t start = toNumber(options.seek, 0);
  if (options.reverts && options.style != Style::Normal && options.style != Style::Plain)
    return 255 * proc.warn("Sorry, cannot revert this type of hexdump");
  if (options.reverts)
    return revert(proc, input, out, options.style == Style::Plain, columns, start);
  if (start < 0 && (start += static_cast<int64_t>(remainingSize(input).value_or(0))) < 0)
    return 4 * proc.warn("Sorry, cannot seek.");
  if (skipInput(input, start) < static_cast<uint64_t>(start) && !remainingSize(input))
    return 4 * proc.warn("Sorry, cannot seek.");
  Dumper dumper(out, options, columns);
  if (options.style == Style::Plain)
    dumper.writePlain(input);
  else if (options.style == Style::Include)
    dumper.writeArray(input, options.name || path == "-" ? options.name : path);
  else
    dumper.writeTable(input, start + toNumber(options.displayOffset, 0), group);
  return input.error() ? 2 * proc.warn(input.error().message()) : 0;
}

int runXxd(Process &proc, XxdOptions &options, Args paths) {
  requireOperands(proc, paths, 0, 2);
  const std::string_view path = orStandardInput(paths)[0];
  Result<Reader> input = proc.openInput(path);
  if (!input)
    return 2 * proc.warn(path, ": ", input.error().message());
  if (paths.size() < 2 || paths[1] == "-")
    return dump(proc, options, *input, proc.out(), path);
  Result<Writer> file = proc.openWriter(paths[1], options.reverts ? kOpenWrite | kOpenCreate : kOpenReplace);
  if (!file)
    return 3 * proc.warn(paths[1], ": ", file.error().message());
  const int status = dump(proc, options, *input, *file, path);
  return file->flush() ? 3 * proc.warn(file->error().message()) : status;
}

constexpr Command kXxd = makeCommand<runXxd>({.name = "xxd",
                                              .usage = "[OPTION]... [INPUT [OUTPUT]]",
                                              .summary = "Write a hexadecimal dump, or read one.",
                                              .options = kOptions,
                                              .syntax = Syntax::OptionsFirst,
                                              .version = "2022-01-14"});

} // namespace

extern constexpr Command xxdCommand = withOldSyntax<kXxd, translateWords>();

} // namespace vshvm
