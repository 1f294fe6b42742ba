#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

void reverseInto(char *out, std::string_view line) {
  for (uint64_t word = 0; line.size() >= sizeof word; line.remove_suffix(sizeof word), out += sizeof word) {
    std::memcpy(&word, line.end() - sizeof word, sizeof word);
    word = __builtin_bswap64(word);
    std::memcpy(out, &word, sizeof word);
  }
  std::reverse_copy(line.begin(), line.end(), out);
}

int runRev(Process &proc, NoOptions &, Args paths) {
  const bool utf8 = proc.usesUtf8();
  Writer &out = proc.out();
  const auto reverseLines = [&](Reader &input, std::string_view) {
    while (const Chunk lines = input.nextLines()) {
      forEachLine(lines.view(), '\n', [&](std::string_view line) {
        char *start = out.reserve(line.size() + 1), *end = start + line.size();
        reverseInto(start, line);
        // The bytes of each longer character go back in their order.
        for (size_t offset = 0; utf8 && (offset += asciiPrefixLength(line.substr(offset))) < line.size();) {
          do {
            const size_t length = decodeUtf8(line, offset).length;
            copyBytes(end - offset - length, line.substr(offset, length));
            offset += length;
          } while (offset < line.size() && !isAscii(line[offset]));
        }
        *end = '\n';
        out.commit(end + (line.end() != lines.view().end()));
      });
    }
  };
  return forEachInput(proc, paths, reverseLines, InputWording::Short);
}

} // namespace

extern constexpr Command revCommand = makeCommand<runRev>({.name = "rev",
                                                           .usage = "[FILE]...",
                                                           .summary = "Reverse the characters of each line.",
                                                           .version = "from util-linux 2.38.1"});

} // namespace vshvm
