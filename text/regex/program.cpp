// Compiles a tree to instructions. Most of the care goes to repeats, where POSIX patterns must capture what the C
// library does.
#include "text/regex/program.h"

#include "base/check.h"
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
        needsPosixGroups_(syntax.dialect < RegexDialect::Perl && !(syntax.flags & kRegexNoGroups)) {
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
    case Type::Alternatives: return compileAlternatives(node);
    case Type::Repeat: return compileRepeat(node);
    case Type::Capture: return compileCapture(node);
    case Type::Rank:
      emit(Op::Rank, node.value);
      program_.isRanked = true;
      break;
    case Type::Keep:
      emit(Op::Save, node.value);
      program_.looksAhead |= node.value == 1;
      break;
    default:
      CHECK(node.type == Type::BackReference); // The rest are Oniguruma's.
      code_[emit(Op::BackReference, node.value)].flag = node.foldsCase;
      program_.isRegular = false;
    }
  }

  uint32_t emit(Op op, uint32_t value = 0, uint32_t target = 0) {
    code_.push_back({op, false, 1, value, target, op == Op::Split || op == Op::Run ? program_.choiceCount++ : 0});
    return code_.size() - 1;
  }

private:
  static constexpr uint32_t kEndOfChain = UINT32_MAX;

  bool has(Type type) const {
    return std::any_of(syntax_.nodes.begin(), syntax_.nodes.end(), [&](const Node &node) { return node.type == type; });
  }

  bool hasReferredGroup(NodeId id) const {
    checkStack();
    chargeWork(1);
    if (isReferred_.empty())
      return false;
    const Node &node = syntax_.nodes[id];
    for (NodeId child = node.child; child != kNoNode; child = syntax_.nodes[child].sibling)
      if (hasReferredGroup(child))
        return true;
    return node.type == Type::Capture && isReferred_[node.value];
  }

  // Jumps that wait for the same target are chained through their targets.
  void landChain(uint32_t chain) {
    while (chain != kEndOfChain) {
      Instruction &jump = code_[chain];
      chain = jump.target;
      jump.target = code_.size();
    }
  }

  uint32_t setFor(const Node &node) {
    if (node.type == Type::Set)
      return node.value;
    const auto [known, isNew] =
        characterSets_.insert(concat(uint32_t{node.value}, node.foldsCase ? "i" : ""), program_.sets.size());
    if (isNew)
      program_.sets.push_back(setOfCharacter(node));
    return known.value;
  }

  void compileCapture(const Node &node) {
    emit(Op::Save, 2 * node.value);
    compile(node.child);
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

  void compileAlternatives(const Node &node) {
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
      compile(child);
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
    const Lengths lengths = lengthsOf(syntax_.nodes, node.child);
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
    while (syntax_.nodes[branch].sibling != kNoNode && lengthsOf(syntax_.nodes, branch).least > 0)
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

  Syntax &syntax_;
  Program &program_;
  Vector<Instruction> &code_;
  StringMap<uint32_t> characterSets_;
  Vector<bool> isReferred_; // For each group, if a POSIX pattern has back-references.
  const bool hasAnchors_, needsPosixGroups_;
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
  program.hasPerlWords = syntax.dialect >= RegexDialect::Perl;
  program.longest = syntax.takesLongest();
  program.code.reserve(syntax.nodes.size() + 8);
  Compiler compiler(syntax, program);
  compiler.compile(root);
  compiler.emit(Op::Match);
  if (!syntax.error.empty())
    return std::nullopt;
  analyze(program);
  return program;
}

bool Program::isWideWordCharacter(char32_t code) const {
  if (isInClass(code, CharClass::Word))
    return true;
  const utf8proc_category_t category = utf8proc_category(static_cast<int32_t>(code));
  const bool isMark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
  return hasPerlWords && (isMark || category == UTF8PROC_CATEGORY_PC);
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
  while (position < text.size()) {
    const Character character = characterAt(text, position, true);
    if (!setHas(set, character.code))
      break;
    position += character.length;
    if (++count % 1024 == 0)
      chargeWork(1024);
  }
  return position;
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
