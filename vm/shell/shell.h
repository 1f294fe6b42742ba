// One shell. It is made of parts, each of which owns its state and keeps its own invariants; they reach each other only
// through what is public here. What is left to the shell itself is running text, its options, and messages.
#pragma once

#include "compiler/compile.h"
#include "vm/shell/blocks.h"
#include "vm/shell/call_stack.h"
#include "vm/shell/character_cursor.h"
#include "vm/shell/commands.h"
#include "vm/shell/ending.h"
#include "vm/shell/job_control.h"
#include "vm/shell/positionals.h"
#include "vm/shell/redirections.h"
#include "vm/shell/traps.h"

#include <algorithm>

namespace vshvm {

class CompiledSource;

// A failed expansion or assignment. The frame that is running turns it into an unwind.
struct ShellError {
  enum class Kind : uint8_t {
    Ordinary,   // Abandons the current top-level command.
    Failure,    // The same, and `set -e` applies.
    Mild,       // As Failure, but it does not end a shell in POSIX mode.
    Arithmetic, // As Ordinary, except that `let`, (( )) and [[ ]] merely fail.
    Fatal,      // Ends the shell.
    Everything, // Abandons all of a script that was given as a string.
  };

  String message; // Empty if it has been reported already.
  Kind kind = Kind::Ordinary;
};

// Control flow that is leaving frames.
enum class Unwind : uint8_t { None, Break, Continue, Return, Abandon, Exit };

// Text to run as commands.
struct Source {
  std::string_view text;
  std::string_view label = {}; // Names it in syntax errors, as "eval".
  int lineOffset = 0;
  bool isCached = false; // It may well be run again.
  bool isFile = false;   // The same, even the first time that it is seen.
  bool endsProcess = false;
  const CompiledSource *compiled = nullptr;
};

// Spares a loop the look-up in the sandbox's cache.
struct LastCompiled {
  Ref<Cached> compiled;
  Value text;
  uint32_t variant = 0;

  bool matches(const Value &wanted, uint32_t wantedVariant) const {
    return compiled && variant == wantedVariant && text.isIdenticalTo(wanted);
  }
};

class Shell {
public:
  Shell(Process &proc, ShellWorld &world, const ShellState &state);
  // A subshell. One that overlaps with its parent keeps no pointer into the parent's stack.
  Shell(Process &proc, Shell &parent, Subshell kind, bool overlaps);
  Shell(const Shell &) = delete;
  ~Shell();

  // Starts a shell, or one call of a session.
  void begin(std::string_view name, Args words, char inputLetter, bool isFile);
  void resetAfterCall() noexcept;
  // To start another shell from. Only between calls.
  ShellState state() const;

  // running.cpp
  int runSource(const Source &source);
  int runFile(std::string_view path, std::string_view text, std::span<Value> words);
  // The values that the fragment leaves. These five throw ShellError.
  Vector<Value> expand(std::string_view text, Fragment fragment);
  Value expandToText(std::string_view text, Fragment fragment);
  int64_t evaluate(std::string_view expression);
  int64_t evaluate(const Value &expression) {
    int64_t result = 0;
    return expression.toInteger(result) ? result : evaluate(expression.view());
  }
  // For a subscript or an integer variable, where an error is worse than in (( )). It is blamed on `command`.
  int64_t evaluateStrictly(const Value &expression, std::string_view command = {});

  bool is(ShellOption option) const { return options[option]; }
  void setOption(ShellOption option, bool on);
  void followPosixlyCorrect(bool isSet, bool isTemporary);
  void setAlias(std::string_view name, std::string_view text);
  ParseSettings parseSettings() const;
  // It changes whenever text that is compiled already would now parse otherwise.
  uint32_t parseEpoch() const { return parseEpoch_; }
  void noteParsingChanged() { ++parseEpoch_; }
  // Whether something is on that the dispatch loop's quick paths ignore. Whoever turns such a thing on updates it.
  bool isCareful() const { return isCareful_; }
  void updateCareful();
  bool isAtPrompt() const { return settings->isInteractive && settings->inputLetter == 's'; }

