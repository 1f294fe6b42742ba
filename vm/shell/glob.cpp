// Pathname and tilde expansion.
#include "base/sizes.h"
#include "vm/kernel/accounts.h"
#include "vm/shell/expansion.h"

#include <algorithm>

namespace vshvm {
namespace {

// The offset of the first `separator` that is neither escaped nor inside an extended pattern.
size_t findSeparator(std::string_view pattern, char separator, bool skipsBrackets) {
  int depth = 0;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    const bool opens = skipsBrackets ? c == '[' : c == '(' && i > 0 && contains("?*+@!", pattern[i - 1]);
    if (c == '\\' && pattern.substr(i + 1, 1) != "/")
      ++i;
    else if (opens)
      ++depth;
    else if (c == (skipsBrackets ? ']' : ')') && depth > 0)
      --depth;
    else if (c == separator && depth == 0)
      return i;
  }
  return kNotFound;
}

class Globber {
public:
  Globber(Shell &shell, Vector<Value> &paths)
      : shell_(shell), paths_(paths), showsDots_(shell.is(ShellOption::DotGlob)),
        flags_(patternFlags(shell) | (shell.is(ShellOption::NoCaseGlob) ? kPatternIgnoreCase : 0) |
               (showsDots_ ? 0 : kPatternExplicitDot)) {}

  // Matches `pattern` below `path_`, which is empty or ends with a slash.
  void expand(std::string_view pattern, bool followsPattern) {
    checkStack();
    const size_t slash = findSeparator(pattern, '/', false), size = path_.size();
    std::string_view component = pattern.substr(0, slash);
    if (slash != kNotFound && endsInEscape(component))
      component.remove_suffix(1);
    const std::optional<std::string_view> rest =
        slash == kNotFound ? std::nullopt : std::optional(pattern.substr(slash + 1));
    if (component == "**" && shell_.is(ShellOption::GlobStar)) {
      if (rest && (*rest == "**" || rest->starts_with("**/")))
        return expand(*rest, true);
      if (!rest && !path_.empty() && shell_.proc.files().statWithoutSize(path_))
        found(std::string_view(path_).substr(0, followsPattern ? size - 1 : size));
      descend(rest, true);
    } else if (hasGlobCharacters(component, flags_ & kPatternExtglob)) {
      matchEntries(component, rest);
    } else {
      appendUnescapedPattern(path_, component);
      if (rest) {
        if (!component.empty() || !followsPattern)
          path_ += '/';
        expand(*rest, followsPattern);
      } else if (!path_.empty() && shell_.proc.files().statWithoutSize(path_, Follow::No)) {
        found(path_);
      }
    }
    path_.resize(size);
  }

private:
  void found(std::string_view path) {
    shell_.proc.meter().check(Limit::GlobResults, paths_.size() + 1);
    paths_.emplace_back(path);
  }

  Vector<DirectoryEntry> list() {
    Result<Vector<DirectoryEntry>> entries = shell_.proc.files().list(path_.empty() ? "." : std::string_view(path_));
    shell_.proc.work(4 * entries->size());
    return std::move(*entries);
  }

  void matchEntries(std::string_view component, std::optional<std::string_view> rest) {
    const Ref<Pattern> pattern = Pattern::cached(shell_.proc.cache(), component, flags_);
    Vector<DirectoryEntry> entries = list();
    if (!shell_.is(ShellOption::GlobSkipDots)) // Even with `dotglob`, only a literal dot starts these two.
      for (const char *name : {"..", "."})
        if (Pattern::cached(shell_.proc.cache(), component, flags_ | kPatternExplicitDot)->matches(name))
          entries.insert(entries.begin(), {name, FileType::Directory});
    const size_t size = path_.size();
    for (const DirectoryEntry &entry : entries) {
      if (!pattern->matches(entry.name) ||
          (rest && entry.type != FileType::Directory && entry.type != FileType::Symlink))
        continue;
      path_ += entry.name;
      if (rest) {
        path_ += '/';
        expand(*rest, true);
      } else {
        found(path_);
      }
      path_.resize(size);
    }
  }

  // `**`: this directory and all below it, without following links.
  void descend(std::optional<std::string_view> rest, bool isTop) {
    checkStack();
    if (rest && (isTop || !rest->empty()))
      expand(*rest, true);
    const size_t size = path_.size();
    for (const DirectoryEntry &entry : list()) {
      if (entry.name.starts_with('.') && !showsDots_)
        continue;
      path_ += entry.name;
      if (!rest)
        found(path_);
      path_ += '/';
      if (rest && rest->empty())
        expand("", true);
      if (entry.type == FileType::Directory)
        descend(rest, false);
      path_.resize(size);
    }
  }

  Shell &shell_;
  Vector<Value> &paths_;
  const bool showsDots_;
  const PatternFlags flags_;
  String path_;
};

} // namespace

void expandGlob(Shell &shell, std::string_view pattern, Vector<Value> &paths) {
  Globber(shell, paths).expand(pattern, false);
  const auto precedes = [](const Value &left, const Value &right) {
    chargeWork(1);
    return left.view() < right.view();
  };
  if (!std::is_sorted(paths.begin(), paths.end(), precedes))
    std::sort(paths.begin(), paths.end(), precedes);
  const String ignored = shell.variables.textOf(slots::kGlobIgnore);
  const PatternFlags flags =
      patternFlags(shell) | kPatternExplicitSlash | (shell.is(ShellOption::NoCaseGlob) ? kPatternIgnoreCase : 0);
  for (std::string_view rest = ignored; !rest.empty();) {
    const std::string_view each = rest.substr(0, findSeparator(rest, ':', true));
    rest.remove_prefix(std::min(each.size() + 1, rest.size()));
    const Ref<Pattern> compiled = Pattern::cached(shell.proc.cache(), each, flags);
    std::erase_if(paths, [&](const Value &path) {
      const std::string_view name = path.view().substr(path.view().rfind('/') + 1);
      return name == "." || name == ".." || compiled->matches(path.view());
    });
  }
}

Value expandTilde(Shell &shell, std::string_view prefix) {
  const std::string_view name = prefix.substr(1);
  Accounts accounts(shell.proc);
  Value found;
  if (name.empty() && !shell.variables.get(slots::kHome).isUnset()) {
    found = Value(shell.variables.textOf(slots::kHome));
  } else if (name.empty()) {
    const std::optional<UserEntry> own = accounts.findUser(shell.proc.credentials.real.user);
    found = Value(own ? own->home : "/");
  } else if (name == "+" || name == "-") {
    found = shell.variables.get(name == "+" ? slots::kPwd : slots::kOldPwd);
  } else if (const std::optional<int64_t> index = parseInteger(name)) {
    const Vector<Value> &stack = shell.settings->directoryStack;
    const size_t place = toSize(name[0] == '-' ? stack.size() + *index : *index);
    if (place <= stack.size())
      found = place == 0 ? shell.directory : stack[place - 1];
  } else if (const std::optional<UserEntry> user = accounts.findUser(name)) {
    found = Value(user->home);
  }
  return found.isUnset() ? Value(prefix) : found;
}

} // namespace vshvm
