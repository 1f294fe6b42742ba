#include "plugins/git/patch_text.h"

#include <algorithm>

namespace vshvm::git {
namespace {

constexpr size_t kContext = 3;
constexpr std::string_view kSpaces = " \t\r\n";

// A line of the result, after those that were lost just before it. A mask has a bit for each parent that differs.
struct Row {
  std::string text;
  unsigned addedTo = 0;
  std::vector<std::pair<std::string, unsigned>> lost = {};

  bool differs() const { return addedTo || !lost.empty(); }
};

size_t firstNew(const git_diff_hunk &hunk) { return hunk.new_start - (hunk.new_lines > 0); }
size_t firstOld(const git_diff_hunk &hunk) { return hunk.old_start - (hunk.old_lines > 0); }

void compare(std::vector<Row> &rows, const std::string &parent, const std::string &result, unsigned bit) {
  const Words lines = split(parent, '\n');
  for (const git_diff_hunk &hunk : hunksBetween(parent, result)) {
    for (Row &row : std::span(rows).subspan(firstNew(hunk), hunk.new_lines))
      row.addedTo |= bit;
    auto &lost = rows[firstNew(hunk)].lost;
    const size_t others = lost.size();
    size_t next = 0;
    for (const std::string &line : std::span(lines).subspan(firstOld(hunk), hunk.old_lines)) {
      while (next < others && lost[next].first != line)
        ++next;
      next < others ? void(lost[next++].second |= bit) : void(lost.emplace_back(line, bit));
    }
  }
}

bool isOneParentsChoice(std::span<const Row> rows, unsigned everyParent) {
  std::vector<unsigned> masks;
  for (const Row &row : rows) {
    masks.insert(masks.end(), row.addedTo != 0, row.addedTo);
    for (const auto &line : row.lost)
      masks.push_back(line.second);
  }
  return masks[0] != everyParent && std::ranges::count(masks, masks[0]) == std::ssize(masks);
}

std::string marks(unsigned mask, size_t parents, char mark) {
  std::string text;
  for (size_t parent = 0; parent < parents; ++parent)
    text += mask >> parent & 1 ? mark : ' ';
  return text;
}

// The last row stands for the end of the text.
std::string hunkOf(const std::vector<Row> &rows, size_t first, size_t end, size_t previousEnd, size_t parents) {
  const std::string fence(parents + 1, '@');
  std::string text = fence, title;
  for (size_t parent = 0; parent <= parents; ++parent) {
    size_t counts[2] = {1, 0}; // Before the hunk, and in it.
    for (size_t index = 0; index < end; ++index)
      counts[index >= first] +=
          (index + 1 < rows.size() && !(rows[index].addedTo >> parent & 1)) +
          std::ranges::count_if(rows[index].lost, [&](const auto &line) { return line.second >> parent & 1; });
    text += (parent < parents ? " -" : " +") + std::to_string(counts[0]) + ',' + std::to_string(counts[1]);
  }
  for (const Row &row : std::span(rows).subspan(previousEnd, first - previousEnd))
    if (const unsigned char c = row.text[0]; std::isalpha(c) || c == '_' || c == '$')
      title = row.text.substr(0, 40);
  title.resize(title.empty() ? 0 : title.find_last_not_of(kSpaces)); // git drops its last character.
  text += ' ' + fence + (title.empty() ? "" : ' ' + title) + '\n';
  for (size_t index = first; index < end; ++index) {
    for (const auto &[line, mask] : rows[index].lost)
      text += marks(mask, parents, '-') + line + '\n';
    text += index + 1 < rows.size() ? marks(rows[index].addedTo, parents, '+') + rows[index].text + '\n' : "";
  }
  return text;
}

struct Wording {
  explicit Wording(std::string_view text) : text(text) {
    for (size_t end = 0, start = 0; (start = text.find_first_not_of(kSpaces, end)) != std::string::npos;) {
      end = std::min(text.find_first_of(kSpaces, start), text.size());
      places.emplace_back(start, end);
      oneToALine.append(text.substr(start, end - start)) += '\n';
    }
  }

  std::pair<size_t, size_t> extent(size_t first, size_t count) const {
    const size_t start = count ? places[first].first : first ? places[first - 1].second : 0;
    return {start, count ? places[first + count - 1].second : start};
  }

  std::string marked(size_t first, size_t count, const char *open, const char *close) const {
    const auto [start, end] = extent(first, count);
    std::string result;
    for (const std::string &line : split(text.substr(start, end - start), '\n'))
      result += (result.empty() ? "" : "\n") + (line.empty() ? "" : open + line + close);
    return result;
  }

