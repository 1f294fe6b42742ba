#include "embed/options/limit_advice.h"

namespace vshvm {
namespace {

const char *timeOption = nullptr;

} // namespace

void nameTimeOption(const char *option) { timeOption = option; }

std::string adviceOnLimit(const std::string &name) {
  if (name == "time" && timeOption)
    return std::string("raise it with ") + timeOption;
  return "raise it with --limit " + name + "=VALUE or in \"limits\"";
}

} // namespace vshvm
