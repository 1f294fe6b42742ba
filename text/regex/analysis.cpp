// Works out what can follow each instruction, which lets the backtracker settle most choices by the next byte.
#include "base/check.h"
#include "base/switches.h"
#include "text/regex/program.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Ending = Outlook::Ending;

Outlook anything() {
  Outlook outlook{{}, Ending::Maybe};
  outlook.bytes.invert();
  return outlook;
}

Outlook either(Outlook first, const Outlook &second) {
  first.bytes.add(second.bytes);
  first.ending = std::max(first.ending, second.ending);
  return first;
}

Outlook throughAnchor(const Program &program, Anchor anchor, Outlook next) {
  if (anchor != Anchor::TextEnd && anchor != Anchor::LineEnd && anchor != Anchor::TextEndOrFinalNewline)
    return {next.bytes, std::min(next.ending, Ending::Maybe)};
  Outlook outlook{{}, std::min(next.ending, Ending::AtTextEnd)};
  if (anchor != Anchor::TextEnd)
    outlook.bytes.add(anchor == Anchor::LineEnd ? program.terminator : '\n');
  return outlook;
}

Outlook outlookAt(const Program &program, size_t pc) {
  const Instruction &instruction = program.code[pc];
  const Vector<Outlook> &outlooks = program.outlooks;
  switch (instruction.op) {
  case Op::Run: return either({program.leadingBytes(instruction)}, outlooks[pc + 1]);
  case Op::Split:
  case Op::LeaveIfStuck: return either(outlooks[pc + 1], outlooks[instruction.target]);
  case Op::Jump: return outlooks[instruction.target];
  case Op::Switch:
  case Op::Rank:
  case Op::FailIfStuck:
  case Op::Save: return outlooks[pc + 1];
  case Op::Anchor: return throughAnchor(program, static_cast<Anchor>(instruction.value), outlooks[pc + 1]);
  case Op::BackReference: return anything();
  case Op::Match: return {{}, Ending::Surely};
  default: return {program.leadingBytes(instruction)};
  }
}

// As in GNU's tools, a stray byte of a pattern matches part of a character too.
bool mayMatchInsideCharacter(const Program &program) {
  const auto isStray = [&](const Instruction &each) {
    if (each.op != Op::Set && each.op != Op::Run)
      return each.op == Op::Byte && each.value >= 0x80;
    const ByteSet bytes = program.leadingBytes(each);
    return bytes.next(0x80) < 0xC0 && !program.sets[each.value].mayHaveMultibyte();
  };
  return program.utf8 && std::any_of(program.code.begin(), program.code.end(), isStray);
}

void findOutlooks(Program &program) {
  if (!takesQuickPaths()) {
    program.outlooks.resize(program.code.size(), anything());
    return;
  }
  program.outlooks.resize(program.code.size());
  // Only a loop's way back needs another pass.
  for (bool again = true; again;) {
    bool loops = false, changed = false;
    for (size_t pc = program.code.size(); pc-- > 0;) {
      const Outlook outlook = outlookAt(program, pc);
      const Instruction &instruction = program.code[pc];
      loops |= (instruction.op == Op::Split || instruction.op == Op::Jump) && instruction.target <= pc;
      changed |= outlook != program.outlooks[pc];
      program.outlooks[pc] = outlook;
    }
    chargeWork(2 * program.code.size());
    again = loops && changed;
  }
}

void makeScanners(Program &program) {
  ByteSet undecoded;
  undecoded.addRange(0, program.utf8 ? 0x7F : 0xFF);
  program.scanners.reserve(program.sets.size());
  for (const CharSet &set : program.sets)
    program.scanners.emplace_back(set.bytes() & undecoded);
  if (!program.startAnchor)
    program.entry.firstBytes = ByteScanner(program.outlooks[0].bytes);
}

void findEntryForAnyMatch(Program &program) {
  if (!takesQuickPaths() || !program.isRegular || program.hasEmptyRounds || program.startsInsideCharacters)
    return;
  uint32_t afterRuns = 0;
  for (uint32_t pc = 0; program.code[pc].op == Op::Run || program.code[pc].op == Op::Save; ++pc)
    if (program.code[pc].op == Op::Run)
      afterRuns = pc + 1;
  if (afterRuns > 0)
    program.entryForAnyMatch = Program::Entry{afterRuns, ByteScanner(program.outlooks[afterRuns].bytes)};
}

