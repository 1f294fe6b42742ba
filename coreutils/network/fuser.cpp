#include "coreutils/common/arguments.h"
#include "coreutils/common/lines.h"
#include "coreutils/network/file_uses.h"
#include "coreutils/processes/process_list.h"

namespace vshvm {
namespace {

struct FuserOptions {
  std::string_view space = "file", signal = "KILL";
  std::optional<AddressFamily> family;
  bool showsUnused = false, kills = false, isSilent = false, showsUsers = false, isVerbose = false;
};

constexpr Option kOptions[] = {
    value<&FuserOptions::space>('n', "namespace", "SPACE", "take each NAME as a file, or a tcp or udp port"),
    flag<&FuserOptions::family, AddressFamily::Inet>('4', "ipv4", "only IPv4 sockets"),
    flag<&FuserOptions::family, AddressFamily::Inet6>('6', "ipv6", "only IPv6 sockets"),
    flag<&FuserOptions::kills>('k', "kill", "kill the processes"),
    value<&FuserOptions::signal>(0, "signal", "SIGNAL", "with this in place of KILL; -SIGNAL will do"),
    flag<&FuserOptions::showsUnused>('a', "all", "show unused names too"),
    flag<&FuserOptions::isSilent>('s', "silent", "show nothing"),
    flag<&FuserOptions::showsUsers>('u', "user", "show each process's user"),
    flag<&FuserOptions::isVerbose>('v', "verbose", "show a table"),
    noEffect('I', "inode", "", "files are always compared by number"),
};

// A file, or a local port. It has neither if it is of UDP, which nothing uses.
struct FuserTarget {
  String name;
  InodeId file = 0;
  std::optional<uint16_t> tcpPort = {};
};

// All the uses of one target by one process.
struct FuserHolder {
  const FileUse *first;
  char open = '.', root = '.', directory = '.';
};

class Fuser {
public:
  Fuser(Process &proc, const FuserOptions &options, int signal)
      : proc_(proc), options_(options), signal_(signal), accounts_(proc), uses_(listFileUses(proc)) {}

  // Whether anything uses it.
  bool handle(std::string_view operand) {
    const std::optional<FuserTarget> target = targetOf(operand);
    if (!target)
      return false;
    const Vector<FuserHolder> holders = holdersOf(*target);
    if (!options_.isSilent && (options_.showsUnused || !holders.empty()))
      show(*target, holders);
    if (options_.kills)
      for (const FuserHolder &holder : holders)
        kill(holder.first->pid);
    return !holders.empty();
  }

private:
  static constexpr size_t kNameWidth = 20, kUserWidth = 8, kPidWidth = 6;

  static String padded(std::string_view text, size_t width) {
    return concat(text, String(width - std::min(width, text.size()), ' '));
  }

  std::optional<FuserTarget> targetOf(std::string_view operand) const {
    std::string_view name = operand, space = options_.space;
    if (operand.ends_with("/tcp") || operand.ends_with("/udp")) {
      const size_t slash = operand.rfind('/');
      if (!proc_.files().statWithoutSize(operand)) {
        name = operand.substr(0, slash);
        space = operand.substr(slash + 1);
      }
    }
    if (space == "file")
      return fileNamed(name);
    const std::optional<uint16_t> port = parsePort(name);
    if (!port) {
      proc_.printError("Cannot resolve local port ", name, ": Servname not supported for ai_socktype\n");
      return std::nullopt;
    }
    return FuserTarget{.name = concat(name, '/', space), .tcpPort = space == "tcp" ? port : std::nullopt};
  }

  std::optional<FuserTarget> fileNamed(std::string_view path) const {
    const Result<Stat> file = proc_.files().statWithoutSize(path);
    if (file) {
      const Result<String> real = proc_.files().realPath(path);
      return FuserTarget{real ? *real : String(path), file->id};
    }
    if (file.error().is(ENOENT))
      proc_.printError("Specified filename ", path, " does not exist.\n");
    else
      proc_.printError("Cannot stat ", path, ": ", file.error().message(), '\n');
    return std::nullopt;
  }

  bool isOf(const FileUse &use, const FuserTarget &target) const {
    if (target.file)
      return use.namedId() == target.file;
    return use.socket && !use.socket->isUnix() && use.socket->local.port == target.tcpPort &&
           (!options_.family || options_.family == use.socket->local.family());
  }

