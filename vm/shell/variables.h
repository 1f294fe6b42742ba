// A shell's variables: their scopes, namerefs, attributes and the environment that they export.
//
// - Each name has a stack of bindings, in the order of their scopes, with the global one (scope 0) at the bottom.
// - Scopes open and close like brackets. Each binding that this shell made in an open scope is listed in `scoped_`.
// - A variable has a scalar value, an indexed array or an associative one: never two of them.
// - A write that could matter to the environment or to a special variable ends in changed(). findPlain(), the one way
//   for others to write in place, refuses any such variable.
#pragma once

#include "vm/shell/fields.h"
#include "vm/shell/special_variables.h"
#include "vm/shell/variable_table.h"

namespace vshvm {

class ShellVariables {
public:
  // Of a function, or of the assignments in front of a command. Number 0 is none.
  struct Scope {
    uint32_t number = 0, firstBinding = 0;
  };
  class FunctionScope;

  ShellVariables(Shell &shell, const ShellState &state)
      : table_(state.variables), environment_(state.environment), shell_(shell) {}
  // For a subshell, which sees its parent's scopes and never closes them.
  ShellVariables(Shell &shell, const ShellVariables &parent)
      : table_(parent.table_.share()), environment_(parent.environment_), scope_(parent.scope_),
        functionScope_(parent.functionScope_), shell_(shell) {}

  // Reading, in variables.cpp.
  const VariableTable &table() const { return table_; }
  // For quick paths: stored(), or null.
  [[gnu::always_inline]] const Variable *find(Slot slot) const {
    if (const Variable *own = table_.shortCutTo(slot)) [[likely]]
      return own;
    return table_.find(slot);
  }
  // The top binding as it is stored: a computed variable may be stale.
  const Variable &stored(Slot slot) const {
    const Variable *found = table_.find(slot);
    return found ? *found : kNoVariable;
  }
  // The same, or the binding that `declare -g` means.
  const Variable &binding(Slot slot, bool isGlobal) const {
    const Variable *found = &stored(slot);
    while (isGlobal && found->hidden)
      found = &found->hidden->variable;
    return *found;
  }
  const Variable &current(Slot slot) {
    if (stored(slot).is(kComputed)) [[unlikely]]
      compute(slot);
    return stored(slot);
  }
  const Variable &current(const Target &target) {
    return target.isGlobal ? binding(target.slot, true) : current(target.slot);
  }
  // Those that exist, by name.
  Vector<Slot> sorted() const;
  // NAME or NAME[SUBSCRIPT], with the subscript expanded. Empty if it is neither.
  std::optional<Target> parseTarget(std::string_view text);
  // Follows namerefs. A circle gets a warning, and leads from a local to the global, or else to nothing.
  std::optional<Target> resolve(Target target);
  // A subscript as an index of the array; negative if it is out of range.
  int64_t indexFor(Slot slot, const Value &subscript, bool isGlobal = false);
  // Unset, a string or a list.
  Value get(const Target &target);
  Value get(Slot slot) { return get(Target{slot}); }
  // Its text, or `fallback` if it is unset.
  String textOf(Slot slot, std::string_view fallback = {});
  inline const Separators &separators();
  // Whether it is known, without any work, that IFS cannot split an integer.
  bool leavesIntegersWhole() const { return separators_.leavesIntegers(stored(slots::kIfs)); }

  // Writing as a script does, in assignment.cpp. These report what goes wrong and return false.
  bool assign(const Target &target, Value value, bool appends = false, bool isGlobal = false);
  inline bool assign(Slot slot, Value &&value);
  // OPTIND, and the place within that word.
  void assignOptionIndex(int64_t index, uint32_t offset);
  // To a name that a builtin was given.
  bool assignNamed(std::string_view reference, Value value);
  bool assignNamed(Value &reference, Value &&value);
  bool assignArray(Slot slot, std::span<Value> elements, bool appends = false, bool isGlobal = false);
  bool unset(const Target &target);

  // Writing as the shell itself does: no nameref is followed, and nothing is converted or refused.
  void overwrite(Slot slot, Value value, bool isGlobal = false);
  void replace(Slot slot, Variable variable);
  void changeAttributes(Slot slot, Attributes added, Attributes removed = 0, bool isGlobal = false);
  // The global binding as an empty array, to be filled at once.
  IndexedArray &resetArray(Slot slot);
  // For quick paths: the variable, if a write to it needs no copy and has no effect but those of `allowed`.
  [[gnu::always_inline]] Variable *findPlain(Slot slot, Attributes allowed) {
    return ifPlain(table_.findOwn(slot), allowed);
  }
  // The same for an element, which is made if it is new. A key is turned into text.
  Value *plainElement(Slot slot, Value &subscript, Attributes allowed);

