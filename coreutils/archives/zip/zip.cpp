#include "base/string_map.h"
#include "coreutils/archives/zip/format.h"
#include "coreutils/archives/zip/names.h"
#include "coreutils/common/in_place.h"
#include "coreutils/common/inputs.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "vm/kernel/command.h"
#include "vm/kernel/local_time.h"

#include <algorithm>

namespace vshvm {
namespace zip {
namespace {

constexpr int kBadArchiveStatus = 3, kNothingStatus = 12, kCannotWriteStatus = 15, kUsageStatus = 16,
              kUnreadableStatus = 18;

enum class Action : uint8_t { Add, Update, Freshen, Delete };

struct ZipOptions {
  Action action = Action::Add;
  int level = 6;
  bool recurse = false, quiet = false, junkPaths = false, noDirectories = false, keepLinks = false, move = false;
  bool namesFromStdin = false, noExtraFields = false, test = false;
  Vector<std::string_view> operands, included, excluded;
  std::string_view password;
};

void setLevel(Process & /*proc*/, ZipOptions &options, std::string_view digits) { options.level = digits.back() - '0'; }

constexpr Option kOptions[] = {
    flag<&ZipOptions::recurse>('r', "recurse-paths", "add all that is in directories"),
    flag<&ZipOptions::action, Action::Update>('u', "update", "add only files that are new or newer"),
    flag<&ZipOptions::action, Action::Freshen>('f', "freshen", "only replace entries whose files are newer"),
    flag<&ZipOptions::action, Action::Delete>('d', "delete", "remove the entries that match"),
    flag<&ZipOptions::move>('m', "move", "remove files once they are added"),
    flag<&ZipOptions::junkPaths>('j', "junk-paths", "store only the last part of each name"),
    flag<&ZipOptions::noDirectories>('D', "no-dir-entries", "make no entries for directories"),
    flag<&ZipOptions::keepLinks>('y', "symlinks", "store symbolic links as links"),
    flag<&ZipOptions::namesFromStdin>('@', "names-stdin", "take names from standard input"),
    value<&ZipOptions::excluded>('x', "exclude", "PATTERN...", "leave out what matches"),
    value<&ZipOptions::included>('i', "include", "PATTERN...", "add only what matches"),
    flag<&ZipOptions::noExtraFields>('X', "strip-extra", "store no owners or exact times"),
    handler<setLevel>(Option::kDigits, "", "LEVEL", "how hard to compress, from 0 to 9"),
    value<&ZipOptions::password>('P', "password", "PASSWORD", "encrypt with zip's old and weak cipher"),
    flag<&ZipOptions::test>('T', "test", "check the archive afterwards"),
    flag<&ZipOptions::quiet>('q', "quiet", "show nothing"),
    noEffect('v', "verbose", "", "show sizes"),
    noEffect('g', "grow", "", "append in place"),
};

class Zipper {
public:
  Zipper(Process &proc, ZipOptions &options)
      : proc_(proc), options_(options), path_(options.operands[0]), zone_(localTimeZone(proc)),
        included_(proc, options.included), excluded_(proc, options.excluded) {
    if (!contains(baseName(path_), '.') && path_ != "-")
      path_ += ".zip";
  }

  int run() {
    if (const Result<Stat> existing = proc_.files().stat(path_); existing && path_ != "-") {
      oldBytes_ = *proc_.readFile(path_);
      std::optional<Archive> old = parseArchive(oldBytes_, zone_);
      if (!old)
        return fail(kBadArchiveStatus, "Zip file structure invalid");
      archive_ = std::move(*old);
      archiveFile_ = existing->id;
    }
    for (size_t index = 0; index < entries_.size(); ++index)
      positions_[entries_[index].name] = index;
    Vector<std::string_view> names(options_.operands.begin() + 1, options_.operands.end());
    Vector<String> listed;
    for (std::string_view line; options_.namesFromStdin && proc_.in().readLine(line);)
      if (!line.empty())
        listed.emplace_back(line.substr(0, line.size() - line.ends_with('\r')));
    names.insert(names.end(), listed.begin(), listed.end());
    if (options_.action == Action::Delete)
      deleteMatches(names);
    for (const std::string_view name : options_.action == Action::Delete ? Args() : Args(names))
      addTree(name);
    for (size_t index = 0; names.empty() && options_.action != Action::Add && options_.action != Action::Delete &&
                           index < entries_.size();
         ++index)
      addTree(String(entries_[index].name));
    if (hasChanged_)
      return save();
    if (options_.test && archiveFile_)
      return test();
    return options_.action == Action::Update || options_.action == Action::Freshen
               ? kNothingStatus
               : fail(kNothingStatus, "Nothing to do!");
  }

private:
  template <class... Parts> void say(const Parts &...parts) {
    if (!options_.quiet)
      path_ == "-" ? proc_.printError(parts...) : proc_.out().print(parts...);
  }
  int fail(int status, std::string_view problem) {
    options_.quiet = false;
    say("\nzip error: ", problem, " (", path_, ")\n");
    return status;
  }

