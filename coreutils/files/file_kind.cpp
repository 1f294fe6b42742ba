#include "coreutils/files/file_kind.h"

#include "coreutils/common/paths.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

using namespace std::string_view_literals;

uint32_t numberAt(std::string_view bytes, size_t offset, size_t size, bool isBigEndian) {
  uint32_t number = 0;
  for (size_t i = 0; i < size && offset + size <= bytes.size(); ++i)
    number = number << 8 | static_cast<unsigned char>(bytes[offset + (isBigEndian ? i : size - 1 - i)]);
  return number;
}

String pngDetails(std::string_view bytes, bool) {
  constexpr std::string_view kColors[] = {" grayscale",  "", "/color RGB", " colormap",
                                          " gray+alpha", "", "/color RGBA"};
  return concat(", ", numberAt(bytes, 16, 4, true), " x ", numberAt(bytes, 20, 4, true), ", ",
                numberAt(bytes, 24, 1, true), "-bit", kColors[numberAt(bytes, 25, 1, true) % std::size(kColors)],
                numberAt(bytes, 28, 1, true) ? ", interlaced" : ", non-interlaced");
}

String gifDetails(std::string_view bytes, bool) {
  return concat(", version ", bytes.substr(3, 3), ", ", numberAt(bytes, 6, 2, false), " x ",
                numberAt(bytes, 8, 2, false));
}

String gzipDetails(std::string_view bytes, bool isWhole) {
  const bool hasName = bytes.size() > 10 && (bytes[3] & 0x0C) == 0x08;
  const uint32_t effort = numberAt(bytes, 8, 1, false);
  return concat(hasName ? concat(", was \"", bytes.substr(10, bytes.find('\0', 10) - 10), '"') : "",
                effort == 2   ? ", max compression"
                : effort == 4 ? ", max speed"
                              : "",
                numberAt(bytes, 9, 1, false) == 3 ? ", from Unix" : "",
                isWhole && bytes.size() > 18
                    ? concat(", original size modulo 2^32 ", numberAt(bytes, bytes.size() - 4, 4, false))
                    : "");
}

String zipDetails(std::string_view bytes, bool) {
  const uint32_t version = numberAt(bytes, 4, 1, false);
  return concat(", at least v", version / 10, '.', version % 10,
                " to extract, compression method=", numberAt(bytes, 8, 2, false) ? "deflate" : "store");
}

String elfDetails(std::string_view bytes, bool) {
  const uint32_t width = numberAt(bytes, 4, 1, false);
  return width == 0
             ? " executable"
             : concat(' ', 32 * width, "-bit ", numberAt(bytes, 5, 1, false) == 2 ? "MSB" : "LSB", " executable");
}

struct Signature {
  size_t offset;
  std::string_view bytes, description, mimeType;
  String (*details)(std::string_view bytes, bool isWhole) = nullptr;
};

constexpr Signature kSignatures[] = {
    {0, "\x89PNG\r\n\x1A\n\0\0\0\rIHDR"sv, "PNG image data", "image/png", pngDetails},
    {0, "GIF87a", "GIF image data", "image/gif", gifDetails},
    {0, "GIF89a", "GIF image data", "image/gif", gifDetails},
    {0, "\xFF\xD8\xFF", "JPEG image data", "image/jpeg"},
    {8, "WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp"},
    {8, "WAVEfmt", "RIFF (little-endian) data, WAVE audio", "audio/x-wav"},
    {4, "ftypisom", "ISO Media, MP4 Base Media v1 [ISO 14496-12:2003]", "video/mp4"},
    {0, "OggS\0"sv, "Ogg data", "audio/ogg"},
    {0, "%PDF-", "PDF document", "application/pdf",
     [](std::string_view bytes, bool) { return concat(", version ", bytes.substr(5, 3)); }},
    {0, "\x1F\x8B", "gzip compressed data", "application/gzip", gzipDetails},
    {4, "1AY&SY", "bzip2 compressed data", "application/x-bzip2",
     [](std::string_view bytes, bool) { return concat(", block size = ", bytes[3], "00k"); }},
    {0, "\3757zXZ\0"sv, "XZ compressed data", "application/x-xz",
     [](std::string_view bytes, bool) {
       return String(numberAt(bytes, 7, 1, false) == 4 ? ", checksum CRC64" : ", checksum CRC32");
     }},
    {0, "\x28\xB5\x2F\xFD", "Zstandard compressed data (v0.8+), Dictionary ID: None", "application/zstd"},
    {0, "7z\xBC\xAF\x27\x1C", "7-zip archive data", "application/x-7z-compressed"},
    {0, "PK\3\4", "Zip archive data", "application/zip", zipDetails},
    {0, "PK\5\6", "Zip archive data (empty)", "application/zip"},
    {257, "ustar  \0"sv, "POSIX tar archive (GNU)", "application/x-tar"},
    {257, "ustar\0"sv, "POSIX tar archive", "application/x-tar"},
    {0, "\177ELF", "ELF", "application/x-executable", elfDetails},
    {0, "\0asm"sv, "WebAssembly (wasm) binary module version 0x1 (MVP)", "application/wasm"},
    {0, "SQLite format 3\0"sv, "SQLite 3.x database", "application/vnd.sqlite3"},
    {0, "-----BEGIN CERTIFICATE-----", "PEM certificate", "application/x-pem-file"},
};

