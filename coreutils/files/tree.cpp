#include "coreutils/common/json_string.h"
#include "coreutils/common/lines.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/sizes.h"
#include "coreutils/common/version_order.h"
#include "coreutils/search/path_rules.h"
#include "text/format.h"
#include "text/pattern.h"
#include "text/scan.h"
#include "text/time.h"
#include "text/utf8.h"
#include "vm/fs/sorted_map.h"

#include <algorithm>

namespace vshvm {
namespace {

enum class Order : uint8_t { Name, Version, Size, Modified, Changed };

struct TreeOptions {
  bool showsHidden = false, onlyDirectories = false, followsLinks = false, showsPaths = false, ignoresCase = false;
  bool matchesDirectories = false, prunes = false, reports = true, indents = true, isReversed = false, isJson = false;
  bool showsMode = false, showsOwner = false, showsGroup = false, showsSize = false, sumsSizes = false,
       showsTime = false;
  bool showsInode = false, classifies = false, quotes = false, detailsFirst = false, obeysGit = false;
  char unprintable = '\\'; // How to show such characters: as an escape, as ?, or with 0 as they are.
  int directoryRank = 0;
  unsigned humanBase = 0;
  Order order = Order::Name;
  size_t depth = SIZE_MAX, fileLimit = 0;
  Vector<std::string_view> included, excluded;
  std::optional<std::string_view> charset, output, timeFormat;
};

void setDepth(Process &proc, TreeOptions &options, std::string_view text) {
  if (options.depth = parseSize(text).value; options.depth == 0)
    proc.die(1, "Invalid level, must be greater than 0.");
}
void setFileLimit(Process &, TreeOptions &options, std::string_view text) { options.fileLimit = parseSize(text).value; }

void setOrder(Process &proc, TreeOptions &options, std::string_view word) {
  options.order = choose<Order>(proc, "--sort", word,
                                {{"name", Order::Name},
                                 {"version", Order::Version},
                                 {"size", Order::Size},
                                 {"mtime", Order::Modified},
                                 {"ctime", Order::Changed}});
}

constexpr Option kOptions[] = {
    flag<&TreeOptions::showsHidden>('a', "", "show names that start with a dot"),
    flag<&TreeOptions::onlyDirectories>('d', "", "show only directories"),
    flag<&TreeOptions::followsLinks>('l', "", "follow links to directories"),
    flag<&TreeOptions::showsPaths>('f', "", "show whole paths"),
    noEffect('x', "", "", "stay on one file system"),
    handler<setDepth>('L', "", "N", "go at most N levels down"),
    value<&TreeOptions::included>('P', "", "PATTERN", "show only files that match; | separates patterns"),
    value<&TreeOptions::excluded>('I', "", "PATTERN", "leave out what matches"),
    flag<&TreeOptions::obeysGit>(0, "gitignore", "leave out what .gitignore files name"),
    flag<&TreeOptions::ignoresCase>(0, "ignore-case", "match without regard to case"),
    flag<&TreeOptions::matchesDirectories>(0, "matchdirs", "show all of a directory that matches -P"),
    flag<&TreeOptions::detailsFirst>(0, "metafirst", "put details at the start of the line"),
    flag<&TreeOptions::prunes>(0, "prune", "leave out directories with nothing to show"),
    flag<&TreeOptions::reports, false>(0, "noreport", "leave out the counts at the end"),
    value<&TreeOptions::charset>(0, "charset", "NAME", "draw with UTF-8, or else with ASCII"),
    handler<setFileLimit>(0, "filelimit", "N", "stay out of directories with more than N entries"),
    value<&TreeOptions::output>('o', "", "FILE", "write to FILE"),
    flag<&TreeOptions::unprintable, '?'>('q', "", "write unprintable characters as ?"),
    flag<&TreeOptions::unprintable, '\0'>('N', "", "write them as they are"),
    flag<&TreeOptions::quotes>('Q', "", "put names in double quotes"),
    flag<&TreeOptions::showsMode>('p', "", "show permissions"),
    flag<&TreeOptions::showsOwner>('u', "", "show owners"),
    flag<&TreeOptions::showsGroup>('g', "", "show groups"),
    flag<&TreeOptions::showsSize>('s', "", "show sizes"),
    flag<&TreeOptions::humanBase, 1024U>('h', "", "show sizes as 1.5K and 23M"),
    flag<&TreeOptions::humanBase, 1000U>(0, "si", "the same in powers of 1000"),
    flag<&TreeOptions::sumsSizes>(0, "du", "show sizes, adding up what is in directories"),
    flag<&TreeOptions::showsTime>('D', "", "show times"),
    value<&TreeOptions::timeFormat>(0, "timefmt", "FORMAT", "the same, in this format"),
    flag<&TreeOptions::classifies>('F', "", "mark each name with one of */| for its type"),
    flag<&TreeOptions::showsInode>(0, "inodes", "show each file's number"),
    flag<&TreeOptions::order, Order::Version>('v', "", "sort numbers in names by value"),
    flag<&TreeOptions::order, Order::Modified>('t', "", "sort by time of modification"),
    flag<&TreeOptions::order, Order::Changed>('c', "", "sort by time of change"),
    noEffect('U', "", "", "do not sort; directories are already in order"),
    flag<&TreeOptions::isReversed>('r', "", "reverse the order"),
    flag<&TreeOptions::directoryRank, -1>(0, "dirsfirst", "put directories first"),
    flag<&TreeOptions::directoryRank, 1>(0, "filesfirst", "put them last"),
    handler<setOrder>(0, "sort", "WORD", "name, version, size, mtime or ctime"),
    flag<&TreeOptions::indents, false>('i', "", "do not indent"),
    noEffect('n', "", "", "do not use colours"),
    noEffect('C', "", "", "use colours"),
    flag<&TreeOptions::isJson>('J', "", "write JSON"),
};

// The nodes of a tree are in one vector, with those of a directory side by side.
struct Node {
  String name;
  Stat stat = {}, target = {};
  String link = {}, note = {};
  size_t first = 0, count = 0;
  bool isPruned = false;
};

class Gatherer {
public:
  Gatherer(Process &proc, const TreeOptions &options) : proc_(proc), options_(options) {}

