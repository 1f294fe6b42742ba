// A container as the back end of one mount.
#pragma once

#include "embed/files/shared_backend.h"
#include "volumes/locks.h"
#include "volumes/stored_index.h"
#include "volumes/transaction.h"

namespace vshvm {

class VolumeBackend final : public SharedBackend {
public:
  VolumeBackend(std::shared_ptr<VolumeFile> file, std::string container)
      : file_(std::move(file)), container_(std::move(container)), locks_(file_->path(), container_) {}

  // Any thread may use it, in a call or not.
  StoredIndex index() const { return {file_, container_}; }

  std::optional<FileInfo> stat(std::string_view path) override;
  std::optional<FileInfo> inspect(std::string_view path, uint64_t &storedSize) override;
  std::vector<FileEntry> list(std::string_view path) override;
  size_t read(std::string_view path, uint64_t offset, std::span<char> buffer) override;
  uint64_t holeAt(std::string_view path, uint64_t offset) override;
  std::string readLink(std::string_view path) override;
  void noteLook(std::string_view path, Look look) override;
  std::unique_ptr<Lock> makeLock(std::string_view path, LockKind kind) override;

  void createFile(std::string_view path, unsigned mode) override;
  void makeDirectory(std::string_view path, unsigned mode) override;
  void symlink(std::string_view target, std::string_view path) override;
  void link(std::string_view existing, std::string_view path) override;
  void write(std::string_view path, uint64_t offset, std::string_view bytes) override;
  void append(std::string_view path, std::string_view bytes) override;
  void truncate(std::string_view path, uint64_t size) override;
  void remove(std::string_view path) override;
  void rename(std::string_view from, std::string_view to) override;
  void changeMode(std::string_view path, unsigned mode) override;
  void changeOwner(std::string_view path, FileOwner owner) override;
  void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified) override;

  void begin() override;
  void commit() override;
  std::shared_ptr<FileBackend> forMount() override { return fork(); }
  std::shared_ptr<FileBackend> fork() override { return std::make_shared<VolumeBackend>(file_, container_); }

private:
  class FileLock;

  template <class Action> auto inTransaction(const Action &action);
  void edit(Edit::Kind kind, std::string_view path, Edit::Numbers numbers = {}, std::string_view bytes = {},
            std::string_view source = {});

  const std::shared_ptr<VolumeFile> file_;
  const std::string container_;
  VolumeLocks locks_;
  Aliases aliases_;
  Transaction::Knowledge knowledge_;
  uint64_t editCount_ = 0;
  std::unique_ptr<Transaction> transaction_;
};

} // namespace vshvm
