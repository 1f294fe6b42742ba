#include "text/regex/dfa.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

constexpr size_t kMostTableEntries = size_t{1} << 21;
constexpr size_t kMostTests = 1024, kKnownCount = 2048;
constexpr uint32_t kMostMultibyteColumns = 64;

uint64_t hashOf(std::span<const uint32_t> threads, Side before) {
  return hashBytes({reinterpret_cast<const char *>(threads.data()), threads.size_bytes()}) +
         static_cast<uint64_t>(before);
}

} // namespace

bool Dfa::canRun(const Program &program) {
  // A long list would spend its time making states, where the backtracker goes straight down its Switches.
  constexpr size_t kLongestList = 16384;
  return program.isRegular && (program.code.size() <= kLongestList || program.switchTables.empty()) &&
         std::none_of(program.code.begin(), program.code.end(),
                      [](const Instruction &instruction) {
                        return instruction.op == Op::Anchor &&
                               static_cast<Anchor>(instruction.value) == Anchor::TextEndOrFinalNewline;
                      }) &&
         program.sets.size() <= kMostTests;
}

Dfa::Dfa(const Program &program) : program_(program), index_(64, kUnknown), visitedIn_(program.code.size()) {
  for (Instruction instruction : program.code) {
    seesWords_ |= instruction.op == Op::Anchor && static_cast<Anchor>(instruction.value) >= Anchor::WordBoundary;
    if (!instruction.takesCharacter())
      continue;
    instruction.op = std::min(instruction.op, Op::Set);
    chargeWork(1 + tests_.size() / 4);
    if (std::none_of(tests_.begin(), tests_.end(), [&](const Instruction &test) {
          return test.op == instruction.op && test.value == instruction.value;
        }))
      tests_.push_back(instruction);
  }
  findByteColumns();
}

// Bytes that nothing tells apart share a column.
void Dfa::findByteColumns() {
  Vector<ByteSet> groups(1);
  groups[0].invert();
  const auto separate = [&](const ByteSet &members) {
    ByteSet others = members;
    others.invert();
    for (size_t i = groups.size(); i-- > 0;) {
      if (const ByteSet inside = groups[i] & members; !inside.empty() && inside != groups[i]) {
        groups.push_back(groups[i] & others);
        groups[i] = inside;
      }
    }
    chargeWork(groups.size());
  };
  bool decodes = seesWords_;
  for (const Instruction &test : tests_) {
    const ByteSet leading = program_.leadingBytes(test);
    decodes |= !leading.isAllAscii();
    separate(test.op == Op::Set ? program_.sets[test.value].bytes() : leading);
  }
  decodes &= program_.utf8;
  separate(ByteSet({&program_.terminator, 1}));
  if (seesWords_) {
    CharSet words;
    words.addClass(CharClass::Word);
    separate(words.bytes());
  }
  examples_.resize(kMultibyteColumn + 1);
  for (const ByteSet &group : groups) {
    const unsigned first = group.next(0);
    for (unsigned byte = first; byte < 256; byte = group.next(byte + 1))
      byteColumns_[byte] = decodes && byte >= 0x80 ? kMultibyteColumn : examples_.size();
    examples_.push_back(first < 0x80 ? first : kInvalidBase + first);
  }
  rowSize_ = examples_.size() + (decodes ? std::min<size_t>(kMostMultibyteColumns, 2 * tests_.size() + 2) : 0);
}

String Dfa::signatureOf(char32_t code) const {
  String signature(1, seesWords_ ? static_cast<char>(program_.sideOf(code)) : '\0');
  for (const Instruction &test : tests_)
    signature += static_cast<char>(program_.accepts(test, code));
  chargeWork(4 * tests_.size());
  return signature;
}

// kFull if there is no column left.
uint32_t Dfa::columnFor(char32_t code) {

  knownCharacters_.resize(kKnownCount);
  KnownCharacter &known = knownCharacters_[code % kKnownCount];
  if (known.code == code)
    return known.column;
  String signature = signatureOf(code);
  const size_t found = std::find(signatures_.begin(), signatures_.end(), signature) - signatures_.begin();
  if (found == signatures_.size()) {
    if (examples_.size() == rowSize_)
      return kFull;
    examples_.reserve(rowSize_);
    signatures_.push_back(std::move(signature));
    examples_.push_back(code);
  }
  known = {code, static_cast<uint32_t>(examples_.size() - signatures_.size() + found)};
  return known.column;
}

