#include "plugins/git/commands.h"

#include <algorithm>
#include <climits>
#include <cstring>

namespace vshvm::git {
namespace {

struct Named {
  std::string_view name;
  Subcommand *run;
};

constexpr Named kSubcommands[] = {{"add", runAdd},
                                  {"apply", runApply},
                                  {"blame", runBlame},
                                  {"branch", runBranch},
                                  {"cat-file", runCatFile},
                                  {"check-ignore", runCheckIgnore},
                                  {"checkout", runCheckout},
                                  {"clean", runClean},
                                  {"clone", runClone},
                                  {"commit", runCommit},
                                  {"config", runConfig},
                                  {"diff", runDiff},
                                  {"for-each-ref", runForEachRef},
                                  {"grep", runGrep},
                                  {"init", runInit},
                                  {"log", runLog},
                                  {"ls-files", runLsFiles},
                                  {"ls-tree", runLsTree},
                                  {"merge", runMerge},
                                  {"merge-base", runMergeBase},
                                  {"mv", runMv},
                                  {"reflog", runReflog},
                                  {"remote", runRemote},
                                  {"reset", runReset},
                                  {"restore", runRestore},
                                  {"rev-list", runRevList},
                                  {"rev-parse", runRevParse},
                                  {"rm", runRm},
                                  {"show", runShow},
                                  {"show-ref", runShowRef},
                                  {"stash", runStash},
                                  {"status", runStatus},
                                  {"switch", runSwitch},
                                  {"symbolic-ref", runSymbolicRef},
                                  {"tag", runTag}};

constexpr const char *kSummary = R"(Keep the history of files, as git 2.39 does.

The subcommands are add, apply, blame, branch, cat-file, check-ignore, checkout, clean, clone, commit, config, diff,
for-each-ref, grep, init, log, ls-files, ls-tree, merge, merge-base, mv, reflog, remote, reset, restore, rev-list,
rev-parse, rm, show, show-ref, stash, status, switch, symbolic-ref and tag.
'git SUBCOMMAND --help' lists the options of one.)";

const Named *findSubcommand(std::string_view name) {
  const auto *found = std::ranges::find(kSubcommands, name, &Named::name);
  return found == std::end(kSubcommands) ? nullptr : found;
}

// The shell splits its words, or runs it if it starts with '!'.
int runAlias(Git &git, const std::string &alias, Arguments arguments) {
  const bool isScript = alias.starts_with('!');
  Words words = {"/bin/bash", "-c", (isScript ? alias.substr(1) : R"(set -f; printf '%s\0' )" + alias) + R"( "$@")",
                 "git"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const Captured result = git.run(words, "", isScript && git.repoIfAny() ? git.root() : "");
  words = split(result.out, '\0');
  if (isScript)
    return git.print(result.out), git.note(result.err), result.status;
  if (words.empty() || !findSubcommand(words[0]))
    die("the alias '" + alias + "' does not start with a git command of this sandbox");
  return findSubcommand(words[0])->run(git, std::span(words).subspan(1));
}

int dispatch(Git &git, Arguments words) {
  for (const auto &[name, place] : {std::pair("GIT_DIR", &git.gitDirectory), {"GIT_WORK_TREE", &git.workTree}})
    *place = git.context.variable(name) ? git.context.variable(name) : "";
  for (; !words.empty() && words[0].starts_with('-') && words[0] != "--version"; words = words.subspan(1)) {
    const std::string &option = words[0];
    if (option == "--help")
      return git.print(kSummary, '\n'), 0;
    if (option == "--no-pager" || option == "-P" || option == "--no-optional-locks")
      continue;
    if (option.starts_with("--git-dir=") || option.starts_with("--work-tree=")) {
      (option[2] == 'g' ? git.gitDirectory : git.workTree) = option.substr(option.find('=') + 1);
      continue;
    }
    if ((option != "-C" && option != "-c") || words.size() < 2)
      throw plugin::Exit{kUsageStatus, "unknown option: " + option};
    const std::string &value = (words = words.subspan(1))[0];
    if (option == "-c") {
      git.overrides[lowered(value.substr(0, value.find('=')))] = value.substr(value.find('=') + 1);
      continue;
    }
    vshvm_bytes real{};
    if (const int code = vshvm_files_real_path(git.context.files(), git.absolute(value).c_str(), &real))
      die("cannot change to '" + value + "': " + std::strerror(code));
    git.cwd = plugin::take(real);
  }
  if (words.empty() || words[0] == "help")
    return git.print(kSummary, '\n'), words.empty();
  if (words[0] == "version" || words[0] == "--version")
    return git.print("git version 2.39.5 (vshvm, on libgit2 " LIBGIT2_VERSION ")\n"), 0;
  const bool makesRepository = words[0] == "init" || words[0] == "clone";
  if (int quotes = 1;
      !makesRepository && git_config_parse_bool(&quotes, git.setting("core.quotePath").value_or("1").c_str()) == 0)
    quotesHighBytes = quotes;
  if (const Named *found = findSubcommand(words[0]))
    return found->run(git, words.subspan(1));
  if (const std::optional<std::string> alias = git.setting("alias." + words[0]))
    return runAlias(git, *alias, words.subspan(1));
  throw plugin::Exit{1, "git: '" + words[0] + "' is not a git command in this sandbox. See 'git --help'."};
}

int run(const plugin::Context &context) {
  const Heap heap(context);
  Git git(context);
  plugin::Exit exit{0};
  try {
    exit.status = dispatch(git, context.operands());
  } catch (plugin::Exit &thrown) {
    exit = std::move(thrown);
  } catch (const plugin::FileFailure &) {
    exit = {kFatalStatus, std::string("fatal: ") + vshvm_last_error()};
  }
  git.out.flush();
  git.note(exit.message.empty() ? "" : exit.message + '\n');
  return exit.status;
}

constexpr plugin::CommandSpec kGit = {"git", "[-C DIR] [-c NAME=VALUE]... SUBCOMMAND [ARG]...", kSummary, {}, run};

bool start() {
  constexpr size_t kPackWindow = 256 << 10; // Each is a copy.
  const std::string home(kHomeMark);
  return git_libgit2_init() > 0 && git_libgit2_opts(GIT_OPT_SET_OWNER_VALIDATION, 0) == 0 &&
         git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, home.c_str()) == 0 &&
         git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_XDG, (home + "/.config/git").c_str()) == 0 &&
         git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, kPackWindow) == 0 &&
         // Its totals are for the whole process. Each sandbox has its own limit.
         git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, SIZE_MAX) == 0 &&
         git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, SSIZE_MAX) == 0;
}

} // namespace
} // namespace vshvm::git

const char *vshvm_plugin_init(vshvm_plugin *plugin) {
  using namespace vshvm;
  static const bool hasStarted = git::start();
  return hasStarted ? plugin::addCommand(plugin, git::kGit) : "libgit2 could not start";
}