  // messages.cpp
  // "bash: line 3: parts...". Returns 1, the usual status of a failure.
  template <class... Parts> int report(const Parts &...parts) { return reportAs("", {parts...}); }
  // The same, with the name of the builtin that is running before the parts.
  template <class... Parts> int warn(const Parts &...parts) { return reportAs(builtinName, {parts...}); }
  // As warn(), for a function that fails by returning false.
  template <class... Parts> bool refuse(const Parts &...parts) {
    warn(parts...);
    return false;
  }
  template <class... Parts> [[noreturn]] void fail(ShellError::Kind kind, const Parts &...parts) {
    throw ShellError{concat(parts...), kind};
  }
  int reportAs(std::string_view command, Pieces parts, int atLine = 0);
  void reportSyntaxError(std::string_view label, std::string_view message, int atLine);
  // To standard output, at once. Returns the builtin's status.
  int write(std::string_view bytes);
  int reportWriteError(Error error);

  std::string_view nameOf(Slot slot) const { return world.names.nameOf(slot); }
  Slot slotOf(std::string_view name) { return world.names.intern(name); }
  void setStatus(int value) { status = simpleStatus = value; }
  void trimScratch() {
    if (scratch.capacity() > kChunkSize) [[unlikely]]
      String().swap(scratch);
  }

  Process &proc;
  ShellWorld &world;
  const bool isSubshell = false;

  ShellVariables variables;
  Positionals arguments;
  ShellCommands commands;
  Traps traps;
  Redirections redirections;
  JobControl jobs;
  CallStack calls;
  Blocks blocks;
  ShellEnding ending;

  // Plain values that a subshell inherits.
  Ref<ShellSettings> settings;
  ShellOptions options;
  Value directory; // The logical one, which $PWD starts as.
  LastArgument lastArgument;
  Ref<ValueList> firstArguments; // Those that the shell started with. Null if there were none.
  Ref<ValueList> pipeStatus;     // Null until a pipeline has run.
  int status = 0;
  int simpleStatus = 0; // PIPESTATUS if that has one element, or else -1. Next to `status`: most commands store both.
  uint32_t subshellLevel = 0, traceLevel = 0;
  uint32_t optionOffset = 0; // Where `getopts` is within a word.
  bool utf8 = true;
  bool ignoresErrors = false; // A caller is testing this status, so `set -e` and the ERR trap are off.

  // And those that it does not.
  RandomSequence random;
  Unwind unwind = Unwind::None;
  uint32_t unwindLoops = 0;   // How many are still to be left or, the last one, continued.
  int substitutionStatus = 0; // Of the last $( ) in the command that is being expanded.
  uint32_t arithmeticDepth = 0;
  std::string_view builtinName;
  bool isInsideCommandBuiltin = false;
  bool hitSyntaxError = false; // In the source that ran last.
  String scratch;              // For building text in, while nothing else can run.
  PartialField field;
  CharacterCursor cursor;
  LastCompiled lastRegex, lastFormat;
  Ref<LinkedProgram> spareCode; // A small one that has run, whose memory the next can use.

private:
  std::optional<ShellOptions> optionsBeforePosix_; // While that mode is on for one command.
  uint32_t substitutionDepth_ = 0;
  uint32_t parseEpoch_ = 0;
  bool isCareful_ = false;
};

// Null unless `body` is a function's body and nothing more.
Ref<Function> compileFunction(Shell &shell, std::string_view name, std::string_view body, const ParseSettings &parsing);

inline const Builtin *ShellCommands::builtin(Slot slot) const {
  const Builtin *found = shell_.world.builtinAt(slot);
  return found && !(names_.disabledBuiltins >> (slot - slots::kFirstBuiltin) & 1) ? found : nullptr;
}

inline bool ShellCommands::isPosixSpecial(Slot slot) const {
  return shell_.is(ShellOption::Posix) && builtin(slot) && builtin(slot)->isSpecial;
}

[[gnu::always_inline]] inline bool ShellVariables::assign(Slot slot, Value &&value) {
  Variable *plain = findPlain(slot, 0);
  if (!plain || shell_.isCareful()) [[unlikely]]
    return assignGenerally(slot, std::move(value));
  plain->value = std::move(value);
  return true;
}

inline void ShellVariables::prepareForRepeats() { table_.allowShortCuts(shell_.world.names.end()); }

inline const Separators &ShellVariables::separators() {
  const Variable &ifs = stored(slots::kIfs);
  if (ifs.is(kArray | kNameref)) [[unlikely]]
    separators_.update(get(slots::kIfs), shell_.utf8);
  else
    separators_.update(ifs.value, shell_.utf8);
  return separators_;
}

} // namespace vshvm