  Vector<Node> gather(std::string_view root) {
    nodes_ = {Node{String(root), *proc_.files().stat(root, Follow::No), *proc_.files().stat(root)}};
    fill(0, 0, options_.included.empty());
    return std::move(nodes_);
  }
  bool hadErrors() const { return hadErrors_; }

private:
  struct IgnoreFile {
    PathRules rules;
    size_t pathSize; // Of its directory.
  };

  bool matches(const Vector<std::string_view> &lists, const Node &node) const {
    for (const std::string_view list : lists) {
      for (std::string_view pattern : split(list, '|')) {
        pattern.remove_suffix(node.target.isDirectory() && pattern.ends_with('/'));
        if (Pattern::cached(proc_.cache(), pattern, kPatternUtf8 | (options_.ignoresCase ? kPatternIgnoreCase : 0))
                ->matches(node.name))
          return true;
      }
    }
    return false;
  }

  void readIgnoreFile(InodeId directory) {
    PathRules &rules = ignoreFiles_.emplace_back(IgnoreFile{{}, path_.size()}).rules;
    const InodeId home = std::exchange(proc_.directory, directory);
    const Result<Chunk> text = proc_.readFile(".gitignore");
    proc_.directory = home;
    String error;
    forEachLine(text->view(), '\n', [&](std::string_view line) { rules.add(line, false, error); });
  }

  bool isIgnored(const Node &node) const {
    for (auto file = ignoreFiles_.rbegin(); file != ignoreFiles_.rend(); ++file)
      if (const auto verdict = file->rules.judge(path_.substr(file->pathSize) + node.name, node.stat.isDirectory());
          verdict != PathRules::Verdict::None)
        return verdict == PathRules::Verdict::Matched;
    return false;
  }

  String sortKey(const Node &node) const {
    String key;
    if (options_.order == Order::Version)
      appendVersionKey(key, node.name);
    else if (options_.order != Order::Name)
      appendCountKey(key, options_.order == Order::Size
                              ? ~node.stat.size
                              : (options_.order == Order::Modified ? node.stat.modified : node.stat.changed) / kSecond ^
                                    INT64_MIN);
    return key += node.name;
  }

