// What a command's name means, and running it: as a function, as a builtin or else as a program.
#pragma once

#include "vm/kernel/process.h"
#include "vm/shell/state.h"

namespace vshvm {

struct alignas(4) CommandLookup { // Three bytes would be passed through memory, and stall the call.
  bool skipsFunctions = false;
  bool usesDefaultPath = false;
  bool mayReplaceProcess = false;
};

class ShellCommands {
public:
  ShellCommands(Shell &shell, const CommandNames &names) : names_(names), shell_(shell) {}

  const CommandNames &names() const { return names_; }
  const Function *function(Slot slot) const {
    const Ref<Function> *found = names_.functions.find(slot);
    return found ? found->get() : nullptr;
  }
  // Null removes it.
  void setFunction(Slot slot, Ref<Function> function);
  // By name.
  Vector<Slot> sortedFunctions() const;
  // Null if it is disabled.
  inline const Builtin *builtin(Slot slot) const;
  void enableBuiltin(Slot slot, bool isEnabled);
  // Whether POSIX mode is on and gives this builtin its special rules.
  inline bool isPosixSpecial(Slot slot) const;

  // In calls.cpp. Each returns the command's status.
  int invoke(std::span<Value> words, CommandLookup lookup = {});
  int callBuiltin(const Builtin &builtin, std::span<Value> words);
  int callFunction(const Function &function, std::span<Value> words);

private:
  friend class Frame;
  // `slot` is that of its name.
  int invoke(std::span<Value> words, Slot slot, CommandLookup lookup);
  void builtinsChanged();

  CommandNames names_;
  Shell &shell_;
};

// Turns the words into text.
Vector<std::string_view> textsOf(std::span<Value> words);

// programs.cpp
// Empty if it is not found. A file that cannot be executed is better than none.
String findProgram(Shell &shell, std::string_view name, bool usesDefaultPath = false);
int runProgram(Shell &shell, std::span<Value> words, CommandLookup lookup);
// Replaces the process, or reports why it cannot and returns the status for that.
int executeProgram(Shell &shell, Process &process, std::string_view path, Args argv, bool *failed = nullptr);
// A restricted shell may remember only what PATH leads to. False after a message.
bool mayHash(Shell &shell, std::string_view path);

} // namespace vshvm
