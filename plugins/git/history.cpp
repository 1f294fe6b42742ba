#include "plugins/git/history.h"

#include "plugins/git/patch_text.h"
#include "plugins/git/pretty.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace vshvm::git {
namespace {

struct Step {
  Commit commit;
  Words parents, paths;
  bool isChosen;
};

// Any of the patterns of one option. Its memory goes with the heap.
class Matcher {
public:
  Matcher(const Options &options, const char *name, bool isExtended = false) : needsAll_(options.has("all-match")) {
    for (const std::string &pattern : options.values(name)) {
      const bool isFixed = options.has("fixed-strings");
      const std::string perl = isFixed || isExtended || options.has("extended-regexp") ? pattern : fromBasic(pattern);
      int error = 0;
      size_t place = 0;
      const uint32_t flags =
          (isFixed ? PCRE2_LITERAL : PCRE2_MULTILINE) | (options.has("regexp-ignore-case") ? PCRE2_CASELESS : 0);
      if (!codes_.emplace_back(
              pcre2_compile(reinterpret_cast<PCRE2_SPTR>(perl.c_str()), perl.size(), flags, &error, &place, nullptr)))
        die("invalid pattern '" + pattern + '\'');
    }
  }

  bool matches(std::string_view text) const {
    const size_t count = std::ranges::count_if(codes_, [&](const pcre2_code *code) {
      return pcre2_match(code, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), 0, 0, match_, nullptr) >= 0;
    });
    return count == codes_.size() || (count && !needsAll_);
  }

private:
  // In a basic expression, these are operators only after a backslash.
  static std::string fromBasic(std::string_view pattern) {
    std::string perl;
    for (size_t index = 0; index < pattern.size(); ++index) {
      const bool isEscaped = pattern[index] == '\\' && index + 1 < pattern.size();
      const char c = pattern[index += isEscaped];
      perl.append(isEscaped != (std::string_view("+?(){}|").find(c) != std::string::npos), '\\') += c;
    }
    return perl;
  }

  const bool needsAll_;
  std::vector<pcre2_code *> codes_;
  pcre2_match_data *match_ = pcre2_match_data_create(1, nullptr);
};

class Walk {
public:
  Walk(Git &git, const Options &options, Selection selection)
      : git_(git), options_(options), paths_(std::move(selection.paths)), authors_(options, "author"),
        committers_(options, "committer"), messages_(options, "grep"), lines_(options, "G", true),
        since_(options.has("since") ? git.parseDate(*options.value("since")).time : INT64_MIN),
        until_(options.has("until") ? git.parseDate(*options.value("until")).time : INT64_MAX) {
    const char *prefix = options.has("all")        ? "refs/"
                         : options.has("branches") ? "refs/heads/"
                         : options.has("remotes")  ? "refs/remotes/"
                         : options.has("tags")     ? "refs/tags/"
                                                   : nullptr;
    for (const std::string &name : prefix ? git.references(prefix) : Words())
      if (git.find(name + "^{commit}"))
        selection.revisions.push_back(name);
    if (selection.revisions.empty() && !prefix && !git.head())
      die("your current branch '" + git.branch() + "' does not have any commits yet");
    if ((selection.revisions.empty() && !prefix) || (options.has("all") && git.head()))
      selection.revisions.emplace_back("HEAD");
    start(selection.revisions);
  }

