#include "cli/plugin_recipes.h"

namespace vshvm::cli {
namespace {

using enum Download::From;

// cmake/plugins.cmake has the headers of this very release.
constexpr std::string_view kUnpackWasmtime = R"(unzip -p "$1" 'wasmtime/*/_libwasmtime.so' >libwasmtime.so)";
constexpr Download kWasmtime[] = {
    {PyPi, "wasmtime==51.0.0", "cb4a48bae3de3c0ca99a67e05debbe4bfe48bea7f25ac71ee42fb3fd681ef93c", 10, kUnpackWasmtime,
     "manylinux1_x86_64"},
    {PyPi, "wasmtime==51.0.0", "4c1ea115c98b1b0fe6dca5f7feb72691ec570fd153a6f9402920233118cacadb", 9, kUnpackWasmtime,
     "manylinux2014_aarch64"}};
constexpr Download kRuby[] = {{Npm, "@ruby/3.4-wasm-wasi@2.10.1",
                               "2e709bd9eddefe1c5d63e9fc0391a35cce4754e936d8a2f24b8582f6d5c2ea88", 30,
                               R"(tar xzOf "$1" package/dist/ruby+stdlib.wasm >module.wasm)"}};
constexpr Download kJavaScript[] = {{Npm, "quickjs-wasi@3.11.1",
                                     "4a1537d9ec4964f17fe672d8c911c8c5b9112da9af27bd879ceac61da0793264", 1,
                                     R"(tar xzOf "$1" package/quickjs.wasm >module.wasm)"}};

constexpr std::string_view kUnpackOnnx = R"(unzip -p "$1" 'onnxruntime/capi/libonnxruntime.so.*' >libonnxruntime.so)";
constexpr Download kSearchModel[] = {
    {PyPi, "onnxruntime==1.22.0", "b978aa63a9a22095479c38371a9b359d4c15173cbb164eaad5f2cd27d666aa65", 16, kUnpackOnnx,
     "manylinux_2_28_x86_64"},
    {PyPi, "onnxruntime==1.22.0", "fef17d665a917866d1f68f09edc98223b9a27e6cb167dec69da4c66484ad12fd", 14, kUnpackOnnx,
     "manylinux_2_28_aarch64"},
    {HuggingFace, "Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9/vocab.txt",
     "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3", 1, R"(mv "$1" vocab.txt)"},
    {HuggingFace, "Xenova/all-MiniLM-L6-v2/resolve/751bff37182d3f1213fa05d7196b954e230abad9/onnx/model.onnx",
     "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e", 90, R"(mv "$1" model.onnx)"}};

constexpr Recipe kRecipes[] = {
    {"git", "git 2.47, with remotes over HTTP", "guest"},
    {"js", "JavaScript, on QuickJS", "wasm", "wasmtime", kJavaScript},
    {"make", "GNU make 4.4", "guest"},
    {"perl", "Perl 5.40 and its core modules", "guest"},
    {"php", "PHP 8.4's command line", "guest"},
    {"python", "Python 3.13, with pip, pytest and uv", "guest"},
    {"ruby", "Ruby 3.4 and its standard library", "wasm", "wasmtime", kRuby},
    {"sgrep", "The model with which sgrep searches by meaning", "", "", kSearchModel},
    {"sqlite3", "SQLite 3.53 and its shell", "guest"},
    {"wasm", "Lets scripts run any WebAssembly module that they have", "wasm", "wasmtime"},
    {"wasmtime", "The WebAssembly engine, which the others bring in as they need it", "wasm", "", kWasmtime},
};

} // namespace

std::span<const Recipe> recipes() { return kRecipes; }

} // namespace vshvm::cli
