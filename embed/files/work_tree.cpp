#include "embed/files/work_tree.h"

#include "embed/files/git_index.h"
#include "host/text.h"
#include "text/prefix.h"

namespace vshvm {
namespace {

PathRules parseRules(std::string_view text) {
  PathRules rules;
  for (const std::string_view line : split(withoutByteOrderMark(text), '\n')) {
    // Braces make alternatives for rg, but not for git. A rule that is malformed matches nothing.
    String rule, problem;
    bool isEscaped = false;
    for (const char c : line) {
      append(rule, c == '{' && !isEscaped ? "\\" : "", c);
      isEscaped = c == '\\' && !isEscaped;
    }
    rules.add(rule, false, problem);
  }
  return rules;
}

} // namespace

size_t gitDirectoryLength(std::string_view path) {
  for (const std::string_view part : split(path, '/')) {
    String name(part.substr(0, part.find_last_not_of(". ") + 1));
    std::transform(name.begin(), name.end(), name.begin(), toLower);
    if (name == ".git" || name == "git~1")
      return part.data() + part.size() - path.data();
  }
  return 0;
}

WorkTree::WorkTree(TreeComparison::Side &side, std::string_view root) : side_(side), root_(root) {}

InodeId WorkTree::findDirectory(InodeId start, std::string_view path, Follow follow) {
  const Result<Stat> found = start ? Files(side_.files, host_).at(start).statWithoutSize(path, follow) : Error(ENOENT);
  return found && found->isDirectory() ? found->id : 0;
}

std::optional<String> WorkTree::read(InodeId directory, std::string_view path, Follow follow) {
  if (!directory)
    return std::nullopt;
  Files files = Files(side_.files, host_).at(directory);
  const Result<Stat> found = files.statWithoutSize(path, follow);
  // A mounted file has no inode until it is opened.
  const Result<Opened> opened = found && found->isRegular() ? files.open(path, kOpenRead) : Error(ENOENT);
  return opened ? std::optional(side_.read(opened->id, concat(path_, path))) : std::nullopt;
}

std::optional<WorkTree::Repository> WorkTree::findRepository(InodeId top) {
  Repository repository{findDirectory(top, ".git", Follow::Yes)};
  InodeId common = repository.directory;
  if (!repository.directory) { // A submodule or a linked work tree has a file that says where it is.
    const String text = read(top, ".git", Follow::Yes).value_or("");
    std::string_view place = text;
    if (!takePrefix(place, "gitdir: "))
      return std::nullopt;
    repository.directory = findDirectory(top, trim(place), Follow::Yes);
    const String commonPlace = read(repository.directory, "commondir", Follow::Yes).value_or(".");
    common = findDirectory(repository.directory, trim(commonPlace), Follow::Yes);
  }
  repository.excluded = parseRules(read(common, "info/exclude", Follow::Yes).value_or(""));
  return repository;
}

void WorkTree::enter(InodeId id) {
  Level level{id, path_.size()};
  if (!levels_.empty()) {
    level.top = levels_.back().top;
    level.isIgnored = judge(std::string_view(path_).substr(0, path_.size() - 1), true);
  }
  if (!level.isIgnored || path_.size() <= root_.size() + 1)
    level.repository = findRepository(id);
  if (level.repository) {
    level.top = levels_.size();
    level.isIgnored = false;
  }
  if (level.top != kNotFound && !level.isIgnored)
    level.rules = parseRules(read(id, ".gitignore", Follow::No).value_or(""));
  levels_.push_back(std::move(level));
}

void WorkTree::enterDirectoryOf(std::string_view path) {
  if (levels_.empty()) {
    path_ += '/';
    enter(kRootInode);
  }
  const size_t shared = std::mismatch(path.begin(), path.end(), path_.begin(), path_.end()).first - path.begin();
  while (levels_.back().pathSize > shared)
    levels_.pop_back();
  path_.resize(levels_.back().pathSize);
  for (size_t slash = 0; (slash = path.find('/', path_.size())) != kNotFound;) {
    const std::string_view name = path.substr(path_.size(), slash - path_.size());
    append(path_, name, '/');
    enter(findDirectory(levels_.back().id, name, Follow::Yes));
  }
}

// The path is in the last level. The nearest file with a rule that matches decides.
bool WorkTree::judge(std::string_view path, bool isDirectory) const {
  using Verdict = PathRules::Verdict;
  const size_t top = levels_.back().top;
  if (top == kNotFound || levels_.back().isIgnored)
    return levels_.back().isIgnored;
  chargeWork(levels_.size());
  for (size_t index = levels_.size(); index-- > top;) {
    const Level &level = levels_[index];
    const Verdict verdict = level.rules.judge(path.substr(level.pathSize), isDirectory);
    if (verdict != Verdict::None)
      return verdict == Verdict::Matched;
  }
  const std::optional<Repository> &repository = levels_[top].repository;
  return repository && repository->excluded.judge(path.substr(levels_[top].pathSize), isDirectory) == Verdict::Matched;
}

bool WorkTree::matchesIgnoreRule(std::string_view path, bool isDirectory) {
  enterDirectoryOf(path);
  return judge(path, isDirectory);
}

WorkTree::Tracking WorkTree::trackingOf(std::string_view path) {
  enterDirectoryOf(path);
  if (levels_.back().top == kNotFound)
    return Tracking::Untracked;
  Level &top = levels_[levels_.back().top];
  Repository &repository = top.repository.value();
  if (repository.directory && !repository.hasReadIndex) {
    repository.hasReadIndex = true;
    const std::optional<String> index = read(repository.directory, "index", Follow::Yes);
    repository.tracked = index ? readGitIndex(*index) : StringMap<bool>();
  }
  if (!repository.tracked)
    return Tracking::Unknown;
  return repository.tracked->find(path.substr(top.pathSize)) ? Tracking::Tracked : Tracking::Untracked;
}

} // namespace vshvm