  void deleteMatches(Args patterns) {
    const PatternList list(proc_, patterns);
    Vector<bool> isMatched(patterns.size());
    Vector<Entry> kept;
    String report;
    for (Entry &entry : entries_) {
      const Vector<size_t> places = list.findAll(entry.name);
      for (const size_t place : places)
        isMatched[place] = true;
      if (places.empty() || excluded_.matches(entry.name))
        kept.push_back(std::move(entry));
      else
        append(report, "deleting: ", entry.name, '\n');
    }
    entries_ = std::move(kept);
    hasChanged_ = !report.empty();
    for (size_t place = 0; place < patterns.size(); ++place)
      if (!isMatched[place])
        say("\tzip warning: name not matched: ", patterns[place], '\n');
    say(report);
  }

  void addTree(std::string_view root) {
    if (root == "-") {
      constexpr int kReadStatus = 11;
      const Chunk contents = proc_.in().readAll();
      dieIfUnreadable(proc_, proc_.in(), "-", kReadStatus);
      return add({.name = "-",
                  .mode = Entry::kRegular | 0600,
                  .modified = proc_.now() / kSecond,
                  .owner = proc_.credentials.effective},
                 contents);
    }
    for (Walk walk(proc_, root, options_.keepLinks ? FollowLinks::Never : FollowLinks::Always); walk.next();) {
      if (walk.event() == Walk::Event::Missing)
        say("\tzip warning: name not matched: ", walk.path(), '\n');
      else if ((walk.event() == Walk::Event::File || walk.event() == Walk::Event::Enter) && walk.stat())
        addFile(walk.path(), *walk.stat());
      if (!options_.recurse)
        walk.skip();
    }
  }

  void addFile(std::string_view path, const Stat &file) {
    std::string_view name = options_.junkPaths ? baseName(path) : withoutTrailingSlashes(path);
    while (name.starts_with('/') || name.starts_with("./"))
      name.remove_prefix(1);
    const unsigned type = file.isDirectory() ? Entry::kDirectory : file.isSymlink() ? Entry::kSymlink : Entry::kRegular;
    Entry entry{.name = concat(name, file.isDirectory() ? "/" : ""),
                .mode = type | file.mode,
                .modified = file.modified / kSecond,
                .owner = file.owner};
    const size_t *old = positions_.find(entry.name);
    if (name.empty() || name == "." || file.id == archiveFile_ ||
        (file.isDirectory() && (options_.junkPaths || options_.noDirectories)) || excluded_.matches(entry.name) ||
        (!included_.empty() && !included_.matches(entry.name)) ||
        (!old ? options_.action == Action::Freshen
              : options_.action != Action::Add && entry.modified <= entries_[*old].modified))
      return;
    const Result<Chunk> contents =
        file.isRegular() ? proc_.readFile(path) : Chunk::copyOf(file.isSymlink() ? *proc_.files().readLink(path) : "");
    if (!contents) {
      status_ = kUnreadableStatus;
      return say("\tzip warning: could not open for reading: ", name, '\n');
    }
    // With -j, two files may come to one name. The second would replace the first, which -m would then delete.
    const auto [source, isNew] = sources_.insert(entry.name, {String(path), file.id});
    if (!isNew && source.value.second == file.id)
      return;
    if (!isNew) {
      say("\tzip warning:   first full name: ", source.value.first, "\n                      second full name: ", path,
          "\n                     name in zip file repeated: ", entry.name, '\n',
          options_.junkPaths ? "                     this may be a result of using -j\n" : "");
      options_.quiet = false;
      say("\nzip error: Invalid command arguments (cannot repeat names in zip file)\n");
      proc_.exit(kUsageStatus);
    }
    add(std::move(entry), *contents);
    added_.emplace_back(path);
  }