  // scopes.cpp
  Scope openScope() { return {++scope_, static_cast<uint32_t>(scoped_.size())}; }
  void closeScope(Scope scope) noexcept {
    CHECK(scope.number == scope_ && scope.number > functionScope_ && scope.firstBinding <= scoped_.size());
    if (scope.firstBinding != scoped_.size() || !localOptions_.empty())
      undoScope(scope);
    scope_ = scope.number - 1;
  }
  bool hasOpenScope() const { return scope_ != 0; }
  // 0 outside every function.
  uint32_t functionScope() const { return functionScope_; }
  bool declareLocal(Slot slot, bool inherits = false);
  // Takes a value for each, which is unset if there is none. No variable may be read-only, a nameref or an array.
  // `added` is nothing, or kInteger for values that are integers already.
  void declareLocals(std::span<const Slot> names, Value *values, Attributes added);
  // `local -`
  void declareLocalOptions();
  // In the innermost scope.
  bool assignTemporary(Slot slot, Value value, bool appends);
  // Closes the innermost scope, and returns the slot and the value of each temporary that it had, by turns.
  Value takeTemporaries(Scope scope);
  // Uncovers the global bindings. The scopes stay open.
  void dropLocals();
  // Before code that may run many times.
  inline void prepareForRepeats();
  // Between calls.
  void freeSpares() {
    table_.freeShortCuts();
    spares_ = nullptr;
    spareCount_ = 0;
  }

  // environment.cpp
  const Ref<Environment> &environment() {
    if (!environment_)
      rebuildEnvironment();
    return environment_;
  }
  const Ref<Environment> &cachedEnvironment() const { return environment_; }
  // For when something else that is exported has changed: a function or the options.
  void forgetEnvironment() { environment_ = nullptr; }

private:
  struct ScopedBinding {
    Slot slot;
    uint32_t scope;
  };
  struct LocalOptions {
    uint32_t scope;
    ShellOptions before;
  };
  static const Variable kNoVariable;

  Variable &edit(Slot slot, bool isGlobal = false);
  [[gnu::always_inline]] static Variable *ifPlain(Variable *found, Attributes allowed) {
    return found && !found->is(~(kDeclared | kTemporary | kTraced | allowed)) ? found : nullptr;
  }
  bool assignGenerally(Slot slot, Value &&value);
  bool assignNewName(Value &reference, Value &&value, size_t place);
  // `attributes` are those that it had or has.
  void changed(Slot slot, Attributes attributes, bool wasStored = true) {
    CHECK(stored(slot).isConsistent());
    if (attributes & kExported)
      forgetEnvironment();
    if (slot < slots::kFirstOrdinary) [[unlikely]]
      noteSpecialChanged(shell_, slot, wasStored);
  }
  // An array may stop after that many elements.
  void compute(Slot slot, size_t wanted = SIZE_MAX);
  Value elementOf(const Target &target);
  bool checkWritable(Slot slot, const Variable &variable);
  Value convert(Attributes attributes, Value old, Value value);
  bool assignElement(const Target &target, Value value, bool appends, bool isGlobal);
  void fillIndexed(Slot slot, std::span<Value> elements, bool isGlobal);
  void fillAssociative(Slot slot, std::span<Value> elements, bool isGlobal);
  Variable &pushBinding(Slot slot, uint32_t scope);
  void popBinding(Slot slot, Variable &variable);
  void hide(Slot slot, Variable &place, uint32_t scope);
  void uncover(Variable &variable);
  void undoScope(Scope scope) noexcept;
  void undoRestOfScope(Scope scope) noexcept;
  void removeBinding(Slot slot);
  void rebuildEnvironment();

  VariableTable table_;
  Ref<Environment> environment_; // Null once something that is exported has changed.
  uint32_t scope_ = 0;           // The innermost.
  uint32_t functionScope_ = 0;
  Vector<ScopedBinding> scoped_; // Oldest first.
  Vector<LocalOptions> localOptions_;
  Ref<HiddenVariable> spares_; // Blank ones for the next locals, chained as bindings are.
  uint32_t spareCount_ = 0;
  Separators separators_;
  Shell &shell_;
};

// For as long as a function runs.
class ShellVariables::FunctionScope {
public:
  explicit FunctionScope(ShellVariables &variables)
      : variables_(variables), scope_(variables.openScope()), outer_(variables.functionScope_) {
    variables.functionScope_ = scope_.number;
  }
  ~FunctionScope() {
    variables_.functionScope_ = outer_;
    variables_.closeScope(scope_);
  }
  FunctionScope(const FunctionScope &) = delete;

private:
  ShellVariables &variables_;
  const Scope scope_;
  const uint32_t outer_;
};

} // namespace vshvm