  // The newest first.
  std::optional<Step> next() {
    if (queue_.empty())
      return std::nullopt;
    Step step{std::move(queue_.extract(queue_.begin()).mapped()), {}, paths_, true};
    std::vector<Commit> parents;
    for (unsigned index = 0; index < (options_.has("first-parent") ? 1 : git_commit_parentcount(step.commit)); ++index)
      if (Commit parent = parentOf(step.commit, index))
        parents.push_back(std::move(parent));
    step.isChosen = (paths_.empty() || changesPaths(step.commit, parents)) && passes(step.commit);
    for (Commit &parent : parents) {
      if (!range_ || range_->contains(idOf(parent)))
        step.parents.push_back(idOf(parent));
      if (!options_.has("no-walk"))
        add(std::move(parent));
    }
    return step;
  }

private:
  void start(const Words &revisions) {
    std::vector<Commit> tips, hidden;
    for (const std::string &revision : revisions) {
      const size_t dots = revision.find("..");
      if (dots == std::string::npos) {
        (revision.starts_with('^') ? hidden : tips).push_back(git_.commit(revision.substr(revision.starts_with('^'))));
        continue;
      }
      const bool isSymmetric = revision.compare(dots, 3, "...") == 0;
      const auto side = [&](const std::string &name) { return git_.commit(name.empty() ? "HEAD" : name); };
      Commit from = side(revision.substr(0, dots)), to = side(revision.substr(dots + 2 + isSymmetric));
      if (git_oid base; isSymmetric && git_merge_base(&base, git_.repo(), git_commit_id(from), git_commit_id(to)) == 0)
        hidden.push_back(git_.commit(&base));
      (isSymmetric ? tips : hidden).push_back(std::move(from));
      tips.push_back(std::move(to));
    }
    if (!hidden.empty()) {
      const Owned walk = make(git_revwalk_new, git_.repo());
      for (const Commit &commit : tips)
        check(git_revwalk_push(walk, git_commit_id(commit)));
      for (const Commit &commit : hidden)
        check(git_revwalk_hide(walk, git_commit_id(commit)));
      range_.emplace();
      for (git_oid id; git_revwalk_next(&id, walk) == 0;)
        range_->insert(hexOf(&id));
    }
    for (Commit &commit : tips)
      add(std::move(commit));
  }

  void add(Commit commit) {
    const int64_t time = git_commit_time(commit);
    if ((!range_ || range_->contains(idOf(commit))) && time >= since_ && seen_.insert(idOf(commit)).second)
      queue_.emplace(time, std::move(commit));
  }

  // If the paths are as in one parent, only that one is followed.
  bool changesPaths(git_commit *commit, std::vector<Commit> &parents) {
    Differ differ(git_, paths_);
    differ.findsRenames = false;
    const Tree tree = treeOf(commit);
    for (Commit &parent : parents) {
      if (git_diff_num_deltas(differ.between(treeOf(parent), tree)) == 0) {
        std::swap(parent, parents[0]);
        parents.resize(1);
        return false;
      }
    }
    if (options_.has("follow") && parents.size() == 1) {
      const Diff whole = Differ(git_).ofCommit(commit);
      for (const git_diff_delta *delta : deltasOf(whole))
        if (delta->status == GIT_DELTA_RENAMED && paths_[0] == delta->new_file.path)
          return paths_[0] = delta->old_file.path, true;
    }
    return !parents.empty() || git_diff_num_deltas(differ.between(nullptr, tree)) > 0;
  }

  Owned<git_blob> blobOf(const git_diff_file &file) {
    return file.mode ? attempt(git_blob_lookup, git_.repo(), &file.id) : Owned<git_blob>();
  }

  // memmem takes linear time, which find() does not.
  size_t occurrences(const git_diff_file &file, const std::string &text) {
    const Owned blob = blobOf(file);
    size_t count = 0;
    for (std::string_view rest = blob && !text.empty() ? contentOf(blob) : ""; !rest.empty(); ++count) {
      const auto *found = static_cast<const char *>(memmem(rest.data(), rest.size(), text.data(), text.size()));
      if (!found)
        break;
      rest.remove_prefix(found - rest.data() + text.size());
    }
    return count;
  }

  bool touchesMatchingLine(const git_diff_delta &delta) {
    const Owned before = blobOf(delta.old_file), after = blobOf(delta.new_file);
    const std::string_view texts[] = {before ? contentOf(before) : "", after ? contentOf(after) : ""};
    const Words olds = split(texts[0], '\n'), news = split(texts[1], '\n');
    const auto hasMatch = [&](const Words &lines, int start, int count) {
      return count && std::ranges::any_of(std::span(lines).subspan(start - 1, count),
                                          [&](const std::string &line) { return lines_.matches(line); });
    };
    return std::ranges::any_of(hunksBetween(texts[0], texts[1]), [&](const git_diff_hunk &hunk) {
      return hasMatch(olds, hunk.old_start, hunk.old_lines) || hasMatch(news, hunk.new_start, hunk.new_lines);
    });
  }

