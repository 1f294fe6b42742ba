#include "search/ranking.h"

#include <algorithm>
#include <cmath>

namespace vshvm {
namespace {

// A passage with all the words of the query gains about this much on its cosine.
constexpr float kWeightOfWords = 0.3F;

// BM25, as a share of what a passage of usual length would get for having each term once. Its statistics come only from
// the searched files, so no other file can be learnt of from the order.
class WordScorer {
public:
  WordScorer(Process &proc, std::span<const SearchedFile> files, Vector<uint32_t> terms) : terms_(std::move(terms)) {
    std::sort(terms_.begin(), terms_.end());
    terms_.erase(std::unique(terms_.begin(), terms_.end()), terms_.end());
    for (const uint32_t term : terms_)
      sieve_ |= uint64_t{1} << term % 64;
    weights_.resize(terms_.size());
    float passages = 0;
    for (const SearchedFile &file : files) {
      for (const IndexedFile::Passage &passage : file.index->passages) {
        proc.work(passage.terms.size() + 4);
        ++passages;
        usualLength_ += static_cast<float>(passage.terms.size());
        forEachFound(passage, [&](size_t term, float) { ++weights_[term]; });
      }
    }
    usualLength_ = std::max(usualLength_ / std::max(passages, 1.F), 1.F);
    for (float &weight : weights_)
      total_ += weight = std::log1p((passages - weight + 0.5F) / (weight + 0.5F));
  }

  float score(const IndexedFile::Passage &passage) {
    constexpr float kSaturation = 1.2F, kLengthEffect = 0.75F;
    const float length = 1 - kLengthEffect + kLengthEffect * static_cast<float>(passage.terms.size()) / usualLength_;
    float sum = 0;
    forEachFound(passage, [&](size_t term, float count) {
      sum += weights_[term] / total_ * count * (kSaturation + 1) / (count + kSaturation * length);
    });
    return sum;
  }

private:
  template <class Visit> void forEachFound(const IndexedFile::Passage &passage, const Visit &visit) {
    found_.clear();
    for (const uint32_t term : passage.terms)
      if (sieve_ >> term % 64 & 1)
        if (const auto place = std::lower_bound(terms_.begin(), terms_.end(), term);
            place != terms_.end() && *place == term)
          found_.push_back(place - terms_.begin());
    std::sort(found_.begin(), found_.end());
    for (auto first = found_.begin(), end = first; first != found_.end(); first = end)
      visit(*first, static_cast<float>((end = std::upper_bound(first, found_.end(), *first)) - first));
  }

  Vector<uint32_t> terms_;
  uint64_t sieve_ = 0;
  Vector<float> weights_;
  Vector<size_t> found_;
  float usualLength_ = 0, total_ = 0;
};

bool isBetter(const Hit &a, const Hit &b) {
  return std::tuple(-a.score, a.file, a.passage) < std::tuple(-b.score, b.file, b.passage);
}

} // namespace

Vector<Hit> rankPassages(Process &proc, std::span<const SearchedFile> files, const Direction *meaning,
                         Vector<uint32_t> terms, size_t most, bool isOneForEachFile) {
  WordScorer words(proc, files, std::move(terms));
  Vector<Hit> hits;
  for (uint32_t file = 0; file < files.size(); ++file) {
    const Vector<IndexedFile::Passage> &passages = files[file].index->passages;
    for (uint32_t place = 0; place < passages.size(); ++place) {
      proc.work(200);
      const float ofWords = kWeightOfWords * words.score(passages[place]);
      const Hit hit{ofWords + (meaning ? meaning->cosineTo(passages[place].direction) : 0), file, place};
      if (!meaning && ofWords == 0)
        continue;
      if (!isOneForEachFile || hits.empty() || hits.back().file != file)
        hits.push_back(hit);
      else if (isBetter(hit, hits.back()))
        hits.back() = hit;
    }
  }
  most = std::min(most, hits.size());
  std::partial_sort(hits.begin(), hits.begin() + most, hits.end(), isBetter);
  hits.resize(most);
  return hits;
}

} // namespace vshvm