  void sort(size_t first) {
    if (options_.order == Order::Name && !options_.isReversed && options_.directoryRank == 0)
      return;
    std::sort(nodes_.begin() + static_cast<ptrdiff_t>(first), nodes_.end(), [&](const Node &left, const Node &right) {
      chargeWork(16);
      if (const int rank = options_.directoryRank * (left.target.isDirectory() - right.target.isDirectory()))
        return rank < 0;
      return options_.isReversed ? sortKey(right) < sortKey(left) : sortKey(left) < sortKey(right);
    });
  }

  void addEntries(InodeId directory, Vector<DirectoryEntry> &entries, bool takesAll) {
    for (DirectoryEntry &entry : entries) {
      if (entry.name[0] == '.' && !options_.showsHidden)
        continue;
      Files files = proc_.files().at(directory);
      Node node{std::move(entry.name)};
      node.stat = node.target = *files.stat(node.name, Follow::No);
      if (node.stat.isSymlink()) {
        node.target = *files.stat(node.name);
        node.link = *files.readLink(node.name);
      }
      const bool isEntered = options_.followsLinks ? node.target.isDirectory() : node.stat.isDirectory();
      if ((node.target.isDirectory() || !options_.onlyDirectories) &&
          (isEntered || takesAll || matches(options_.included, node)) && !matches(options_.excluded, node) &&
          !isIgnored(node))
        nodes_.push_back(std::move(node));
    }
  }

  void fill(size_t index, size_t depth, bool takesAll) {
    checkStack();
    if (!options_.obeysGit)
      return fillEntries(index, depth, takesAll);
    const size_t pathSize = path_.size();
    append(path_, nodes_[index].name, '/');
    readIgnoreFile(nodes_[index].target.id);
    fillEntries(index, depth, takesAll);
    ignoreFiles_.pop_back();
    path_.resize(pathSize);
  }

  void fillEntries(size_t index, size_t depth, bool takesAll) {
    const InodeId id = nodes_[index].target.id;
    if (options_.followsLinks && !seen_.find(id))
      seen_.insert(id, true);
    Result<Vector<DirectoryEntry>> entries =
        nodes_[index].target.isDirectory() ? proc_.files().at(id).list(".") : Error(ENOTDIR);
    const size_t first = nodes_.size();
    addEntries(id, *entries, takesAll);
    if (const size_t count = nodes_.size() - first;
        !entries || (options_.fileLimit > 0 && count > options_.fileLimit)) {
      nodes_.resize(first);
      nodes_[index].note = entries ? concat(count, " entries exceeds filelimit, not opening dir") : "error opening dir";
      hadErrors_ |= depth > 0 || id == 0;
      return;
    }
    sort(first);
    const size_t end = nodes_.size();
    for (size_t i = first; i < end; ++i) {
      const bool isMatch = options_.matchesDirectories && matches(options_.included, nodes_[i]);
      if (nodes_[i].target.isDirectory() && options_.followsLinks && nodes_[i].stat.isSymlink() &&
          seen_.find(nodes_[i].target.id))
        nodes_[i].note = "recursive, not followed";
      else if ((options_.followsLinks ? nodes_[i].target : nodes_[i].stat).isDirectory() && depth + 1 < options_.depth)
        fill(i, depth + 1, takesAll || isMatch);
      nodes_[i].isPruned = options_.prunes && !options_.onlyDirectories && !isMatch && nodes_[i].target.isDirectory() &&
                           nodes_[i].count == 0;
      nodes_[index].stat.size += options_.sumsSizes && !nodes_[i].isPruned ? nodes_[i].stat.size : 0;
    }
    Node *const start = nodes_.data() + first;
    nodes_[index].first = first;
    nodes_[index].count =
        std::remove_if(start, nodes_.data() + end, [](const Node &node) { return node.isPruned; }) - start;
  }

  Process &proc_;
  const TreeOptions &options_;
  Vector<Node> nodes_;
  SortedMap<InodeId, bool> seen_;
  Vector<IgnoreFile> ignoreFiles_;
  String path_;
  bool hadErrors_ = false;
};

class Printer {
public:
  Printer(Process &proc, const TreeOptions &options, Writer &out)
      : proc_(proc), options_(options), out_(out), utf8_(proc.usesUtf8()),
        drawsUtf8_(options.charset ? equalsIgnoringAsciiCase(*options.charset, "utf-8") ||
                                         equalsIgnoringAsciiCase(*options.charset, "utf8")
                                   : utf8_) {}

