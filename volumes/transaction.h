// One call's use of a container. It reads a snapshot and writes to a draft, so it holds up nobody. Its commit takes the
// file's lock, and if others have committed meanwhile, does its edits again on top of theirs.
#pragma once

#include "volumes/replay.h"
#include "volumes/volume_file.h"

#include <set>

namespace vshvm {

// Serials that stand in for others, so that an open file stays the same though another call turns out to have made it.
using Aliases = std::map<int64_t, int64_t>;

class Transaction {
public:
  // What a transaction had seen, for a call that goes on into the next.
  struct Knowledge {
    std::vector<Edit> looks;
    OutdatedPaths outdated;
  };

  Transaction(VolumeFile &file, const std::string &container, Aliases &aliases, Knowledge earlier);

  // For reading. It changes when the transaction catches up.
  Draft &draft() { return *draft_; }
  // The script has learnt something of the path, on which its later edits may depend.
  void noteLook(Edit::Kind kind, std::string_view path, Draft::Node *node);
  // If the next edit is to that path, it is a claim.
  void noteClaim(std::string_view path) { claimed_ = path; }
  void edit(Edit edit, std::string_view bytes);
  // From now on it sees all that others have committed.
  void catchUp();
  void commit();
  // After a commit.
  Knowledge takeKnowledge();
  [[noreturn]] void fail(std::string_view problem) const { database_->fail(problem); }

  std::string failure; // Once there has been one but for a wrong path, nothing of the call is kept.

private:
  void addLook(Edit look);
  void recordLooks();
  void keepIfStillTrue(Edit look);
  void adoptAliases(const Replay &replay);

  VolumeFile &file_;
  const std::string &container_;
  Aliases &aliases_;
  VolumeFile::Loan database_;
  Scratch written_;
  std::unique_ptr<Journal> journal_;
  std::unique_ptr<Draft> draft_;
  std::vector<Edit> looks_;                   // Those since the last edit. Nothing depends on them yet.
  std::set<std::string, std::less<>> missed_; // Some of the paths that it has already been seen not to find.
  size_t looksBytes_ = 0, missedBytes_ = 0;
  uint64_t lookedBytes_ = 0; // Of all looks since the last edit, those in the journal included.
  bool hasSurveyed_ = false; // Of this snapshot, so that no further look need be kept.
  int64_t commitsKnown_ = 0; // After its commit: those of its snapshot, and its own.
  OutdatedPaths outdated_;
  std::optional<std::string> claimed_;
};

} // namespace vshvm
