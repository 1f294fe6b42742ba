// The input is a dialect byte, two bytes of flags, a pattern, and after kFieldEnd a text. A regex changes engines once
// it has seen enough text, so it is asked again then, and must give the same answers.
#include "tests/fuzz/targets.h"
#include "text/regex/regex.h"

namespace vshvm::fuzz {
namespace {

struct WorkBudget final : Meter {
  WorkBudget() { memoryLimit = kMemoryLimit; }
  void checkDeadline() override {
    if (fuel < -5 * kWorkPerSlice)
      exceed(Limit::Time);
  }
};

String answersOf(Regex &regex, std::string_view text, RegexFlags flags) {
  Span groups[4];
  const bool found = regex.search(text, 0, groups);
  if (found != regex.matches(text))
    reportFinding("search() and matches() disagree");
  String answers = concat(flags & kRegexLines && regex.findLine(text, 0) != kNotFound ? "line " : "");
  for (const Span &group : std::span(groups, found ? std::size(groups) : 0))
    append(answers, group.start, ' ', group.in(text), ' ');
  return answers;
}

} // namespace

std::string runRegex(std::string_view input) {
  constexpr size_t kHeader = 3, kEnoughToTune = 4200;
  if (input.size() < kHeader)
    return {};
  const auto dialect = static_cast<RegexDialect>(static_cast<uint8_t>(input[0]) % (int(RegexDialect::Jq) + 1));
  RegexFlags flags = static_cast<uint8_t>(input[1]) | static_cast<uint8_t>(input[2]) << 8;
  if (dialect < RegexDialect::Perl)
    flags &= ~(kRegexDotAll | kRegexFreeSpacing | kRegexLongest | kRegexNotEmpty);
  std::string_view text = input.substr(kHeader);
  const std::string_view pattern = takeUpTo(kFieldEnd, text);

  WorkBudget budget;
  const Meter::Scope metered(&budget);
  try {
    String error;
    const Ref<Regex> regex = Regex::compile(pattern, dialect, flags, error);
    if (!regex)
      return std::string(error);
    const String answers = answersOf(*regex, text, flags);
    String filler(text);
    filler.resize(kEnoughToTune, '\n');
    regex->matches(filler);
    if (answersOf(*regex, text, flags) != answers)
      reportFinding("the engines disagree");
    return std::string(answers);
  } catch (const RegexGaveUp &) {
    return {};
  } catch (const LimitExceeded &) {
    return {};
  }
}

} // namespace vshvm::fuzz
