#pragma once

#include "compiler/compiled_source.h"

#include <vshvm/exec.h>

namespace vshvm {

struct Script::Compiled {
  explicit Compiled(std::string_view text);
  ~Compiled();

  const std::string text;
  std::optional<CompiledSource> source;
};

} // namespace vshvm
