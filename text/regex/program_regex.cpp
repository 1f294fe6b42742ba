// Starts with the backtracker alone. When enough text has passed to pay for them, it adds a prefilter that suits that
// text, and a DFA for the questions that need no positions.
#include "base/switches.h"
#include "text/line_bounds.h"
#include "text/regex/backtracker.h"
#include "text/regex/dfa.h"
#include "text/regex/engines.h"
#include "text/regex/prefilter.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

constexpr size_t kColdBytes = size_t{4} << 10, kSampleBytes = size_t{4} << 10;

// One character of a set, or one or more: the usual thing to split at or to replace.
class SetRegex final : public Regex {
public:
  SetRegex(Program program, bool repeats)
      : program_(std::move(program)), set_(program_.code[0].value), repeats_(repeats) {}

  bool matches(std::string_view text) override { return search(text, 0, {}); }
  size_t findLine(std::string_view text, size_t from) override { return find(text, from).start; }
  bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries * /*series*/) override {
    for (size_t start = from, end; start < text.size(); start = end) {
      if ((start = start > from && !isAscii(text[start]) ? start : program_.firstBytes.find<true>(text, start)) >
          from + 256)
        chargeWork((start - std::exchange(from, start)) / 4);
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
  ProgramRegex(Program program, Syntax &syntax) : program_(std::move(program)), backtracker_(program_) {
    groupCount_ = syntax.groupCount;
    groupNames_ = std::move(syntax.groupNames);
    warnings_ = std::move(syntax.warnings);
  }

  bool matches(std::string_view text) override { return findAnyEnd(text, 0, false) != kNotFound; }

  size_t findLine(std::string_view text, size_t from) override {
    if (from >= text.size())
      return kNotFound;
    text.remove_suffix(text.back() == program_.terminator);
    return findAnyEnd(text, from, true);
  }

  bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries *series) override {
    if (from > text.size())
      return false;
    observe(text, from);
    if (groups.size() > groupCount_ + 1) {
      std::fill(groups.begin(), groups.end(), Span{});
      groups = groups.first(groupCount_ + 1);
    }
    // Where searches mostly fail, failing is quicker in the DFA.
    if (dfa_ && recentFailures_ > 16 && !program_.isDeterministic && !prefilter_ && endByDfa(text, from) == kNotFound)
      return false;
    const bool found = backtracker_.search(text, from, groups, prefilter_.get(), series);
    recentFailures_ = found ? recentFailures_ / 2 : recentFailures_ + 1;
    return found;
  }

private:
  void observe(std::string_view text, size_t from) {
    if (!isTuned_ && (bytesSeen_ += text.size() - from) > coldBytes_) [[unlikely]]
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
    if (!(program_.isDeterministic && fewAttempts) && Dfa::canRun(program_))
      dfa_ = std::make_unique<Dfa>(program_);
    isTuned_ = true;
    String().swap(sample_);
  }

  size_t endByDfa(std::string_view text, size_t from) {
    const size_t end = dfa_->findEnd(text, from);
    if (end == Dfa::kGaveUp)
      dfa_.reset();
    return end;
  }

  size_t findAnyEnd(std::string_view text, size_t from, bool inLines) {
    observe(text, from);
    while (dfa_) {
      size_t limit = text.size();
      if (prefilter_) {
        const Span starts = prefilter_->nextStarts(text, from);
        if (!starts.found())
          return kNotFound;
        from = starts.start;
        if (inLines)
          limit = findLineEnd(text, starts.end, program_.terminator);
      }
      const size_t end = endByDfa(text.substr(0, limit), from);
      if (end == Dfa::kGaveUp)
        break;
      if (end != kNotFound || limit == text.size())
        return end;
      from = limit + 1;
    }
    return backtracker_.search(text, from, {}, prefilter_.get(), nullptr) ? backtracker_.matchEnd() : kNotFound;
  }

  const Program program_;
  Backtracker backtracker_;
  std::unique_ptr<Prefilter> prefilter_;
  std::unique_ptr<Dfa> dfa_;
  String sample_;
  size_t bytesSeen_ = 0, recentFailures_ = 0;
  const size_t coldBytes_ = bufferSize(kColdBytes);
  bool isTuned_ = !takesQuickPaths();
};

} // namespace

Ref<Regex> makeProgramRegex(Program program, Syntax &syntax) {
  const Vector<Instruction> &code = program.code;
  const bool repeats = code.size() == 3 && program.leadingRun == 1;
  if (takesQuickPaths() && code[0].op == Op::Set && (code.size() == 2 || repeats) && syntax.groupCount == 0 &&
      syntax.warnings.empty())
    return makeRef<SetRegex>(std::move(program), repeats);

  return makeRef<ProgramRegex>(std::move(program), syntax);
}

} // namespace vshvm::regex
