#include "volumes/outdated_paths.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

constexpr size_t kMostBytes = 4 << 20, kBytesPerPath = 100;

} // namespace

void OutdatedPaths::add(const Edit &look) {
  if (look.kind == Kind::Survey)
    hasAll_ = true;
  else // A file that was missing may have been taken for an empty one.
    add(look.path, look.stamps.file.exists() ? look.kind : Kind::Read);
}

void OutdatedPaths::add(const std::string &path, Kind remedy) {
  if (bytes_ > kMostBytes) {
    hasAll_ = true;
    return;
  }
  const auto [place, isNew] = paths_.emplace(path, remedy);
  place->second = std::max(place->second, remedy);
  if (isNew)
    bytes_ += kBytesPerPath + path.size();
}

void OutdatedPaths::merge(const OutdatedPaths &others) {
  hasAll_ = hasAll_ || others.hasAll_;
  for (const auto &[path, remedy] : others.paths_)
    add(path, remedy);
}

void OutdatedPaths::noteLook(Kind kind, std::string_view path, const Draft::Node *node) {
  const auto place = paths_.find(path);
  if (place == paths_.end() || (kind < place->second && node && node->info.size > 0))
    return;
  paths_.erase(place);
  bytes_ -= kBytesPerPath + path.size();
}

bool OutdatedPaths::contains(std::string_view path, const Draft::Node &node) const {
  return paths_.contains(path) || (hasAll_ && !node.isNew && !node.hasHad(Kind::Read));
}

} // namespace vshvm
