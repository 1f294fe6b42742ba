// The subcommands that work on text and names: diff, apply, blame, grep and the plumbing.
#include "plugins/git/commands.h"
#include "plugins/git/pretty.h"

#include <algorithm>

namespace vshvm::git {
namespace {

Tree treeNamed(Git &git, const std::string &revision) {
  const Owned tree = git.find((revision.empty() ? "HEAD" : revision) + "^{tree}");
  if (!tree)
    die("bad revision '" + revision + '\'');
  return make(git_tree_lookup, git.repo(), git_object_id(tree));
}

Diff chooseDiff(Git &git, Differ &differ, Words revisions, bool isCached) {
  if (const size_t dots = revisions.size() == 1 ? revisions[0].find("..") : std::string::npos;
      dots != std::string::npos) {
    const bool isFromBase = revisions[0].compare(dots, 3, "...") == 0;
    revisions = {revisions[0].substr(0, dots), revisions[0].substr(dots + 2 + isFromBase)};
    const auto side = [&](const std::string &name) { return git.commit(name.empty() ? "HEAD" : name); };
    if (git_oid base; isFromBase && check(git_merge_base(&base, git.repo(), git_commit_id(side(revisions[0])),
                                                         git_commit_id(side(revisions[1])))) == 0)
      revisions[0] = hexOf(&base);
  }
  if (revisions.size() > 2)
    die("at most two revisions can be compared");
  const Tree before = !revisions.empty() ? treeNamed(git, revisions[0]) : treeOf(git.head());
  return revisions.size() == 2 ? differ.between(before, treeNamed(git, revisions[1]))
         : isCached            ? differ.staged(before)
         : revisions.empty()   ? differ.unstaged()
                               : differ.sinceTree(before);
}

// In git's words, from those of `patch`.
[[noreturn]] void explainRejection(const Captured &trial) {
  constexpr std::string_view kChecking = "checking file ", kFailed = " FAILED at ";
  std::string file;
  for (const std::string &line : split(trial.out, '\n')) {
    file = line.starts_with(kChecking) ? line.substr(kChecking.size()) : file;
    if (const size_t at = line.find(kFailed); at != std::string::npos)
      fail("patch failed: " + file + ':' +
           std::to_string(std::strtol(line.c_str() + at + kFailed.size(), nullptr, 10)) + "\nerror: " + file +
           ": patch does not apply");
  }
  throw plugin::Exit{trial.status == 1 ? 1 : kFatalStatus, trial.out + trial.err + "error: patch does not apply"};
}

// For each line of the text, its number in the blob, or 0 if it is new.
std::vector<size_t> linesIn(git_blob *blob, const std::string &text, size_t count) {
  const git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION, .flags = GIT_DIFF_FORCE_TEXT};
  const Owned patch = make(git_patch_from_blob_and_buffer, blob, "", text.data(), text.size(), "", &options);
  std::vector<size_t> numbers;
  size_t old = 1;
  for (size_t index = 0; index < git_patch_num_hunks(patch); ++index) {
    const git_diff_hunk *hunk = nullptr;
    check(git_patch_get_hunk(&hunk, nullptr, patch, index));
    while (numbers.size() + (hunk->new_lines > 0) < static_cast<size_t>(hunk->new_start))
      numbers.push_back(old++);
    numbers.resize(numbers.size() + hunk->new_lines);
    old += hunk->old_lines;
  }
  while (numbers.size() < count)
    numbers.push_back(old++);
  return numbers;
}

std::pair<size_t, size_t> lineRange(const Options &options, size_t count, const std::string &path) {
  const Words ends = split(options.value("L").value_or("1") + ",,", ',');
  const size_t first = ends[0].empty() ? 1 : std::strtoul(ends[0].c_str(), nullptr, 10),
               number = std::strtoul(ends[1].c_str(), nullptr, 10);
  if (first == 0 || (first > count && options.has("L")))
    die(first ? "file " + path + " has only " + counted(count, "line") : "-L takes line numbers");
  return {first, std::min(count, ends[1].empty() ? count : ends[1][0] == '+' ? first + number - 1 : number)};
}

} // namespace

