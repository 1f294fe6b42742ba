#include "coreutils/awk/program.h"

#include "text/escapes.h"

#include <algorithm>

namespace vshvm::awk {

String Program::describeLine(uint32_t line) const {
  const Source &source =
      *std::find_if(sources.rbegin(), sources.rend() - 1, [&](const Source &other) { return other.firstLine <= line; });
  return concat(source.name.empty() ? std::string_view("cmd. line") : source.name, ':', line - source.firstLine + 1,
                ": ");
}

std::optional<Slot> Program::findGlobal(std::string_view name) const {
  name = withoutAwkPrefix(name);
  if (const auto *special = std::find(kSpecialNames + 1, kSpecialNames + kZero, name); special != kSpecialNames + kZero)
    return special - kSpecialNames;
  chargeWork(globals.size());
  for (const auto &[known, slot] : globals)
    if (known == name)
      return slot;
  return std::nullopt;
}

std::string_view Program::nameOf(Slot slot) const {
  if (slot < kSpecialCount)
    return kSpecialNames[slot];
  for (const auto &[name, known] : globals)
    if (known == slot)
      return name;
  for (const Function &function : functions)
    if (slot - function.firstSlot < function.parameters.size())
      return function.parameters[slot - function.firstSlot];
  return {};
}

const Function *Program::findFunction(std::string_view name) const {
  name = withoutAwkPrefix(name);
  chargeWork(functions.size());
  for (const Function &function : functions)
    if (function.isDefined && function.name == name)
      return &function;
  return nullptr;
}

String Program::withEscapedOperators(std::string_view pattern) const {
  String result;
  size_t copied = 0;
  for (size_t at = 0; dialect != Dialect::Traditional && (at = pattern.find('\\', at)) < pattern.size() - 1; at += 2) {
    chargeWork(4);
    if (!isOctalDigit(pattern[at + 1]) && pattern[at + 1] != 'x')
      continue;
    String byte;
    const size_t end = appendEscape(byte, pattern, at, EscapeDialect::BashFormat, false).end;
    if (byte.size() == 1 && contains("$()*+-.?[]^{|}", byte[0])) {
      append(result, pattern.substr(copied, at - copied), byte);
      copied = end;
    }
  }
  return result += pattern.substr(copied);
}

} // namespace vshvm::awk
