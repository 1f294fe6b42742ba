#include "volumes/volume_backend.h"

#include <algorithm>
#include <llvm/ADT/ScopeExit.h>

namespace vshvm {
namespace {

using Kind = Edit::Kind;

constexpr size_t kLongestTarget = 4096;
constexpr size_t kMostAliases = 4096;

} // namespace

template <class Action> auto VolumeBackend::inTransaction(const Action &action) {
  try {
    file_->checkProcess();
    if (!transaction_->failure.empty())
      throw SandboxError(transaction_->failure);
    return action(*transaction_);
  } catch (const FileError &) {
    throw;
  } catch (const std::exception &error) {
    transaction_->failure = error.what();
    throw;
  }
}

// It is on the file's path, which is all that two calls share of a file that each has made, and on the file itself,
// whichever name another knows it by.
class VolumeBackend::FileLock final : public Lock {
public:
  FileLock(VolumeBackend &backend, std::string_view path, LockKind kind)
      : backend_(backend), path_(path), kind_(kind) {}
  FileLock(const FileLock &) = delete;
  ~FileLock() override { lower(LockMode::None); }

  bool raise(LockMode wanted, bool insists) override {
    return backend_.inTransaction([&](Transaction &transaction) {
      Keys claimed;
      try {
        if (claimAll(transaction, wanted, claimed)) {
          release(keys_, mode_, /*lingers=*/false);
          keys_ = std::move(claimed);
          mode_ = wanted;
          editsBefore_ = backend_.editCount_;
          backend_.locks_.stopWaiting();
          return true;
        }
      } catch (...) {
        release(claimed, wanted, /*lingers=*/false);
        throw;
      }
      release(claimed, wanted, /*lingers=*/false);
      if (insists && backend_.locks_.waitsInCircle(refused_))
        transaction.fail("this call and another each wait for a lock that the other has, here that of '" + path_ + "'");
      return false;
    });
  }

  void lower(LockMode wanted) noexcept override {
    if (wanted == LockMode::Shared)
      for (const VolumeLocks::Key key : keys_)
        backend_.locks_.claimAgain(key, wanted);
    // A reader that has written nothing lets go at once, or two readers could never become writers.
    const bool hasSomethingToKeep = mode_ == LockMode::Exclusive || backend_.editCount_ != editsBefore_;
    release(keys_, mode_, backend_.transaction_ && hasSomethingToKeep);
    mode_ = wanted;
    if (wanted == LockMode::None) {
      keys_.clear();
      backend_.locks_.stopWaiting();
    }
  }

private:
  using Keys = std::vector<VolumeLocks::Key>;

  VolumeLocks::Key keyOf(const std::string &subject) const {
    return VolumeLocks::keyOf(backend_.container_, kind_, subject);
  }

  // Catching up may show another file at the path, which is then claimed as well.
  bool claimAll(Transaction &transaction, LockMode mode, Keys &claimed) {
    while (true) {
      Keys wanted = keys_;
      wanted.push_back(keyOf("/" + path_));
      if (const Draft::Node *node = transaction.draft().find(path_))
        wanted.push_back(keyOf(std::to_string(node->stamp.serial)));
      claimed.reserve(claimed.size() + wanted.size());
      bool isBehind = false;
      for (const VolumeLocks::Key key : wanted) {
        if (std::find(claimed.begin(), claimed.end(), key) != claimed.end())
          continue;
        const VolumeLocks::Claim claim = backend_.locks_.claim(key, mode);
        if (claim == VolumeLocks::Claim::Refused) {
          refused_ = key;
          return false;
        }
        claimed.push_back(key);
        isBehind = isBehind || claim == VolumeLocks::Claim::Taken;
      }
      if (!isBehind)
        return true;
      transaction.catchUp();
    }
  }

  void release(const Keys &keys, LockMode mode, bool lingers) const noexcept {
    for (const VolumeLocks::Key key : keys)
      backend_.locks_.release(key, mode, lingers);
  }

