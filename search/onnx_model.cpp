#include "search/onnx_model.h"

#include <vshvm/error.h>

#include <dlfcn.h>
#include <vector>

namespace vshvm {

// ONNX Runtime's C API is a table of functions that only ever grows. These are places in it, which spares the build a
// header that Debian does not have.
enum class OnnxModel::Function : uint8_t {
  GetErrorMessage = 2,
  CreateEnv = 3,
  DisableTelemetryEvents = 6,
  CreateSession = 7,
  Run = 9,
  CreateSessionOptions = 10,
  SetIntraOpNumThreads = 24,
  CreateTensorWithDataAsOrtValue = 49,
  CreateCpuMemoryInfo = 69,
  ReleaseEnv = 92,
  ReleaseStatus = 93,
  ReleaseMemoryInfo = 94,
  ReleaseSession = 95,
  ReleaseValue = 96,
  ReleaseSessionOptions = 100,
};

namespace {

constexpr uint32_t kApiVersion = 16;
constexpr int kLogsOnlyFatal = 4, kDeviceAllocator = 0, kDefaultMemory = 0, kFloat = 1, kInt64 = 7;

void *const *loadFunctions(const std::string &path) {
  struct Base {
    void *const *(*getApi)(uint32_t version);
  };
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (!entry)
    throw SandboxError(std::string("cannot load ONNX Runtime: ") + dlerror());
  void *const *functions = reinterpret_cast<const Base *(*)()>(entry)()->getApi(kApiVersion);
  return functions ? functions : throw SandboxError("this ONNX Runtime is too old");
}

} // namespace

template <class Signature> Signature *OnnxModel::find(Function function) const {
  return reinterpret_cast<Signature *>(functions_[static_cast<size_t>(function)]);
}

template <class... Arguments> void OnnxModel::call(Function function, Arguments... arguments) const {
  const Handle failure(find<void *(Arguments...)>(function)(arguments...), find<void(void *)>(Function::ReleaseStatus));
  if (failure)
    throw SandboxError(std::string("ONNX Runtime: ") +
                       find<const char *(void *)>(Function::GetErrorMessage)(failure.get()));
}

template <class... Arguments>
OnnxModel::Handle OnnxModel::make(Function function, Function release, Arguments... arguments) const {
  void *made = nullptr;
  call(function, arguments..., &made);
  return {made, find<void(void *)>(release)};
}

OnnxModel::OnnxModel(const std::string &libraryPath, const std::string &modelPath)
    : functions_(loadFunctions(libraryPath)),
      environment_(make(Function::CreateEnv, Function::ReleaseEnv, kLogsOnlyFatal, "vshvm")),
      memory_(make(Function::CreateCpuMemoryInfo, Function::ReleaseMemoryInfo, kDeviceAllocator, kDefaultMemory)),
      session_(nullptr, nullptr) {
  call(Function::DisableTelemetryEvents, environment_.get());
  const Handle options = make(Function::CreateSessionOptions, Function::ReleaseSessionOptions);
  call(Function::SetIntraOpNumThreads, options.get(), 1); // A sandbox gets one core.
  session_ =
      make(Function::CreateSession, Function::ReleaseSession, environment_.get(), modelPath.c_str(), options.get());
}

void OnnxModel::run(std::span<const Input> inputs, const char *outputName, std::span<float> output,
                    int64_t width) const {
  const int64_t shape[] = {1, std::ssize(output) / width, width};
  const auto tensorOf = [&](auto values, size_t rank, int type) {
    return make(Function::CreateTensorWithDataAsOrtValue, Function::ReleaseValue, memory_.get(), values.data(),
                values.size_bytes(), +shape, rank, type);
  };
  std::vector<Handle> tensors;
  std::vector<void *> values;
  std::vector<const char *> names;
  for (const Input &input : inputs) {
    values.push_back(tensors.emplace_back(tensorOf(input.values, 2, kInt64)).get());
    names.push_back(input.name);
  }
  void *result = tensors.emplace_back(tensorOf(output, 3, kFloat)).get();
  call(Function::Run, session_.get(), nullptr, names.data(), values.data(), inputs.size(), &outputName, size_t{1},
       &result);
}

} // namespace vshvm
