#include "plugins/git/repository.h"

#include <algorithm>

namespace vshvm::git {

std::string homeOf(const plugin::Context &context) {
  const char *home = context.variable("HOME");
  return home && *home == '/' ? home : "/home/user";
}

void Git::note(const std::string &lines) {
  out.flush();
  context.writeError(lines);
}

Captured Git::run(const Words &words, std::string_view input, const std::string &directory) const {
  return context.run(words, input, directory.empty() ? cwd : directory);
}

git_repository *Git::repoIfAny() {
  if (repo_)
    return repo_;
  git_repository *opened = nullptr;
  if (!gitDirectory.empty()) {
    if (git_repository_open_ext(&opened, absolute(gitDirectory).c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr) < 0)
      die("not a git repository: '" + gitDirectory + '\'');
    if (!workTree.empty() || !git_repository_is_bare(opened))
      check(git_repository_set_workdir(opened, absolute(workTree).c_str(), 0));
    return repo_ = Owned(opened);
  }
  if (const int code = git_repository_open_ext(&opened, cwd.c_str(), GIT_REPOSITORY_OPEN_CROSS_FS, nullptr);
      code != GIT_ENOTFOUND)
    check(code);
  if (opened && !workTree.empty())
    check(git_repository_set_workdir(opened, absolute(workTree).c_str(), 0));
  return repo_ = Owned(opened);
}

git_repository *Git::repo() {
  if (!repoIfAny())
    die("not a git repository (or any of the parent directories): .git");
  return repo_;
}

git_index *Git::index() {
  if (!index_)
    index_ = make(git_repository_index, repo());
  return index_;
}

std::string Git::root() {
  const char *path = git_repository_workdir(repo());
  if (!path)
    die("this operation must be run in a work tree");
  return path;
}

std::optional<std::string> Git::setting(const std::string &name) {
  if (const auto found = overrides.find(lowered(name)); found != overrides.end())
    return found->second;
  const Owned config = repoIfAny() ? make(git_repository_config, repo()) : make(git_config_open_default);
  const std::string value = textFrom(git_config_get_string_buf, config, name);
  return value.empty() ? std::nullopt : std::optional(value);
}

std::string Git::absolute(const std::string &path) const {
  std::string result;
  for (const std::string &name : split(path.starts_with('/') ? path : cwd + '/' + path, '/')) {
    if (name == "..")
      result.resize(result.empty() ? 0 : result.rfind('/'));
    else if (!name.empty() && name != ".")
      result += '/' + name;
  }
  return result.empty() ? "/" : result;
}

std::string Git::fromRoot(const std::string &path) {
  if (path.starts_with(":(top)") || path.starts_with(":(glob)")) {
    std::string rest = path.substr(path.find(')') + 1);
    for (size_t at = 0; (at = rest.find("**/", at)) != std::string::npos;)
      rest.replace(at, 3, "*"); // libgit2's star takes slashes too.
    return fromRoot(path[2] == 't' ? ":/" + rest : "./" + rest);
  }
  if (path.starts_with(':') && !path.starts_with(":/"))
    die("this git has no pathspec magic: '" + path + '\'');
  const std::string top = root(), full = absolute(path.starts_with(":/") ? top + path.substr(2) : path);
  if (full + '/' != top && !full.starts_with(top))
    die(path + ": '" + path + "' is outside repository at '" + top.substr(0, top.size() - 1) + '\'');
  return full.substr(std::min(top.size(), full.size()));
}

// libgit2 takes the first that matches, so exclusions go first.
Words Git::pathspecs(const Words &paths) {
  Words specs;
  size_t exclusions = 0;
  for (const std::string &path : paths) {
    const size_t mark = path.starts_with(":!") || path.starts_with(":^") ? 2 : path.starts_with(":(exclude)") ? 10 : 0;
    const std::string spec = fromRoot(path.substr(mark));
    if (mark)
      specs.insert(specs.begin(), {'!' + spec, '!' + spec + "/*"});
    else
      specs.push_back(spec.empty() ? "*" : spec[0] == '!' ? '\\' + spec : spec);
    exclusions += mark != 0;
  }
  if (exclusions && exclusions == paths.size())
    specs.emplace_back("*");
  return specs;
}

std::string Git::shown(const std::string &path) {
  std::string here = (cwd == "/" ? cwd : cwd + '/'), up;
  here = here.starts_with(root()) ? here : root(); // With --work-tree, it may be anywhere.
  const std::string full = root() + path;
  for (; !full.starts_with(here); up += "../")
    here.resize(here.rfind('/', here.size() - 2) + 1);
  up += full.substr(here.size());
  return up.empty() ? "./" : up;
}

Words Git::tracked(const Words &pathspecs) {
  const WordArray specs(pathspecs);
  const Owned matcher = make(git_pathspec_new, &specs);
  Words paths;
  for (size_t place = 0; const git_index_entry *entry = git_index_get_byindex(index(), place); ++place)
    if ((paths.empty() || paths.back() != entry->path) && git_pathspec_matches_path(matcher, 0, entry->path))
      paths.emplace_back(entry->path);
  return paths;
}

Selection Git::select(const Options &options) {
  Selection selection{{}, options.afterDashes.value_or(Words())};
  const auto isRevision = [&](std::string word) {
    word = word.substr(word.starts_with('^'), word.size() - 2 * word.ends_with("^!"));
    const size_t dots = word.find("..");
    const auto isEnd = [&](const std::string &name) { return name.empty() || find(name); };
    return word != ".." && !word.starts_with(':') &&
           (find(word) || (dots != std::string::npos && isEnd(word.substr(0, dots)) &&
                           isEnd(word.substr(dots + 2 + (word[dots + 2] == '.')))));
  };
  for (const std::string &word : options.operands) {
    const bool isOne = options.afterDashes || (selection.paths.empty() && isRevision(word));
    if (isOne && word.ends_with("^!"))
      selection.revisions.push_back(word.substr(0, word.size() - 1) + ".." + word.substr(0, word.size() - 2));
    else if (isOne)
      selection.revisions.push_back(word);
    else if (context.exists(absolute(word)) || word.find_first_of("*?[") != std::string::npos || word.starts_with(':'))
      selection.paths.push_back(word);
    else
      dieAmbiguous(word);
  }
  selection.paths = pathspecs(selection.paths);
  return selection;
}

Owned<git_object> Git::find(const std::string &revision) {
  const size_t colon = revision.find(':');
  if (const std::string end = lowered(revision); end.ends_with("@{u}") || end.ends_with("@{upstream}")) {
    const std::string given = revision.substr(0, revision.rfind('@')),
                      name = given.empty() || given == "HEAD" ? branch() : given;
    if (textFrom(git_branch_upstream_name, repo(), "refs/heads/" + name).empty())
      die("no upstream configured for branch '" + name + '\'');
  }
  if (colon == std::string::npos || revision.starts_with(":/"))
    return attempt(git_revparse_single, repo(),
                   revision.starts_with('@') && !revision.starts_with("@{") ? "HEAD" + revision.substr(1) : revision);
  const bool hasStage = colon == 0 && revision.size() > 2 && revision[2] == ':';
  std::string path = revision.substr(hasStage ? 3 : colon + 1);
  path = path.starts_with("./") || path.starts_with("../") ? fromRoot(path) : path;
  if (colon > 0)
    return attempt(git_revparse_single, repo(), revision.substr(0, colon + 1) + path);
  const git_index_entry *entry = git_index_get_bypath(index(), path.c_str(), hasStage ? revision[1] & 3 : 0);
  return entry ? attempt(git_object_lookup, repo(), &entry->id, GIT_OBJECT_ANY) : Owned<git_object>();
}

Commit Git::commit(const std::string &revision) {
  const Owned object = find(revision),
              peeled = object ? attempt(git_object_peel, object, GIT_OBJECT_COMMIT) : Owned<git_object>();
  if (!peeled)
    die("bad revision '" + revision + '\'');
  return commit(git_object_id(peeled));
}

Tree Git::tree(const std::string &revision) {
  const Owned object = find(revision.empty() ? "HEAD" : revision),
              peeled = object ? attempt(git_object_peel, object, GIT_OBJECT_TREE) : Owned<git_object>();
  if (!peeled)
    die("bad revision '" + revision + '\'');
  return make(git_tree_lookup, repo(), git_object_id(peeled));
}

Commit Git::head() { return check(git_repository_head_unborn(repo())) ? Commit() : commit("HEAD"); }

std::string Git::branch() {
  const Owned reference = make(git_reference_lookup, repo(), "HEAD");
  const char *target = git_reference_symbolic_target(reference);
  return target ? shortName(target) : "";
}

Words Git::references(const std::string &prefix) {
  git_strarray list{};
  check(git_reference_list(&list, repo()));
  Words names(list.strings, list.strings + list.count);
  std::erase_if(names, [&](const std::string &name) { return !name.starts_with(prefix); });
  std::ranges::sort(names);
  return names;
}

void Git::advance(const git_oid *id, const std::string &reason) {
  signature("COMMITTER");
  make(git_reference_create, repo(), branch().empty() ? "HEAD" : "refs/heads/" + branch(), id, 1, reason);
}

int Git::runHook(const char *name, const Words &arguments) {
  const std::optional<std::string> folder = setting("core.hooksPath");
  Words words = {(!folder ? gitFile("hooks") : folder->starts_with('/') ? *folder : root() + *folder) + '/' + name};
  if (vshvm_context_access(context.handle(), words[0].c_str(), 1) != 0)
    return 0;
  words.insert(words.end(), arguments.begin(), arguments.end());
  check(git_index_write(index()));
  const Captured result = run(words, "", root());
  note(result.out + result.err);
  check(git_index_read(index(), true));
  return result.status;
}

std::string Git::abbreviated(const git_oid *id, size_t length) {
  if (!repoIfAny() || length >= GIT_OID_HEXSZ)
    return hexOf(id).substr(0, length);
  const Owned objects = make(git_repository_odb, repo());
  while (!git_oid_is_zero(id) && git_odb_exists_prefix(nullptr, objects, id, length) == GIT_EAMBIGUOUS)
    ++length;
  return hexOf(id).substr(0, length);
}

bool Git::contains(const git_oid *tip, const git_oid *ancestor) {
  return git_oid_equal(tip, ancestor) || check(git_graph_descendant_of(repo(), tip, ancestor));
}

// The sandbox's `date` reads all but git's own form.
git_time Git::parseDate(const std::string &text) const {
  const auto minutesIn = [](std::string zone) {
    std::erase(zone, ':');
    const auto number = static_cast<int>(std::strtol(zone.c_str(), nullptr, 10) % 10000);
    return number / 100 * 60 + number % 100;
  };
  const size_t sign = text.find_last_of("+-");
  const std::string zone = sign == std::string::npos ? "" : text.substr(sign);
  const bool hasZone = (zone.size() == 5 && zone.find_first_not_of("0123456789", 1) == std::string::npos) ||
                       (zone.size() == 6 && zone[3] == ':');
  char *end = nullptr;
  if (const int64_t seconds = std::strtoll(text.c_str() + text.starts_with('@'), &end, 10);
      hasZone && end + 1 == text.c_str() + sign && *end == ' ')
    return {seconds, minutesIn(zone), zone[0]};
  std::string phrase = text;
  if (const size_t end = phrase.find_first_not_of("0123456789"); end > 0 && end + 1 < phrase.size() &&
                                                                 (phrase[end] == '.' || phrase[end] == ' ') &&
                                                                 std::islower(phrase[end + 1] & 0x7F)) {
    std::ranges::replace(phrase, '.', ' '); // As "2.weeks".
    phrase += phrase.ends_with(" ago") ? "" : " ago";
  }
  const Captured date = run({"/bin/date", "-d", phrase, "+%s %z"});
  if (date.status != 0)
    die("invalid date format: " + text);
  const int64_t seconds = std::strtoll(date.out.c_str(), &end, 10);
  return {seconds, minutesIn(hasZone ? zone : end), '+'};
}

Owned<git_signature> Git::signature(const std::string &role) {
  const auto choose = [&](const char *variable, const char *key, const char *fallback) {
    const char *given = context.variable("GIT_" + role + variable);
    return given ? given : setting(key).value_or(fallback);
  };
  const char *date = context.variable("GIT_" + role + "_DATE");
  const git_time when =
      date || context.variable("TZ") ? parseDate(date ? date : "now") : git_time{context.now() / 1'000'000'000, 0, '+'};
  const std::string name = choose("_NAME", "user.name", "user"),
                    email = choose("_EMAIL", "user.email", "user@localhost");
  if (role == "COMMITTER" && repoIfAny()) // For the logs of references.
    check(git_repository_set_ident(repo(), name.c_str(), email.c_str()));
  return make(git_signature_new, name, email, when.time, when.offset);
}

void dieAmbiguous(const std::string &word) {
  die("ambiguous argument '" + word +
      "': unknown revision or path not in the working tree.\n"
      "Use '--' to separate paths from revisions, like this:\n'git <command> [<revision>...] -- [<file>...]'");
}

std::string quotedPath(const std::string &path, bool quotesSpaces) {
  constexpr std::string_view kNamed = "\a\b\t\n\v\f\r\"\\", kNames = "abtnvfr\"\\";
  std::string text;
  for (const unsigned char c : path) {
    if (const size_t place = kNamed.find(static_cast<char>(c)); place != std::string::npos)
      text += {'\\', kNames[place]};
    else if (c < ' ' || c == 0x7F || (c > 0x7F && quotesHighBytes))
      text +=
          {'\\', static_cast<char>('0' + c / 64), static_cast<char>('0' + c / 8 % 8), static_cast<char>('0' + c % 8)};
    else
      text += static_cast<char>(c);
  }
  return text != path || (quotesSpaces && path.find(' ') != std::string::npos) ? '"' + text + '"' : text;
}

std::string shortName(std::string_view reference) {
  for (const std::string_view prefix : {"refs/heads/", "refs/tags/", "refs/remotes/"})
    if (reference.starts_with(prefix))
      return std::string(reference.substr(prefix.size()));
  return std::string(reference);
}

bool matchesAny(const Words &patterns, const std::string &name) {
  const WordArray array(patterns);
  return git_pathspec_matches_path(make(git_pathspec_new, &array), 0, name.c_str());
}

std::string lowered(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

} // namespace vshvm::git
