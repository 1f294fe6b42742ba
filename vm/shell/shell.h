// One shell: its state, and everything that instructions and builtins do to it. The methods are in one file for each
// subject.
#pragma once

#include "base/overdraft.h"
#include "base/override.h"
#include "compiler/compile.h"
#include "frontend/syntax.h"
#include "vm/shell/character_cursor.h"
#include "vm/shell/fields.h"
#include "vm/shell/jobs.h"
#include "vm/shell/state.h"

#include <algorithm>

namespace vshvm {

class CompiledSource;
class Frame;

// A failed expansion or assignment. The frame that is running turns it into an unwind.
struct ShellError {
  enum class Kind : uint8_t {
    Ordinary,   // Abandons the current top-level command.
    Failure,    // The same, and `set -e` applies.
    Arithmetic, // As Ordinary, except that `let`, (( )) and [[ ]] merely fail.
    Fatal,      // Ends the shell.
    Everything, // Abandons all of a script that was given as a string.
  };

  String message; // Empty if it has been reported already.
  Kind kind = Kind::Ordinary;
};

// Control flow that is leaving frames.
enum class Unwind : uint8_t { None, Break, Continue, Return, Abandon, Exit };

// Why a shell ends, which decides what its EXIT trap sees.
enum class ExitCause : uint8_t {
  Builtin,             // `exit`
  AtOnce,              // A signal, or an error message under `set -e`.
  FailedSimpleCommand, // Under `set -e`.
  FailedCommand,       // The same for a pipeline, a subshell, (( )) or [[ ]].
  Expansion,           // Such as an unset variable under `set -u`.
  Misuse,              // Of a special builtin.
};

// A function or a sourced file that is running.
struct CallSite {
  Value name, source;
  int line = 0;                           // Of the call.
  std::optional<Vector<Value>> arguments; // If BASH_ARGV shows them.
};

struct CallSites : Counted {
  Vector<CallSite> innermostFirst;
};

// Text to run as commands.
struct Source {
  std::string_view text;
  std::string_view label = {}; // Names it in syntax errors, as "eval".
  int lineOffset = 0;
  bool isCached = false; // It may well be run again.
  bool endsProcess = false;
  const CompiledSource *compiled = nullptr;
};

struct CommandLookup {
  bool skipsFunctions = false;
  bool usesDefaultPath = false;
  bool mayReplaceProcess = false;
};

class Shell : public ShellState {
public:
  enum class Child : uint8_t { Parentheses, Substitution, Stage, SimpleStage };

  Shell(Process &proc, ShellWorld &world, const ShellState &state);
  // A subshell. One that overlaps with its parent keeps no pointer into the parent's stack.
  Shell(Process &proc, Shell &parent, Child kind, bool overlaps);
  Shell(const Shell &) = delete;
  ~Shell();

  // shell.cpp
  // Starts a shell, or one call of a session.
  void begin(std::string_view name, Args words, char inputLetter, bool isFile);
  void resetAfterCall() noexcept;
  int runSource(const Source &source);
  int runFile(std::string_view path, std::string_view text, std::span<Value> words);
  // The values that the fragment leaves. Throws ShellError.
  Vector<Value> expand(std::string_view text, Fragment fragment);
  Value expandToText(std::string_view text, Fragment fragment);
  int64_t evaluate(std::string_view expression);
  // For a subscript or an integer variable, where an error is worse than in (( )). It is blamed on `command`.
  int64_t evaluateStrictly(const Value &expression, std::string_view command = {});
  int64_t evaluate(const Value &expression) {
    int64_t result = 0;
    return expression.toInteger(result) ? result : evaluate(expression.view());
  }
  ParseSettings parseSettings() const;
  void setOption(ShellOption option, bool on);
  void setArguments(std::span<const Value> values);
  void setStatus(int value) { status = simpleStatus = value; }
  void updateCareful();
  void becomeInteractive();
  void noteParsingChanged() { ++parseEpoch_; }
  bool is(ShellOption option) const { return options[option]; }
  String optionLetters() const;

