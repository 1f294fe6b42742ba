#include "text/regex/backtracker.h"

#include <algorithm>

namespace vshvm::regex {

size_t Backtracker::nextStart(size_t from, size_t last) const {
  const Outlook &outlook = program_.outlooks[0];
  if (program_.startAnchor == Anchor::TextStart)
    return from == 0 && outlook.allows(text_, 0) ? 0 : text_.size() + 1;
  if (program_.startAnchor == Anchor::LineStart) {
    while (from <= last && !((from == 0 || text_[from - 1] == program_.terminator) && outlook.allows(text_, from)))
      from = std::min(text_.find(program_.terminator, from), text_.size()) + 1;
    return from;
  }
  if (outlook.ending < Outlook::Ending::Maybe) {
    const size_t end = std::min(last + 1, text_.size());
    while (from < end && !outlook.bytes.has(text_[from]))
      ++from;
  }
  return from;
}

bool Backtracker::tryStarts(size_t &from, size_t last) {
  while ((from = nextStart(from, last)) <= last) {
    attemptStart_ = registers_[0] = from;
    if (groups_.size() > 1 || !program_.isRegular)
      std::fill(registers_.begin() + 1, registers_.end(), kNotFound);
    matchEnd_ = kNotFound;
    depth_ = 0;
    if (run(0, from))
      return true;
    if (program_.leadingRun && !remembers_)
      from = endOfRun(program_.code[*program_.leadingRun], from);
    from += from < text_.size() ? decodeCharacter(text_, from, program_.utf8).length : 1;
  }
  return false;
}

void Backtracker::noteWaste(size_t position, size_t steps) {
  furthest_ = std::max(furthest_, position);
  waste_ += steps;
  if ((unchargedWork_ += steps) < 256) [[likely]]
    return;
  chargeWork(std::exchange(unchargedWork_, 0));
  if (!remembers_ && program_.isRegular && waste_ > 256 + 8 * (furthest_ - searchStart_)) {
    remembers_ = true;
    tried_.clear();
    triedBase_ = attemptStart_;
  }
}

bool Backtracker::wasTried(const Instruction &choice, size_t position) {
  size_t bit = (position - triedBase_) * program_.choiceCount + choice.choice;
  if (bit / 64 >= tried_.size()) [[unlikely]] {
    // What lies before this attempt is never asked about again.
    const size_t dropped = (attemptStart_ - triedBase_) / 64 * program_.choiceCount;
    if (2 * dropped > tried_.size()) {
      tried_.erase(tried_.begin(), tried_.begin() + static_cast<ptrdiff_t>(std::min(dropped, tried_.size())));
      triedBase_ += dropped / program_.choiceCount * 64;
      bit -= 64 * dropped;
    }
    tried_.resize(std::max(tried_.size(), bit / 64 + 16));
  }
  const uint64_t mask = uint64_t{1} << (bit % 64);
  return std::exchange(tried_[bit / 64], tried_[bit / 64] | mask) & mask;
}

inline size_t Backtracker::endOfRun(const Instruction &instruction, size_t position) const {
  const CharSet &set = program_.sets[instruction.value];
  const RunScanner &scanner = program_.scanners[instruction.target];
  const size_t size = text_.size();
  while (position < size) {
    if (scanner.isUsable && size >= kVectorSize) {
      const size_t base = std::min(position, size - kVectorSize);
      const auto bytes = reinterpret_cast<UnsignedByteVector>(loadBytes(text_.data() + base));
      const auto inRange = [&](size_t range) { return bytes - scanner.firsts[range] <= scanner.spans[range]; };
      const uint32_t members = highBits(inRange(0) | inRange(1) | inRange(2) | inRange(3));
      position += std::countr_one(members >> (position - base));
      if (position == base + kVectorSize)
        continue;
      if (isAscii(text_[position]))
        break;
    }
    const Character character = decodeCharacter(text_, position, program_.utf8);
    if (!set.has(character.code))
      break;
    position += character.length;
  }
  return position;
}

// Stops short of a position that has been tried. kNotFound if the first has.
size_t Backtracker::endOfUntriedRun(const Instruction &instruction, size_t position) {
  size_t end = kNotFound;
  while (!wasTried(instruction, position) && (end = position) < text_.size()) {
    const Character character = decodeCharacter(text_, position, program_.utf8);
    if (!program_.sets[instruction.value].has(character.code))
      break;
    position += character.length;
  }
  return end;
}

size_t Backtracker::endOfBackReference(const Instruction &instruction, size_t position) const {
  const Span group{registers_[size_t{2} * instruction.value], registers_[size_t{2} * instruction.value + 1]};
  if (!group.found() || group.end == kNotFound || group.end < group.start)
    return kNotFound;
  const std::string_view wanted = group.in(text_);
  chargeScan(wanted.size());
  if (!instruction.flag)
    return text_.substr(position).starts_with(wanted) ? position + wanted.size() : kNotFound;
  for (size_t offset = 0; offset < wanted.size();) {
    if (position == text_.size())
      return kNotFound;
    const Character expected = decodeCharacter(wanted, offset, program_.utf8),
                    found = decodeCharacter(text_, position, program_.utf8);
    if (lowerCase(expected.code) != lowerCase(found.code))
      return kNotFound;
    offset += expected.length;
    position += found.length;
  }
  return position;
}

inline bool Backtracker::holds(Anchor anchor, size_t position) const {
  switch (anchor) {
  case Anchor::TextStart: return position == 0;
  case Anchor::TextEnd: return position == text_.size();
  case Anchor::TextEndOrFinalNewline:
    return position == text_.size() || (position + 1 == text_.size() && text_.back() == '\n');
  case Anchor::LineStart: return position == 0 || text_[position - 1] == program_.terminator;
  case Anchor::LineEnd: return position == text_.size() || text_[position] == program_.terminator;
  default: return anchorHolds(anchor, program_.sideBefore(text_, position), program_.sideAfter(text_, position));
  }
}

size_t Backtracker::stepBack(size_t position, size_t count) const {
  for (; count > 0; --count) {
    if (position == 0)
      return kNotFound;
    position -= program_.utf8 && !isAscii(text_[position - 1]) ? decodeUtf8Before(text_, position).length : 1;
  }
  return position;
}

// Where to go on after the group, or kNotFound.
size_t Backtracker::runEnclosed(uint32_t pc, size_t position) {
  checkStack();
  const auto enclosure = static_cast<Enclosure>(program_.code[pc].value);
  const size_t base = depth_, outerEnd = std::exchange(matchEnd_, kNotFound);
  const bool matched = run(pc + 1, position);
  const size_t end = std::exchange(matchEnd_, outerEnd);
  // Its choices are final, but its groups can still be undone.
  const auto frames = std::span(stack_).subspan(base, depth_ - base);
  depth_ = base + (std::remove_if(frames.begin(), frames.end(),
                                  [](const Frame &frame) { return frame.kind != Frame::Kind::Restore; }) -
                   frames.begin());
  if (matched == (enclosure == Enclosure::NotAhead || enclosure == Enclosure::NotBehind))
    return kNotFound;
  return enclosure == Enclosure::Atomic ? end : position;
}

inline void Backtracker::recordMatch(size_t end) {
  matchEnd_ = registers_[1] = end;
  const size_t count = std::min<size_t>(groups_.size(), program_.registerCount / 2);
  for (size_t group = 0; group < count; ++group)
    groups_[group] = {registers_[2 * group], registers_[2 * group + 1]};
  if (count > 0) // A \K in a look-around may have put the start anywhere.
    groups_[0].start = std::clamp(groups_[0].start, attemptStart_, end);
}

inline bool Backtracker::backtrack(size_t base, uint32_t &pc, size_t &position) {
  noteWaste(position, 2 + (depth_ > base ? 0 : (position - std::min(position, attemptStart_)) / 4));
  for (; depth_ > base; --depth_) {
    Frame &frame = stack_[depth_ - 1];
    if (frame.kind == Frame::Kind::Restore) {
      registers_[frame.index] = frame.position;
      continue;
    }
    pc = frame.index;
    position = frame.position;
    if (frame.kind == Frame::Kind::Resume) {
      --depth_;
      return true;
    }
    const Outlook &outlook = program_.outlooks[pc];
    bool found = false;
    while (!found && position > frame.floor) {
      position = isAscii(text_[position - 1]) ? position - 1 : std::max(stepBack(position, 1), frame.floor);
      found = outlook.allows(text_, position);
    }
    noteWaste(frame.position, (frame.position - position) / 2);
    frame.position = position;
    if (found)
      return true;
  }
  return false;
}

bool Backtracker::run(uint32_t pc, size_t position) {
  const Instruction *const code = program_.code.data();
  const Outlook *const outlooks = program_.outlooks.data();
  const std::string_view text = text_;
  const size_t base = depth_;
  // Each case continues on success, and breaks on failure.
  while (true) {
    const Instruction &instruction = code[pc++];
    switch (instruction.op) {
    case Op::Byte:
      if (position == text.size() || static_cast<unsigned char>(text[position]) != instruction.value)
        break;
      ++position;
      continue;
    case Op::Letter:
      if (position == text.size() || (static_cast<unsigned char>(text[position]) | 0x20U) != instruction.value)
        break;
      ++position;
      continue;
    case Op::Multibyte:
    case Op::Set: {
      if (position == text.size())
        break;
      const Character character = decodeCharacter(text, position, program_.utf8);
      if (instruction.op == Op::Set ? !program_.sets[instruction.value].has(character.code)
                                    : character.code != instruction.value)
        break;
      position += character.length;
      continue;
    }
    case Op::Run: {
      const size_t end = remembers_ ? endOfUntriedRun(instruction, position) : endOfRun(instruction, position);
      if (end == kNotFound)
        break;
      if (!instruction.flag && end > position)
        push({Frame::Kind::GiveBack, pc, end, position});
      position = end;
      continue;
    }
    case Op::Split: {
      if (remembers_ && wasTried(instruction, position))
        break;
      const uint32_t first = instruction.flag ? instruction.target : pc,
                     second = instruction.flag ? pc : instruction.target;
      const bool firstIsOpen = outlooks[first].allows(text, position);
      if (firstIsOpen && outlooks[second].allows(text, position))
        push({Frame::Kind::Resume, second, position, 0});
      pc = firstIsOpen ? first : second;
      continue;
    }
    case Op::Jump: pc = instruction.target; continue;
    case Op::Save:
      if (depth_ > 0 || !program_.isRegular)
        push({Frame::Kind::Restore, instruction.value, registers_[instruction.value], 0});
      registers_[instruction.value] = position;
      continue;
    case Op::LeaveIfStuck: pc = registers_[instruction.value] == position ? instruction.target : pc; continue;
    case Op::Anchor:
      if (!holds(static_cast<Anchor>(instruction.value), position))
        break;
      continue;
    case Op::BackReference:
    case Op::StepBack:
    case Op::Enter: {
      const size_t next = instruction.op == Op::Enter      ? runEnclosed(pc - 1, position)
                          : instruction.op == Op::StepBack ? stepBack(position, instruction.value)
                                                           : endOfBackReference(instruction, position);
      if (next == kNotFound)
        break;
      position = next;
      pc = instruction.op == Op::Enter ? instruction.target : pc;
      continue;
    }
    case Op::Leave: matchEnd_ = position; return true;
    case Op::Match:
      if (program_.notEmpty && position == attemptStart_)
        break;
      if (matchEnd_ == kNotFound || position > matchEnd_)
        recordMatch(position);
      if (depth_ == 0 || !program_.longest || groups_.empty() || position == text.size())
        return true;
      break;
    }
    if (!backtrack(base, pc, position))
      return matchEnd_ != kNotFound;
  }
}

} // namespace vshvm::regex
