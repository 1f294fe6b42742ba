// Local and temporary bindings. Each name's bindings form a stack, ordered by scope, with the global one at the bottom.
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

void uncover(Variable &variable) {
  Ref<HiddenVariable> hidden = std::move(variable.hidden);
  variable = hidden->isShared() ? hidden->variable : std::move(hidden->variable);
}

} // namespace

Variable &Shell::pushBinding(Slot slot, uint32_t inScope) {
  Variable *place = &variables.edit(slot);
  while (place->scope > inScope)
    place = &place->hidden.edit().variable;
  if (place->scope == inScope)
    return *place;
  bindings_.push_back({slot, inScope});
  Ref<HiddenVariable> hidden = makeRef<HiddenVariable>();
  hidden->variable = std::move(*place);
  place->attributes = 0;
  place->scope = inScope;
  place->hidden = std::move(hidden);
  return *place;
}

bool Shell::declareLocal(Slot slot, bool inherits) {
  const Variable &current = stored(slot);
  if (current.scope == functionScope)
    return true;
  if (current.is(kReadonly) && current.scope == 0)
    return !warn(nameOf(slot), ": readonly variable");
  if (current.scope > functionScope) // The assignment in front of this very command becomes the local.
    inherits = true;
  const Variable outer = inherits || current.is(kTemporary) || is(ShellOption::LocalVarInherit)
                             ? Variable{current.value, current.attributes & ~(kTemporary | kComputed), 0,
                                        current.indexed, current.associative}
                             : Variable{.attributes = current.attributes & kExported};
  if (current.scope > functionScope || (current.is(kTemporary) && current.scope + 1 == functionScope))
    uncover(variables.edit(slot));
  Variable &local = pushBinding(slot, functionScope);
  local.attributes = outer.attributes | kDeclared;
  if (outer.hasValue()) {
    local.value = outer.value;
    local.indexed = outer.indexed;
    local.associative = outer.associative;
  }
  changed(slot, local.attributes);
  return true;
}

bool Shell::assignTemporary(Slot slot, Value value, bool appends) {
  if (stored(slot).is(kNameref)) [[unlikely]]
    if (const std::optional<Target> target = resolve({slot}); target && target->kind == Target::Kind::Whole)
      slot = target->slot;
  if (!checkWritable(slot, stored(slot)))
    return false;
  if (appends && stored(slot).is(kInteger))
    value = convert(kInteger, get(slot), std::move(value));
  else if (appends)
    value = Value(concat(textOf(slot), value.text()));
  Variable &temporary = pushBinding(slot, scope);
  temporary.value = std::move(value);
  temporary.attributes = kTemporary | kExported;
  changed(slot, kExported);
  return true;
}

void Shell::leaveScope(uint32_t left, size_t firstBinding) noexcept {
  const Overdraft overdraft(proc.meter());
  size_t kept = firstBinding;
  for (size_t i = firstBinding; i < bindings_.size(); ++i) {
    const Binding binding = bindings_[i];
    if (binding.scope != left) { // A local that was declared while a command's temporary variables were in force.
      bindings_[kept++] = binding;
    } else if (stored(binding.slot).scope == left) {
      Variable &variable = variables.edit(binding.slot);
      const Attributes before = variable.attributes;
      if ((before & (kTemporary | kStays)) == (kTemporary | kStays)) {
        Variable &below = variable.hidden.edit().variable;
        below = {std::move(variable.value),
                 (below.attributes | before) & ~(kTemporary | kStays | kArray),
                 below.scope,
                 nullptr,
                 nullptr,
                 std::move(below.hidden)};
      }
      uncover(variable);
      changed(binding.slot, before | variable.attributes, false);
    }
  }
  bindings_.resize(kept);
  if (!savedOptions_.empty() && savedOptions_.back().first == left) [[unlikely]] {
    for (const ShellOptionInfo &info : setOptions())
      setOption(info.option, savedOptions_.back().second[info.option]);
    savedOptions_.pop_back();
  }
  scope = left - 1;
}

// Their entries stay in `bindings_`, where leaveScope() passes over them.
void Shell::dropLocals() {
  for (size_t i = bindings_.size(); i > 0; --i) {
    const Binding binding = bindings_[i - 1];
    while (stored(binding.slot).scope >= binding.scope) {
      Variable &variable = variables.edit(binding.slot);
      const Attributes before = variable.attributes;
      uncover(variable);
      changed(binding.slot, before | variable.attributes, false);
    }
  }
}

void Shell::saveOptionsLocally() {
  if (savedOptions_.empty() || savedOptions_.back().first != functionScope)
    savedOptions_.emplace_back(functionScope, options);
}

// A function's own local stays local when it is unset. A caller's goes, and uncovers what it hid.
void Shell::removeBinding(Slot slot) {
  if (!stored(slot).exists())
    return;
  Variable &variable = variables.edit(slot);
  const Attributes before = variable.attributes;
  const bool staysLocal =
      !variable.is(kTemporary) && (variable.scope == functionScope || is(ShellOption::LocalVarUnset));
  if (variable.hidden && !staysLocal) {
    uncover(variable);
  } else {
    variable.clear();
    variable.attributes = variable.hidden ? kDeclared : 0;
  }
  changed(slot, before | variable.attributes, false);
}

} // namespace vshvm
