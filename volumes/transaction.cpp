#include "volumes/transaction.h"

#include "volumes/stored_index.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

// Looks beyond the first wait on disk. Beyond the second, with no edit between them, the call counts as having seen
// all.
constexpr size_t kMostLookBytesInMemory = 8 << 20;
constexpr uint64_t kMostLookBytes = 64 << 20;

Edit surveyOf(int64_t commits) { return {.kind = Kind::Survey, .stamps = {.file = {.version = commits}}}; }

} // namespace

Transaction::Transaction(VolumeFile &file, const std::string &container, Aliases &aliases, Knowledge earlier)
    : file_(file), container_(container), aliases_(aliases), database_(file.beginReading()), written_(file.folder()),
      journal_(std::make_unique<Journal>(file.folder())) {
  draft_ = std::make_unique<Draft>(*database_, container_, written_);
  outdated_ = std::move(earlier.outdated);
  for (Edit &look : earlier.looks)
    keepIfStillTrue(std::move(look));
}

void Transaction::keepIfStillTrue(Edit look) {
  if (draft_->agreesWith(look))
    addLook(std::move(look));
  else
    outdated_.add(look);
}

void Transaction::addLook(Edit look) {
  looksBytes_ += look.bytesInMemory();
  looks_.push_back(std::move(look));
}

void Transaction::noteLook(Kind kind, std::string_view path, Draft::Node *node) {
  outdated_.noteLook(kind, path, node);
  if (node) {
    if (node->hasHad(kind) || node->isReplaced)
      return;
    node->looks |= Draft::Node::bitOf(kind);
  }
  if (hasSurveyed_ || (!node && missed_.contains(path)))
    return;
  Edit look{.kind = kind, .path = std::string(path), .stamps = {.file = node ? node->stamp : Stamp()}};
  lookedBytes_ += look.bytesInMemory();
  if (lookedBytes_ > kMostLookBytes || journal_->size() + looksBytes_ > file_.options.callBytes) {
    hasSurveyed_ = true;
    addLook(surveyOf(draft_->container().commits));
    return;
  }
  if (!node) {
    if (missedBytes_ > kMostLookBytesInMemory) {
      missed_.clear();
      missedBytes_ = 0;
    }
    missed_.emplace(path);
    missedBytes_ += look.bytesInMemory();
  }
  addLook(std::move(look));
  if (looksBytes_ > kMostLookBytesInMemory)
    recordLooks();
}

void Transaction::recordLooks() {
  for (Edit &look : looks_) {
    draft_->apply(look);
    journal_->add(std::move(look));
  }
  looks_.clear();
  looksBytes_ = 0;
  journal_->makeRoom();
}

void Transaction::edit(Edit edit, std::string_view bytes) {
  edit.numbers.isClaim = claimed_ == edit.path;
  claimed_.reset();
  if (written_.size() + journal_->size() + bytes.size() > file_.options.callBytes)
    throw FileError(EDQUOT);
  const bool replaces =
      edit.kind == Kind::Write || edit.kind == Kind::Truncate || edit.kind == Kind::Rename || edit.kind == Kind::Remove;
  if (replaces && !outdated_.isEmpty()) {
    // Emptying a file that is empty, as `exec 9>lock` does, loses nothing.
    const Draft::Node *node = draft_->find(edit.path);
    if (node && node->info.size > 0 && !node->isReplaced && outdated_.contains(edit.path, *node))
      fail("another call has changed '" + edit.path + "' since this one looked at it");
  }
  recordLooks();
  lookedBytes_ = 0;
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
  VolumeFile::Loan latest = file_.beginReading();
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
  missedBytes_ = 0;
  hasSurveyed_ = false;
  draft_ = std::move(draft);
  journal_ = std::move(journal);
  database_ = std::move(latest);
  std::vector<Edit> looks;
  looks.swap(looks_);
  looksBytes_ = 0;
  for (Edit &look : looks)
    keepIfStillTrue(replay.withStandIns(std::move(look)));
}

void Transaction::commit() {
  commitsKnown_ = draft_->container().commits + journal_->hasChanges();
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
  size_t bytes = 0;
  bool hasTooMany = false;
  const auto keep = [&](const Edit &look) {
    if (!look.isLook() || look.kind == Kind::List)
      return;
    if (look.kind == Kind::Survey || bytes > kMostLookBytesInMemory) {
      hasTooMany = true;
      return;
    }
    const Draft::Node *node = draft_->find(look.path);
    // Nobody's bytes are at stake where it saw only that a file was there, or the attributes of one that has gone.
    if (look.stamps.file.exists() && (look.kind == Kind::Probe || (look.kind == Kind::Inspect && !node)))
      return;
    // The sandbox knows of its own changes.
    Edit updated = look;
    if (node && node->isChanged) {
      updated.kind = look.stamps.file.exists() ? look.kind : Kind::Read;
      updated.stamps.file = node->stampOnceStored();
    }
    const auto [place, isNew] = looks.try_emplace(look.path, updated);
    if (isNew)
      bytes += look.bytesInMemory();
    else if (updated.kind >= place->second.kind)
      place->second = std::move(updated);
  };
  journal_->forEach(keep);
  for (const Edit &look : looks_)
    keep(look);
  Knowledge knowledge{.outdated = std::move(outdated_)};
  for (auto &[path, look] : looks)
    knowledge.looks.push_back(std::move(look));
  if (hasTooMany)
    knowledge.looks.push_back(surveyOf(commitsKnown_));
  return knowledge;
}

} // namespace vshvm
