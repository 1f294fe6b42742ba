// A container as the back end of one mount. A call reads a snapshot and writes to a draft, so it holds up nobody. Its
// commit takes the file's lock, and if others have committed meanwhile, does its edits again on top of theirs.
#pragma once

#include "embed/volume/draft.h"
#include "embed/volume/stored_index.h"

namespace vshvm {

class VolumeBackend final : public FileBackend {
public:
  VolumeBackend(std::shared_ptr<VolumeFile> file, std::string container)
      : file_(std::move(file)), container_(std::move(container)) {}

  // Any thread may use it, in a call or not.
  StoredIndex index() const { return {file_, container_}; }

  std::optional<FileInfo> stat(std::string_view path) override;
  std::vector<FileEntry> list(std::string_view path) override;
  size_t read(std::string_view path, uint64_t offset, std::span<char> buffer) override;
  std::string readLink(std::string_view path) override;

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
  void setTimes(std::string_view path, std::optional<FileTime> accessed, std::optional<FileTime> modified) override;

  void begin() override;
  void commit() override;
  std::shared_ptr<FileBackend> forMount() override { return fork(); }
  std::shared_ptr<FileBackend> fork() override { return std::make_shared<VolumeBackend>(file_, container_); }

private:
  struct Transaction {
    Transaction(VolumeFile &file) : database(file.borrow()), journal(file.folder(), file.options.callBytes) {}

    VolumeFile::Loan database;
    Journal journal;
    std::optional<Draft> draft;
    std::string failure; // Of the database itself. Then nothing of the call is kept.
  };

  template <class Action> auto onDraft(const Action &action);
  void edit(Edit::Kind kind, std::string_view path, Edit::Numbers numbers = {}, std::string_view bytes = {},
            std::string_view source = {});
  void store(Transaction &transaction) const;

  const std::shared_ptr<VolumeFile> file_;
  const std::string container_;
  std::unique_ptr<Transaction> transaction_;
};

} // namespace vshvm
