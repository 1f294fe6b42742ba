// A whole script, compiled ahead of time for a shell with the default settings.
#pragma once

#include "compiler/compile.h"

namespace vshvm {

class CompiledSource {
public:
  CompiledSource(std::string_view source, const ParseSettings &settings);

  // Null unless a part starts just there, and was read with those settings.
  const CompiledCommands *find(SourcePosition start, const ParseSettings &settings) const;
  std::span<const CompiledCommands> parts() const { return parts_; }

private:
  Vector<CompiledCommands> parts_;
  uint32_t settingBits_;
};

// It shares nothing with the original, so it is charged to its user, and threads contend for no count.
Ref<Program> copyOf(const Program &program);

} // namespace vshvm
