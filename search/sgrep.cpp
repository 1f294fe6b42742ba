#include "embed/registry.h"
#include "embed/session_state.h"
#include "search/indexer.h"
#include "search/passages.h"
#include "search/ranking.h"

#include <vshvm/tools.h>

namespace vshvm {
namespace {

constexpr int kNothingStatus = 1, kFailedStatus = 2;
constexpr size_t kLongestQuery = 4096;

struct SgrepOptions {
  bool showsLines = false, listsFiles = false, usesOnlyWords = false;
  size_t most = 10;
};

void setMost(Process &proc, SgrepOptions &options, std::string_view text) {
  const std::optional<int64_t> number = parseInteger(text);
  if (!number || *number < 1)
    proc.die(kFailedStatus, "invalid number of results: '", text, '\'');
  options.most = *number;
}

constexpr Option kOptions[] = {
    flag<&SgrepOptions::showsLines>('n', "line-number", "put the number of its first line before each passage"),
    flag<&SgrepOptions::listsFiles>('l', "files-with-matches", "print only the names of the best files"),
    handler<setMost>('k', "top", "N", "print the best N, in place of 10"),
    flag<&SgrepOptions::usesOnlyWords>(0, "words", "rank by the words alone, which needs no model"),
    noEffect('r', "recursive", "", "directories are always searched"),
    noEffect('i', "ignore-case", "", "case never counts"),
};

void print(Process &proc, const SgrepOptions &options, const SearchedFile &file, const IndexedFile::Passage &passage) {
  if (options.listsFiles)
    return proc.out().print(file.shown, '\n');
  const Result<Chunk> text = proc.readFile(file.realPath);
  if (text && passage.offset < text->size())
    proc.out().print(file.shown, ':', options.showsLines ? concat(passage.line, ':') : "",
                     flattened(text->view().substr(passage.offset, passage.length)), '\n');
}

int runSgrep(Process &proc, SgrepOptions &options, Args operands) {
  if (operands.empty() || trim(operands[0]).empty()) {
    usageError(proc, "missing query");
    return kFailedStatus;
  }
  if (operands[0].size() > kLongestQuery)
    proc.die(kFailedStatus, "the query is longer than ", kLongestQuery, " bytes");
  auto &session = proc.kernel().owner<SessionState>();
  const Embedder *embedder = session.world->embedder.get();
  if (!embedder && !options.usesOnlyWords)
    proc.die(
        kFailedStatus,
        "the model is not installed, or not turned on for this sandbox; on the host, run `vshvm plugin install sgrep`");

  SearchedFiles searched;
  if (operands.size() == 1)
    searched.add(proc, "");
  for (const std::string_view path : operands.subspan(1)) {
    if (path.empty())
      searched.fail(proc, "''", Error(ENOENT).message());
    else
      searched.add(proc, path);
  }
  if (!session.searchIndex())
    session.searchIndex() = makeRef<SearchIndex>();
  Indexer indexer(proc, static_cast<SearchIndex &>(*session.searchIndex()), embedder, searched);
  indexer.readChanged();
  std::optional<Direction> meaning;
  if (!options.usesOnlyWords && !searched.files.empty()) {
    meaning = indexer.embed({keepHeadAndTail(operands[0], 0)}).front();
    indexer.embedPassages(meaning->parts.size());
  }
  Vector<uint32_t> terms;
  appendTerms(terms, operands[0]);
  const Vector<Hit> hits = rankPassages(proc, searched.files, meaning ? &*meaning : nullptr, std::move(terms),
                                        options.most, options.listsFiles);
  for (const Hit &hit : hits)
    print(proc, options, searched.files[hit.file], searched.files[hit.file].index->passages[hit.passage]);
  if (searched.hasFailed)
    return kFailedStatus;
  return hits.empty() ? kNothingStatus : 0;
}

} // namespace

constexpr Command sgrepCommand = makeCommand<runSgrep>({
    .name = "sgrep",
    .usage = "[OPTION]... QUERY [PATH]...",
    .summary = "Print the passages that are nearest in meaning to QUERY, the best first, as PATH:PASSAGE.",
    .options = kOptions,
    .usageStatus = kFailedStatus,
    .version = "(vshvm)",
});

} // namespace vshvm