  // messages.cpp
  int line() const;
  // "bash: line 3: BUILTIN: parts...". Returns 1.
  template <class... Parts> int warn(const Parts &...parts) { return report(builtinName, {parts...}); }
  int report(std::string_view command, Pieces parts, int atLine = 0);
  void reportSyntaxError(std::string_view label, std::string_view message, int atLine);
  template <class... Parts> [[noreturn]] void fail(ShellError::Kind kind, const Parts &...parts) {
    throw ShellError{concat(parts...), kind};
  }
  // To standard output, at once. Returns the builtin's status.
  int write(std::string_view bytes);
  int reportWriteError(Error error);
  void trace(std::string_view text);
  void traceWords(std::span<const Value> words);
  void traceAssignment(std::string_view target, bool appends, const Value &value);
  Vector<CallSite> callSites(size_t most = SIZE_MAX) const;
  std::string_view currentSource() const;

  // variables.cpp
  std::string_view nameOf(Slot slot) const { return world.names.nameOf(slot); }
  Slot slotOf(std::string_view name) { return world.names.intern(name); }
  // As it is stored: a computed variable may be stale.
  const Variable &stored(Slot slot) const {
    const Variable *found = variables.find(slot);
    return found ? *found : kNoVariable;
  }
  const Variable &variable(Slot slot) {
    if (stored(slot).is(kComputed)) [[unlikely]]
      compute(slot);
    return stored(slot);
  }
  // The binding that `declare -g` means, or the top one. Tell changed() afterwards.
  Variable &edit(Slot slot, bool isGlobal = false);
  const Variable &binding(Slot slot, bool isGlobal) const;
  void changed(Slot slot, Attributes attributes, bool wasStored = true) {
    if (attributes & kExported)
      cachedEnvironment = nullptr;
    if (slot < slots::kFirstOrdinary) [[unlikely]]
      specialChanged(slot, wasStored);
  }
  // By name.
  Vector<Slot> sortedVariables() const;
  Vector<Slot> sortedFunctions() const;
  // Follows namerefs. Empty after a warning, if they go round in a circle.
  std::optional<Target> resolve(Target target);
  // NAME or NAME[SUBSCRIPT], with the subscript expanded. Empty if it is neither.
  std::optional<Target> parseTarget(std::string_view text);
  String describe(const Target &target) const;
  // Unset, a string or a list.
  Value get(const Target &target);
  Value get(Slot slot) { return get(Target{slot}); }
  // Its text, or `fallback` if it is unset.
  String textOf(Slot slot, std::string_view fallback = {});
  bool isSet(std::string_view reference);
  // A subscript as an index of the array; negative if it is out of range.
  int64_t indexFor(Slot slot, const Value &subscript);

  // assignment.cpp. These report what goes wrong and return false.
  bool assign(const Target &target, Value value, bool appends = false, bool isGlobal = false);
  bool assign(Slot slot, Value value) {
    Variable *plain = slot >= slots::kFirstOrdinary && !isCareful ? variables.findUnshared(slot) : nullptr;
    if (!plain || plain->is(~(kDeclared | kTemporary))) [[unlikely]]
      return assign(Target{slot}, std::move(value));
    plain->value = std::move(value);
    return true;
  }
  // To a name that a builtin was given.
  bool assignNamed(std::string_view reference, Value value);
  bool assignNamed(Value &reference, Value value);
  bool assignArray(Slot slot, std::span<Value> elements, bool appends = false, bool isGlobal = false);
  bool unset(const Target &target);
  bool checkWritable(Slot slot, const Variable &variable);
  static void makeArray(Variable &variable, Attributes kind);

  // scopes.cpp
  bool declareLocal(Slot slot, bool inherits = false);
  bool assignTemporary(Slot slot, Value value, bool appends);
  void leaveScope(uint32_t left, size_t firstBinding) noexcept;
  void removeBinding(Slot slot);
  // `local -`
  void saveOptionsLocally();

  // environment.cpp and special_variables.cpp
  void importEnvironment(const Environment &imported);
  const Ref<Environment> &environment();
  // Null unless `body` is a function's body and nothing more.
  Ref<Function> compileFunction(std::string_view name, std::string_view body, const ParseSettings &parsing);
  void importVariable(std::string_view name, std::string_view value);
  void setAlias(std::string_view name, std::string_view text);
  const Separators &separators() {
    if (const Variable &ifs = stored(slots::kIfs); ifs.is(kArray | kNameref)) [[unlikely]]
      separators_.update(get(slots::kIfs), utf8);
    else
      separators_.update(ifs.value, utf8);
    return separators_;
  }

