#include "coreutils/archives/tar/job.h"

#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "text/prefix.h"
#include "text/quote.h"

#include <algorithm>

namespace vshvm::tar {
namespace {

FileType fileTypeOf(Type type) {
  switch (type) {
  case Type::Directory: return FileType::Directory;
  case Type::Symlink: return FileType::Symlink;
  case Type::Fifo: return FileType::Fifo;
  case Type::Character:
  case Type::Block: return FileType::Device;
  default: return FileType::Regular;
  }
}

PatternIndex indexOf(const Vector<Item> &items, Item::Kind kind) {
  Vector<PatternIndex::Entry> entries;
  for (size_t index = 0; index < items.size(); ++index) {
    const Item &item = items[index];
    if (item.kind == kind)
      entries.push_back(
          {withoutTrailingSlashes(item.text), item.matching.wildcards.value_or(kind == Item::Kind::Exclusion), index});
  }
  return PatternIndex(entries);
}

char typeLetterOf(const Member &member, char usual) {
  if (!member.hasKnownType())
    return '?';
  if (member.flag == kContinuation || member.flag == kVolumeLabel)
    return member.flag;
  if (member.flag == kContiguous)
    return 'C';
  if (member.type == Type::HardLink)
    return 'h';
  return member.type == Type::Block ? 'b' : usual;
}

} // namespace

Job::Job(Process &process, Options &given) : proc(process), options(given) {
  exclusions_ = indexOf(options.items, Item::Kind::Exclusion);
  const Operation operation = options.operation;
  if (operation != Operation::Create && operation != Operation::Append && operation != Operation::Update)
    names_ = indexOf(options.items, Item::Kind::Name);
  for (const Item &item : options.items)
    nameCount += item.kind == Item::Kind::Name;
}

bool Job::warnsOf(std::string_view keyword) const {
  bool isOn = true;
  for (std::string_view given : options.warnings)
    if (const bool isOff = takePrefix(given, "no-") || given == "none";
        given == "none" || given == "all" || keyword.starts_with(given))
      isOn = !isOff;
  return isOn;
}

String Job::cannot(std::string_view name, std::string_view action, Error error) const {
  return concat(shown(name), ": Cannot ", action, ": ", error.message());
}

String Job::shown(std::string_view name) const {
  String text;
  appendCEscaped(text, name, proc.usesUtf8());
  return text;
}

void Job::enterDirectoriesBefore(const Item *item) {
  for (; options.items.data() + itemsEntered_ < item; ++itemsEntered_) {
    if (const Item &each = options.items[itemsEntered_]; each.kind == Item::Kind::Directory) {
      if (const Error error = proc.files().changeDirectory(each.text))
        die(cannot(each.text, "open", error));
      hasLeftStart |= each.text != ".";
    }
  }
}

bool Job::matches(const Item &item, std::string_view name) const {
  const bool isExclusion = item.kind == Item::Kind::Exclusion;
  // Names are compared without their slashes, so an exclusion that ends in one matches nothing.
  const std::string_view text = isExclusion ? std::string_view(item.text) : withoutTrailingSlashes(item.text);
  String escaped;
  if (!item.matching.wildcards.value_or(isExclusion))
    appendEscapedPattern(escaped, text);
  const Ref<Pattern> pattern = Pattern::cached(proc.cache(), escaped.empty() ? text : escaped,
                                               (item.matching.ignoreCase ? kPatternIgnoreCase : 0) |
                                                   (item.matching.wildcardsMatchSlash ? 0 : kPatternExplicitSlash));
  const auto matchesItOrAParent = [&](std::string_view path) {
    for (size_t end = path.size(); end && end != kNotFound; end = item.recurses ? path.rfind('/', end - 1) : 0)
      if (proc.work(8), pattern->matches(path.substr(0, end)))
        return true;
    return false;
  };
  for (name = withoutTrailingSlashes(name); !matchesItOrAParent(name); name.remove_prefix(name.find('/') + 1))
    if (item.matching.anchored.value_or(!isExclusion) || !contains(name, '/'))
      return false;
  return true;
}

bool Job::isExcluded(std::string_view name, const Item *item) const {
  for (const size_t index : exclusions_.candidatesFor(name))
    if (&options.items[index] < item && matches(options.items[index], name))
      return true;
  return false;
}

std::optional<const Item *> Job::select(std::string_view name) {
  const Item *const end = options.items.data() + options.items.size();
  if (options.startingFile && !matches({Item::Kind::Name, String(*options.startingFile), options.matching}, name))
    return {};
  options.startingFile.reset();
  if (isExcluded(name, end))
    return {};
  for (const size_t index : names_.candidatesFor(name)) {
    Item &item = options.items[index];
    if (matches(item, name)) {
      item.occurrences += withoutTrailingSlashes(name) == withoutTrailingSlashes(item.text) || !item.occurrences;
      if (options.occurrence && item.occurrences != options.occurrence)
        return {};
      item.wasFound = true;
      return &item;
    }
  }
  return options.hasNameList || nameCount > 0 ? std::nullopt : std::optional(end);
}

void Job::reportUnmatchedOperands() {
  bool hasAdvised = false;
  for (const Item &item : options.items) {
    if (item.kind != Item::Kind::Name || item.wasFound)
      continue;
    if (!item.matching.wildcards && hasGlobCharacters(item.text, false) && !std::exchange(hasAdvised, true))
      warn("Pattern matching characters used in file names\n"
           "tar: Use --wildcards to enable pattern matching, or --no-wildcards to suppress this warning");
    fail(shown(withoutTrailingSlashes(item.text)),
         item.occurrences ? ": Required occurrence not found in archive" : ": Not found in archive");
  }
}

std::string_view Job::safeName(std::string_view name, bool isLinkTarget) {
  if (options.absoluteNames)
    return name;
  size_t length = 0;
  for (size_t start = 0, end = 0; start < name.size(); start = end + 1) {
    end = std::min(name.find('/', start), name.size());
    if (name.substr(start, end - start) == "..")
      length = end;
  }
  length = std::min(name.find_first_not_of('/', length), name.size());
  Vector<String> &said = removedPrefixes_[isLinkTarget];
  proc.work(said.size());
  if (length && std::find(said.begin(), said.end(), name.substr(0, length)) == said.end())
    warn("Removing leading `", said.emplace_back(name.substr(0, length)),
         isLinkTarget ? "' from hard link targets" : "' from member names");
  return length == name.size() ? "." : name.substr(length);
}

void Job::removeTree(std::string_view path) {
  for (Walk walk(proc, path); walk.next();) {
    if (walk.event() == Walk::Event::Enter)
      continue;
    Files files = walk.files();
    if (const Error error =
            walk.type() == FileType::Directory ? files.removeDirectory(walk.name()) : files.unlink(walk.name()))
      fail(cannot(walk.path(), "remove", error));
  }
}

void Job::list(const Member &member, std::string_view name) {
  if (!options.verbosity)
    return;
  String line;
  if (options.verbosity > 1) {
    const auto owner = [&](const String &text, uint64_t id) {
      return options.numericOwner || text.empty() ? concat(id) : text;
    };
    const String owners = concat(owner(member.user, member.userId), '/', owner(member.group, member.groupId), ' ');
    const bool isDevice = member.type == Type::Character || member.type == Type::Block;
    const String size = isDevice ? concat(member.deviceMajor, ',', member.deviceMinor) : concat(member.size);
    ownerWidth_ = std::max(ownerWidth_, owners.size() + size.size());
    line = concat(modeString(fileTypeOf(member.type), member.mode), ' ', owners,
                  String(ownerWidth_ - owners.size() - size.size(), ' '), size);
    line[0] = typeLetterOf(member, line[0]);
    const bool showsFraction = options.fullTime && member.modified.nanoseconds;
    String time;
    appendTime(time,
               showsFraction      ? "%F %T.%N"
               : options.fullTime ? "%F %T"
                                  : "%F %R",
               (options.utc ? TimeZone() : clock.zone()).toCivil(member.modified));
    if (showsFraction)
      time.resize(time.find_last_not_of('0') + 1);
    timeWidth_ = std::max(timeWidth_, time.size());
    append(line, ' ', time, String(timeWidth_ - time.size() + 1, ' '));
  }
  line += shown(name);
  if (options.verbosity > 1 && (member.type == Type::Symlink || member.type == Type::HardLink))
    append(line, member.type == Type::Symlink ? " -> " : " link to ", shown(member.linkTarget));
  if (options.verbosity > 1 && member.flag == kVolumeLabel)
    line += "--Volume Header--";
  if (options.verbosity > 1 && !member.hasKnownType())
    append(line, " unknown file type ", quoteValue({&member.flag, 1}, proc.usesUtf8()));
  if (options.verbosity > 2 && options.isIncremental && options.operation == Operation::List &&
      !member.listing.empty()) {
    for (const std::string_view entry : split(member.listing, '\0'))
      if (!entry.empty())
        append(line, '\n', entry[0], ' ', entry.substr(1));
    line += '\n';
  }
  if (index)
    index->writeLine(line);
  else if (listsToStderr)
    proc.printError(line, '\n');
  else
    proc.out().writeLine(line);
}

} // namespace vshvm::tar
