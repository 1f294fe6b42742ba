#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/whole_lines.h"
#include "text/scan.h"
#include "text/utf8.h"

namespace vshvm {
namespace {

struct WcOptions {
  bool lines = false, words = false, characters = false, bytes = false, longest = false;
  std::optional<std::string_view> nameFile;
};

constexpr Option kOptions[] = {
    flag<&WcOptions::bytes>('c', "bytes", "count bytes"),
    flag<&WcOptions::characters>('m', "chars", "count characters"),
    flag<&WcOptions::lines>('l', "lines", "count newlines"),
    value<&WcOptions::nameFile>(0, "files0-from", "FILE", "take NUL-terminated names from FILE"),
    flag<&WcOptions::longest>('L', "max-line-length", "measure the widest line"),
    flag<&WcOptions::words>('w', "words", "count words"),
};

struct Counts {
  uint64_t lines = 0, words = 0, characters = 0, bytes = 0, longest = 0;
};

// Without a POPCNT instruction in the baseline, the library's version is a call.
unsigned countBits(uint64_t bits) {
  bits -= (bits >> 1) & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333);
  return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101) >> 56;
}

// Unprintable characters neither start a word nor end one.
class Counter {
public:
  Counter(const WcOptions &options, bool utf8) : options_(options), utf8_(utf8) {}

  Counts count(Reader &input) {
    const bool decodes = options_.words || options_.longest || (options_.characters && utf8_);
    if (!decodes && !options_.lines)
      counts_.bytes = skipInput(input, UINT64_MAX);
    Chunk held; // The start of a character that the next chunk completes.
    while (Chunk chunk = input.next()) {
      counts_.bytes += chunk.size();
      if (options_.lines)
        counts_.lines += countByte(chunk.view(), '\n');
      if (!decodes)
        continue;
      if (held) {
        held.append(chunk.view());
        chunk = std::move(held);
      }
      const size_t whole = chunk.size() - (utf8_ ? incompleteSuffixLength(chunk.view()) : 0);
      held = Chunk::copyOf(chunk.view().substr(whole));
      scan(chunk.view().substr(0, whole));
    }
    counts_.characters = utf8_ ? counts_.characters : counts_.bytes;
    counts_.longest = std::max(counts_.longest, column_);
    return counts_;
  }

private:
  enum class Kind : uint8_t { Neutral, Space, Word };

  Kind kindOf(char32_t code) {
    if (code < 0x80)
      return isSpace(static_cast<int>(code))       ? Kind::Space
             : isPrintable(static_cast<int>(code)) ? Kind::Word
                                                   : Kind::Neutral;
    // Accented Latin, Cyrillic, Han and Hangul letters need no table.
    if ((code > 0xA0 && code < 0x370) || (code >= 0x400 && code < 0x530) || (code >= 0x4E00 && code < 0xA000) ||
        (code >= 0xAC00 && code < 0xD7A4))
      return Kind::Word;
    if (!isInClass(code, CharClass::Print))
      return Kind::Neutral;
    const bool isNoBreak = code == 0xA0 || code == 0x2007 || code == 0x202F || code == 0x2060;
    return isNoBreak || isInClass(code, CharClass::Space) ? Kind::Space : Kind::Word;
  }

  void scan(std::string_view text) {
    if (options_.characters && utf8_) {
      for (std::string_view rest = text; !rest.empty();) {
        const size_t valid = validUtf8PrefixLength(rest);
        counts_.characters += countCharacters(rest.substr(0, valid));
        rest.remove_prefix(std::min(valid + 1, rest.size()));
      }
    }
    if (options_.words)
      countWords(text);
    if (options_.longest)
      forEachLine(text, '\n', [&](std::string_view line) { measure(line, line.end() != text.end()); });
  }

  void countWords(std::string_view text) {
    size_t offset = 0;
    while (text.size() - offset >= kMaskWidth) {
      const char *block = text.data() + offset;
      uint64_t inWords = maskOfRange(block, '!', '~');
      uint64_t unusual = ~(inWords | maskOfRange(block, ' ', ' ') | maskOfRange(block, '\t', '\r'));
      size_t length = kMaskWidth;
      while (unusual) {
        const unsigned index = std::countr_zero(unusual);
        const Character character = decodeCharacter(text, offset + index, utf8_);
        const uint64_t bits = ((uint64_t{1} << character.length) - 1) << index;
        const Kind kind = kindOf(character.code);
        const bool followsWord = index == 0 ? isInWord_ : (inWords >> (index - 1)) & 1;
        inWords |= kind == Kind::Word || (kind == Kind::Neutral && followsWord) ? bits : 0;
        unusual &= ~bits;
        length = std::max<size_t>(length, index + character.length);
      }
      counts_.words += countBits(inWords & ~(inWords << 1 | isInWord_));
      isInWord_ = inWords >> 63;
      offset += length;
    }
    while (offset < text.size()) {
      const Character character = decodeCharacter(text, offset, utf8_);
      if (const Kind kind = kindOf(character.code); kind != Kind::Neutral) {
        counts_.words += kind == Kind::Word && !isInWord_;
        isInWord_ = kind == Kind::Word;
      }
      offset += character.length;
    }
  }

