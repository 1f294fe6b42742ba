// Local and temporary bindings.
#include "base/overdraft.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

constexpr uint32_t kMostSpares = 32;

// The binding below a temporary one takes its value and attributes.
void handDown(Variable &temporary) {
  Variable &below = temporary.hidden.edit().variable;
  const Attributes attributes = (below.attributes | temporary.attributes) & ~(kTemporary | kStays | kArray);
  below.clear();
  below.value = std::move(temporary.value);
  below.attributes = attributes;
}

} // namespace

// Leaves a blank binding of that scope in its place. Here and in uncover(), what is known to be empty is built over
// rather than assigned to, which saves half the time.
[[gnu::always_inline]] inline void ShellVariables::hide(Slot slot, Variable &place, uint32_t scope) {
  scoped_.push_back({slot, scope});
  if (!spares_) [[unlikely]] {
    spares_ = makeRef<HiddenVariable>();
    spareCount_ = 1;
  }
  HiddenVariable *const hidden = spares_.leak();
  new (&spares_) Ref(std::move(hidden->variable.hidden));
  --spareCount_;
  hidden->optionOffset = shell_.optionOffset;
  CHECK(!hidden->variable.hasValue() && !hidden->variable.hidden); // So it owns nothing.
  new (&hidden->variable) Variable(std::move(place));
  // NOLINTNEXTLINE(bugprone-use-after-move): only its address is used.
  new (&place) Variable{.scope = scope, .hidden = Ref<HiddenVariable>::adopt(hidden)};
}

[[gnu::always_inline]] inline void ShellVariables::uncover(Variable &variable) {
  Ref<HiddenVariable> hidden = std::move(variable.hidden);
  if (hidden->isShared()) [[unlikely]] {
    variable = hidden->variable;
    return;
  }
  if (variable.indexed || variable.associative || !variable.value.isImmediate())
    variable.dropContents();
  CHECK(variable.value.isImmediate() || variable.value.isUnset());
  CHECK(!variable.indexed && !variable.associative && !variable.hidden);
  new (&variable) Variable(std::move(hidden->variable));
  if (spareCount_ < kMostSpares) {
    new (&hidden->variable.hidden) Ref(std::move(spares_));
    new (&spares_) Ref(std::move(hidden));
    ++spareCount_;
  }
}

// Makes it if the scope has none yet. It goes below those of any inner scopes.
Variable &ShellVariables::pushBinding(Slot slot, uint32_t scope) {
  CHECK(scope > 0 && scope <= scope_);
  Variable *place = &table_.edit(slot);
  while (place->scope > scope)
    place = &place->hidden.edit().variable;
  if (place->scope != scope)
    hide(slot, *place, scope);
  return *place;
}

[[gnu::always_inline]] inline void ShellVariables::popBinding(Slot slot, Variable &variable) {
  const Attributes before = variable.attributes;
  const uint32_t optionOffset = variable.hidden->optionOffset;
  uncover(variable);
  changed(slot, before | variable.attributes, false);
  if (slot == slots::kOptionIndex) [[unlikely]]
    shell_.optionOffset = optionOffset;
}

bool ShellVariables::declareLocal(Slot slot, bool inherits) {
  CHECK(functionScope_ != 0);
  const Variable &current = stored(slot);
  if (current.scope == functionScope_)
    return true;
  if (current.is(kReadonly) && current.scope == 0)
    return shell_.refuse(shell_.nameOf(slot), ": readonly variable");
  // An assignment in front of this very command, or of the function's call, becomes the local.
  const bool isInnerTemporary = current.scope > functionScope_;
  if (!inherits && !isInnerTemporary && !current.is(kTemporary) && !shell_.is(ShellOption::LocalVarInherit))
      [[likely]] {
    const Attributes attributes = (current.attributes & kExported) | kDeclared;
    pushBinding(slot, functionScope_).attributes = attributes;
    changed(slot, attributes);
    return true;
  }
  Variable outer{current.value, current.attributes, 0, current.indexed, current.associative};
  if (isInnerTemporary || (current.is(kTemporary) && current.scope + 1 == functionScope_))
    uncover(table_.edit(slot));
  Variable &local = pushBinding(slot, functionScope_);
  local.attributes =
      (outer.attributes & ~(kTemporary | kComputed)) | kDeclared | (outer.is(kTemporary) ? kWasTemporary : 0);
  local.takeContents(std::move(outer));
  changed(slot, local.attributes);
  return true;
}

void ShellVariables::declareLocals(std::span<const Slot> names, Value *values, Attributes added) {
  const bool inherits = shell_.is(ShellOption::LocalVarInherit);
  for (const Slot slot : names) {
    Value &value = *values++;
    Variable *plain = findPlain(slot, kInteger);
    if (plain && plain->scope < functionScope_ && !plain->is(kTemporary) && !inherits) [[likely]] {
      hide(slot, *plain, functionScope_);
      plain->attributes = kDeclared | added;
      new (&plain->value) Value(std::move(value));
      continue;
    }
    declareLocal(slot);
    if (added)
      changeAttributes(slot, added);
    if (!value.isUnset())
      assign(slot, Value(std::move(value)));
  }
}