int runDiff(Git &git, Arguments arguments) {
  const Options options(arguments, "cached|staged exit-code quiet " VSHVM_DIFF_OPTIONS);
  const auto [revisions, paths] = git.select(options);
  Differ differ(git, paths);
  differ.configure(options);
  differ.patch |= !differ.isOn();
  const std::string text = differ.render(chooseDiff(git, differ, revisions, options.has("cached")));
  git.print(options.has("quiet") || options.has("no-patch") ? "" : text);
  return !text.empty() && (options.has("quiet") || options.has("exit-code"));
}

// The sandbox's `patch` finds hunks that have moved, as git does and libgit2 does not.
int runApply(Git &git, Arguments arguments) {
  const Options options(arguments,
                        "check cached index reverse|R p= stat numstat verbose|v whitespace= ignore-whitespace");
  std::string text = options.all().empty() ? git.context.readAll() : "";
  for (const std::string &file : options.all())
    text += file == "-" ? git.context.readAll() : git.context.readFile(git.absolute(file));
  const bool touchesIndex = options.has("cached") || options.has("index");
  if (options.has("stat") || options.has("numstat")) {
    Differ differ(git);
    differ.configure(options);
    return git.print(differ.render(make(git_diff_from_buffer, text.data(), text.size()))), 0;
  }
  if (touchesIndex || text.find("\nGIT binary patch\n") != std::string::npos) {
    if (options.has("reverse") || options.has("p"))
      die("-R and -p work only on text files, and without --cached or --index");
    const git_apply_options settings = {.version = GIT_APPLY_OPTIONS_VERSION,
                                        .flags = options.has("check") ? unsigned{GIT_APPLY_CHECK} : 0U};
    const git_apply_location_t place = options.has("cached") ? GIT_APPLY_LOCATION_INDEX
                                       : touchesIndex        ? GIT_APPLY_LOCATION_BOTH
                                                             : GIT_APPLY_LOCATION_WORKDIR;
    if (git_apply(git.repo(), make(git_diff_from_buffer, text.data(), text.size()), place, &settings) < 0)
      fail(git_error_last() ? git_error_last()->message : "patch does not apply");
    return 0;
  }
  Words patch = {"/bin/patch", "--force", "--fuzz=0", "--no-backup-if-mismatch",
                 "-p" + options.value("p").value_or("1")};
  for (const std::string name : {"reverse", "ignore-whitespace"})
    if (options.has(name))
      patch.push_back("--" + name);
  const std::string directory = text.find("diff --git ") != std::string::npos && git.repoIfAny() ? git.root() : git.cwd;
  for (const bool isTrial : {true, false}) {
    isTrial ? void(patch.emplace_back("--dry-run")) : patch.pop_back();
    if (const Captured result = isTrial || !options.has("check") ? git.run(patch, text, directory) : Captured{};
        result.status != 0)
      explainRejection(result);
  }
  return 0;
}

