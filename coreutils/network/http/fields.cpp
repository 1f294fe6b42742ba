#include "coreutils/network/http/fields.h"

#include "coreutils/network/http/url.h"
#include "text/prefix.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm::http {
namespace {

// Takes the text up to the next semicolon that is not in quotes.
std::string_view takeParameter(std::string_view &text) {
  size_t end = 0;
  for (bool isQuoted = false; end < text.size() && (isQuoted || text[end] != ';'); ++end)
    if (text[end] == '"')
      isQuoted = !isQuoted;
  const std::string_view parameter = text.substr(0, end);
  text.remove_prefix(std::min(end + 1, text.size()));
  return parameter;
}

} // namespace

Parameter splitParameter(std::string_view text) {
  const size_t equals = text.find('=');
  return {trim(text.substr(0, equals)), equals == kNotFound ? "" : trim(text.substr(equals + 1))};
}

std::optional<Instant> parseDate(std::string_view text) {
  // Without a clock time, it would be read as a phrase about today.
  return contains(text, ':') ? parseDatePhrase(text, {}, TimeZone()) : std::nullopt;
}

String formatDate(Instant time) { return formatTime("%a, %d %b %Y %T GMT", toCivil(time)); }

std::optional<uint64_t> firstByteOf(std::string_view range) {
  range.remove_prefix(std::min(range.size(), range.find_first_of("0123456789*")));
  const std::optional<int64_t> first = parseInteger(range.substr(0, range.find('-')));
  return first ? std::optional(static_cast<uint64_t>(*first)) : std::nullopt;
}

String fileNameIn(std::string_view disposition, bool readsEncodedName) {
  chargeWork(disposition.size());
  String name;
  while (!disposition.empty()) {
    Parameter parameter = splitParameter(takeParameter(disposition));
    if (takePrefix(parameter.value, '"'))
      parameter.value = parameter.value.substr(0, parameter.value.find('"'));
    if (equalsIgnoringAsciiCase(parameter.name, "filename") && name.empty())
      name = parameter.value;
    else if (equalsIgnoringAsciiCase(parameter.name, "filename*") && readsEncodedName) // CHARSET'LANGUAGE'NAME
      name = percentDecoded(parameter.value.substr(parameter.value.rfind('\'') + 1));
  }
  name.erase(0, name.find_last_of("/\\") + 1);
  const bool hasControl = std::any_of(name.begin(), name.end(), [](unsigned char c) { return c < ' '; });
  return hasControl || name == "." || name == ".." || name == "-" ? String() : name;
}

} // namespace vshvm::http
