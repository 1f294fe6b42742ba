#include "text/regex/program.h"

#include "base/string_map.h"
#include "base/switches.h"

#include <algorithm>
#include <utf8proc.h>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

constexpr size_t kMostInstructions = size_t{1} << 22;

class Compiler {
public:
  Compiler(Syntax &syntax, Program &program)
      : syntax_(syntax), program_(program), code_(program.code), hasAnchors_(has(Type::Anchor)),
        needsPosixGroups_(syntax.dialect < RegexDialect::Perl && !(syntax.flags & kRegexNoGroups)),
        callsCapture_(syntax.dialect == RegexDialect::Jq && has(Type::Call)) {
    if (callsCapture_)
      program.firstLocalRegister = program.registerCount;
    for (const Node &node : syntax.nodes) {
      if (node.type == Type::BackReference && needsPosixGroups_) {
        isReferred_.resize(syntax.groupCount + 1);
        isReferred_[node.value] = true;
      }
    }
  }

  void compile(NodeId id) {
    checkStack();
    chargeWork(4);
    if (code_.size() > kMostInstructions + 2 * syntax_.nodes.size())
      syntax_.error = "Regular expression too big";
    if (!syntax_.error.empty())
      return;
    const Node node = syntax_.nodes[id];
    switch (node.type) {
    case Type::Character: return compileCharacter(node);
    case Type::Set: emit(Op::Set, node.value); break;
    case Type::Anchor: emit(Op::Anchor, node.value); break;
    case Type::Sequence:
      for (NodeId child = node.child; child != kNoNode; child = syntax_.nodes[child].sibling)
        compile(child);
      break;
    case Type::Alternatives: return compileAlternatives(node, false);
    case Type::Repeat: return compileRepeat(node);
    case Type::Capture: return compileCapture(node);
    case Type::Rank:
      emit(Op::Rank, node.value);
      program_.isRanked = true;
      break;
    case Type::BackReference: code_[emitIrregular(Op::BackReference, node.value)].flag = node.foldsCase; break;
    case Type::Enclosed: return compileEnclosed(node);
    case Type::Keep: emit(Op::Save, 0); break;
    case Type::Call: calls_.push_back(emitIrregular(Op::Call, callRegister(), node.value)); break;
    case Type::GroupTest: emitIrregular(Op::IsSet, node.value ? 2 * node.value + 1 : callRegister()); break;
    case Type::Abandon: emitIrregular(Op::Abandon, node.value); break;
    case Type::SearchStart: emitIrregular(Op::AtSearchStart); break;
    case Type::Cluster: emitIrregular(Op::Cluster); break;
    case Type::StepBack: emit(Op::StepBack, node.value); break;
    }
  }

  // Each group that is called gets another copy of its code. Until then, a call's target is the group's number.
  void compileCalledGroups(NodeId root) {
    if (calls_.empty())
      return;
    Vector<NodeId> bodies(syntax_.groupCount + 1, root);
    for (NodeId id = syntax_.nodes.size(); id-- > 0;)
      if (const Node &node = syntax_.nodes[id]; node.type == Type::Capture)
        bodies[node.value] = callsCapture_ ? id : node.child;
    Vector<uint32_t> entries(bodies.size());
    while (!calls_.empty()) {
      const uint32_t call = calls_.back(), group = code_[call].target;
      calls_.pop_back();
      if (entries[group] == 0) {
        entries[group] = code_.size();
        compile(bodies[group]);
        emit(Op::Return, callRegister());
      }
      code_[call].target = entries[group];
    }
  }

  uint32_t emit(Op op, uint32_t value = 0, uint32_t target = 0) {
    code_.push_back({op, false, 1, value, target, op == Op::Split || op == Op::Run ? program_.choiceCount++ : 0});
    return code_.size() - 1;
  }

private:
  struct Lengths {
    uint64_t least = 0, most = 0;
  };
  static constexpr uint32_t kEndOfChain = UINT32_MAX;

