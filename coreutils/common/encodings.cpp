#include "coreutils/common/encodings.h"

#include <algorithm>

namespace vshvm {
namespace {

using Form = EncodingForm;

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

class Transcoder final : public OpenFile {
public:
  Transcoder(Reader &source, const Encoding &encoding) : OpenFile(kOpenRead), source_(source), encoding_(encoding) {}

  Result<Chunk> read(Process &proc) override {
    const Chunk bytes = source_.read(std::clamp(source_.peek().size(), kLongestCharacter, kChunkSize));
    proc.work(bytes.size());
    String text;
    size_t offset = 0;
    for (Character next{}; offset < bytes.size() && (next = decode(encoding_, bytes.view().substr(offset))).length;
         offset += next.length)
      appendUtf8(text, next.isValid() ? next.code : kReplacementCharacter);
    if (offset)
      source_.unread(bytes.slice(offset));
    else if (bytes)
      appendUtf8(text, kReplacementCharacter);
    return Chunk::copyOf(text);
  }
  Stat stat() const override { return {.type = FileType::Fifo}; }

private:
  Reader &source_;
  Encoding encoding_;
};

} // namespace

std::span<const Encoding> allEncodings() { return kEncodings; }

std::optional<Encoding> findEncoding(std::string_view name) {
  const String wanted = bareName(name);
  for (const Encoding &encoding : kEncodings)
    for (const std::string_view known : split(encoding.names, ' '))
      if (bareName(known) == wanted)
        return encoding;
  return std::nullopt;
}

Ref<OpenFile> transcodeToUtf8(Reader &source, const Encoding &encoding) {
  return makeRef<Transcoder>(source, encoding);
}

} // namespace vshvm
