// The instructions that call commands and define functions.
#include "vm/shell/frame.h"

namespace vshvm {

void Frame::onCall(const Instruction &instruction) {
  if (shell_.isCareful && shell_.is(ShellOption::Keyword)) [[unlikely]]
    return callWithKeywords(instruction);
  call(instruction);
}

void Frame::call(const Instruction &instruction) {
  if (top_ == base_) {
    shell_.lastArgument.setEmpty();
    return shell_.setStatus(shell_.substitutionStatus_);
  }
  const Override ignoring(shell_.ignoresErrors, shell_.ignoresErrors || isTested(instruction));
  const CommandLookup lookup{.mayReplaceProcess = endsProcess && instruction.flags & Instruction::kIsLast};
  shell_.setStatus(instruction.a < 0 ? shell_.invoke(stack(), lookup)
                                     : shell_.invoke(stack(), slotAt(instruction.a), lookup));
  shell_.lastArgument.set(pop());
  dropTo(base_);
}

// With `set -k`, an assignment counts wherever it stands among the words.
void Frame::callWithKeywords(const Instruction &instruction) {
  onBeginScope(instruction);
  Value *kept = base_ + (top_ != base_);
  for (Value *word = kept; word != top_; ++word) {
    const std::string_view text = word->view();
    const size_t length = nameLength(text);
    if (length && text.substr(length).starts_with('='))
      assignTemporary(shell_.slotOf(text.substr(0, length)), Value(text.substr(length + 1)), false);
    else
      *kept++ = std::move(*word);
  }
  dropTo(kept);
  call(instruction);
  popBlock();
}

// For an inlined command that has to be called after all.
void Frame::callInlined(const Instruction &instruction) {
  push(Value(program_.name(instruction.a)));
  std::rotate(base_, top_ - 1, top_);
  if (shell_.is(ShellOption::XTrace))
    shell_.traceWords(stack());
  call(instruction);
}

void Frame::onTest(const Instruction &instruction) {
  if (instruction.b)
    push(Value("]"));
  callInlined(instruction);
}

void Frame::onDeclareLocals(const Instruction &instruction) {
  const Slot *names = &linked_.slots[instruction.a + 1];
  bool isSimple = !shell_.isCareful && shell_.functionScope != 0;
  for (int32_t i = 0; i < instruction.b; ++i)
    isSimple = isSimple && !shell_.stored(names[i]).is(kReadonly | kNameref | kArray);
  if (!isSimple) {
    for (int32_t i = 0; i < instruction.b; ++i) {
      const std::string_view name = shell_.nameOf(names[i]);
      base_[i] = base_[i].isUnset() ? Value(name) : Value(concat(name, '=', *ValueText(base_[i])));
    }
    return callInlined(instruction);
  }
  shell_.lastArgument.setDeclaration(names[instruction.b - 1], top());
  for (int32_t i = 0; i < instruction.b; ++i) {
    shell_.declareLocal(names[i]);
    if (!base_[i].isUnset())
      shell_.assign(names[i], std::move(base_[i]));
  }
  top_ = base_;
  shell_.setStatus(0);
}

void Frame::onDefineFunction(const Instruction &instruction) {
  const Program::Function &definition = program_.functions[instruction.a];
  const std::string_view name = program_.name(definition.name);
  const Slot slot = slotAt(static_cast<int32_t>(definition.name));
  const Function *old = shell_.function(slot);
  if ((shell_.is(ShellOption::Posix) && !isName(name)) || shell_.isPosixSpecial(slot)) {
    shell_.report("", {'`', name, isName(name) ? "': is a special builtin" : "': not a valid identifier"});
    shell_.beginExit(ExitCause::Misuse);
    return shell_.setStatus(2);
  }
  if (!definition.hasValidName)
    return shell_.setStatus(shell_.report("", {'`', name, "': not a valid identifier"}));
  if (old && old->attributes & kReadonly)
    return shell_.setStatus(shell_.report("", {name, ": readonly function"}));
  Ref<Function> function = makeRef<Function>();
  function->code = Ref<LinkedProgram>::share(const_cast<LinkedProgram *>(&linked_));
  function->definition = &definition;
  function->name = Value(name);
  const std::string_view file = shell_.currentSource();
  function->source = Value(!file.empty() ? file : shell_.settings->inputLetter == 's' ? "main" : "environment");
  function->lineOffset = lineOffset_;
  function->attributes = (old ? old->attributes : 0) | (shell_.is(ShellOption::AllExport) ? kExported : 0);
  shell_.setFunction(slot, std::move(function));
  shell_.status = 0;
}

} // namespace vshvm