int runBlame(Git &git, Arguments arguments) {
  const Options options(arguments, "L= s l show-email|e w date=");
  const Words words = options.all();
  if (words.empty() || words.size() > 2)
    throw plugin::Exit{kUsageStatus, "usage: git blame [<options>] [<rev>] [--] <file>"};
  const std::string revision = words.size() == 2 ? words[0] : "HEAD", path = git.fromRoot(words.back());
  const Owned blob = git.find(revision + ':' + path);
  if (!blob || git_object_type(blob) != GIT_OBJECT_BLOB)
    die("no such path '" + path + "' in " + revision);
  const std::string text =
      words.size() == 2 ? std::string(contentOf(blob.as<git_blob>())) : git.context.readFile(git.root() + path);
  const Words lines = split(text, '\n');
  const std::vector<size_t> numbers = linesIn(blob.as<git_blob>(), text, lines.size());
  git_blame_options settings = {.version = GIT_BLAME_OPTIONS_VERSION,
                                .flags = options.has("w") ? unsigned{GIT_BLAME_IGNORE_WHITESPACE} : 0U};
  settings.newest_commit = *git_commit_id(git.commit(revision));
  const Owned blame = make(git_blame_file, git.repo(), path, &settings);
  const Owned nobody = make(git_signature_now, "Not Committed Yet", "not.committed.yet");
  const auto hunkAt = [&](size_t line) {
    return numbers[line - 1] ? git_blame_get_hunk_byline(blame, numbers[line - 1]) : nullptr;
  };
  const auto personAt = [&](size_t line) {
    return hunkAt(line) && hunkAt(line)->final_signature ? hunkAt(line)->final_signature : nobody;
  };
  const auto nameAt = [&](size_t line) {
    return options.has("show-email") ? '<' + std::string(personAt(line)->email) + '>' : personAt(line)->name;
  };
  const auto pathAt = [&](size_t line) {
    return hunkAt(line) && hunkAt(line)->orig_path ? hunkAt(line)->orig_path : path;
  };
  const auto [first, last] = lineRange(options, lines.size(), path);
  size_t nameWidth = 0, pathWidth = 0;
  bool showsPaths = false;
  for (size_t line = first; line <= last; ++line) {
    nameWidth =
        std::max<size_t>(nameWidth, std::ranges::count_if(nameAt(line), [](char c) { return (c & 0xC0) != 0x80; }));
    pathWidth = std::max(pathWidth, pathAt(line).size());
    showsPaths |= pathAt(line) != path;
  }
  for (size_t line = first; line <= last; ++line) {
    const git_blame_hunk *hunk = hunkAt(line);
    const std::string id =
        hunk ? (hunk->boundary ? "^" : "") + hexOf(&hunk->final_commit_id) : std::string(GIT_OID_HEXSZ, '0');
    git.print(id.substr(0, options.has("l") ? GIT_OID_HEXSZ : 8), ' ',
              showsPaths ? padded(pathAt(line), pathWidth + 1) : "");
    if (!options.has("s"))
      git.print('(', padded(nameAt(line), nameWidth + 1),
                formatDate(git, personAt(line)->when, options.value("date").value_or("iso")), ' ');
    git.print(padded(std::to_string(line), std::to_string(last).size(), true), ") ", lines[line - 1], '\n');
  }
  return 0;
}

// The sandbox's `grep`, on the files that are tracked.
int runGrep(Git &git, Arguments arguments) {
  Options options(
      arguments,
      "e= A|after-context= B|before-context= C|context|#= m|max-count= n|line-number i|ignore-case w|word-regexp "
      "v|invert-match l|files-with-matches|name-only L|files-without-match c|count h H I a|text o|only-matching "
      "q|quiet "
      "E|extended-regexp F|fixed-strings P|perl-regexp G|basic-regexp no-color");
  Words grep = {"/bin/grep", "-Hs"};
  if (!options.has("e") && options.operands.empty())
    die("no pattern given");
  if (!options.has("e")) {
    options.given.emplace_back("e", options.operands[0]);
    options.operands.erase(options.operands.begin());
  }
  for (const auto &[name, value] : options.given) {
    if (name.size() == 1)
      grep.push_back('-' + name);
    if (name.find_first_of("eABCm") == 0)
      grep.push_back(value);
  }
  grep.emplace_back("--");
  const auto [revisions, paths] = git.select(options);
  if (!revisions.empty())
    die("this git can search only the working tree");
  const size_t fixedWords = grep.size();
  for (const std::string &path : git.tracked(paths.empty() ? git.pathspecs({"."}) : paths))
    if (const git_index_entry *entry = git_index_get_bypath(git.index(), path.c_str(), 0);
        !entry || entry->mode >> 12 == 010)
      grep.push_back(path == "-" ? "./-" : git.shown(path));
  const Captured result = grep.size() > fixedWords ? git.run(grep) : Captured{1};
  for (const std::string &line : split(result.out, '\n'))
    git.print(options.has("c") && line.ends_with(":0") ? "" : line + '\n');
  constexpr std::string_view kStart = "grep: ", kBinary = ": binary file matches";
  for (const std::string &line : split(result.err, '\n')) {
    const std::string message = line.substr(std::min(line.find(kStart) + kStart.size(), line.size()));
    message.ends_with(kBinary)
        ? git.print("Binary file ", message.substr(0, message.size() - kBinary.size()), " matches\n")
        : die(message);
  }
  return result.out.empty() && result.err.empty() && result.status != 0;
}

