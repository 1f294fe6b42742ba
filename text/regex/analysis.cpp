// Works out what can follow each instruction, which lets the backtracker settle most choices by the next byte.
#include "text/regex/program.h"

namespace vshvm::regex {
namespace {

using Ending = Outlook::Ending;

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
  Outlook anything{{}, Ending::Maybe};
  anything.bytes.invert();
  switch (instruction.op) {
  case Op::Run: return either({program.leadingBytes(instruction)}, outlooks[pc + 1]);
  case Op::Split:
  case Op::LeaveIfStuck: return either(outlooks[pc + 1], outlooks[instruction.target]);
  case Op::Jump: return outlooks[instruction.target];
  case Op::Save: return outlooks[pc + 1];
  case Op::Anchor: return throughAnchor(program, static_cast<Anchor>(instruction.value), outlooks[pc + 1]);
  case Op::Enter:
    if (static_cast<Enclosure>(instruction.value) == Enclosure::Atomic)
      return anything;
    return {outlooks[instruction.target].bytes, std::min(outlooks[instruction.target].ending, Ending::Maybe)};
  case Op::Leave: return {{}, Ending::Surely};
  case Op::Match: return {{}, program.notEmpty ? Ending::Maybe : Ending::Surely};
  default: return instruction.takesCharacter() ? Outlook{program.leadingBytes(instruction)} : anything;
  }
}

void findOutlooks(Program &program) {
  program.outlooks.resize(program.code.size());
  // Only a loop's way back needs another pass.
  for (bool again = true; again;) {
    bool loops = false, changed = false;
    for (size_t pc = program.code.size(); pc-- > 0;) {
      const Outlook outlook = outlookAt(program, pc);
      loops |= program.code[pc].op == Op::Split && program.code[pc].target <= pc;
      changed |= outlook != program.outlooks[pc];
      program.outlooks[pc] = outlook;
    }
    chargeWork(2 * program.code.size());
    again = loops && changed;
  }
}

RunScanner scannerFor(const Program &program, const CharSet &set) {
  ByteSet members = set.bytes();
  if (program.utf8) // A byte above ASCII must be decoded.
    for (unsigned byte = members.next(0x80); byte < 256; byte = members.next(byte))
      members.remove(byte);
  ByteSet others = members;
  others.invert();
  RunScanner scanner{};
  unsigned first = members.next(0);
  scanner.isUsable = first < 256;
  for (size_t range = 0; range < RunScanner::kMostRanges; ++range) {
    const unsigned end = others.next(first);
    scanner.firsts[range] = first < 256 ? UnsignedByteVector{} + static_cast<uint8_t>(first) : scanner.firsts[0];
    scanner.spans[range] =
        first < 256 ? UnsignedByteVector{} + static_cast<uint8_t>(end - first - 1) : scanner.spans[0];
    first = members.next(end);
  }
  scanner.isUsable &= first == 256;
  return scanner;
}

void classifyChoices(Program &program) {
  for (size_t pc = 0; pc < program.code.size(); ++pc) {
    Instruction &instruction = program.code[pc];
    if (instruction.op == Op::Run) {
      const Outlook &next = program.outlooks[pc + 1];
      instruction.flag = (program.leadingBytes(instruction) & next.bytes).empty() && next.ending != Ending::Maybe;
      instruction.target = program.scanners.size();
      program.scanners.push_back(scannerFor(program, program.sets[instruction.value]));
      program.isDeterministic &= instruction.flag || (next.bytes & program.leadingBytes(instruction)).empty();
      chargeWork(16);
    } else if (instruction.op == Op::Split) {
      program.isDeterministic &= (program.outlooks[pc + 1].bytes & program.outlooks[instruction.target].bytes).empty();
    }
  }
}

void classifyStart(Program &program) {
  size_t pc = 0;
  while (program.code[pc].op == Op::Save)
    ++pc;
  const Instruction &first = program.code[pc];
  if (first.op == Op::Anchor) {
    if (const auto anchor = static_cast<Anchor>(first.value);
        anchor == Anchor::TextStart || anchor == Anchor::LineStart)
      program.startAnchor = anchor;
    return;
  }
  pc += first.op == Op::Set;
  if (program.isRegular && program.code[pc].op == Op::Run && program.code[pc].value == first.value)
    program.leadingRun = pc;
}

} // namespace

void analyze(Program &program) {
  findOutlooks(program);
  classifyChoices(program);
  classifyStart(program);
}

} // namespace vshvm::regex
