// The instructions that call commands and define functions.
#include "vm/shell/frame.h"
#include "vm/shell/trace.h"

namespace vshvm {

void Frame::onCall(const Instruction &instruction) {
  if (top_ == base_) {
    shell_.lastArgument.setEmpty();
    return shell_.setStatus(shell_.substitutionStatus);
  }
  const auto ignoring = ignoreErrorsIfTested(instruction);
  const CommandLookup lookup{.mayReplaceProcess = endsProcess && instruction.flags & Instruction::kIsLast};
  if (instruction.a < 0)
    shell_.setStatus(shell_.commands.invoke(stack(), lookup));
  else
    shell_.setStatus(shell_.commands.invoke(stack(), slotAt(instruction.a), lookup));
  shell_.lastArgument.set(pop());
  dropTo(base_);
}

// For an inlined command that has to be called after all.
void Frame::callInlined(const Instruction &instruction) {
  push(Value(program_.name(instruction.a)));
  std::rotate(base_, top_ - 1, top_);
  if (shell_.is(ShellOption::XTrace))
    traceWords(shell_, stack());
  onCall(instruction);
}

void Frame::onTest(const Instruction &instruction) {
  if (instruction.b)
    push(Value("]"));
  callInlined(instruction);
}

void Frame::onDeclareLocals(const Instruction &instruction) {
  const Slot *names = &linked_.slots[instruction.a + 1];
  bool isSimple = !shell_.isCareful() && shell_.variables.functionScope() != 0;
  for (int32_t i = 0; i < instruction.b; ++i)
    isSimple = isSimple && !shell_.variables.stored(names[i]).is(kReadonly | kNameref | kArray);
  if (!isSimple) {
    for (int32_t i = 0; i < instruction.b; ++i) {
      const std::string_view name = shell_.nameOf(names[i]);
      base_[i] = base_[i].isUnset() ? Value(name) : Value(concat(name, '=', *ValueText(base_[i])));
    }
    return callInlined(instruction);
  }
  shell_.lastArgument.setDeclaration(names[instruction.b - 1], top());
  for (int32_t i = 0; i < instruction.b; ++i) {
    shell_.variables.declareLocal(names[i]);
    if (!base_[i].isUnset())
      shell_.variables.assign(names[i], std::move(base_[i]));
  }
  top_ = base_;
  shell_.setStatus(0);
}

void Frame::onDefineFunction(const Instruction &instruction) {
  const Program::Function &definition = program_.functions[instruction.a];
  const std::string_view name = program_.name(definition.name);
  const Slot slot = slotAt(static_cast<int32_t>(definition.name));
  const Function *old = shell_.commands.function(slot);
  const auto report = [&](Pieces parts) { return shell_.reportAs("", parts, instruction.b + lineOffset_); };
  if ((shell_.is(ShellOption::Posix) && !isName(name)) || shell_.commands.isPosixSpecial(slot)) {
    report({'`', name, isName(name) ? "': is a special builtin" : "': not a valid identifier"});
    shell_.ending.begin(ExitCause::Misuse);
    return shell_.setStatus(2);
  }
  if (!definition.hasValidName)
    return shell_.setStatus(report({'`', name, "': not a valid identifier"}));
  if (old && old->attributes & kReadonly)
    return shell_.setStatus(report({name, ": readonly function"}));
  Ref<Function> function = makeRef<Function>();
  function->code = Ref<LinkedProgram>::share(const_cast<LinkedProgram *>(&linked_));
  function->definition = &definition;
  function->name = Value(name);
  const std::string_view file = shell_.calls.source();
  const std::string_view withoutFile = shell_.settings->inputLetter == 's' ? "main" : "environment";
  function->source = Value(file.empty() ? withoutFile : file);
  function->lineOffset = lineOffset_;
  function->attributes = old ? old->attributes : 0;
  if (shell_.is(ShellOption::AllExport))
    function->attributes |= kExported;
  shell_.commands.setFunction(slot, std::move(function));
  shell_.status = 0;
}

} // namespace vshvm
