#include "coreutils/text/float_format.h"

#include "coreutils/common/arguments.h"

namespace vshvm {

FloatFormat FloatFormat::parse(Process &proc, std::string_view text) {
  FloatFormat format;
  size_t offset = 0;
  // True if it stops at a conversion.
  const auto takeLiteral = [&](String &literal) {
    for (; offset < text.size(); literal += text[offset++]) {
      if (text[offset] == '%' && text.substr(++offset, 1) != "%")
        return true;
    }
    return false;
  };
  if (!takeLiteral(format.prefix))
    proc.die(1, "format ", quoted(proc, text), " has no % directive");
  Conversion &conversion = format.conversion;
  offset = parseConversion(text, offset, conversion);
  offset += text.substr(offset).starts_with('L');
  if (offset == text.size())
    proc.die(1, "format ", quoted(proc, text), " ends in %");
  const bool hasStar =
      conversion.width == Conversion::kFromArgument || conversion.precision == Conversion::kFromArgument;
  conversion.letter = hasStar ? '*' : text[offset];
  if (++offset; takeLiteral(format.suffix))
    proc.die(1, "format ", quoted(proc, text), " has too many % directives");
  return format;
}

} // namespace vshvm