  bool passes(git_commit *commit) {
    const long parents = git_commit_parentcount(commit);
    if (options_.has(parents > 1 ? "no-merges" : "merges") || git_commit_time(commit) > until_ ||
        parents < options_.number("min-parents").value_or(0) ||
        parents > options_.number("max-parents").value_or(parents) ||
        !authors_.matches(personOf(git_commit_author(commit))) ||
        !committers_.matches(personOf(git_commit_committer(commit))) ||
        messages_.matches(git_commit_message(commit)) == options_.has("invert-grep"))
      return false;
    const std::optional<std::string> text = options_.value("S");
    if (!text && !options_.has("G") && !options_.has("diff-filter"))
      return true;
    Differ differ(git_, paths_);
    differ.configure(options_);
    const Diff diff = parents > 1 ? Diff() : differ.ofCommit(commit);
    return diff && std::ranges::any_of(deltasOf(diff), [&](const git_diff_delta *delta) {
             return differ.keeps(*delta) && (!options_.has("G") || touchesMatchingLine(*delta)) &&
                    (!text || occurrences(delta->old_file, *text) != occurrences(delta->new_file, *text));
           });
  }

  Git &git_;
  const Options &options_;
  Words paths_;
  const Matcher authors_, committers_, messages_, lines_;
  const int64_t since_, until_;
  std::optional<std::set<std::string>> range_;
  std::set<std::string> seen_;
  std::multimap<int64_t, Commit, std::greater<>> queue_;
};

// No parent comes before its children, and each line of descent stays together. A parent that is not chosen gives way
// to its own first parent.
std::vector<Step> inTopologicalOrder(std::vector<Step> steps) {
  std::map<std::string, size_t> places, children;
  for (size_t place = 0; place < steps.size(); ++place) {
    places[idOf(steps[place].commit)] = place;
    for (const std::string &parent : steps[place].parents)
      ++children[parent];
  }
  std::vector<size_t> ready, order;
  for (size_t place = steps.size(); place-- > 0;)
    if (!children[idOf(steps[place].commit)])
      ready.push_back(place);
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (const std::string &parent : steps[order.back()].parents)
      if (--children[parent] == 0 && places.contains(parent))
        ready.push_back(places[parent]);
  }
  std::map<std::string, Words> standIns;
  for (auto place = order.rbegin(); place != order.rend(); ++place) {
    Step &step = steps[*place];
    for (const std::string &parent : std::exchange(step.parents, {}))
      step.parents.insert(step.parents.end(), standIns[parent].begin(), standIns[parent].end());
    standIns[idOf(step.commit)] = step.isChosen
                                      ? Words{idOf(step.commit)}
                                      : Words(step.parents.begin(), step.parents.begin() + !step.parents.empty());
  }
  std::vector<Step> sorted;
  sorted.reserve(order.size());
  for (const size_t place : order)
    sorted.push_back(std::move(steps[place]));
  return sorted;
}

} // namespace

void walkHistory(Git &git, const Options &options, Selection selection, const CommitVisitor &visit) {
  Walk walk(git, options, std::move(selection));
  long skipped = options.number("skip").value_or(0), left = options.number("max-count").value_or(-1);
  std::vector<Step> held;
  const auto offer = [&](Step step) {
    if (!step.isChosen || left == 0 || skipped-- > 0)
      return;
    --left;
    options.has("reverse") ? held.push_back(std::move(step)) : visit(step.commit, step.parents, step.paths);
  };
  const bool sorts = options.has("graph") || options.has("topo-order");
  std::vector<Step> all;
  for (std::optional<Step> step; left != 0 && (step = walk.next());)
    sorts ? all.push_back(std::move(*step)) : offer(std::move(*step));
  for (Step &step : inTopologicalOrder(std::move(all)))
    offer(std::move(step));
  for (auto step = held.rbegin(); step != held.rend(); ++step)
    visit(step->commit, step->parents, step->paths);
}

} // namespace vshvm::git
