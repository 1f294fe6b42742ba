// Lists, pipelines and compound commands.
#include "compiler/compiler.h"

#include "frontend/printer.h"

namespace vshvm {

using namespace syntax;
using Separator = Node::Separator;
using StatementKind = Program::Statement::Kind;

namespace {

bool hasProcessInCondition(const Condition *first) {
  for (const Condition *each = first; each; each = each->next)
    if (substitutesProcess(each->left) || substitutesProcess(each->right) || hasProcessInCondition(each->operands))
      return true;
  return false;
}

bool hasProcessInCase(const Case &node) {
  for (const CaseItem *item = node.items; item; item = item->next)
    if (substitutesProcess(item->patterns))
      return true;
  return substitutesProcess(node.subject);
}

// A process substitution's descriptor is closed with the scope of its command.
bool needsScope(const Node &node) {
  switch (node.kind) {
  case Node::Kind::For: return node.redirects || substitutesProcess(node.as<For>().words);
  case Node::Kind::Case: return node.redirects || hasProcessInCase(node.as<Case>());
  case Node::Kind::Conditional: return node.redirects || hasProcessInCondition(node.as<Conditional>().condition);
  default: return node.redirects;
  }
}

} // namespace

void Compiler::checkStatus() {
  if (isTested_)
    return;
  const Op op = last().op;
  const bool canCheck = runsSimpleCommand(op) || op == Op::ArithmeticStatus || op == Op::ConditionStatus;
  if (canCheck && lastLabel_ != here())
    last().flags |= Instruction::kChecks;
  else
    emit(Op::CheckStatus);
}

void Compiler::describe(const Node &node) {
  const size_t start = program_->text.size();
  // `set -k` may run it from this text, which must then be whole.
  bool mayRerun = false;
  if (node.kind == Node::Kind::Simple && node.redirects)
    for (const Word *word = node.as<Simple>().words; word; word = word->next)
      mayRerun = mayRerun || assignmentPrefixLength(word->source) > 0;
  if (&node != described_)
    printCommand(program_->text, node, mayRerun);
  beginStatement(node.line, start, StatementKind::Plain);
  if (&node == described_)
    program_->statements.back().text = describedText_;
}

void Compiler::list(const Node *items, bool isLast) {
  for (const Node *item = items; item; item = item->next) {
    if (item->separator == Separator::Background)
      background(*item);
    else
      command(*item, isLast && !item->next);
  }
}

void Compiler::testedList(const Node *items) {
  const Override tested(isTested_, true);
  list(items, false);
}

void Compiler::command(const Node &node, bool isLast) {
  chargeWork(8);
  if (node.kind == Node::Kind::Simple) {
    simple(node.as<Simple>(), isLast);
    program_->statements.back().end = here();
    return;
  }
  checkStack();
  if (node.kind == Node::Kind::Subshell) { // Its redirections happen in the child.
    describe(node);
    nextFlags_ &= ~Instruction::kStartsCommand; // Only the commands inside it are counted and traced.
    emit(Op::Subshell, defer(Deferred::Kind::Stage, &node));
    return checkStatus();
  }
  withRedirects(node, [&] { compound(node, isLast && !node.redirects); });
}

void Compiler::withRedirects(const Node &node, llvm::function_ref<void()> body) {
  if (!needsScope(node))
    return body();
  Label failure, end;
  markLine(node.line);
  emit(Op::BeginScope);
  for (const Redirect *each = node.redirects; each; each = each->next)
    redirect(*each, failure);
  body();
  emit(Op::EndScope);
  emitJump(Op::Jump, end);
  bind(failure);
  emit(Op::EndScope);
  checkStatus();
  bind(end);
}

// The process is new already, so parentheses need no second one.
void Compiler::stageBody(const Node &node) {
  for (const Redirect *each = node.redirects; each; each = each->next)
    lastOfProcess_ = each;
  if (node.kind == Node::Kind::Subshell)
    withRedirects(node, [&] { list(node.as<List>().items, true); });
  else
    command(node, true);
}

void Compiler::compound(const Node &node, bool isLast) {
  switch (node.kind) {
  case Node::Kind::Pipeline: return pipeline(node.as<Pipeline>());
  case Node::Kind::AndOr: return andOr(node.as<List>(), isLast);
  case Node::Kind::Group: return list(node.as<List>().items, false);
  case Node::Kind::If: return ifCommand(node.as<If>());
  case Node::Kind::While:
    return loop(Op::BeginLoop, node.as<While>().body, [&](Label &end) {
      testedList(node.as<While>().condition);
      emitJump(node.as<While>().until ? Op::JumpIfSucceeded : Op::JumpIfFailed, end);
    });
  case Node::Kind::For: return forCommand(node.as<For>());
  case Node::Kind::ArithmeticFor: return arithmeticFor(node.as<ArithmeticFor>());
  case Node::Kind::Case: return caseCommand(node.as<Case>());
  case Node::Kind::Arithmetic:
    arithmeticStatement(*node.as<Arithmetic>().expression, node.line);
    emit(Op::ArithmeticStatus);
    return checkStatus();
  case Node::Kind::Conditional: return conditional(node.as<Conditional>());
  case Node::Kind::Function: return function(node.as<Named>());
  case Node::Kind::Coproc:
    describe(node);
    emit(Op::StartCoproc, defer(Deferred::Kind::Stage, node.as<Named>().body), addText(node.as<Named>().name));
    return;
  case Node::Kind::Simple:
  case Node::Kind::Subshell: return;
  }
}

void Compiler::andOr(const List &node, bool isLast) {
  Label next;
  for (const Node *item = node.items; item; item = item->next) {
    {
      const Override tested(isTested_, isTested_ || item->next);
      command(*item, isLast && !item->next);
    }
    bind(next);
    if (item->next)
      emitJump(item->separator == Separator::And ? Op::JumpIfFailed : Op::JumpIfSucceeded, next);
  }
}

void Compiler::pipeline(const Pipeline &node) {
  const Override tested(isTested_, isTested_ || node.negated);
  if (node.timed)
    emit(Op::BeginTiming);
  if (node.stages->next)
    stages(node.stages, 0);
  else
    command(*node.stages, false);
  if (node.timed)
    emit(Op::EndTiming, 0, 0, node.portableTime);
  if (node.stages->next)
    checkStatus();
  const Node::Kind kind = node.stages->kind;
  const bool invertsPipeStatus =
      !node.stages->next && (kind == Node::Kind::Arithmetic || kind == Node::Kind::Conditional);
  if (node.negated)
    emit(Op::InvertStatus, 0, 0, invertsPipeStatus);
}

void Compiler::stage(const Node &node, uint16_t bits) {
  if (node.kind == Node::Kind::Simple) {
    describe(node);
    bits |= kStageIsSimple;
  } else {
    markLine(node.line);
  }
  const bool finishes = bits & kStageIsLast && !(bits & kStageInBackground);
  emit(finishes ? Op::FinishPipeline : Op::StartStage, defer(Deferred::Kind::Stage, &node), 0, bits);
}

void Compiler::stages(const Node *first, uint16_t bits) {
  for (const Node *each = first; each; each = each->next)
    stage(*each, bits | (each->next ? 0 : kStageIsLast));
}

void Compiler::background(const Node &node) {
  if (node.kind == Node::Kind::Pipeline && !node.as<Pipeline>().negated && !node.as<Pipeline>().timed)
    stages(node.as<Pipeline>().stages, kStageInBackground);
  else
    stage(node, kStageInBackground | kStageIsLast);
  String description;
  printCommand(description, node);
  emit(Op::DetachJob, addText(description));
}

void Compiler::ifCommand(const If &node) {
  Label end;
  for (const If *branch = &node; branch;) {
    Label otherwise;
    testedList(branch->condition);
    emitJump(Op::JumpIfFailed, otherwise);
    list(branch->then, false);
    emitJump(Op::Jump, end);
    bind(otherwise);
    const Node *rest = branch->otherwise;
    const bool isElif = rest && rest->kind == Node::Kind::If && !rest->next && !rest->redirects &&
                        rest->separator != Separator::Background;
    branch = isElif ? &rest->as<If>() : nullptr;
    if (!rest)
      emit(Op::SetStatus, 0);
    else if (!isElif)
      list(rest, false);
  }
  bind(end);
}

void Compiler::loop(Op begin, const Node *body, llvm::function_ref<void(Label &)> test,
                    llvm::function_ref<void()> step) {
  Label end;
  const int32_t start = here();
  emitJump(begin, end);
  test(end);
  list(body, false);
  program_->code[start].a = here() - start;
  lastLabel_ = here();
  if (step)
    step();
  // Straight-line code counts no work of its own, so a pass is charged by its length.
  const int32_t length = here() - (start + 1);
  emit(Op::Repeat, (length + 3) / 4, -length);
  hasLoop_ = true;
  bind(end);
  emit(Op::EndLoop);
}

void Compiler::forCommand(const For &node) {
  markLine(node.line);
  if (!isName(node.name)) {
    emit(Op::Warn, addText(concat('`', node.name, "': not a valid identifier")), node.line);
    emit(Op::SetStatus, 1);
    return;
  }
  for (const Word *word = node.words; word; word = word->next)
    listedFields(*word);
  if (!node.hasWords)
    emit(Op::SpreadArguments);
  loop(Op::BeginFor, node.body, [&](Label &end) {
    const size_t start = program_->text.size();
    printHeading(program_->text, node);
    beginStatement(node.line, start, StatementKind::Heading);
    emitJump(node.selects ? Op::NextChoice : Op::NextWord, end, addName(node.name));
  });
}

// Leaves the value on the stack. After an error, the instruction that follows gets a zero.
void Compiler::arithmeticStatement(const Word &expression, int line) {
  const size_t start = program_->text.size();
  append(program_->text, "((", expression.source, "))");
  beginStatement(line, start, StatementKind::Arithmetic);
  arithmetic(expression.parts, true);
  const auto end = static_cast<uint32_t>(here());
  program_->recoveries.push_back({static_cast<uint32_t>(arithmeticStart_), end, end, "((: "});
}

void Compiler::arithmeticFor(const ArithmeticFor &node) {
  llvm::SmallVector<size_t, 3> recoveries;
  const auto clause = [&](Word expression) {
    expression.source.remove_prefix(std::min(expression.source.find_first_not_of(" \t"), expression.source.size()));
    Part one{Part::Kind::Literal, "1"};
    arithmeticStatement(trim(expression.source).empty() ? Word{one.text, &one} : expression, node.line);
    recoveries.push_back(program_->recoveries.size() - 1);
  };
  Label done;
  clause(*node.start);
  emit(Op::Pop);
  loop(
      Op::BeginLoop, node.body,
      [&](Label &end) {
        clause(*node.condition);
        emitJump(Op::JumpIfZero, end);
      },
      [&] {
        clause(*node.step);
        emit(Op::Pop);
      });
  emitJump(Op::Jump, done);
  program_->recoveries[recoveries[1]].resume = program_->recoveries[recoveries[2]].resume = here();
  emit(Op::EndLoop);
  program_->recoveries[recoveries[0]].resume = here();
  emit(Op::ArithmeticStatus);
  bind(done);
}

void Compiler::caseCommand(const Case &node) {
  const size_t start = program_->text.size();
  printHeading(program_->text, node);
  beginStatement(node.line, start, StatementKind::Heading);
  bool holdsSubject = false;
  for (const CaseItem *item = node.items; item; item = item->next)
    holdsSubject = holdsSubject || item->ending == CaseItem::Ending::TestNext;
  text(node.subject->parts);
  if (holdsSubject) {
    emit(Op::BeginScope);
    emit(Op::Hold);
    emit(Op::PushHeld);
  }
  // Each item is its tests and then its body. A failed test skips the body, with the subject still on the stack.
  Label body, end;
  for (const CaseItem *item = node.items; item; item = item->next) {
    Label nextTest;
    markLine(node.line);
    height_ = 1;
    for (const Word *word = item->patterns; word; word = word->next) {
      if (word->next)
        emitJump(Op::JumpIfMatch, body, pattern(word->parts));
      else
        emitJump(Op::JumpUnlessMatch, nextTest, pattern(word->parts));
      height_ = 1;
    }
    bind(body);
    if (item->body)
      list(item->body, false);
    else
      emit(Op::SetStatus, 0);
    if (item->ending == CaseItem::Ending::TestNext && item->next)
      emit(Op::PushHeld, 0, 0, 1);
    else
      emitJump(Op::Jump, item->ending == CaseItem::Ending::FallThrough && item->next ? body : end);
    bind(nextTest);
  }
  emit(Op::NoMatch, 0, 0, holdsSubject);
  bind(end);
  if (holdsSubject)
    emit(Op::EndScope);
}

void Compiler::function(const Named &node) {
  hasFunction_ = true;
  markLine(node.line);
  const auto name = static_cast<uint32_t>(addName(node.name));
  const size_t start = program_->text.size();
  printFunctionBody(program_->text, *node.body);
  const auto body = static_cast<uint32_t>(defer(Deferred::Kind::Function, node.body));
  emit(Op::DefineFunction, static_cast<int32_t>(program_->functions.size()), node.lastLine);
  program_->functions.push_back({name, body, node.line, node.body->line, textSince(start), node.hasValidName});
}

} // namespace vshvm