  // commands.cpp
  const Function *function(Slot slot) const {
    const Ref<Function> *found = functions.find(slot);
    return found ? found->get() : nullptr;
  }
  void setFunction(Slot slot, Ref<Function> function);
  // Null if it is disabled.
  const Builtin *builtin(Slot slot) const {
    const Builtin *found = world.builtinAt(slot);
    return found && !(settings->disabledBuiltins >> (slot - slots::kFirstBuiltin) & 1) ? found : nullptr;
  }
  // Whether POSIX mode is on and gives this builtin its special rules.
  bool isPosixSpecial(Slot slot) const { return is(ShellOption::Posix) && builtin(slot) && builtin(slot)->isSpecial; }
  // Runs a command and returns its status. `slot` is that of its name, if there is one.
  int invoke(std::span<Value> words, std::optional<Slot> slot, CommandLookup lookup);
  int invoke(std::span<Value> words, CommandLookup lookup = {});
  int callBuiltin(const Builtin &builtin, std::span<Value> words);
  int callFunction(const Function &function, std::span<Value> words);
  // Empty if it is not found. A file that cannot be executed is better than none.
  String findCommand(std::string_view name, bool usesDefaultPath = false);
  const ShellSettings::HashedCommand *hashed(std::string_view name) const;
  void builtinsChanged();
  void hashCommand(std::string_view name, std::string_view path, int hits);
  // Replaces the process, or reports why it cannot and returns the status for that.
  int execute(Process &process, std::string_view path, Args argv, bool *failed = nullptr);
  void reportDeath(const Process &process, std::string_view description = {});

  // traps.cpp
  // Call updateCaughtSignals() after changing traps. An unset action restores the default.
  void setSignalTrap(int signal, Value action);
  void updateCaughtSignals();
  void dropInheritedTraps();
  bool hasExitTrap() const {
    return !traps.exit.isEmpty() && !hasInheritedTraps && exitTrapTime_ != ExitTrapTime::Past;
  }
  SignalSet trappedSignals() const;
  void runPendingTraps();
  bool runDebugTrap();
  void commandFailed(bool isSimple);
  // Blocks until `done`. Returns the signal that cut it short, or 0.
  int waitUntil(llvm::function_ref<bool()> done);

  // exit.cpp
  void beginExit(ExitCause cause);
  bool isInExitTrap() const { return exitTrapTime_ == ExitTrapTime::Past; }
  // Runs the EXIT trap unless it has run, and gives the exit status.
  int finish();

  // redirections.cpp
  bool redirect(syntax::RedirectKind kind, int descriptor, std::string_view variable, Value &word,
                std::string_view spelling);
  void replaceDescriptor(int number, Ref<OpenFile> file, bool isSubstitution = false);
  void restoreDescriptors(size_t first) noexcept;

  // subshells.cpp
  // The table of jobs that are this shell's own children.
  JobTable &ownJobs();
  // Once a job has been waited for: reports its death, and closes it if it was a coprocess.
  void reap(Job &job);
  bool isInputRedirected() const;
  bool ownsJobs() const { return ownsJobs_; }
  const JobTable *visibleJobs() const { return jobs_.get(); }

  // interactive.cpp
  // What resetAfterCall() drops, and an interactive shell keeps.
  struct CallLocals {
    ShellOptions options;
    Traps traps;
    Vector<ShellSettings::Trap> signalTraps;
    Ref<ValueList> arguments, pipeStatus;
    int status, simpleStatus;
    SignalSet ignoredSignals;
  };
  CallLocals saveCallLocals() const;
  void restoreCallLocals(const CallLocals &saved);
  bool isAtPrompt() const { return settings->isInteractive && settings->inputLetter == 's'; }
  // Returns true if the shell is to exit.
  bool runTyped(const Source &source);
  // Whether each foreground command is a job, which can be stopped while the shell goes on.
  bool controlsJobs() const;
  void giveTerminalTo(Pid group);
  // Until it ends or stops. The child has been started and has not run yet.
  int waitInForeground(const Ref<Job> &job);
  int waitInForeground(Ref<Process> child);
  void announceJobs();
  // As `jobs` lists it.
  String describeJob(const JobTable &table, const Job &job, bool withPid) const;