  bool has(Type type) const {
    return std::any_of(syntax_.nodes.begin(), syntax_.nodes.end(), [&](const Node &node) { return node.type == type; });
  }

  bool hasReferredGroup(NodeId id) const {
    checkStack();
    chargeWork(1);
    const Node &node = syntax_.nodes[id];
    bool found = !isReferred_.empty() && node.type == Type::Capture && isReferred_[node.value];
    for (NodeId child = node.child; child != kNoNode && !found && !isReferred_.empty();
         child = syntax_.nodes[child].sibling)
      found = hasReferredGroup(child);
    return found;
  }

  uint32_t emitIrregular(Op op, uint32_t value = 0, uint32_t target = 0) {
    program_.isRegular = false;
    return emit(op, value, target);
  }

  uint32_t callRegister() {
    if (callRegister_ == 0)
      callRegister_ = std::exchange(program_.registerCount, program_.registerCount + 2);
    return callRegister_;
  }

  // Jumps that wait for the same target are chained through their targets.
  void landChain(uint32_t chain) {
    while (chain != kEndOfChain)
      chain = std::exchange(code_[chain].target, code_.size());
  }

  Lengths lengthsOf(NodeId id) const {
    checkStack();
    chargeWork(1);
    const Node &node = syntax_.nodes[id];
    const auto capped = [](uint64_t length) { return std::min<uint64_t>(length, kUnbounded); };
    if (node.type == Type::Character || node.type == Type::Set || node.type == Type::StepBack)
      return {1, 1};
    if (node.type == Type::BackReference || node.type == Type::Call || node.type == Type::Cluster)
      return {0, kUnbounded};
    Lengths total;
    if (node.type == Type::Enclosed && static_cast<Enclosure>(node.value) != Enclosure::Atomic)
      return total;
    for (NodeId child = node.child; child != kNoNode; child = syntax_.nodes[child].sibling) {
      const Lengths part = lengthsOf(child);
      if (node.type == Type::Alternatives && child != node.child)
        total = {std::min(total.least, part.least), std::max(total.most, part.most)};
      else
        total = {capped(total.least + part.least), capped(total.most + part.most)};
    }
    return node.type == Type::Repeat ? Lengths{capped(total.least * node.value), capped(total.most * node.most)}
                                     : total;
  }

  uint32_t setFor(const Node &node) {
    if (node.type == Type::Set)
      return node.value;
    const auto [known, isNew] =
        characterSets_.insert(concat(uint32_t{node.value}, node.foldsCase ? "i" : ""), program_.sets.size());
    if (!isNew)
      return known.value;
    CharSet &set = program_.sets.emplace_back();
    set.add(node.value);
    if (node.foldsCase)
      for (const char32_t other : {lowerCase(node.value), upperCase(node.value), lowerCase(upperCase(node.value))})
        set.add(other);
    return known.value;
  }

  void compileCapture(const Node &node) {
    // Where calls capture, one inside the group would overwrite its start.
    const uint32_t start = callsCapture_ ? program_.registerCount++ : 2 * node.value;
    emit(Op::Save, start);
    compile(node.child);
    if (callsCapture_)
      emit(Op::Copy, 2 * node.value, start);
    emit(Op::Save, 2 * node.value + 1);
  }

  void compileCharacter(const Node &node) {
    if (node.value < 0x80)
      emit(node.foldsCase ? Op::Letter : Op::Byte, node.foldsCase ? lowerCase(node.value) : node.value);
    else if (node.value >= kInvalidBase)
      emit(Op::Byte, node.value & 0xFF);
    else if (node.foldsCase)
      emit(Op::Set, setFor(node));
    else
      emit(Op::Multibyte, node.value);
  }

  void compileBehind(NodeId id) {
    const Lengths lengths = lengthsOf(id);
    if (lengths.least == lengths.most) {
      emit(Op::StepBack, lengths.least);
      return compile(id);
    }
    if (syntax_.dialect != RegexDialect::Jq)
      syntax_.error = "lookbehind assertion is not fixed length";
    // Tries each distance, and must end where it began.
    const uint32_t mark = emitMark();
    compileRepeat({.type = Type::Repeat,
                   .lazy = true,
                   .value = static_cast<uint32_t>(lengths.least),
                   .most = static_cast<uint32_t>(lengths.most),
                   .child = syntax_.add({.type = Type::StepBack, .value = 1})});
    compile(id);
    emit(Op::AtMark, mark);
  }