// Until now, the value of a Switch is the number of its branches.
void makeSwitchTables(Program &program) {
  for (uint32_t pc = 0; pc < program.code.size(); ++pc) {
    Instruction &instruction = program.code[pc];
    if (instruction.op != Op::Switch)
      continue;
    chargeWork(256 + 4 * instruction.value);
    std::array<uint32_t, 256> &table = program.switchTables.emplace_back();
    ByteSet unclaimed;
    unclaimed.invert();
    const auto claim = [&](const ByteSet &bytes, uint32_t place) {
      for (unsigned byte = bytes.next(0); byte < 256; byte = bytes.next(byte + 1)) {
        table[byte] = place;
        unclaimed.remove(byte);
      }
    };
    uint32_t split = pc + 1;
    for (uint32_t branch = 1; branch < instruction.value; ++branch) {
      const Outlook &outlook = program.outlooks[split + 1];
      claim(outlook.ending >= Ending::Maybe ? ByteSet(unclaimed) : outlook.bytes & unclaimed, split);
      split = program.code[split].target;
    }
    claim(ByteSet(unclaimed), split);
    instruction.value = program.switchTables.size() - 1;
  }
}

void findStretches(Program &program) {
  const auto isByte = [](const Instruction &instruction) { return instruction.op <= Op::Letter; };
  for (size_t pc = program.code.size() - 1; pc-- > 0;) {
    Instruction &instruction = program.code[pc];
    const Instruction &next = program.code[pc + 1];
    if (isByte(instruction)) {
      instruction.stretch = isByte(next) ? std::min<size_t>(next.stretch + 1, sizeof instruction.word) : 1;
      const uint64_t mask = instruction.op == Op::Letter ? 0xDF : 0xFF;
      instruction.mask = next.mask << 8 | mask;
      instruction.word = next.word << 8 | (instruction.value & mask);
    } else if (instruction.op == Op::Set && next.op == Op::Set && next.value == instruction.value &&
               next.stretch < UINT16_MAX) {
      instruction.stretch = next.stretch + 1;
    }
  }
}

void classifyChoices(Program &program) {
  for (uint32_t pc = 0, lastSplit = 0; pc < program.code.size(); ++pc) {
    Instruction &instruction = program.code[pc];
    program.stretchCost = std::max(program.stretchCost, (pc - lastSplit) / 4);
    if (instruction.op == Op::Run) {
      Outlook &next = program.outlooks[pc + 1];
      const unsigned byte = next.bytes.next(0);
      if (byte < 0x80 && next.bytes.next(byte + 1) == 256 && next.ending < Ending::Maybe)
        next.onlyByte = static_cast<int16_t>(byte);
      const bool overlapsNext = !(program.leadingBytes(instruction) & next.bytes).empty();
      instruction.flag = !overlapsNext && next.ending != Ending::Maybe;
      program.isDeterministic &= !overlapsNext;
      chargeWork(16);
    } else if (instruction.op == Op::Split) {
      lastSplit = pc;
      program.isDeterministic &= (program.outlooks[pc + 1].bytes & program.outlooks[instruction.target].bytes).empty();
    }
  }
}

void classifyStart(Program &program) {
  size_t pc = 0;
  for (; program.code[pc].op == Op::Save || program.code[pc].op == Op::Anchor; ++pc) {
    const auto anchor = static_cast<Anchor>(program.code[pc].value);
    if (program.code[pc].op == Op::Anchor && (anchor == Anchor::TextStart || anchor == Anchor::LineStart))
      program.startAnchor = anchor;
  }
  const Instruction &first = program.code[pc];
  if (first.op == Op::Set)
    pc += first.stretch;
  if (takesQuickPaths() && program.isRegular && program.code[pc].op == Op::Run && program.code[pc].value == first.value)
    program.leadingRun = pc;
}

} // namespace

ByteScanner::ByteScanner(const ByteSet &members) : members_(members) {
  ByteSet others = members;
  others.invert();
  unsigned first = members.next(0);
  isRanges_ = first < 256;
  for (size_t range = 0; range < kMostRanges && isRanges_; ++range) {
    const unsigned end = others.next(first);
    shifts_[range] = first < 256 ? UnsignedByteVector{} + static_cast<uint8_t>(0x80 - first) : shifts_[0];
    lasts_[range] = first < 256 ? SignedLanes{} + static_cast<int8_t>(end - first - 1 - 0x80) : lasts_[0];
    first = members.next(end);
  }
  isRanges_ &= first == 256;
}

void analyze(Program &program) {
  CHECK(program.code.back().op == Op::Match); // So every other instruction has a next.
  program.startsInsideCharacters = mayMatchInsideCharacter(program);
  findOutlooks(program);
  classifyChoices(program);
  makeSwitchTables(program);
  findStretches(program);
  classifyStart(program);
  makeScanners(program);
  findEntryForAnyMatch(program);
}

} // namespace vshvm::regex
