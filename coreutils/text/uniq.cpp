#include "base/sizes.h"
#include "coreutils/common/arguments.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "text/scan.h"

namespace vshvm {
namespace {

// Where empty lines go around groups.
enum class Spacing : uint8_t { None, Separate, Prepend, Append, Both };

struct UniqOptions {
  bool counts = false, onlyRepeated = false, onlyUnique = false, ignoresCase = false;
  bool allRepeated = false, groups = false;
  Spacing spacing = Spacing::None;
  uint64_t skippedFields = 0, skippedBytes = 0, comparedBytes = UINT64_MAX;
  char terminator = '\n';
};

template <uint64_t UniqOptions::*kMember> void setNumber(Process &proc, UniqOptions &options, std::string_view text) {
  const ParsedSize number = parseSize(text);
  if (!number.isNumber())
    proc.die(1, text, ": invalid number of ", kMember == &UniqOptions::skippedFields ? "fields" : "bytes", " to ",
             kMember == &UniqOptions::comparedBytes ? "compare" : "skip");
  options.*kMember = number.value;
}

void setAllRepeated(Process &proc, UniqOptions &options, std::string_view how) {
  options.allRepeated = options.onlyRepeated = true;
  options.spacing =
      choose<Spacing>(proc, "--all-repeated", how.data() ? how : "none",
                      {{"none", Spacing::None}, {"prepend", Spacing::Prepend}, {"separate", Spacing::Separate}});
}

void setGroups(Process &proc, UniqOptions &options, std::string_view how) {
  options.groups = true;
  options.spacing = choose<Spacing>(proc, "--group", how.data() ? how : "separate",
                                    {{"prepend", Spacing::Prepend},
                                     {"append", Spacing::Append},
                                     {"separate", Spacing::Separate},
                                     {"both", Spacing::Both}});
}

constexpr Option kOptions[] = {
    flag<&UniqOptions::counts>('c', "count", "say how many times each line came"),
    flag<&UniqOptions::onlyRepeated>('d', "repeated", "write only lines that repeat"),
    handler<setAllRepeated>('D', "", "", "write every copy of them"),
    handler<setAllRepeated>(0, "all-repeated", "[HOW]", "the same, with empty lines: none, prepend or separate"),
    handler<setNumber<&UniqOptions::skippedFields>>('f', "skip-fields", "N", "leave N fields out of the comparison"),
    handler<setNumber<&UniqOptions::skippedFields>>(Option::kDigits, "", "", ""),
    handler<setGroups>(0, "group", "[HOW]", "write every line, with empty lines: separate, prepend, append or both"),
    flag<&UniqOptions::ignoresCase>('i', "ignore-case", "treat upper and lower case alike"),
    handler<setNumber<&UniqOptions::skippedBytes>>('s', "skip-chars", "N", "leave N bytes out of the comparison"),
    flag<&UniqOptions::onlyUnique>('u', "unique", "write only lines that do not repeat"),
    flag<&UniqOptions::terminator, '\0'>('z', "zero-terminated", "lines end with NUL"),
    handler<setNumber<&UniqOptions::comparedBytes>>('w', "check-chars", "N", "compare at most N bytes"),
};

// `right` is no longer than `left`.
size_t commonPrefixLength(std::string_view left, std::string_view right) {
  constexpr size_t kStep = 16;
  size_t length = 0;
  while (right.size() - length >= kStep && std::memcmp(left.data() + length, right.data() + length, kStep) == 0)
    length += kStep;
  while (length < right.size() && left[length] == right[length])
    ++length;
  return length;
}

class Grouper {
public:
  Grouper(const UniqOptions &options, Writer &out)
      : options_(options), out_(out), writesEvery_(options.groups || options.allRepeated),
        comparesPart_(options.skippedFields || options.skippedBytes || options.comparedBytes != UINT64_MAX) {}

  void run(Reader &input) {
    Chunk earlier; // Holds `line_`.
    while (Chunk lines = input.nextLines(options_.terminator)) {
      const char *before = line_.data();
      if (comparesPart_ || writesEvery_ || options_.ignoresCase || !addRuns(lines.view()))
        forEachLine(lines.view(), options_.terminator, [&](std::string_view line) { add(line); });
      if (line_.data() != before)
        earlier = std::move(lines);
    }
    endGroup();
    if (hasWritten_ && (options_.spacing == Spacing::Append || options_.spacing == Spacing::Both))
      out_.put(options_.terminator);
  }

private:
  std::string_view keyOf(std::string_view line) const {
    const auto isGap = [](char c) { return isBlank(c) || c == '\n'; };
    size_t start = 0;
    for (uint64_t field = 0; field < options_.skippedFields && start < line.size(); ++field) {
      while (start < line.size() && isGap(line[start]))
        ++start;
      while (start < line.size() && !isGap(line[start]))
        ++start;
    }
    return line.substr(start + std::min<uint64_t>(options_.skippedBytes, line.size() - start),
                       toSize(options_.comparedBytes));
  }

