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
                                  {"checkout", runCheckout},
                                  {"clone", runClone},
                                  {"commit", runCommit},
                                  {"config", runConfig},
                                  {"diff", runDiff},
                                  {"grep", runGrep},
                                  {"init", runInit},
                                  {"log", runLog},
                                  {"ls-files", runLsFiles},
                                  {"merge", runMerge},
                                  {"merge-base", runMergeBase},
                                  {"mv", runMv},
                                  {"remote", runRemote},
                                  {"reset", runReset},
                                  {"restore", runRestore},
                                  {"rev-list", runRevList},
                                  {"rev-parse", runRevParse},
                                  {"rm", runRm},
                                  {"show", runShow},
                                  {"stash", runStash},
                                  {"status", runStatus},
                                  {"switch", runSwitch},
                                  {"tag", runTag}};

constexpr const char *kSummary = R"(Keep the history of files, as git 2.39 does.

The subcommands are add, apply, blame, branch, cat-file, checkout, clone, commit, config, diff, grep, init, log,
ls-files, merge, merge-base, mv, remote, reset, restore, rev-list, rev-parse, rm, show, stash, status, switch and tag.
'git SUBCOMMAND --help' lists the options of one.)";

int dispatch(Git &git, Arguments words) {
  for (; !words.empty() && words[0].starts_with('-') && words[0] != "--version"; words = words.subspan(1)) {
    const std::string &option = words[0];
    if (option == "--no-pager" || option == "-P")
      continue;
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
  const auto *found = std::ranges::find(kSubcommands, words[0], &Named::name);
  if (found == std::end(kSubcommands))
    throw plugin::Exit{1, "git: '" + words[0] + "' is not a git command in this sandbox. See 'git --help'."};
  return found->run(git, words.subspan(1));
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
