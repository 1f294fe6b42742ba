// Does a call's edits again on top of what others have committed since it began.
//
// That is as if the call had run after them, which is right if all that it had learnt is still true. If not, it can
// still count as having run before them, so long as they kept clear of what it changes. Otherwise it is in conflict.
#pragma once

#include "volumes/outdated_paths.h"

namespace vshvm {

class Replay {
public:
  // `began` is the container as the call found it. `onApplied`, if there is one, gets each edit as it is made now.
  Replay(Database &database, Draft &draft, const ContainerRow &began, std::function<void(const Edit &)> onApplied)
      : database_(database), draft_(draft), othersDerived_(draft.container().derivations != began.derivations),
        onApplied_(std::move(onApplied)) {}

  // Throws SandboxError for a conflict.
  void play(const Edit &original);
  // The edit as it would be had the call opened the empty files that others made first, and not made its own.
  Edit withStandIns(Edit edit) const;

  OutdatedPaths outdated;
  // The serials of the files that others made first, with those of the call's own that they stand in for.
  std::map<int64_t, int64_t> merged;

private:
  void playLook(const Edit &edit);
  void playChange(const Edit &edit);
  // Whether the edit is still to be made.
  bool adapt(const Edit &edit, Draft::Node *existing);
  void checkSource(const Edit &edit);
  void makeParents(const Edit &edit);
  void apply(Edit edit);
  bool isElsewhere(const Stamp &stamp);
  void noteOverlap(const std::string &path);
  [[noreturn]] void fail(const std::string &path, std::string_view reason = {}) const;

  Database &database_;
  Draft &draft_;
  const bool othersDerived_;
  const std::function<void(const Edit &)> onApplied_;
  std::map<int64_t, Stamp> asGoodAsNew_; // By the serials of the call's own.
  std::optional<std::string> staleLook_; // The first path of which it had learnt what is no longer true.
  bool overlaps_ = false;                // Whether others have changed something that it changes.
};

} // namespace vshvm
