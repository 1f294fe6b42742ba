// expand and unexpand.
#include "coreutils/common/arguments.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

#include <algorithm>

namespace vshvm {
namespace {

struct TabOptions {
  Vector<uint64_t> stops;
  uint64_t interval = 0; // Of the stops after those listed.
  bool isIntervalRelative = false;
  bool onlyLeading = false, convertsAll = false;

  void add(Process &proc, std::string_view list) {
    for (size_t start = 0, end = 0; start < list.size(); start = end + 1) {
      end = std::min(list.find_first_of(", \t", start), list.size());
      if (end == start)
        continue;
      const size_t first = std::min(list.find_first_not_of("/+", start), end);
      const std::string_view digits = list.substr(first, end - first);
      if (const size_t bad = digits.find_first_not_of("0123456789"); bad != kNotFound && contains("/+", digits[bad]))
        proc.die(1, '\'', digits[bad], "' specifier not at start of number: ", quoted(proc, list.substr(first + bad)));
      else if (bad != kNotFound)
        proc.die(1, "tab size contains invalid character(s): ", quoted(proc, list.substr(first + bad)));
      if (digits.empty())
        continue;
      if (interval > 0)
        proc.die(1, '\'', isIntervalRelative ? '+' : '/', "' specifier only allowed with the last value");
      const uint64_t number = parseSize(digits).value;
      if (number > INT64_MAX)
        proc.die(1, "tab stop is too large ", quoted(proc, digits));
      if (first > start) {
        interval = number;
        isIntervalRelative = list[first - 1] == '+';
      } else if (number == 0 || (!stops.empty() && number <= stops.back())) {
        proc.die(1, number == 0 ? "tab size cannot be 0" : "tab sizes must be ascending");
      } else {
        stops.push_back(number);
      }
    }
  }

  void settle() {
    if (interval == 0 && stops.size() <= 1) {
      interval = stops.empty() ? 8 : stops[0];
      stops.clear();
    }
  }

