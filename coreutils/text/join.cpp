#include "base/pacer.h"
#include "base/sizes.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"

#include <algorithm>

namespace vshvm {
namespace {

struct OutputField {
  size_t file; // 1 or 2, or 0 for the join field.
  size_t field;
};

struct JoinOptions {
  std::optional<size_t> keyFields[2];
  bool showsUnpaired[2] = {};
  bool hidesPairs = false, ignoresCase = false, hasHeader = false, isAutoFormat = false;
  std::optional<bool> checksOrder; // By default, only once a line has had no match.
  std::optional<char> separator;
  std::string_view filler;
  Vector<OutputField> format;
  char terminator = '\n';
};

size_t parseField(Process &proc, std::string_view text) {
  const ParsedSize number = parseSize(text);
  if (!number.isNumber() || number.value == 0)
    proc.die(1, "invalid field number: ", quoted(proc, text));
  return toSize(number.value - 1);
}

template <size_t kFirst, size_t kLast> void setKeyField(Process &proc, JoinOptions &options, std::string_view text) {
  const size_t field = parseField(proc, text);
  for (size_t side = kFirst; side <= kLast; ++side) {
    if (options.keyFields[side].value_or(field) != field)
      proc.die(1, "incompatible join fields ", *options.keyFields[side], ", ", field);
    options.keyFields[side] = field;
  }
}

template <bool kHidesPairs> void showUnpaired(Process &proc, JoinOptions &options, std::string_view text) {
  if (text != "1" && text != "2")
    proc.die(1, "invalid field number: ", quoted(proc, text));
  options.showsUnpaired[text == "2"] = true;
  options.hidesPairs |= kHidesPairs;
}

void addFormat(Process &proc, JoinOptions &options, std::string_view list) {
  if (list == "auto") {
    options.isAutoFormat = true;
    return;
  }
  do {
    const std::string_view item = list.substr(0, list.find_first_of(", \t"));
    list.remove_prefix(std::min(item.size() + 1, list.size()));
    if (item.empty() || !contains("012", item[0]))
      proc.die(1, "invalid file number in field spec: ", quoted(proc, item));
    if (item[0] == '0' ? item.size() > 1 : item.substr(1, 1) != ".")
      proc.die(1, "invalid field specifier: ", quoted(proc, item));
    options.format.push_back(
        {static_cast<size_t>(item[0] - '0'), item[0] == '0' ? 0 : parseField(proc, item.substr(2))});
  } while (!list.empty());
}

void setSeparator(Process &proc, JoinOptions &options, std::string_view text) {
  if (text.size() > 1 && text != "\\0")
    proc.die(1, "multi-character tab ", quoted(proc, text));
  const char separator = text.empty() ? '\n' : text.size() > 1 ? '\0' : text[0];
  if (options.separator.value_or(separator) != separator)
    proc.die(1, "incompatible tabs");
  options.separator = separator;
}

constexpr Option kOptions[] = {
    handler<showUnpaired<false>>('a', "", "FILENUM", "also write the lines of file 1 or 2 that have no match"),
    value<&JoinOptions::filler>('e', "", "TEXT", "write TEXT for fields that are missing"),
    flag<&JoinOptions::ignoresCase>('i', "ignore-case", "treat upper and lower case alike"),
    handler<setKeyField<0, 1>>('j', "", "FIELD", "the same as -1 FIELD -2 FIELD"),
    handler<addFormat>('o', "", "FORMAT", "the fields to write, as 0,1.2,2.3; or auto"),
    handler<setSeparator>('t', "", "CHAR", "fields end at CHAR, not at blanks"),
    handler<showUnpaired<true>>('v', "", "FILENUM", "write only the lines of file 1 or 2 that have no match"),
    handler<setKeyField<0, 0>>('1', "", "FIELD", "join on this field of FILE1"),
    handler<setKeyField<1, 1>>('2', "", "FIELD", "join on this field of FILE2"),
    flag<&JoinOptions::checksOrder, true>(0, "check-order", "stop at a line that is out of order"),
    flag<&JoinOptions::checksOrder, false>(0, "nocheck-order", "do not check the order"),
    flag<&JoinOptions::hasHeader>(0, "header", "join the first lines whatever they hold"),
    flag<&JoinOptions::terminator, '\0'>('z', "zero-terminated", "lines end with NUL"),
};

struct Row {
  Chunk line;
  Vector<std::string_view> fields;
  std::string_view key;

  std::string_view field(size_t index) const { return index < fields.size() ? fields[index] : ""; }

  void split(std::optional<char> separator) {
    const std::string_view text = line.view();
    const auto isGap = [](char c) { return isBlank(c) || c == '\n'; };
    fields.clear();
    Pacer pacer;
    for (size_t start = 0, end = 0; end < text.size(); start = end + 1, pacer.step()) {
      while (!separator && start < text.size() && isGap(text[start]))
        ++start;
      for (end = start; end < text.size() && !(separator ? text[end] == *separator : isGap(text[end]));)
        ++end;
      if (separator || end > start || !fields.empty())
        fields.emplace_back(text.data() + start, end - start);
    }
  }
};

struct Side {
  std::string_view name;
  Reader input;
  Chunk rest;
  size_t keyField = 0, autoCount = 0;
  uint64_t lineNumber = 0;
  bool isDisordered = false;
  // A run of rows with one key, and then the row after it. Those beyond `count` are kept for their memory.
  Vector<Row> rows = Vector<Row>(2);
  size_t count = 0;
};

class Joiner {
public:
  Joiner(Process &proc, const JoinOptions &options, Args paths) : proc_(proc), out_(proc.out()), options_(options) {
    for (size_t i = 0; i < 2; ++i) {
      sides_[i].name = paths[i];
      sides_[i].input = openInputOrDie(proc, paths[i]);
      sides_[i].keyField = options.keyFields[i].value_or(0);
    }
  }

