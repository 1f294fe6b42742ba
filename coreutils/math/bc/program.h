// bc's bytecode, for a stack machine. A program is compiled and run a statement at a time, as its input arrives.
#pragma once

#include "base/string_map.h"
#include "coreutils/math/decimal.h"

namespace vshvm::bc {

// The operand is a constant, a text, a name's number or an address.
enum class Opcode : uint8_t {
  Constant,
  Load,         // Push a variable.
  Store,        // Copy the top to a variable.
  LoadElement,  // index -> element
  StoreElement, // index value -> value
  Duplicate,
  Drop,
  Negate,
  Not,
  Binary, // The operand is the operator's character, with L, G and N for <=, >= and !=.
  Length,
  ScaleOf,
  SquareRoot,
  Read,
  Jump,
  JumpIfZero,
  PrintLine, // Pop, print, and end the line.
  Print,
  PrintText,
  Call, // The operand is the number of a CallSite.
  Return,
  Halt,
};

struct Instruction {
  Opcode opcode;
  uint32_t operand;
  uint32_t shownAddress; // Where GNU bc's own code would be, which its messages give.
};

struct Constant {
  String digits;
  Decimal value; // In base 10.
};

struct CallSite {
  uint32_t function;
  Vector<std::optional<uint32_t>> arrays; // For each argument, the array that it names, if any.
};

struct Local {
  uint32_t name;
  bool isArray = false, isReference = false;
};

struct Function {
  Vector<Instruction> code;
  Vector<Constant> constants;
  Vector<String> texts;
  Vector<CallSite> calls;
  Vector<Local> locals; // The parameters come first.
  size_t parameterCount = 0;
  bool isVoid = false;
};

// A name may stand for a variable, an array and a function at once.
class Program {
public:
  static constexpr uint32_t kScale = 0, kInputBase = 1, kOutputBase = 2, kLast = 3;

  uint32_t numberOf(std::string_view name) {
    constexpr std::string_view kSpecial[] = {"scale", "ibase", "obase", "last"};
    for (uint32_t number = 0; number <= kLast; ++number)
      if (name == kSpecial[number])
        return number;
    const auto [entry, isNew] = numbers_.insert(name, kLast + 1 + names_.size());
    if (isNew)
      names_.push_back(entry.key);
    return entry.value;
  }
  std::string_view nameOf(uint32_t number) const { return names_[number - kLast - 1]; }
  size_t nameCount() const { return kLast + 1 + names_.size(); }

  const Function *find(uint32_t name) const {
    return name < functions_.size() && !functions_[name].code.empty() ? &functions_[name] : nullptr;
  }
  void define(uint32_t name, Function function) {
    functions_.resize(nameCount());
    functions_[name] = std::move(function);
  }

private:
  StringMap<uint32_t> numbers_;
  Vector<std::string_view> names_;
  Vector<Function> functions_;
};

} // namespace vshvm::bc
