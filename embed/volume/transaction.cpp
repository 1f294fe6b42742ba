#include "embed/volume/transaction.h"

#include "embed/volume/stored_index.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

// Each takes some 300 bytes of memory.
constexpr size_t kMostLooksInMemory = 65536;

} // namespace

Transaction::Transaction(VolumeFile &file, const std::string &container, Aliases &aliases, Knowledge earlier)
    : file_(file), container_(container), aliases_(aliases), database_(file.borrow()), written_(file.folder()),
      journal_(std::make_unique<Journal>(file.folder())) {
  database_->run("BEGIN");
  draft_ = std::make_unique<Draft>(*database_, container_, written_);
  outdated_ = std::move(earlier.outdated);
  for (Edit &look : earlier.looks)
    keepIfStillTrue(std::move(look));
}

void Transaction::keepIfStillTrue(Edit look) {
  if (draft_->agreesWith(look))
    looks_.push_back(std::move(look));
  else if (!look.isGlance())
    outdated_.insert(std::move(look.path));
}

void Transaction::noteLook(Kind kind, std::string_view path, Draft::Node *node) {
  if (!outdated_.empty() && (kind == Kind::Read || !node || node->info.size == 0))
    outdated_.erase(std::string(path));
  if (node) {
    const unsigned bit = 1U << static_cast<int>(kind);
    if (node->looks & bit || node->isReplaced)
      return;
    node->looks |= bit;
  } else if (!missed_.emplace(path).second) {
    return;
  }
  looks_.push_back({.kind = kind, .path = std::string(path), .stamps = {.file = node ? node->stamp : Stamp()}});
  if (looks_.size() >= kMostLooksInMemory) {
    recordLooks();
    missed_.clear();
  }
}

void Transaction::recordLooks() {
  for (Edit &look : looks_) {
    draft_->apply(look);
    journal_->add(std::move(look));
  }
  looks_.clear();
  journal_->makeRoom();
}

void Transaction::edit(Edit edit, std::string_view bytes) {
  if (written_.size() + journal_->size() + bytes.size() > file_.options.callBytes)
    throw FileError(EDQUOT);
  const bool replaces =
      edit.kind == Kind::Write || edit.kind == Kind::Truncate || edit.kind == Kind::Rename || edit.kind == Kind::Remove;
  if (replaces && outdated_.contains(edit.path)) {
    // Emptying a file that is empty, as `exec 9>lock` does, loses nothing.
    const Draft::Node *node = draft_->find(edit.path);
    if (node && node->info.size > 0)
      fail("another call has changed '" + edit.path + "' since this one looked at it");
  }
  recordLooks();
  written_.makeRoom();
  edit.numbers.start = written_.size();
  edit.numbers.size = bytes.size();
  edit.numbers.now = FileTime(std::chrono::nanoseconds(hostNanoseconds()));
  written_.add(bytes);
  draft_->apply(edit);
  journal_->add(std::move(edit));
}

void Transaction::adoptAliases(const Replay &replay) {
  for (const auto &[serial, own] : replay.merged)
    aliases_[serial] = own;
}

void Transaction::catchUp() {
  VolumeFile::Loan latest = file_.borrow();
  latest->run("BEGIN");
  auto draft = std::make_unique<Draft>(*latest, container_, written_);
  if (draft->container() == draft_->container())
    return;
  auto journal = std::make_unique<Journal>(file_.folder());
  Replay replay(*latest, *draft, draft_->container(), [&](const Edit &edit) {
    journal->makeRoom();
    journal->add(edit);
  });
  journal_->forEach([&](const Edit &edit) { replay.play(edit); });
  outdated_.merge(replay.outdated);
  adoptAliases(replay);
  missed_.clear();
  draft_ = std::move(draft);
  journal_ = std::move(journal);
  database_ = std::move(latest);
  std::vector<Edit> looks;
  looks.swap(looks_);
  for (Edit &look : looks)
    keepIfStillTrue(replay.withStandIns(std::move(look)));
}

void Transaction::commit() {
  if (!journal_->hasChanges())
    return;
  if (!failure.empty())
    throw SandboxError(failure);
  Database &database = *database_;
  try {
    database.run("DELETE FROM containers WHERE 0"); // It gets the lock only if the snapshot is still the latest.
  } catch (const DatabaseBusy &) {
    const ContainerRow began = draft_->container();
    draft_.reset();
    database.rollBack();
    database.run("BEGIN IMMEDIATE");
    draft_ = std::make_unique<Draft>(database, container_, written_);
    Replay replay(database, *draft_, began, nullptr);
    journal_->forEach([&](const Edit &edit) { replay.play(edit); });
    adoptAliases(replay);
  }
  draft_->store(container_);
  StoredIndex::follow(database, draft_->container().directory, *journal_);
  database.run("COMMIT");
}

Transaction::Knowledge Transaction::takeKnowledge() {
  std::map<std::string, Edit> looks;
  const auto keep = [&](const Edit &look) {
    if (!look.isLook() || look.isGlance() || look.kind == Kind::List || looks.size() == kMostLooksInMemory)
      return;
    Edit &kept = looks[look.path];
    kept = look;
    // The sandbox knows of its own changes.
    const Draft::Node *node = draft_->find(look.path);
    if (node && node->isChanged) {
      kept.kind = Kind::Read;
      kept.stamps.file = node->stampOnceStored();
    }
  };
  journal_->forEach(keep);
  for (const Edit &look : looks_)
    keep(look);
  Knowledge knowledge{.outdated = std::move(outdated_)};
  for (auto &[path, look] : looks)
    knowledge.looks.push_back(std::move(look));
  return knowledge;
}

} // namespace vshvm