  int run() {
    auto &[left, right] = sides_;
    for (Side &side : sides_)
      side.autoCount = readRow(side) ? side.rows[0].fields.size() : 0;
    if (options_.hasHeader && (left.count || right.count)) {
      write(left.count ? left.rows.data() : nullptr, right.count ? right.rows.data() : nullptr);
      for (Side &side : sides_) {
        side.count = 0;
        readRow(side);
      }
    }
    while (left.count && right.count) {
      if (const int order = compare(left.rows[0].key, right.rows[0].key); order != 0) {
        skipUnpaired(order > 0);
        hasSeenUnpaired_ = true;
      } else {
        joinRuns();
      }
    }
    for (size_t i = 0; i < 2; ++i) {
      while (sides_[i].count)
        skipUnpaired(i);
    }
    return left.isDisordered || right.isDisordered ? proc_.warn("input is not in sorted order") : 0;
  }

private:
  int compare(std::string_view left, std::string_view right) const {
    if (!options_.ignoresCase)
      return left.compare(right);
    for (size_t i = 0; i < std::min(left.size(), right.size()); ++i)
      if (const int order =
              static_cast<unsigned char>(toUpper(left[i])) - static_cast<unsigned char>(toUpper(right[i])))
        return order;
    return left.size() < right.size() ? -1 : left.size() > right.size();
  }

  bool readRow(Side &side) {
    if (!side.rest && !(side.rest = side.input.nextLines(options_.terminator))) {
      if (side.input.error())
        proc_.die(1, "read error: ", side.input.error().message());
      return false;
    }
    if (side.count == side.rows.size())
      side.rows.emplace_back();
    Row &row = side.rows[side.count++];
    row.line = side.rest.slice(0, side.rest.view().find(options_.terminator));
    side.rest.removePrefix(std::min(row.line.size() + 1, side.rest.size()));
    row.split(options_.separator);
    row.key = row.field(side.keyField);
    ++side.lineNumber;
    if (side.count > 1 && !side.isDisordered && options_.checksOrder.value_or(hasSeenUnpaired_) &&
        compare(side.rows[side.count - 2].key, row.key) > 0) {
      side.isDisordered = proc_.warn(side.name, ':', side.lineNumber, ": is not sorted: ", row.line.view());
      if (options_.checksOrder)
        proc_.exit(1);
    }
    return true;
  }

  // Drops the first `count` rows, which leaves one or none.
  static void dropRows(Side &side, size_t count) {
    if (side.count > count)
      std::swap(side.rows[0], side.rows[count]);
    side.count -= count;
  }

  void skipUnpaired(size_t index) {
    Side &side = sides_[index];
    if (options_.showsUnpaired[index])
      write(index == 0 ? side.rows.data() : nullptr, index == 1 ? side.rows.data() : nullptr);
    readRow(side);
    dropRows(side, 1);
  }

  void joinRuns() {
    size_t lengths[2] = {1, 1};
    for (size_t i = 0; i < 2; ++i)
      while (readRow(sides_[i]) && compare(sides_[i].rows[lengths[i]].key, sides_[i].rows[0].key) == 0)
        ++lengths[i];
    for (size_t i = 0; i < lengths[0] && !options_.hidesPairs; ++i)
      for (size_t j = 0; j < lengths[1]; ++j)
        write(&sides_[0].rows[i], &sides_[1].rows[j]);
    dropRows(sides_[0], lengths[0]);
    dropRows(sides_[1], lengths[1]);
  }

  void write(const Row *left, const Row *right) {
    const Row *rows[] = {left, right};
    const char separator = options_.separator.value_or(' ');
    const std::string_view key = (left ? left : right)->key;
    const auto writeField = [&](std::string_view field) { writeShort(out_, field.empty() ? options_.filler : field); };
    for (const OutputField &item : options_.format) {
      if (&item != options_.format.data())
        out_.put(separator);
      writeField(item.file == 0 ? key : rows[item.file - 1] ? rows[item.file - 1]->field(item.field) : "");
    }
    if (options_.format.empty())
      writeField(key);
    for (size_t i = 0; i < 2 && options_.format.empty(); ++i) {
      const size_t count = options_.isAutoFormat ? sides_[i].autoCount : rows[i] ? rows[i]->fields.size() : 0;
      for (size_t field = 0; field < count; ++field) {
        if (field == sides_[i].keyField)
          continue;
        out_.put(separator);
        writeField(rows[i] ? rows[i]->field(field) : "");
      }
    }
    out_.put(options_.terminator);
  }

  Process &proc_;
  Writer &out_;
  const JoinOptions &options_;
  Side sides_[2];
  bool hasSeenUnpaired_ = false;
};

int runJoin(Process &proc, JoinOptions &options, Args paths) {
  for (; paths.size() > 2 && !options.format.empty(); paths = paths.subspan(1))
    addFormat(proc, options, paths[0]); // As in `-o 1.1 2.2`.
  if (paths.size() > 2)
    return usageError(proc, "extra operand ", quoteName(paths[2]));
  requireOperands(proc, paths, 2);
  if (paths[0] == "-" && paths[1] == "-")
    return proc.warn("both files cannot be standard input");
  return Joiner(proc, options, paths).run();
}

} // namespace

extern constexpr Command joinCommand =
    makeCommand<runJoin>({.name = "join",
                          .usage = "[OPTION]... FILE1 FILE2",
                          .summary = "Join the lines of two sorted files that share a field.",
                          .options = kOptions});

} // namespace vshvm
