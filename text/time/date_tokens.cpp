#include "text/time/date_tokens.h"

#include <algorithm>

namespace vshvm {
namespace {

using Kind = DateToken::Kind;

struct Word {
  char spelling[10];
  Kind kind;
  int16_t value;
  TimeUnit unit = TimeUnit::Days;
};

// clang-format off
constexpr Word kWords[] = {
    {"AM", Kind::Meridian, 0}, {"A.M.", Kind::Meridian, 0}, {"PM", Kind::Meridian, 12}, {"P.M.", Kind::Meridian, 12},
    {"SEPT", Kind::Month, 9}, {"TUES", Kind::Weekday, 2}, {"WEDNES", Kind::Weekday, 3}, {"THUR", Kind::Weekday, 4},
    {"THURS", Kind::Weekday, 4}, {"DST", Kind::Dst, 0}, {"AGO", Kind::Ago, -1}, {"HENCE", Kind::Ago, 1},
    {"GMT", Kind::Zone, 0}, {"UT", Kind::Zone, 0}, {"UTC", Kind::Zone, 0}, {"Z", Kind::Zone, 0},
    {"YEAR", Kind::Unit, 1, TimeUnit::Years}, {"MONTH", Kind::Unit, 1, TimeUnit::Months}, {"FORTNIGHT", Kind::Unit, 14},
    {"WEEK", Kind::Unit, 7}, {"DAY", Kind::Unit, 1}, {"HOUR", Kind::Unit, 1, TimeUnit::Hours},
    {"MINUTE", Kind::Unit, 1, TimeUnit::Minutes}, {"MIN", Kind::Unit, 1, TimeUnit::Minutes},
    {"SECOND", Kind::Unit, 1, TimeUnit::Seconds}, {"SEC", Kind::Unit, 1, TimeUnit::Seconds},
    {"TOMORROW", Kind::DayShift, 1}, {"YESTERDAY", Kind::DayShift, -1}, {"TODAY", Kind::DayShift, 0},
    {"NOW", Kind::DayShift, 0}, {"LAST", Kind::Ordinal, -1}, {"THIS", Kind::Ordinal, 0}, {"NEXT", Kind::Ordinal, 1},
    {"FIRST", Kind::Ordinal, 1}, {"THIRD", Kind::Ordinal, 3}, {"FOURTH", Kind::Ordinal, 4}, {"FIFTH", Kind::Ordinal, 5},
    {"SIXTH", Kind::Ordinal, 6}, {"SEVENTH", Kind::Ordinal, 7}, {"EIGHTH", Kind::Ordinal, 8},
    {"NINTH", Kind::Ordinal, 9}, {"TENTH", Kind::Ordinal, 10}, {"ELEVENTH", Kind::Ordinal, 11},
    {"TWELFTH", Kind::Ordinal, 12},
};

struct ZoneNames {
  int16_t minutes;
  char standard[5], summer[5];
};

constexpr ZoneNames kZoneNames[] = {
    {0, "WET", "WEST"}, {0, "", "BST"}, {-180, "ART", ""}, {-180, "BRT", "BRST"}, {-210, "NST", "NDT"},
    {-240, "AST", "ADT"}, {-240, "CLT", "CLST"}, {-300, "EST", "EDT"}, {-360, "CST", "CDT"}, {-420, "MST", "MDT"},
    {-480, "PST", "PDT"}, {-540, "AKST", "AKDT"}, {-600, "HST", ""}, {-600, "HAST", "HADT"}, {-720, "SST", ""},
    {60, "WAT", ""}, {60, "CET", "CEST"}, {60, "MET", "MEST"}, {60, "MEZ", "MESZ"}, {120, "EET", "EEST"},
    {120, "CAT", ""}, {120, "SAST", ""}, {180, "EAT", ""}, {180, "MSK", "MSD"}, {330, "IST", ""}, {480, "SGT", ""},
    {540, "KST", ""}, {540, "JST", ""}, {600, "GST", ""}, {720, "NZST", "NZDT"},
};
// clang-format on

bool names(std::string_view word, std::string_view name) {
  if (word.size() == 4 && word.ends_with('.'))
    word.remove_suffix(1);
  if (word.size() == 3)
    name = name.substr(0, 3);
  return std::equal(word.begin(), word.end(), name.begin(), name.end(), [](char a, char b) { return a == toUpper(b); });
}

DateToken militaryZone(char letter) {
  const int hours = letter < 'J' ? letter - 'A' + 1 : letter <= 'M' ? letter - 'A' : 'M' - letter;
  return {
      .kind = letter == 'J' ? Kind::Invalid : Kind::Zone, .value = hours * int64_t{60}, .separatesTime = letter == 'T'};
}

DateToken lookUp(std::string_view word, Instant now, const TimeZone &zone) {
  for (int month = 1; month <= 12; ++month)
    if (names(word, monthName(month)))
      return {Kind::Month, month};
  for (int weekday = 0; weekday < 7; ++weekday)
    if (names(word, weekdayName(weekday)))
      return {Kind::Weekday, weekday};
  const std::string_view singular = word.substr(0, word.size() - word.ends_with('S'));
  for (const Word &known : kWords)
    if (known.spelling == (known.kind == Kind::Unit ? singular : word))
      return {known.kind, known.value, known.unit};
  for (int64_t days = 0; days < 360; days += 90)
    if (const ZoneOffset offset = zone.offsetAt(now.seconds + days * kSecondsPerDay); offset.name == word)
      return {Kind::LocalZone, offset.isDst};
  for (const ZoneNames &known : kZoneNames) {
    if (known.standard == word)
      return {Kind::Zone, known.minutes};
    if (known.summer == word)
      return {Kind::SummerZone, known.minutes + 60};
  }
  if (word.size() == 1)
    return militaryZone(word[0]);
  if (!contains(word, '.'))
    return {Kind::Invalid};
  String withoutDots(word);
  std::erase(withoutDots, '.');
  const DateToken token = lookUp(withoutDots, now, zone);
  return token.kind == Kind::Zone || token.kind == Kind::SummerZone ? token : DateToken{Kind::Invalid};
}

template <class Predicate> std::string_view takeWhile(std::string_view &text, Predicate predicate) {
  const std::string_view run = textBetween(text.begin(), std::find_if_not(text.begin(), text.end(), predicate));
  text.remove_prefix(run.size());
  return run;
}

DateToken readNumber(std::string_view &text, char sign) {
  const std::string_view digits = takeWhile(text, isDigit);
  const std::optional<int64_t> value = parseInteger(digits);
  if (!value)
    return {Kind::Invalid};
  DateToken token{.kind = sign ? Kind::Signed : Kind::Unsigned,
                  .value = sign == '-' ? -*value : *value,
                  .isNegative = sign == '-',
                  .digits = digits.size()};
  if (text.size() < 2 || !contains(".,", text[0]) || !isDigit(text[1]))
    return token;
  text.remove_prefix(1);
  const std::string_view fraction = takeWhile(text, isDigit);
  constexpr size_t kPlaces = 9;
  token.hasFraction = true;
  for (size_t place = 0; place < kPlaces; ++place)
    token.nanoseconds = token.nanoseconds * 10 + (place < fraction.size() ? fraction[place] - '0' : 0);
  if (token.isNegative && (token.nanoseconds += fraction.find_first_not_of('0', kPlaces) != kNotFound)) {
    --token.value;
    token.nanoseconds = static_cast<int32_t>(Instant::kNanosecondsPerSecond - token.nanoseconds);
  }
  return token;
}

void skipComment(std::string_view &text) {
  for (size_t depth = 1; depth && !text.empty(); text.remove_prefix(1))
    depth += (text[0] == '(') - (text[0] == ')');
}

} // namespace

Vector<DateToken> tokenizeDatePhrase(std::string_view phrase, Instant now, const TimeZone &zone) {
  Vector<DateToken> tokens;
  tokens.reserve(16);
  while (takeWhile(phrase, isSpace), !phrase.empty()) {
    chargeWork(16);
    const char first = phrase[0];
    if (isDigit(first)) {
      tokens.push_back(readNumber(phrase, 0));
    } else if (isAlpha(first)) {
      String word(takeWhile(phrase, [](char c) { return isAlpha(c) || c == '.'; }));
      std::transform(word.begin(), word.end(), word.begin(), toUpper);
      tokens.push_back(lookUp(word, now, zone));
    } else if (phrase.remove_prefix(1); first == '(') {
      skipComment(phrase);
    } else if (first != '+' && first != '-') {
      tokens.push_back({Kind::Punctuation, first});
    } else if (takeWhile(phrase, isSpace); !phrase.empty() && isDigit(phrase[0])) {
      tokens.push_back(readNumber(phrase, first));
    }
  }
  tokens.emplace_back();
  return tokens;
}

} // namespace vshvm
