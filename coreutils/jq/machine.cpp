#include "coreutils/jq/machine.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/paths.h"
#include "vm/kernel/process.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

// The slots of a continuation. The caller's stack follows them.
constexpr size_t kCallerFrame = 0, kReturnAddress = 1, kCallerTrail = 2, kCallerStack = 3;
// And of a step of a trail.
constexpr size_t kReached = 0, kKey = 1, kPrevious = 2;

[[gnu::always_inline]] inline Value applyQuickly(Operator operation, Value &left, const Value &right) {
  if (left.isNumber() && right.isNumber() && !left.isLiteral()) {
    const double a = left.number(), b = right.number();
    switch (operation) {
    case Operator::Add: return Value(a + b);
    case Operator::Subtract: return Value(a - b);
    case Operator::Multiply: return Value(a * b);
    case Operator::Equal: return Value(a == b);
    case Operator::Less: return Value(a < b || std::isnan(a));
    case Operator::Greater: return Value(a > b || (std::isnan(b) && !std::isnan(a)));
    default: break;
    }
  }
  return apply(operation, std::move(left), right);
}

} // namespace

Machine::Machine(const Program &program, Host &host)
    : program_(program), host_(host), mainFrame_(makeFrame(program.functions[0])) {
  stack_.reserve(16);
}

inline Value Machine::pop() {
  Value value = std::move(top());
  stack_.pop_back();
  return value;
}

inline void Machine::replace(size_t count, Value result) {
  for (; count > 1; --count)
    stack_.pop_back();
  top() = std::move(result);
}

inline const Value &Machine::enclosingFrame(uint32_t levels) const {
  const Value *frame = &frame_;
  for (; levels; --levels)
    frame = &(*frame)[kEnclosingSlot];
  return *frame;
}

Value Machine::run(Value input, llvm::function_ref<Value(const Value &)> yield) {
  cutTo(0);
  stack_.clear();
  stack_.push_back(std::move(input));
  frame_ = mainFrame_;
  trail_ = {};
  handler_ = kNoHandler;
  Process &proc = host_.proc;
  const Address code = program_.code.data();
  const Value *const constants = program_.constants.data();

  // A case ends with `continue` if it cannot fail, and with `break` if it may have left an Error on top.
  for (Address next = code; next;) {
    proc.work();
    const Instruction &instruction = *next++;
    const uint32_t a = instruction.a;
    switch (instruction.opcode) {
    case Opcode::Duplicate: stack_.push_back(top()); continue;
    case Opcode::Swap: top().swap(under()); continue;
    case Opcode::Drop: stack_.pop_back(); continue;
    case Opcode::Constant: top() = constants[a]; continue;
    case Opcode::PushConstant: stack_.push_back(constants[a]); continue;
    case Opcode::Variable: top() = variable(instruction); continue;
    case Opcode::PushVariable: stack_.push_back(variable(instruction)); continue;
    case Opcode::Store: variable(instruction) = pop(); continue;
    case Opcode::Take: stack_.push_back(variable(instruction).take()); continue;
    case Opcode::PushField:
      if (top().isObject() && constants[a].isString() && !instruction.tracks) {
        const Value *found = top().find(constants[a]);
        stack_.push_back(found ? *found : Value());
        continue;
      }
      stack_.push_back(top());
      [[fallthrough]];
    case Opcode::Field: index(instruction, constants[a]); break;
    case Opcode::Index:
      index(instruction, under());
      replace(2, top().take());
      break;
    case Opcode::GetPath: getPath(instruction); break;
    case Opcode::Iterate:
      if (!startIteration(instruction, next))
        break;
      next = backtrack();
      continue;
    case Opcode::Range:
      if (!startRange(next))
        break;
      next = backtrack();
      continue;
    case Opcode::Binary: replace(2, applyQuickly(instruction.operation, top(), under())); break;
    case Opcode::BinaryConstant: top() = applyQuickly(instruction.operation, top(), constants[a]); break;
    case Opcode::Truth: top() = Value(top().isTrue()); continue;
    case Opcode::MakeArray: replace(a + 1, Value::arrayFrom({&under(a), a})); continue;
    case Opcode::MakeObject: makeObject(a); break;
    case Opcode::MakeString: makeString(a); continue;
    case Opcode::Collect: variable(instruction).push(pop()); [[fallthrough]];
    case Opcode::Backtrack: next = backtrack(); continue;
    case Opcode::Jump: next = code + a; continue;
    case Opcode::JumpIf: next = pop().isTrue() ? code + a : next; continue;
    case Opcode::JumpUnless: next = pop().isTrue() ? next : code + a; continue;
    case Opcode::KeepIfTrue:
      if (top().isTrue()) {
        top().swap(under());
        next = code + a;
      }
      stack_.pop_back();
      continue;
    case Opcode::Require: next = pop().isTrue() ? next : backtrack(); continue;
    case Opcode::Fork: pushChoice(Choice::Kind::Fork, code + a, stack_.size()); continue;
    case Opcode::ForkWithoutTop: pushChoice(Choice::Kind::Fork, code + a, stack_.size() - 1); continue;
    case Opcode::Mark: variable(instruction) = Value(choices_.size()); continue;
    case Opcode::Cut: cutTo(static_cast<size_t>(variable(instruction).number())); continue;
    case Opcode::TryBegin:
      pushChoice(Choice::Kind::Try, code + a, stack_.size() - 1);
      handler_ = choices_.size() - 1;
      continue;
    case Opcode::TryEnd:
      if (const uint32_t ended = std::exchange(handler_, choices_[handler_].handler); ended + 1 == choices_.size())
        cutTo(ended);
      continue;
    case Opcode::Raise: top() = Value::error(top().take()); break;
    case Opcode::PushLabel:
      stack_.push_back(Value::object(1));
      top().set("__jq", Value(labelCount_++));
      continue;
    case Opcode::PathBegin:
      stack_.push_back(std::exchange(trail_, Value::arrayOf(top())));
      top().swap(under());
      continue;
    case Opcode::PathEnd: endPath(); break;
    case Opcode::Extract: stack_.push_back(extractPath(top(), under())); break;
    case Opcode::Assign:
    case Opcode::AssignAll: assign(instruction); break;
    case Opcode::Native: replace(instruction.b + 1, program_.natives[a](NativeCall{host_, top()})); break;
    case Opcode::PushClosure: stack_.insert(stack_.end() - 1, {frame_, Value(a)}); continue;
    case Opcode::Call:
    case Opcode::CallClosure: next = call(instruction, next); continue;
    case Opcode::Return: next = returnToCaller(); continue;
    case Opcode::Yield:
      if (Value error = yield(top()); error.isError())
        return error;
      next = backtrack();
      continue;
    }
    if (!top().isError()) [[likely]]
      continue;
    if (instruction.isOptional)
      next = backtrack();
    else if (handler_ != kNoHandler && !host_.haltStatus)
      next = unwind();
    else
      return pop();
  }
  return {};
}