  // 0 past the last.
  uint64_t stopAfter(uint64_t column) const {
    if (const auto stop = std::upper_bound(stops.begin(), stops.end(), column); stop != stops.end())
      return *stop;
    const uint64_t origin = isIntervalRelative && !stops.empty() ? stops.back() : 0;
    if (std::has_single_bit(interval)) // Saves a division.
      return column + interval - ((column - origin) & (interval - 1));
    return interval == 0 ? 0 : column + interval - (column - origin) % interval;
  }
};

template <bool kConvertsAll> void addStops(Process &proc, TabOptions &options, std::string_view list) {
  options.add(proc, list);
  options.convertsAll |= kConvertsAll;
}

constexpr std::string_view kStopsHelp = "tab stops every N columns, or at those listed; then every /N or +N";

constexpr Option kExpandOptions[] = {
    flag<&TabOptions::onlyLeading>('i', "initial", "change only the tabs that start a line"),
    handler<addStops<true>>('t', "tabs", "LIST", kStopsHelp),
    handler<addStops<false>>(Option::kDigits, "", "", ""),
};

constexpr Option kUnexpandOptions[] = {
    flag<&TabOptions::convertsAll>('a', "all", "change all blanks, not just those that start a line"),
    flag<&TabOptions::onlyLeading>(0, "first-only", "change only those, even with -a or -t"),
    handler<addStops<true>>('t', "tabs", "LIST", kStopsHelp),
    handler<addStops<false>>(Option::kDigits, "", "", "the same, without implying -a"),
};

uint64_t columnAfter(uint64_t column, std::string_view text, bool hasBackspaces) {
  if (!hasBackspaces)
    return column + text.size();
  for (const char c : text)
    column = c == '\b' ? column - (column > 0) : column + 1;
  return column;
}

// These write a converted start of the line, and return the rest.
std::string_view expandLine(Writer &out, const TabOptions &options, std::string_view line, bool hasBackspaces) {
  const char *end = options.onlyLeading ? std::find_if_not(line.begin(), line.end(), isBlank) : line.end();
  uint64_t column = 0;
  for (size_t tab = 0; (tab = textBetween(line.begin(), end).find('\t')) != kNotFound; line.remove_prefix(tab + 1)) {
    writeShort(out, line.substr(0, tab));
    column = columnAfter(column, line.substr(0, tab), hasBackspaces);
    const uint64_t stop = std::max(options.stopAfter(column), column + 1);
    writePadding(out, stop - std::exchange(column, stop));
  }
  return line;
}

std::string_view unexpandLine(Writer &out, const TabOptions &options, std::string_view line, bool hasBackspaces) {
  uint64_t column = 0;
  for (bool isAtStart = true; !line.empty(); isAtStart = false) {
    const std::string_view blanks = textBetween(line.begin(), std::find_if_not(line.begin(), line.end(), isBlank));
    size_t written = 0;
    for (size_t i = 0; i < blanks.size(); ++i) {
      const uint64_t stop = options.stopAfter(column);
      if (stop == 0)
        return line.substr(written);
      column = blanks[i] == '\t' ? stop : column + 1;
      // One space before a stop stays a space, unless more blanks follow.
      if (column == stop &&
          (isAtStart || i > 0 || blanks[0] == '\t' || (blanks.size() > 1 && options.stopAfter(column)))) {
        out.put('\t');
        written = i + 1;
      }
    }
    if (!options.convertsAll || options.onlyLeading)
      return line.substr(written);
    // Lone spaces never change, so skip to the next run that might.
    size_t end = blanks.size();
    while (end < line.size() && line[end] != '\t' &&
           !(line[end] == ' ' && end + 1 < line.size() && isBlank(line[end + 1])))
      ++end;
    column = columnAfter(column, line.substr(blanks.size(), end - blanks.size()), hasBackspaces);
    out.write(line.substr(written, end - written));
    line.remove_prefix(end);
  }
  return line;
}

template <auto kConvert> int convertTabs(Process &proc, TabOptions &options, Args paths) {
  options.settle();
  Writer &out = proc.out();
  return forEachInput(proc, paths, [&](Reader &input, std::string_view) {
    while (const Chunk lines = input.nextLines()) {
      const std::string_view text = lines.view();
      if (kConvert == expandLine && !contains(text, '\t')) {
        out.write(lines);
        continue;
      }
      const bool hasBackspaces = contains(text, '\b');
      forEachLine(text, '\n', [&](std::string_view line) {
        line = kConvert(out, options, line, hasBackspaces);
        out.write(std::string_view(line.data(), line.size() + (line.end() != text.end())));
      });
    }
  });
}

// -3,9 is -3 -9.
Vector<String> separateStops(Process & /*proc*/, Args arguments) {
  Vector<String> words;
  bool hasOptions = true;
  for (const std::string_view word : arguments) {
    hasOptions &= word != "--";
    if (!hasOptions || word.size() < 2 || word[0] != '-' || !isDigit(word[1])) {
      words.emplace_back(word);
      continue;
    }
    for (const std::string_view stop : split(word.substr(1), ','))
      if (!stop.empty())
        words.push_back(concat('-', stop));
  }
  return words;
}

constexpr Command kExpand = makeCommand<convertTabs<expandLine>>({.name = "expand",
                                                                  .usage = "[OPTION]... [FILE]...",
                                                                  .summary = "Turn tabs into spaces.",
                                                                  .options = kExpandOptions});
constexpr Command kUnexpand = makeCommand<convertTabs<unexpandLine>>({.name = "unexpand",
                                                                      .usage = "[OPTION]... [FILE]...",
                                                                      .summary = "Turn spaces into tabs.",
                                                                      .options = kUnexpandOptions});

} // namespace

extern constexpr Command expandCommand = withOldSyntax<kExpand, separateStops>();
extern constexpr Command unexpandCommand = withOldSyntax<kUnexpand, separateStops>();

} // namespace vshvm