// Checks the order of the tokens, which is enough to tell JSON from other text. Counts the top-level values.
size_t countJsonDocuments(std::string_view text) {
  constexpr ByteSet kSpace(" \t\r\n"), kScalar("0123456789+-.Eaeflnrstu");
  String open;
  size_t count = 0;
  char last = 'v'; // What came before: a bracket, a comma, a colon, k for a key or v for a value.
  for (size_t i = 0; (i = kSpace.skipIn(text, i)) < text.size();) {
    const char c = text[i++];
    const bool wantsKey = !open.empty() && open.back() == '}' && (last == '{' || last == ',');
    const bool wantsValue = !open.empty() && !wantsKey && last != 'v' && last != 'k';
    if ((c == '{' || c == '[') && (wantsValue || open.empty())) {
      open += c == '{' ? '}' : ']';
      last = c;
    } else if (!open.empty() && c == open.back() && contains("v{[", last)) {
      open.pop_back();
      count += open.empty();
      last = 'v';
    } else if ((c == ',' && last == 'v' && !open.empty()) || (c == ':' && last == 'k')) {
      last = c;
    } else if (c == '"' && (wantsKey || wantsValue)) {
      while (i < text.size() && text[i] != '"')
        i += 1 + (text[i] == '\\');
      ++i;
      last = wantsKey ? 'k' : 'v';
    } else if (wantsValue && contains("0123456789-tfn", c)) {
      i = kScalar.skipIn(text, i);
      last = 'v';
    } else {
      return 0;
    }
  }
  return open.empty() ? count : 0;
}

// Whether the first lines all have the same number of fields, and at least three.
bool isCsv(std::string_view text) {
  size_t expected = 0, commas = 0, lines = 0;
  bool isQuoted = false;
  for (size_t i = 0; i < text.size() && lines < 10; ++i) {
    isQuoted ^= text[i] == '"';
    commas += !isQuoted && text[i] == ',';
    if (isQuoted || text[i] != '\n')
      continue;
    if (expected = lines++ == 0 ? commas : expected; std::exchange(commas, 0) != expected || expected < 2)
      return false;
  }
  return lines >= 2;
}

struct Language {
  String name;
  std::string_view mimeType = "text/plain";
  bool isExecutable = false;
};

Language identifyScript(std::string_view line) {
  const std::string_view command = trim(line.substr(2));
  Vector<std::string_view> words = split(command, ' ');
  const std::string_view program =
      words.empty() ? "" : baseName(words[words.size() > 1 && baseName(words[0]) == "env"]);
  constexpr std::string_view kKnown[][3] = {{"bash", "Bourne-Again shell script", "text/x-shellscript"},
                                            {"sh", "POSIX shell script", "text/x-shellscript"},
                                            {"zsh", "Paul Falstad's zsh script", "text/x-shellscript"},
                                            {"python", "Python script", "text/x-script.python"},
                                            {"perl", "Perl script", "text/x-perl"},
                                            {"ruby", "Ruby script", "text/x-ruby"},
                                            {"node", "Node.js script", "application/javascript"},
                                            {"awk", "awk script", "text/x-awk"}};
  for (const auto &[name, description, mimeType] : kKnown)
    if (program.substr(0, program.find_last_not_of("0123456789.") + 1) == name)
      return {String(description), mimeType, true};
  return {concat("a ", words.size() > 1 && baseName(words[0]) == "env" ? program : command, " script"), "text/plain",
          true};
}

Language identifyLanguage(std::string_view text) {
  if (text.starts_with("#!"))
    return identifyScript(text.substr(0, text.find_first_of("\r\n")));
  text = text.substr(0, 8192);
  String lower;
  appendLowerCase(lower, text, false);
  const auto hasLine = [&](std::string_view start, std::string_view part = {}) {
    for (size_t at = 0; (at = findLiteral(text, start, at)) != kNotFound; ++at)
      if ((at == 0 || text[at - 1] == '\n') && contains(text.substr(at, text.find('\n', at) - at), part))
        return true;
    return false;
  };
  if (text.starts_with("<svg") || (text.starts_with("<?xml") && contains(text, "<svg")))
    return {"SVG Scalable Vector Graphics image", "image/svg+xml"};
  if (text.starts_with("<?xml"))
    return {"XML 1.0 document", "text/xml"};
  if (text.starts_with("<?php"))
    return {"PHP script", "text/x-php"};
  if (contains(lower, "<!doctype html") || contains(lower, "<html") || contains(lower, "<head>") ||
      contains(lower, "<title>"))
    return {"HTML document", "text/html"};
  if (text.starts_with("diff ") || (text.starts_with("--- ") && hasLine("+++ ")))
    return {text.starts_with("diff ") ? "diff output" : "unified diff output", "text/x-diff"};
  if (hasLine("def ", "):") || hasLine("from ", " import ") || hasLine("class ", "):") || text.starts_with(R"(""")") ||
      hasLine("if __name__"))
    return {"Python script", "text/x-script.python", true};
  if (hasLine("#include"))
    return hasLine("using namespace") || hasLine("class ") || hasLine("template") || contains(text, "<iostream>")
               ? Language{"C++ source", "text/x-c++"}
               : Language{"C source", "text/x-c"};
  return {};
}

