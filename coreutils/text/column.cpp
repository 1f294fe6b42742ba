#include "base/string_map.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/json_string.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/sizes.h"
#include "text/scan.h"
#include "text/utf8.h"

#include <algorithm>
#include <numeric>

namespace vshvm {
namespace {

struct ColumnOptions {
  bool isTable = false, isJson = false, fillsRows = false, keepsEmpty = false, showsHeadings = true;
  std::optional<std::string_view> separators, width, limit, names, order, hidden, rightAligned, truncated, wrapped;
  std::optional<std::string_view> tree, treeId, treeParent;
  std::string_view gap = "  ", tableName = "table";
};

constexpr Option kOptions[] = {
    flag<&ColumnOptions::isTable>('t', "table", "line up the fields of each line"),
    value<&ColumnOptions::tableName>('n', "table-name", "NAME", "what JSON calls the table"),
    value<&ColumnOptions::order>('O', "table-order", "COLUMNS", "put these columns first"),
    value<&ColumnOptions::names>('N', "table-columns", "NAMES", "the headings, with commas between"),
    value<&ColumnOptions::limit>('l', "table-columns-limit", "N", "column N takes the rest of the line"),
    noEffect('E', "table-noextreme", "COLUMNS", "let long text in these columns overflow a terminal"),
    flag<&ColumnOptions::showsHeadings, false>('d', "table-noheadings", "leave out the headings"),
    noEffect('e', "table-header-repeat", "", "repeat the headings on each page of a terminal"),
    value<&ColumnOptions::hidden>('H', "table-hide", "COLUMNS", "leave out these columns; - for those with no name"),
    value<&ColumnOptions::rightAligned>('R', "table-right", "COLUMNS", "align these columns to the right"),
    value<&ColumnOptions::truncated>('T', "table-truncate", "COLUMNS", "cut these columns short to fit the width"),
    value<&ColumnOptions::wrapped>('W', "table-wrap", "COLUMNS", "wrap these columns to fit the width"),
    flag<&ColumnOptions::keepsEmpty>('L', "keep-empty-lines", "keep empty lines"),
    flag<&ColumnOptions::isJson>('J', "json", "write the table as JSON"),
    value<&ColumnOptions::tree>('r', "tree", "COLUMN", "put children under their parents, and draw that in COLUMN"),
    value<&ColumnOptions::treeId>('i', "tree-id", "COLUMN", "the column that names a line"),
    value<&ColumnOptions::treeParent>('p', "tree-parent", "COLUMN", "the column that names its parent"),
    value<&ColumnOptions::width>('c', "output-width", "WIDTH", "how wide the output may be"),
    value<&ColumnOptions::gap>('o', "output-separator", "TEXT", "what goes between columns, by default two spaces"),
    value<&ColumnOptions::separators>('s', "separator", "CHARS", "fields end at any of these, not at runs of blanks"),
    flag<&ColumnOptions::fillsRows>('x', "fillrows", "fill a list across, not down"),
};

size_t widthOf(std::string_view text) {
  return std::all_of(text.begin(), text.end(), isPrintable) ? text.size() : displayWidth(text);
}

size_t outputWidth(Process &proc, const ColumnOptions &options) {
  const ParsedSize total = parseSize(options.width ? *options.width : proc.getenv("COLUMNS").value_or("80"));
  if (options.width && !total.isValid())
    proc.die(1, "invalid columns argument: '", *options.width, '\'');
  return total.isValid() ? total.value : 80;
}

// Removes as much from the start of `text` as fits in `width`, but at least one character.
std::string_view takeWidth(std::string_view &text, size_t width) {
  size_t end = 0;
  for (size_t used = 0; end < text.size();) {
    const size_t length = decodeUtf8(text, end).length;
    if (used += widthOf(text.substr(end, length)); used > width && end > 0)
      break;
    end += length;
  }
  return std::exchange(text, text.substr(end)).substr(0, end);
}

void writeList(Process &proc, const ColumnOptions &options, const Vector<std::string_view> &lines) {
  size_t widest = 0;
  for (const std::string_view line : lines) {
    proc.work(1 + line.size() / 8);
    widest = std::max(widest, widthOf(line));
  }
  const size_t cell = (widest + 8) / 8 * 8,
               columns = std::clamp<size_t>(outputWidth(proc, options) / cell, 1, lines.size());
  const size_t rows = (lines.size() + columns - 1) / columns;
  for (size_t row = 0; row < rows; ++row) {
    const size_t first = options.fillsRows ? row * columns : row, step = options.fillsRows ? 1 : rows;
    const size_t end = std::min(first + columns * step, lines.size());
    for (size_t index = first; index < end; index += step) {
      proc.out().write(lines[index]);
      if (index + step < end)
        proc.out().fill('\t', cell / 8 - widthOf(lines[index]) / 8);
    }
    proc.out().put('\n');
  }
}

class Table {
public:
  Table(Process &proc, const ColumnOptions &options, const Vector<std::string_view> &lines)
      : proc_(proc), out_(proc.out()), options_(options), lines_(lines),
        separators_(options.separators.value_or(" \t")),
        limit_(options.limit ? parseCountOrDie(proc, *options.limit, "invalid columns limit argument", {1})
                             : SIZE_MAX) {
    if (options.names)
      for (const std::string_view name : split(*options.names, ','))
        columns_.push_back({name, options.showsHeadings ? widthOf(name) : 0});
    for (const std::string_view line : lines) {
      splitCells(line);
      if (options.isJson && cells_.size() > columns_.size())
        proc.die(1, "line ", &line - lines.data() + 1, ": for JSON the name of the column ", columns_.size() + 1,
                 " is required");
      columns_.resize(std::max(columns_.size(), cells_.size()));
      for (size_t i = 0; i < cells_.size(); ++i)
        columns_[i].width = std::max(columns_[i].width, widthOf(cells_[i]));
    }
    if (options.tree)
      arrangeTree();
    for (const size_t index : select(options.rightAligned))
      columns_[index].isRightAligned = true;
    for (const size_t index : select(options.hidden))
      columns_[index].isPlaced = true;
    for (const std::optional<std::string_view> list : {options.order, std::optional<std::string_view>("0")})
      for (const size_t index : select(list))
        if (!std::exchange(columns_[index].isPlaced, true))
          shown_.push_back(index);
    for (const size_t index : select(options.truncated))
      columns_[index].overflow = Overflow::Cut;
    for (const size_t index : select(options.wrapped))
      columns_[index].overflow = Overflow::Wrap;
    if (options.truncated || options.wrapped)
      shrinkTo(outputWidth(proc, options));
  }

