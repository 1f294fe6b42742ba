// Local and temporary bindings.
#include "base/overdraft.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

void uncover(Variable &variable) {
  Ref<HiddenVariable> hidden = std::move(variable.hidden);
  variable = hidden->isShared() ? hidden->variable : std::move(hidden->variable);
}

// The binding below a temporary one takes its value and attributes.
void handDown(Variable &temporary) {
  Variable &below = temporary.hidden.edit().variable;
  const Attributes attributes = (below.attributes | temporary.attributes) & ~(kTemporary | kStays | kArray);
  below.clear();
  below.value = std::move(temporary.value);
  below.attributes = attributes;
}

} // namespace

// Makes it if the scope has none yet. It goes below those of any inner scopes.
Variable &ShellVariables::pushBinding(Slot slot, uint32_t scope) {
  CHECK(scope > 0 && scope <= scope_);
  Variable *place = &table_.edit(slot);
  while (place->scope > scope)
    place = &place->hidden.edit().variable;
  if (place->scope == scope)
    return *place;
  scoped_.push_back({slot, scope});
  Ref<HiddenVariable> hidden = makeRef<HiddenVariable>();
  hidden->optionOffset = shell_.optionOffset;
  hidden->variable = std::move(*place);
  place->attributes = 0;
  place->scope = scope;
  place->hidden = std::move(hidden);
  return *place;
}

inline void ShellVariables::popBinding(Slot slot) {
  Variable &variable = table_.edit(slot);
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

void ShellVariables::declareLocalOptions() {
  if (localOptions_.empty() || localOptions_.back().scope != functionScope_)
    localOptions_.push_back({functionScope_, shell_.options});
}

bool ShellVariables::assignTemporary(Slot slot, Value value, bool appends) {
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
  temporary.takeContents({std::move(value)});
  temporary.attributes = kTemporary | kExported;
  changed(slot, kExported);
  return true;
}

void ShellVariables::closeScope(Scope scope) noexcept {
  CHECK(scope.number == scope_ && scope.number > functionScope_ && scope.firstBinding <= scoped_.size());
  const Overdraft overdraft(shell_.proc.meter());
  size_t kept = scope.firstBinding;
  for (size_t i = scope.firstBinding; i < scoped_.size(); ++i) {
    const ScopedBinding binding = scoped_[i];
    if (binding.scope != scope.number) { // A local that was declared while a command's temporaries were in force.
      scoped_[kept++] = binding;
      continue;
    }
    const Variable &top = stored(binding.slot);
    CHECK(top.scope <= scope.number);
    if (top.scope != scope.number) // It was unset.
      continue;
    if (top.is(kStays) && top.is(kTemporary))
      handDown(table_.edit(binding.slot));
    popBinding(binding.slot);
  }
  scoped_.resize(kept);
  if (!localOptions_.empty() && localOptions_.back().scope == scope.number) [[unlikely]] {
    for (const ShellOptionInfo &info : setOptions())
      shell_.setOption(info.option, localOptions_.back().before[info.option]);
    localOptions_.pop_back();
  }
  scope_ = scope.number - 1;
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
      popBinding(binding.slot);
  }
}

// A function's own local stays local when it is unset. A caller's goes, and uncovers what it hid.
void ShellVariables::removeBinding(Slot slot) {
  const Variable &top = stored(slot);
  if (!top.exists())
    return;
  const bool staysLocal = !top.is(kTemporary) && (top.scope == functionScope_ || shell_.is(ShellOption::LocalVarUnset));
  if (top.hidden && !staysLocal)
    return popBinding(slot);
  Variable &variable = table_.edit(slot);
  const Attributes before = variable.attributes;
  variable.clear();
  variable.attributes = variable.hidden ? kDeclared | (before & kWasTemporary ? before & kExported : 0) : 0;
  changed(slot, before, false);
}

} // namespace vshvm