  void printRoot(const Vector<Node> &nodes) {
    const Node &root = nodes[0];
    if (options_.isJson)
      out_.write(nodes_ ? ",\n" : "[\n");
    nodes_ = nodes.data();
    const std::string_view name = options_.showsPaths ? withoutTrailingSlashes(root.name) : root.name;
    // An empty root, or one that is missing, is not counted.
    directories_ -= root.target.isDirectory() && root.count == 0 && root.note.empty();
    files_ -= root.stat.id == 0;
    bytes_ += root.stat.size;
    print(root, String(name), "", "");
  }

  void printReport() {
    const bool showsFiles = !options_.onlyDirectories;
    if (options_.isJson && options_.reports)
      out_.print("\n,\n  {\"type\":\"report\"", options_.sumsSizes ? concat(",\"size\":", bytes_) : "",
                 ",\"directories\":", directories_, showsFiles ? concat(",\"files\":", files_) : "", '}');
    if (options_.isJson)
      out_.write(options_.reports ? "\n]\n" : "\n\n]\n");
    else if (options_.reports)
      out_.print('\n',
                 options_.sumsSizes ? concat(' ', sizeText(bytes_), options_.humanBase ? "" : " bytes", " used in ")
                                    : "",
                 directories_, directories_ == 1 ? " directory" : " directories",
                 showsFiles ? concat(", ", files_, files_ == 1 ? " file" : " files") : "", '\n');
  }

private:
  String sizeText(uint64_t size) const {
    String text;
    const unsigned base = options_.humanBase;
    if (size < base || base == 0) {
      appendInteger(text, {.width = base ? 4 : 11, .letter = 'u'}, static_cast<int64_t>(size));
      return text;
    }
    size_t power = 0;
    for (; size >= uint64_t{base} * base; size /= base)
      ++power;
    appendFloat(text, {.width = 3, .precision = size / base < 10, .letter = 'f'}, static_cast<double>(size) / base);
    return text += (base == 1000 ? "kMGTPE" : "KMGTPE")[power];
  }

  String timeText(const Stat &file) const {
    const Nanoseconds time = options_.order == Order::Changed ? file.changed : file.modified, now = proc_.now();
    const bool isRecent = time <= now && time > now - kSecond * 86400 * 186;
    return formatTime(options_.timeFormat.value_or(isRecent ? "%b %e %R" : "%b %e  %Y"),
                      TimeZone(proc_.getenv("TZ")).toCivil(Instant::fromNanoseconds(time)));
  }

  String details(const Stat &file) const {
    String text;
    if (options_.showsInode)
      appendInteger(text += ' ', {.width = 7, .letter = 'u'}, static_cast<int64_t>(file.id));
    if (options_.showsMode)
      append(text, ' ', modeString(file.type, file.mode));
    for (int i = options_.showsOwner + options_.showsGroup; i > 0; --i)
      append(text, ' ', ownerName(file.owner), "    ");
    if (options_.showsSize)
      append(text, ' ', sizeText(file.size));
    if (options_.showsTime)
      append(text, ' ', timeText(file));
    return text.empty() ? text : text.replace(0, 1, "[").append("]  ");
  }

  String shown(std::string_view name) const {
    String text(options_.quotes, '"');
    for (size_t offset = 0; offset < name.size();) {
      const Character character = decodeCharacter(name, offset, utf8_);
      if (!options_.unprintable || isPrintable(name[offset]) || isInClass(character.code, CharClass::Print))
        text += name.substr(offset, character.length);
      else
        append(text, options_.unprintable,
               options_.unprintable == '?' ? "" : octalString(character.code % kInvalidBase, 3));
      offset += character.length;
    }
    return text.append(options_.quotes, '"');
  }

