// all-MiniLM-L6-v2, from the files of the plugin `sgrep`.
#include "embed/plugin_files.h"
#include "search/onnx_model.h"
#include "search/word_pieces.h"

#include <vshvm/plugins.h>
#include <vshvm/search.h>

#include <cmath>
#include <numeric>
#include <unistd.h>

namespace vshvm {
namespace {

constexpr size_t kMostTokens = 256, kDimensions = 384;

std::string contentsOf(const std::string &path) {
  if (std::optional<std::string> contents = readInstalledFile(path))
    return std::move(*contents);
  throw SandboxError("cannot read " + path + "; remove the plugin sgrep and install it again");
}

class MiniLm {
public:
  explicit MiniLm(const std::string &folder)
      : pieces_(contentsOf(folder + "/vocab.txt")), model_(folder + "/libonnxruntime.so", folder + "/model.onnx") {}

  // The mean of its tokens' vectors, scaled to length 1.
  std::vector<float> embed(std::string_view text) const {
    std::vector<int64_t> tokens = pieces_.tokens(text, kMostTokens), ones(tokens.size(), 1), zeros(tokens.size());
    const OnnxModel::Input inputs[] = {{"input_ids", tokens}, {"attention_mask", ones}, {"token_type_ids", zeros}};
    std::vector<float> ofTokens(tokens.size() * kDimensions), sum(kDimensions);
    model_.run(inputs, "last_hidden_state", ofTokens, kDimensions);
    for (size_t i = 0; i < ofTokens.size(); ++i)
      sum[i % kDimensions] += ofTokens[i];
    const float length = std::sqrt(std::inner_product(sum.begin(), sum.end(), sum.begin(), 0.F));
    for (float &part : sum)
      part /= length;
    return sum;
  }

private:
  WordPieces pieces_;
  OnnxModel model_;
};

// One for the process, and never destroyed: threads may be in it at exit, and ONNX Runtime's own globals go first.
const MiniLm &loadedModel(const std::string &folder) {
  static const MiniLm &model = *new MiniLm(folder);
  return model;
}

} // namespace

std::shared_ptr<const Embedder> installedEmbedder() {
  const std::string folder = pluginStore() + "/sgrep";
  if (access((folder + "/manifest").c_str(), F_OK) != 0)
    return nullptr;
  const auto embed = [folder](const std::vector<std::string> &texts) {
    Embedder::Vectors vectors;
    vectors.reserve(texts.size());
    for (const std::string &text : texts)
      vectors.push_back(loadedModel(folder).embed(text));
    return vectors;
  };
  // On one core, a batch is no quicker than its texts one by one, and would delay the limits.
  return std::make_shared<Embedder>(Embedder{"all-MiniLM-L6-v2", embed, 1});
}

} // namespace vshvm
