// The data that shells hand on to each other. All of it shares structure, so a copy costs the same whatever its size.
#pragma once

#include "compiler/program.h"
#include "frontend/parse_settings.h"
#include "vm/fs/stat.h"
#include "vm/kernel/environment.h"
#include "vm/shell/last_argument.h"
#include "vm/shell/options.h"
#include "vm/shell/recent_texts.h"
#include "vm/shell/variable.h"

namespace vshvm {

class Shell;

enum class Subshell : uint8_t {
  Parentheses,
  Substitution,
  Stage,       // Of a pipeline or a job.
  SimpleStage, // The same, where it is one simple command.
};

struct Builtin {
  // The arguments follow the name. Output goes through Process::out() or Shell::write().
  using Run = int (*)(Shell &shell, std::span<Value> arguments);

  std::string_view name;
  Run run;
  std::string_view usage;
  std::string_view summary;
  bool isSpecial = false; // As POSIX has it.
};

// A program with its names bound to one sandbox's slots.
struct LinkedProgram : Cached {
  Ref<Program> program;
  Vector<Slot> slots;
  SourcePosition end;
};

struct Function : Counted {
  Ref<LinkedProgram> code;
  const Program::Function *definition = nullptr;
  Value name;
  Value source; // The file that defined it.
  int lineOffset = 0;
  Attributes attributes = 0;

  std::string_view body() const { return code->program->textOf(definition->text); }
};

// What a script has changed about the meaning of commands' names.
struct CommandNames {
  SlotTable<Ref<Function>> functions;
  uint64_t disabledBuiltins = 0;
  bool shadowsInlined = false; // One of the builtins that have instructions of their own is hidden or disabled.
};

// The parts that seldom change.
struct ShellSettings : Counted {
  struct HashedCommand {
    Value name, path;
    int hits = 0;
  };
  struct Completion {
    Value name, actions;
    uint32_t options = 0;
  };

  const HashedCommand *findHashed(std::string_view command) const;
  void hash(std::string_view command, std::string_view path, int hits);

  Ref<Aliases> aliases;
  Vector<HashedCommand> hashedCommands;
  Vector<Value> directoryStack; // Below the current directory, nearest first.
  Vector<Value> history;
  size_t historySaved = 0;                     // How much of it the history file has.
  size_t historyDropped = 0;                   // The entries before its first, which keep their numbers.
  Value historySought, historyOld, historyNew; // Of the last !?text? and the last :s.
  bool endsHistory = false;                    // The command that was read last is its last entry.
  Vector<Completion> completions;
  Value name; // $0
  Value scriptFile;
  Value executionString;
  Nanoseconds secondsBase = 0;
  int pid = 0, parentPid = 0;
  char inputLetter = 0; // 'c' or 's' in $-.
  bool isInteractive = false;
};

// Behind $RANDOM.
struct RandomSequence {
  uint32_t seed = 0, last = 0;
  bool isSeeded = false;
};

// What lasts from one call of a session to the next, and so what a new session or a fork starts from.
struct ShellState {
  SlotTable<Variable> variables;
  Ref<Environment> environment; // Null if it has to be built.
  CommandNames commands;
  Ref<ShellSettings> settings;
  ShellOptions options;
  Value directory;
  LastArgument lastArgument;
  RandomSequence random;
  uint32_t optionOffset = 0;
  int lastBackgroundPid = 0;
  bool utf8 = true;
};

// What all the shells of one session share.
struct ShellWorld {
  ShellWorld(std::span<const Builtin *const> builtins, Args builtinNames) : builtins(builtins), names(builtinNames) {}
  // Built once and never freed.
  static const ShellWorld &makeBase(std::span<const Builtin *const> builtins);

  const Builtin *builtinAt(Slot slot) const {
    return slot - slots::kFirstBuiltin < builtins.size() ? builtins[slot - slots::kFirstBuiltin] : nullptr;
  }

  std::span<const Builtin *const> builtins;
  Names names;
  // Short names that builtins were given lately, so that `read a b` in a loop hashes nothing.
  struct RecentName {
    Value name;
    Slot slot = 0;
  };
  RecentName recentNames[16];
  RecentTexts recentTexts;
  bool isWatched = false;              // Commands or loops are counted, or builtins checked, so every shell is careful.
  const ShellState *fresh = nullptr;   // Before it takes in an environment.
  const ShellState *initial = nullptr; // A new session.
};

} // namespace vshvm
