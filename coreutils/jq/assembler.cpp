#include "coreutils/jq/assembler.h"

#include "base/switches.h"

namespace vshvm::jq {

uint32_t Assembler::emit(Instruction instruction) {
  Vector<Instruction> &code = program_.code;
  const Opcode opcode = instruction.opcode;
  if (takesQuickPaths() && code.size() > barrier_ && code.back().opcode == Opcode::Duplicate &&
      (opcode == Opcode::Constant || opcode == Opcode::Variable || opcode == Opcode::Field)) {
    code.pop_back();
    instruction.opcode = static_cast<Opcode>(static_cast<int>(opcode) + 1);
  }
  code.push_back(instruction);
  return code.size() - 1;
}

uint32_t Assembler::addConstant(Value value) {
  program_.constants.push_back(std::move(value));
  return program_.constants.size() - 1;
}

void Assembler::emitNative(NativeFunction function, uint32_t arity) {
  emit(Opcode::Native, program_.natives.size(), arity);
  program_.natives.push_back(function);
}

void Assembler::finish() {
  Vector<Instruction> &code = program_.code;
  for (size_t address = code.size(); address--;)
    if (code[address].opcode == Opcode::Jump && code[code[address].a].opcode == Opcode::Return)
      code[address].opcode = Opcode::Return;
}

} // namespace vshvm::jq