  std::string_view text;
  std::vector<std::pair<size_t, size_t>> places;
  std::string oneToALine;
};

std::string changedWords(const std::string &removed, const std::string &added) {
  const Wording before(removed), after(added);
  if (added.empty())
    return removed.empty() ? "" : before.marked(0, before.places.size(), "[-", "-]") + '\n';
  std::string text;
  size_t done = 0;
  for (const git_diff_hunk &hunk : hunksBetween(before.oneToALine, after.oneToALine)) {
    const auto [start, end] = after.extent(firstNew(hunk), hunk.new_lines);
    text += added.substr(done, start - done) + before.marked(firstOld(hunk), hunk.old_lines, "[-", "-]") +
            after.marked(firstNew(hunk), hunk.new_lines, "{+", "+}");
    done = end;
  }
  return text + added.substr(done);
}

} // namespace

std::vector<git_diff_hunk> hunksBetween(std::string_view before, std::string_view after) {
  const git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT};
  const Owned patch =
      make(git_patch_from_buffers, before.data(), before.size(), "", after.data(), after.size(), "", &options);
  std::vector<git_diff_hunk> hunks;
  for (const git_diff_hunk *hunk = nullptr; hunks.size() < git_patch_num_hunks(patch); hunks.push_back(*hunk))
    check(git_patch_get_hunk(&hunk, nullptr, patch, hunks.size()));
  return hunks;
}

std::string combinedHunks(const Words &parents, const std::string &result) {
  std::vector<Row> rows;
  for (std::string &line : split(result, '\n'))
    rows.push_back({std::move(line)});
  rows.emplace_back();
  for (size_t parent = 0; parent < parents.size(); ++parent)
    compare(rows, parents[parent], result, 1U << parent);
  std::vector<std::pair<size_t, size_t>> shown;
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    end = first + 1;
    if (!rows[first].differs())
      continue;
    for (size_t next = end; next < std::min(end + kContext - !rows[end - 1].addedTo, rows.size()); ++next)
      end = rows[next].differs() ? next + 1 : end;
    if (isOneParentsChoice(std::span(rows).subspan(first, end - first), (1U << parents.size()) - 1))
      continue;
    const size_t start = first - std::min(first, kContext);
    if (shown.empty() || shown.back().second < start)
      shown.emplace_back(start, 0);
    shown.back().second = std::min(end + kContext - !rows[end - 1].addedTo, rows.size());
  }
  std::string text;
  size_t done = 0;
  for (const auto &[first, end] : shown) {
    plugin::Context::check(Heap::context()->hasEnded() ? ECANCELED : 0);
    text += hunkOf(rows, first, end, std::exchange(done, end), parents.size());
  }
  return text;
}

std::string inWords(std::string_view hunks) {
  std::string text, removed, added;
  for (const std::string &line : split(hunks, '\n')) {
    if (line[0] == '-' || line[0] == '+')
      (line[0] == '-' ? removed : added) += line.substr(1) + '\n';
    else if (line[0] != '\\')
      text += changedWords(std::exchange(removed, ""), std::exchange(added, "")) + line.substr(line[0] == ' ') + '\n';
  }
  return text + changedWords(removed, added);
}

std::string whitespaceErrors(std::string_view hunks, const std::string &path) {
  std::string text;
  long number = 0;
  for (const std::string &line : split(hunks, '\n')) {
    number = line[0] == '@' ? std::strtol(line.c_str() + line.find('+'), nullptr, 10) - 1
                            : number + (line[0] == '+' || line[0] == ' ');
    if (line[0] != '+' || line.size() == 1)
      continue;
    const std::string place = path + ':' + std::to_string(number) + ": ";
    const bool trails = kSpaces.find(line.back()) != std::string::npos,
               mixes = line.substr(0, line.find_first_not_of(" \t", 1)).find(" \t") != std::string::npos;
    for (const char c : {'<', '=', '>', '|'})
      if ((line + ' ').compare(1, 8, std::string(7, c) + ' ') == 0)
        text += place + "leftover conflict marker\n";
    if (trails || mixes)
      text.append(place)
          .append(trails ? "trailing whitespace" : "")
          .append(trails && mixes ? ", " : "")
          .append(mixes ? "space before tab in indent.\n" : ".\n")
          .append(line) += '\n';
  }
  return text;
}

} // namespace vshvm::git