  void compileAlternatives(Node node, bool behind) {
    constexpr size_t kFewestSwitched = 8;
    size_t count = 0;
    for (NodeId child = node.child; child != kNoNode; child = syntax_.nodes[child].sibling)
      ++count;
    if (takesQuickPaths() && count >= bufferSize(kFewestSwitched))
      emit(Op::Switch, count);
    uint32_t exits = kEndOfChain;
    for (NodeId child = node.child; child != kNoNode; child = syntax_.nodes[child].sibling) {
      const bool isLast = syntax_.nodes[child].sibling == kNoNode;
      const uint32_t split = isLast ? kEndOfChain : emit(Op::Split, 0, kEndOfChain);
      behind ? compileBehind(child) : compile(child);
      if (!isLast)
        exits = emit(Op::Jump, 0, exits);
      landChain(split);
    }
    landChain(exits);
  }

  void compileRepeat(Node node) {
    const Node child = syntax_.nodes[node.child];
    const bool isRun =
        node.most == kUnbounded && !node.lazy && (child.type == Type::Set || child.type == Type::Character);
    const bool loops = node.most == kUnbounded && !isRun;
    const Lengths lengths = lengthsOf(node.child);
    const bool mayBeEmpty = lengths.least == 0;
    // In POSIX, an optional round may take nothing only if no round has taken anything: (a*)* captures all of aa.
    // But a back-reference may need an empty one.
    const bool refusesEmpty =
        mayBeEmpty && needsPosixGroups_ && node.most > node.value && !hasReferredGroup(node.child);
    program_.hasEmptyRounds |= refusesEmpty || (mayBeEmpty && loops);
    const uint32_t start = refusesEmpty ? emitMark() : 0;
    const NodeId emptyBranch = refusesEmpty && loops && !hasAnchors_ ? findEarlyEmptyBranch(child) : kNoNode;
    if (refusesEmpty && loops && !hasAnchors_) // The required rounds could all be empty.
      node.value = std::min(node.value, 1U);
    // A loop's body serves as the last required copy.
    const bool loopsOnLastCopy = loops && node.value > 0 && !refusesEmpty;
    for (uint32_t copy = loopsOnLastCopy ? 1 : 0; copy < node.value && syntax_.error.empty(); ++copy)
      compile(node.child);
    if (isRun)
      emit(Op::Run, setFor(child));
    else if (emptyBranch != kNoNode)
      compileLoopWithEarlyExit(node, emptyBranch, start);
    else if (loops)
      compileLoop(node, mayBeEmpty, loopsOnLastCopy, start);
    else if (needsPosixGroups_ && lengths.least != lengths.most)
      compileMostCopiesFirst(node, start);
    else
      compileOptionalCopies(node);
  }

  // Unless `start` is 0, it is the mark of the whole repeat, and the round may be empty only there. Gives its own mark.
  uint32_t compileRound(NodeId body, uint32_t start) {
    const uint32_t mark = emitMark();
    compile(body);
    if (start)
      emit(Op::FailIfStuck, mark, start);
    return mark;
  }

  uint32_t offerExit(uint32_t exits, bool lazy) {
    const uint32_t split = emit(Op::Split, 0, exits);
    code_[split].flag = lazy;
    return split;
  }

  void compileLoop(const Node &node, bool mayBeEmpty, bool isRequired, uint32_t start) {
    uint32_t exits = isRequired ? kEndOfChain : offerExit(kEndOfChain, node.lazy);
    const uint32_t top = code_.size();
    if (mayBeEmpty) {
      const uint32_t mark = compileRound(node.child, start);
      exits = emit(Op::LeaveIfStuck, mark, exits);
    } else {
      compile(node.child);
    }
    code_[emit(Op::Split, 0, top)].flag = !node.lazy;
    landChain(exits);
  }

