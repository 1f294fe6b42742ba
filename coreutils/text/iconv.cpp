#include "coreutils/common/inputs.h"
#include "text/utf8.h"

#include <utf8proc.h>

#include <algorithm>

namespace vshvm {
namespace {

struct IconvOptions {
  std::optional<std::string_view> from, to, output;
  bool dropsInvalid = false, lists = false;
};

constexpr Option kOptions[] = {
    value<&IconvOptions::from>('f', "from-code", "ENCODING", "what the input is in"),
    value<&IconvOptions::to>('t', "to-code", "ENCODING",
                             "what to write; add //TRANSLIT to approximate, //IGNORE to drop"),
    flag<&IconvOptions::lists>('l', "list", "list the encodings"),
    flag<&IconvOptions::dropsInvalid>('c', "", "drop what cannot be converted"),
    value<&IconvOptions::output>('o', "output", "FILE", "write to FILE"),
    noEffect('s', "silent", "", "leave out warnings"),
};

enum class Form : uint8_t { Utf8, Ascii, Bytes, Utf16, Ucs2, Utf32 };

struct Encoding {
  std::string_view names;
  Form form;
  bool isBigEndian = false, hasMark = false;
  // For one byte a character: where it differs from Latin-1. A space marks a byte with no meaning.
  unsigned firstChanged = 0;
  std::u32string_view changed = {};
};

constexpr Encoding kEncodings[] = {
    {"UTF-8", Form::Utf8},
    {"ASCII US-ASCII ANSI_X3.4-1968", Form::Ascii},
    {"ISO-8859-1 LATIN1 L1", Form::Bytes},
    {"ISO-8859-15 LATIN-9", Form::Bytes, false, false, 0xA4, U"€¥Š§š©ª«¬\u00AD®¯°±²³Žµ¶·ž¹º»ŒœŸ"},
    {"WINDOWS-1252 CP1252", Form::Bytes, false, false, 0x80, U"€ ‚ƒ„…†‡ˆ‰Š‹Œ Ž  ‘’“”•–—˜™š›œ žŸ"},
    {"UTF-16 UNICODE", Form::Utf16, false, true},
    {"UTF-16LE", Form::Utf16},
    {"UTF-16BE", Form::Utf16, true},
    {"UCS-2 UCS-2LE", Form::Ucs2},
    {"UCS-2BE", Form::Ucs2, true},
    {"UTF-32", Form::Utf32, false, true},
    {"UTF-32LE UCS-4LE", Form::Utf32},
    {"UTF-32BE UCS-4 UCS-4BE", Form::Utf32, true},
};

String bareName(std::string_view name) {
  String bare;
  for (const char c : name.substr(0, name.find('/')))
    bare.append(isAlnum(c), toUpper(c));
  return bare;
}

std::optional<Encoding> findEncoding(Process &proc, std::string_view name) {
  const String wanted = bareName(name.empty() || name[0] == '/' ? proc.usesUtf8() ? "UTF-8" : "ASCII" : name);
  for (const Encoding &encoding : kEncodings)
    for (const std::string_view known : split(encoding.names, ' '))
      if (bareName(known) == wanted)
        return encoding;
  return std::nullopt;
}

constexpr bool isSurrogate(char32_t code) { return code >= 0xD800 && code < 0xE000; }
size_t unitSize(const Encoding &encoding) {
  return encoding.form == Form::Utf32 ? 4 : encoding.form >= Form::Utf16 ? 2 : 1;
}

// A length of 0 means that more input is needed.
Character decode(const Encoding &encoding, std::string_view text) {
  if (encoding.form == Form::Utf8)
    return text.size() < kLongestCharacter && incompleteSuffixLength(text) == text.size() ? Character{0, 0}
                                                                                          : decodeUtf8(text);
  const auto size = static_cast<uint32_t>(unitSize(encoding));
  const auto unitAt = [&](size_t offset) {
    char32_t unit = 0;
    for (size_t i = 0; i < size; ++i)
      unit = unit << 8 | static_cast<unsigned char>(text[offset + (encoding.isBigEndian ? i : size - 1 - i)]);
    return unit;
  };
  if (text.size() < size)
    return {0, 0};
  const char32_t code = unitAt(0);
  if (const size_t index = code - encoding.firstChanged; index < encoding.changed.size())
    return {encoding.changed[index] == ' ' ? kInvalidBase : encoding.changed[index], 1};
  if (encoding.form == Form::Utf16 && code >= 0xD800 && code < 0xDC00) {
    if (text.size() < 4)
      return {0, 0};
    if (const char32_t low = unitAt(2); low >= 0xDC00 && low < 0xE000)
      return {0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00), 4};
  }
  return {isSurrogate(code) || code > (encoding.form == Form::Ascii ? 0x7F : kLastCodePoint) ? kInvalidBase : code,
          size};
}

bool encode(Writer &out, const Encoding &encoding, char32_t code) {
  const size_t size = unitSize(encoding);
  const auto putUnit = [&](char32_t unit) {
    for (size_t i = 0; i < size; ++i)
      out.put(static_cast<char>(unit >> 8 * (encoding.isBigEndian ? size - 1 - i : i)));
  };
  if (encoding.form == Form::Utf8) {
    out.commit(encodeUtf8(out.reserve(kLongestCharacter), code));
  } else if (const size_t index = code < 0x80 ? kNotFound : encoding.changed.find(code); index != kNotFound) {
    putUnit(encoding.firstChanged + index);
  } else if (encoding.form == Form::Utf16 && code > 0xFFFF) {
    putUnit(0xD800 + ((code - 0x10000) >> 10));
    putUnit(0xDC00 + (code & 0x3FF));
  } else if (code > (encoding.form == Form::Ascii ? 0x7F : (uint64_t{1} << 8 * size) - 1) ||
             code - encoding.firstChanged < encoding.changed.size()) {
    return false;
  } else {
    putUnit(code);
  }
  return true;
}

String approximate(char32_t code) {
  constexpr std::pair<std::u32string_view, std::string_view> kLookAlikes[] = {
      {U"‘’‛′", "'"}, {U"‚", ","},          {U"“”‟", "\""}, {U"„", ",,"},   {U"‐‑‒–−", "-"}, {U"—―", "--"},
      {U"•", "o"},    {U"·", "."},          {U"«", "<<"},   {U"»", ">>"},   {U"€", "EUR"},   {U"£", "GBP"},
      {U"¥", "JPY"},  {U"©", "(C)"},        {U"®", "(R)"},  {U"™", "(TM)"}, {U"ß", "ss"},    {U"æ", "ae"},
      {U"Æ", "AE"},   {U"œ", "oe"},         {U"Œ", "OE"},   {U"ø", "o"},    {U"Ø", "O"},     {U"ł", "l"},
      {U"Ł", "L"},    {U"đð", "d"},         {U"ĐÐ", "D"},   {U"þ", "th"},   {U"Þ", "TH"},    {U"ı", "i"},
      {U"×", "x"},    {U"µ", "u"},          {U"→", "->"},   {U"←", "<-"},   {U"≤", "<="},    {U"≥", ">="},
      {U"±", "+/-"},  {U"\u200B\uFEFF", ""}};
  for (const auto &[codes, text] : kLookAlikes)
    if (codes.find(code) != kNotFound)
      return String(text);
  utf8proc_int32_t parts[20];
  int boundary = 0;
  const auto flags = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT | UTF8PROC_STRIPMARK);
  const utf8proc_ssize_t count =
      utf8proc_decompose_char(static_cast<utf8proc_int32_t>(code), parts, std::size(parts), flags, &boundary);
  if (count < 0 || count > std::ssize(parts) ||
      std::any_of(parts, parts + count, [](utf8proc_int32_t part) { return part >= 0x80; }))
    return "?";
  return {parts, parts + count};
}

