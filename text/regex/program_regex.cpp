// Starts with the backtracker alone. When enough text has passed to pay for them, it adds a prefilter that suits that
// text, and RE2 for the questions that need no positions.
#include "base/check.h"
#include "base/switches.h"
#include "text/line_bounds.h"
#include "text/regex/backtracker.h"
#include "text/regex/engines.h"
#include "text/regex/prefilter.h"
#include "text/regex/re2_search.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

constexpr size_t kColdBytes = size_t{4} << 10, kSampleBytes = size_t{4} << 10;
constexpr size_t kShortStretch = 12, kWasteWorthRe2 = size_t{1} << 14, kBytesPerFreeStep = 16;
constexpr size_t kColdBytesPerInstruction = 32; // RE2 takes a while to compile a long list.

// One character of a set, or one or more: the usual thing to split at or to replace.
class SetRegex final : public Regex {
public:
  SetRegex(Program program, bool repeats)
      : program_(std::move(program)), set_(program_.code[0].value), repeats_(repeats) {}

  bool matches(std::string_view text) override { return search(text, 0, {}); }
  size_t findLine(std::string_view text, size_t from) override { return find(text, from).start; }
  bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries * /*series*/) override {
    for (size_t start = from, end; start < text.size(); start = end) {
      if (start == from || isAscii(text[start])) // In a run of longer characters, a scan would stop at each.
        start = program_.entry.firstBytes.find<true>(text, start);
      if (start > from + 256) {
        chargeWork((start - from) / 4);
        from = start;
      }
      if (start == text.size())
        break;
      const Character character = characterAt(text, start, program_.utf8);
      end = start + character.length;
      if (character.code >= 0x80 && !program_.setHas(set_, character.code))
        continue;
      if (groups.empty())
        return true;
      size_t count = 0;
      groups[0] = {start, repeats_ ? program_.endOfRun(set_, text, end, count) : end};
      if (count > 256)
        chargeScan(count);
      for (Span &group : groups.subspan(1))
        group = {};
      return true;
    }
    return false;
  }

private:
  const Program program_;
  const uint32_t set_;
  const bool repeats_;
};

class ProgramRegex final : public Regex {
public:
  ProgramRegex(Program program, Syntax &syntax, NodeId root)
      : program_(std::move(program)), backtracker_(program_), root_(root), charactersBehind_(syntax.charactersBehind) {
    if (takesQuickPaths() && Re2Search::suits(program_)) {
      nodes_ = std::move(syntax.nodes);
      if (!program_.switchTables.empty())
        coldBytes_ = bufferSize(std::max(kColdBytes, kColdBytesPerInstruction * program_.code.size()));
    }
    groupCount_ = syntax.groupCount;
    groupNames_ = std::move(syntax.groupNames);
    warnings_ = std::move(syntax.warnings);
  }

  bool matches(std::string_view text) override { return findAny(text, 0) != kNotFound; }

  size_t findLine(std::string_view text, size_t from) override {
    if (from >= text.size())
      return kNotFound;
    text.remove_suffix(text.back() == program_.terminator);
    return findAny(text, from);
  }

  bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries *series) override {
    if (from > text.size())
      return false;
    if (charactersBehind_ > 0)
      from = startOfLookBehind(text, from);
    observe(text, from);
    if (groups.size() > groupCount_ + 1) {
      std::fill(groups.begin(), groups.end(), Span{});
      groups = groups.first(groupCount_ + 1);
    }
    // Where searches mostly fail, failing is quicker in RE2.
    if (re2_ && recentFailures_ > 16 && !program_.isDeterministic && !prefilter_ &&
        text.size() - from <= re2_->longestStretch() && findCandidate(text, from).end == kNotFound)
      return false;
    const bool found = backtracker_.search(text, from, groups, prefilter_.get(), series);
    recentFailures_ = found ? recentFailures_ / 2 : recentFailures_ + 1;
    return found;
  }