  void printLine(const Node &node, std::string_view name, std::string_view lead) {
    const String detail = node.stat.id ? details(node.stat) : String();
    out_.print(options_.detailsFirst ? detail : "", options_.indents ? lead : "", options_.detailsFirst ? "" : detail,
               shown(name));
    if (!node.link.empty())
      out_.print(" -> ", shown(node.link));
    if (const Stat &file = node.target; options_.classifies)
      out_.write(file.isDirectory()                     ? options_.onlyDirectories ? "" : "/"
                 : file.type == FileType::Fifo          ? "|"
                 : file.isRegular() && file.mode & 0111 ? "*"
                                                        : "");
    out_.print(node.note.empty() ? "" : concat("  [", node.note, ']'), '\n');
  }

  void printFields(const Node &node, std::string_view name) {
    constexpr std::string_view kTypes[] = {"file", "directory", "link", "fifo", "char"};
    const Stat &file = node.stat;
    String text = concat("{\"type\":\"", kTypes[static_cast<size_t>(file.type)], '"');
    const auto add = [&](bool isShown, std::string_view key, std::string_view value) {
      if (isShown)
        appendJsonString(text += concat(",\"", key, "\":"), value);
    };
    add(true, "name", name);
    add(!node.link.empty(), "target", node.link);
    append(text, options_.showsInode ? concat(",\"inode\":", file.id) : "");
    add(options_.showsMode, "mode", octalString(file.mode, 4));
    add(options_.showsMode, "prot", modeString(file.type, file.mode));
    add(options_.showsOwner, "user", ownerName(file.owner));
    add(options_.showsGroup, "group", ownerName(file.owner));
    add(options_.humanBase, "size", trim(sizeText(file.size)));
    append(text, options_.showsSize && !options_.humanBase ? concat(",\"size\":", file.size) : "");
    add(options_.showsTime, "time", options_.showsTime ? timeText(file) : "");
    add(!node.note.empty(), "error", node.note);
    out_.write(text);
  }

  // `margin` goes before the lines of its entries, and `lead` before its own.
  void print(const Node &node, const String &name, std::string_view margin, std::string_view lead) {
    checkStack();
    ++(node.target.isDirectory() ? directories_ : files_);
    if (options_.isJson) {
      out_.print("  ", margin);
      printFields(node, name);
      out_.write(node.count ? ",\"contents\":[\n" : "}");
    } else {
      printLine(node, name, lead);
    }
    for (size_t i = 0; i < node.count; ++i) {
      const Node &child = nodes_[node.first + i];
      const bool isLast = i + 1 == node.count;
      const std::string_view branch = drawsUtf8_ ? isLast ? "└── " : "├── " : isLast ? "`-- " : "|-- ";
      const std::string_view stem = options_.isJson ? "  " : isLast ? "    " : drawsUtf8_ ? "│\u00A0\u00A0 " : "|   ";
      print(child, options_.showsPaths ? joinPath(name, child.name) : child.name, concat(margin, stem),
            concat(margin, branch));
      if (options_.isJson)
        out_.print(isLast ? "\n  " : ",\n", isLast ? margin : "", isLast ? "]}" : "");
    }
  }

  Process &proc_;
  const TreeOptions &options_;
  Writer &out_;
  const bool utf8_, drawsUtf8_;
  const Node *nodes_ = nullptr;
  int64_t directories_ = 0, files_ = 0;
  uint64_t bytes_ = 0;
};

int runTree(Process &proc, TreeOptions &options, Args roots) {
  options.showsSize |= options.humanBase || options.sumsSizes;
  options.showsTime |= options.timeFormat.has_value();
  Result<Writer> file = options.output ? proc.openWriter(*options.output) : Writer();
  if (!file)
    return proc.warn("invalid filename '", *options.output, '\'');
  Gatherer gatherer(proc, options);
  Printer printer(proc, options, options.output ? *file : proc.out());
  constexpr std::string_view kHere[] = {"."};
  for (const std::string_view root : roots.empty() ? kHere : roots)
    printer.printRoot(gatherer.gather(root));
  printer.printReport();
  return file->flush() || gatherer.hadErrors() ? 2 : 0;
}

} // namespace

extern constexpr Command treeCommand = makeCommand<runTree>({.name = "tree",
                                                             .usage = "[OPTION]... [DIRECTORY]...",
                                                             .summary = "Draw what is in directories.",
                                                             .options = kOptions,
                                                             .version = "v2.1.0"});

} // namespace vshvm
