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

  // The output has a row of `width` for each value of an input. Any number of threads may call it at once.
  void run(std::span<const Input> inputs, const char *outputName, std::span<float> output, int64_t width) const;

private:
  using Handle = std::unique_ptr<void, void (*)(void *)>;
  enum class Function : uint8_t;

  template <class... Arguments> void call(Function function, Arguments... arguments) const;
  template <class... Arguments> Handle make(Function function, Function release, Arguments... arguments) const;
  template <class Signature> Signature *find(Function function) const;

  void *const *functions_;
  Handle environment_, memory_, session_;
};

} // namespace vshvm