  void write() {
    if (options_.isJson)
      return writeJson();
    if (options_.names && options_.showsHeadings) {
      cells_ = split(*options_.names, ',');
      writeRow();
    }
    for (size_t row = 0; row < lines_.size(); ++row) {
      splitCells(lines_[branches_.empty() ? row : branches_[row].line]);
      if (!branches_.empty()) {
        cells_.resize(columns_.size());
        cells_[treeColumn_] = branches_[row].cell;
      }
      writeRow();
    }
  }

private:
  enum class Overflow : uint8_t { Widen, Cut, Wrap };
  struct Column {
    std::string_view name;
    size_t width = 0;
    bool isRightAligned = false, isPlaced = false;
    Overflow overflow = Overflow::Widen;
  };

  struct Branch {
    size_t line;
    String cell;
  };

  std::string_view cellOf(size_t line, size_t column) {
    splitCells(lines_[line]);
    return column < cells_.size() ? cells_[column] : "";
  }

  void arrangeTree() {
    const auto columnOf = [&](std::optional<std::string_view> name) {
      const Vector<size_t> found = select(name);
      if (found.empty())
        proc_.die(1, "undefined column name '", name.value_or(""), '\'');
      return found[0];
    };
    const size_t idColumn = columnOf(options_.treeId), parentColumn = columnOf(options_.treeParent);
    treeColumn_ = columnOf(options_.tree);
    StringMap<size_t> lineOfId;
    for (size_t line = 0; line < lines_.size(); ++line)
      lineOfId[cellOf(line, idColumn)] = line;
    Vector<size_t> parents(lines_.size(), kNotFound);
    Vector<Vector<size_t>> children(lines_.size());
    for (size_t line = 0; line < lines_.size(); ++line) {
      const size_t *parent = lineOfId.find(cellOf(line, parentColumn));
      size_t ancestor = parent ? *parent : line;
      for (; ancestor != line && ancestor != kNotFound; ancestor = parents[ancestor]) // A loop is left open.
        proc_.work();
      if (ancestor == kNotFound)
        children[parents[line] = *parent].push_back(line);
    }
    for (size_t line = 0; line < lines_.size(); ++line)
      if (parents[line] == kNotFound)
        addBranches(children, line, "", "");
  }

