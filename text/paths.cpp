#include "text/paths.h"

namespace vshvm {

String normalisePath(std::string_view path, llvm::function_ref<bool(std::string_view directory)> mayLeave) {
  String result;
  for (const std::string_view name : split(path, '/')) {
    if (name == "..") {
      if (!mayLeave(result))
        return {};
      if (!result.empty())
        result.resize(result.rfind('/'));
    } else if (!name.empty() && name != ".") {
      append(result, '/', name);
    }
  }
  if (result.empty())
    result += '/';
  return result;
}

} // namespace vshvm
