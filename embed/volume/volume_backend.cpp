#include "embed/volume/volume_backend.h"

namespace vshvm {
namespace {

using Kind = Edit::Kind;

constexpr size_t kLongestTarget = 4096;

} // namespace

template <class Action> auto VolumeBackend::onDraft(const Action &action) {
  try {
    return action(*transaction_->draft);
  } catch (const FileError &) {
    throw;
  } catch (const std::exception &error) {
    transaction_->failure = error.what();
    throw;
  }
}

std::optional<FileInfo> VolumeBackend::stat(std::string_view path) {
  const Draft::Node *node = onDraft([&](Draft &draft) { return draft.find(path); });
  return node ? std::optional(node->info) : std::nullopt;
}

std::vector<FileEntry> VolumeBackend::list(std::string_view path) {
  return onDraft([&](Draft &draft) { return draft.list(draft.get(path)); });
}

size_t VolumeBackend::read(std::string_view path, uint64_t offset, std::span<char> buffer) {
  return onDraft([&](Draft &draft) { return draft.read(draft.get(path), offset, buffer); });
}

std::string VolumeBackend::readLink(std::string_view path) {
  char target[kLongestTarget];
  return {target, read(path, 0, target)};
}

void VolumeBackend::edit(Kind kind, std::string_view path, Edit::Numbers numbers, std::string_view bytes,
                         std::string_view source) {
  onDraft([&](Draft &draft) {
    Journal &journal = transaction_->journal;
    journal.makeRoom(bytes.size());
    numbers.start = journal.bytes.size();
    numbers.size = bytes.size();
    numbers.now = FileTime(std::chrono::nanoseconds(hostNanoseconds()));
    if (kind == Kind::Write || kind == Kind::Append || kind == Kind::Truncate)
      numbers.mode = draft.get(path).info.mode; // In case it has to be made again.
    Edit made{kind, std::string(path), std::string(source), numbers};
    journal.bytes.add(bytes);
    draft.apply(made);
    journal.add(std::move(made));
  });
}

void VolumeBackend::createFile(std::string_view path, unsigned mode) { edit(Kind::CreateFile, path, {.mode = mode}); }
void VolumeBackend::makeDirectory(std::string_view path, unsigned mode) {
  edit(Kind::MakeDirectory, path, {.mode = mode});
}
void VolumeBackend::symlink(std::string_view target, std::string_view path) {
  edit(Kind::Symlink, path, {.mode = 0777}, target);
}
void VolumeBackend::link(std::string_view existing, std::string_view path) { edit(Kind::Link, path, {}, {}, existing); }
void VolumeBackend::append(std::string_view path, std::string_view bytes) { edit(Kind::Append, path, {}, bytes); }
void VolumeBackend::truncate(std::string_view path, uint64_t size) { edit(Kind::Truncate, path, {.offset = size}); }
void VolumeBackend::remove(std::string_view path) { edit(Kind::Remove, path); }
void VolumeBackend::rename(std::string_view from, std::string_view to) { edit(Kind::Rename, to, {}, {}, from); }
void VolumeBackend::changeMode(std::string_view path, unsigned mode) { edit(Kind::ChangeMode, path, {.mode = mode}); }

void VolumeBackend::setTimes(std::string_view path, std::optional<FileTime> accessed,
                             std::optional<FileTime> modified) {
  edit(Kind::SetTimes, path, {.accessed = accessed, .modified = modified});
}

void VolumeBackend::write(std::string_view path, uint64_t offset, std::string_view bytes) {
  // If another call has filled the file meanwhile, this one replaces that, and does not mix with it.
  if (const std::optional<FileInfo> file = offset == 0 ? stat(path) : std::nullopt; file && file->size == 0)
    truncate(path, 0);
  edit(Kind::Write, path, {.offset = offset}, bytes);
}

void VolumeBackend::begin() {
  auto begun = std::make_unique<Transaction>(*file_);
  begun->database->run("BEGIN");
  begun->draft.emplace(*begun->database, container_, begun->journal.bytes);
  transaction_ = std::move(begun);
}

void VolumeBackend::store(Transaction &transaction) const {
  Database &database = *transaction.database;
  try {
    database.run("DELETE FROM containers WHERE 0"); // It gets the lock only if the snapshot is still the latest.
  } catch (const DatabaseBusy &) {
    database.rollBack();
    database.run("BEGIN IMMEDIATE");
    transaction.draft.emplace(database, container_, transaction.journal.bytes);
    transaction.journal.forEach([&](const Edit &edit) {
      try {
        transaction.draft->applyAgain(edit);
      } catch (const FileError &error) {
        database.fail("another call has changed '" + edit.path + "' meanwhile: " + error.what());
      }
    });
  }
  transaction.draft->store();
  StoredIndex::follow(database, transaction.draft->container(), transaction.journal);
  database.run("COMMIT");
}

void VolumeBackend::commit() {
  const std::unique_ptr<Transaction> ending = std::move(transaction_);
  if (ending->journal.empty())
    return;
  try {
    ending->failure.empty() ? store(*ending) : throw SandboxError(ending->failure);
  } catch (const SandboxError &error) {
    throw SandboxError(error.what() + std::string("; nothing that this call wrote there is kept"));
  }
}

} // namespace vshvm
