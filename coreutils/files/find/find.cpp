#include "coreutils/common/inputs.h"
#include "coreutils/common/paths.h"
#include "coreutils/files/find/format.h"
#include "coreutils/files/find/query.h"

namespace vshvm {
namespace {

using Kind = FindNode::Kind;

constexpr Option kOptions[] = {
    noEffect('H', "", "", "follow links that are operands"),
    noEffect('L', "", "", "follow every link"),
    noEffect('P', "", "", "follow no link, as by default"),
};

constexpr std::string_view kSummary =
    R"(Walk each PATH, by default ., and evaluate EXPRESSION for every file. With no action in it, -print is added.

Operators  ( E )   ! E   -not E   E [-a] E   E -o E   E , E
Settings   -maxdepth N  -mindepth N  -depth  -daystart  -follow  -xdev  -regextype TYPE  -files0-from FILE
Names      -[i]name GLOB  -[i]path GLOB  -[i]wholename GLOB  -[i]lname GLOB  -[i]regex REGEX
Files      -type [fdlpcs]  -xtype [fdlpcs]  -empty  -size N[cwbkMG]  -perm [-/]MODE  -readable  -writable
           -executable  -links N  -inum N  -samefile FILE  -user NAME  -group NAME  -uid N  -gid N  -nouser
           -nogroup  -true  -false
Times      -[acm]time N  -[acm]min N  -[ac]newer FILE  -newerXY FILE  -newerXt DATE  -used N
Actions    -print  -print0  -printf FORMAT  -ls  -fprint FILE  -fprint0 FILE  -fprintf FILE FORMAT  -fls FILE
           -delete  -prune  -quit  -exec[dir] COMMAND ;  -exec[dir] COMMAND {} +  -ok[dir] COMMAND ;

+N means more than N, and -N less.)";

bool holds(const FindNode &node, int64_t value) {
  return node.relation == '+' ? value > node.number : node.relation == '-' ? value < node.number : value == node.number;
}

bool testStat(const FindNode &node, const Stat &file) {
  switch (node.kind) {
  case Kind::Size: return holds(node, (static_cast<int64_t>(file.size) + node.unit - 1) / node.unit);
  case Kind::Time: {
    const Nanoseconds time = file.*node.time;
    return node.relation == '+' ? time < node.number
                                : time > node.number && (node.relation == '-' || time <= node.number + node.unit);
  }
  case Kind::Permissions: {
    const unsigned bits = file.isDirectory() ? node.directoryBits : node.bits;
    return node.relation == '-'   ? (file.mode & bits) == bits
           : node.relation == '/' ? !bits || file.mode & bits
                                  : file.mode == bits;
  }
  default: break;
  }
  switch (node.quantity) {
  case FindNode::Quantity::Inode: return holds(node, static_cast<int64_t>(file.id));
  case FindNode::Quantity::Links: return holds(node, file.links);
  case FindNode::Quantity::User: return holds(node, file.owner.user);
  case FindNode::Quantity::Group: return holds(node, file.owner.group);
  default: { // The first day after the change is day 1.
    const int64_t day = (file.accessed - file.changed) / (86400 * kSecond) + 1;
    return file.accessed >= file.changed &&
           (node.relation == '-' ? day <= node.number
                                 : holds(node, day) && (node.relation != '+' || file.accessed > file.changed));
  }
  }
}

class Finder {
public:
  Finder(Process &proc, FindQuery &query) : proc_(proc), query_(query) {}

  void search(std::string_view root) {
    root_ = root;
    Walk walk(proc_, root, query_.follow);
    walk.lookAhead(query_.deepest);
    while (!hasQuit_ && walk.next()) {
      const Walk::Event event = walk.event();
      if (event == Walk::Event::Loop)
        status_ = proc_.warn("File system loop detected; ", quoted(proc_, walk.path()),
                             " is part of the same file system loop as ", quoted(proc_, walk.loopStart()), '.');
      else if (walk.error())
        fail(walk.path(), walk.error());
      const bool isAtBottom = walk.depth() >= query_.deepest;
      const bool isVisited = event == Walk::Event::File ||
                             (event == Walk::Event::Enter && (!query_.isDepthFirst || isAtBottom)) ||
                             (query_.isDepthFirst && (event == Walk::Event::Leave || event == Walk::Event::Unreadable));
      if (isVisited && walk.depth() >= query_.shallowest)
        evaluate(query_.nodes[query_.top], walk);
      if (isAtBottom)
        walk.skip();
      else if (event == Walk::Event::Enter && query_.staysOnMount && walk.isOnAnotherMount())
        walk.treatAsEmpty();
    }
  }

