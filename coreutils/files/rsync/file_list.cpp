#include "coreutils/files/rsync/file_list.h"

#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "coreutils/files/rsync/report.h"

namespace vshvm::rsync {

FileList::FileList(Process &proc, const Options &options, Filters &filters, Report &report, Args sources)
    : proc_(proc), options_(options), filters_(filters), report_(report) {
  entries_.push_back({.name = "."});
  entries_[0].stat.type = FileType::Directory;
  if (sources.size() > 1 || options.filesFrom)
    byName_.emplace();
  if (options.filesFrom) {
    addListed(sources[0]);
  } else {
    report.startList();
    for (const std::string_view operand : sources)
      addSource(splitSource("", operand));
  }
  arrange();
}

void FileList::addListed(std::string_view directory) {
  const std::string_view path = options_.filesFrom.value_or("");
  Result<Reader> input = proc_.openInput(path);
  const Chunk text = input ? input->readAll() : Chunk();
  if (const Error error = input ? input->error() : input.error())
    fail(proc_, Failure::Usage, concat("rsync: failed to open files-from file ", path, ": ", error.message()));
  report_.startList();
  for (const std::string_view line : linesOfList(text.view(), options_)) {
    // No name leads out of the directory.
    String inside;
    for (const std::string_view part : split(line, '/')) {
      if (part == ".." && !inside.empty())
        inside.erase(inside.rfind('/', inside.size() - 2) + 1);
      else if (part != ".." && !part.empty())
        append(inside, part, '/');
    }
    if (inside.empty())
      inside = ".";
    else if (!line.ends_with('/'))
      inside.pop_back();
    addSource(splitSource(joinPath(directory, ""), inside));
  }
}

FileList::Source FileList::splitSource(std::string_view directory, std::string_view operand) const {
  const std::string_view last = operand.substr(operand.rfind('/') + 1);
  Source source{.base = String(directory), .meansContents = last.empty() || last == "." || last == ".."};
  if (!options_.isRelative) {
    source.base +=
        source.meansContents ? joinPath(operand, "") : String(operand.substr(0, operand.size() - last.size()));
    source.name = source.meansContents ? "." : last;
    return source;
  }
  const size_t mark = operand.find("/./");
  source.isAbsolute = mark == kNotFound && operand.starts_with('/');
  if (mark != kNotFound) {
    source.base += operand.substr(0, mark + 1);
    operand.remove_prefix(mark + 3);
  } else if (source.isAbsolute) {
    source.base += '/';
  }
  source.impliesTop = operand.starts_with("./");
  source.name = ".";
  for (const std::string_view part : split(operand, '/')) {
    proc_.work(1 + source.name.size() / 16);
    if (part == "..")
      report_.fail(Failure::Usage, concat("found \"..\" dir in relative path: ", operand));
    if (!part.empty() && part != ".")
      source.name = nameInside(source.name, part);
  }
  return source;
}

void FileList::reportGap(std::string_view action, std::string_view path, Error error) {
  report_.error("sender", action, path, error);
  hasGaps_ = true;
}

void FileList::addSource(Source source) {
  proc_.work(200);
  Files files = proc_.files();
  if (const Error error = source.base.empty() ? Error() : files.access(source.base, kMayExecute)) {
    if (!options_.ignoresMissing || !error.is(ENOENT))
      reportGap("change_dir", withoutTrailingSlashes(source.base), error);
    return;
  }
  if (source.impliesTop)
    add(0, ".", source.base + ".", *files.stat(source.base + "."), false);
  const String path = source.base + source.name;
  source.meansContents = source.meansContents && files.stat(path)->isDirectory();
  const Result<Stat> stat = files.stat(path, source.meansContents || options_.followsLinks ? Follow::Yes : Follow::No);
  if (!stat) {
    if (!stat.error().is(ENOENT))
      reportGap("link_stat", path, stat.error());
    else if (!options_.ignoresMissing)
      report_.error("sender", "link_stat", path, stat.error());
    return;
  }
  filters_.leaveAll();
  if (source.name != "." && filters_.excludes(Filters::Side::Sender, source.name, stat->isDirectory()))
    return;
  if (stat->isDirectory() && !options_.sendsDirectories)
    report_.note("skipping directory ", source.name);
  else
    addTree(source, addImplied(source));
}

// Adds the directories that lead to it, and gives the last.
size_t FileList::addImplied(const Source &source) {
  size_t parent = 0;
  for (size_t end = source.name.find('/'); end != kNotFound; end = source.name.find('/', end + 1)) {
    const String name = source.name.substr(0, end), path = source.base + name;
    parent = add(parent, name, path, *proc_.files().stat(path), source.isAbsolute);
  }
  return parent;
}

bool FileList::isReadable(Walk &walk) {
  const bool isBrokenLink = options_.followsLinks && walk.files().stat(walk.name(), Follow::No)->isSymlink() &&
                            walk.files().stat(walk.name()).error().is(ENOENT);
  if (isBrokenLink) {
    report_.error(concat("symlink has no referent: \"", absolutePath(proc_, walk.path()), '"'));
    hasGaps_ = true;
  } else if (walk.event() == Walk::Event::Loop) {
    reportGap("readlink_stat", walk.path(), Error(ELOOP));
  } else if (walk.event() == Walk::Event::Missing || !walk.stat()) {
    reportGap("readlink_stat", walk.path(), walk.event() == Walk::Event::Missing ? walk.error() : walk.stat().error());
  } else {
    return true;
  }
  return false;
}

void FileList::addTree(const Source &source, size_t parent) {
  const String root = source.name == "." && !source.base.empty() ? source.base : source.base + source.name;
  FollowLinks follow = source.meansContents ? FollowLinks::Operands : FollowLinks::Never;
  if (options_.followsLinks)
    follow = FollowLinks::Always;
  Vector<size_t> parents{parent};
  for (Walk walk(proc_, root, follow); walk.next();) {
    if (walk.event() == Walk::Event::Unreadable)
      reportGap("opendir", withoutTrailingSlashes(walk.path()), walk.error());
    if (walk.event() == Walk::Event::Leave || walk.event() == Walk::Event::Unreadable)
      continue;
    parents.resize(walk.depth() + 1);
    const bool isDirectory = walk.event() == Walk::Event::Enter;
    const String name = walk.depth() == 0 ? source.name : nameInside(entries_[parents.back()].name, walk.name());
    if (walk.depth() > 0 && filters_.excludes(Filters::Side::Sender, name, walk.type() == FileType::Directory)) {
      if (isDirectory)
        walk.skip();
      continue;
    }
    if (!isReadable(walk))
      continue;
    const size_t index = add(parents.back(), name, walk.path(), *walk.stat(), source.isAbsolute);
    if (!isDirectory)
      continue;
    const bool isWanted = options_.recurses || (walk.depth() == 0 && source.meansContents);
    if (!isWanted || (options_.staysOnMount && walk.isOnAnotherMount())) {
      walk.skip();
      continue;
    }
    entries_[index].isComplete = true;
    parents.push_back(index);
    filters_.enter(name, walk.path());
  }
}

// Of two with one name, a directory wins, and otherwise the first.
size_t FileList::add(size_t parent, std::string_view name, std::string_view path, Stat stat, bool isAbsolute) {
  proc_.work(50 + path.size() / 8);
  size_t index = entries_.size();
  if (name == ".")
    index = 0;
  else if (byName_)
    index = byName_->insert(name, index).first.value;
  if (index == entries_.size()) {
    entries_[parent].children.push_back(index);
    entries_.emplace_back();
  } else if (index == 0 ? sendsTop_ : entries_[index].stat.isDirectory() || !stat.isDirectory()) {
    return index;
  }
  sendsTop_ |= index == 0;
  for (const ModeTweak &tweak : options_.modeTweaks)
    if (!stat.isSymlink() && tweak.only != (stat.isDirectory() ? 'F' : 'D'))
      stat.mode = tweak.change.apply(stat.mode, stat.isDirectory() && !tweak.isNumber, proc_.umask);
  stat.owner = {options_.user.value_or(stat.owner.user), options_.group.value_or(stat.owner.group)};
  Entry &entry = entries_[index];
  entry.name = name;
  entry.source = path;
  entry.target = stat.isSymlink() && options_.keepsLinks ? *proc_.files().readLink(path) : String();
  entry.stat = stat;
  entry.isAbsolute = isAbsolute;
  return index;
}

bool FileList::precedes(std::string_view left, bool leftIsDirectory, std::string_view right, bool rightIsDirectory) {
  chargeWork(2);
  if (leftIsDirectory != rightIsDirectory)
    return rightIsDirectory;
  if (leftIsDirectory && left.size() < right.size() && right.starts_with(left))
    return static_cast<uint8_t>(right[left.size()]) > '/';
  if (leftIsDirectory && right.size() < left.size() && left.starts_with(right))
    return static_cast<uint8_t>(left[right.size()]) < '/';
  return left < right;
}

void FileList::arrange() {
  const auto isEmptyDirectory = [&](size_t index) {
    return entries_[index].stat.isDirectory() && entries_[index].children.empty();
  };
  const auto comesFirst = [&](size_t left, size_t right) {
    return precedes(entries_[left].lastPart(), entries_[left].stat.isDirectory(), entries_[right].lastPart(),
                    entries_[right].stat.isDirectory());
  };
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    proc_.work(4);
    if (options_.prunesEmpty)
      std::erase_if(entry->children, isEmptyDirectory);
    std::sort(entry->children.begin(), entry->children.end(), comesFirst);
  }
  for (Vector<size_t> pending{0}; !pending.empty(); proc_.work(4)) {
    const size_t index = pending.back();
    pending.pop_back();
    if (index != 0 || sendsTop_)
      order_.push_back(index);
    pending.insert(pending.end(), entries_[index].children.rbegin(), entries_[index].children.rend());
  }
}

void FileList::forEach(llvm::function_ref<void(const Entry &)> visit) const {
  for (const size_t index : order_) {
    proc_.work(10);
    visit(entries_[index]);
  }
}

} // namespace vshvm::rsync
