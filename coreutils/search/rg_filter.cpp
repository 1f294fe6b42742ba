#include "coreutils/search/rg_filter.h"

#include "base/switches.h"
#include "coreutils/common/lines.h"

#include <algorithm>

namespace vshvm::rg {
namespace {

using Verdict = PathRules::Verdict;

std::string_view withoutDotSlash(std::string_view path) { return path.substr(path.starts_with("./") ? 2 : 0); }

} // namespace

Filter::Filter(Process &proc, const Options &options) : proc_(proc), options_(options) {
  String error;
  for (const auto &[glob, ignoresCase] : options.globs)
    if (!overrides_.add(glob, ignoresCase || options.globsIgnoreCase, error))
      die(proc, error);
  for (const auto &[name, isWanted] : options.typeChoices) {
    const Vector<String> globs = options.types.globsOf(name);
    if (globs.empty())
      die(proc, "unrecognized file type: ", name);
    for (const String &glob : globs)
      if (!types_.add(concat(isWanted ? "" : "!", glob), false, error))
        die(proc, error);
  }
  for (const std::string_view path : options.ignoreFiles)
    if (const Error failure = options.usesIgnoreFiles ? read(path, given_) : Error();
        failure && !options.silentOnIgnoreFiles)
      proc.printError(describe(path, failure), '\n');
}

Error Filter::read(std::string_view path, PathRules &rules) {
  const Result<Chunk> text = proc_.readFile(path);
  size_t number = 0;
  forEachLine(text->view(), '\n', [&](std::string_view line) {
    ++number;
    if (String error; !rules.add(line, options_.ignoreFilesIgnoreCase, error) && !options_.silentOnIgnoreFiles)
      proc_.printError(path, ": line ", number, ": ", error, '\n');
  });
  return text.error();
}

void Filter::startTree(std::string_view root) {
  levels_.clear();
  rootSize_ = root.size();
  absoluteRoot_ = *proc_.files().realPath(root);
  if (absoluteRoot_ == "/")
    absoluteRoot_.clear();
  for (size_t slash = 0; options_.usesParents && (slash = absoluteRoot_.find('/', slash)) != kNotFound; ++slash)
    load(std::string_view(absoluteRoot_).substr(0, slash));
  if (options_.ignores && options_.usesGit && options_.usesGitGlobal && global_.empty())
    read(concat(proc_.getenv("HOME").value_or(""), "/.config/git/ignore"), global_);
}

String Filter::absolute(std::string_view path) const {
  const std::string_view rest = path.substr(std::min(rootSize_, path.size()));
  return concat(absoluteRoot_, rest.empty() || rest[0] == '/' ? "" : "/", rest);
}

void Filter::enter(std::string_view directory) {
  // It is about to be listed anyway, which tells at once that it has none of the names from .git to .rgignore.
  if (takesQuickPaths()) {
    const Result<Vector<DirectoryEntry>> next = proc_.files().list(directory, ".g", 1);
    if (next && (next->empty() || next->front().name > ".s")) {
      levels_.emplace_back();
      return;
    }
  }
  load(absolute(directory));
}

void Filter::load(std::string_view directory) {
  Level &level = levels_.emplace_back(Level{directory.size() + 1});
  if (options_.ignores && options_.usesDotIgnore) {
    read(concat(directory, "/.rgignore"), level.rules[kRgIgnore]);
    read(concat(directory, "/.ignore"), level.rules[kIgnore]);
  }
  if (options_.ignores && options_.usesGit) {
    read(concat(directory, "/.gitignore"), level.rules[kGitIgnore]);
    level.hasGit = bool(proc_.files().stat(concat(directory, "/.git")));
    if (level.hasGit && options_.usesGitExclude)
      read(concat(directory, "/.git/info/exclude"), level.rules[kGitExclude]);
  }
}

// The nearest directory has the first say. Git's files count only up to the top of the repository.
Verdict Filter::judgeByIgnoreFiles(std::string_view path, bool isDirectory) const {
  String whole;
  const bool usesGit = !options_.requiresGit ||
                       std::any_of(levels_.begin(), levels_.end(), [](const Level &level) { return level.hasGit; });
  chargeWork(4 * levels_.size());
  for (size_t source = 0; source < (usesGit ? kSourceCount : kGitIgnore); ++source) {
    for (auto level = levels_.rbegin(); level != levels_.rend(); ++level) {
      if (const PathRules &rules = level->rules[source]; !rules.empty()) {
        if (whole.empty())
          whole = absolute(path);
        if (const Verdict verdict = rules.judge(std::string_view(whole).substr(level->prefixSize), isDirectory);
            verdict != Verdict::None)
          return verdict;
      }
      if (source >= kGitIgnore && level->hasGit)
        break;
    }
  }
  const Verdict global = usesGit ? global_.judge(withoutDotSlash(path), isDirectory) : Verdict::None;
  return global != Verdict::None ? global : given_.judge(withoutDotSlash(path), isDirectory);
}

bool Filter::admits(std::string_view path, bool isDirectory) const {
  if (const Verdict verdict = overrides_.judge(withoutDotSlash(path), isDirectory); verdict != Verdict::None)
    return verdict == Verdict::Matched;
  if (!isDirectory && overrides_.hasPlainRule())
    return false;
  const Verdict ignored = judgeByIgnoreFiles(path, isDirectory),
                type = isDirectory ? Verdict::None : types_.judge(path, false);
  if (ignored == Verdict::Matched || type == Verdict::Negated ||
      (!isDirectory && type == Verdict::None && types_.hasPlainRule()))
    return false;
  return options_.seesHidden || ignored == Verdict::Negated || type == Verdict::Matched ||
         path[path.rfind('/') + 1] != '.';
}

} // namespace vshvm::rg