  // glob.cpp and prompt.cpp
  // Appends the paths that match, sorted.
  void glob(std::string_view pattern, Vector<Value> &paths);
  PatternFlags patternFlags() const {
    return (utf8 ? kPatternUtf8 : 0) | (is(ShellOption::ExtGlob) ? kPatternExtglob : 0);
  }
  // With `nocasematch` too.
  PatternFlags matchFlags() const { return patternFlags() | (is(ShellOption::NoCaseMatch) ? kPatternIgnoreCase : 0); }
  Value expandTilde(std::string_view prefix);
  String expandPrompt(std::string_view prompt);
  String abbreviateHome(std::string_view path);
  String formatTime(std::string_view format, int64_t seconds);

  // conditions.cpp: -o, -v and -R.
  bool testShell(char letter, std::string_view operand);

  void trimScratch() {
    if (scratch.capacity() > kChunkSize) [[unlikely]]
      String().swap(scratch);
  }

  // Spares a loop the look-up in the sandbox's cache.
  struct LastCompiled {
    Ref<Cached> compiled;
    Value text;
    uint32_t variant = 0;

    bool matches(const Value &wanted, uint32_t wantedVariant) const {
      return compiled && variant == wantedVariant && text.isIdenticalTo(wanted);
    }
  };

  Process &proc;
  ShellWorld &world;
  Unwind unwind = Unwind::None;
  uint32_t unwindLoops = 0; // How many are still to be left or, the last one, continued.
  std::string_view builtinName;
  bool keepsRedirections = false; // After `exec` with no command.
  bool isInsideCommandBuiltin = false;
  std::optional<int> statusBeforeTrap; // In any trap but DEBUG.
  bool hitSyntaxError = false;         // In the source that ran last.
  String scratch;                      // For building text in, while nothing else can run.
  LastCompiled lastRegex, lastFormat;

private:
  friend class Frame;
  static const Variable kNoVariable;
  // Each of these traps is off while it runs.
  static constexpr uint8_t kInErrorTrap = 1, kInDebugTrap = 2, kInReturnTrap = 4;

  // A loop, a command's scope or a `time` that is open.
  struct Block {
    enum class Kind : uint8_t { Loop, Scope, Timing };

    Kind kind;
    bool redirectsCall = false; // It is the scope of a simple command that has redirections.
    int status = 0;
    uint32_t scope = 0; // Of temporary variables, if there are any.
    const Instruction *next = nullptr, *end = nullptr;
    size_t first = 0;  // The next word, or the first saved descriptor.
    size_t second = 0; // The passes counted, the first temporary binding, or the starting CPU time.
    Value held;
  };
  struct Binding {
    Slot slot;
    uint32_t scope;
  };
  struct SavedDescriptor {
    int number;
    bool isSubstitution;
    Ref<OpenFile> file;
  };
  enum class ExitTrapTime : uint8_t {
    AtEnd,
    Now,
    AfterText, // When the outermost `eval`, `source`, trap or `-c` string has been left.
    AfterRedirectedCall,
    Past, // It runs once, even if it sets another.
  };
  class Call;
  // Counts towards the depth limit while it lives.
  class Level {
  public:
    explicit Level(Shell &shell);
    ~Level() { --depth_; }
    Level(const Level &) = delete;

  private:
    uint32_t &depth_;
  };

