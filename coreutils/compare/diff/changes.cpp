#include "coreutils/compare/diff/changes.h"

#include <algorithm>
#include <numeric>

namespace vshvm::diff {
namespace {

using LineSpan = std::span<const std::string_view>;

// Appends a text that equivalent lines share.
void appendKey(String &keys, std::string_view line, const Search &search) {
  const Equivalence rules = search.equivalence;
  const bool squeezes = rules.ignoreAllSpace || rules.ignoreSpaceChange;
  while ((rules.ignoreTrailingSpace || squeezes) && !line.empty() && isSpace(line.back()))
    line.remove_suffix(1);
  chargeWork(1 + line.size() / 2);
  const size_t start = keys.size();
  keys.resize(start + line.size() + (rules.ignoreTabs ? countByte(line, '\t') * search.tabSize : 0));
  char *const first = &keys[start], *out = first;
  for (const char c : line) {
    if (!isSpace(c))
      *out++ = rules.ignoreCase ? toLower(c) : c;
    else if (squeezes)
      out = std::fill_n(out, !rules.ignoreAllSpace && (out == first || out[-1] != ' '), ' ');
    else if (c == '\t' && rules.ignoreTabs)
      out = std::fill_n(out, search.tabSize - (out - first) % search.tabSize, ' ');
    else
      *out++ = c;
  }
  keys.resize(out - keys.data());
}

// The result points into `keys`.
Lines keysOf(LineSpan lines, const Search &search, String &keys) {
  Vector<size_t> ends;
  ends.reserve(lines.size());
  keys.reserve(std::accumulate(lines.begin(), lines.end(), size_t{0},
                               [](size_t sum, std::string_view line) { return sum + line.size(); }));
  for (const std::string_view line : lines) {
    appendKey(keys, line, search);
    ends.push_back(keys.size());
  }
  Lines views;
  views.reserve(lines.size());
  size_t start = 0;
  for (const size_t end : ends) {
    views.push_back(std::string_view(keys).substr(start, end - start));
    start = end;
  }
  return views;
}

// The part of one file between the common start and end.
class Side {
public:
  explicit Side(size_t size) : classes(size), changed_(size + 2) {}

  // It may be read one place beyond either end.
  char *changed() { return changed_.data() + 1; }

