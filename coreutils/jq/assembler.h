// Appends instructions to a Program, and joins the pairs that have a shorter form.
#pragma once

#include "coreutils/jq/program.h"

namespace vshvm::jq {

class Assembler {
public:
  explicit Assembler(Program &program) : program_(program) { program.code.reserve(32); }

  // Returns its address.
  uint32_t emit(Instruction instruction);
  uint32_t emit(Opcode opcode, uint32_t a = 0, uint32_t b = 0) { return emit({.opcode = opcode, .a = a, .b = b}); }
  uint32_t addConstant(Value value);
  void emitNative(NativeFunction function, uint32_t arity);

  // The next address, as a place that something will jump to.
  uint32_t here() { return barrier_ = program_.code.size(); }
  // Makes the instruction at that address go to the next one to be emitted.
  void land(uint32_t jump) { program_.code[jump].a = here(); }
  // Turns each jump to a Return into one, so that the machine sees which calls are in tail position.
  void finish();

private:
  Program &program_;
  uint32_t barrier_ = 0;
};

} // namespace vshvm::jq
