#include "search/indexer.h"

#include "embed/files/backend_source.h"
#include "search/passages.h"
#include "vm/fs/mounts.h"
#include "vm/kernel/kernel.h"
#include "volumes/volume_backend.h"

#include <vshvm/tools.h>

#include <algorithm>

namespace vshvm {
namespace {

constexpr Nanoseconds kCoarsestTick = 20'000'000, kSaveInterval = 100'000'000;
constexpr size_t kRowsAtOnce = 512, kWorkPerByte = 5000, kMostDimensions = 16384;
constexpr int kFailedStatus = 2;

} // namespace

const Indexer::Store *Indexer::storeOf(const SearchedFile &file) {
  const auto [place, isNew] = stores_.try_emplace(file.mount);
  if (isNew && file.mount && embedder_) {
    const Mounts &mounts = proc_.kernel().fileSystem.mounts();
    if (const auto *volume = dynamic_cast<const VolumeBackend *>(backendOf(mounts.sourceOf(file.mount)))) {
      const std::string_view path = file.realPath;
      for (size_t length = 1; length > 0 && !place->second; length = path.find('/', length) + 1)
        if (const Result<Stat> above = proc_.files().stat(path.substr(0, length)); above && above->mount == file.mount)
          place->second = {volume->index(), length, mounts.writesTo(file.mount) == Writes::GoThrough};
    }
  }
  return place->second ? &*place->second : nullptr;
}

void Indexer::loadStored() {
  const Store *store = nullptr;
  std::vector<std::string> paths;
  Vector<SearchedFile *> wanted;
  const auto load = [&] {
    std::vector<std::string> entries;
    if (!paths.empty())
      proc_.kernel().callHostUnlocked([&] { entries = store->rows.load(paths); });
    for (size_t i = 0; i < entries.size(); ++i) {
      proc_.work(1000);
      Ref<IndexedFile> stored = IndexedFile::decode(entries[i], embedder_->name);
      if (stored && stored->version == wanted[i]->version)
        wanted[i]->index = std::move(stored);
      else if (stored)
        outdated_.push_back(std::move(stored));
    }
    paths.clear();
    wanted.clear();
  };
  for (SearchedFile &file : searched_.files) {
    const Store *own = file.index ? nullptr : storeOf(file);
    if (!own)
      continue;
    if (own != store || paths.size() == kRowsAtOnce)
      load();
    store = own;
    paths.emplace_back(std::string_view(file.realPath).substr(own->rootLength));
    wanted.push_back(&file);
  }
  load();
}

void Indexer::readChanged() {
  for (SearchedFile &file : searched_.files) {
    proc_.work(50);
    if (storeOf(file))
      file.version.id = 0; // It depends on the sandbox, and a volume's times are exact.
    const auto known = index_.files.find(file.realPath);
    if (known != index_.files.end() && known->second->version == file.version && known->second->isSettled)
      file.index = known->second;
    else if (known != index_.files.end())
      outdated_.push_back(known->second);
  }
  loadStored();
  for (SearchedFile &file : searched_.files) {
    proc_.work(50);
    if (!file.index) {
      const bool isSettled = storeOf(file) || file.version.changed < proc_.now() - kCoarsestTick;
      const Result<Chunk> text = proc_.readFile(file.realPath);
      if (!text)
        searched_.fail(proc_, file.shown, text.error().message());
      file.index = IndexedFile::make(text ? text->view() : "", text ? file.version : IndexedFile::Version());
      file.index->isSettled = isSettled;
    }
  }
  // Only now does the index let go of the old vectors, so a limit that comes earlier loses none.
  reuseDirections();
  for (SearchedFile &file : searched_.files)
    if (!file.index->isShared())
      index_.files.insert_or_assign(file.realPath, file.index);
  forgetRemoved();
}

// A file that was edited, copied or renamed has mostly passages that are known.
void Indexer::reuseDirections() {
  using Known = std::pair<uint64_t, const Direction *>;
  Vector<IndexedFile::Passage *> wanted;
  for (const SearchedFile &file : searched_.files)
    for (IndexedFile::Passage &passage : file.index->passages)
      if (passage.direction.parts.empty())
        wanted.push_back(&passage);
  if (wanted.empty())
    return;
  Vector<Known> known;
  const auto note = [&](const IndexedFile &file) {
    chargeWork(40 * file.passages.size());
    for (const IndexedFile::Passage &passage : file.passages)
      if (!passage.direction.parts.empty())
        known.emplace_back(passage.hash, &passage.direction);
  };
  for (const auto &entry : index_.files)
    note(*entry.second);
  for (const Ref<IndexedFile> &file : outdated_)
    note(*file);
  std::sort(known.begin(), known.end());
  for (IndexedFile::Passage *passage : wanted) {
    chargeWork(100);
    const auto found = std::lower_bound(known.begin(), known.end(), Known(passage->hash, nullptr));
    if (found != known.end() && found->first == passage->hash)
      passage->direction = *found->second;
  }
}

// Those that are still there are shared with this search.
void Indexer::forgetRemoved() {
  outdated_.clear();
  for (const String &directory : searched_.directories)
    for (auto entry = index_.files.lower_bound(directory);
         entry != index_.files.end() && entry->first.starts_with(directory);)
      entry = entry->second->isShared() ? std::next(entry) : index_.files.erase(entry);
}

Vector<Direction> Indexer::embed(const std::vector<std::string> &texts) {
  const std::shared_ptr<HostReply> arrival = proc_.kernel().expectReply();
  const auto reply = std::make_shared<Embedder::Reply>();
  auto &vectors = reply->vectors;
  auto &failure = reply->failure;
  reply->finish = [arrival] { arrival->finish(); };
  proc_.kernel().callHostUnlocked([&] {
    try {
      if (embedder_->start)
        return embedder_->start(texts, reply);
      vectors = embedder_->embed(texts);
    } catch (const SandboxError &error) {
      failure = error.what();
    }
    reply->finish();
  });
  proc_.kernel().await(*arrival);
  if (failure)
    proc_.die(kFailedStatus, *failure);
  Vector<Direction> directions;
  for (const std::vector<float> &vector : vectors) {
    const size_t size = directions.emplace_back(Direction::of(vector)).parts.size();
    if (size == 0 || size > kMostDimensions || (dimensions_ && size != dimensions_))
      proc_.die(kFailedStatus, "the embedder's vectors must all have one length, from 1 to 16384, and finite numbers");
  }
  if (directions.size() != texts.size())
    proc_.die(kFailedStatus, "the embedder gave ", directions.size(), " vectors for ", texts.size(), " texts");
  return directions;
}

void Indexer::embedBatch() {
  Vector<Direction> directions = texts_.empty() ? Vector<Direction>() : embed(texts_);
  auto next = directions.begin();
  for (const auto &[file, passage] : waiting_) {
    const IndexedFile::Passage *first = firsts_.at(passage->hash);
    file->isStored = false;
    passage->direction = first == passage ? std::move(*next++) : Direction(first->direction);
  }
  texts_.clear();
  waiting_.clear();
}

// The last of them may be only partly done, so the next save starts with it again.
void Indexer::save(size_t endFile) {
  while (firstUnsaved_ < endFile) {
    const Store *store = storeOf(searched_.files[firstUnsaved_]);
    std::vector<StoredIndex::Row> rows;
    Vector<IndexedFile *> saved;
    for (; firstUnsaved_ < endFile && rows.size() < kRowsAtOnce && storeOf(searched_.files[firstUnsaved_]) == store;
         ++firstUnsaved_) {
      const SearchedFile &file = searched_.files[firstUnsaved_];
      if (store && store->isWritable && !file.index->isStored) {
        rows.push_back({std::string(std::string_view(file.realPath).substr(store->rootLength)),
                        file.index->encode(embedder_->name)});
        saved.push_back(file.index.get());
      }
    }
    bool isStored = false;
    if (!rows.empty())
      proc_.kernel().callHostUnlocked([&] { isStored = store->rows.store(rows); });
    for (IndexedFile *file : saved)
      file->isStored = isStored;
    proc_.kernel().checkDeadline();
  }
  firstUnsaved_ -= endFile > 0;
}

void Indexer::embedPassages(size_t dimensions) {
  dimensions_ = dimensions;
  Nanoseconds nextSave = 0;
  for (size_t i = 0; i < searched_.files.size(); ++i) {
    IndexedFile &file = *searched_.files[i].index;
    std::optional<Result<Chunk>> text;
    for (IndexedFile::Passage &passage : file.passages) {
      if (passage.direction.parts.size() == dimensions)
        continue;
      if (!text)
        text = proc_.readFile(searched_.files[i].realPath);
      const std::string_view whole = *text ? (*text)->view() : "";
      const std::string_view own = whole.substr(std::min<size_t>(passage.offset, whole.size()), passage.length);
      if (stableHash(own) != passage.hash) // A job has changed it since it was read.
        break;
      const auto [first, isNew] = firsts_.try_emplace(passage.hash, &passage);
      if (!isNew && first->second == &passage) // Its file was named twice.
        continue;
      proc_.work(isNew ? kWorkPerByte * own.size() : 200);
      if (isNew)
        texts_.push_back(keepHeadAndTail(flattened(own), 0));
      waiting_.emplace_back(&file, &passage);
      if (texts_.size() < embedder_->batchSize)
        continue;
      embedBatch();
      if (const Nanoseconds start = SandboxClock::hostElapsed(); start >= nextSave) {
        save(i + 1);
        nextSave = start + std::max(kSaveInterval, 10 * (SandboxClock::hostElapsed() - start));
      }
    }
  }
  embedBatch();
  save(searched_.files.size());
}

} // namespace vshvm