void Machine::pushChoice(Choice::Kind kind, Address resume, size_t kept) {
  if (saved_.size() + kept > INT32_MAX || choices_.size() > INT32_MAX)
    Meter::exceed(Limit::Memory);
  choices_.push_back({kind, static_cast<uint32_t>(saved_.size()), handler_, 0, resume, frame_, trail_});
  for (size_t position = 0; position < kept; ++position)
    saved_.push_back(stack_[position]);
}

// Returns to the state of the newest choice, whose last `ownValues` saved values are not part of the stack.
inline void Machine::restore(Choice &choice, size_t ownValues, bool isLast) {
  stack_.clear();
  for (size_t position = choice.savedStart; position + ownValues < saved_.size(); ++position)
    stack_.push_back(saved_[position]);
  if (!frame_.isIdenticalTo(choice.frame))
    frame_ = choice.frame;
  if (!trail_.isIdenticalTo(choice.trail))
    trail_ = choice.trail;
  handler_ = choice.handler;
  if (isLast)
    cutTo(choices_.size() - 1);
}

void Machine::cutTo(size_t count) {
  if (count >= choices_.size())
    return;
  for (const size_t start = choices_[count].savedStart; saved_.size() > start;)
    saved_.pop_back();
  while (choices_.size() > count)
    choices_.pop_back();
}

Machine::Address Machine::backtrack() {
  for (; !choices_.empty(); cutTo(choices_.size() - 1)) {
    Choice &choice = choices_.back();
    const Address resume = choice.resume;
    switch (choice.kind) {
    case Choice::Kind::Try: continue;
    case Choice::Kind::Fork: restore(choice, 0, true); return resume;
    case Choice::Kind::Iterate: {
      Value &container = saved_.back();
      const size_t position = choice.position++;
      const bool extendsTrail = resume[-1].tracks && !choice.trail.isNull();
      Value key = !extendsTrail ? Value() : container.isArray() ? Value(position) : container.members()[position].key;
      Value child = container.isShared() ? container.child(position) : container.editChild(position).take();
      restore(choice, 1, position + 1 == container.size());
      if (extendsTrail)
        extendTrail(std::move(key), child);
      stack_.push_back(std::move(child));
      return resume;
    }
    case Choice::Kind::Range: {
      Value *bounds = &saved_.back() - 2;
      const double from = bounds[0].number(), upto = bounds[1].number(), by = bounds[2].number();
      if (by > 0 ? from >= upto : !(by < 0 && from > upto))
        continue;
      restore(choice, 3, false);
      stack_.push_back(std::exchange(bounds[0], Value(from + by)));
      return resume;
    }
    }
  }
  return nullptr;
}

Machine::Address Machine::unwind() {
  Value raised = top()[0];
  cutTo(handler_ + 1);
  const Address resume = choices_.back().resume;
  restore(choices_.back(), 0, true);
  stack_.push_back(std::move(raised));
  return resume;
}