void ShellVariables::declareLocalOptions() {
  if (localOptions_.empty() || localOptions_.back().scope != functionScope_)
    localOptions_.push_back({functionScope_, shell_.options});
}

bool ShellVariables::assignTemporary(Slot slot, Value value, bool appends) {
  if (Variable *plain = findPlain(slot, 0); plain && plain->scope < scope_ && !appends) [[likely]] {
    hide(slot, *plain, scope_);
    plain->attributes = kTemporary | kExported;
    plain->value = std::move(value);
    forgetEnvironment();
    return true;
  }
  if (stored(slot).is(kNameref)) [[unlikely]] {
    const std::optional<Target> target = resolve({slot});
    if (target && target->kind == Target::Kind::Whole)
      slot = target->slot;
  }
  if (!checkWritable(slot, stored(slot)))
    return false;
  if (appends && stored(slot).is(kInteger))
    value = convert(kInteger, get(slot), std::move(value));
  else if (appends)
    value = Value(concat(textOf(slot), value.text()));
  Variable &temporary = pushBinding(slot, scope_);
  temporary.dropContents();
  temporary.value = std::move(value);
  temporary.attributes = kTemporary | kExported;
  changed(slot, kExported);
  return true;
}

void ShellVariables::undoScope(Scope scope) noexcept {
  // Most are plain locals, whose going has no effect and takes no memory.
  for (; scoped_.size() > scope.firstBinding && scoped_.back().scope == scope.number; scoped_.pop_back()) {
    Variable *local = table_.shortCutTo(scoped_.back().slot);
    if (!local || local->scope != scope.number || local->is(kStays) || local->hidden->isShared())
      break;
    if ((local->attributes | local->hidden->variable.attributes) & kExported)
      forgetEnvironment();
    uncover(*local);
  }
  if (scoped_.size() > scope.firstBinding || !localOptions_.empty())
    undoRestOfScope(scope);
}

[[gnu::noinline]] void ShellVariables::undoRestOfScope(Scope scope) noexcept {
  const Overdraft overdraft(shell_.proc.meter());
  size_t kept = scope.firstBinding;
  for (size_t i = scope.firstBinding; i < scoped_.size(); ++i) {
    const ScopedBinding binding = scoped_[i];
    if (binding.scope != scope.number) { // A local that was declared while a command's temporaries were in force.
      scoped_[kept++] = binding;
      continue;
    }
    Variable &top = table_.edit(binding.slot);
    CHECK(top.scope <= scope.number);
    if (top.scope != scope.number) // It was unset.
      continue;
    if (top.is(kStays) && top.is(kTemporary))
      handDown(top);
    popBinding(binding.slot, top);
  }
  scoped_.erase(scoped_.begin() + static_cast<ptrdiff_t>(kept), scoped_.end());
  if (!localOptions_.empty() && localOptions_.back().scope == scope.number) [[unlikely]] {
    for (const ShellOptionInfo &info : setOptions())
      shell_.setOption(info.option, localOptions_.back().before[info.option]);
    localOptions_.pop_back();
  }
}

Value ShellVariables::takeTemporaries(Scope scope) {
  Ref<ValueList> taken = makeRef<ValueList>();
  for (const ScopedBinding binding : std::span(scoped_).subspan(scope.firstBinding))
    if (const Variable &top = stored(binding.slot); top.scope == scope.number)
      taken->items.insert(taken->items.end(), {Value(int64_t{binding.slot}), top.value});
  closeScope(scope);
  return {Value::Tag::Each, std::move(taken)};
}

// Their entries stay in `scoped_`, where closeScope() passes over them.
void ShellVariables::dropLocals() {
  for (size_t i = scoped_.size(); i > 0; --i) {
    const ScopedBinding binding = scoped_[i - 1];
    while (stored(binding.slot).scope >= binding.scope)
      popBinding(binding.slot, table_.edit(binding.slot));
  }
}

// A function's own local stays local when it is unset. A caller's goes, and uncovers what it hid.
void ShellVariables::removeBinding(Slot slot) {
  const Variable &top = stored(slot);
  if (!top.exists())
    return;
  const bool staysLocal = !top.is(kTemporary) && (top.scope == functionScope_ || shell_.is(ShellOption::LocalVarUnset));
  if (top.hidden && !staysLocal)
    return popBinding(slot, table_.edit(slot));
  Variable &variable = table_.edit(slot);
  const Attributes before = variable.attributes;
  variable.clear();
  variable.attributes = variable.hidden ? kDeclared | (before & kWasTemporary ? before & kExported : 0) : 0;
  changed(slot, before, false);
}

} // namespace vshvm