  bool hasQuit() const { return hasQuit_; }

  int finish() {
    for (FindNode &node : query_.nodes)
      runBatch(node);
    for (Writer &output : query_.outputs)
      if (const Error error = output.flush())
        status_ = proc_.warn("write error: ", error.message());
    return status_;
  }

private:
  void fail(std::string_view path, Error error) { status_ = proc_.warn(quoted(proc_, path), ": ", error.message()); }
  Writer &outputOf(const FindNode &node) { return node.output ? query_.outputs[node.output - 1] : proc_.out(); }

  bool canStat(Walk &walk) {
    if (!walk.stat())
      fail(walk.path(), walk.stat().error());
    return static_cast<bool>(walk.stat());
  }

  bool evaluateSeries(const FindNode &node, Walk &walk) {
    checkStack();
    bool value = false;
    for (const uint32_t child : node.children) {
      value = evaluate(query_.nodes[child], walk);
      if (hasQuit_ || (node.kind != Kind::List && value == (node.kind == Kind::Or)))
        break;
    }
    return value != (node.kind == Kind::Not);
  }

  bool evaluate(FindNode &node, Walk &walk) {
    proc_.work(2);
    const auto isAmong = [&](FileType type) { return (node.bits >> static_cast<unsigned>(type) & 1) != 0; };
    switch (node.kind) {
    case Kind::And:
    case Kind::Or:
    case Kind::List:
    case Kind::Not: return evaluateSeries(node, walk);
    case Kind::True: return true;
    case Kind::False: return false;
    case Kind::Name: return node.pattern->matches(walk.depth() == 0 ? baseName(walk.path()) : walk.name());
    case Kind::Path: return node.pattern->matches(walk.path());
    case Kind::LinkName:
      return walk.type() == FileType::Symlink && node.pattern->matches(*walk.files().readLink(walk.name()));
    case Kind::Regex: return node.regex->find(walk.path()).size() == walk.path().size();
    case Kind::Type: return isAmong(walk.type());
    case Kind::TargetType: {
      const Result<Stat> other =
          walk.files().stat(walk.name(), query_.follow == FollowLinks::Always ? Follow::No : Follow::Yes);
      return isAmong(other ? other->type : walk.type());
    }
    case Kind::Empty: return isEmpty(walk);
    case Kind::Access: return !walk.files().access(walk.name(), node.bits);
    case Kind::NoUser: return canStat(walk) && accounts_.userName(walk.stat()->owner.user).empty();
    case Kind::NoGroup: return canStat(walk) && accounts_.groupName(walk.stat()->owner.group).empty();
    case Kind::Print: outputOf(node).writeLine(walk.path(), node.text[0]); return true;
    case Kind::Printf: writeFindFormat(proc_, accounts_, clock_, outputOf(node), node.text, walk, root_); return true;
    case Kind::Ls: writeFindListing(proc_, accounts_, clock_, listingWidths_, outputOf(node), walk); return true;
    case Kind::Delete: return remove(walk);
    case Kind::Prune:
      if (!query_.isDepthFirst)
        walk.skip();
      return true;
    case Kind::Quit: return hasQuit_ = true;
    case Kind::Exec: return execute(node, walk);
    default: return canStat(walk) && testStat(node, *walk.stat());
    }
  }

  bool isEmpty(Walk &walk) {
    if (walk.type() != FileType::Directory)
      return walk.type() == FileType::Regular && canStat(walk) && walk.stat()->size == 0;
    const Result<Vector<DirectoryEntry>> entries = walk.files().list(walk.name(), {}, 1);
    if (!entries)
      fail(walk.path(), entries.error());
    return entries && entries->empty();
  }

  bool remove(Walk &walk) {
    if (walk.path() == ".")
      return true;
    const bool isDirectory = walk.files().statWithoutSize(walk.name(), Follow::No)->isDirectory();
    const Error error = isDirectory ? walk.files().removeDirectory(walk.name()) : walk.files().unlink(walk.name());
    if (error)
      status_ = proc_.warn("cannot delete ", quoted(proc_, walk.path()), ": ", error.message());
    return !error;
  }