int runRevParse(Git &git, Arguments arguments) {
  const Options options(
      arguments, "verify quiet|q short? abbrev-ref symbolic-full-name show-toplevel show-prefix show-cdup git-dir "
                 "absolute-git-dir is-inside-work-tree is-bare-repository");
  const std::string folder = git.absolute(git.gitFile(""));
  const bool isBare = git_repository_is_bare(git.repo());
  for (const auto &[name, value] : options.given) {
    if (name == "show-toplevel")
      git.print(git.absolute(git.root()), '\n');
    else if (name == "show-prefix" || name == "show-cdup")
      git.print(git.fromRoot(".").empty() ? "" : name == "show-cdup" ? git.shown("") : git.fromRoot(".") + '/', '\n');
    else if (name.ends_with("git-dir"))
      git.print(name == "git-dir" && folder == git.absolute(".git") ? ".git"
                : name == "git-dir" && folder == git.cwd            ? "."
                                                                    : folder,
                '\n');
    else if (name.starts_with("is-"))
      git.print((name == "is-bare-repository" ? isBare : !isBare && !(git.cwd + '/').starts_with(folder + '/'))
                    ? "true\n"
                    : "false\n");
  }
  for (const std::string &name : options.operands) {
    const Owned object = git.find(name);
    if (!object && options.has("verify"))
      throw options.has("quiet") ? plugin::Exit{1} : plugin::Exit{kFatalStatus, "fatal: Needed a single revision"};
    if (!object)
      git.print(name, '\n'),
          die("ambiguous argument '" + name + "': unknown revision or path not in the working tree.");
    git_object *same = nullptr;
    git_reference *reference = nullptr;
    if (options.has("abbrev-ref") || options.has("symbolic-full-name")) {
      git_revparse_ext(&same, &reference, git.repo(), name.c_str());
      if (reference)
        git.print(options.has("abbrev-ref") ? shortName(git_reference_name(reference)) : git_reference_name(reference),
                  '\n');
    } else if (options.value("short") == "") {
      git.print(git.abbreviated(git_object_id(object)), '\n');
    } else {
      git.print(hexOf(git_object_id(object)).substr(0, std::max(options.number("short").value_or(GIT_OID_HEXSZ), 4L)),
                '\n');
    }
  }
  return 0;
}

int runCatFile(Git &git, Arguments arguments) {
  const Options options(arguments, "p t s e");
  if (options.operands.size() != 1 || options.given.size() != 1)
    throw plugin::Exit{kUsageStatus, "usage: git cat-file (-e | -p | -t | -s) <object>"};
  const Owned object = git.find(options.operands[0]);
  if (!object)
    die("Not a valid object name " + options.operands[0]);
  const Owned raw = make(git_odb_read, make(git_repository_odb, git.repo()), git_object_id(object));
  const std::string_view bytes(static_cast<const char *>(git_odb_object_data(raw)), git_odb_object_size(raw));
  if (options.has("t") || options.has("s"))
    git.print(options.has("t") ? git_object_type2string(git_object_type(object)) : std::to_string(bytes.size()), '\n');
  else if (options.has("p") && git_object_type(object) != GIT_OBJECT_TREE)
    git.print(bytes);
  else if (options.has("p"))
    for (size_t place = 0; const git_tree_entry *entry = git_tree_entry_byindex(object.as<git_tree>(), place); ++place)
      git.print(octal(git_tree_entry_filemode(entry)), ' ', git_object_type2string(git_tree_entry_type(entry)), ' ',
                hexOf(git_tree_entry_id(entry)), '\t', quotedPath(git_tree_entry_name(entry)), '\n');
  return 0;
}

int runMergeBase(Git &git, Arguments arguments) {
  const Options options(arguments, "is-ancestor");
  if (options.operands.size() != 2)
    throw plugin::Exit{kUsageStatus, "usage: git merge-base [--is-ancestor] <commit> <commit>"};
  const Commit first = git.commit(options.operands[0]), second = git.commit(options.operands[1]);
  if (options.has("is-ancestor"))
    return !git.contains(git_commit_id(second), git_commit_id(first));
  git_oid base;
  return git_merge_base(&base, git.repo(), git_commit_id(first), git_commit_id(second)) < 0 ||
         (git.print(hexOf(&base), '\n'), false);
}

} // namespace vshvm::git
