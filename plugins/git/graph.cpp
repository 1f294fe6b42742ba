#include "plugins/git/graph.h"

#include <algorithm>

namespace vshvm::git {
namespace {

// A line on its way to a lane, which is never to its right.
struct Strand {
  size_t at, lane;
};

std::string straight(size_t lanes) {
  std::string row;
  while (lanes-- > 0)
    row += "| ";
  return row;
}

} // namespace

void Graph::enter(const std::string &commit, const Words &parents) {
  lead_ = straight(lanes_.size());
  const size_t own = std::ranges::find(lanes_, commit) - lanes_.begin();
  if (own == lanes_.size())
    lanes_.push_back(commit);
  rows_ = {straight(lanes_.size()).replace(2 * own, 1, "*")};
  Words after;
  std::vector<Strand> strands;
  const size_t added = std::max<size_t>(parents.size(), 1) - 1;
  std::string fork(2 * (lanes_.size() + added), ' ');
  for (size_t lane = 0; lane < lanes_.size(); ++lane) {
    size_t at = lane + (lane > own ? added : 0);
    for (const std::string &awaited : lane == own ? parents : Words{lanes_[lane]}) {
      strands.push_back({at, static_cast<size_t>(std::ranges::find(after, awaited) - after.begin())});
      if (strands.back().lane == after.size())
        after.push_back(awaited);
      at > lane ? fork[2 * at - 1] = '\\' : fork[2 * at] = '|';
      ++at;
    }
  }
  width_ = std::max(fork.size(), lead_.size());
  if (added)
    rows_.push_back(fork);
  while (std::ranges::any_of(strands, [](const Strand &strand) { return strand.at != strand.lane; })) {
    std::string &row = rows_.emplace_back(width_, ' ');
    bool mayLeap = true; // The first that moves goes along the floor, to just beside its lane.
    for (Strand &strand : strands) {
      strand.at == strand.lane ? row[2 * strand.at] = '|' : row[2 * strand.at - 1] = '/';
      const bool leaps = strand.at != strand.lane && std::exchange(mayLeap, false);
      strand.at -= strand.at != strand.lane;
      while (leaps && strand.at > strand.lane + 1)
        row[2 * strand.at-- - 1] = '_';
    }
  }
  lead_.resize(width_, ' ');
  lanes_ = std::move(after);
}

std::string Graph::next() {
  std::string row = rows_.empty() ? straight(lanes_.size()) : rows_.front();
  if (!rows_.empty())
    rows_.pop_front();
  row.resize(width_, ' ');
  return row;
}

} // namespace vshvm::git
