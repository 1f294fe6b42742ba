// A container as one call sees it: a snapshot of the database, under the call's own edits, which take no lock.
// A wrong path throws FileError, and has changed nothing.
#pragma once

#include "embed/volume/database.h"
#include "embed/volume/journal.h"

#include <map>

namespace vshvm {

class Draft {
public:
  struct Node {
    struct Piece {
      uint64_t size, start; // In the journal's bytes.
    };
    struct Child {
      Node *node = nullptr; // Null if there is no such name.
      bool isChanged = false;
    };

    FileInfo info;
    uint64_t storedSize = 0;          // The database's bytes count below this offset.
    std::map<uint64_t, Piece> pieces; // What has been written over them, by offset.
    std::map<std::string, Child, std::less<>> children;
    bool isListed = false, isChanged = false, isCut = false, isNew = false;
  };

  // The database is in a transaction.
  Draft(Database &database, std::string_view container, const Scratch &written);

  int64_t container() const { return container_; }
  Node *find(std::string_view path);
  Node &get(std::string_view path);
  std::vector<FileEntry> list(Node &directory);
  size_t read(const Node &file, uint64_t offset, std::span<char> buffer);

  // draft_edits.cpp
  void apply(const Edit &edit);
  // The same where others may have come first. It does what the edit meant, if it still means anything.
  void applyAgain(const Edit &edit);

  // draft_store.cpp. Writes every change to the database.
  void store();

private:
  Node &adopt(const Database::Rows &row);
  Node *child(Node &directory, std::string_view name);
  bool isEmpty(Node &directory);
  void readStored(const Node &file, uint64_t offset, std::span<char> buffer);

  Node &parentOf(std::string_view path);
  Node &regularFile(std::string_view path);
  Node &create(const Edit &edit, FileKind kind);
  void setChild(std::string_view path, Node *node, FileTime now);
  void remove(const Edit &edit);
  void rename(const Edit &edit);
  void write(Node &file, uint64_t offset, const Edit::Numbers &numbers);
  void erasePieces(Node &file, uint64_t from, uint64_t to);
  void makeParents(std::string_view path, FileTime now);

  void storeContents(const Node &file);

  Database &database_;
  const Scratch &written_;
  const int64_t container_;
  std::map<int64_t, Node> nodes_;
  Node *root_ = nullptr;
  int64_t lastId_ = 0;
  size_t pieceCount_ = 0;
};

} // namespace vshvm
