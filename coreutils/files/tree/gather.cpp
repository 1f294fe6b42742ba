// Which files tree shows, and in what order.
#include "coreutils/common/lines.h"
#include "coreutils/common/version_order.h"
#include "coreutils/files/tree/listing.h"
#include "coreutils/search/path_rules.h"
#include "vm/fs/sorted_map.h"

#include <algorithm>

namespace vshvm {
namespace {

using Order = TreeOptions::Order;

class Gatherer {
public:
  Gatherer(Process &proc, const TreeOptions &options) : proc_(proc), options_(options) {}

  Vector<TreeNode> gather(std::string_view root) {
    nodes_ = {TreeNode{String(root), *proc_.files().stat(root, Follow::No), *proc_.files().stat(root)}};
    if (options_.readsPaths)
      readPaths(root);
    fill(0, 0, options_.included.empty());
    return std::move(nodes_);
  }
  bool hadErrors() const { return hadErrors_; }

private:
  struct IgnoreFile {
    PathRules rules;
    size_t pathSize; // Of its directory.
  };

  void readPaths(std::string_view name) {
    Result<Reader> input = proc_.openInput(name == "." ? "-" : name);
    if (!input)
      return;
    listed_ = directoriesOfPaths(*input);
    nodes_[0].stat.type = FileType::Directory;
    nodes_[0].stat.id = kListedRoot;
    nodes_[0].target = nodes_[0].stat;
  }

  bool matches(const Vector<std::string_view> &lists, const TreeNode &node) const {
    for (const std::string_view list : lists) {
      for (std::string_view pattern : split(list, '|')) {
        pattern.remove_suffix(node.target.isDirectory() && pattern.ends_with('/'));
        if (Pattern::cached(proc_.cache(), pattern, kPatternUtf8 | (options_.ignoresCase ? kPatternIgnoreCase : 0))
                ->matches(node.name))
          return true;
      }
    }
    return false;
  }

  void readIgnoreFile(InodeId directory) {
    PathRules &rules = ignoreFiles_.emplace_back(IgnoreFile{{}, path_.size()}).rules;
    const InodeId home = std::exchange(proc_.directory, directory);
    const Result<Chunk> text = proc_.readFile(".gitignore");
    proc_.directory = home;
    String error;
    forEachLine(text->view(), '\n', [&](std::string_view line) { rules.add(line, false, error); });
  }

  bool isIgnored(const TreeNode &node) const {
    for (auto file = ignoreFiles_.rbegin(); file != ignoreFiles_.rend(); ++file)
      if (const auto verdict = file->rules.judge(path_.substr(file->pathSize) + node.name, node.stat.isDirectory());
          verdict != PathRules::Verdict::None)
        return verdict == PathRules::Verdict::Matched;
    return false;
  }

  String sortKey(const TreeNode &node) const {
    String key;
    if (options_.order == Order::Version)
      appendVersionKey(key, node.name);
    else if (options_.order != Order::Name)
      appendCountKey(key, options_.order == Order::Size
                              ? ~node.stat.size
                              : (options_.order == Order::Modified ? node.stat.modified : node.stat.changed) / kSecond ^
                                    INT64_MIN);
    return key += node.name;
  }

  void sort(size_t first) {
    if (options_.order == Order::Name && !options_.isReversed && options_.directoryRank == 0)
      return;
    std::sort(nodes_.begin() + static_cast<ptrdiff_t>(first), nodes_.end(),
              [&](const TreeNode &left, const TreeNode &right) {
                chargeWork(16);
                if (const int rank = options_.directoryRank * (left.target.isDirectory() - right.target.isDirectory()))
                  return rank < 0;
                return options_.isReversed ? sortKey(right) < sortKey(left) : sortKey(left) < sortKey(right);
              });
  }

  void add(TreeNode node, bool takesAll) {
    chargeWork(32);
    const bool isEntered = options_.followsLinks ? node.target.isDirectory() : node.stat.isDirectory();
    if ((node.name[0] != '.' || options_.showsHidden) && (node.target.isDirectory() || !options_.onlyDirectories) &&
        (isEntered || takesAll || matches(options_.included, node)) && !matches(options_.excluded, node) &&
        !isIgnored(node))
      nodes_.push_back(std::move(node));
  }