  // Of a group of alternatives: the first that may be empty, unless that is the last. Otherwise kNoNode.
  NodeId findEarlyEmptyBranch(const Node &group) const {
    if (group.type != Type::Capture || syntax_.nodes[group.child].type != Type::Alternatives)
      return kNoNode;
    NodeId branch = syntax_.nodes[group.child].child;
    while (syntax_.nodes[branch].sibling != kNoNode && lengthsOf(branch).least > 0)
      branch = syntax_.nodes[branch].sibling;
    return syntax_.nodes[branch].sibling == kNoNode ? kNoNode : branch;
  }

  bool isStar(NodeId id) const {
    checkStack();
    const Node &node = syntax_.nodes[id];
    const bool hasOneChild = node.child != kNoNode && syntax_.nodes[node.child].sibling == kNoNode;
    if (node.type == Type::Capture || (node.type == Type::Sequence && hasOneChild))
      return isStar(node.child);
    return node.type == Type::Repeat && node.value == 0 && node.most == kUnbounded;
  }

  // To the C library, a branch that takes nothing ends the loop. So leaving comes before the branches after that one:
  // (b?|a)*(a*) leaves the a of ba to the second group. But straight after a round in a branch such as b*, it does not
  // enter that again, and leaving comes last.
  void compileLoopWithEarlyExit(const Node &node, NodeId emptyBranch, uint32_t start) {
    const Node group = syntax_.nodes[node.child];
    const uint32_t top = code_.size();
    uint32_t exits = kEndOfChain, toLaterBranches = kEndOfChain;
    for (NodeId branch = syntax_.nodes[group.child].child; branch != kNoNode; branch = syntax_.nodes[branch].sibling) {
      const bool isLast = syntax_.nodes[branch].sibling == kNoNode;
      const uint32_t next = isLast ? kEndOfChain : emit(Op::Split, 0, kEndOfChain);
      const uint32_t mark = emitMark();
      compileCapture({.type = Type::Capture, .value = group.value, .child = branch});
      emit(Op::FailIfStuck, mark, start);
      exits = emit(Op::LeaveIfStuck, mark, exits);
      if (branch == emptyBranch && isStar(branch)) {
        toLaterBranches = emit(Op::Split, 0, toLaterBranches);
        code_[toLaterBranches].flag = true;
      }
      emit(Op::Jump, 0, top);
      landChain(next);
      if (branch == emptyBranch) {
        exits = offerExit(exits, true);
        landChain(toLaterBranches);
      }
    }
    landChain(exits);
  }

  void compileOptionalCopies(const Node &node) {
    uint32_t exits = kEndOfChain;
    for (uint32_t copy = node.value; copy < node.most && syntax_.error.empty(); ++copy) {
      exits = offerExit(exits, node.lazy);
      compile(node.child);
    }
    landChain(exits);
  }

  // The C library settles how many copies there are before how much each takes: x{0,3} is ((x?x)?x)?.
  void compileMostCopiesFirst(const Node &node, uint32_t start) {
    Vector<uint32_t> skips;
    for (uint32_t copy = node.value; copy < node.most; ++copy)
      skips.push_back(offerExit(kEndOfChain, false));
    for (bool isFirst = true; !skips.empty() && syntax_.error.empty(); isFirst = false) {
      if (start && isFirst)
        compileRound(node.child, start);
      else
        compile(node.child);
      landChain(skips.back());
      skips.pop_back();
    }
  }

  // A register that holds the position.
  uint32_t emitMark() {
    emit(Op::Save, program_.registerCount);
    return program_.registerCount++;
  }

  void compileEnclosed(const Node &node) {
    const uint32_t enter = emitIrregular(Op::Enter, node.value, kEndOfChain);
    if (static_cast<Enclosure>(node.value) < Enclosure::Behind)
      compile(node.child);
    else if (const Node &inside = syntax_.nodes[node.child]; inside.type == Type::Alternatives)
      compileAlternatives(inside, true);
    else
      compileBehind(node.child);
    emit(Op::Leave);
    landChain(enter);
  }