  void add(Entry entry, const Chunk &contents) {
    compress(proc_, entry, contents, entry.isSymlink() ? 0 : options_.level);
    const auto [position, isNew] = positions_.insert(entry.name, entries_.size());
    say(isNew                                ? "  adding: "
        : options_.action == Action::Freshen ? "freshening: "
                                             : "updating: ",
        entry.name, entry.method == kStored ? " (stored " : " (deflated ", savedPercent(entry.size, entry.data.size()),
        "%)\n");
    if (!options_.password.empty() && !entry.isDirectory())
      encrypt(proc_, entry, options_.password);
    (isNew ? entries_.emplace_back() : entries_[position.value]) = std::move(entry);
    hasChanged_ = true;
  }

  // An archive that is there is replaced only by a whole one.
  Error writeOut() {
    const auto fill = [&](Writer &out) { writeArchive(out, archive_, zone_, !options_.noExtraFields); };
    if (path_ == "-") {
      fill(proc_.out());
      return proc_.out().flush();
    }
    const Result<Stat> old = proc_.files().stat(path_);
    if (old && old->isRegular() && old->links == 1 && proc_.permits(*old, kMayWrite)) {
      InPlaceEdit edit(proc_, *proc_.files().realPath(path_), old->mode, old->owner);
      if (edit.error())
        return edit.error();
      fill(edit.writer());
      return edit.commit("");
    }
    Result<Writer> file = proc_.openWriter(path_);
    if (!file)
      return file.error();
    fill(*file);
    const Error error = file->flush();
    if (error && !old)
      proc_.files().unlink(path_);
    return error;
  }

  int save() {
    if (const Error error = writeOut()) {
      options_.quiet = false;
      say("zip I/O error: ", error.message());
      return fail(kCannotWriteStatus, "Could not create output file");
    }
    if (entries_.empty())
      say("\tzip warning: zip file empty\n");
    if (const int status = options_.test ? test() : status_; status != status_)
      return status;
    for (size_t index = added_.size(); options_.move && index--;)
      if (proc_.files().unlink(added_[index]))
        proc_.files().removeDirectory(added_[index]);
    return status_;
  }

  int test() {
    constexpr int kTestStatus = 8;
    const bool isSound = std::all_of(entries_.begin(), entries_.end(), [&](Entry entry) {
      return entry.hasKnownMethod() && (!entry.isEncrypted() || decrypt(entry, options_.password)) &&
             decompress(proc_, entry, nullptr) == entry.crc;
    });
    say("test of ", path_, isSound ? " OK\n" : " FAILED\n");
    return isSound ? status_ : kTestStatus;
  }

  Process &proc_;
  ZipOptions &options_;
  String path_;
  TimeZone zone_;
  const PatternList included_, excluded_;
  Chunk oldBytes_;
  Archive archive_;
  Vector<Entry> &entries_ = archive_.entries;
  StringMap<size_t> positions_;
  StringMap<std::pair<String, InodeId>> sources_; // The file that each added name came from.
  Vector<String> added_;
  InodeId archiveFile_ = 0;
  bool hasChanged_ = false;
  int status_ = 0;
};

int runZip(Process &proc, const Command &command, Args arguments) {
  // -x and -i take every word up to the next option.
  Vector<std::string_view> words;
  std::string_view listOption;
  for (const std::string_view word : arguments) {
    if (word.starts_with('-') || word == "@")
      listOption = word == "-x" || word == "-i" || word == "--exclude" || word == "--include" ? word : "";
    else if (!listOption.empty() && words.back() != listOption)
      words.push_back(listOption);
    if (word != "@")
      words.push_back(word);
  }
  ZipOptions options;
  if (const std::optional<int> status = parseOptions(proc, command, words, &options, options.operands))
    return *status;
  if (options.operands.empty())
    options.operands = {"-", "-"};
  return Zipper(proc, options).run();
}

} // namespace
} // namespace zip

extern constexpr Command zipCommand = {.name = "zip",
                                       .usage = "[OPTION]... ARCHIVE [FILE]...",
                                       .summary = "Add files to a zip archive, or remove its entries.",
                                       .options = zip::kOptions,
                                       .usageStatus = zip::kUsageStatus,
                                       .version = "3.0",
                                       .main = zip::runZip};

} // namespace vshvm