  void addBranches(const Vector<Vector<size_t>> &children, size_t line, std::string_view art, std::string_view below) {
    checkStack();
    branches_.push_back({line, concat(art, cellOf(line, treeColumn_))});
    columns_[treeColumn_].width = std::max(columns_[treeColumn_].width, widthOf(branches_.back().cell));
    const bool utf8 = proc_.usesUtf8();
    for (const size_t child : children[line]) {
      const bool isLast = child == children[line].back();
      addBranches(children, child,
                  concat(below, isLast ? utf8 ? "└─" : "`-"
                                : utf8 ? "├─"
                                       : "|-"),
                  concat(below, isLast ? "  "
                                : utf8 ? "│ "
                                       : "| "));
    }
  }

  // Of a column, but for cells that are over twice as wide as the mean.
  size_t usualWidth(size_t index) {
    Vector<size_t> widths;
    for (const std::string_view line : lines_) {
      splitCells(line);
      widths.push_back(index < cells_.size() ? widthOf(cells_[index]) : 0);
    }
    const size_t mean = std::accumulate(widths.begin(), widths.end(), size_t{0}) / widths.size();
    size_t usual = std::max<size_t>(widthOf(columns_[index].name), 1);
    for (const size_t width : widths)
      usual = mean > 0 && width > 2 * mean ? usual : std::max(usual, width);
    return usual;
  }

  // First the last column stops making room for its outliers. Then those that may give way take turns.
  void shrinkTo(size_t limit) {
    size_t total = 0;
    for (const size_t &index : shown_)
      total += columns_[index].width + (&index == shown_.data() ? 0 : widthOf(options_.gap));
    if (total > limit && !shown_.empty()) {
      size_t &last = columns_[shown_.back()].width;
      total -= last;
      last = std::max(usualWidth(shown_.back()), limit - std::min(limit, total));
      total += last;
    }
    for (size_t before = 0; std::exchange(before, total) != total;) {
      proc_.work(shown_.size());
      for (const size_t index : shown_) {
        Column &column = columns_[index];
        if (total > limit && column.overflow != Overflow::Widen &&
            column.width > std::max<size_t>(widthOf(column.name), 1)) {
          --column.width;
          --total;
        }
      }
    }
  }

  // The length of the separator at `offset`, or 0.
  size_t separatorAt(std::string_view line, size_t offset) const {
    if (!separators_.has(line[offset]) || isContinuationByte(line[offset]))
      return 0;
    const size_t length = decodeUtf8(line, offset).length;
    return length == 1 || contains(*options_.separators, line.substr(offset, length)) ? length : 0;
  }

  void splitCells(std::string_view line) {
    proc_.work(1 + line.size() / 4);
    cells_.clear();
    for (size_t start = 0, end = 0; end < line.size(); start = end + (end < line.size() ? separatorAt(line, end) : 0)) {
      if (!options_.separators && (cells_.empty() || cells_.size() + 1 < limit_) &&
          (start = separators_.skipIn(line, start)) == line.size())
        break;
      for (end = cells_.size() + 1 == limit_ ? line.size() : start; end < line.size() && !separatorAt(line, end);)
        ++end;
      proc_.work();
      cells_.push_back(line.substr(start, end - start));
    }
  }

  // By name or number. 0 is every column, -1 the last, and - those with no name.
  Vector<size_t> select(std::optional<std::string_view> list) const {
    Vector<size_t> indexes;
    for (const std::string_view item : list ? split(*list, ',') : Vector<std::string_view>()) {
      const size_t before = indexes.size();
      const std::optional<int64_t> number = parseInteger(item);
      proc_.work(columns_.size());
      for (size_t i = 0; i < columns_.size(); ++i)
        if (number ? number == 0 || number == i + 1 || (number == -1 && i + 1 == columns_.size())
                   : columns_[i].name == (item == "-" ? "" : item))
          indexes.push_back(i);
      if (indexes.size() == before && !number && item != "-")
        proc_.die(1, "undefined column name '", item, '\'');
    }
    return indexes;
  }

