#include "text/regex/re2_search.h"

#include "base/check.h"
#include "base/headroom.h"
#include "text/line_bounds.h"
#include "text/regex/pattern_writer.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <re2/re2.h>

namespace vshvm::regex {
namespace {

using Type = Node::Type;
using Exactness = Re2Search::Exactness;

constexpr size_t kMostInstructions = 16384; // A longer list is quicker with its hashes and the backtracker's Switches.
constexpr size_t kLongestPattern = size_t{1} << 20;
constexpr size_t kLargestAllowance = size_t{32} << 20;
// The script cannot get back what RE2 holds, so all of a session's together take only this fraction of its limit.
constexpr int64_t kMemoryShare = 16;
// At worst, RE2 takes a step for each of its instructions at each byte. This many take some tens of milliseconds.
constexpr size_t kMostUncheckedSteps = size_t{1} << 22;

class Re2Writer final : PatternWriter {
public:
  Re2Writer(const Program &program, std::span<const Node> nodes)
      : PatternWriter(nodes, program.sets, program.utf8), program_(program), isAtAsciiWord_(nodes.size()) {
    for (const Node &node : nodes)
      if (node.type == Type::Sequence)
        findAnchorsAtAsciiWords(node);
  }

  // The pattern is to be anchored at the start of the search. It skips text itself, since RE2 would otherwise go on to
  // find where the match starts.
  String patternFor(NodeId root) {
    if (program_.startAnchor != Anchor::TextStart)
      text_ += "\\C*?";
    write(root);
    return std::move(text_);
  }

  Exactness exactness = Exactness::Always;

private:
  // What a node's matches have at one of their ends.
  enum class Edge : uint8_t { AsciiWord, AsciiWordOrEmpty, Anything };

  Edge edgeOf(NodeId id, bool isLast) const {
    checkStack();
    chargeWork(1);
    const Node &node = nodes_[id];
    if (node.type == Type::Character || node.type == Type::Set) {
      const bool isWord = node.type == Type::Character
                              ? node.value < 0x80 && kAsciiWordBytes.has(node.value)
                              : !sets_[node.value].mayHaveMultibyte() &&
                                    (sets_[node.value].bytes() & kAsciiWordBytes) == sets_[node.value].bytes();
      return isWord ? Edge::AsciiWord : Edge::Anything;
    }
    const bool isChoice = node.type == Type::Alternatives;
    Edge edge = isChoice ? Edge::AsciiWord : Edge::AsciiWordOrEmpty;
    for (NodeId child = node.child; child != kNoNode; child = nodes_[child].sibling) {
      const Edge part = edgeOf(child, isLast);
      if (isChoice)
        edge = std::max(edge, part);
      else if (part != Edge::AsciiWordOrEmpty && (isLast || edge == Edge::AsciiWordOrEmpty))
        edge = part;
    }
    return node.type == Type::Repeat && node.value == 0 ? std::max(edge, Edge::AsciiWordOrEmpty) : edge;
  }

  // RE2 has only \b, and only for ASCII. But next to an ASCII word, that holds wherever one of ours does.
  void findAnchorsAtAsciiWords(const Node &sequence) {
    for (NodeId previous = kNoNode, id = sequence.child; id != kNoNode; previous = id, id = nodes_[id].sibling) {
      const auto anchor = static_cast<Anchor>(nodes_[id].value);
      if (nodes_[id].type != Type::Anchor || anchor < Anchor::WordBoundary || anchor == Anchor::NotWordBoundary)
        continue;
      const NodeId next = nodes_[id].sibling;
      const bool mayStartWord = anchor != Anchor::WordEnd && anchor != Anchor::NotBeforeWord && next != kNoNode;
      const bool mayEndWord = anchor != Anchor::WordStart && anchor != Anchor::NotAfterWord && previous != kNoNode;
      isAtAsciiWord_[id] = (mayStartWord && edgeOf(next, false) == Edge::AsciiWord) ||
                           (mayEndWord && edgeOf(previous, true) == Edge::AsciiWord);
    }
  }

  void widen(Exactness atMost) { exactness = std::max(exactness, atMost); }

  // Any match will do, so it may as well end soon.
  bool isLazy(const Node & /*repeat*/) const override { return true; }

