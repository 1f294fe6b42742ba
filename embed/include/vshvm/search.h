// What `sgrep` turns text into vectors with.
#pragma once

#include <vshvm/error.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vshvm {

struct Embedder {
  using Vectors = std::vector<std::vector<float>>;
  struct Reply {
    Vectors vectors;
    std::optional<std::string> failure; // For sgrep to report.
    std::function<void()> finish;       // To be called once they are set, from any thread.
  };

  // An index that was made under another name is not used. So change it whenever the vectors would change.
  std::string name;
  // One vector for each text, all of one length, to be compared by their angle. The texts are valid UTF-8, and passages
  // are at most about 600 bytes. It runs on the thread of the call, and several sandboxes may be in it at once. A
  // SandboxError is reported by sgrep; anything else ends the call and is thrown to the host.
  std::function<Vectors(const std::vector<std::string> &texts)> embed;
  // The most texts that it is given at once. Limits and cancellation take effect between two uses.
  size_t batchSize = 32;
  // In place of `embed`, for a host with an event loop: it may return before it has replied. Meanwhile other jobs go on
  // and the limits hold. The reply expires when nobody waits for it any more.
  std::function<void(const std::vector<std::string> &texts, const std::weak_ptr<Reply> &reply)> start;
};

// all-MiniLM-L6-v2 on ONNX Runtime, as `vshvm plugin install sgrep` has fetched them. Null if it has not. They are
// loaded on first use, once for the process.
VSHVM_API std::shared_ptr<const Embedder> installedEmbedder();

} // namespace vshvm
