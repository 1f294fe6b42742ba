#include "plugins/git/changes.h"

#include "plugins/git/patch_text.h"

#include <algorithm>
#include <array>

namespace vshvm::git {
namespace {

struct FileCounts {
  git_diff_delta delta;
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

std::string chartOf(const std::vector<FileCounts> &files, size_t width, size_t numberWidth) {
  constexpr size_t kPunctuation = 6, kNarrowestBar = 6;
  size_t nameWidth = 0, most = 0, binaryWidth = 0;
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

} // namespace

Differ::Differ(Git &git, Words pathspecs, uint32_t flags)
    : git_(git), pathspecs_(std::move(pathspecs)), array_(pathspecs_) {
  git_diff_options_init(&options_, GIT_DIFF_OPTIONS_VERSION);
  options_.flags = flags | GIT_DIFF_INDENT_HEURISTIC | GIT_DIFF_INCLUDE_TYPECHANGE;
  options_.pathspec = array_;
  options_.notify_cb = onDelta;
  options_.payload = this;
}

// libgit2 takes a file of `add -N` for an empty one that is staged. To git it is new in the working tree.
int Differ::onDelta(const git_diff *, const git_diff_delta *delta, const char *, void *self) {
  const Differ &differ = *static_cast<Differ *>(self);
  if (!differ.usesIndex_ || differ.seesIntents ||
      !isIntent(git_index_get_bypath(differ.git_.index(), delta->new_file.path, 0)))
    return 0;
  if (delta->status != GIT_DELTA_MODIFIED)
    return delta->status == GIT_DELTA_ADDED;
  auto *changed = const_cast<git_diff_delta *>(delta);
  const bool isReversed = differ.options_.flags & GIT_DIFF_REVERSE;
  changed->status = isReversed ? GIT_DELTA_DELETED : GIT_DELTA_ADDED;
  (isReversed ? changed->new_file : changed->old_file) = {.path = delta->old_file.path,
                                                          .flags = GIT_DIFF_FLAG_VALID_ID};
  return 0;
}

void Differ::configure(const Options &options) {
  using Flag = std::pair<const char *, uint32_t>;
  for (const auto &[name, flag] : {Flag{"ignore-all-space", GIT_DIFF_IGNORE_WHITESPACE},
                                   {"ignore-space-change", GIT_DIFF_IGNORE_WHITESPACE_CHANGE},
                                   {"ignore-space-at-eol", GIT_DIFF_IGNORE_WHITESPACE_EOL},
                                   {"ignore-cr-at-eol", GIT_DIFF_IGNORE_WHITESPACE_EOL},
                                   {"ignore-blank-lines", GIT_DIFF_IGNORE_BLANK_LINES},
                                   {"text", GIT_DIFF_FORCE_TEXT},
                                   {"histogram", GIT_DIFF_PATIENCE},
                                   {"R", GIT_DIFF_REVERSE},
                                   {"binary", GIT_DIFF_SHOW_BINARY},
                                   {"patience", GIT_DIFF_PATIENCE},
                                   {"minimal", GIT_DIFF_MINIMAL}})
    options_.flags |= options.has(name) ? flag : 0;
  options_.context_lines = std::clamp<long>(options.number("unified").value_or(3), 0, 1 << 24);
  findsRenames = !options.has("no-renames");
  filter_ = options.value("diff-filter").value_or("");
  base_ = options.has("relative") && !git_.fromRoot(".").empty() ? git_.fromRoot(".") + '/' : "";
  prefixes_[0] = options.value("src-prefix").value_or(options.has("no-prefix") ? "" : "a/");
  prefixes_[1] = options.value("dst-prefix").value_or(options.has("no-prefix") ? "" : "b/");
  endsWithNul_ = options.has("z");
  showsWords_ = options.has("word-diff");
  if (const std::string style = options.value("word-diff").value_or(""); !style.empty() && style != "plain")
    die("this git has only --word-diff=plain");
  idLength_ = options.has("full-index") ? GIT_OID_HEXSZ : idLength_;
  if (const long width = std::strtol(options.value("stat").value_or("").c_str(), nullptr, 10); width > 0)
    lineWidth_ = std::clamp<long>(width, 40, 1 << 16);
  checks = options.has("check");
  names = options.has("name-only");
  statuses = options.has("name-status");
  if (names || statuses || checks || options.has("no-patch"))
    return;
  patch = options.has("patch") || options.has("unified") || options.has("binary");
  raw_ = options.has("raw");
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
  usesIndex_ = true;
  return finish(make(git_diff_tree_to_index, git_.repo(), before, git_.index(), &options_));
}
Diff Differ::unstaged() {
  usesIndex_ = combines_ = true;
  return make(git_diff_index_to_workdir, git_.repo(), git_.index(), &options_);
}
Diff Differ::sinceTree(git_tree *before) {
  usesIndex_ = true;
  if (!git_index_has_conflicts(git_.index()))
    return finish(make(git_diff_tree_to_workdir_with_index, git_.repo(), before, &options_));
  // A file in conflict counts like any other, with one of its sides standing for it in the index.
  const Owned flat = make(git_index_new);
  for (size_t place = 0; const git_index_entry *entry = git_index_get_byindex(git_.index(), place); ++place) {
    const git_index_entry side = {.mode = entry->mode, .id = entry->id, .path = entry->path};
    check(git_index_add(flat, git_index_entry_stage(entry) ? &side : entry));
  }
  Diff diff = make(git_diff_tree_to_index, git_.repo(), before, flat, &options_);
  check(git_diff_merge(diff, make(git_diff_index_to_workdir, git_.repo(), flat, &options_)));
  return finish(std::move(diff));
}

// libgit2 leaves out that of a working file when the diff is reversed.
std::string Differ::idFor(const git_diff_file &file) const {
  git_oid id = file.id;
  if (file.mode && git_oid_is_zero(&id))
    git_repository_hashfile(&id, git_.repo(), (base_ + file.path).c_str(), GIT_OBJECT_BLOB, nullptr);
  return git_.abbreviated(&id, idLength_);
}

std::string Differ::lineFor(const git_diff_delta &delta) const {
  const char gap = endsWithNul_ ? '\0' : '\t';
  const auto name = [&](const git_diff_file &file) { return endsWithNul_ ? file.path : quotedPath(file.path); };
  std::string text;
  if (raw_)
    text = ':' + octal(delta.old_file.mode) + ' ' + octal(delta.new_file.mode) + ' ' +
           git_.abbreviated(&delta.old_file.id) + ' ' + git_.abbreviated(&delta.new_file.id) + ' ';
  if (!names)
    text += letterOf(delta) +
            (delta.status == GIT_DELTA_RENAMED
                 ? std::to_string(1000 + delta.similarity).substr(1) + gap + name(delta.old_file)
                 : "") +
            gap;
  return text + name(delta.new_file) + (endsWithNul_ ? '\0' : '\n');
}

std::string Differ::patchFor(git_patch *made, const git_diff_delta &delta) const {
  const git_diff_file &before = delta.old_file, &after = delta.new_file;
  const bool isReversed = options_.flags & GIT_DIFF_REVERSE, isBinary = delta.flags & GIT_DIFF_FLAG_BINARY;
  const std::string from = quotedPath(prefixes_[isReversed] + before.path),
                    to = quotedPath(prefixes_[!isReversed] + after.path);
  std::string whole = textFrom(git_patch_to_buf, made);
  for (size_t end = 0;
       (end = whole.find("\n@@ ", end)) != std::string::npos;) { // A title may have been cut after a space.
    const size_t kept = whole.find_last_not_of(" \t", (end = whole.find('\n', end + 1)) - 1) + 1;
    whole.erase(kept, end - kept);
    end = kept;
  }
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
  const bool differs = idFor(before) != idFor(after);
  const size_t hunks = whole.find("\n@@ ");
  if (checks)
    return hunks == std::string::npos ? "" : whitespaceErrors(whole.substr(hunks + 1), after.path);
  if (text.empty() && hunks == std::string::npos && !(isBinary && differs))
    return "";
  if (differs)
    text += "index " + idFor(before) + ".." + idFor(after) +
            (before.mode == after.mode ? ' ' + octal(after.mode) : "") + '\n';
  const auto label = [&](const git_diff_file &file, const std::string &name) {
    return !file.mode ? "/dev/null" : isBinary || name.find(' ') == std::string::npos ? name : name + '\t';
  };
  if (isBinary && differs)
    text += "Binary files " + label(before, from) + " and " + label(after, to) + " differ\n";
  else if (hunks != std::string::npos)
    text += "--- " + label(before, from) + "\n+++ " + label(after, to) + '\n' +
            (showsWords_ ? inWords(whole.substr(hunks + 1)) : whole.substr(hunks + 1));
  return "diff --git " + from + ' ' + to + '\n' + text;
}

std::string Differ::renderCombined(const std::string &path, std::span<const git_oid> parents, const git_oid &id) const {
  const auto contentAt = [&](const git_oid &each) {
    const Owned blob = attempt(git_blob_lookup, git_.repo(), &each);
    return std::string(blob ? contentOf(blob) : "");
  };
  const std::string result = git_oid_is_zero(&id) ? git_.context.readFile(git_.root() + path) : contentAt(id);
  std::string text = "diff --cc " + quotedPath(path) + "\nindex ";
  Words contents;
  for (const git_oid &parent : parents) {
    text += (contents.empty() ? "" : ",") + git_.abbreviated(&parent, idLength_);
    contents.push_back(contentAt(parent));
  }
  text += ".." + git_.abbreviated(&id, idLength_) + '\n';
  if (result.find('\0') != std::string::npos)
    return text + "Binary files differ\n";
  const std::string hunks = combinedHunks(contents, result);
  return hunks.empty() && !git_oid_is_zero(&id) ? ""
                                                : text + "--- " + quotedPath(prefixes_[0] + path) + "\n+++ " +
                                                      quotedPath(prefixes_[1] + path) + '\n' + hunks;
}

bool Differ::keeps(const git_diff_delta &delta) const {
  const bool filterExcludes = lowered(filter_) == filter_;
  return (lowered(filter_).find(lowered({letterOf(delta)})) != std::string::npos) != filterExcludes &&
         std::string_view(delta.new_file.path).starts_with(base_);
}

std::string Differ::render(git_diff *diff, size_t indent) const {
  return render(
      deltasOf(diff), [&](size_t place) { return make(git_patch_from_diff, diff, place); }, indent);
}

std::string Differ::renderPair(const std::string &oldName, std::string_view before, const std::string &newName,
                               std::string_view after) {
  Owned made = make(git_patch_from_buffers, before.data(), before.size(), oldName, after.data(), after.size(), newName,
                    &options_);
  git_diff_delta delta = *git_patch_get_delta(made);
  delta.status = GIT_DELTA_MODIFIED;
  for (git_diff_file *file : {&delta.old_file, &delta.new_file}) {
    const bool isAbsent = file->path == std::string_view("/dev/null");
    *file = isAbsent ? git_diff_file{.path = (file == &delta.old_file ? delta.new_file : delta.old_file).path} : *file;
    file->path += *file->path == '/';
  }
  return before == after ? ""
                         : render(
                               {&delta}, [&](size_t) { return std::move(made); }, 0);
}

std::string Differ::render(const Deltas &deltas, const std::function<Owned<git_patch>(size_t)> &patchAt,
                           size_t indent) const {
  std::string lists, summaries, conflicts, patches;
  std::vector<FileCounts> files;
  Owned<git_patch> lastPatch; // That of two texts owns their names.
  const auto shortened = [&](git_diff_delta delta) {
    for (git_diff_file *file : {&delta.old_file, &delta.new_file})
      file->path += std::string_view(file->path).starts_with(base_) ? base_.size() : 0;
    return delta;
  };
  for (size_t place = 0; place < deltas.size(); ++place) {
    if (!keeps(*deltas[place]))
      continue;
    lists += names || statuses || raw_ ? lineFor(shortened(*deltas[place])) : "";
    if (names || statuses)
      continue;
    if (const char *path = deltas[place]->new_file.path; deltas[place]->status == GIT_DELTA_CONFLICTED) {
      const git_index_entry *ours = git_index_get_bypath(git_.index(), path, 2),
                            *theirs = git_index_get_bypath(git_.index(), path, 3);
      const bool combines = combines_ && ours && theirs && git_.context.exists(git_.root() + path);
      (combines ? conflicts : patches) += !patch     ? ""
                                          : combines ? renderCombined(path, std::array{ours->id, theirs->id}, {})
                                                     : "* Unmerged path " + quotedPath(path) + '\n';
      continue;
    }
    git_patch *made = lastPatch = patchAt(place);
    if (!made)
      continue;
    const git_diff_delta shown = shortened(*deltas[place]), *delta = &shown;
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
               nameOf(*delta) + (endsWithNul_ ? '\0' : '\n');
    summaries += summary ? summaryOf(*delta) : "";
    patches += patch || checks ? patchFor(made, *delta) : "";
  }
  if (!files.empty())
    lists += (stat ? chartOf(files, lineWidth_ - std::min(indent, lineWidth_ / 2), narrowestCount) : "") +
             (stat || totals ? totalsOf(files) : "") + summaries;
  return conflicts + lists + (lists.empty() || patches.empty() ? "" : "\n") + patches;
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
