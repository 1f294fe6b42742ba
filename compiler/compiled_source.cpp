#include "compiler/compiled_source.h"

#include <algorithm>

namespace vshvm {

CompiledSource::CompiledSource(std::string_view source, const ParseSettings &settings) : settingBits_(settings.bits()) {
  for (SourcePosition position; position.offset < source.size(); position = parts_.back().end)
    parts_.push_back(compileCommands(source, position, settings));
}

const CompiledCommands *CompiledSource::find(SourcePosition start, const ParseSettings &settings) const {
  const auto part = std::partition_point(parts_.begin(), parts_.end(),
                                         [&](const CompiledCommands &each) { return each.end.offset <= start.offset; });
  const size_t partStart = part == parts_.begin() ? 0 : part[-1].end.offset;
  return part != parts_.end() && partStart == start.offset && settings.bits() == settingBits_ ? &*part : nullptr;
}

Ref<Program> copyOf(const Program &program) {
  const auto unshare = [](Value &value) {
    if (value.tag() == Value::Tag::LongText)
      value = Value(value.view());
  };
  chargeWork(program.code.size() / 4);
  Ref<Program> copy = makeRef<Program>(program);
  std::for_each(copy->constants.begin(), copy->constants.end(), unshare);
  for (Program::ConstantPattern &pattern : copy->patterns) {
    unshare(pattern.text);
    pattern.compiled = nullptr;
  }
  return copy;
}

} // namespace vshvm