bool Machine::startIteration(const Instruction &instruction, Address next) {
  if (isTracking(instruction) && !followsTrail(top())) {
    top() = raise("Invalid path expression near attempt to iterate through ", abbreviate(top()));
    return false;
  }
  if (!top().isContainer() && !instruction.isOptional) {
    top() = cannotIterate(top());
    return false;
  }
  if (top().isContainer() && top().size())
    pushChoice(Choice::Kind::Iterate, next, stack_.size());
  stack_.clear();
  return true;
}

bool Machine::startRange(Address next) {
  if (!top().isNumber() || !under().isNumber() || !under(2).isNumber()) {
    top() = raise("Range bounds must be numeric");
    return false;
  }
  pushChoice(Choice::Kind::Range, next, stack_.size());
  return true;
}

Value Machine::makeFrame(const Function &function) {
  Value frame = Value::array(function.frameSize);
  frame.growTo(function.frameSize);
  return frame;
}

Machine::Address Machine::call(const Instruction &instruction, Address next) {
  const Value *closure = instruction.opcode == Opcode::CallClosure ? &variable(instruction) : nullptr;
  const Function &function = program_.functions[closure ? static_cast<size_t>(closure[1].number()) : instruction.a];
  Value frame = makeFrame(function);
  Value *slots = frame.slots();
  slots[kEnclosingSlot] = closure ? closure[0] : enclosingFrame(instruction.b);
  Value input = pop();
  for (uint32_t slot = function.argumentSlots; slot--;)
    slots[kFirstFreeSlot + slot] = pop();
  if (next->opcode == Opcode::Return && instruction.tracks) {
    slots[kContinuationSlot] = frame_[kContinuationSlot];
  } else {
    Value &continuation = slots[kContinuationSlot] = Value::array(kCallerStack + stack_.size());
    continuation.push(frame_);
    continuation.push(Value(next - program_.code.data()));
    continuation.push(instruction.tracks ? Value() : trail_.take());
    for (Value &value : stack_)
      continuation.push(std::move(value));
    stack_.clear();
  }
  stack_.push_back(std::move(input));
  frame_ = std::move(frame);
  return &program_.code[function.entry];
}

Machine::Address Machine::returnToCaller() {
  const Value continuation = frame_[kContinuationSlot];
  frame_ = continuation[kCallerFrame];
  const Address next = &program_.code[static_cast<size_t>(continuation[kReturnAddress].number())];
  if (!next[-1].tracks)
    trail_ = continuation[kCallerTrail];
  Value output = pop();
  for (const Value &value : continuation.items().subspan(kCallerStack))
    stack_.push_back(value);
  stack_.push_back(std::move(output));
  return next;
}

bool Machine::followsTrail(const Value &value) const { return value.isIdenticalTo(trail_[kReached]); }

void Machine::extendTrail(Value key, const Value &reached) { trail_ = Value::arrayOf(reached, std::move(key), trail_); }

inline void Machine::index(const Instruction &instruction, const Value &key) {
  if (!isTracking(instruction)) {
    top() = jq::index(top(), key);
  } else if (!followsTrail(top())) {
    top() =
        raise("Invalid path expression near attempt to access element ", abbreviate(key), " of ", abbreviate(top()));
  } else if (!(top() = jq::index(top(), key)).isError()) {
    extendTrail(key, top());
  }
}

void Machine::getPath(const Instruction &instruction) {
  Value found = jq::getPath(top(), under());
  if (!found.isError() && isTracking(instruction) && followsTrail(top()))
    for (const Value &key : under().items())
      extendTrail(key, found);
  replace(2, std::move(found));
}

void Machine::endPath() {
  if (!followsTrail(top()))
    return replace(2, raise("Invalid path expression with result ", abbreviate(top())));
  size_t length = 0;
  for (const Value *step = &trail_; step->size() > 1; step = &(*step)[kPrevious])
    ++length;
  host_.proc.work(length);
  Value path = Value::array(length);
  path.growTo(length);
  for (const Value *step = &trail_; length--; step = &(*step)[kPrevious])
    path.slots()[length] = (*step)[kKey];
  trail_ = under().take();
  replace(2, std::move(path));
}

void Machine::assign(const Instruction &instruction) {
  if (instruction.a)
    std::rotate(&under(2), &top(), &top() + 1);
  const Value &paths = under();
  for (const Value &path : instruction.opcode == Opcode::AssignAll ? paths.items() : std::span(&paths, 1))
    if (Value error = updatePath(top(), path, instruction.operation, under(2)); error.isError())
      return replace(3, std::move(error));
  replace(3, top().take());
}

void Machine::makeObject(size_t count) {
  const std::span<Value> contents(&under(2 * count), 2 * count);
  for (size_t position = 0; position < contents.size(); position += 2)
    if (!contents[position].isString())
      return replace(2 * count + 1, invalidKey(contents[position]));
  replace(2 * count + 1, Value::objectFrom(contents));
}

void Machine::makeString(size_t count) {
  top() = {};
  Value text = toText(under().take());
  for (size_t part = 2; part <= count; ++part)
    text.append(toText(under(part)).text());
  replace(count + 1, std::move(text));
}

} // namespace vshvm::jq
