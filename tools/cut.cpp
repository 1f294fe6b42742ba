#include "host/text.h"
#include "text/utf8.h"

#include <vshvm/tools.h>

#include <algorithm>

namespace vshvm {
namespace {

std::string notice(size_t cut, size_t total, size_t lines) {
  return "\n[truncated: " + std::to_string(cut) + " of " + std::to_string(total) + " characters" +
         (lines > 1 ? ", " + std::to_string(lines) + " lines" : "") + "]\n";
}

} // namespace

std::string keepHeadAndTail(std::string_view bytes, size_t maxLength) {
  const size_t total = maxLength == 0 || bytes.size() <= maxLength ? 0 : countCharacters(bytes);
  if (total <= maxLength)
    return withValidUtf8(bytes);
  // The notice counts against the bound, unless that would leave next to nothing.
  const size_t room = notice(total, total, total).size();
  const size_t kept = maxLength >= room * 3 / 2 ? maxLength - room : maxLength;
  const size_t headEnd = characterOffset(bytes, kept - kept / 2);
  size_t tailStart = bytes.size();
  for (size_t count = 0; count < kept / 2; ++count)
    tailStart -= decodeUtf8Before(bytes, tailStart).length;
  const std::string_view middle = bytes.substr(headEnd, tailStart - headEnd);
  return withValidUtf8(bytes.substr(0, headEnd)) +
         notice(total - kept, total, std::count(middle.begin(), middle.end(), '\n')) +
         withValidUtf8(bytes.substr(tailStart));
}

} // namespace vshvm
