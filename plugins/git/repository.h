// One run of `git`, and what its subcommands share.
#pragma once

#include "plugins/common/streams.h"
#include "plugins/git/options.h"

#include <map>

namespace vshvm::git {

// libgit2 has one home for the whole process. It is told this, which stands for each command's own.
inline constexpr std::string_view kHomeMark = "/\x01home";
std::string homeOf(const plugin::Context &context);

using plugin::Captured;

// The operands of `git diff a b -- c`.
struct Selection {
  Words revisions, paths;
};

class Git {
public:
  explicit Git(const plugin::Context &context) : context(context), cwd(context.invocation().cwd), out(context, 1) {}

  template <class... Parts> void print(const Parts &...parts) { out.print(parts...); }
  void note(const std::string &lines);
  // A program of the sandbox.
  Captured run(const Words &words, std::string_view input = {}, const std::string &directory = {}) const;

  // It is found on first use.
  git_repository *repo();
  git_repository *repoIfAny();
  git_index *index();
  // It ends with a slash.
  std::string root();
  std::string gitFile(const char *name) { return git_repository_path(repo()) + std::string(name); }
  std::optional<std::string> setting(const std::string &name);

  // Paths as the user gives and sees them, from the working directory, and as the repository has them.
  std::string absolute(const std::string &path) const;
  std::string fromRoot(const std::string &path);
  Words pathspecs(const Words &paths);
  std::string shown(const std::string &path);
  // Those in the index that match, each once.
  Words tracked(const Words &pathspecs);
  Selection select(const Options &options);

  // Null if there is none.
  Owned<git_object> find(const std::string &revision);
  Commit commit(const std::string &revision);
  Commit commit(const git_oid *id) { return make(git_commit_lookup, repo(), id); }
  Tree tree(const std::string &revision);
  // Null before the first commit.
  Commit head();
  // Empty if HEAD is detached.
  std::string branch();
  // In order, with their full names.
  Words references(const std::string &prefix);
  std::string abbreviated(const git_oid *id, size_t length = 7);
  // Moves the branch that is checked out, or else HEAD itself.
  void advance(const git_oid *id, const std::string &reason);
  // Nonzero if the repository has such a hook, and it fails.
  int runHook(const char *name, const Words &arguments = {});
  // As "1a2b3c4 Subject".
  std::string oneLine(git_commit *commit) { return abbreviated(git_commit_id(commit)) + ' ' + subjectOf(commit); }
  bool contains(const git_oid *tip, const git_oid *ancestor);

  // `role` is AUTHOR or COMMITTER.
  Owned<git_signature> signature(const std::string &role);
  git_time parseDate(const std::string &text) const;

  const plugin::Context &context;
  std::string cwd;
  plugin::Output out;
  std::map<std::string, std::string> overrides; // From -c.
  std::string gitDirectory, workTree;           // Empty unless they were named.

private:
  Owned<git_repository> repo_;
  Owned<git_index> index_;
};

[[noreturn]] void dieAmbiguous(const std::string &word);

inline thread_local bool quotesHighBytes = true; // core.quotePath
// In double quotes, with escapes, if it has any byte that calls for them.
std::string quotedPath(const std::string &path, bool quotesSpaces = false);
std::string shortName(std::string_view reference);
// With no patterns, everything does.
bool matchesAny(const Words &patterns, const std::string &name);
std::string lowered(std::string text);

} // namespace vshvm::git
