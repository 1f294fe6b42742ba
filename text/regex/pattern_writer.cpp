#include "text/regex/pattern_writer.h"

#include <charconv>

namespace vshvm::regex {

using Type = Node::Type;

void PatternWriter::write(NodeId id) {
  checkStack();
  chargeWork(8);
  const Node &node = nodes_[id];
  switch (node.type) {
  case Type::Character: writeCharacter(node); break;
  case Type::Set: writeSetNumber(node.value); break;
  case Type::Sequence:
    for (NodeId child = node.child; child != kNoNode; child = nodes_[child].sibling)
      write(child);
    break;
  case Type::Alternatives:
    text_ += "(?:";
    for (NodeId child = node.child; child != kNoNode; child = nodes_[child].sibling) {
      write(child);
      text_ += nodes_[child].sibling == kNoNode ? ')' : '|';
    }
    break;
  case Type::Repeat: writeRepeat(node); break;
  default: writeOperator(id);
  }
}

void PatternWriter::writeCode(char32_t code) {
  if (isAlnum(static_cast<int>(code))) {
    text_ += static_cast<char>(code);
    return;
  }
  char digits[8];
  const char *end = std::to_chars(digits, std::end(digits), uint32_t{code}, 16).ptr;
  append(text_, "\\x{", std::string_view(digits, end - digits), '}');
}

void PatternWriter::writeRanges(std::span<const CharSet::Range> ranges) {
  chargeWork(8 * ranges.size());
  if (ranges.empty()) {
    text_ += utf8_ ? "[^\\x{0}-\\x{10ffff}]" : "[^\\x{0}-\\x{ff}]";
    return;
  }
  text_ += '[';
  for (const CharSet::Range range : ranges) {
    writeCode(range.first);
    if (range.last > range.first) {
      text_ += '-';
      writeCode(range.last);
    }
  }
  text_ += ']';
}

void PatternWriter::writeCharacter(const Node &node) {
  if (node.foldsCase || node.value >= (utf8_ ? kInvalidBase : 0x80))
    writeSet(setOfCharacter(node));
  else
    writeCode(node.value);
}

void PatternWriter::writeRepeat(const Node &node) {
  // Oniguruma repeats an anchor or a look-around only inside a group with options.
  const Type type = nodes_[node.child].type;
  text_ += type == Type::Character || type == Type::Set || type == Type::Capture ? "(?:" : "(?-i:";
  write(node.child);
  append(text_, "){", node.value, ',');
  if (node.most != kUnbounded)
    append(text_, node.most);
  text_ += isLazy(node) ? "}?" : "}";
}

} // namespace vshvm::regex