private:
  size_t startOfLookBehind(std::string_view text, size_t from) const {
    if (!program_.utf8)
      return from - std::min<size_t>(from, charactersBehind_);
    while (from < text.size() && isContinuationByte(text[from]) && !startsCharacter(text, from))
      ++from;
    for (uint32_t count = 0; count < charactersBehind_ && from > 0; ++count)
      from -= isAscii(text[from - 1]) ? 1 : decodeUtf8Before(text, from).length;
    return from;
  }

  void observe(std::string_view text, size_t from) {
    if (isTuned_) [[likely]]
      return;
    bytesSeen_ += text.size() - from;
    if (bytesSeen_ > coldBytes_)
      sampleAndTune(text.substr(from));
  }

  [[gnu::noinline]] void sampleAndTune(std::string_view text) {
    if (sample_.empty() && program_.startsInsideCharacters) { // Only the backtracker looks there.
      isTuned_ = true;
      return;
    }
    sample_ += text.substr(0, kSampleBytes);
    if (sample_.size() < bufferSize(kSampleBytes))
      return;
    if (program_.startAnchor != Anchor::TextStart || !program_.isDeterministic)
      prefilter_ = Prefilter::choose(program_, sample_);
    const bool fewAttempts = program_.startAnchor || (prefilter_ && !prefilter_->isDense());
    if (program_.isDeterministic && fewAttempts)
      nodes_ = Vector<Node>();
    if (!prefilter_)
      startRe2();
    isTuned_ = true;
    String().swap(sample_);
  }

  [[gnu::noinline]] void startRe2() {
    if (!nodes_.empty())
      re2_ = Re2Search::make(program_, nodes_, root_);
    nodes_ = Vector<Node>();
  }

  Re2Search::Candidate findCandidate(std::string_view text, size_t from) {
    const Re2Search::Candidate candidate = re2_->findCandidate(text, from);
    if (re2_->hasGivenUp())
      re2_.reset();
    return candidate;
  }

  size_t findByBacktracking(std::string_view text, size_t from) {
    return backtracker_.search(text, from, {}, prefilter_.get(), nullptr) ? backtracker_.matchEnd() : kNotFound;
  }

  // The next stretch that may have a match, to the end of a line. It is too long for RE2 only if its first line is.
  Span nextStretch(std::string_view text, size_t from) const {
    if (prefilter_) {
      const Span starts = prefilter_->nextStarts(text, from);
      if (!starts.found())
        return {};
      return {starts.start, program_.isInLines ? findLineEnd(text, starts.end, program_.terminator) : text.size()};
    }
    if (!program_.isInLines || text.size() - from <= re2_->longestStretch())
      return {from, text.size()};
    const size_t lastEnd = findLastByte(text.substr(from, re2_->longestStretch()), program_.terminator);
    return {from, lastEnd != kNotFound ? from + lastEnd : findLineEnd(text, from, program_.terminator)};
  }

  // kNotFound if nothing matches. Otherwise, in a text of lines, an offset in the first line that does.
  size_t findAny(std::string_view text, size_t from) {
    observe(text, from);
    if (!re2_) {
      const size_t found = findByBacktracking(text, from);
      // Behind a prefilter, the backtracker may never have enough to do to pay for RE2.
      wastedSteps_ += backtracker_.wastedSteps();
      wastedSteps_ -= std::min(wastedSteps_, (std::min(found, text.size()) - from) / kBytesPerFreeStep);
      if (isTuned_ && !nodes_.empty() && wastedSteps_ > bufferSize(kWasteWorthRe2))
        startRe2();
      return found;
    }
    // A call of RE2 costs as much as the backtracker takes for a few bytes, so it is no use where answers are that
    // close.
    const size_t found =
        usualDistance_ < bufferSize(kShortStretch) ? findByBacktracking(text, from) : findWithRe2(text, from);
    usualDistance_ = (3 * usualDistance_ + std::min(found, text.size()) - from) / 4;
    return found;
  }

  size_t findWithRe2(std::string_view text, size_t from) {
    while (re2_ && from <= text.size()) {
      Span stretch = nextStretch(text, from);
      if (!stretch.found())
        return kNotFound;
      CHECK(from <= stretch.start && stretch.start <= stretch.end && stretch.end <= text.size());
      from = stretch.end + 1;
      if (stretch.size() >= bufferSize(kShortStretch) && stretch.size() <= re2_->longestStretch()) {
        const Re2Search::Candidate candidate = findCandidate(text.substr(0, stretch.end), stretch.start);
        if (candidate.isMatch)
          return candidate.end;
        if (candidate.end == kNotFound)
          continue;
        stretch.start = candidate.earliestStart;
        if (program_.isInLines)
          stretch.end = findLineEnd(text, candidate.end, program_.terminator);
        from = stretch.end + 1;
      }
      const size_t end = findByBacktracking(text.substr(0, stretch.end), stretch.start);
      if (end != kNotFound)
        return end;
    }
    return from <= text.size() ? findByBacktracking(text, from) : kNotFound;
  }

  const Program program_;
  Backtracker backtracker_;
  std::unique_ptr<Prefilter> prefilter_;
  std::unique_ptr<Re2Search> re2_;
  Vector<Node> nodes_; // Kept for RE2 until it is known whether that is wanted.
  const NodeId root_;
  const uint32_t charactersBehind_;
  String sample_;
  size_t bytesSeen_ = 0, recentFailures_ = 0, wastedSteps_ = 0;
  size_t usualDistance_ = kColdBytes; // From where a question starts to its answer.
  size_t coldBytes_ = bufferSize(kColdBytes);
  bool isTuned_ = !takesQuickPaths();
};

} // namespace

Ref<Regex> makeProgramRegex(Syntax &syntax, NodeId root) {
  std::optional<Program> program = Program::compile(syntax, root);
  if (!program)
    return nullptr;
  const Vector<Instruction> &code = program->code;
  const bool repeats = code.size() == 3 && program->leadingRun == 1;
  if (takesQuickPaths() && code[0].op == Op::Set && (code.size() == 2 || repeats) && syntax.groupCount == 0 &&
      syntax.warnings.empty())
    return makeRef<SetRegex>(std::move(*program), repeats);
  return makeRef<ProgramRegex>(std::move(*program), syntax, root);
}

// With one choice to come back to, as in (\w+)\s+\1, the retries at one place are no more than the characters.
Ref<Regex> makeBackReferenceRegex(const Syntax &syntax, NodeId root) {
  const auto isOnigurumas = [](const Node &node) { return node.type > Node::Type::BackReference; };
  if (std::any_of(syntax.nodes.begin(), syntax.nodes.end(), isOnigurumas))
    return nullptr;
  Syntax copy = syntax;
  std::optional<Program> program = Program::compile(copy, root);
  const auto isChoice = [](const Instruction &each) {
    return each.op == Op::Split || (each.op == Op::Run && !each.flag);
  };
  if (!program || std::count_if(program->code.begin(), program->code.end(), isChoice) > 1)
    return nullptr;
  return makeRef<ProgramRegex>(std::move(*program), copy, root);
}

} // namespace vshvm::regex
