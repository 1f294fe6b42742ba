#include "coreutils/accounts/crontab.h"
#include "text/scan.h"
#include "text/time/time.h"

namespace vshvm {
namespace {

constexpr size_t kLongestCommand = 998, kMostLines = 10000;

enum class Names : uint8_t { None, Months, Weekdays };

struct TimeField {
  std::string_view problem;
  int64_t lowest, highest;
  Names names = Names::None;
};

constexpr TimeField kTimeFields[] = {{"bad minute", 0, 59},
                                     {"bad hour", 0, 23},
                                     {"bad day-of-month", 1, 31},
                                     {"bad month", 1, 12, Names::Months},
                                     {"bad day-of-week", 0, 7, Names::Weekdays}};
constexpr std::string_view kNamedTimes[] = {"@reboot", "@yearly", "@annually", "@monthly",
                                            "@weekly", "@daily",  "@midnight", "@hourly"};

class LineChecker {
public:
  explicit LineChecker(std::string_view line) : rest_(line) { skipBlanks(); }

  bool isComment() const { return rest_.empty() || rest_.starts_with('#'); }
  // Whether it read to the end of the line, after which cron counts the next.
  bool isAtEnd() const { return rest_.empty(); }

  // Empty if there is none.
  std::string_view findProblem() {
    if (isComment() || LineChecker(rest_).readAssignment())
      return {};
    if (rest_.starts_with('@')) {
      if (std::find(std::begin(kNamedTimes), std::end(kNamedTimes), takeUntil(" \t")) == std::end(kNamedTimes))
        return "bad time specifier";
      skipBlanks();
    } else {
      for (const TimeField &field : kTimeFields)
        if (!readList(field))
          return field.problem;
    }
    if (rest_.starts_with('*'))
      return "bad command";
    return takeUntil("").size() > kLongestCommand ? "command too long" : "";
  }

private:
  void skipBlanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t"), rest_.size())); }

  std::string_view takeUntil(std::string_view ends) {
    const std::string_view taken = rest_.substr(0, rest_.find_first_of(ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take(char c) {
    const bool isThere = rest_.starts_with(c);
    rest_.remove_prefix(isThere);
    return isThere;
  }

  // False if a quote is not closed.
  bool readWord(std::string_view ends) {
    for (const char quote : {'"', '\''}) {
      if (take(quote)) {
        takeUntil({&quote, 1});
        return take(quote);
      }
    }
    takeUntil(ends);
    return true;
  }

  // NAME = VALUE, either of which may be quoted.
  bool readAssignment() {
    if (!readWord(" \t="))
      return false;
    skipBlanks();
    if (!take('='))
      return false;
    skipBlanks();
    return !rest_.empty() && readWord("") && trim(rest_).empty();
  }

  std::optional<int64_t> readNumber(Names names) {
    size_t size = 0;
    while (size < rest_.size() && isAlnum(rest_[size]))
      ++size;
    const std::string_view word = rest_.substr(0, size);
    rest_.remove_prefix(size);
    for (int month = 1; names == Names::Months && month <= 12; ++month)
      if (equalsIgnoringAsciiCase(word, monthName(month).substr(0, 3)))
        return month;
    for (int day = 0; names == Names::Weekdays && day < 7; ++day)
      if (equalsIgnoringAsciiCase(word, weekdayName(day).substr(0, 3)))
        return day;
    return parseInteger(word);
  }

  // NUMBER, or * or NUMBER-NUMBER with perhaps /STEP.
  bool readRange(const TimeField &field) {
    std::optional<int64_t> first = field.lowest, last = field.highest, step = 1;
    if (!take('*')) {
      first = readNumber(field.names);
      if (first && rest_.starts_with('/'))
        return false;
      last = first && take('-') ? readNumber(field.names) : first;
    }
    if (last && take('/'))
      step = readNumber(Names::None);
    if (!first || !last || !step || *step == 0)
      return false;
    return *first > *last || (*first >= field.lowest && *last - (*last - *first) % *step <= field.highest);
  }

  // Like cron, it passes over whatever else is in the field.
  bool readList(const TimeField &field) {
    do {
      if (!readRange(field))
        return false;
    } while (take(','));
    takeUntil(" \t");
    skipBlanks();
    return true;
  }

  std::string_view rest_;
};

} // namespace

bool checkCrontab(Process &proc, std::string_view text, std::string_view shownName) {
  for (size_t index = 0; !text.empty(); ++index) {
    const std::string_view line = text.substr(0, text.find('\n'));
    proc.work(8 + line.size());
    LineChecker checker(line);
    if (line.size() == text.size() && !checker.isComment()) {
      proc.printError("new crontab file is missing newline before EOF, can't install.\n");
      return false;
    }
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (index >= kMostLines) {
      proc.printError("crontab is too long; maximum number of lines is ", kMostLines, ".\n");
      return false;
    }
    const std::string_view problem = checker.findProblem();
    if (!problem.empty()) {
      proc.printError('"', shownName, "\":", index + checker.isAtEnd(), ": ", problem,
                      "\nerrors in crontab file, can't install.\n");
      return false;
    }
  }
  return true;
}

} // namespace vshvm