  Vector<LineClass> classes;

private:
  Vector<char> changed_;
};

// A line's class is the number of the first old line that equals it, or the count of old lines if none does.
void classify(LineSpan before, LineSpan after, Side &old, Side &recent) {
  constexpr size_t kBatch = 32;
  if (before.size() >= INT32_MAX)
    Meter::exceed(Limit::Memory);
  // An entry is a line number plus one, under as many bits of the hash as there is room for.
  Vector<uint32_t> table(std::bit_ceil(before.size() * 3 / 2 + 2));
  const uint32_t mask = table.size() - 1;
  const auto find = [&](std::string_view line, uint64_t hash) -> uint32_t & {
    for (size_t slot = hash;; ++slot) {
      uint32_t &entry = table[slot & mask];
      if (!entry || (((entry ^ hash >> 32) & ~mask) == 0 && before[(entry & mask) - 1] == line))
        return entry;
      if ((slot - hash) % 16 == 15) // Lines can be chosen to collide.
        chargeScan(16 * (line.size() + Meter::kBytesPerWork));
    }
  };
  for (size_t start = 0; start < before.size(); start += kBatch) {
    uint64_t hashes[kBatch];
    const size_t count = std::min(kBatch, before.size() - start);
    for (size_t index = 0; index < count; ++index)
      __builtin_prefetch(&table[(hashes[index] = hashBytes(before[start + index])) & mask]);
    for (size_t index = 0; index < count; ++index) {
      uint32_t &entry = find(before[start + index], hashes[index]);
      if (!entry)
        entry = (hashes[index] >> 32 & ~mask) | (start + index + 1);
      old.classes[start + index] = (entry & mask) - 1;
    }
    chargeWork(4 * kBatch);
  }
  // Most new lines are the successor of the old line that came last, and need no hashing.
  for (size_t index = 0, expected = 0; index < after.size(); ++index, ++expected) {
    if (index % kBatch == 0)
      chargeWork(4 * kBatch);
    if (expected >= before.size() || before[expected] != after[index]) {
      const uint32_t entry = find(after[index], hashBytes(after[index]));
      expected = entry ? (entry & mask) - 1 : before.size();
    }
    recent.classes[index] = expected < before.size() ? old.classes[expected] : before.size();
  }
}

// What the other file makes of a line.
enum class Match : char { Few, None, Many };

// From one end of a run, keeps the common lines until the run is clearly all changes.
template <class Iterator> void keepCommonLinesAtEdge(Iterator edge, size_t length) {
  for (size_t depth = 0, unmatched = 0; depth < length && unmatched < 3 && !(depth >= 8 && *edge == Match::None);
       ++depth, ++edge) {
    unmatched = *edge == Match::None ? unmatched + 1 : 0;
    if (*edge == Match::Many)
      *edge = Match::Few;
  }
}

// For a run that starts and ends with unmatched lines: decides which of its common lines to keep after all.
void reviewRun(std::span<Match> run) {
  if (4 * static_cast<size_t>(std::count(run.begin(), run.end(), Match::Many)) > run.size())
    return std::replace(run.begin(), run.end(), Match::Many, Match::Few);
  const ptrdiff_t longest = ptrdiff_t{1} << (std::bit_width(run.size() / 4 | 1) - 1) / 2;
  for (auto start = run.begin(); start != run.end();) {
    const auto end = std::find(start, run.end(), Match::None);
    if (end - start > longest)
      std::fill(start, end, Match::Few);
    start = end + (end != run.end());
  }
  keepCommonLinesAtEdge(run.begin(), run.size());
  keepCommonLinesAtEdge(run.rbegin(), run.size());
}

// Marks as changed the lines that the other file lacks, and the very common lines that lie among them, since matching
// those would only chop a change up. Gives the classes of the rest.
Vector<LineClass> setAsideUnmatched(Side &side, const Side &other, size_t classCount, bool minimal) {
  if (minimal)
    return side.classes;
  const size_t size = side.classes.size(), many = size_t{5} << (std::bit_width(size / 64 | 1) - 1) / 2;
  Vector<uint16_t> counts(classCount);
  for (const LineClass each : other.classes)
    counts[each] += counts[each] < UINT16_MAX;
  Vector<Match> matches(size);
  std::transform(side.classes.begin(), side.classes.end(), matches.begin(), [&](LineClass each) {
    return !counts[each] ? Match::None : counts[each] > many ? Match::Many : Match::Few;
  });
  for (auto next = matches.begin(); next != matches.end();) {
    const auto start = std::find(next, matches.end(), Match::None);
    std::fill(next, start, Match::Few);
    for (next = std::find(start, matches.end(), Match::Few); next > start && next[-1] == Match::Many;)
      *--next = Match::Few;
    reviewRun({std::to_address(start), std::to_address(next)});
  }
  chargeWork(size);
  Vector<LineClass> kept;
  kept.reserve(size);
  for (size_t index = 0; index < size; ++index)
    if (!(side.changed()[index] = matches[index] != Match::Few))
      kept.push_back(side.classes[index]);
  return kept;
}

// Spreads flags for the lines that were kept over all the lines.
void mergeFlags(Side &side, const Vector<char> &flags) {
  char *changed = side.changed();
  for (const char flag : flags) {
    while (*changed)
      ++changed;
    *changed++ = flag;
  }
}

// Slides each run of changes to join its neighbours where it can. It then goes as far down as it can, unless it can
// line up with a change in the other file.
void slideRuns(Side &side, const char *otherChanged) {
  char *changed = side.changed();
  const LineClass *classes = side.classes.data();
  const auto size = std::ssize(side.classes);
  ptrdiff_t start = 0, end = 0, facing = 0; // `facing` is the line of the other file that is level with `end`.
  const auto slideUp = [&] {
    changed[--start] = true;
    changed[--end] = false;
    while (otherChanged[--facing])
      continue;
  };
  const auto absorb = [&] {
    while (changed[end])
      ++end;
    const ptrdiff_t before = facing;
    while (otherChanged[facing])
      ++facing;
    return facing > before;
  };
  for (;;) {
    for (; end < size && !changed[end]; ++end)
      while (otherChanged[facing++])
        continue;
    if (end == size)
      return;
    start = end;
    absorb();
    ptrdiff_t aligned = size;
    for (ptrdiff_t length = 0; length != end - start;) {
      length = end - start;
      chargeWork(length);
      while (start && classes[start - 1] == classes[end - 1])
        for (slideUp(); changed[start - 1];)
          --start;
      aligned = otherChanged[facing - 1] ? end : size;
      while (end < size && classes[start] == classes[end]) {
        changed[start++] = false;
        changed[end++] = true;
        ++facing;
        if (absorb())
          aligned = end;
      }
    }
    while (aligned < end)
      slideUp();
  }
}

void markChanges(LineSpan before, LineSpan after, Side &old, Side &recent, bool minimal) {
  classify(before, after, old, recent);
  const Vector<LineClass> oldKept = setAsideUnmatched(old, recent, before.size() + 1, minimal),
                          recentKept = setAsideUnmatched(recent, old, before.size() + 1, minimal);
  Vector<char> deleted(oldKept.size()), inserted(recentKept.size());
  markDifferences(oldKept, recentKept, deleted.data(), inserted.data(), minimal);
  mergeFlags(old, deleted);
  mergeFlags(recent, inserted);
}

} // namespace

Vector<Change> findChanges(const Lines &before, const Lines &after, const Search &search) {
  const auto beyondHorizon = [&](size_t count) { return count - std::min(count, search.horizon); };
  chargeWork(before.size());
  const size_t head =
      beyondHorizon(std::mismatch(before.begin(), before.end(), after.begin(), after.end()).first - before.begin());
  LineSpan sides[] = {LineSpan(before).subspan(head), LineSpan(after).subspan(head)};
  const size_t tail = beyondHorizon(
      std::mismatch(sides[0].rbegin(), sides[0].rend(), sides[1].rbegin(), sides[1].rend()).first - sides[0].rbegin());
  String keys[2];
  Lines keyLines[2];
  for (size_t which = 0; which < 2; ++which) {
    sides[which] = sides[which].first(sides[which].size() - tail);
    if (search.equivalence != Equivalence())
      sides[which] = keyLines[which] = keysOf(sides[which], search, keys[which]);
  }

  Side old(sides[0].size()), recent(sides[1].size());
  markChanges(sides[0], sides[1], old, recent, search.minimal);
  slideRuns(old, recent.changed());
  slideRuns(recent, old.changed());

  Vector<Change> changes;
  for (size_t x = 0, y = 0; x < sides[0].size() || y < sides[1].size(); ++x, ++y) {
    Change change{{head + x}, {head + y}};
    while (old.changed()[x])
      ++x;
    while (recent.changed()[y])
      ++y;
    change.before.end = head + x;
    change.after.end = head + y;
    if (change.before.size() || change.after.size())
      changes.push_back(change);
  }
  return changes;
}

} // namespace vshvm::diff
