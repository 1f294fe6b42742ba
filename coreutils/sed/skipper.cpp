#include "coreutils/sed/skipper.h"

#include "text/scan.h"

#include <algorithm>

namespace vshvm::sed {
namespace {

using enum Address::Type;

size_t sizeOfLines(std::string_view lines, uint64_t count) {
  constexpr size_t kStretch = 1024;
  size_t offset = 0;
  for (size_t here;
       count > 16 && offset < lines.size() && (here = countByte(lines.substr(offset, kStretch), '\n')) < count;
       offset += kStretch)
    count -= here;
  for (; count > 0 && offset < lines.size(); --count)
    offset = std::min(lines.find('\n', offset), lines.size()) + 1;
  return std::min(offset, lines.size());
}

} // namespace

Skipper::Skipper(const Script &script, Cache &cache) : script_(script) {
  const auto goesByNumber = [](const Address &address) {
    return address.type != None && address.type != Last && address.type != Matching;
  };
  needsLineNumbers_ = std::any_of(script.code.begin(), script.code.end(), [&](const Instruction &instruction) {
    return instruction.letter == '=' || goesByNumber(instruction.first) || goesByNumber(instruction.last);
  });
  bool canSkip = std::all_of(script.patterns.begin(), script.patterns.end(),
                             [](const Pattern &pattern) { return bool(pattern.regex); });
  for (size_t index = 0; index < script.code.size() && canSkip;) {
    const Instruction &instruction = script.code[index];
    const bool bySubstitution = instruction.first.type == None && instruction.letter == 's';
    canSkip = !instruction.negated && (instruction.first.type != None || bySubstitution);
    gates_.push_back({index, nullptr});
    if (bySubstitution || instruction.first.type == Matching) {
      const Pattern &pattern =
          script
              .patterns[bySubstitution ? script.substitutions[instruction.operand].pattern : instruction.first.pattern];
      String error;
      canSkip &= bool(gates_.back().regex =
                          Regex::cached(cache, pattern.text, script.dialect, pattern.flags | kRegexLines, error));
    }
    index = instruction.letter == '{' ? instruction.operand : index + 1;
  }
  pause_ = canSkip ? 0 : SIZE_MAX;
}

size_t Skipper::idleBytesOf(Gate &gate, std::string_view lines, uint64_t lineNumber, const Range &range) {
  const Instruction &instruction = script_.code[gate.instruction];
  const Address &address = instruction.first;
  if (range.state == RangeState::Open)
    return 0;
  if (gate.idleUntilLeft <= lines.size())
    return lines.size() - gate.idleUntilLeft;
  size_t idle = lines.size();
  if (gate.regex) {
    if (const size_t hit = gate.regex->findLine(lines, 0); hit != kNotFound)
      idle = findLastByte(lines.substr(0, hit), '\n') + 1;
  } else if (address.type != Last && address.number > lineNumber) {
    idle = sizeOfLines(lines, address.number - lineNumber - 1);
  } else if (address.type == Every) {
    idle = sizeOfLines(lines, address.step - 1 - (lineNumber - address.number) % address.step);
  } else if (address.type == Line && instruction.last.type != None && range.state == RangeState::Waiting) {
    idle = 0;
  }
  gate.idleUntilLeft = lines.size() - idle;
  return idle;
}

size_t Skipper::idleBytes(std::string_view lines, uint64_t block, uint64_t lineNumber, std::span<const Range> ranges) {
  if (std::exchange(block_, block) != block)
    for (Gate &gate : gates_)
      gate.idleUntilLeft = kNotFound;
  size_t idle = lines.size();
  for (size_t index = 0; index < gates_.size() && idle > 0; ++index)
    idle = std::min(idle, idleBytesOf(gates_[index], lines, lineNumber, ranges[gates_[index].instruction]));
  if (idle == lines.size())
    idle = findLastByte(lines.substr(0, idle - 1), '\n') + 1;
  misses_ = idle > 0 ? 0 : misses_ + 1;
  pause_ = misses_ < 4 ? 0 : std::min<size_t>(4 * misses_, 256);
  return idle;
}

} // namespace vshvm::sed