  Ref<LinkedProgram> link(Ref<Program> program);
  Ref<LinkedProgram> compileOnce(std::string_view text, uint32_t variant,
                                 llvm::function_ref<Ref<LinkedProgram>()> compile);
  Ref<LinkedProgram> compileNext(const Source &source, SourcePosition start, size_t mostCommands);
  Ref<LinkedProgram> compiledFragment(std::string_view text, Fragment fragment);
  void compute(Slot slot);
  // It may stop after that many elements.
  void computeArray(Slot slot, size_t wanted = SIZE_MAX);
  void storedComputed(Slot slot, const Value &subscript, const Value &value);
  void followPosixlyCorrect(bool isSet, bool isTemporary);
  void specialChanged(Slot slot, bool wasStored);
  Value convert(Attributes attributes, std::optional<Value> old, Value value);
  bool assignElement(const Target &target, Value value, bool appends, bool isGlobal);
  void fillIndexed(Slot slot, std::span<Value> elements, bool isGlobal);
  void fillAssociative(Slot slot, std::span<Value> elements, bool isGlobal);
  Variable &pushBinding(Slot slot, uint32_t inScope);
  bool isRefused(const Builtin &builtin, std::span<Value> arguments);
  int runExternal(std::span<Value> words, CommandLookup lookup);
  int commandNotFound(std::span<Value> words);
  void runFunctionBody(const Function &function);
  int runTrap(Value action, std::string_view label, bool keepsLine);
  void runReturnTrap();
  ExitTrapTime afterText() const;
  void planTrapAfterFailure();
  void noteRedirectedCallLeft();
  void runExitTrapAt(ExitTrapTime time);
  void runExitTrap();
  void noteFunctionEnding();
  void dropLocals();
  int runWithoutNuls(Source source);
  void noteRead(std::string_view text, bool isInput);
  String messagePrefix(std::string_view label, int atLine) const;
  Vector<Slot> sortedSlots(Slot end, llvm::function_ref<bool(Slot)> isWanted) const;
  Ref<OpenFile> openRedirection(syntax::RedirectKind kind, Value &word);
  std::string_view currentCommand() const;

  Frame *frame_ = nullptr;
  const Call *call_ = nullptr;
  Ref<CallSites> inheritedCalls_; // Below those of `call_`.
  Ref<JobTable> jobs_;
  bool ownsJobs_ = true;
  int startLine_ = 0;  // For messages before any frame runs.
  int pinnedLine_ = 0; // The line of a trap that is about to run, if not the frame's.
  uint8_t runningTraps_ = 0;
  bool errorTrapIsNew_ = false; // The function that just failed set it, so it does not run for that failure.
  int fatalSignal_ = 0;         // Ends the process once the EXIT trap has run.
  ExitTrapTime exitTrapTime_ = ExitTrapTime::AtEnd;
  uint32_t stageDepth_ = 0;           // In `f | ...` or `f &`, the function depth of f. Else 0.
  bool wasStartedInText_ = false;     // As a subshell of `eval`, `source`, a trap, a `-c` string or $( ).
  uint32_t textDepth_ = 0;            // Of `eval`, `source`, traps, a `-c` string and $( ).
  const Frame *textCaller_ = nullptr; // That of the outermost `eval` or `source`.
  Value lastCommand_;                 // The EXIT trap's BASH_COMMAND. Kept only while there is such a trap.
  int substitutionStatus_ = 0;
  uint32_t parseEpoch_ = 0;
  uint32_t arithmeticDepth_ = 0;
  std::string_view commandInTrap_;
  Vector<Block> blocks_;
  Vector<Binding> bindings_; // Local and temporary ones, oldest first.
  Vector<SavedDescriptor> savedDescriptors_;
  Vector<std::pair<uint32_t, ShellOptions>> savedOptions_; // By function scope.
  Separators separators_;
  PartialField field_;
  CharacterCursor cursor_;
};

// As `time` prints it: 1.500, or 0m1.500s.
String formatDuration(Nanoseconds duration, int precision, bool withMinutes);

// For as long as a function or a sourced file runs.
class Shell::Call {
public:
  Call(Shell &shell, const Value &name, const Value &source, std::span<const Value> arguments, bool isFile = false)
      : name(name), source(source), arguments(arguments), isFile(isFile), site(shell.frame_),
        caller(std::exchange(shell.call_, this)), shell_(shell) {}
  ~Call() { shell_.call_ = caller; }
  Call(const Call &) = delete;

  const Value &name, &source;
  const std::span<const Value> arguments;
  const bool isFile;
  const Frame *const site;
  const Call *const caller;

private:
  Shell &shell_;
};

} // namespace vshvm
