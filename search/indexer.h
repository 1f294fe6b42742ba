// Brings the index of the searched files up to date: from the session's memory, then from their volume, and only then
// from the model. Whatever it has done by the time that a limit stops it is not done again.
#pragma once

#include "search/search_files.h"
#include "volumes/stored_index.h"

#include <vshvm/search.h>

namespace vshvm {

class Indexer {
public:
  Indexer(Process &proc, SearchIndex &index, const Embedder *embedder, SearchedFiles &searched)
      : proc_(proc), index_(index), embedder_(embedder), searched_(searched) {}

  // Gives every file its passages and words. One that cannot be read has none.
  void readChanged();
  // These two need the embedder, and end the process if it fails.
  Vector<Direction> embed(const std::vector<std::string> &texts);
  void embedPassages(size_t dimensions);

private:
  struct Store {
    StoredIndex rows;
    size_t rootLength; // Of the path where it is mounted, with its /.
    bool isWritable;
  };

  const Store *storeOf(const SearchedFile &file);
  void loadStored();
  void reuseDirections();
  void forgetRemoved();
  void embedBatch();
  void save(size_t endFile);

  Process &proc_;
  SearchIndex &index_;
  const Embedder *embedder_;
  SearchedFiles &searched_;
  std::map<uint8_t, std::optional<Store>> stores_; // By mount.
  Vector<Ref<IndexedFile>> outdated_;
  std::vector<std::string> texts_;
  Vector<std::pair<IndexedFile *, IndexedFile::Passage *>> waiting_; // For those texts, or the same as an earlier one.
  // By hash, the first passage with each text that this search has sent to the model.
  std::map<uint64_t, const IndexedFile::Passage *, std::less<>,
           Allocator<std::pair<const uint64_t, const IndexedFile::Passage *>>>
      firsts_;
  size_t dimensions_ = 0, firstUnsaved_ = 0;
};

} // namespace vshvm
