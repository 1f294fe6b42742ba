#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/sizes.h"
#include "coreutils/compare/usage.h"
#include "text/scan.h"

#include <algorithm>

namespace vshvm {
namespace {

struct CmpOptions {
  bool showsBytes = false, listsAll = false, silent = false;
  uint64_t skips[2] = {}, limit = UINT64_MAX;
};

uint64_t parseBytes(Process &proc, std::string_view text, std::string_view option) {
  const ParsedSize size = parseSize(text, "kKMGTPEZY", 0);
  if (!size.isNumber())
    dieOfBadComparison(proc, "invalid --", option, " value '", text, '\'');
  return size.value;
}

void setSkips(Process &proc, CmpOptions &options, std::string_view text) {
  options.skips[0] = parseBytes(proc, text.substr(0, text.find(':')), "ignore-initial");
  options.skips[1] = parseBytes(proc, text.substr(text.find(':') + 1), "ignore-initial");
}

void setLimit(Process &proc, CmpOptions &options, std::string_view text) {
  options.limit = std::min(options.limit, parseBytes(proc, text, "bytes"));
}

constexpr Option kOptions[] = {
    flag<&CmpOptions::showsBytes>('b', "print-bytes", "show the bytes that differ"),
    handler<setSkips>('i', "ignore-initial", "SKIP[:SKIP2]", "skip so many bytes of each file first"),
    flag<&CmpOptions::listsAll>('l', "verbose", "list every difference, in octal"),
    handler<setLimit>('n', "bytes", "LIMIT", "compare at most so many bytes"),
    flag<&CmpOptions::silent>('s', "quiet", "give only a status"),
    flag<&CmpOptions::silent>(0, "silent", ""),
};

// As "141", or with `withCharacter` "141 a".
String showByte(uint8_t byte, bool withCharacter) {
  String text = octalString(byte);
  text.insert(0, 3 - text.size(), ' ');
  const char low = static_cast<char>(byte & 0x7F);
  if (withCharacter)
    append(text, byte & 0x80 ? " M-" : " ", isPrintable(low) ? "" : "^",
           static_cast<char>(isPrintable(low) ? low : low ^ 0x40));
  return text;
}

int compare(Process &proc, const CmpOptions &options, Reader (&inputs)[2], const std::string_view (&names)[2]) {
  const uint64_t most = std::min(
      {options.limit, remainingSize(inputs[0]).value_or(INT64_MAX), remainingSize(inputs[1]).value_or(INT64_MAX)});
  uint64_t offset = 0, newlines = 0;
  bool atLineStart = true;
  int status = 0;
  while (offset < options.limit && !inputs[0].atEnd() && !inputs[1].atEnd()) {
    const std::string_view left = inputs[0].peek().substr(
                               0, std::min<uint64_t>(inputs[1].peek().size(), options.limit - offset)),
                           right = inputs[1].peek();
    size_t same = options.listsAll && status ? 0 : right.starts_with(left) ? left.size() : 0;
    same = std::mismatch(left.begin() + same, left.end(), right.begin() + same).first - left.begin();
    newlines += options.silent ? 0 : countByte(left.substr(0, same), '\n');
    if (same < left.size()) {
      status = kDifferStatus;
      const String first = showByte(left[same], options.showsBytes), second = showByte(right[same], options.showsBytes);
      if (!options.listsAll) {
        if (!options.silent)
          proc.out().print(names[0], ' ', names[1],
                           " differ: ", proc.usesUtf8() || options.showsBytes ? "byte " : "char ", offset + same + 1,
                           ", line ", newlines + 1, options.showsBytes ? concat(" is ", first, ' ', second) : "", '\n');
        return status;
      }
      writeRightAligned(proc.out(), offset + ++same, Piece(most).view().size());
      proc.out().put(' ');
      writeLeftAligned(proc.out(), first, options.showsBytes ? 8 : 0);
      proc.out().print(' ', second, '\n');
    }
    atLineStart = left[same - 1] == '\n';
    offset += same;
    inputs[0].consume(same);
    inputs[1].consume(same);
  }
  for (size_t side = 0; side < 2; ++side)
    if (inputs[side].peek(); inputs[side].error())
      proc.die(kTroubleStatus, names[side], ": ", inputs[side].error().message());
  if (offset == options.limit || inputs[0].atEnd() == inputs[1].atEnd())
    return status;
  const String line = options.listsAll ? ""
                      : atLineStart    ? concat(", line ", newlines)
                                       : concat(", in line ", newlines + 1);
  if (!options.silent)
    proc.warn("EOF on ", names[inputs[1].atEnd()], offset ? concat(" after byte ", offset, line) : " which is empty");
  return kDifferStatus;
}

int runCmp(Process &proc, CmpOptions &options, Args operands) {
  if (options.listsAll && options.silent)
    dieOfBadComparison(proc, "options -l and -s are incompatible");
  if (operands.empty())
    dieOfBadComparison(proc, "missing operand after '", proc.commandLine.back(), '\'');
  if (operands.size() > 4)
    dieOfBadComparison(proc, "extra operand '", operands[4], '\'');
  const std::string_view names[] = {operands[0], operands.size() > 1 ? operands[1] : "-"};
  Reader inputs[2];
  for (size_t side = 0; side < 2; ++side) {
    if (side + 2 < operands.size())
      options.skips[side] = parseBytes(proc, operands[side + 2], "ignore-initial");
    if (side && names[0] == names[1] && options.skips[0] == options.skips[1])
      return 0;
    Result<Reader> input = proc.openInput(names[side]);
    if (!input && !options.silent)
      proc.warn(names[side], ": ", input.error().message());
    if (!input)
      return kTroubleStatus;
    skipInput(inputs[side] = std::move(*input), options.skips[side]);
  }
  return compare(proc, options, inputs, names);
}

} // namespace

extern constexpr Command cmpCommand =
    makeCommand<runCmp>({.name = "cmp",
                         .usage = "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
                         .summary = "Find the first byte that differs between two files.",
                         .options = kOptions,
                         .usageStatus = kTroubleStatus,
                         .version = "(GNU diffutils) 3.8",
                         .usageHint = "cmp: Try 'cmp --help' for more information."});

} // namespace vshvm