  void writeSet(const CharSet &set) override {
    // All of a class such as [[:alpha:]] would make thousands of instructions.
    constexpr char32_t kLastTwoByteCharacter = 0x7FF;
    if (text_.size() > kLongestPattern)
      return;
    if (utf8_ && set.needsUnicodeTables())
      widen(Exactness::OnAscii);
    const Vector<CharSet::Range> ranges = set.ranges(utf8_, kLastTwoByteCharacter);
    const auto isOnly = [&](size_t index, char32_t code) { return ranges[index] == CharSet::Range{code, code}; };
    const char32_t first = ranges.empty() ? 0 : ranges[0].first;
    // RE2 would take [Bb] for a b that ignores case, and then lose the B in [a-c]|[Bb].
    if (ranges.size() == 2 && isUpper(static_cast<int>(first)) && isOnly(0, first) && isOnly(1, lowerCase(first)))
      append(text_, "(?:", static_cast<char>(first), '|', static_cast<char>(lowerCase(first)), ')');
    else
      writeRanges(ranges);
  }

  void writeOperator(NodeId id) override {
    const Node &node = nodes_[id];
    CHECK(node.type <= Type::Keep);
    if (node.type == Type::Capture)
      write(node.child);
    else if (node.type == Type::Anchor)
      writeAnchor(isAtAsciiWord_[id] ? Anchor::WordBoundary : static_cast<Anchor>(node.value), isAtAsciiWord_[id]);
  }

  void writeAnchor(Anchor anchor, bool isAtAsciiWord) {
    const bool hasNewlines = program_.terminator == '\n', hasWideWords = utf8_ && !program_.asciiWords;
    if (anchor == Anchor::TextStart || anchor == Anchor::TextEnd) {
      text_ += anchor == Anchor::TextStart ? "\\A" : "\\z";
    } else if ((anchor == Anchor::LineStart || anchor == Anchor::LineEnd) && hasNewlines) {
      text_ += anchor == Anchor::LineStart ? "(?m:^)" : "(?m:$)";
    } else if (anchor == Anchor::WordBoundary && (isAtAsciiWord || !hasWideWords)) {
      text_ += "\\b";
      widen(hasWideWords ? Exactness::OnAscii : Exactness::Always);
    } else { // This holds at more places than the anchor does.
      text_ += anchor == Anchor::TextEndOrFinalNewline ? "(?m:$)" : "";
      widen(Exactness::Never);
    }
  }

