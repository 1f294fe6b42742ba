// A model on ONNX Runtime, whose library is loaded from a file. Failures throw SandboxError.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

namespace vshvm {

class OnnxModel {
public:
  struct Input {
    const char *name;
    std::span<int64_t> values; // One row.
  };

  OnnxModel(const std::string &libraryPath, const std::string &modelPath);
  ~OnnxModel();

  // The output has a row of `width` for each value of an input. Any number of threads may call it at once.
  void run(std::span<const Input> inputs, const char *outputName, std::span<float> output, int64_t width) const;

private:
  struct Runtime;
  std::unique_ptr<Runtime> runtime_;
};

} // namespace vshvm
