#pragma once

#include "coreutils/common/modes.h"
#include "vm/kernel/process.h"

namespace vshvm::rsync {

enum class Deletion : uint8_t { None, During, Before, After, Delayed };

// One --include, --exclude or --filter, or a file of them.
struct RuleSource {
  char kind; // + or -, or 0 for --filter.
  bool isFile;
  std::string_view text;
};

struct ModeTweak {
  char only; // D or F, or 0 for both.
  ModeChange change;
  bool isNumber; // Unlike chmod's, it sets the set-id bits of a directory too.
};

struct Options {
  // What is sent.
  std::optional<bool> recursionChoice, relativeChoice;
  bool archives = false, recurses = false, isRelative = false, sendsDirectories = false;
  bool followsLinks = false, staysOnMount = false, prunesEmpty = false, ignoresMissing = false, listsOnly = false;
  std::optional<std::string_view> filesFrom;
  char listTerminator = '\n';
  Vector<RuleSource> rules;

  // What is kept.
  bool keepsLinks = false, keepsHardLinks = false, keepsDevices = false, keepsSpecials = false;
  bool keepsModes = false, keepsExecutability = false, keepsUser = false, keepsGroup = false;
  bool keepsTimes = false, omitsDirectoryTimes = false, omitsLinkTimes = false;
  Vector<ModeTweak> modeTweaks;
  std::optional<AccountId> user, group;

  // What is replaced, and how.
  bool comparesContents = false, comparesOnlySize = false, ignoresTimes = false, skipsNewer = false;
  bool skipsExisting = false, skipsMissing = false, keepsDirectoryLinks = false;
  int64_t timeWindow = 0;
  uint64_t smallest = 0, largest = UINT64_MAX;
  bool isDryRun = false, writesInPlace = false, makesPath = false, removesSources = false, backsUp = false;
  std::optional<std::string_view> backupDirectory, backupSuffix, partialDirectory;
  bool delaysUpdates = false;
  Vector<std::string_view> linkDirectories;

  // What is deleted.
  Deletion deletion = Deletion::None;
  bool deletesExcluded = false, forces = false, ignoresErrors = false;
  uint64_t mostDeletions = UINT64_MAX;

  // What is said. Each level is that of --info, and by default follows from -v.
  int verbosity = 0, itemizing = 0, humanity = 1;
  std::optional<int> nameLevel, listLevel, statsLevel, deletionLevel, progressLevel;
  std::optional<std::string_view> format, logFile;
  std::string_view logFormat = "%i %n%L";
  bool isQuiet = false, listsAtOnce = false;

  std::string_view suffix() const { return backupSuffix.value_or(backupDirectory ? "" : "~"); }
  bool keepsTimeOf(const Stat &file) const {
    return keepsTimes && !(file.isDirectory() && omitsDirectoryTimes) && !(file.isSymlink() && omitsLinkTimes);
  }
};

} // namespace vshvm::rsync