  bool needsEveryStat() const {
    return options_.showsMode || options_.showsOwner || options_.showsGroup || options_.showsSize ||
           options_.sumsSizes || options_.showsTime || options_.showsInode || options_.classifies ||
           options_.order > Order::Version;
  }

  // False if the directory cannot be listed.
  bool addEntries(InodeId directory, bool takesAll) {
    if (!listed_.empty()) {
      for (TreeNode &node : listed_[directory])
        add(std::move(node), takesAll);
      return true;
    }
    Files files = proc_.files().at(directory);
    Result<Vector<DirectoryEntry>> entries = files.list(".");
    for (DirectoryEntry &entry : *entries) {
      TreeNode node{std::move(entry.name)};
      if (entry.type != FileType::Regular || needsEveryStat())
        node.stat = node.target = *files.stat(node.name, Follow::No);
      if (node.stat.isSymlink()) {
        node.target = *files.stat(node.name);
        node.link = *files.readLink(node.name);
      }
      add(std::move(node), takesAll);
    }
    return static_cast<bool>(entries);
  }

  void fill(size_t index, size_t depth, bool takesAll) {
    checkStack();
    if (!options_.obeysGit || options_.readsPaths)
      return fillEntries(index, depth, takesAll);
    const size_t pathSize = path_.size();
    append(path_, nodes_[index].name, '/');
    readIgnoreFile(nodes_[index].target.id);
    fillEntries(index, depth, takesAll);
    ignoreFiles_.pop_back();
    path_.resize(pathSize);
  }

  void fillEntries(size_t index, size_t depth, bool takesAll) {
    const InodeId id = nodes_[index].target.id;
    if (options_.followsLinks && !seen_.find(id))
      seen_.insert(id, true);
    const size_t first = nodes_.size();
    const bool isListed = nodes_[index].target.isDirectory() && addEntries(id, takesAll);
    if (const size_t count = nodes_.size() - first;
        !isListed || (options_.fileLimit > 0 && count > options_.fileLimit)) {
      nodes_.resize(first);
      nodes_[index].note =
          isListed ? concat(count, " entries exceeds filelimit, not opening dir") : "error opening dir";
      hadErrors_ |= depth > 0 || id == 0;
      return;
    }
    sort(first);
    const size_t end = nodes_.size();
    for (size_t i = first; i < end; ++i) {
      const bool isMatch = options_.matchesDirectories && matches(options_.included, nodes_[i]);
      const bool isInReach = depth + 1 < options_.depth &&
                             (!options_.staysOnMount || nodes_[i].target.mount == nodes_[index].target.mount);
      if (nodes_[i].target.isDirectory() && options_.followsLinks && nodes_[i].stat.isSymlink() &&
          seen_.find(nodes_[i].target.id))
        nodes_[i].note = "recursive, not followed";
      else if ((options_.followsLinks ? nodes_[i].target : nodes_[i].stat).isDirectory() && isInReach)
        fill(i, depth + 1, takesAll || isMatch);
      nodes_[i].isPruned = options_.prunes && !options_.onlyDirectories && !isMatch && nodes_[i].target.isDirectory() &&
                           nodes_[i].count == 0;
      nodes_[index].stat.size += options_.sumsSizes && !nodes_[i].isPruned ? nodes_[i].stat.size : 0;
    }
    TreeNode *const start = nodes_.data() + first;
    nodes_[index].first = first;
    nodes_[index].count =
        std::remove_if(start, nodes_.data() + end, [](const TreeNode &node) { return node.isPruned; }) - start;
  }

  Process &proc_;
  const TreeOptions &options_;
  Vector<TreeNode> nodes_;
  Vector<Vector<TreeNode>> listed_;
  SortedMap<InodeId, bool> seen_;
  Vector<IgnoreFile> ignoreFiles_;
  String path_;
  bool hadErrors_ = false;
};

} // namespace

TreeListing gatherTree(Process &proc, const TreeOptions &options, std::string_view root, bool &hadErrors) {
  Gatherer gatherer(proc, options);
  TreeListing listing = gatherer.gather(root);
  hadErrors |= gatherer.hadErrors();
  return listing;
}

} // namespace vshvm
