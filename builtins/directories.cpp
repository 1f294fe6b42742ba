// cd, pwd and the directory stack.
#include "base/sizes.h"
#include "builtins/arguments.h"
#include "text/paths.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

// Drops `.` and `..` as text. Empty if what a `..` would drop is not a directory.
String logicalPath(Shell &shell, std::string_view path) {
  const std::string_view directory = shell.directory.view();
  String full(path);
  if (!path.starts_with('/'))
    full = concat(directory, directory.ends_with('/') ? "" : "/", path);
  String result = normalisePath(
      full, [&](std::string_view left) { return left.empty() || shell.proc.files().stat(left)->isDirectory(); });
  // POSIX lets two slashes at the start, but not three, mean something of their own.
  if (!result.empty() && full.starts_with("//") && !full.starts_with("///"))
    result.insert(0, 1, '/');
  return result;
}

Error changeTo(Shell &shell, std::string_view path, bool isPhysical) {
  String logical = isPhysical ? String() : logicalPath(shell, path);
  if (logical.empty() || shell.proc.files().changeDirectory(logical)) {
    if (const Error error = shell.proc.files().changeDirectory(path))
      return error;
    Result<String> physical = shell.proc.files().currentDirectory();
    logical = physical ? std::move(*physical) : concat(shell.directory.view(), '/', path);
  }
  shell.directory = Value(logical);
  const Value previous = shell.variables.get(slots::kPwd);
  if (!previous.isUnset())
    shell.variables.assign(slots::kOldPwd, Value(previous));
  shell.variables.assign(slots::kPwd, Value(shell.directory));
  return {};
}

int changeDirectory(Shell &shell, std::string_view path, bool isPhysical, bool prints = false) {
  if (shell.is(ShellOption::Restricted))
    return shell.warn("restricted");
  const auto arrived = [&](bool isPrinted) {
    return isPrinted ? shell.write(concat(shell.directory.view(), '\n')) : 0;
  };
  const std::string_view first = path.substr(0, path.find('/'));
  const String search = shell.variables.textOf(slots::kCdPath);
  if (!search.empty() && !first.empty() && first != "." && first != "..")
    for (const std::string_view folder : split(search, ':'))
      if (!changeTo(shell, concat(folder.empty() ? "." : folder, '/', path), isPhysical))
        return arrived(prints || !folder.empty());
  const Error error = changeTo(shell, path.empty() ? "." : path, isPhysical);
  if (!error)
    return arrived(prints);
  if (shell.is(ShellOption::CdableVars) && isName(path) &&
      !changeTo(shell, shell.variables.textOf(shell.slotOf(path), path), isPhysical))
    return arrived(true);
  return shell.warn(path, ": ", error.message());
}

bool wantsPhysical(Shell &shell, const Flags &flags) {
  const char letter = flags.lastOf("LP");
  return letter ? letter == 'P' : shell.is(ShellOption::Physical);
}

int runCd(Shell &shell, const Flags &flags, Words words) {
  if (words.size() > 1)
    return shell.warn("too many arguments");
  const bool goesBack = !words.empty() && words[0].view() == "-";
  const Slot fallback = goesBack ? slots::kOldPwd : slots::kHome;
  Value path = words.empty() || goesBack ? shell.variables.get(fallback) : words[0];
  if (path.isUnset())
    return shell.warn(shell.nameOf(fallback), " not set");
  return changeDirectory(shell, path.text(), wantsPhysical(shell, flags), goesBack);
}

int runPwd(Shell &shell, const Flags &flags, Words) {
  const Result<String> path =
      wantsPhysical(shell, flags) ? shell.proc.files().currentDirectory() : String(shell.directory.view());
  if (path)
    return shell.write(concat(*path, '\n'));
  shell.proc.printError("pwd: error retrieving current directory: getcwd: cannot access parent directories: ",
                        path.error().message(), '\n');
  return 1;
}

// The arguments of pushd, popd and dirs, which have +N and -N among their options.
struct StackArguments {
  StackArguments(Shell &shell, Words words, std::string_view letters) {
    entries.push_back(shell.directory);
    entries.insert(entries.end(), shell.settings->directoryStack.begin(), shell.settings->directoryStack.end());
    LetterScanner scanner(words, OptionSigns::Both);
    while (!failure && scanner.next()) {
      const std::string_view word = scanner.newWord();
      scanner.takeRestOfWord();
      if (word.size() == 2 && word[0] == '-' && contains(letters, word[1])) {
        options += word[1];
      } else if (const std::optional<int64_t> count = parseInteger(word.substr(1))) {
        const auto distance = static_cast<uint64_t>(*count);
        index = toSize(word[0] == '+' ? distance : entries.size() - 1 - distance);
        indexText = word.substr(shell.builtinName == "dirs" ? 1 : 0);
      } else {
        shell.warn(word, ": invalid number");
        failure = printUsage(shell);
      }
    }
    if (!failure)
      operands = scanner.rest();
  }

