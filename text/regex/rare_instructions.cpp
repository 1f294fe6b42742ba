// The backtracker's instructions for calls, conditions and verbs. They stay out of its loop, which few patterns leave.
#include "text/line_bounds.h"
#include "text/regex/backtracker.h"

#include <algorithm>
#include <utf8proc.h>

namespace vshvm::regex {

void Backtracker::setRegister(uint32_t index, size_t value) {
  if (registers_[index] != value)
    push({Frame::Kind::Restore, index, std::exchange(registers_[index], value), 0});
}

// A record in calls_ is where to return, the position, and the caller's registers. Backtracking may come back into a
// call that has returned, so a record stays until the register that marks their end is restored.
bool Backtracker::enterCall(uint32_t &pc, size_t position) {
  const uint32_t current = program_.code[pc - 1].value, end = current + 1;
  for (size_t call = registers_[current]; call != kNotFound && calls_[call + 1] == position;
       call = calls_[call + 2 + current]) {
    chargeWork(1);
    if (calls_[call] == pc) // It would call itself for ever.
      return false;
  }
  const size_t record = registers_[end] == kNotFound ? 0 : registers_[end];
  calls_.resize(record);
  calls_.insert(calls_.end(), {pc, position});
  calls_.insert(calls_.end(), registers_.begin(), registers_.end());
  setRegister(current, record);
  setRegister(end, calls_.size());
  pc = program_.code[pc - 1].target;
  return true;
}

void Backtracker::leaveCall(uint32_t &pc) {
  const uint32_t current = program_.code[pc - 1].value;
  const size_t record = registers_[current];
  for (uint32_t index = program_.firstLocalRegister; index < registers_.size(); ++index)
    if (index != current + 1)
      setRegister(index, calls_[record + 2 + index]);
  pc = calls_[record];
}

void Backtracker::abandonAttempt(Cut cut, size_t position, size_t base) {
  while (backtrack(base).position != kNotFound)
    chargeWork(1);
  if (cut == Cut::Skip && position > attemptStart_)
    ruledOut_ = stepBack(position, 1);
  else if (cut == Cut::Commit)
    ruledOut_ = program_.isInLines ? findLineEnd(text_, position, program_.terminator) : text_.size();
}

size_t Backtracker::endOfCluster(size_t position) const {
  utf8proc_int32_t state = 0;
  size_t end = position;
  for (Character previous{}, next{}; end < text_.size(); end += next.length, previous = next) {
    chargeWork(4);
    next = decodeCharacter(text_, end, program_.utf8);
    if (program_.isInLines && text_[end] == program_.terminator)
      break;
    if (end > position &&
        (!previous.isValid() || !next.isValid() || utf8proc_grapheme_break_stateful(previous.code, next.code, &state)))
      break;
  }
  return end > position ? end : kNotFound;
}

Backtracker::Place Backtracker::runRare(uint32_t pc, size_t position, size_t base) {
  const Instruction &instruction = program_.code[pc - 1];
  chargeWork(instruction.op == Op::Call || instruction.op == Op::Return ? 2 + registers_.size() : 1);
  bool holds = true;
  switch (instruction.op) {
  case Op::Call: holds = enterCall(pc, position); break;
  case Op::Return: leaveCall(pc); break;
  case Op::IsSet: holds = registers_[instruction.value] != kNotFound; break;
  case Op::AtMark: holds = position == registers_[instruction.value]; break;
  case Op::AtSearchStart: holds = position == searchStart_; break;
  case Op::Cluster: position = endOfCluster(position); break;
  default: abandonAttempt(static_cast<Cut>(instruction.value), position, base); holds = false;
  }
  return {pc, holds ? position : kNotFound};
}

} // namespace vshvm::regex