String remarksOn(std::string_view text) {
  size_t longest = 0, crlf = 0;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(findEitherByte(text, '\n', '\r', start), text.size());
    longest = end - start > longest ? std::max(longest, countCharacters(text.substr(start, end - start))) : longest;
    crlf += text.substr(end, 2) == "\r\n";
  }
  String remarks = longest > 300 ? concat(", with very long lines (", longest, ')') : String();
  const size_t cr = countByte(text, '\r') - crlf, lf = countByte(text, '\n') - crlf;
  if (crlf || cr || !lf)
    append(remarks, ", with ", crlf ? "CRLF" : "", crlf && cr ? ", " : "", cr ? "CR" : "",
           lf           ? ", LF"
           : crlf || cr ? ""
                        : "no",
           " line terminators");
  append(remarks, contains(text, '\33') ? ", with escape sequences" : "",
         contains(text, '\b') ? ", with overstriking" : "");
  return remarks;
}

// The name of the encoding goes in `kind`. Empty if it is not text.
String decodeText(std::string_view bytes, ContentKind &kind) {
  String text(bytes);
  const bool isBigEndian = bytes.starts_with("\xFE\xFF");
  if (isBigEndian || bytes.starts_with("\xFF\xFE")) {
    text.clear();
    for (size_t offset = 2; offset + 1 < bytes.size(); offset += 2)
      appendUtf8(text, numberAt(bytes, offset, 2, isBigEndian));
    kind = {concat("Unicode text, UTF-16, ", isBigEndian ? "big" : "little", "-endian"),
            {},
            isBigEndian ? "utf-16be" : "utf-16le"};
  } else if (isAscii(bytes)) {
    kind = {"ASCII", {}, "us-ascii"};
  } else if (validUtf8PrefixLength(bytes) == bytes.size() - incompleteSuffixLength(bytes) &&
             !isAscii(bytes.substr(0, validUtf8PrefixLength(bytes)))) {
    const bool hasMark = bytes.starts_with("\xEF\xBB\xBF");
    kind = {hasMark ? "Unicode text, UTF-8 (with BOM)" : "Unicode text, UTF-8", {}, "utf-8"};
    text.erase(0, hasMark ? 3 : 0);
  } else if (std::none_of(bytes.begin(), bytes.end(), isContinuationByte) ||
             std::none_of(bytes.begin(), bytes.end(), [](char c) { return (c & 0xE0) == 0x80; })) {
    kind = {"ISO-8859", {}, "iso-8859-1"};
  } else {
    kind = {"Non-ISO extended-ASCII", {}, "unknown-8bit"};
  }
  const auto isBinary = [](unsigned char c) { return c == 0x7F || (c < ' ' && (c < '\a' || c > '\r') && c != '\33'); };
  return std::any_of(text.begin(), text.end(), isBinary) ? String() : text;
}

} // namespace

ContentKind identifyBytes(std::string_view bytes, bool isWhole) {
  if (bytes.size() <= 1)
    return bytes.empty() ? ContentKind{"empty", "inode/x-empty"}
                         : ContentKind{"very short file (no magic)", "application/octet-stream"};
  chargeWork(bytes.size() / 4);
  ContentKind kind;
  const String text = decodeText(bytes.substr(0, 64 << 10), kind);
  const std::string_view encoding = text.empty() ? "binary" : kind.encoding;
  for (const Signature &signature : kSignatures)
    if (bytes.substr(std::min(signature.offset, bytes.size())).starts_with(signature.bytes))
      return {concat(signature.description, signature.details ? signature.details(bytes, isWhole) : ""),
              signature.mimeType, encoding};
  if (text.empty())
    return {"data", "application/octet-stream"};
  if (const size_t documents = countJsonDocuments(bytes))
    return {documents > 1 ? "New Line Delimited JSON text data" : "JSON text data",
            documents > 1 ? "application/x-ndjson" : "application/json", encoding};
  if (isCsv(text))
    return {"CSV text", "text/csv", encoding};
  const Language language = identifyLanguage(text);
  return {concat(language.name, language.name.empty() ? "" : ", ", kind.description, " text",
                 language.isExecutable ? " executable" : "", remarksOn(text)),
          language.mimeType, encoding};
}

} // namespace vshvm
