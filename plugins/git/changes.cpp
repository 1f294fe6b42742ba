#include "plugins/git/changes.h"

#include <algorithm>

namespace vshvm::git {
namespace {

constexpr size_t kLineWidth = 80;

struct FileCounts {
  const git_diff_delta &delta;
  size_t added, removed; // For a binary file, its sizes after and before.
  bool isBinary;
};

// Two files are as alike as the share of the larger that is in pieces that both have. A piece is a line, or 64 bytes.
struct Fingerprint {
  explicit Fingerprint(std::string_view bytes) : size(bytes.size()) {
    while (!bytes.empty()) {
      const std::string_view start = bytes.substr(0, 64),
                             piece = start.substr(0, std::min(start.find('\n'), start.size()) + 1);
      bytesIn[std::hash<std::string_view>()(piece)] += piece.size();
      bytes.remove_prefix(piece.size());
    }
  }

  size_t size;
  std::map<size_t, size_t> bytesIn;
};

int scoreLikeness(int *score, void *first, void *second, void *) {
  const Fingerprint &left = *static_cast<Fingerprint *>(first), &right = *static_cast<Fingerprint *>(second);
  size_t shared = 0;
  for (const auto &[piece, bytes] : left.bytesIn)
    if (const auto found = right.bytesIn.find(piece); found != right.bytesIn.end())
      shared += std::min(bytes, found->second);
  *score = static_cast<int>(shared * 100 / std::max<size_t>({left.size, right.size, 1}));
  return Heap::context()->hasEnded() ? GIT_EUSER : 0;
}

// As "dir/{old => new}/file".
std::string nameOf(const git_diff_delta &delta) {
  const std::string from = delta.old_file.path, to = delta.new_file.path;
  if (from == to || quotedPath(from) != from || quotedPath(to) != to)
    return from == to ? quotedPath(to) : quotedPath(from) + " => " + quotedPath(to);
  size_t start = 0, end = 0;
  const size_t shorter = std::min(from.size(), to.size());
  for (size_t index = 0; index < shorter && from[index] == to[index]; ++index)
    start = from[index] == '/' ? index + 1 : start;
  for (size_t size = 1; size + start <= shorter + (start > 0) && from[from.size() - size] == to[to.size() - size];
       ++size)
    end = from[from.size() - size] == '/' ? size : end;
  const auto middle = [&](const std::string &path) {
    return path.substr(start, std::max(path.size(), start + end) - start - end);
  };
  return start + end == 0
             ? from + " => " + to
             : from.substr(0, start) + '{' + middle(from) + " => " + middle(to) + '}' + from.substr(from.size() - end);
}

std::string totalsOf(const std::vector<FileCounts> &files) {
  size_t added = 0, removed = 0;
  for (const FileCounts &file : files) {
    added += file.isBinary ? 0 : file.added;
    removed += file.isBinary ? 0 : file.removed;
  }
  return ' ' + counted(files.size(), "file") + " changed" +
         (added || !removed ? ", " + counted(added, "insertion") + "(+)" : "") +
         (removed || !added ? ", " + counted(removed, "deletion") + "(-)" : "") + '\n';
}

std::string chartOf(const std::vector<FileCounts> &files, size_t width) {
  constexpr size_t kPunctuation = 6, kNarrowestBar = 6;
  size_t nameWidth = 0, most = 0, numberWidth = 0, binaryWidth = 0;
  for (const FileCounts &file : files) {
    nameWidth = std::max(nameWidth, nameOf(file.delta).size());
    most = std::max(most, file.isBinary ? 0 : file.added + file.removed);
    numberWidth = std::max(numberWidth, file.isBinary ? 3 : std::to_string(most).size());
    binaryWidth = std::max(
        binaryWidth, file.isBinary ? 10 + std::to_string(file.added).size() + std::to_string(file.removed).size() : 0);
  }
  size_t barWidth = std::max(most, binaryWidth);
  if (const size_t room = width - numberWidth - kPunctuation; nameWidth + barWidth > room) {
    barWidth = std::min(barWidth, std::max(width * 3 / 8, numberWidth + kPunctuation + kNarrowestBar) - numberWidth -
                                      kPunctuation);
    nameWidth > room - barWidth ? nameWidth = room - barWidth : barWidth = room - nameWidth;
  }
  const auto scaled = [&](size_t count) {
    return !count || most <= barWidth ? count : 1 + count * (barWidth - 1) / most;
  };
  std::string text;
  for (const FileCounts &file : files) {
    std::string name = nameOf(file.delta);
    if (name.size() > nameWidth) {
      name.erase(0, name.size() - nameWidth + 3);
      name = "..." + name.substr(name.find('/') == std::string::npos ? 0 : name.find('/'));
    }
    text += ' ' + padded(name, nameWidth) + " | " +
            padded(file.isBinary ? "Bin" : std::to_string(file.added + file.removed), numberWidth, true);
    const size_t total = std::max<size_t>(scaled(file.added + file.removed), file.added && file.removed ? 2 : 0);
    const size_t pluses = file.added < file.removed ? scaled(file.added) : total - scaled(file.removed);
    if (total && file.isBinary)
      text += ' ' + std::to_string(file.removed) + " -> " + std::to_string(file.added) + " bytes";
    else if (total)
      text += ' ' + std::string(pluses, '+') + std::string(total - pluses, '-');
    text += '\n';
  }
  return text;
}

std::string summaryOf(const git_diff_delta &delta) {
  const bool isRename = delta.status == GIT_DELTA_RENAMED;
  if (!delta.old_file.mode || !delta.new_file.mode)
    return (delta.new_file.mode ? " create mode " : " delete mode ") +
           octal(delta.old_file.mode | delta.new_file.mode) + ' ' + nameOf(delta) + '\n';
  return (isRename ? " rename " + nameOf(delta) + " (" + std::to_string(delta.similarity) + "%)\n" : "") +
         (delta.old_file.mode == delta.new_file.mode
              ? ""
              : " mode change " + octal(delta.old_file.mode) + " => " + octal(delta.new_file.mode) +
                    (isRename ? "" : ' ' + nameOf(delta)) + '\n');
}

char letterOf(const git_diff_delta &delta) {
  return delta.status == GIT_DELTA_CONFLICTED ? 'U' : git_diff_status_char(delta.status);
}

std::string statusOf(const git_diff_delta &delta) {
  const std::string score = std::to_string(1000 + delta.similarity).substr(1);
  return letterOf(delta) + (delta.status == GIT_DELTA_RENAMED ? score + '\t' + quotedPath(delta.old_file.path) : "") +
         '\t';
}

} // namespace

Differ::Differ(Git &git, Words pathspecs, uint32_t flags)
    : git_(git), pathspecs_(std::move(pathspecs)), array_(pathspecs_) {
  git_diff_options_init(&options_, GIT_DIFF_OPTIONS_VERSION);
  options_.flags = flags | GIT_DIFF_INDENT_HEURISTIC | GIT_DIFF_INCLUDE_TYPECHANGE;
  options_.pathspec = array_;
}

void Differ::configure(const Options &options) {
  using Flag = std::pair<const char *, uint32_t>;
  for (const auto &[name, flag] : {Flag{"ignore-all-space", GIT_DIFF_IGNORE_WHITESPACE},
                                   {"ignore-space-change", GIT_DIFF_IGNORE_WHITESPACE_CHANGE},
                                   {"ignore-space-at-eol", GIT_DIFF_IGNORE_WHITESPACE_EOL},
                                   {"R", GIT_DIFF_REVERSE},
                                   {"binary", GIT_DIFF_SHOW_BINARY},
                                   {"patience", GIT_DIFF_PATIENCE},
                                   {"minimal", GIT_DIFF_MINIMAL}})
    options_.flags |= options.has(name) ? flag : 0;
  options_.context_lines = std::clamp<long>(options.number("unified").value_or(3), 0, 1 << 24);
  findsRenames = !options.has("no-renames");
  filter_ = options.value("diff-filter").value_or("");
  names = options.has("name-only");
  statuses = options.has("name-status");
  if (names || statuses || options.has("no-patch"))
    return;
  patch = options.has("patch") || options.has("unified") || options.has("binary");
  stat = options.has("stat");
  numbers = options.has("numstat");
  totals = options.has("shortstat");
  summary = options.has("summary");
}

Diff Differ::finish(Diff diff) const {
  git_diff_similarity_metric metric = {
      [](void **made, const git_diff_file *, const char *path, void *) {
        return *made = new Fingerprint(Heap::context()->readFile(path)), 0;
      },
      [](void **made, const git_diff_file *, const char *bytes, size_t size, void *) {
        return *made = new Fingerprint({bytes, size}), 0;
      },
      [](void *fingerprint, void *) { delete static_cast<Fingerprint *>(fingerprint); }, scoreLikeness, nullptr};
  const git_diff_find_options options = {
      .version = GIT_DIFF_FIND_OPTIONS_VERSION, .flags = GIT_DIFF_FIND_RENAMES, .metric = &metric};
  if (findsRenames)
    check(git_diff_find_similar(diff, &options));
  return diff;
}

Diff Differ::between(git_tree *before, git_tree *after) {
  return finish(make(git_diff_tree_to_tree, git_.repo(), before, after, &options_));
}
Diff Differ::staged(git_tree *before) {
  return finish(make(git_diff_tree_to_index, git_.repo(), before, git_.index(), &options_));
}
Diff Differ::unstaged() { return make(git_diff_index_to_workdir, git_.repo(), git_.index(), &options_); }
Diff Differ::sinceTree(git_tree *before) {
  return finish(make(git_diff_tree_to_workdir_with_index, git_.repo(), before, &options_));
}

std::string Differ::patchFor(git_patch *made, const git_diff_delta &delta) const {
  const git_diff_file &before = delta.old_file, &after = delta.new_file;
  const bool isReversed = options_.flags & GIT_DIFF_REVERSE, isBinary = delta.flags & GIT_DIFF_FLAG_BINARY;
  const std::string from = quotedPath((isReversed ? "b/" : "a/") + std::string(before.path)),
                    to = quotedPath((isReversed ? "a/" : "b/") + std::string(after.path));
  if (delta.status == GIT_DELTA_CONFLICTED)
    return "* Unmerged path " + quotedPath(after.path) + '\n';
  const std::string whole = textFrom(git_patch_to_buf, made);
  if (isBinary && options_.flags & GIT_DIFF_SHOW_BINARY)
    return whole;
  std::string text;
  if (!before.mode || !after.mode)
    text += (after.mode ? "new file mode " : "deleted file mode ") + octal(before.mode | after.mode) + '\n';
  else if (before.mode != after.mode)
    text += "old mode " + octal(before.mode) + "\nnew mode " + octal(after.mode) + '\n';
  if (delta.status == GIT_DELTA_RENAMED)
    text += "similarity index " + std::to_string(delta.similarity) + "%\nrename from " + quotedPath(before.path) +
            "\nrename to " + quotedPath(after.path) + '\n';
  const bool differs = !git_oid_equal(&before.id, &after.id);
  const size_t hunks = whole.find("\n@@ ");
  if (text.empty() && hunks == std::string::npos && !(isBinary && differs))
    return "";
  if (differs)
    text += "index " + git_.abbreviated(&before.id) + ".." + git_.abbreviated(&after.id) +
            (before.mode == after.mode ? ' ' + octal(after.mode) : "") + '\n';
  const auto label = [&](const git_diff_file &file, const std::string &name) {
    return !file.mode ? "/dev/null" : isBinary || name.find(' ') == std::string::npos ? name : name + '\t';
  };
  if (isBinary && differs)
    text += "Binary files " + label(before, from) + " and " + label(after, to) + " differ\n";
  else if (hunks != std::string::npos)
    text += "--- " + label(before, from) + "\n+++ " + label(after, to) + whole.substr(hunks);
  return "diff --git " + from + ' ' + to + '\n' + text;
}

std::string Differ::render(git_diff *diff, size_t indent) const {
  std::string lists, summaries, patches;
  std::vector<FileCounts> files;
  const bool filterExcludes = lowered(filter_) == filter_;
  for (size_t place = 0; const git_diff_delta *delta = git_diff_get_delta(diff, place); ++place) {
    if ((lowered(filter_).find(lowered({letterOf(*delta)})) != std::string::npos) == filterExcludes)
      continue;
    if (names || statuses) {
      lists += (statuses ? statusOf(*delta) : "") + quotedPath(delta->new_file.path) + '\n';
      continue;
    }
    const Owned made = make(git_patch_from_diff, diff, place);
    if (!made)
      continue;
    const bool isBinary = delta->flags & GIT_DIFF_FLAG_BINARY,
               isSame = git_oid_equal(&delta->old_file.id, &delta->new_file.id);
    FileCounts file{*delta, isSame ? 0 : delta->new_file.size, isSame ? 0 : delta->old_file.size, isBinary};
    if (!isBinary)
      check(git_patch_line_stats(nullptr, &file.added, &file.removed, made));
    if (!file.added && !file.removed && delta->status == GIT_DELTA_MODIFIED &&
        delta->old_file.mode == delta->new_file.mode)
      continue;
    files.push_back(file);
    if (numbers)
      lists += (isBinary ? "-\t-" : std::to_string(file.added) + '\t' + std::to_string(file.removed)) + '\t' +
               nameOf(*delta) + '\n';
    summaries += summary ? summaryOf(*delta) : "";
    patches += patch ? patchFor(made, *delta) : "";
  }
  if (!files.empty())
    lists += (stat ? chartOf(files, kLineWidth - std::min(indent, kLineWidth / 2)) : "") +
             (stat || totals ? totalsOf(files) : "") + summaries;
  return lists + (lists.empty() || patches.empty() ? "" : "\n") + patches;
}

std::string octal(unsigned mode) {
  char text[12];
  return {text, static_cast<size_t>(std::snprintf(text, sizeof text, "%06o", mode))};
}

std::vector<const git_diff_delta *> deltasOf(git_diff *diff) {
  std::vector<const git_diff_delta *> deltas;
  while (const git_diff_delta *delta = git_diff_get_delta(diff, deltas.size()))
    deltas.push_back(delta);
  return deltas;
}

std::string describeChanges(Git &git, git_tree *before, git_tree *after, bool listsFiles) {
  Differ differ(git);
  differ.stat = listsFiles;
  differ.totals = differ.summary = true;
  return differ.render(differ.between(before, after));
}

} // namespace vshvm::git
