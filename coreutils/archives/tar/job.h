// What tar's operations share: the options, the names that they select, and the listing and messages.
#pragma once

#include "coreutils/archives/codec.h"
#include "coreutils/archives/tar/reader.h"
#include "coreutils/archives/tar/transform.h"
#include "coreutils/common/local_clock.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/pattern_index.h"
#include "coreutils/files/destinations.h"
#include "vm/kernel/accounts.h"

namespace vshvm::tar {

inline constexpr int kDifferStatus = 1, kFailureStatus = 2, kUsageStatus = 64;

enum class Operation : uint8_t { None, Create, Extract, List, Append, Update, Concatenate, Compare, Delete };
enum class OldFiles : uint8_t { Replace, Overwrite, Keep, Skip, KeepNewer };

// How a pattern matches names. The first two have other defaults for operands than for exclusions.
struct Matching {
  std::optional<bool> wildcards, anchored;
  bool ignoreCase = false, wildcardsMatchSlash = true;
};

// An operand, or something else whose place among them matters.
struct Item {
  enum class Kind : uint8_t { Name, Directory, Exclusion } kind;
  String text;
  Matching matching;
  bool recurses = true;
  bool wasFound = false;
  size_t occurrences = 0;
};

// A file that marks its directory as one to leave out.
struct ExclusionTag {
  enum class Keeps : uint8_t { Tag, Directory, Nothing } keeps;
  std::string_view name;
};

// A file of patterns for its directory.
struct IgnoreFile {
  std::string_view name;
  bool recurses;
};

struct NamedOwner {
  String name;
  std::optional<uint64_t> id; // Without one, each file keeps its own.
};

struct Options {
  Operation operation = Operation::None;
  std::string_view archive = "-";
  Compression compression = Compression::None;
  std::string_view program; // A command that compresses, in place of one of our own formats.
  std::optional<Format> format;
  OldFiles oldFiles = OldFiles::Replace;
  Matching matching;
  int verbosity = 0;
  size_t recordSize = 20 * kBlockSize, stripComponents = 0;
  bool compressesBySuffix = false, recurses = true, nullNames = false, hasNameList = false;
  bool absoluteNames = false, dereference = false, hardDereference = false, removeFiles = false, staysOnMount = false,
       ignoreFailedRead = false;
  bool toStdout = false, touch = false, ignoreZeros = false, clampTime = false;
  bool numericOwner = false, fullTime = false, utc = false, showTransformed = false, totals = false,
       ignoresCommandErrors = false;
  bool verbatimNames = false, hasBadList = false, hasPaxOptions = false, hasSameOrder = false;
  bool verifies = false, checksLinks = false, isIncremental = false;
  bool keepsDirectoryLinks = false, keepsDirectoryModes = false, emptiesDirectories = false;
  std::optional<size_t> level;
  std::optional<bool> samePermissions, sameOwner; // By default, for root.
  size_t occurrence = 0;
  DestinationOptions backups;
  Vector<ExclusionTag> tags;
  Vector<IgnoreFile> ignoreFiles;
  std::optional<NamedOwner> user, group;
  std::optional<ModeChange> mode;
  std::optional<Instant> modified, newerThan;
  std::optional<std::string_view> topLevel, command, startingFile, snapshot, indexFile;
  Transforms transforms;
  Vector<std::string_view> warnings;
  Vector<Item> items;
  Vector<std::string_view> operands; // Those not yet among the items.
  Vector<Chunk> words;               // Of options that are not from the command line.
  struct NameList {
    InodeId file;
    String path, askedBy;
  };
  Vector<NameList> lists; // Those that are being read, outermost first.
};

class Job {
public:
  Job(Process &process, Options &given);

  template <class... Parts> void warn(const Parts &...parts) { proc.printError("tar: ", parts..., '\n'); }
  // Whether --warning allows that kind. A keyword may be cut short there.
  bool warnsOf(std::string_view keyword) const;
  template <class... Parts> void warnOf(std::string_view keyword, const Parts &...parts) {
    if (warnsOf(keyword))
      warn(parts...);
  }
  template <class... Parts> void fail(const Parts &...parts) {
    warn(parts...);
    status = kFailureStatus;
  }
  template <class... Parts> [[noreturn]] void die(const Parts &...parts) {
    warn(parts..., "\ntar: Error is not recoverable: exiting now");
    proc.exit(kFailureStatus);
  }
  // "NAME: Cannot ACTION: reason"
  String cannot(std::string_view name, std::string_view action, Error error) const;
  String shown(std::string_view name) const;

  // What --remove-files has archived, in the order to remove it.
  struct Archived {
    InodeId directory; // That the path starts from.
    String path;
    bool isDirectory;
  };
  Vector<Archived> archived;

  // Goes to the directory of each -C before that item.
  void enterDirectoriesBefore(const Item *item);
  // By the exclusions before that item.
  bool isExcluded(std::string_view name, const Item *item) const;
  // The operand that selects a member, or the end of the items if there are none. Empty if it is not selected.
  std::optional<const Item *> select(std::string_view name);
  void reportUnmatchedOperands();

  // Without a leading / or anything up to a .., which it says once for each.
  std::string_view safeName(std::string_view name, bool isLinkTarget);
  void removeTree(std::string_view path);
  void list(const Member &member, std::string_view name);

  Process &proc;
  Options &options;
  Accounts accounts{proc};
  const LocalClock clock{proc};
  size_t nameCount = 0; // Among the items.
  int status = 0;
  bool listsToStderr = false, hasLeftStart = false;
  std::optional<Writer> index; // Takes the listing.

private:
  bool matches(const Item &item, std::string_view name) const;

  PatternIndex names_, exclusions_; // Of the items.
  size_t itemsEntered_ = 0;
  size_t ownerWidth_ = 19, timeWidth_ = 0;
  Vector<String> removedPrefixes_[2];
};

class Increment;

// It leaves out the archive's own file, and files no newer than a member that is `present`.
void addFiles(Job &job, ArchiveWriter &archive, const Vector<Member> &present, InodeId archiveFile,
              Increment *increment);
// Lists, extracts or compares members until the end or a problem.
void readMembers(Job &job, ArchiveReader &archive);
// Compares each with its file, for --verify.
void verifyMembers(Job &job, ArchiveReader &archive);
// Carries out the operation, and gives tar's status.
int run(Job &job);

} // namespace vshvm::tar
