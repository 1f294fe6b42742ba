#include "coreutils/jq/syntax.h"

#include "text/scan.h"

namespace vshvm::jq {

void Syntax::report(const Source &source, std::string_view place, std::string_view message) {
  const std::string_view text = source.text;
  const size_t offset = place.data() - text.data();
  const size_t lineStart = findLastByte(text.substr(0, offset), '\n') + 1, column = offset - lineStart;
  const std::string_view line = text.substr(lineStart, text.find('\n', offset) - lineStart);
  chargeScan(offset + line.size());
  report(concat(message, " at ", source.name, ", line ", countByte(text.substr(0, offset), '\n') + 1, ", column ",
                column + 1, ":\n    ", line, "\n    ", String(column, ' '),
                String(std::max<size_t>(1, std::min(place.size(), line.size() - column)), '^')));
}

void Syntax::report(std::string_view message) {
  append(errors_, "jq: error: ", message, '\n');
  ++errorCount_;
}

} // namespace vshvm::jq
