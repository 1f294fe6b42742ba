// blame and grep.
#include "plugins/git/commands.h"
#include "plugins/git/patch_text.h"
#include "plugins/git/pretty.h"

#include <algorithm>
#include <set>

namespace vshvm::git {
namespace {

// For each line of the text, its number in the blob, or 0 if it is new.
std::vector<size_t> linesIn(git_blob *blob, const std::string &text, size_t count) {
  std::vector<size_t> numbers;
  size_t old = 1;
  for (const git_diff_hunk &hunk : hunksBetween(contentOf(blob), text)) {
    while (numbers.size() + (hunk.new_lines > 0) < static_cast<size_t>(hunk.new_start))
      numbers.push_back(old++);
    numbers.resize(numbers.size() + hunk.new_lines);
    old += hunk.old_lines;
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

std::string porcelainOf(Git &git, const git_blame_hunk *hunk, const git_signature *nobody, const std::string &path) {
  const Commit commit = hunk ? git.commit(&hunk->final_commit_id) : Commit(),
               parent = hunk ? parentOf(commit) : git.head();
  std::string text;
  for (const std::string role : {"author", "committer"}) {
    const git_signature *person = !hunk              ? nobody
                                  : role == "author" ? git_commit_author(commit)
                                                     : git_commit_committer(commit);
    const Words time = split(formatDate(git, person->when, "raw"), ' ');
    for (const std::string &line : {' ' + std::string(person->name), "-mail <" + std::string(person->email) + '>',
                                    "-time " + time[0], "-tz " + time[1]})
      text.append(role).append(line) += '\n';
  }
  return text + "summary " + (hunk ? subjectOf(commit) : "Version of " + path + " from " + path) + '\n' +
         (hunk && hunk->boundary ? "boundary\n" : "") +
         (parent && git.find(idOf(parent) + ':' + path) ? "previous " + idOf(parent) + ' ' + path + '\n' : "") +
         "filename " + path + '\n';
}

// What the sandbox's grep says of the files, or else of each blob in turn.
Captured search(Git &git, const Options &options, Words grep) {
  const auto [revisions, given] = git.select(options);
  const Words paths = given.empty() ? git.pathspecs({"."}) : given;
  const bool isFromRoot = options.has("full-name");
  const auto nameOf = [&](const std::string &path) { return isFromRoot ? path : git.shown(path); };
  Captured all{1};
  if (revisions.empty() && !options.has("cached")) {
    Words files = git.tracked(paths);
    const Diff others = options.has("untracked") ? Differ(git, paths, kEveryUntracked).unstaged() : Diff();
    for (const git_diff_delta *delta : others ? deltasOf(others) : std::vector<const git_diff_delta *>())
      if (delta->status == GIT_DELTA_UNTRACKED)
        files.emplace_back(delta->new_file.path);
    std::ranges::sort(files);
    grep.emplace_back("--");
    for (const std::string &path : files)
      if (const git_index_entry *entry = git_index_get_bypath(git.index(), path.c_str(), 0);
          !entry || entry->mode >> 12 == 010)
        grep.push_back(nameOf(path) == "-" ? "./-" : nameOf(path));
    return grep.back() == "--" ? all : git.run(grep, "", isFromRoot ? git.root() : "");
  }
  const bool hasContext = options.has("A") || options.has("B") || options.has("C");
  grep.emplace_back();
  for (const std::string &revision : revisions.empty() ? Words{""} : revisions) {
    Differ differ(git, paths);
    const Diff blobs = revision.empty() ? differ.staged(nullptr) : differ.between(nullptr, git.tree(revision));
    for (const git_diff_delta *delta : deltasOf(blobs)) {
      if (delta->new_file.mode >> 12 != 010)
        continue;
      grep.back() = "--label=" + revision + (revision.empty() ? "" : ":") + nameOf(delta->new_file.path);
      const Captured one = git.run(grep, contentOf(make(git_blob_lookup, git.repo(), &delta->new_file.id)));
      all.out += (hasContext && !all.out.empty() && !one.out.empty() ? "--\n" : "") + one.out;
      all.err += one.err;
      all.status = std::min(all.status, one.status);
    }
  }
  return all;
}

} // namespace

int runBlame(Git &git, Arguments arguments) {
  const Options options(arguments, "L= s l t show-email|e show-name|f root w date= porcelain|p line-porcelain");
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
  if (options.has("porcelain") || options.has("line-porcelain")) {
    std::set<std::string> described;
    for (size_t line = first, groupEnd = first; line <= last; ++line) {
      const git_blame_hunk *hunk = hunkAt(line);
      const std::string id = hunk ? hexOf(&hunk->final_commit_id) : std::string(GIT_OID_HEXSZ, '0');
      const bool startsGroup = line == groupEnd;
      while (startsGroup && groupEnd <= last && hunkAt(groupEnd) == hunk)
        ++groupEnd;
      git.print(id, ' ',
                std::to_string(hunk ? hunk->orig_start_line_number + numbers[line - 1] - hunk->final_start_line_number
                                    : line),
                ' ', std::to_string(line), startsGroup ? ' ' + std::to_string(groupEnd - line) : "", '\n',
                described.insert(id).second || options.has("line-porcelain")
                    ? porcelainOf(git, hunk, nobody, pathAt(line))
                    : "",
                '\t', lines[line - 1], '\n');
    }
    return 0;
  }
  size_t nameWidth = 0, pathWidth = 0;
  bool showsPaths = options.has("show-name");
  for (size_t line = first; line <= last; ++line) {
    nameWidth =
        std::max<size_t>(nameWidth, std::ranges::count_if(nameAt(line), [](char c) { return (c & 0xC0) != 0x80; }));
    pathWidth = std::max(pathWidth, pathAt(line).size());
    showsPaths |= pathAt(line) != path;
  }
  for (size_t line = first; line <= last; ++line) {
    const git_blame_hunk *hunk = hunkAt(line);
    const std::string id = hunk ? (hunk->boundary && !options.has("root") ? "^" : "") + hexOf(&hunk->final_commit_id)
                                : std::string(GIT_OID_HEXSZ, '0');
    git.print(id.substr(0, options.has("l") ? GIT_OID_HEXSZ : 8), ' ',
              showsPaths ? padded(pathAt(line), pathWidth + 1) : "");
    if (!options.has("s"))
      git.print('(', padded(nameAt(line), nameWidth + 1),
                formatDate(git, personAt(line)->when, options.value("date").value_or(options.has("t") ? "raw" : "iso")),
                ' ');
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
      "E|extended-regexp F|fixed-strings P|perl-regexp G|basic-regexp no-color color? cached untracked full-name "
      "recursive|r");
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
    if (name.size() == 1 && name.find_first_of("eABCm") == 0)
      grep.push_back(value);
  }
  const Captured result = search(git, options, std::move(grep));
  for (const std::string &line : split(result.out, '\n'))
    git.print(options.has("c") && line.ends_with(":0") ? "" : line + '\n');
  constexpr std::string_view kStart = "grep: ", kBinary = ": binary file matches";
  for (const std::string &line : split(result.err, '\n')) {
    const std::string message = line.substr(std::min(line.find(kStart) + kStart.size(), line.size()));
    message.ends_with(kBinary)
        ? git.print("Binary file ", message.substr(0, message.size() - kBinary.size()), " matches\n")
        : die("command line, '" + *options.value("e") + "': " + message);
  }
  return result.status != 0 && result.err.empty() && (result.out.empty() || options.has("c"));
}

} // namespace vshvm::git
