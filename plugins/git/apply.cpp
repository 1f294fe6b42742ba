// apply. The sandbox's `patch` does most of it, since that finds hunks that have moved, as git does and libgit2 does
// not.
#include "plugins/git/commands.h"

#include <cstring>

namespace vshvm::git {
namespace {

[[noreturn]] void refuse(const std::string &why) { throw plugin::Exit{kFatalStatus, "error: " + why}; }

std::string readPatches(Git &git, const Words &files) {
  std::string text;
  for (const std::string &file : files.empty() ? Words{"-"} : files) {
    try {
      text += file == "-" ? git.context.readAll() : git.context.readFile(git.absolute(file));
    } catch (const plugin::FileFailure &failure) {
      refuse("can't open patch '" + file + "': " + std::strerror(failure.code));
    }
  }
  return text;
}

// The start and the count after a sign in a hunk's header.
std::pair<long, long> rangeIn(const std::string &header, char sign) {
  char *end = nullptr;
  const long start = std::strtol(header.c_str() + std::min(header.find(sign), header.size() - 1) + 1, &end, 10);
  return {start, *end == ',' ? std::strtol(end + 1, nullptr, 10) : 1};
}

// Each hunk must have as many lines as it says, unless they are to be counted afresh.
std::string checked(const std::string &text, bool recounts) {
  Words lines = split(text, '\n');
  bool hasPatch = false;
  for (size_t index = 0; index < lines.size();) {
    std::string &header = lines[index++];
    hasPatch |= header.starts_with("diff --git ") || header.starts_with("@@ -");
    if (!header.starts_with("@@ -"))
      continue;
    const auto [oldStart, oldCount] = rangeIn(header, '-');
    const auto [newStart, newCount] = rangeIn(header, '+');
    const auto isInHunk = [&] {
      return index < lines.size() && std::strchr(" +-\\", lines[index][0]) &&
             (index + 1 < lines.size() ? !(recounts && lines[index + 1].starts_with("+++ ")) : text.ends_with('\n'));
    };
    long olds = 0, news = 0;
    for (; (recounts || olds < oldCount || news < newCount) && isInHunk(); ++index) {
      olds += lines[index][0] != '+' && lines[index][0] != '\\';
      news += lines[index][0] != '-' && lines[index][0] != '\\';
    }
    if (!recounts && (olds != oldCount || news != newCount))
      refuse("corrupt patch at line " + std::to_string(index + 1));
    header = "@@ -" + std::to_string(oldStart) + ',' + std::to_string(olds) + " +" + std::to_string(newStart) + ',' +
             std::to_string(news) + " @@" + (header.ends_with('\r') ? "\r" : "");
  }
  if (!hasPatch)
    refuse("No valid patches in input (allow with \"--allow-empty\")");
  std::string result;
  for (const std::string &line : lines)
    result += line + '\n';
  return result;
}

// Gives the files that `patch` names. If it failed, says why in git's words.
Words understand(const Captured &trial) {
  constexpr std::string_view kFailed = " FAILED at ", kRenamed = " (renamed from ";
  Words files;
  std::string errors, lastName;
  for (const std::string &line : split(trial.out, '\n')) {
    if (line.starts_with("checking file ") || line.starts_with("checking symbolic link ")) {
      const std::string rest = line.substr(line.starts_with("checking file ") ? 14 : 23);
      const size_t end = rest.find(kRenamed);
      for (const std::string &name :
           end == std::string::npos ? Words{rest}
                                    : Words{rest.substr(end + kRenamed.size(), rest.size() - end - kRenamed.size() - 1),
                                            rest.substr(0, end)})
        files.push_back(name.size() > 1 && name[0] == '\'' ? name.substr(1, name.size() - 2) : name);
    } else if (line.starts_with("|--- ")) {
      lastName = line.substr(5, line.find('\t') - 5);
    } else if (line.starts_with("No file to patch")) {
      errors += "\nerror: " + lastName.substr(lastName.find('/') + 1) + ": No such file or directory";
    } else if (const size_t at = line.find(kFailed); at != std::string::npos && !files.empty()) {
      const std::string ending = "\nerror: " + files.back() + ": patch does not apply";
      if (!errors.ends_with(ending))
        errors += "\nerror: patch failed: " + files.back() + ':' +
                  std::to_string(std::strtol(line.c_str() + at + kFailed.size(), nullptr, 10)) + ending;
    }
  }
  if (trial.status != 0)
    throw plugin::Exit{trial.status == 1 ? 1 : kFatalStatus,
                       errors.empty() ? trial.out + trial.err + "error: patch does not apply" : errors.substr(1)};
  return files;
}

int applyWithLibrary(Git &git, const Options &options, const std::string &text) {
  if (options.has("reverse") || options.has("p") || options.has("directory"))
    die("-R, -p and --directory work only on text files, and without --cached");
  const git_apply_options settings = {.version = GIT_APPLY_OPTIONS_VERSION,
                                      .flags = options.has("check") ? unsigned{GIT_APPLY_CHECK} : 0U};
  const git_apply_location_t place = options.has("cached")  ? GIT_APPLY_LOCATION_INDEX
                                     : options.has("index") ? GIT_APPLY_LOCATION_BOTH
                                                            : GIT_APPLY_LOCATION_WORKDIR;
  if (git_apply(git.repo(), make(git_diff_from_buffer, text.data(), text.size()), place, &settings) < 0)
    fail(git_error_last() ? git_error_last()->message : "patch does not apply");
  return 0;
}

} // namespace

int runApply(Git &git, Arguments arguments) {
  const Options options(arguments,
                        "check cached index 3way|3 reverse|R p= directory= stat numstat summary verbose|v "
                        "quiet|q recount reject unidiff-zero whitespace= ignore-whitespace|ignore-space-change");
  const std::string text = checked(readPatches(git, options.all()), options.has("recount"));
  if (options.has("stat") || options.has("numstat") || options.has("summary")) {
    Differ differ(git);
    differ.configure(options);
    differ.narrowestCount = 4;
    return git.print(differ.render(make(git_diff_from_buffer, text.data(), text.size()))), 0;
  }
  if (options.has("cached") || text.find("\nGIT binary patch\n") != std::string::npos)
    return applyWithLibrary(git, options, text);
  Words patch = {"/bin/patch", "--force", "--fuzz=0", "--no-backup-if-mismatch",
                 "-p" + options.value("p").value_or("1")};
  for (const std::string name : {"reverse", "ignore-whitespace"})
    if (options.has(name))
      patch.push_back("--" + name);
  const std::string directory =
      (text.find("diff --git ") != std::string::npos && git.repoIfAny() ? git.root() : git.cwd) + '/' +
      options.value("directory").value_or("");
  patch.emplace_back("--dry-run");
  const Captured trial = git.run(patch, text, directory);
  patch.pop_back();
  if (trial.status == 1 && options.has("reject") && !options.has("check"))
    return git.note(git.run(patch, text, directory).out), 1;
  Words files = understand(trial);
  const bool isVerbose = options.has("verbose") || options.has("reject");
  for (const std::string &file : isVerbose ? files : Words())
    git.note("Checking patch " + file + "...\n");
  if (options.has("check"))
    return 0;
  understand(git.run(patch, text, directory));
  for (std::string &file : files) {
    git.note(options.has("3way") ? "Applied patch to '" + file + "' cleanly.\n"
             : isVerbose         ? "Applied patch " + file + " cleanly.\n"
                                 : "");
    file.insert(0, directory + '/');
  }
  if ((options.has("index") || options.has("3way")) && !files.empty()) {
    stageChanges(git, git.pathspecs(files), kEveryUntracked | kEveryIgnored);
    check(git_index_write(git.index()));
  }
  return 0;
}

} // namespace vshvm::git
