// A builtin is an intrinsic that the compiler expands, a native function, or a definition in jq itself. None costs
// anything until a program names it.
#pragma once

#include "coreutils/jq/host.h"

namespace vshvm::jq {

// A native may take its input and arguments.
struct NativeCall {
  Host &host;
  Value &input;

  Value &argument(ptrdiff_t index = 0) const { return (&input)[-1 - index]; }
};

using NativeFunction = Value (*)(NativeCall call);

struct Native {
  char name[23];
  uint8_t arity;
  NativeFunction function;
};

// The text of a `def`, with its name and arity read off it.
struct Definition {
  consteval Definition(const char *source) : text(source) {
    constexpr size_t kKeywordSize = 4;
    const std::string_view head = text.substr(kKeywordSize, text.find(':') - kKeywordSize);
    nameSize = head.substr(0, head.find('(')).size();
    for (const char c : head)
      arity += c == '(' || c == ';';
  }
  std::string_view name() const { return {text.data() + 4, nameSize}; }

  std::string_view text;
  uint8_t nameSize = 0, arity = 0;
};

std::span<const Native> collectionNatives();
std::span<const Native> formatNatives();
std::span<const Native> mathNatives();
std::span<const Native> regexNatives();
std::span<const Native> sortingNatives();
std::span<const Native> stringNatives();
std::span<const Native> systemNatives();
std::span<const Native> timeNatives();
std::span<const Native> yqNatives();
std::span<const Definition> jqDefinitions();
std::span<const Definition> yqDefinitions();

// Null or empty if there is none.
NativeFunction findNative(std::string_view name, uint32_t arity);
std::string_view findDefinition(std::string_view name, uint32_t arity, Dialect dialect);

// The value of the command line's variable that the input names.
Value readGlobal(NativeCall call);
// As `builtins`.
Value listBuiltins(NativeCall call);

} // namespace vshvm::jq