  Syntax &syntax_;
  Program &program_;
  Vector<Instruction> &code_;
  Vector<uint32_t> calls_; // Whose groups are still to be compiled.
  uint32_t callRegister_ = 0;
  StringMap<uint32_t> characterSets_;
  Vector<bool> isReferred_; // For each group, if a POSIX pattern has back-references.
  const bool hasAnchors_, needsPosixGroups_;
  const bool callsCapture_; // In Oniguruma, a group that is called captures; in PCRE it does not.
};

} // namespace

std::optional<Program> Program::compile(Syntax &syntax, NodeId root) {
  Program program;
  program.sets = std::move(syntax.sets);
  program.registerCount = 2 * (syntax.groupCount + 1);
  program.terminator = syntax.terminator();
  program.utf8 = syntax.utf8();
  program.isInLines = syntax.flags & kRegexLines;
  program.asciiWords = syntax.asciiClasses;
  program.marksAreWords = syntax.dialect >= RegexDialect::Perl;
  program.longest = syntax.takesLongest();
  program.notEmpty = syntax.flags & kRegexNotEmpty;
  program.isRegular = !program.notEmpty;
  program.code.reserve(syntax.nodes.size() + 8);
  Compiler compiler(syntax, program);
  compiler.compile(root);
  compiler.emit(Op::Match);
  compiler.compileCalledGroups(root);
  if (!syntax.error.empty())
    return std::nullopt;
  program.limitsRetries = !program.isRegular && syntax.dialect >= RegexDialect::Perl;
  analyze(program);
  return program;
}

bool Program::isWideWordCharacter(char32_t code) const {
  if (isInClass(code, CharClass::Word))
    return true;
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  return marksAreWords && category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
}

bool Program::learnMembership(uint32_t set, char32_t code, uint64_t question) const {
  const bool isMember = sets[set].has(code);
  if (++membershipQuestions > kMemberships / 8) {
    memberships.resize(kMemberships);
    memberships[(code + 97 * set) % kMemberships] = question | isMember;
  }
  return isMember;
}

size_t Program::endOfMultibyteRun(uint32_t set, std::string_view text, size_t position, size_t &count) const {
  if (sets[set].hasAllMultibyte() && sets[set].bytes().isAllAscii()) {
    std::string_view run = text.substr(position, scanners[set].find<false, true>(text, position) - position);
    chargeScan(4 * run.size());
    run = run.substr(0, validUtf8PrefixLength(run));
    count += countCharacters(run);
    return position + run.size();
  }
  for (Character character; position < text.size() && setHas(set, (character = characterAt(text, position, true)).code);
       position += character.length)
    if (++count % 1024 == 0)
      chargeWork(1024);
  return position;
}

bool Program::accepts(const Instruction &instruction, char32_t code) const {
  switch (instruction.op) {
  case Op::Byte: return code == (instruction.value < 0x80 ? instruction.value : kInvalidBase + instruction.value);
  case Op::Letter: return (code | 0x20) == instruction.value;
  case Op::Multibyte: return code == instruction.value;
  default: return sets[instruction.value].has(code);
  }
}

ByteSet Program::leadingBytes(const Instruction &instruction) const {
  ByteSet bytes;
  if (instruction.op == Op::Set || instruction.op == Op::Run) {
    bytes = sets[instruction.value].bytes();
    if (utf8 && sets[instruction.value].mayHaveMultibyte())
      bytes.addRange(0xC2, 0xF4);
  } else if (instruction.op == Op::Multibyte) {
    char encoded[kLongestCharacter];
    encodeUtf8(encoded, instruction.value);
    bytes.add(encoded[0]);
  } else {
    bytes.add(instruction.value);
    bytes.add(instruction.op == Op::Letter ? instruction.value ^ 0x20 : instruction.value);
  }
  return bytes;
}

} // namespace vshvm::regex