  bool run(const FindNode &node, const CommandLine &line, InodeId directory) {
    const Vector<std::string_view> words = line.words();
    for (Writer &output : query_.outputs)
      output.flush();
    const Ref<Process> child = proc_.fork();
    child->directory = directory;
    if (node.asks)
      child->setDescriptor(kStdin, *proc_.open("/dev/null", kOpenRead));
    const Result<ExitStatus> ended = proc_.run(*child, words);
    if (!ended)
      proc_.warn(quoted(proc_, words[0]), ": ", ended.error().message());
    else if (ended->signal)
      proc_.warn(quoted(proc_, words[0]), " terminated by signal ", ended->signal);
    return ended && ended->forShell() == 0;
  }

  void runBatch(FindNode &node) {
    if (node.batch.count() > 0 && !run(node, node.batch, node.batchDirectory))
      status_ = 1;
    node.batch.truncate(0);
  }

  bool execute(FindNode &node, Walk &walk) {
    const String file =
        node.runsInDirectory && walk.path() != "/" ? concat("./", baseName(walk.path())) : String(walk.path());
    const InodeId directory =
        node.runsInDirectory ? walk.files().stat(directoryName(walk.name()))->id : proc_.directory;
    if (node.isBatched) {
      if (node.batchDirectory != directory || node.batch.size() + file.size() >= CommandLine::kUsualSize)
        runBatch(node);
      node.batchDirectory = directory;
      while (node.batch.count() + 1 < node.command.size())
        node.batch.add(node.command[node.batch.count()]);
      node.batch.add(file);
      return true;
    }
    if (node.asks) {
      proc_.printError("< ", node.command[0], " ... ", walk.path(), " > ? ");
      if (!readsYes(proc_))
        return false;
    }
    CommandLine line;
    for (const std::string_view word : node.command)
      line.addReplacing(word, "{}", file);
    return run(node, line, directory);
  }

  Process &proc_;
  FindQuery &query_;
  Accounts accounts_{proc_};
  const LocalClock clock_{proc_};
  FindListingWidths listingWidths_;
  std::string_view root_;
  bool hasQuit_ = false;
  int status_ = 0;
};

// For -files0-from. Each name is searched as it comes.
int searchListed(Process &proc, const FindQuery &query, Finder &finder, std::string_view path) {
  if (!query.roots.empty())
    proc.die(1, "extra operand ", quoted(proc, query.roots[0]), '\n', proc.name,
             ": file operands cannot be combined with -files0-from");
  Result<Reader> list = proc.openInput(path);
  if (!list)
    proc.die(1, "cannot open ", quoted(proc, path), " for reading: ", list.error().message());
  // A name must never be taken for the answer to a question.
  if (std::any_of(query.nodes.begin(), query.nodes.end(), [](const FindNode &node) { return node.asks; })) {
    if (path == "-")
      proc.die(1, "option -files0-from reading from standard input cannot be combined with -ok, -okdir\n");
    if (proc.descriptor(kStdin) && proc.descriptor(kStdin)->stat().id == list->file()->stat().id)
      proc.die(1,
               "option -files0-from: standard input must not refer to the same file when combined with -ok, -okdir: ",
               quoted(proc, path), '\n');
  }
  const String shown = quoted(proc, path == "-" ? "(standard input)" : path);
  int status = 0;
  std::string_view root;
  for (size_t number = 1; !finder.hasQuit() && list->readLine(root, '\0'); ++number) {
    proc.work();
    if (root.empty())
      status = proc.warn(shown, ':', number, ": invalid zero-length file name");
    else
      finder.search(root);
  }
  return list->error() ? proc.warn(shown, ": read error: ", list->error().message()) : status;
}

int runFind(Process &proc, NoOptions &, Args arguments) {
  constexpr std::string_view kHere[] = {"."};
  FindQuery query = FindQuery::parse(proc, arguments);
  Finder finder(proc, query);
  int status = 0;
  if (query.rootFile)
    status = searchListed(proc, query, finder, *query.rootFile);
  else
    for (const std::string_view root : query.roots.empty() ? kHere : query.roots)
      finder.search(root);
  return finder.finish() | status;
}

} // namespace

extern constexpr Command findCommand = makeCommand<runFind>({.name = "find",
                                                             .usage = "[-H | -L | -P] [PATH]... [EXPRESSION]",
                                                             .summary = kSummary,
                                                             .options = kOptions,
                                                             .syntax = Syntax::Custom,
                                                             .version = "(GNU findutils) 4.9.0"});

} // namespace vshvm
