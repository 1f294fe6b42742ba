// ${...}, except for the two forms whose word joins the surrounding one.
#include "compiler/compiler.h"

namespace vshvm {

using namespace syntax;
using Operator = Parameter::Operator;

bool Compiler::mayBeList(const Parameter &parameter) {
  return parameter.op != Operator::Length &&
         (parameter.all || parameter.indirect || parameter.name == "@" || parameter.name == "*");
}

bool Compiler::isConditional(const Parameter &parameter) {
  return parameter.op == Operator::Default || parameter.op == Operator::Alternative;
}

// Also pushes the subscript, if there is one.
Compiler::Reference Compiler::reference(const Parameter &parameter) {
  const std::string_view name = parameter.name;
  uint16_t bits = parameter.indirect ? kIsIndirect : 0;
  if (isDigit(name[0])) {
    const int64_t position = std::min<int64_t>(parseInteger(name).value_or(INT32_MAX), INT32_MAX);
    return {static_cast<int32_t>(position), static_cast<uint16_t>(bits | kIsPositional)};
  }
  if (!isNameStart(name[0]))
    return {name[0], static_cast<uint16_t>(bits | kIsSpecial)};
  if (parameter.hasSubscript) {
    subscript(name, parameter.subscript);
    bits |= kHasSubscript;
  } else if (parameter.all) {
    bits |= parameter.all == '@' ? kTakesEach : kTakesJoined;
  }
  return {addName(name), bits};
}

void Compiler::emitReference(Op op, Reference reference, int32_t b, uint16_t moreBits) {
  emit(op, reference.operand, b, reference.bits | moreBits);
  if (reference.bits & kHasSubscript && op != Op::LoadElement)
    --height_;
}

Op Compiler::loadFor(Reference reference) {
  switch (reference.bits) {
  case 0: return Op::LoadVariable;
  case kHasSubscript: return Op::LoadElement;
  case kIsPositional: return Op::LoadPositional;
  case kIsSpecial: return reference.operand == '#' || reference.operand == '?' ? Op::LoadSpecial : Op::Load;
  default: return Op::Load;
  }
}

void Compiler::load(Reference reference, uint16_t moreBits) {
  emitReference(takesQuickPaths() ? loadFor(reference) : Op::Load, reference, 0, moreBits);
}

void Compiler::parameter(const Parameter &parameter, bool quoted) {
  if (parameter.op == Operator::Names) {
    emit(Op::Names, addText(parameter.name), 0, parameter.all);
    return;
  }
  const Reference target = reference(parameter);
  switch (parameter.op) {
  case Operator::Length: return emitReference(Op::Length, target);
  case Operator::Keys: return emitReference(Op::Keys, target);
  case Operator::Transform: return emitReference(Op::Transform, target, parameter.letter);
  case Operator::Substring: return substring(parameter, target);
  case Operator::Assign:
  case Operator::Require: return defaultOrFail(parameter, target, quoted);
  case Operator::RemovePrefix:
  case Operator::RemoveSuffix:
  case Operator::ChangeCase:
  case Operator::Replace: return applyPattern(parameter, target);
  default:
    return load(target, parameter.isBraced && (isDigit(parameter.name[0]) || parameter.name == "!") ? kIsBraced : 0);
  }
}

// Bash does not expand an operator's words if there is nothing to apply it to.
void Compiler::loadOrSkip(const Parameter &parameter, Reference reference, Label &end) {
  const bool removes = parameter.op == Operator::RemovePrefix || parameter.op == Operator::RemoveSuffix;
  load(reference, kKeepsUnset);
  if (!isConstant(parameter.first) || !isConstant(parameter.second))
    emitJump(Op::JumpIfVacant, end, 0, removes);
}

void Compiler::applyPattern(const Parameter &parameter, Reference reference) {
  Label end;
  loadOrSkip(parameter, reference, end);
  const int32_t search = pattern(parameter.first);
  if (parameter.op == Operator::ChangeCase) {
    emit(Op::ChangeCase, search, parameter.doubled, parameter.letter);
  } else if (parameter.op == Operator::Replace) {
    const int underneath = search < 0 ? 1 : 0; // The pattern waits on the stack while the replacement is made.
    height_ += underneath;
    text(parameter.second, Tildes::AtStart, Escaping::Replacement);
    emit(Op::Replace, search, 0, parameter.letter);
    height_ -= underneath;
  } else {
    emit(parameter.op == Operator::RemovePrefix ? Op::RemovePrefix : Op::RemoveSuffix, search, 0, parameter.doubled);
  }
  bind(end);
}

void Compiler::substring(const Parameter &parameter, Reference reference) {
  Label end;
  if (!mayBeList(parameter))
    loadOrSkip(parameter, reference, end);
  const auto bound = [&](const Part *parts) {
    arithmetic(parts);
    const size_t start = program_->text.size();
    program_->text += parameter.name;
    program_->bounds.push_back(
        {static_cast<uint32_t>(arithmeticStart_), static_cast<uint32_t>(here()), textSince(start)});
  };
  bound(parameter.first);
  if (parameter.hasSecond) {
    bound(parameter.second);
    const size_t start = program_->text.size();
    program_->text += parameter.lengthSource;
    program_->bounds.back().lengthSource = textSince(start);
  }
  if (mayBeList(parameter))
    emitReference(Op::Slice, reference, parameter.hasSecond);
  else
    emit(Op::Substring, 0, parameter.hasSecond);
  if (parameter.hasSecond)
    --height_;
  bind(end);
}

void Compiler::defaultOrFail(const Parameter &parameter, Reference reference, bool quoted) {
  Label isSet, end;
  if (parameter.hasSubscript)
    emit(Op::Pick, 0);
  load(reference, kMayBeUnset | kKeepsUnset);
  const int height = height_;
  emitJump(Op::JumpIfSet, isSet, quoted, parameter.colon);
  if (parameter.op == Operator::Assign && quoted)
    quotedText(parameter.first);
  else if (parameter.op == Operator::Assign || parameter.first)
    text(parameter.first);
  else
    pushText(parameter.colon ? "parameter null or not set" : "parameter not set");
  emitReference(parameter.op == Operator::Assign ? Op::AssignDefault : Op::FailUnset, reference);
  emitJump(Op::Jump, end);
  bind(isSet);
  height_ = height;
  slide(parameter.hasSubscript ? 1 : 0);
  bind(end);
}

} // namespace vshvm