  // Nonzero after a message.
  int check(Shell &shell) const {
    if (failure || !index || *index < entries.size())
      return failure;
    return entries.size() == 1 ? shell.warn("directory stack empty")
                               : shell.warn(indexText, ": directory stack index out of range");
  }

  Vector<Value> entries; // The current directory first.
  String options;
  std::optional<size_t> index;
  std::string_view indexText;
  Words operands;
  int failure = 0;
};

int runDirs(Shell &shell, Words words) {
  const StackArguments stack(shell, words, "clpv");
  if (!stack.operands.empty())
    return invalidOption(shell, stack.operands[0].text());
  if (const int failure = stack.check(shell))
    return failure;
  if (contains(stack.options, 'c')) {
    shell.settings.edit().directoryStack.clear();
    return 0;
  }
  const bool isNumbered = contains(stack.options, 'v'), isOnLines = isNumbered || contains(stack.options, 'p');
  const size_t end = stack.index ? *stack.index + 1 : stack.entries.size();
  for (size_t i = stack.index.value_or(0); i < end; ++i) {
    const ValueText path(stack.entries[i]);
    if (isNumbered)
      shell.proc.out().print(i < 10 ? " " : "", i, "  ");
    shell.proc.out().print(contains(stack.options, 'l') ? String(*path) : abbreviateHome(shell, *path),
                           isOnLines || i + 1 == end ? '\n' : ' ');
  }
  return 0;
}

// Makes `entries` the stack, going to the first of them if `moves`.
int replaceStack(Shell &shell, Vector<Value> &entries, bool moves, bool prints = true) {
  if (moves && changeDirectory(shell, entries[0].text(), shell.is(ShellOption::Physical)))
    return 1;
  shell.settings.edit().directoryStack.assign(entries.begin() + 1, entries.end());
  return prints ? runDirs(shell, {}) : 0;
}

int runPushd(Shell &shell, Words words) {
  StackArguments stack(shell, words, "n");
  Vector<Value> &entries = stack.entries;
  const bool moves = stack.options.empty();
  if (const int failure = stack.check(shell))
    return failure;
  if (stack.operands.size() > 1)
    return shell.warn("too many arguments");
  if (stack.index) {
    std::rotate(entries.begin(), entries.begin() + static_cast<ptrdiff_t>(*stack.index), entries.end());
    return replaceStack(shell, entries, moves, /*prints=*/moves);
  }
  if (!stack.operands.empty()) {
    Value path = moves && stack.operands[0].view() == "-" ? shell.variables.get(slots::kOldPwd) : stack.operands[0];
    if (path.isUnset())
      return shell.warn("OLDPWD not set");
    entries.insert(entries.begin() + (moves ? 0 : 1), Value(path.text()));
    return replaceStack(shell, entries, moves);
  }
  if (!moves)
    return 0;
  if (entries.size() == 1)
    return shell.warn("no other directory");
  std::swap(entries[0], entries[1]);
  return replaceStack(shell, entries, moves);
}

int runPopd(Shell &shell, Words words) {
  StackArguments stack(shell, words, "n");
  if (!stack.operands.empty()) {
    shell.warn(stack.operands[0].text(), ": invalid argument");
    return printUsage(shell);
  }
  if (const int failure = stack.check(shell))
    return failure;
  if (stack.entries.size() == 1)
    return shell.warn("directory stack empty");
  const size_t index = std::max<size_t>(stack.index.value_or(0), stack.options.empty() ? 0 : 1);
  stack.entries.erase(stack.entries.begin() + static_cast<ptrdiff_t>(index));
  return replaceStack(shell, stack.entries, index == 0);
}

} // namespace

extern constexpr Builtin cdBuiltin{"cd", withFlags<"eLP", runCd>, "cd [-L|[-P [-e]] [-@]] [dir]",
                                   "Change the working directory."};
extern constexpr Builtin pwdBuiltin{"pwd", withFlags<"LP", runPwd>, "pwd [-LP]", "Print the working directory."};
extern constexpr Builtin dirsBuiltin{"dirs", runDirs, "dirs [-clpv] [+N] [-N]", "Show or clear the directory stack."};
extern constexpr Builtin pushdBuiltin{"pushd", runPushd, "pushd [-n] [+N | -N | dir]",
                                      "Go to a directory and remember this one, or rotate the stack."};
extern constexpr Builtin popdBuiltin{"popd", runPopd, "popd [-n] [+N | -N]", "Drop an entry of the directory stack."};

} // namespace vshvm