struct Transcoder {
  Process &proc;
  Writer &out;
  Encoding from, to;
  bool approximates, ignores;
  bool reportsIgnored; // //IGNORE carries on, and fails at the end.
  bool hasIgnored = false;

  int convert(Reader &input) {
    uint64_t position = 0;
    while (const Chunk chunk = input.read(std::max(input.peek().size(), kLongestCharacter))) {
      std::string_view text = chunk.view();
      proc.work(text.size() / 4);
      if (std::exchange(to.hasMark, false))
        encode(out, to, 0xFEFF);
      if (position == 0 && from.hasMark) {
        from.isBigEndian = text.starts_with("\xFE\xFF") || text.starts_with(std::string_view("\0\0\xFE\xFF", 4));
        if (const Character mark = decode(from, text); mark.code == 0xFEFF)
          text.remove_prefix(mark.length);
      }
      const bool isValid = convertSome(text);
      position += chunk.size() - text.size();
      if (!isValid)
        return proc.warn("illegal input sequence at position ", position);
      if (text.size() == chunk.size())
        return proc.warn("incomplete character or shift sequence at end of buffer");
      input.unread(chunk.slice(chunk.size() - text.size()));
    }
    return hasIgnored && reportsIgnored ? proc.warn("illegal input sequence at position ", position) : 0;
  }

