// An embedding function in JavaScript. src/embedder.ts is the other half.
#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {

std::shared_ptr<const Embedder> Bridge::readEmbedder(In in) {
  auto embedder = std::make_shared<Embedder>();
  embedder->name = in.text();
  if (in.flag())
    embedder->batchSize = in.integer();
  embedder->start = [this, callback = in.integer()](const auto &texts, const auto &reply) {
    std::erase_if(embeddings_, [](const auto &old) { return old.second.expired(); });
    const uint32_t id = ++lastId_;
    embeddings_.emplace(id, reply);
    ask(MessageWriter().integer(callback).integer(id).texts(texts));
  };
  return embedder;
}

void Bridge::answerEmbedding(In in, Out) {
  const auto found = embeddings_.extract(in.integer());
  const std::shared_ptr<Embedder::Reply> reply = found ? found.mapped().lock() : nullptr;
  if (!reply)
    return;
  reply->failure = in.optionalText();
  in.each([&] {
    std::vector<float> &vector = reply->vectors.emplace_back();
    in.each([&] { vector.push_back(static_cast<float>(in.number())); });
  });
  reply->finish();
}

} // namespace vshvm::js
