// The files of an installed plugin, and what is worked out from them once.
#pragma once

#include <optional>
#include <string>

namespace vshvm::wasm {

// It stays mapped for good.
std::optional<std::string_view> mapHostFile(const std::string &path);
// All of it or nothing. If it cannot be written, the work is done again next time.
void keepHostFile(const std::string &path, std::string_view bytes);

} // namespace vshvm::wasm
