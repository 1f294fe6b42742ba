#include "coreutils/archives/zip/format.h"
#include "coreutils/common/paths.h"
#include "coreutils/common/walk.h"
#include "text/string_map.h"
#include "vm/kernel/command.h"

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
      : proc_(proc), options_(options), path_(options.operands[0]), zone_(proc.getenv("TZ")) {
    if (!contains(baseName(path_), '.') && path_ != "-")
      path_ += ".zip";
  }

  int run() {
    if (const Result<Stat> existing = proc_.files().stat(path_); existing && path_ != "-") {
      std::optional<Vector<Entry>> entries = parseArchive(*proc_.readFile(path_), zone_);
      if (!entries)
        return fail(kBadArchiveStatus, "Zip file structure invalid");
      entries_ = std::move(*entries);
      archiveFile_ = existing->id;
    }
    for (size_t index = 0; index < entries_.size(); ++index)
      positions_[entries_[index].name] = index;
    const Args names = Args(options_.operands).subspan(1);
    for (const std::string_view name : names)
      options_.action == Action::Delete ? deleteMatches(name) : addTree(name);
    for (std::string_view name; options_.namesFromStdin && proc_.in().readLine(name);)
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

  void deleteMatches(std::string_view pattern) {
    const size_t count = std::erase_if(entries_, [&](const Entry &entry) {
      const bool matches =
          matchesAny(proc_, {&pattern, 1}, entry.name) && !matchesAny(proc_, options_.excluded, entry.name);
      if (matches)
        say("deleting: ", entry.name, '\n');
      return matches;
    });
    hasChanged_ |= count > 0;
    if (!count)
      say("\tzip warning: name not matched: ", pattern, '\n');
  }

  void addTree(std::string_view root) {
    if (root == "-")
      return add({.name = "-", .mode = Entry::kRegular | 0600, .modified = proc_.now() / kSecond},
                 proc_.in().readAll());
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
                .modified = file.modified / kSecond};
    const size_t *old = positions_.find(entry.name);
    if (name.empty() || name == "." || file.id == archiveFile_ ||
        (file.isDirectory() && (options_.junkPaths || options_.noDirectories)) ||
        matchesAny(proc_, options_.excluded, entry.name) ||
        (!options_.included.empty() && !matchesAny(proc_, options_.included, entry.name)) ||
        (!old ? options_.action == Action::Freshen
              : options_.action != Action::Add && entry.modified <= entries_[*old].modified))
      return;
    const Result<Chunk> contents =
        file.isRegular() ? proc_.readFile(path) : Chunk::copyOf(file.isSymlink() ? *proc_.files().readLink(path) : "");
    if (!contents) {
      status_ = kUnreadableStatus;
      return say("\tzip warning: could not open for reading: ", name, '\n');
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

  int save() {
    Result<Writer> file = path_ == "-" ? Writer() : proc_.openWriter(path_);
    if (file)
      writeArchive(path_ == "-" ? proc_.out() : *file, entries_, zone_, !options_.noExtraFields);
    if (const Error error = file ? file->flush() : file.error()) {
      proc_.out().print("zip I/O error: ", error.message());
      return fail(kCannotWriteStatus, "Could not create output file");
    }
    if (entries_.empty())
      say("\tzip warning: zip file empty\n");
    for (size_t index = added_.size(); options_.move && index--;)
      if (proc_.files().unlink(added_[index]))
        proc_.files().removeDirectory(added_[index]);
    return options_.test ? test() : status_;
  }

  int test() {
    constexpr int kTestStatus = 8;
    const bool isSound = std::all_of(entries_.begin(), entries_.end(), [&](Entry entry) {
      return (!entry.isEncrypted() || decrypt(entry, options_.password)) &&
             decompress(proc_, entry, nullptr) == entry.crc;
    });
    say("test of ", path_, isSound ? " OK\n" : " FAILED\n");
    return isSound ? status_ : kTestStatus;
  }

  Process &proc_;
  ZipOptions &options_;
  String path_;
  TimeZone zone_;
  Vector<Entry> entries_;
  StringMap<size_t> positions_;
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
