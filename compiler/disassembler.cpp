#include "compiler/compile.h"

#include "frontend/syntax.h"
#include "text/format/padding.h"
#include "text/quote.h"

namespace vshvm {
namespace {

struct OpInfo {
  char name[20];
  Operand a, b, c;
};

constexpr OpInfo kOpInfo[] = {
#define OP(name, a, b, c, change) {#name, Operand::a, Operand::b, Operand::c},
#include "compiler/opcodes.def"
};

constexpr std::string_view kComparisons[] = {"", "<", "==", "<=", ">", "!=", ">=", "", "same", "different", "-z", "-n"};

String quoted(const Value &value) {
  String out;
  if (value.isInteger())
    value.appendTo(out);
  else
    appendAlwaysQuoted(out, value.view(), true);
  return out;
}

String describeReference(const Program &program, const Instruction &instruction) {
  const uint16_t bits = instruction.c;
  const String name = bits & kIsPositional ? concat(instruction.a)
                      : bits & kIsSpecial  ? concat(static_cast<char>(instruction.a))
                                           : String(program.name(instruction.a));
  return concat(bits & kIsIndirect ? "!" : "", name,
                bits & kHasSubscript  ? "[]"
                : bits & kTakesEach   ? "[@]"
                : bits & kTakesJoined ? "[*]"
                                      : "");
}

String describe(const Program &program, const Instruction &instruction, Operand kind, int32_t operand) {
  switch (kind) {
  case Operand::None: return {};
  case Operand::Number: return concat(operand);
  case Operand::Letter: return operand ? concat(static_cast<char>(operand)) : String();
  case Operand::Tag: {
    const auto tag = static_cast<Value::Tag>(operand);
    return tag == Value::Tag::Unset ? "unset" : tag == Value::Tag::Mark ? "mark" : "key";
  }
  case Operand::Constant: return quoted(program.constants[operand]);
  case Operand::Name: return String(operand < 0 ? "" : program.name(operand));
  case Operand::Reference: return describeReference(program, instruction);
  case Operand::Pattern: return operand < 0 ? String() : quoted(program.patterns[operand].text);
  case Operand::Target: return concat("-> ", &instruction - program.code.data() + operand);
  case Operand::Body: return concat("body ", operand);
  case Operand::Function:
    return concat(program.name(program.functions[operand].name), " body ", program.functions[operand].body);
  case Operand::Comparison: return String(kComparisons[operand]);
  case Operand::Redirection: return String(syntax::kRedirectSpellings[operand]);
  }
  return {};
}

void appendInstruction(String &out, const Program &program, const Instruction &instruction) {
  const OpInfo &info = kOpInfo[static_cast<size_t>(instruction.op)];
  append(out, alignRight(&instruction - program.code.data(), 6), "  ", info.name);
  size_t gap = sizeof info.name - std::string_view(info.name).size();
  for (const String &operand :
       {describe(program, instruction, info.a, instruction.a), describe(program, instruction, info.c, instruction.c),
        describe(program, instruction, info.b, instruction.b)})
    if (!operand.empty())
      out.append(std::exchange(gap, 1), ' ').append(operand);
  out += '\n';
}

} // namespace

void disassemble(String &out, const Program &program, std::string_view source) {
  const Vector<std::string_view> lines = split(source, '\n');
  size_t body = 1;
  int shownLine = 0;
  for (const Instruction &instruction : program.code) {
    // Bodies are numbered in the order in which they follow the top level.
    if (body < program.bodies.size() && program.bodies[body].entry == &instruction - program.code.data()) {
      append(out, "\nbody ", body++, ":\n");
      shownLine = 0;
    }
    const Program::Statement *statement = program.statementAt(&instruction + (instruction.op == Op::NextCommand));
    if (statement && statement->line != shownLine && static_cast<size_t>(statement->line - 1) < lines.size()) {
      shownLine = statement->line;
      append(out, "; ", shownLine, ": ", trim(lines[shownLine - 1]), '\n');
    }
    appendInstruction(out, program, instruction);
  }
}

} // namespace vshvm
