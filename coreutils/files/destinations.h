// What cp, mv, ln and install share: which operand goes where, and what becomes of a file that is in the way.
#pragma once

#include "coreutils/common/arguments.h"

namespace vshvm {

struct DestinationOptions {
  enum class Overwrite : uint8_t { Yes, No, Ask };

  std::optional<std::string_view> directory, backupKind, suffix;
  bool isNeverDirectory = false, isVerbose = false, makesBackups = false, onlyUpdates = false, stripsSlashes = false;
  bool keepsParents = false;
  Overwrite overwrite = Overwrite::Yes;

  static void askForBackups(Process &proc, DestinationOptions &options, std::string_view kind);
  static void setSuffix(Process &proc, DestinationOptions &options, std::string_view suffix);
};

inline constexpr Option kDestinationOptions[] = {
    handler<DestinationOptions::askForBackups>('b', "", "", "keep a file that is in the way under another name"),
    handler<DestinationOptions::askForBackups>(0, "backup", "[KIND]", "the same: none, simple, numbered or existing"),
    handler<DestinationOptions::setSuffix>('S', "suffix", "SUFFIX", "what the names of backups end in, by default ~"),
    value<&DestinationOptions::directory>('t', "target-directory", "DIRECTORY", "put every operand in DIRECTORY"),
    flag<&DestinationOptions::isNeverDirectory>('T', "no-target-directory",
                                                "never take the last operand for a directory to put them in"),
    flag<&DestinationOptions::isVerbose>('v', "verbose", "name each file"),
};

// For cp and mv.
inline constexpr Option kOverwriteOptions[] = {
    flag<&DestinationOptions::overwrite, DestinationOptions::Overwrite::Ask>('i', "interactive",
                                                                             "ask before replacing a file"),
    flag<&DestinationOptions::overwrite, DestinationOptions::Overwrite::No>('n', "no-clobber", "never replace a file"),
    flag<&DestinationOptions::stripsSlashes>(0, "strip-trailing-slashes", "drop slashes from the end of each SOURCE"),
    flag<&DestinationOptions::onlyUpdates>('u', "update", "replace only files that are older"),
};

// Calls `place`, which returns a status, for each source. `follow` is for a last operand that is a link.
int forEachDestination(Process &proc, DestinationOptions &options, Args operands,
                       llvm::function_ref<int(std::string_view source, std::string_view destination)> place,
                       Follow follow = Follow::Yes);

// Whether to go on, given -n, -u and -i.
bool wantsToReplace(Process &proc, const DestinationOptions &options, const Stat &source, std::string_view path,
                    const Stat &existing);
// Reports a file that would replace itself or one of another kind, and then returns true.
bool reportClash(Process &proc, std::string_view sourcePath, const Stat &source, std::string_view path,
                 const Stat &existing);
// Moves the file aside and gives its new name. Reports a failure.
std::optional<String> backUp(Process &proc, const DestinationOptions &options, std::string_view path);
// " (backup: 'NAME')", or nothing.
String backupNote(std::string_view backup);

// Keeps a later operand from replacing what an earlier one made.
class MadeFiles {
public:
  void add(InodeId id);
  bool has(InodeId id) const;

private:
  Vector<InodeId> ids_; // Sorted.
};

} // namespace vshvm