  const Program &program_;
  Vector<bool> isAtAsciiWord_; // For each node.
};

// How many states RE2 has thrown away for want of memory on this thread, which its hooks tell. Never inlined, as a
// fiber may resume on another thread.
[[gnu::noinline]] size_t exchangeDroppedStates(size_t count) {
  static constinit thread_local size_t dropped = 0;
  return std::exchange(dropped, count);
}

void watchForDroppedStates() {
  using namespace re2::hooks;
  SetDFAStateCacheResetHook([](const DFAStateCacheReset &reset) { exchangeDroppedStates(1 + reset.state_cache_size); });
  SetDFASearchFailureHook([](const DFASearchFailure &) { exchangeDroppedStates(kNotFound); });
}

// Keeps the total that the RE2s of each session hold. False, with nothing changed, if it would grow beyond `most`.
bool changeHolding(const Meter *session, size_t oldBytes, size_t newBytes, uint64_t most) {
  struct Holdings {
    std::mutex mutex;
    std::map<const Meter *, uint64_t> bytes;
  };
  static Holdings &holdings = *new Holdings; // Never destroyed, since a sandbox may be static too.
  const std::lock_guard lock(holdings.mutex);
  uint64_t &held = holdings.bytes[session];
  const bool fits = newBytes <= oldBytes || held - oldBytes + newBytes <= most;
  if (fits)
    held = held - oldBytes + newBytes;
  if (held == 0)
    holdings.bytes.erase(session);
  return fits;
}

} // namespace

bool Re2Search::suits(const Program &program) {
  return program.isRegular && !program.startsInsideCharacters && program.code.size() <= kMostInstructions;
}

std::unique_ptr<Re2Search> Re2Search::make(const Program &program, std::span<const Node> nodes, NodeId root) {
  CHECK(suits(program));
  std::unique_ptr<Re2Search> search(new Re2Search(program));
  Re2Writer writer(program, nodes);
  search->pattern_ = writer.patternFor(root);
  search->exactness_ = writer.exactness;
  search->longestMatch_ = lengthsOf(nodes, root).most;
  watchForDroppedStates();
  const size_t firstAllowance = (size_t{32} << 10) + 1024 * program.code.size();
  if (search->pattern_.size() > kLongestPattern || !search->build(std::min(firstAllowance, spareMemory() / 8)))
    return nullptr;
  return search;
}

Re2Search::Re2Search(const Program &program)
    : program_(program), session_(spareMemory() == SIZE_MAX ? nullptr : &currentMeter()) {}
Re2Search::~Re2Search() { release(); }

void Re2Search::release() {
  re2_.reset();
  refundMemory(charged_);
  if (session_ && charged_ > 0)
    changeHolding(session_, charged_, 0, 0);
  charged_ = 0;
}

// If the sandbox cannot spare that much, it keeps the RE2 that it has.
bool Re2Search::build(size_t allowance) {
  CHECK(!re2_ || allowance > allowance_);
  // Its max_mem leaves out the tree that it parses.
  const size_t bytes = allowance + 64 * pattern_.size();
  if (allowance > kLargestAllowance || bytes > spareMemory() / 4)
    return false;
  chargeWork(4096 + 16 * pattern_.size()); // It may throw, so nothing has changed yet.
  if (session_ && !changeHolding(session_, charged_, bytes, session_->memoryLimit / kMemoryShare))
    return false;
  chargeMemory(bytes - charged_); // It is spare, so this does not throw.
  charged_ = bytes;
  re2_.reset();
  allowance_ = allowance;
  RE2::Options options(RE2::Quiet);
  options.set_encoding(program_.utf8 ? RE2::Options::EncodingUTF8 : RE2::Options::EncodingLatin1);
  options.set_max_mem(static_cast<int64_t>(allowance));
  re2_ = std::make_unique<RE2>(re2::StringPiece(pattern_.data(), pattern_.size()), options);
  if (re2_->ok()) {
    uint64_t stepsPerByte = re2_->ProgramSize();
    if (program_.isDeterministic) // As a list of words is. Each recent start then keeps one short choice alive.
      stepsPerByte = std::min(stepsPerByte, 32 * longestMatch_);
    longestStretch_ = kMostUncheckedSteps / std::max<uint64_t>(stepsPerByte, 1);
    return true;
  }
  const bool needsMemory = re2_->error_code() == RE2::ErrorPatternTooLarge;
  release();
  return needsMemory && build(4 * allowance);
}

void Re2Search::noteScan(size_t bytes) {
  const size_t droppedStates = exchangeDroppedStates(0);
  bytesSinceDrop_ += bytes;
  uncheckedBytes_ += bytes;
  if (uncheckedBytes_ > std::min<size_t>(longestStretch_, Meter::kWorkPerSlice)) {
    chargeWork(uncheckedBytes_ / 2);
    checkDeadline();
    uncheckedBytes_ = 0;
  }
  if (droppedStates == 0)
    return;
  constexpr size_t kLeastBytesPerState = 16;
  const bool pays = bytesSinceDrop_ / kLeastBytesPerState > droppedStates;
  bytesSinceDrop_ = 0;
  if (!build(4 * allowance_) && !pays)
    release();
}

Re2Search::Candidate Re2Search::candidateEndingAt(std::string_view text, size_t from, size_t end) const {
  size_t start = from;
  if (program_.isInLines)
    start += findLineStart(text.substr(from), end - from, program_.terminator);
  // If the last bytes are ASCII, they hold the longest match that there can be. Anchors see one more on each side.
  const size_t nearStart = end - std::min<uint64_t>(end - start, longestMatch_);
  const size_t seenStart = nearStart - (nearStart > 0 ? 1 : 0);
  if (!isAscii(text.substr(seenStart, end + 1 - seenStart)))
    return {start, end, false};
  return {nearStart, end, exactness_ == Exactness::OnAscii};
}

Re2Search::Candidate Re2Search::findCandidate(std::string_view text, size_t from) {
  CHECK(!hasGivenUp() && text.size() - from <= longestStretch_);
  // If it is not asked where the match ends, RE2 stops sooner.
  const bool needsEnd = program_.isInLines || exactness_ != Exactness::Always;
  re2::StringPiece match(text.data() + from, text.size() - from);
  const bool found =
      re2_->Match({text.data(), text.size()}, from, text.size(), RE2::ANCHOR_START, &match, needsEnd ? 1 : 0);
  const size_t end = from + match.size();
  noteScan(end - from);
  if (!found)
    return {};
  return exactness_ == Exactness::Always ? Candidate{from, end, true} : candidateEndingAt(text, from, end);
}

} // namespace vshvm::regex
