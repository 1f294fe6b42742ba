// What a subshell or a fork inherits. All of it shares structure, so a copy costs the same whatever its size.
#pragma once

#include "compiler/program.h"
#include "frontend/parse_settings.h"
#include "vm/fs/stat.h"
#include "vm/kernel/environment.h"
#include "vm/kernel/signals.h"
#include "vm/shell/last_argument.h"
#include "vm/shell/options.h"
#include "vm/shell/variables.h"

namespace vshvm {

class Shell;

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

// The parts that seldom change.
struct ShellSettings : Counted {
  struct Trap {
    int signal;
    Value action; // Empty text ignores the signal.
  };
  struct HashedCommand {
    Value name, path;
    int hits = 0;
  };
  struct Completion {
    Value name, actions;
    uint32_t options = 0;
  };

  Ref<Aliases> aliases;
  Vector<Trap> signalTraps;
  Vector<HashedCommand> hashedCommands;
  Vector<Value> directoryStack; // Below the current directory, nearest first.
  Vector<Value> history;
  size_t historySaved = 0; // How much of it the history file has.
  Vector<Completion> completions;
  Value name; // $0
  Value scriptFile;
  Value executionString;
  SignalSet ignoredAtStart = 0;
  uint64_t disabledBuiltins = 0;
  Nanoseconds secondsBase = 0;
  int pid = 0, parentPid = 0;
  char inputLetter = 0; // 'c' or 's' in $-.
  bool isInteractive = false;
};

// Unset where there is none.
struct Traps {
  Value exit, error, debug, functionReturn;
};

struct ShellState {
  SlotTable<Variable> variables;
  SlotTable<Ref<Function>> functions;
  Ref<ShellSettings> settings;
  Ref<Environment> cachedEnvironment; // Null once an exported variable has changed.
  Ref<ValueList> argumentStore;       // Null while `arguments` point into the calling frame.
  std::span<Value> arguments;
  Ref<ValueList> firstArguments; // Those that the shell started with. Null if there were none.
  Value directory;               // The logical one, which $PWD starts as.
  LastArgument lastArgument;
  Traps traps;
  ShellOptions options;
  std::optional<ShellOptions> optionsBeforePosix; // While that mode is on for one command.

  // These two are adjacent because almost every command stores both.
  int status = 0;
  int simpleStatus = 0;      // PIPESTATUS if that has one element, or else -1.
  Ref<ValueList> pipeStatus; // Null until a pipeline has run.

  int lastBackgroundPid = 0;
  uint32_t scope = 0;         // The innermost, of a function or a command's temporary variables.
  uint32_t functionScope = 0; // 0 outside every function.
  uint32_t depth = 0;         // Of functions, `eval`, `source` and traps.
  uint32_t functionDepth = 0, sourceDepth = 0, loopDepth = 0, subshellLevel = 0, traceLevel = 0;
  uint32_t substitutionDepth = 0;
  uint32_t randomSeed = 0, lastRandom = 0;
  uint32_t optionOffset = 0; // Where `getopts` is within a word.
  bool isRandomSeeded = false;
  bool utf8 = true;
  bool isSubshell = false;
  bool ignoresErrors = false;     // A caller is testing this status, so `set -e` and the ERR trap are off.
  bool hasInheritedTraps = false; // They can be listed, but those of signals and EXIT do not run.
  bool hasRedirectedInput = false;
  bool shadowsInlinedBuiltin = false;
  bool isCareful = false; // Something is on that the dispatch loop's quick paths ignore.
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
  } recentNames[16];
  uint16_t recentTexts[128] = {};      // Hashes of what was compiled at run time.
  bool isWatched = false;              // Commands or loops are counted, or builtins checked, so every shell is careful.
  const ShellState *fresh = nullptr;   // Before it takes in an environment.
  const ShellState *initial = nullptr; // A new session.
};

} // namespace vshvm