  void measure(std::string_view line, bool endsLine) {
    uint64_t column = column_;
    for (size_t offset = 0; offset < line.size();) {
      if (isPrintable(line[offset])) [[likely]] {
        ++column;
        ++offset;
        continue;
      }
      const Character character = decodeCharacter(line, offset, utf8_);
      offset += character.length;
      if (character.code == '\r' || character.code == '\f')
        counts_.longest = std::max(counts_.longest, std::exchange(column, 0));
      else if (character.code == '\t')
        column += 8 - column % 8;
      else if (character.isValid())
        column += std::max(displayWidth(character.code), 0);
    }
    counts_.longest = std::max(counts_.longest, column);
    column_ = endsLine ? 0 : column;
  }

  const WcOptions &options_;
  const bool utf8_;
  Counts counts_;
  bool isInWord_ = false;
  uint64_t column_ = 0;
};

// Wide enough for the total size, as far as that can be known in advance.
size_t columnWidth(Process &proc, const WcOptions &options, Args paths) {
  if (paths.size() == 1 && options.lines + options.words + options.characters + options.bytes + options.longest == 1)
    return 1;
  if (options.nameFile && !proc.files().stat(*options.nameFile == "-" ? "/dev/stdin" : *options.nameFile)->size)
    return 1;
  uint64_t total = 0;
  size_t width = 1;
  for (const std::string_view path : paths) {
    const Stat file = path == "-" ? proc.statDescriptor(kStdin).value_or(Stat()) : *proc.files().stat(path);
    total += file.isRegular() ? file.size : 0;
    width = file.isRegular() ? width : 7;
  }
  return std::max(width, Piece(total).view().size());
}

void report(Writer &out, const WcOptions &options, const Counts &counts, size_t width, std::string_view name) {
  const std::pair<bool, uint64_t> columns[] = {{options.lines, counts.lines},
                                               {options.words, counts.words},
                                               {options.characters, counts.characters},
                                               {options.bytes, counts.bytes},
                                               {options.longest, counts.longest}};
  keepNextLineWhole(out, name);
  bool isFirst = true;
  for (const auto &[isShown, count] : columns) {
    if (!isShown)
      continue;
    out.fill(' ', !std::exchange(isFirst, false));
    writeRightAligned(out, count, width);
  }
  if (contains(name, '\n'))
    out.print(' ', quoteIfNeeded(name));
  else if (!name.empty())
    out.print(' ', name);
  out.put('\n');
}

int runWc(Process &proc, WcOptions &options, Args operands) {
  if (!(options.lines || options.words || options.characters || options.bytes || options.longest))
    options.lines = options.words = options.bytes = true;
  const NameList list(proc, options.nameFile, operands);
  const Args paths = list.names();
  if (paths.empty() && options.nameFile)
    return list.hadErrors();
  const size_t width = columnWidth(proc, options, orStandardInput(paths));
  const bool utf8 = (options.words || options.characters || options.longest) && proc.usesUtf8();
  Counts total;
  int status = list.hadErrors();
  for (const std::string_view &path : orStandardInput(paths)) {
    std::optional<Counts> counts;
    const auto count = [&](Reader &input, std::string_view) { counts = Counter(options, utf8).count(input); };
    status |= path.empty() ? proc.warn("invalid zero-length file name") : forEachInput(proc, {&path, 1}, count);
    if (!counts)
      continue;
    report(proc.out(), options, *counts, width, paths.empty() ? "" : path);
    total = {total.lines + counts->lines, total.words + counts->words, total.characters + counts->characters,
             total.bytes + counts->bytes, std::max(total.longest, counts->longest)};
  }
  if (paths.size() + list.hadErrors() > 1)
    report(proc.out(), options, total, width, "total");
  return status;
}

} // namespace

extern constexpr Command wcCommand = makeCommand<runWc>({.name = "wc",
                                                         .usage = "[OPTION]... [FILE]...",
                                                         .summary = "Count the lines, words and bytes of each FILE.",
                                                         .options = kOptions});

} // namespace vshvm