  void writeRow() {
    while (writeRowLine()) {
    }
  }

  // Takes what it writes from the cells. True if wrapped text is left for another line.
  bool writeRowLine() {
    proc_.work(shown_.size());
    bool hasMore = false;
    for (const size_t &index : shown_) {
      const Column &column = columns_[index];
      std::string_view cell = index < cells_.size() ? std::exchange(cells_[index], {}) : "";
      if (std::string_view rest = cell; column.overflow != Overflow::Widen) {
        cell = takeWidth(rest, column.width);
        if (column.overflow == Overflow::Wrap && !rest.empty()) {
          cells_[index] = rest;
          hasMore = true;
        }
      }
      const size_t padding = column.width - std::min(column.width, widthOf(cell));
      const bool isLast = &index == &shown_.back();
      out_.fill(' ', column.isRightAligned && !(isLast && cell.empty()) ? padding : 0);
      out_.write(cell);
      out_.fill(' ', column.isRightAligned || isLast ? 0 : padding);
      out_.write(isLast ? "" : options_.gap);
    }
    out_.put('\n');
    return hasMore;
  }

  void writeJson() {
    const auto quote = [](std::string_view text, bool isName) {
      String lower, quotedText;
      appendLowerCase(lower, isName ? text : "", false);
      appendJsonString(quotedText, isName ? lower : text);
      return quotedText;
    };
    out_.print("{\n   ", quote(options_.tableName, true), ": [\n      {");
    for (const std::string_view &line : lines_) {
      splitCells(line);
      for (const size_t &index : shown_)
        out_.print(&index == shown_.data() ? "" : ",", "\n         ", quote(columns_[index].name, true), ": ",
                   index < cells_.size() && !cells_[index].empty() ? quote(cells_[index], false) : "null");
      out_.write(&line == &lines_.back() ? "\n      }" : "\n      },{");
    }
    out_.write("\n   ]\n}\n");
  }

  Process &proc_;
  Writer &out_;
  const ColumnOptions &options_;
  const Vector<std::string_view> &lines_;
  const ByteSet separators_;
  const size_t limit_;
  Vector<Column> columns_;
  Vector<size_t> shown_;
  Vector<std::string_view> cells_;
  Vector<Branch> branches_; // With --tree, the rows in their order.
  size_t treeColumn_ = 0;
};

int runColumn(Process &proc, ColumnOptions &options, Args paths) {
  options.isTable |= options.isJson || options.tree;
  if (options.tree && (!options.treeId || !options.treeParent))
    return proc.warn("options --tree-id and --tree-parent are required for tree formatting");
  if (options.tree && options.isJson)
    return proc.warn("--tree cannot be written as JSON");
  if (!options.isTable && (options.names || options.order || options.hidden || options.rightAligned ||
                           options.truncated || options.wrapped))
    return proc.warn("option --table required for all --table-*");
  if (options.isJson && !options.names)
    return proc.warn("option --table-columns required for --json");
  Vector<Chunk> chunks;
  Vector<std::string_view> lines;
  const int status = forEachInput(proc, paths, [&](Reader &input, std::string_view) {
    while (Chunk chunk = input.nextLines()) {
      forEachLine(chunks.emplace_back(std::move(chunk)).view(), '\n', [&](std::string_view line) {
        if (const bool isEmpty = trim(line).empty(); !isEmpty || options.keepsEmpty)
          lines.push_back(isEmpty ? "" : line);
      });
    }
  });
  if (!lines.empty() && options.isTable)
    Table(proc, options, lines).write();
  else if (!lines.empty())
    writeList(proc, options, lines);
  return status;
}

} // namespace

extern constexpr Command columnCommand =
    makeCommand<runColumn>({.name = "column",
                            .usage = "[OPTION]... [FILE]...",
                            .summary = "Set lines in columns, or their fields in a table.",
                            .options = kOptions,
                            .version = "from util-linux 2.38.1"});

} // namespace vshvm
