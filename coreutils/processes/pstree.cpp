#include "coreutils/common/arguments.h"
#include "coreutils/processes/process_list.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm {
namespace {

struct Strokes {
  std::string_view only, first, middle, last, down;
};
constexpr Strokes kAscii{"---", "-+-", "|-", "`-", "| "};
constexpr Strokes kUnicode{"───", "─┬─", "├─", "└─", "│ "};

struct PstreeOptions {
  std::optional<bool> usesUnicode;
  bool showsArguments = false, showsPids = false, showsUsers = false, showsParents = false;
  bool keepsTwins = false, sortsByPid = false;
};

constexpr Option kOptions[] = {
    flag<&PstreeOptions::showsArguments>('a', "arguments", "show arguments"),
    flag<&PstreeOptions::usesUnicode, false>('A', "ascii", "draw with ASCII"),
    flag<&PstreeOptions::keepsTwins>('c', "compact-not", "do not merge equal subtrees"),
    noEffect('l', "long", "", "lines are never cut"),
    flag<&PstreeOptions::sortsByPid>('n', "numeric-sort", "sort by pid, and not by name"),
    flag<&PstreeOptions::showsPids>('p', "show-pids", "show pids"),
    flag<&PstreeOptions::showsParents>('s', "show-parents", "show the ancestors of the process too"),
    noEffect('T', "hide-threads", "", "there are no threads"),
    flag<&PstreeOptions::showsUsers>('u', "uid-changes", "show where the user changes"),
    flag<&PstreeOptions::usesUnicode, true>('U', "unicode", "draw with Unicode"),
};

using Lines = Vector<String>;

class TreeDrawer {
public:
  TreeDrawer(Process &proc, const PstreeOptions &options)
      : proc_(proc), options_(options), accounts_(proc), all_(describeProcesses(proc)) {
    const OpenFile *out = proc.descriptor(kStdout);
    if (options.usesUnicode.value_or(proc.usesUtf8() && out && out->isTerminal()))
      strokes_ = kUnicode;
  }

  // These two say whether they found anything.
  bool printFromPid(int64_t pid) {
    const ProcessFacts *top = find(pid);
    if (!top)
      return false;
    for (; options_.showsParents && find(top->parent); top = find(top->parent))
      onlyChildren_.push_back(top);
    print(*top);
    return true;
  }

  bool printOfUser(AccountId user) {
    bool hasPrinted = false;
    for (const ProcessFacts &process : all_) {
      const ProcessFacts *parent = find(process.parent);
      if (userOf(&process) != user || (parent && userOf(parent) == user))
        continue;
      proc_.out().write(hasPrinted ? "\n" : "");
      print(process);
      hasPrinted = true;
    }
    return hasPrinted;
  }

private:
  static AccountId userOf(const ProcessFacts *process) {
    return process ? process->credentials.effective.user : kRootId;
  }

  const ProcessFacts *find(int64_t pid) const {
    const auto found = std::partition_point(all_.begin(), all_.end(), [&](const auto &each) { return each.pid < pid; });
    return found != all_.end() && found->pid == pid ? &*found : nullptr;
  }

  void print(const ProcessFacts &top) {
    for (const String &line : draw(top))
      proc_.out().writeLine(line);
  }

  String labelOf(const ProcessFacts &process) {
    String details;
    if (options_.showsPids)
      append(details, ',', process.pid);
    if (options_.showsUsers && userOf(&process) != userOf(find(process.parent)))
      append(details, ',', accounts_.userNameOrId(userOf(&process)));
    const String name = printableInLine(process.name);
    if (!options_.showsArguments)
      return details.empty() ? name : concat(name, '(', details.substr(1), ')');
    return concat(name, details, process.commandLine().substr(process.arguments.find('\0')));
  }

  Vector<const ProcessFacts *> sortedChildrenOf(const ProcessFacts &process) const {
    for (const ProcessFacts *child : onlyChildren_)
      if (child->parent == process.pid)
        return {child};
    Vector<const ProcessFacts *> children = childrenOf(all_, process.pid);
    if (!options_.sortsByPid)
      std::stable_sort(children.begin(), children.end(),
                       [](const ProcessFacts *left, const ProcessFacts *right) { return left->name < right->name; });
    return children;
  }

  // Equal ones become one, as 2*[sleep].
  Vector<Lines> mergeTwins(Vector<Lines> trees) {
    Vector<Lines> merged;
    for (size_t index = 0; index < trees.size(); ++index) {
      proc_.work(trees.size());
      const size_t count = std::count(trees.begin() + index, trees.end(), trees[index]);
      Lines tree = trees[index];
      trees.erase(std::remove(trees.begin() + index + 1, trees.end(), tree), trees.end());
      if (count > 1) {
        const String opening = concat(count, "*[");
        for (String &line : tree)
          line.insert(0, &line == tree.data() ? opening : String(opening.size(), ' '));
        tree.back() += ']';
      }
      merged.push_back(std::move(tree));
    }
    return merged;
  }

  Lines draw(const ProcessFacts &process) {
    checkStack();
    Vector<Lines> children;
    for (const ProcessFacts *child : sortedChildrenOf(process))
      children.push_back(draw(*child));
    if (!options_.keepsTwins && !options_.showsArguments)
      children = mergeTwins(std::move(children));
    Lines lines{labelOf(process)};
    const String indent(options_.showsArguments ? 2 : countCharacters(lines[0]) + 1, ' ');
    for (const Lines &child : children) {
      const bool isLast = &child == &children.back();
      if (&child == children.data() && !options_.showsArguments)
        append(lines[0], isLast ? strokes_.only : strokes_.first, child[0]);
      else
        lines.push_back(concat(indent, isLast ? strokes_.last : strokes_.middle, child[0]));
      for (size_t index = 1; index < child.size(); ++index) {
        proc_.work(1 + child[index].size() / Meter::kBytesPerWork);
        lines.push_back(concat(indent, isLast ? "  " : strokes_.down, child[index]));
      }
    }
    return lines;
  }

  Process &proc_;
  const PstreeOptions &options_;
  Accounts accounts_;
  const Vector<ProcessFacts> all_;
  Strokes strokes_ = kAscii;
  Vector<const ProcessFacts *> onlyChildren_; // The way down to the one that -s is about.
};

int runPstree(Process &proc, PstreeOptions &options, Args operands) {
  requireOperands(proc, operands, 0, 1);
  const std::string_view wanted = operands.empty() ? "1" : operands[0];
  TreeDrawer drawer(proc, options);
  if (const std::optional<int64_t> pid = parseInteger(wanted))
    return drawer.printFromPid(*pid) ? 0 : 1;
  const std::optional<UserEntry> user = Accounts(proc).findUser(wanted);
  if (!user)
    proc.printError("No such user name: ", wanted, '\n');
  else if (drawer.printOfUser(user->id))
    return 0;
  else
    proc.printError("No processes found.\n");
  return 1;
}

} // namespace

extern constexpr Command pstreeCommand = makeCommand<runPstree>(
    {"pstree", "[OPTION]... [PID | USER]", "Draw the tree of processes.", kOptions, 1, Syntax::Gnu, kPsmiscVersion});

} // namespace vshvm
