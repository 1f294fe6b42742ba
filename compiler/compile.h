// The ways into the compiler. None fails: a mistake in the source becomes an instruction that reports it.
#pragma once

#include "compiler/program.h"
#include "frontend/parse_settings.h"

namespace vshvm {

struct CompiledCommands {
  Ref<Program> program;
  SourcePosition end; // Where to go on from, if that is before the end of the source.
};

// Some of the complete commands from `start` on: at most `mostCommands`, and few enough that a long script needs
// little memory. What they do to aliases and options can change how the later ones parse, so each starts with a
// NextCommand instruction. `spare` is a program that nobody needs, whose memory is used again.
CompiledCommands compileCommands(std::string_view source, SourcePosition start, const ParseSettings &settings,
                                 size_t mostCommands = SIZE_MAX, Ref<Program> spare = nullptr);

// How much of the source its first complete command takes, or all of it after a mistake. Empty if more is needed.
std::optional<size_t> completeCommandLength(std::string_view source, const ParseSettings &settings);

// A simple command with all of its assignments moved to the front. Empty if they are there already.
String withAssignmentsFirst(std::string_view command, ParseSettings settings);

// Text that is known only at run time. The program leaves its values on the stack.
enum class Fragment : uint8_t {
  Arithmetic, // Already expanded.
  Word,       // One string, as for a subscript.
  Document,   // One string, as for a prompt.
  Words,      // Fields.
  Braces,     // The fields of one word that has braces to expand.
  BraceFree,  // The same with `set +B`.
  Elements,   // What may stand inside NAME=(...).
  Pairs,      // The same for an associative array.
};
Ref<Program> compileFragment(std::string_view text, Fragment fragment, const ParseSettings &settings,
                             Ref<Program> spare = nullptr);

// Whether every operand is in range, and no body can be left but by its Return. The VM relies on this.
bool verify(const Program &program);
// With the source's lines among the instructions.
void disassemble(String &out, const Program &program, std::string_view source);

} // namespace vshvm
