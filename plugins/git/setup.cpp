// init, clone, config and remote.
#include "plugins/git/commands.h"
#include "plugins/git/http.h"

namespace vshvm::git {
namespace {

Owned<git_config> chooseConfig(Git &git, const Options &options, bool writes) {
  if (options.has("global") || options.has("file"))
    return make(git_config_open_ondisk,
                git.absolute(options.value("file").value_or(homeOf(git.context) + "/.gitconfig")));
  if (writes && !git.repoIfAny())
    die("not in a git directory");
  return writes || options.has("local") ? make(git_config_open_ondisk, git.gitFile("config"))
         : git.repoIfAny()              ? make(git_repository_config, git.repo())
                                        : make(git_config_open_default);
}

// The global ones first.
std::vector<std::pair<std::string, std::string>> entriesOf(git_config *config, const std::string &pattern) {
  std::vector<std::pair<std::string, std::string>> entries;
  const Owned iterator = make(git_config_iterator_glob_new, config, pattern);
  for (git_config_entry *entry = nullptr; git_config_next(&entry, iterator) == 0;)
    entries.emplace_back(entry->name, entry->value ? entry->value : "");
  return entries;
}

// Only the middle of a name keeps its case.
std::string canonical(const std::string &name, bool writes) {
  const size_t first = name.find('.'), last = name.rfind('.');
  if (first == std::string::npos)
    throw plugin::Exit{1 + writes, "error: key does not contain a section: " + name};
  return lowered(name.substr(0, first)) + name.substr(first, last - first) + lowered(name.substr(last));
}

std::string folderFor(std::string url, bool isBare) {
  for (const std::string_view ending : {"/", "/.git", ".git"})
    url.resize(url.size() - (url.ends_with(ending) ? ending.size() : 0));
  return url.substr(url.find_last_of("/:") + 1) + (isBare ? ".git" : "");
}

} // namespace

int runInit(Git &git, Arguments arguments) {
  const Options options(arguments, "quiet|q bare initial-branch|b=");
  git.cwd = git.absolute(options.operands.empty() ? "." : options.operands[0]);
  const bool existed = git.context.exists(git.cwd + (options.has("bare") ? "/HEAD" : "/.git"));
  git.context.makeDirectories(git.cwd);
  const std::string branch =
      options.value("initial-branch").value_or(git.setting("init.defaultBranch").value_or("master"));
  git_repository_init_options settings = {.version = GIT_REPOSITORY_INIT_OPTIONS_VERSION,
                                          .flags = GIT_REPOSITORY_INIT_MKPATH,
                                          .initial_head = branch.c_str()};
  settings.flags |= options.has("bare") ? GIT_REPOSITORY_INIT_BARE : 0;
  const Owned made = existed ? make(git_repository_open, git.cwd) : make(git_repository_init_ext, git.cwd, &settings);
  if (!options.has("quiet"))
    git.print(existed ? "Reinitialized existing" : "Initialized empty", " Git repository in ",
              git_repository_path(made), '\n');
  return 0;
}

int runClone(Git &git, Arguments arguments) {
  const Options options(arguments, "quiet|q bare branch|b= no-checkout|n depth= single-branch origin|o= "
                                   "recursive|recurse-submodules no-tags progress filter=");
  const Words words = options.all();
  if (words.empty() || words.size() > 2)
    throw plugin::Exit{kUsageStatus, "usage: git clone [<options>] [--] <repo> [<dir>]"};
  constexpr std::string_view kFileScheme = "file://";
  const bool isFileUrl = words[0].starts_with(kFileScheme), isBare = options.has("bare"),
             isPath = isFileUrl || words[0].find(':') == std::string::npos;
  const std::string url = isPath ? git.absolute(words[0].substr(isFileUrl ? kFileScheme.size() : 0)) : words[0],
                    folder = words.size() > 1 ? words[1] : folderFor(url, isBare);
  if (isPath && !attempt(git_repository_open, url))
    die("repository '" + words[0] + "' does not exist");
  if (plugin::Listing listing; git.context.list(git.absolute(folder), listing) != ENOENT && !listing.empty())
    die("destination path '" + folder + "' already exists and is not an empty directory.");
  const bool isQuiet = options.has("quiet");
  git.note(isQuiet ? "" : (isBare ? "Cloning into bare repository '" : "Cloning into '") + folder + "'...\n");
  git.note(options.has("depth") ? "warning: --depth is ignored: this git fetches the whole history\n" : "");
  git_clone_options settings;
  git_clone_options_init(&settings, GIT_CLONE_OPTIONS_VERSION);
  const std::optional<std::string> branch = options.value("branch");
  settings.bare = isBare;
  settings.local = isPath ? GIT_CLONE_LOCAL_NO_LINKS : GIT_CLONE_LOCAL_AUTO;
  settings.checkout_branch = branch ? branch->c_str() : nullptr;
  settings.checkout_opts.checkout_strategy = options.has("no-checkout") ? GIT_CHECKOUT_NONE : GIT_CHECKOUT_SAFE;
  git_repository *made = nullptr;
  std::string origin = options.value("origin").value_or("origin");
  settings.remote_cb_payload = origin.data();
  if (options.has("origin"))
    settings.remote_cb = [](git_remote **remote, git_repository *repo, const char *, const char *from, void *name) {
      return git_remote_create(remote, repo, static_cast<char *>(name), from);
    };
  const auto clone = [&] {
    return withHttp(git, [&] { return git_clone(&made, url.c_str(), git.absolute(folder).c_str(), &settings); });
  };
  if (const int code = clone(); code == GIT_ENOTFOUND && branch) { // libgit2 does not look among the tags.
    const bool existed = git.context.exists(git.absolute(folder));
    settings.checkout_branch = nullptr;
    check(clone());
    const Owned tagged = attempt(git_revparse_single, made, "refs/tags/" + *branch + "^{commit}");
    if (!tagged) {
      vshvm_files_remove_all(git.context.files(), git.absolute(folder).c_str());
      if (existed)
        git.context.makeDirectories(git.absolute(folder));
      die("Remote branch " + *branch + " not found in upstream " + origin);
    }
    check(isBare ? 0 : git_checkout_tree(made, tagged, &settings.checkout_opts));
    check(git_repository_set_head_detached(made, git_object_id(tagged)));
  } else {
    check(code);
  }
  git.note(git_repository_is_empty(made) == 1 ? "warning: You appear to have cloned an empty repository.\n" : "");
  git.note(isPath && !isFileUrl && !isQuiet ? "done.\n" : "");
  return 0;
}

int runConfig(Git &git, Arguments arguments) {
  constexpr int kNothingToUnset = 5;
  const Options options(arguments, "global local file|f= list|l get get-all add unset unset-all bool int type= "
                                   "default= get-regexp replace-all name-only");
  const Words words = options.all();
  const bool removes = options.has("unset") || options.has("unset-all");
  if (options.has("list") != words.empty() || words.size() > 2 ||
      (words.size() == 2 && (removes || options.has("get") || options.has("get-all"))))
    throw plugin::Exit{
        kUsageStatus,
        "usage: git config [--global | --local | --file <file>] (--list | --unset <name> | <name> [<value>])"};
  const bool listsNames = words.empty() || options.has("get-regexp");
  const Owned config = chooseConfig(git, options, removes || words.size() == 2);
  const std::string name = listsNames ? "" : canonical(words[0], words.size() == 2);
  if (removes)
    return (options.has("unset") ? git_config_delete_entry(config, name.c_str())
                                 : git_config_delete_multivar(config, name.c_str(), "")) < 0
               ? kNothingToUnset
               : 0;
  if (words.size() == 2)
    return check(
        options.has("add") || options.has("replace-all")
            ? git_config_set_multivar(config, words[0].c_str(), options.has("add") ? "a^" : "", words[1].c_str())
            : git_config_set_string(config, words[0].c_str(), words[1].c_str()));
  auto entries = entriesOf(config, options.has("get-regexp") ? words[0] : "");
  if (!options.has("get-regexp"))
    entries.insert(entries.end(), git.overrides.begin(), git.overrides.end());
  Words found;
  for (const auto &[key, value] : entries)
    if (listsNames || key == name)
      found.push_back(!listsNames                ? value
                      : options.has("name-only") ? key
                                                 : (key + (words.empty() ? '=' : ' ')).append(value));
  if (found.empty() && options.has("default"))
    found.push_back(*options.value("default"));
  for (const std::string &text :
       std::span(found).last(listsNames || options.has("get-all") ? found.size() : !found.empty())) {
    if (int isTrue = 0; options.has("bool") || options.value("type") == "bool")
      git.print((check(git_config_parse_bool(&isTrue, text.c_str())), isTrue) ? "true\n" : "false\n");
    else if (int64_t number = 0; options.has("int") || options.value("type") == "int")
      git.print(std::to_string((check(git_config_parse_int64(&number, text.c_str())), number)), '\n');
    else
      git.print(text, '\n');
  }
  return found.empty() && !words.empty();
}

int runRemote(Git &git, Arguments arguments) {
  const Options options(arguments, "verbose|v");
  const Words &words = options.operands;
  const auto urlOf = [&](const std::string &name) {
    const Owned remote = make(git_remote_lookup, git.repo(), name);
    return std::string(git_remote_url(remote) ? git_remote_url(remote) : "");
  };
  git_strarray names{};
  if (words.size() == 3 && words[0] == "add" && attempt(git_remote_lookup, git.repo(), words[1]))
    throw plugin::Exit{3, "error: remote " + words[1] + " already exists."};
  if (words.size() == 3 && (words[0] == "add" || words[0] == "set-url"))
    words[0] == "add" ? void(make(git_remote_create, git.repo(), words[1], words[2]))
                      : void(check(git_remote_set_url(git.repo(), words[1].c_str(), words[2].c_str())));
  else if (words.size() == 2 && (words[0] == "remove" || words[0] == "rm" || words[0] == "get-url"))
    words[0] != "get-url" ? void(check(git_remote_delete(git.repo(), words[1].c_str())))
                          : git.print(urlOf(words[1]), '\n');
  else if (!words.empty() || git_remote_list(&names, git.repo()) < 0)
    throw plugin::Exit{
        kUsageStatus,
        "usage: git remote [-v | add <name> <url> | set-url <name> <url> | get-url <name> | remove <name>]"};
  for (const std::string name : std::span(names.strings, names.count))
    options.has("verbose") ? git.print(name, '\t', urlOf(name), " (fetch)\n", name, '\t', urlOf(name), " (push)\n")
                           : git.print(name, '\n');
  return 0;
}

} // namespace vshvm::git