  // Between units of different sizes. False if the text does not start with ASCII.
  bool convertAscii(std::string_view &text) {
    const size_t fromSize = unitSize(from), toSize = unitSize(to), most = std::min<size_t>(text.size() / fromSize, 64);
    const size_t fromPlace = from.isBigEndian ? fromSize - 1 : 0, toPlace = to.isBigEndian ? toSize - 1 : 0;
    char *const start = static_cast<char *>(std::memset(out.reserve(most * toSize), 0, most * toSize));
    size_t count = 0;
    for (const char *unit = text.data(); count < most && isAscii(unit[fromPlace]); unit += fromSize) {
      if (fromSize > 1 && (unit[fromSize - 1 - fromPlace] || (fromSize > 2 && (unit[1] || unit[2]))))
        break;
      start[count++ * toSize + toPlace] = unit[fromPlace];
    }
    out.commit(start + count * toSize);
    text.remove_prefix(count * fromSize);
    return count > 0;
  }

  // Stops at an incomplete character, or with false at one that cannot be converted.
  bool convertSome(std::string_view &text) {
    const bool sharesAscii = unitSize(from) == 1 && unitSize(to) == 1;
    while (!text.empty()) {
      if (sharesAscii && isAscii(text[0])) {
        const size_t length =
            from.form == Form::Utf8 && to.form == Form::Utf8 ? validUtf8PrefixLength(text) : asciiPrefixLength(text);
        out.write(text.substr(0, length));
        text.remove_prefix(length);
        continue;
      }
      if (unitSize(from) != unitSize(to) && convertAscii(text))
        continue;
      const Character character = decode(from, text);
      if (character.length == 0)
        break;
      if (character.isValid() && encode(out, to, character.code)) {
      } else if (character.isValid() && approximates) {
        for (const char c : approximate(character.code))
          encode(out, to, c);
      } else if (hasIgnored = true; !ignores) {
        return false;
      }
      text.remove_prefix(character.length);
    }
    return true;
  }
};

int runIconv(Process &proc, IconvOptions &options, Args paths) {
  if (options.lists) {
    for (const Encoding &encoding : kEncodings)
      for (const std::string_view name : split(encoding.names, ' '))
        proc.out().print(name, "//\n");
    return 0;
  }
  const std::string_view fromName = options.from.value_or(""), toName = options.to.value_or("");
  const std::optional<Encoding> from = findEncoding(proc, fromName), to = findEncoding(proc, toName);
  if (!from || !to) {
    proc.warn(from ? concat("conversion to `", toName, "' is")
              : to ? concat("conversion from `", fromName, "' is")
                   : concat("conversions from `", fromName, "' and to `", toName, "' are"),
              " not supported\nTry `iconv --help' or `iconv --usage' for more information.");
    return 1;
  }
  String modifiers;
  appendUpperCase(modifiers, toName, false);
  const bool ignores = contains(modifiers, "IGNORE");
  Writer file = options.output ? openOutputOrDie(proc, *options.output) : Writer();
  Transcoder transcoder{proc,
                        options.output ? file : proc.out(),
                        *from,
                        *to,
                        contains(modifiers, "TRANSLIT"),
                        ignores || options.dropsInvalid,
                        !options.dropsInvalid};
  int status = 0;
  for (const std::string_view path : orStandardInput(paths)) {
    Result<Reader> input = proc.openInput(path);
    if (!input) {
      status = proc.warn("cannot open input file `", path, "': ", input.error().message());
    } else if (transcoder.convert(*input) ||
               (input->error() && proc.warn("error while reading the input: ", input->error().message()))) {
      status = 1;
      break;
    }
  }
  return file.flush() ? proc.warn("error while writing output: ", file.error().message()) : status;
}

} // namespace

extern constexpr Command iconvCommand = makeCommand<runIconv>({.name = "iconv",
                                                               .usage = "[OPTION]... [FILE]...",
                                                               .summary = "Convert text from one encoding to another.",
                                                               .options = kOptions,
                                                               .usageStatus = 64,
                                                               .version = "(GNU libc) 2.36"});

} // namespace vshvm
