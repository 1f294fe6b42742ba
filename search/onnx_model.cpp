#include "search/onnx_model.h"

#include <vshvm/error.h>

#include <dlfcn.h>
#include <vector>

#if __has_include(<onnxruntime_c_api.h>)
#include <onnxruntime_c_api.h>

namespace vshvm {
namespace {

const OrtApi &loadApi(const std::string &path) {
  void *library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void *entry = library ? dlsym(library, "OrtGetApiBase") : nullptr;
  if (!entry)
    throw SandboxError(std::string("cannot load ONNX Runtime: ") + dlerror());
  constexpr uint32_t kOldestVersion = 16; // That has all that is used here.
  const OrtApi *api = reinterpret_cast<decltype(&OrtGetApiBase)>(entry)()->GetApi(kOldestVersion);
  if (!api)
    throw SandboxError("this ONNX Runtime is too old");
  return *api;
}

} // namespace

struct OnnxModel::Runtime {
  void check(OrtStatus *status) const {
    const std::unique_ptr<OrtStatus, decltype(api.ReleaseStatus)> failure(status, api.ReleaseStatus);
    if (failure)
      throw SandboxError(std::string("ONNX Runtime: ") + api.GetErrorMessage(status));
  }
  template <class Object>
  std::shared_ptr<Object> make(auto create, void (*release)(Object *), auto... arguments) const {
    Object *made = nullptr;
    check(create(arguments..., &made));
    return {made, release};
  }

  const OrtApi &api;
  std::shared_ptr<OrtEnv> environment = make(api.CreateEnv, api.ReleaseEnv, ORT_LOGGING_LEVEL_FATAL, "vshvm");
  std::shared_ptr<OrtMemoryInfo> memory =
      make(api.CreateCpuMemoryInfo, api.ReleaseMemoryInfo, OrtDeviceAllocator, OrtMemTypeDefault);
  std::shared_ptr<OrtSession> session;
};

OnnxModel::OnnxModel(const std::string &libraryPath, const std::string &modelPath)
    : runtime_(new Runtime{loadApi(libraryPath)}) {
  const OrtApi &api = runtime_->api;
  OrtEnv *environment = runtime_->environment.get();
  runtime_->check(api.DisableTelemetryEvents(environment));
  const auto options = runtime_->make(api.CreateSessionOptions, api.ReleaseSessionOptions);
  runtime_->check(api.SetIntraOpNumThreads(options.get(), 1)); // A sandbox gets one core.
  runtime_->session =
      runtime_->make(api.CreateSession, api.ReleaseSession, environment, modelPath.c_str(), options.get());
}

void OnnxModel::run(std::span<const Input> inputs, const char *outputName, std::span<float> output,
                    int64_t width) const {
  const OrtApi &api = runtime_->api;
  const int64_t shape[] = {1, std::ssize(output) / width, width};
  std::vector<std::shared_ptr<OrtValue>> tensors;
  const auto addTensor = [&](auto values, size_t rank, ONNXTensorElementDataType type) {
    tensors.push_back(runtime_->make(api.CreateTensorWithDataAsOrtValue, api.ReleaseValue, runtime_->memory.get(),
                                     values.data(), values.size_bytes(), shape, rank, type));
    return tensors.back().get();
  };
  std::vector<const OrtValue *> values;
  std::vector<const char *> names;
  for (const Input &input : inputs) {
    values.push_back(addTensor(input.values, 2, ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64));
    names.push_back(input.name);
  }
  OrtValue *result = addTensor(output, 3, ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT);
  runtime_->check(
      api.Run(runtime_->session.get(), nullptr, names.data(), values.data(), inputs.size(), &outputName, 1, &result));
}

#else

namespace vshvm {

struct OnnxModel::Runtime {};

OnnxModel::OnnxModel(const std::string &, const std::string &) {
  throw SandboxError("this vshvm was built without ONNX Runtime's header, so it cannot run the model");
}

void OnnxModel::run(std::span<const Input>, const char *, std::span<float>, int64_t) const {}

#endif

OnnxModel::~OnnxModel() = default;

} // namespace vshvm