uint32_t Dfa::intern(std::span<const uint32_t> threads, Side before) {
  if (before == Side::Word && !seesWords_)
    before = Side::Other;
  if (threads.empty() && before != Side::Edge && program_.startAnchor == Anchor::TextStart)
    return kDead;
  const auto placeFor = [&](std::span<const uint32_t> wanted, Side side) -> uint32_t & {
    for (size_t slot = hashOf(wanted, side);; ++slot) {
      uint32_t &place = index_[slot & (index_.size() - 1)];
      if (place == kUnknown)
        return place;
      const State &state = states_[place];
      if (state.before == side && state.count == wanted.size() &&
          std::equal(wanted.begin(), wanted.end(), threads_.begin() + state.first))
        return place;
    }
  };
  if (2 * states_.size() >= index_.size()) {
    index_ = Vector<uint32_t>(2 * index_.size(), kUnknown);
    for (uint32_t id = 0; id < states_.size(); ++id)
      placeFor(std::span(threads_).subspan(states_[id].first, states_[id].count), states_[id].before) = id;
  }
  uint32_t &place = placeFor(threads, before);
  if (place == kUnknown) {
    if (table_.size() + threads_.size() > kMostTableEntries)
      return kFull;
    table_.resize((states_.size() + 1) * rowSize_, kUnknown);
    threads_.insert(threads_.end(), threads.begin(), threads.end());
    states_.push_back(
        {static_cast<uint32_t>(threads_.size() - threads.size()), static_cast<uint32_t>(threads.size()), before});
    place = states_.size() - 1;
  }
  return place * rowSize_;
}

// Anchors are settled here, when both sides are known; so a match shows one character late.
uint32_t Dfa::step(uint32_t row, uint32_t column) {
  const State state = states_[row / rowSize_];
  const char32_t code = examples_[column];
  const Side after = column == kEndColumn ? Side::Edge : program_.sideOf(code);
  pending_.assign(threads_.begin() + state.first, threads_.begin() + state.first + state.count);
  pending_.push_back(0); // A match may start anywhere.
  next_.clear();
  ++visit_;
  while (!pending_.empty()) {
    const uint32_t pc = pending_.back();
    pending_.pop_back();
    if (std::exchange(visitedIn_[pc], visit_) == visit_)
      continue;
    chargeWork(2);
    const Instruction &instruction = program_.code[pc];
    const Op op = instruction.op;
    if (op == Op::Match)
      return kMatched;
    if (instruction.takesCharacter() && program_.accepts(instruction, code))
      next_.push_back(op == Op::Run ? pc : pc + 1);
    if (op == Op::Split || op == Op::Jump)
      pending_.push_back(instruction.target);
    if (op == Op::Anchor ? anchorHolds(static_cast<Anchor>(instruction.value), state.before, after)
                         : op >= Op::Run && op != Op::Jump)
      pending_.push_back(pc + 1);
  }
  if (column == kEndColumn)
    return kDead;
  std::sort(next_.begin(), next_.end());
  next_.erase(std::unique(next_.begin(), next_.end()), next_.end());
  return intern(next_, after);
}

// False if states are made too often for the table to pay.
bool Dfa::startOver(size_t bytesSinceLast) {
  const bool pays = bytesSinceLast > 16 * states_.size();
  table_.clear();
  states_.clear();
  threads_.clear();
  std::fill(index_.begin(), index_.end(), kUnknown);
  std::fill(std::begin(starts_), std::end(starts_), kUnknown);
  return pays;
}

uint32_t Dfa::transition(uint32_t state, uint32_t column) {
  if (table_[state + column] != kUnknown)
    return table_[state + column];
  const uint32_t next = step(state, column);
  if (next != kFull)
    return table_[state + column] = next;
  return startOver(std::exchange(bytesScanned_, 0)) ? intern(next_, program_.sideOf(examples_[column])) : kFull;
}

// Goes as far as the table is filled in.
inline size_t Dfa::follow(std::string_view text, size_t position, uint32_t &state) const {
  const uint32_t *const table = table_.data();
  const auto *bytes = reinterpret_cast<const unsigned char *>(text.data());
  size_t row = state;
  for (size_t next; position < text.size(); row = next) {
    size_t column = byteColumns_[bytes[position]], length = 1;
    if (column == kMultibyteColumn && !knownCharacters_.empty()) {
      const Character character = characterAt(text, position, true);
      const KnownCharacter known = knownCharacters_[character.code % kKnownCount];
      column = known.code == character.code && character.isValid() ? known.column : column;
      length = character.length;
    }
    if ((next = (table + column)[row]) >= kFull)
      break;
    position += length;
  }
  state = row;
  return position;
}

size_t Dfa::findEnd(std::string_view text, size_t from) {
  constexpr size_t kStretch = size_t{1} << 16;
  const Side before = program_.sideBefore(text, from);
  uint32_t state = starts_[static_cast<size_t>(before)];
  if (state == kUnknown)
    state = starts_[static_cast<size_t>(before)] = intern({}, before);
  const auto *bytes = reinterpret_cast<const unsigned char *>(text.data());
  size_t position = from, charged = from;
  while (state < kFull) {
    uint32_t row = state;
    position = follow({text.data(), std::min(text.size(), charged + kStretch)}, position, row);
    if (position - charged >= 1024)
      chargeWork((position - std::exchange(charged, position)) / 2);
    bytesScanned_ += position - std::exchange(from, position);
    if (position == text.size())
      return transition(row, kEndColumn) == kMatched ? position : kNotFound;
    const Character character =
        byteColumns_[bytes[position]] == kMultibyteColumn ? decodeMultibyte(text, position) : Character{0, 1};
    const uint32_t column = character.code ? columnFor(character.code) : byteColumns_[bytes[position]];
    if ((state = column == kFull ? kFull : transition(row, column)) == kMatched)
      return position;
    position += character.length;
  }
  return state == kDead ? kNotFound : kGaveUp;
}

} // namespace vshvm::regex
