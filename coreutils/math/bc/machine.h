#pragma once

#include "coreutils/math/bc/program.h"
#include "vm/kernel/process.h"

namespace vshvm::bc {

class Machine {
public:
  Machine(Process &proc, Program &program, bool hasMathLibrary);

  // An error is reported, and ends only these statements. False after `halt`.
  bool run(const Function &statements);

private:
  struct Array : Counted {
    Vector<Decimal> elements;
  };
  // What a name stands for now. A call saves those of its locals.
  struct Binding {
    Decimal value;
    Ref<Array> array;
  };
  struct Frame {
    const Function *function;
    uint32_t name; // 0 outside any function.
    uint32_t next = 0;
    size_t inputBase = 10; // As it was at the call.
  };

  // These give what went wrong, if anything did.
  String execute(const Instruction &instruction);
  String applyBinary(char operation);
  String raiseToPower(Decimal &base, const Decimal &exponent);
  String accessElement(const Instruction &instruction);
  String call(const CallSite &site);
  bool callMathLibrary(const CallSite &site);

  void exchangeBinding(const Local &local, Binding &other);
  void leaveFunction();
  void store(uint32_t name, const Decimal &value);
  Decimal pop();
  Ref<Array> &arrayNamed(uint32_t name);
  void report(std::string_view severity, std::string_view message);
  void print(std::string_view text);

  Process &proc_;
  Program &program_;
  bool hasMathLibrary_, hasHalted_ = false;
  Vector<Decimal> stack_;
  Vector<Binding> bindings_, saved_;
  Vector<Frame> frames_;
  size_t scale_ = 0, inputBase_ = 10, outputBase_ = 10;
  size_t lineLength_ = 70, column_ = 0;
};

} // namespace vshvm::bc