  // A run of one line is text that equals itself a line further on, which one long comparison finds. False, having done
  // nothing, unless the text starts with such a run.
  bool addRuns(std::string_view text) {
    const size_t first = text.find(options_.terminator) + 1;
    if (first == 0 || text.substr(first, 2 * first) != text.substr(0, 2 * first))
      return false;
    while (!text.empty()) {
      const size_t size = std::min(text.find(options_.terminator), text.size());
      add(text.substr(0, size));
      const std::string_view rest = text.substr(std::min(size + 1, text.size()));
      const size_t repeats = commonPrefixLength(text, rest) / (size + 1);
      count_ += repeats;
      text = rest.substr(repeats * (size + 1));
    }
    return true;
  }

  void add(std::string_view line) {
    const std::string_view key = comparesPart_ ? keyOf(line) : line;
    const bool isSame = options_.ignoresCase ? equalsIgnoringAsciiCase(key, key_) : key == key_;
    if (isSame && count_ > 0) {
      if (writesEvery_) {
        write();
        hold(line, key);
      }
      ++count_;
      return;
    }
    endGroup();
    hold(line, key);
    count_ = 1;
  }

  void hold(std::string_view line, std::string_view key) {
    line_ = {line.data(), line.size()};
    key_ = {key.data(), key.size()};
  }

  void endGroup() {
    if (count_ > 0 && !(count_ == 1 ? options_.onlyRepeated : options_.onlyUnique))
      write();
  }

  void write() {
    const Spacing spacing = options_.spacing;
    if (spacing != Spacing::None && count_ == 1 &&
        (hasWritten_ || spacing == Spacing::Prepend || spacing == Spacing::Both))
      out_.put(options_.terminator);
    hasWritten_ = true;
    if (options_.counts) {
      writeRightAligned(out_, count_, 7);
      out_.put(' ');
    }
    writeLine(out_, line_, options_.terminator);
  }

  const UniqOptions options_;
  Writer &out_;
  const bool writesEvery_, comparesPart_;
  std::string_view line_, key_;
  uint64_t count_ = 0;
  bool hasWritten_ = false;
};

int runUniq(Process &proc, UniqOptions &options, Args paths) {
  requireOperands(proc, paths, 0, 2);
  if (options.groups && (options.counts || options.onlyRepeated || options.onlyUnique))
    return usageError(proc, "--group is mutually exclusive with -c/-d/-D/-u");
  if (options.counts && options.allRepeated)
    return usageError(proc, "printing all duplicated lines and repeat counts is meaningless");
  const std::string_view path = orStandardInput(paths)[0];
  Reader input = openInputOrDie(proc, path);
  const bool writesFile = paths.size() == 2 && paths[1] != "-";
  Writer file = writesFile ? openOutputOrDie(proc, paths[1]) : Writer();
  Grouper(options, writesFile ? file : proc.out()).run(input);
  if (const Error error = file.flush())
    return proc.warn("write error: ", error.message());
  return input.error() ? proc.warn("error reading ", quoteName(path)) : 0;
}

// +N is -s N.
Vector<String> translateOldSkip(Process & /*proc*/, Args arguments) {
  Vector<String> words;
  for (size_t index = 0; index < arguments.size() && arguments[index] != "--"; ++index) {
    const std::string_view word = arguments[index];
    if (word.size() > 1 && word[0] == '+' && isAllDigits(word.substr(1))) {
      if (words.empty())
        words.assign(arguments.begin(), arguments.end());
      words[index] = concat("-s", word.substr(1));
    }
    const bool takesNext = word.starts_with("--")
                               ? !contains(word, '=') && (word.starts_with("--s") || word.starts_with("--ch"))
                               : word.starts_with('-') && word.find_first_of("fsw") == word.size() - 1;
    index += takesNext;
  }
  return words;
}

constexpr Command kUniq = makeCommand<runUniq>({.name = "uniq",
                                                .usage = "[OPTION]... [INPUT [OUTPUT]]",
                                                .summary = "Write one line of each run of equal lines.",
                                                .options = kOptions});

} // namespace

extern constexpr Command uniqCommand = withOldSyntax<kUniq, translateOldSkip>();

} // namespace vshvm
