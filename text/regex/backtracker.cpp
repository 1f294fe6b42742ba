#include "text/regex/backtracker.h"

#include "base/check.h"
#include "base/switches.h"
#include "text/line_bounds.h"

#include <algorithm>

namespace vshvm::regex {

// Past the end of the text if there is none.
[[gnu::always_inline]] inline size_t Backtracker::nextStart(size_t from) const {
  const Outlook &outlook = program_.outlooks[entry_->pc];
  if (!program_.startAnchor)
    return outlook.allows(text_, from) || from >= text_.size() ? from : entry_->firstBytes.find<true>(text_, from);
  if (program_.startAnchor == Anchor::TextStart)
    return from == 0 && outlook.allows(text_, 0) ? 0 : text_.size() + 1;
  while (from <= text_.size() &&
         !((from == 0 || text_[from - 1] == program_.terminator) && outlook.allows(text_, from)))
    from = findLineEnd(text_, from, program_.terminator) + 1;
  return from;
}

inline void Backtracker::noteWaste(size_t position, size_t steps) {
  furthest_ = std::max(furthest_, position);
  waste_ += steps;
  unchargedWork_ += steps + program_.stretchCost;
  if (unchargedWork_ >= 256) [[unlikely]]
    chargeWaste();
}

inline void Backtracker::payForWork() {
  const size_t units = unchargedWork_;
  unchargedWork_ = 0;
  chargeWork(units);
}

void Backtracker::chargeWaste() {
  payForWork();
  if (!remembers_ && program_.isRegular && waste_ > 256 + 8 * (furthest_ - searchStart_)) {
    remembers_ = true;
    seam_ = kNotFound;
    tried_.clear(attemptStart_);
  }
}

// For a search that follows one which read on past its match. Says whether this one is to note its choices.
[[gnu::noinline]] bool Backtracker::takeOverFailures(size_t from, size_t groupCount) {
  constexpr size_t kFreeBytes = 256;
  // Where a round of a repeat may be empty, notes can change which way wins, though not how long the longest is.
  const bool notesAreExact = !program_.hasEmptyRounds || (program_.longest && groupCount <= 1);
  if (!takesQuickPaths() || !program_.isRegular || !notesAreExact || from < furthestEnd_)
    return false;
  const bool overlaps = from >= overlap_.start && from < overlap_.end;
  if (!overlaps)
    overlap_ = {.start = from};
  overlap_.end = std::max(overlap_.end, furthest_);
  overlap_.bytesReread += furthest_ - std::min(furthest_, from);
  if (remembers_ && overlaps) {
    seam_ = from;
    triedAtSeam_.clear(from);
    return true;
  }
  tried_.clear(from);
  seam_ = kNotFound;
  return overlap_.bytesReread > bufferSize(kFreeBytes + 8 * (std::max(overlap_.end, from) - overlap_.start));
}

// Stops short of a position that has been tried. kNotFound if the first has.
size_t Backtracker::endOfUntriedRun(const Instruction &instruction, size_t position) {
  size_t end = kNotFound;
  while (!wasTried(instruction, position)) {
    end = position;
    if (position == text_.size())
      break;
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

[[gnu::always_inline]] inline bool Backtracker::holds(Anchor anchor, size_t position) const {
  switch (anchor) {
  case Anchor::TextStart: return position == 0;
  case Anchor::TextEnd: return position == text_.size();
  case Anchor::TextEndOrFinalNewline:
    return position == text_.size() || (position + 1 == text_.size() && text_.back() == '\n');
  case Anchor::LineStart: return position == 0 || text_[position - 1] == program_.terminator;
  case Anchor::LineEnd: return position == text_.size() || text_[position] == program_.terminator;
  case Anchor::NotAfterWord: return !program_.isAfterWord(text_, position);
  case Anchor::NotBeforeWord: return !program_.isBeforeWord(text_, position);
  default: break;
  }
  const bool isAfterWord = program_.isAfterWord(text_, position), isBeforeWord = program_.isBeforeWord(text_, position);
  if (isAfterWord == isBeforeWord)
    return anchor == Anchor::NotWordBoundary;
  return anchor == Anchor::WordBoundary || anchor == (isBeforeWord ? Anchor::WordStart : Anchor::WordEnd);
}

inline void Backtracker::recordMatch(size_t end) {
  matchEnd_ = end;
  matchRank_ = rank_;
  if (groups_.empty())
    return;
  CHECK(attemptStart_ <= registers_[0] && registers_[0] <= end);
  groups_[0] = {registers_[0], program_.looksAhead ? registers_[1] : end};
  for (size_t group = 1; group < groups_.size(); ++group)
    groups_[group] = {registers_[2 * group], registers_[2 * group + 1]};
}

// The next shorter end of a Run at which what follows may match, or kNotFound.
inline size_t Backtracker::giveBack(const Frame &frame) const {
  const Outlook &outlook = program_.outlooks[frame.index];
  const std::string_view run = text_.substr(frame.floor, frame.position - frame.floor);
  if (outlook.onlyByte >= 0) {
    const size_t last = findLastByte(run, static_cast<char>(outlook.onlyByte));
    return last == kNotFound ? kNotFound : frame.floor + last;
  }
  const bool takesAnyByte = outlook.ending >= Outlook::Ending::Maybe;
  for (size_t size = run.size(); size-- > 0;) {
    if (!takesAnyByte && !outlook.bytes.has(run[size]))
      continue;
    if (!isContinuationByte(run[size]) || !program_.utf8 || startsCharacter(run, size))
      return frame.floor + size;
  }
  return kNotFound;
}

// Where to go on, if anywhere.
Backtracker::Frame Backtracker::backtrack() {
  for (; depth_ > 0; --depth_) {
    Frame &frame = stack_[depth_ - 1];
    if (frame.kind == Frame::Kind::Restore) {
      registers_[frame.index] = frame.position;
      continue;
    }
    if (frame.kind == Frame::Kind::Resume)
      return stack_[--depth_];
    const size_t end = giveBack(frame);
    const size_t position = end == kNotFound ? frame.floor : end;
    noteWaste(frame.position, (frame.position - position) / 2);
    frame.position = position;
    if (end != kNotFound)
      return frame;
  }
  return {Frame::Kind::Restore, 0, kNotFound, 0};
}

[[gnu::always_inline]] inline bool Backtracker::attempt(size_t position) {
  const Program &program = program_;
  const Instruction *const code = program.code.data();
  const std::string_view text = text_;
  uint32_t pc = entry_->pc;
  const auto endRun = [&](const Instruction &run, size_t floor, size_t end) {
    if (end - floor > 256) [[unlikely]]
      chargeScan(end - floor);
    if (!run.flag && end > floor)
      push({Frame::Kind::GiveBack, pc, end, floor});
    position = end;
  };
  // Each case continues on success, and breaks on failure.
  while (true) {
    const Instruction &instruction = code[pc++];
    switch (instruction.op) {
    case Op::Byte:
    case Op::Letter:
      if (std::endian::native == std::endian::little && position + sizeof instruction.word <= text.size()) {
        uint64_t word;
        std::memcpy(&word, text.data() + position, sizeof word);
        if ((word & instruction.mask) != instruction.word)
          break;
        position += instruction.stretch;
        pc += instruction.stretch - 1;
        continue;
      }
      if (position == text.size() || static_cast<uint8_t>((text[position] & instruction.mask) ^ instruction.word))
        break;
      ++position;
      continue;
    case Op::Set: {
      // The copies of a set and the Run of it that follows are taken in one scan.
      const Instruction &run = code[pc - 1 + instruction.stretch];
      if (run.op == Op::Run && run.value == instruction.value && !remembers_) {
        size_t count = 0;
        const size_t start = position, end = program.endOfRun(run.value, text, start, count);
        pc += instruction.stretch;
        if (pc - 1 == program.leadingRun && start == attemptStart_)
          ruledOut_ = end;
        if (count < instruction.stretch)
          break;
        const bool isAllAscii = count == end - start;
        endRun(run,
               start + (isAllAscii ? instruction.stretch : characterOffset(text.substr(start), instruction.stretch)),
               end);
        continue;
      }
      [[fallthrough]];
    }
    case Op::Multibyte: {
      if (position == text.size())
        break;
      const Character character = characterAt(text, position, program.utf8);
      if (instruction.op == Op::Set ? !program.setHas(instruction.value, character.code)
                                    : character.code != instruction.value)
        break;
      position += character.length;
      continue;
    }
    case Op::Run: {
      size_t count = 0;
      const size_t end = remembers_ ? endOfUntriedRun(instruction, position)
                                    : program.endOfRun(instruction.value, text, position, count);
      if (end == kNotFound)
        break;
      if (pc - 1 == program.leadingRun && position == attemptStart_)
        ruledOut_ = end;
      endRun(instruction, position, end);
      continue;
    }
    case Op::Split: {
      unchargedWork_ += program.stretchCost;
      if (unchargedWork_ > Meter::kWorkPerSlice) [[unlikely]]
        payForWork();
      if (remembers_ && wasTried(instruction, position))
        break;
      const uint32_t first = instruction.flag ? instruction.target : pc,
                     second = instruction.flag ? pc : instruction.target;
      const bool firstIsOpen = program.outlooks[first].allows(text, position);
      if (firstIsOpen && program.outlooks[second].allows(text, position))
        push({Frame::Kind::Resume, second, position, 0});
      pc = firstIsOpen ? first : second;
      continue;
    }
    case Op::Switch:
      if (position < text.size())
        pc = program.switchTables[instruction.value][static_cast<uint8_t>(text[position])];
      continue;
    case Op::Rank: rank_ = instruction.value; continue;
    case Op::FailIfStuck:
      if (registers_[instruction.value] == position && registers_[instruction.target] != position)
        break;
      continue;
    case Op::Jump: pc = instruction.target; continue;
    case Op::Save:
      if (depth_ > 0 || !program.isRegular)
        push({Frame::Kind::Restore, instruction.value, registers_[instruction.value], 0});
      registers_[instruction.value] = position;
      continue;
    case Op::LeaveIfStuck:
      if (registers_[instruction.value] == position)
        pc = instruction.target;
      continue;
    case Op::Anchor:
      if (!holds(static_cast<Anchor>(instruction.value), position))
        break;
      continue;
    case Op::BackReference: {
      const size_t end = endOfBackReference(instruction, position);
      if (end == kNotFound)
        break;
      position = end;
      continue;
    }
    case Op::Match:
      furthestEnd_ = std::max(furthestEnd_, position);
      if (matchEnd_ == kNotFound || (program.isRanked ? rank_ < matchRank_ : position > matchEnd_))
        recordMatch(position);
      if (depth_ == 0 || groups_.empty() || !(program.isRanked || (program.longest && position < text.size())))
        return true;
      break;
    }
    noteWaste(position, 2 + (depth_ > 0 ? 0 : (position - attemptStart_) / 4));
    if (depth_ == 0)
      return matchEnd_ != kNotFound;
    const Frame resumed = backtrack();
    if (resumed.position == kNotFound)
      return matchEnd_ != kNotFound;
    pc = resumed.index;
    position = resumed.position;
  }
}

bool Backtracker::search(std::string_view text, size_t from, std::span<Span> groups, const Prefilter *prefilter,
                         SearchSeries *series) {
  CHECK(from <= text.size() && 2 * groups.size() <= registers_.size());
  remembers_ = series && series->lastSearch == searchNumber_ && takeOverFailures(from, groups.size());
  ++searchNumber_;
  text_ = text;
  groups_ = groups;
  entry_ = groups.empty() && program_.entryForAnyMatch ? &*program_.entryForAnyMatch : &program_.entry;
  searchStart_ = furthest_ = from;
  waste_ = ruledOut_ = furthestEnd_ = 0;
  matchEnd_ = kNotFound;
  // Each start before `checked` is one that the prefilter allows.
  for (size_t checked = prefilter ? 0 : kNotFound; from <= text.size();) {
    if (from >= checked) {
      const Span starts = prefilter->nextStarts(text, from);
      if (!starts.found())
        break;
      from = starts.start;
      checked = starts.end + 1;
    }
    from = nextStart(from);
    if (from >= std::min(checked, text.size() + 1))
      continue;
    attemptStart_ = registers_[0] = from;
    if (groups.size() > 1 || !program_.isRegular)
      std::fill(registers_.begin() + 2, registers_.end(), kNotFound);
    depth_ = 0;
    if (attempt(from))
      break;
    from = std::max(from, ruledOut_);
    from += from < text.size() && !program_.startsInsideCharacters ? characterAt(text, from, program_.utf8).length : 1;
  }
  const size_t scanned = std::min(matchEnd_, text.size()) - searchStart_;
  if (scanned + program_.stretchCost > 256)
    chargeWork(scanned / Meter::kBytesPerWork + program_.stretchCost);
  if ((remembers_ || furthest_ > matchEnd_) && series && matchEnd_ != kNotFound)
    series->lastSearch = searchNumber_;
  return matchEnd_ != kNotFound;
}

} // namespace vshvm::regex
