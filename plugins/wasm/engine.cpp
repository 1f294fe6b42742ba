#include "plugins/wasm/engine.h"

#include "plugins/wasm/compiler.h"
#include "plugins/wasm/memory.h"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <mutex>
#include <stdexcept>
#include <unistd.h>

namespace vshvm::wasm {
namespace {

using Stream = std::unique_ptr<FILE, int (*)(FILE *)>;

constexpr size_t kLargestModule = size_t{32} << 20, kMostCachedModules = 16, kMostCachedBytes = size_t{128} << 20;
constexpr size_t kCompilerWorkPerByte = 100;

struct Compiled {
  std::string bytes;
  Module module;
  size_t size; // Of the two together.
};

constinit api::Engine *theEngine = nullptr;
constinit const std::string *theLibrary = nullptr;
constinit std::mutex mutex;

Module own(api::Module *module) { return {module, api::wasmtime_module_delete}; }

Module compile(std::string_view bytes) {
  api::Module *module = nullptr;
  api::check(api::wasmtime_module_new(theEngine, bytes.data(), bytes.size(), &module));
  return own(module);
}

std::string readHostFile(const std::string &path) {
  const Stream file(std::fopen(path.c_str(), "re"), std::fclose);
  std::string bytes;
  char block[1 << 16];
  while (const size_t size = file ? std::fread(block, 1, sizeof block, file.get()) : 0)
    bytes.append(block, size);
  if (!file || std::ferror(file.get()))
    throw std::runtime_error("cannot read " + path);
  return bytes;
}

// If it cannot be written, the module is compiled again next time.
void keep(const Module &module, const std::string &path) {
  api::Vector<char> code{};
  api::check(api::wasmtime_module_serialize(module.get(), &code));
  const std::string draft = path + '.' + std::to_string(gettid());
  const Stream file(std::fopen(draft.c_str(), "we"), std::fclose);
  if (!file || std::fwrite(code.data, 1, code.size, file.get()) != code.size || std::fflush(file.get()) != 0 ||
      fsync(fileno(file.get())) != 0 || std::rename(draft.c_str(), path.c_str()) != 0)
    std::remove(draft.c_str());
  api::wasm_byte_vec_delete(&code);
}

} // namespace

void startEngine(const std::string &library) {
  using namespace api;
  const std::lock_guard lock(mutex);
  if (theEngine)
    return;
  load(library);
  theLibrary = new std::string(library);
  Config *config = makeConfig();
  MemoryCreator creator{nullptr, Memory::create, nullptr};
  wasmtime_config_host_memory_creator_set(config, &creator);
  theEngine = wasm_engine_new_with_config(config);
}

api::Engine *engine() { return theEngine; }

Module loadInstalled(const std::string &folder) {
  const std::string compiled = folder + "/module.cwasm";
  api::Module *kept = nullptr;
  // It refuses what was compiled with other settings, or for another processor.
  api::Error *error = api::wasmtime_module_deserialize_file(theEngine, compiled.c_str(), &kept);
  if (!error)
    return own(kept);
  api::wasmtime_error_delete(error);
  Module module = compile(readHostFile(folder + "/module.wasm"));
  keep(module, compiled);
  return module;
}

Module compileFor(const plugin::Context &context, std::string bytes) {
  static auto &cache = *new std::deque<Compiled>; // Commands may still be running as the process exits.
  if (bytes.size() > kLargestModule)
    throw std::runtime_error("a module of more than 32 MiB must be installed with `vshvm plugin install`");
  // Charged even if it is cached, so that what one sandbox has run makes little difference to another's limits.
  const auto charge = [&](size_t memory, size_t work) {
    plugin::Context::check(vshvm_context_charge(context.handle(), static_cast<int64_t>(memory), work));
  };
  charge(0, kCompilerWorkPerByte * bytes.size());
  std::unique_lock lock(mutex);
  if (const auto found = std::ranges::find(cache, bytes, &Compiled::bytes); found != cache.end()) {
    const size_t size = found->size;
    Module module = found->module;
    lock.unlock();
    charge(size, 0);
    return module;
  }
  lock.unlock();
  const std::string code = compileApart(context, *theLibrary, bytes);
  const size_t size = bytes.size() + code.size();
  charge(size, 0);
  api::Module *loaded = nullptr;
  api::check(api::wasmtime_module_deserialize(theEngine, code.data(), code.size(), &loaded));
  Module module = own(loaded);
  lock.lock();
  cache.push_front({std::move(bytes), module, size});
  size_t total = 0, count = 0;
  while (count < std::min(cache.size(), kMostCachedModules) && (total += cache[count].size) <= kMostCachedBytes)
    ++count;
  cache.resize(count);
  return module;
}

} // namespace vshvm::wasm
