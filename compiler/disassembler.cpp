// The two passes that are driven by the kinds of operand in opcodes.def: listing a program, and verifying it.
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

constexpr std::string_view kComparisons[] = {
    "", "<", "==", "<=", ">", "!=", ">=", "", "same", "different", "-z", "-n", "word"};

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
  const std::string_view bang = bits & kIsIndirect ? "!" : "";
  if (bits & kIsPositional)
    return concat(bang, instruction.a);
  if (bits & kIsSpecial)
    return concat(bang, static_cast<char>(instruction.a));
  if (bits & (kTakesEach | kTakesJoined))
    return concat(bang, program.name(instruction.a), bits & kTakesEach ? "[@]" : "[*]");
  return concat(bang, program.name(instruction.a), bits & kHasSubscript ? "[]" : "");
}

String describe(const Program &program, const Instruction &instruction, Operand kind, int32_t operand) {
  switch (kind) {
  case Operand::None: return {};
  case Operand::Number: return concat(operand);
  case Operand::Letter: return operand ? concat(static_cast<char>(operand)) : String();
  case Operand::Tag: {
    const auto tag = static_cast<Value::Tag>(operand);
    if (tag == Value::Tag::Unset)
      return "unset";
    return tag == Value::Tag::Mark ? "mark" : "key";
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
        describe(program, instruction, info.b, instruction.b)}) {
    if (!operand.empty()) {
      append(out, String(gap, ' '), operand);
      gap = 1;
    }
  }
  out += '\n';
}

bool isInRange(const Program &program, const Program::Body &body, const Instruction &instruction, Operand kind,
               int32_t operand) {
  const auto isBelow = [&](size_t end) { return operand >= 0 && static_cast<size_t>(operand) < end; };
  const ptrdiff_t target = &instruction - &program.code[body.entry] + operand;
  switch (kind) {
  case Operand::Constant: return isBelow(program.constants.size());
  case Operand::Name: return isBelow(program.names.size()) || (operand == -1 && instruction.op == Op::Call);
  case Operand::Reference: return isBelow(program.names.size()) || instruction.c & (kIsPositional | kIsSpecial);
  case Operand::Pattern: return isBelow(program.patterns.size()) || operand == -1;
  case Operand::Target: return target >= 0 && target < body.size && operand != 0;
  case Operand::Body: return isBelow(program.bodies.size()) && operand != 0;
  case Operand::Function: return isBelow(program.functions.size());
  case Operand::Comparison: return isBelow(std::size(kComparisons));
  case Operand::Redirection: return isBelow(std::size(syntax::kRedirectSpellings));
  default: return true;
  }
}

} // namespace

bool verify(const Program &program) {
  for (const Program::Body &body : program.bodies) {
    if (body.size == 0 || body.entry + body.size > program.code.size())
      return false;
    const std::span<const Instruction> code = std::span(program.code).subspan(body.entry, body.size);
    for (const Instruction &each : code) {
      const OpInfo &info = kOpInfo[static_cast<size_t>(each.op)];
      if (!isInRange(program, body, each, info.a, each.a) || !isInRange(program, body, each, info.b, each.b) ||
          !isInRange(program, body, each, info.c, each.c) || (each.op == Op::Return) != (&each == &code.back()))
        return false;
    }
  }
  return true;
}

void disassemble(String &out, const Program &program, std::string_view source) {
  const Vector<std::string_view> lines = split(source, '\n');
  size_t body = 1;
  int shownLine = 0;
  for (const Instruction &instruction : program.code) {
    // Bodies are numbered in the order in which they follow the top level.
    if (body < program.bodies.size() && program.bodies[body].entry == &instruction - program.code.data()) {
      append(out, "\nbody ", body, ":\n");
      ++body;
      shownLine = 0;
    }
    // NextCommand is listed with the command that it comes before.
    const Program::Statement *statement =
        program.statementAt(instruction.op == Op::NextCommand ? &instruction + 1 : &instruction);
    if (statement && statement->line != shownLine && static_cast<size_t>(statement->line - 1) < lines.size()) {
      shownLine = statement->line;
      append(out, "; ", shownLine, ": ", trim(lines[shownLine - 1]), '\n');
    }
    appendInstruction(out, program, instruction);
  }
}

} // namespace vshvm