  VolumeBackend &backend_;
  const std::string path_;
  const LockKind kind_;
  LockMode mode_ = LockMode::None;
  Keys keys_;
  VolumeLocks::Key refused_ = 0;
  uint64_t editsBefore_ = 0;
};

std::unique_ptr<SharedBackend::Lock> VolumeBackend::makeLock(std::string_view path, LockKind kind) {
  return std::make_unique<FileLock>(*this, path, kind);
}

std::optional<FileInfo> VolumeBackend::stat(std::string_view path) {
  uint64_t storedSize = 0;
  return inspect(path, storedSize);
}

std::optional<FileInfo> VolumeBackend::inspect(std::string_view path, uint64_t &storedSize) {
  const Draft::Node *node = inTransaction([&](Transaction &transaction) { return transaction.draft().find(path); });
  if (!node)
    return std::nullopt;
  storedSize = node->parts * kVolumeBlockSize + node->writtenSize;
  FileInfo info = node->info;
  const auto alias = aliases_.find(node->stamp.serial);
  info.id = alias == aliases_.end() ? node->stamp.serial : alias->second;
  return info;
}

std::vector<FileEntry> VolumeBackend::list(std::string_view path) {
  return inTransaction([&](Transaction &transaction) {
    Draft::Node &directory = transaction.draft().get(path);
    transaction.noteLook(Kind::List, path, &directory);
    return transaction.draft().list(directory);
  });
}

size_t VolumeBackend::read(std::string_view path, uint64_t offset, std::span<char> buffer) {
  return inTransaction([&](Transaction &transaction) {
    Draft::Node &file = transaction.draft().get(path);
    transaction.noteLook(Kind::Read, path, &file);
    return transaction.draft().read(file, offset, buffer);
  });
}

uint64_t VolumeBackend::holeAt(std::string_view path, uint64_t offset) {
  return inTransaction([&](Transaction &transaction) {
    Draft::Node &file = transaction.draft().get(path);
    transaction.noteLook(Kind::Read, path, &file);
    return transaction.draft().holeAt(file, offset);
  });
}

std::string VolumeBackend::readLink(std::string_view path) {
  return inTransaction([&](Transaction &transaction) {
    char target[kLongestTarget];
    return std::string(target, transaction.draft().read(transaction.draft().get(path), 0, target));
  });
}

void VolumeBackend::noteLook(std::string_view path, Look look) {
  constexpr Kind kKinds[] = {Kind::Probe, Kind::Inspect, Kind::Read};
  inTransaction([&](Transaction &transaction) {
    if (look == Look::Claim)
      transaction.noteClaim(path);
    else
      transaction.noteLook(kKinds[static_cast<int>(look)], path, transaction.draft().find(path));
  });
}

void VolumeBackend::edit(Kind kind, std::string_view path, Edit::Numbers numbers, std::string_view bytes,
                         std::string_view source) {
  ++editCount_;
  inTransaction([&](Transaction &transaction) {
    transaction.edit({kind, std::string(path), std::string(source), numbers}, bytes);
  });
}

void VolumeBackend::createFile(std::string_view path, unsigned mode) {
  edit(Kind::CreateFile, path, {.mode = mode, .owner = creator});
}
void VolumeBackend::makeDirectory(std::string_view path, unsigned mode) {
  edit(Kind::MakeDirectory, path, {.mode = mode, .owner = creator});
}
void VolumeBackend::symlink(std::string_view target, std::string_view path) {
  edit(Kind::Symlink, path, {.mode = 0777, .owner = creator}, target);
}
void VolumeBackend::link(std::string_view existing, std::string_view path) { edit(Kind::Link, path, {}, {}, existing); }
void VolumeBackend::append(std::string_view path, std::string_view bytes) { edit(Kind::Append, path, {}, bytes); }
void VolumeBackend::truncate(std::string_view path, uint64_t size) { edit(Kind::Truncate, path, {.offset = size}); }
void VolumeBackend::remove(std::string_view path) { edit(Kind::Remove, path); }
void VolumeBackend::rename(std::string_view from, std::string_view to) { edit(Kind::Rename, to, {}, {}, from); }
void VolumeBackend::changeMode(std::string_view path, unsigned mode) { edit(Kind::ChangeMode, path, {.mode = mode}); }
void VolumeBackend::changeOwner(std::string_view path, FileOwner owner) {
  edit(Kind::ChangeOwner, path, {.owner = owner});
}

void VolumeBackend::setTimes(std::string_view path, std::optional<FileTime> accessed,
                             std::optional<FileTime> modified) {
  edit(Kind::SetTimes, path, {.accessed = accessed, .modified = modified});
}

void VolumeBackend::write(std::string_view path, uint64_t offset, std::string_view bytes) {
  edit(Kind::Write, path, {.offset = offset}, bytes);
}

void VolumeBackend::begin() {
  if (aliases_.size() > kMostAliases) // Only a file that has been open since it was made can miss its own.
    aliases_.clear();
  if (!isStillInUse)
    knowledge_ = {};
  transaction_ = std::make_unique<Transaction>(*file_, container_, aliases_, std::move(knowledge_));
  knowledge_ = {};
}

void VolumeBackend::commit() {
  const std::unique_ptr<Transaction> ending = std::move(transaction_);
  const auto unlock = llvm::make_scope_exit([&] { locks_.endTransaction(); });
  try {
    file_->checkProcess();
    ending->commit();
  } catch (const SandboxError &error) {
    throw SandboxError(error.what() + std::string("; nothing that this call wrote there is kept"));
  }
  if (isStillInUse)
    knowledge_ = ending->takeKnowledge();
}

} // namespace vshvm