  Vector<FuserHolder> holdersOf(const FuserTarget &target) const {
    proc_.work(uses_.size());
    Vector<FuserHolder> holders;
    for (const FileUse &use : uses_) {
      if (use.pid == proc_.pid() || !isOf(use, target))
        continue;
      if (holders.empty() || holders.back().first->pid != use.pid)
        holders.push_back({&use});
      FuserHolder &holder = holders.back();
      if (use.descriptor == "cwd")
        holder.directory = 'c';
      else if (use.descriptor == "rtd")
        holder.root = 'r';
      else if (holder.open != 'F')
        holder.open = use.access == 'r' ? 'f' : 'F';
    }
    return holders;
  }

  // Only the pids go to standard output.
  void show(const FuserTarget &target, std::span<const FuserHolder> holders) {
    if (options_.isVerbose && !hasHeading_)
      proc_.printError(padded("", kNameWidth), " USER        PID ACCESS COMMAND\n");
    hasHeading_ = true;
    const String label = concat(target.name, ':');
    if (holders.empty())
      proc_.printError(label, '\n');
    else if (options_.isVerbose)
      showTable(label, holders);
    else
      showLine(label, holders);
  }

  void showLine(std::string_view label, std::span<const FuserHolder> holders) {
    proc_.printError(padded(label, kNameWidth));
    for (const FuserHolder &holder : holders) {
      writeRightAligned(proc_.out(), concat(' ', holder.first->pid), kPidWidth);
      proc_.printError(holder.root == 'r' ? "r" : "", holder.directory == 'c' ? "c" : "");
      if (options_.showsUsers)
        proc_.printError('(', accounts_.userNameOrId(holder.first->user), ')');
    }
    proc_.printError('\n');
  }

  void showTable(std::string_view label, std::span<const FuserHolder> holders) {
    if (label.size() > kNameWidth) {
      proc_.printError(label, '\n');
      label = "";
    }
    for (const FuserHolder &holder : holders) {
      const String user = accounts_.userNameOrId(holder.first->user);
      proc_.printError(padded(label, kNameWidth), ' ', padded(user, kUserWidth), ' ');
      writeRightAligned(proc_.out(), concat(' ', holder.first->pid), kPidWidth);
      proc_.printError(' ', holder.open, holder.root, holder.directory, ".. ",
                       options_.showsUsers ? concat('(', user, ')') : "", holder.first->command, '\n');
      label = "";
    }
  }

  void kill(Pid pid) const {
    if (const Error error = proc_.kill(pid, signal_))
      proc_.printError("Could not kill process ", pid, ": ", error.message(), '\n');
  }

  Process &proc_;
  const FuserOptions &options_;
  const int signal_;
  Accounts accounts_;
  const Vector<FileUse> uses_;
  bool hasHeading_ = false;
};

int runFuser(Process &proc, FuserOptions &options, Args names) {
  const std::optional<int> signal = parseSignal(options.signal);
  if (!signal)
    return usageError(proc, options.signal, ": unknown signal");
  if (options.space != "file" && options.space != "tcp" && options.space != "udp")
    return usageError(proc, "Invalid namespace name");
  if (names.empty())
    return usageError(proc, "No process specification given");
  Fuser fuser(proc, options, *signal);
  bool isAnyUsed = false;
  for (const std::string_view name : names)
    isAnyUsed = fuser.handle(name) || isAnyUsed;
  proc.yield(); // So that those that were killed have let go.
  return isAnyUsed ? 0 : 1;
}

// -4 and -6 are no signals here.
Vector<String> spellOutFuserSignal(Process &proc, Args arguments) {
  Vector<std::string_view> words(arguments.begin(), arguments.end());
  for (std::string_view &word : words) {
    if (word == "--")
      break;
    if (word == "-4" || word == "-6")
      word = word == "-4" ? "--ipv4" : "--ipv6";
  }
  return spellOutSignalAnywhere(proc, words);
}

constexpr Command kFuser = makeCommand<runFuser>({.name = "fuser",
                                                  .usage = "[OPTION]... FILE|PORT/tcp...",
                                                  .summary = "Show or kill the processes that use files or ports.",
                                                  .options = kOptions,
                                                  .version = kPsmiscVersion});

} // namespace

extern constexpr Command fuserCommand = withOldSyntax<kFuser, spellOutFuserSignal>();

} // namespace vshvm
