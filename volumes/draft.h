// A container as one call sees it: a snapshot of the database, under the call's own edits, which take no lock.
// A wrong path throws FileError, and has changed nothing.
#pragma once

#include "volumes/format.h"
#include "volumes/journal.h"

#include <map>

namespace vshvm {

class Draft {
public:
  struct Node {
    struct Piece {
      uint64_t size, start; // In the bytes that the call has written.
    };
    struct Child {
      Node *node = nullptr; // Null if there is no such name.
      bool isChanged = false;
    };

    Stamp stampOnceStored() const {
      return {stamp.id, stamp.serial, stamp.version + isAltered, info.mode, info.owner, info.kind, info.changed};
    }
    static uint8_t bitOf(Edit::Kind look) { return 1U << static_cast<int>(look); }
    bool hasHad(Edit::Kind look) const { return looks & bitOf(look); }

    FileInfo info;
    Stamp stamp;
    uint64_t parts = 0; // As in FileRow. A directory's is kept up to date.
    int64_t storedParts = 0;
    uint64_t writtenSize = 0;         // Overwritten bytes included.
    uint64_t storedSize = 0;          // The database's bytes count below this offset.
    std::map<uint64_t, Piece> pieces; // What has been written over them, by offset.
    std::map<std::string, Child, std::less<>> children;
    bool isListed = false, isChanged = false, isCut = false, isNew = false;
    bool isCounted = false;  // The database has been seen to have all of its names.
    bool isDense = false;    // The database has every block of it.
    bool isAltered = false;  // Its bytes or its names are no longer those of its version.
    bool isReplaced = false; // It has been emptied, so all of its bytes are the call's own.
    bool isReliedOn = false; // It was read before some edit.
    uint8_t looks = 0;       // The kinds of look that have been noted, as bits.
  };

  // The database is in a transaction.
  Draft(Database &database, std::string_view container, const Scratch &written);

  const ContainerRow &container() const { return container_; }
  Node *find(std::string_view path);
  Node &get(std::string_view path);
  std::vector<FileEntry> list(Node &directory);
  bool isEmpty(const Node &directory) const;
  size_t read(const Node &file, uint64_t offset, std::span<char> buffer);
  uint64_t holeAt(const Node &file, uint64_t offset);
  // Whether a look would still see the same.
  bool agreesWith(const Edit &look);

  // draft_edits.cpp. It gives the edit its stamps, and a new file's serial if it has none.
  void apply(Edit &edit);
  void noteDerivation() { derives_ = true; }

  // draft_store.cpp. Writes every change to the database.
  void store(std::string_view containerName);

private:
  Node &adopt(const FileRow &row);
  Node *child(Node &directory, std::string_view name);
  uint64_t nextStoredBlock(const Node &file, uint64_t number);
  void readStored(const Node &file, uint64_t offset, std::span<char> buffer);

  Node &parentOf(std::string_view path);
  Node &create(Edit &edit, FileKind kind);
  void setChild(std::string_view path, Node *node, FileTime now);
  void remove(const Edit &edit);
  void rename(const Edit &edit);
  void write(Node &file, uint64_t offset, const Edit::Numbers &numbers);
  void erasePieces(Node &file, uint64_t from, uint64_t to);
  void truncate(Node &file, const Edit::Numbers &numbers);

  void storeContents(Node &file);

  Database &database_;
  const Scratch &written_;
  ContainerRow container_;
  std::map<int64_t, Node> nodes_;
  Node *root_ = nullptr;
  int64_t lastId_ = 0, lastSerial_ = 0;
  int64_t gapStart_ = 0, gapEnd_ = 0;     // Keys of blocks that are known to be missing.
  const Node *missedDirectory_ = nullptr; // A name is looked for several times before it is made.
  std::string missedName_;
  bool derives_ = false;
  size_t pieceCount_ = 0;
};

} // namespace vshvm
