#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/yq/scalars.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

bool hasControls(std::string_view text, std::string_view allowed) {
  return std::any_of(text.begin(), text.end(),
                     [&](char c) { return (static_cast<uint8_t>(c) < ' ' || c == '\x7F') && !contains(allowed, c); });
}

bool canBePlain(std::string_view text, bool inFlow) {
  return !text.empty() && trim(text) == text && !contains("!&*[]{}#|>'\"%@`,", text[0]) &&
         !(contains("-?:", text[0]) && (text.size() == 1 || text[1] == ' ')) && !text.starts_with("---") &&
         !contains(text, ": ") && !contains(text, " #") && !text.ends_with(':') &&
         (!inFlow || text.find_first_of(",:?[]{}") == kNotFound);
}

// On one line.
String quoteString(const Value &string, Style style, bool inFlow) {
  const std::string_view text = string.text();
  chargeWork(text.size());
  if (style == Style::DoubleQuoted || hasControls(text, "") || (style != Style::SingleQuoted && !readsAsString(text)))
    return toJson(string);
  if (style != Style::SingleQuoted && canBePlain(text, inFlow))
    return String(text);
  String quoted = "'";
  for (const char c : text)
    quoted.append(c == '\'' ? 2 : 1, c);
  return quoted += '\'';
}

class YamlWriter {
public:
  YamlWriter(const Layouts &layouts, const FormatStyle &style)
      : layouts_(layouts), style_(style), indent_(std::max<size_t>(style.indent, 2)) {}

  String write(const Value &value) {
    const Placed root = layouts_.root(value);
    const Notes &notes = root.place.notes();
    out_ = concat(notes.heading, root.place.itemPosition ? notes.commentsAbove : "");
    if (!isBlock(root)) {
      writeInline(root, 0);
    } else {
      if (const String properties = propertiesOf(root); !properties.empty())
        append(out_, trim(properties), '\n');
      writeEntries(root, 0, false);
    }
    out_ += root.place.keyStyle ? "" : notes.commentsBelow;
    return std::move(out_);
  }

private:
  // One that was read is written only where it still gives the same data.
  bool isAlias(const Placed &node) const {
    const Value *anchored = node.alias().empty() ? nullptr : anchors_.find(Value(node.alias()));
    return anchored && (!node.own.notes().anchorId || equals(node.value, Value(*anchored)));
  }
  bool keepsStyleOf(const Value &value) const {
    return style_.keepsStyles || (value.isString() && isOldBoolean(value.text()));
  }
  Style styleOf(const Placed &node) const { return keepsStyleOf(node.value) ? node.style() : Style::Plain; }
  bool isBlock(const Placed &node) const {
    return node.value.isContainer() && node.value.size() && !isAlias(node) && styleOf(node) != Style::Flow;
  }

  // The anchor and the tag, each followed by a space.
  String propertiesOf(const Placed &node) {
    String text;
    if (const String &anchor = node.place.notes().anchor; !anchor.empty()) {
      anchors_.set(anchor, node.value);
      append(text, '&', anchor, ' ');
    }
    const std::string_view tag = node.tag();
    if (tag.starts_with('!'))
      append(text, tag, ' ');
    else if (!tag.empty())
      append(text, "!<", tag, "> ");
    return text;
  }

  // A dash counts two columns, and the next level is at a multiple of the indent again.
  size_t deeper(size_t indent) const { return (indent / indent_ + 1) * indent_; }

  void endLine(std::string_view comment) {
    if (out_.ends_with(' '))
      out_.pop_back();
    append(out_, comment.empty() ? "" : " ", comment, '\n');
  }

  // In a folded scalar, a break between two lines that are not indented is written as an empty line.
  void writeIndented(std::string_view lines, size_t indent, bool isFolded = false) {
    while (!lines.empty()) {
      const std::string_view line = lines.substr(0, lines.find('\n'));
      chargeWork(4 + (indent + line.size()) / Meter::kBytesPerWork);
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
      out_.append(line.empty() ? 0 : indent, ' ').append(line) += '\n';
      if (!isFolded || line.empty() || isBlank(line[0]))
        continue;
      const size_t next = lines.find_first_not_of('\n');
      out_.append(next == kNotFound ? lines.empty() && line.end() != lines.end() : !isBlank(lines[next]), '\n');
    }
  }

  // Whether its `<<` key can stay: what it merges has been written, and none of those members is gone.
  bool keepsMerge(const Placed &node) const {
    const Vector<uint32_t> &merged = node.body.notes().merged;
    return node.value.isObject() && !merged.empty() && std::all_of(merged.begin(), merged.end(), [&](uint32_t number) {
             const Value &source = layouts_[number].value;
             return isAlias(layouts_.root(source)) && hasAllKeys(node.value, source);
           });
  }

  // The positions of the children to write, in order. kMergeKey stands for those that come through `<<`.
  static constexpr size_t kMergeKey = kNotFound;
  Vector<size_t> entriesOf(const Placed &node) const {
    const bool merges = keepsMerge(node);
    Vector<size_t> positions;
    positions.reserve(node.value.size() + 1);
    for (size_t position = 0; position < node.value.size(); ++position) {
      chargeWork(4);
      const Layout *place = merges ? &layouts_.child(node, position).place : nullptr;
      if (!place || !place->isMerged || !equals(node.value.child(position), place->value))
        positions.push_back(position);
    }
    if (merges) {
      const size_t before = std::min<size_t>(node.body.notes().mergePosition, positions.size());
      positions.insert(positions.begin() + static_cast<ptrdiff_t>(before), kMergeKey);
    }
    return positions;
  }

  void writeMerge(const Notes &mapping) {
    const bool isList = mapping.merged.size() > 1 || layouts_[mapping.mergeKey].value.isArray();
    out_ += isList ? "!!merge <<: [" : "!!merge <<: ";
    for (const uint32_t &number : mapping.merged)
      append(out_, &number == mapping.merged.data() ? "*" : ", *", layouts_[number].notes().alias);
    out_ += isList ? "]" : "";
  }

  void writeCollectionKey(const Placed &key, size_t indent, bool inFlow) {
    out_ += "? ";
    if (inFlow) {
      writeFlow(key, indent, true);
      out_ += ' ';
    } else {
      writeChild(key, indent, true);
      out_.append(indent, ' ');
    }
  }

  void writeKey(const Value &key, const Layout &place, size_t indent, bool inFlow) {
    const std::optional<Style> style = layouts_.keyStyleOf(key, place);
    if (style == Style::Flow)
      writeCollectionKey(layouts_.root(layouts_[place.notes().key].value), indent, inFlow);
    else if (style == Style::Plain && (!inFlow || canBePlain(key.text(), true)))
      out_ += key.text();
    else
      out_ += quoteString(key, style && keepsStyleOf(key) ? *style : Style::Plain, inFlow);
    out_ += ": ";
  }

  // With `continuesLine`, the first entry follows a dash.
  void writeEntries(const Placed &node, size_t indent, bool continuesLine) {
    checkStack();
    const Vector<size_t> positions = entriesOf(node);
    for (const size_t &position : positions) {
      chargeWork(16 + indent / Meter::kBytesPerWork);
      const Placed child = position == kMergeKey ? layouts_.root(layouts_[node.body.notes().mergeKey].value)
                                                 : layouts_.child(node, position);
      const Notes &notes = child.place.notes();
      writeComments(notes.commentsAbove, indent, continuesLine);
      out_.append(continuesLine ? 0 : indent, ' ');
      continuesLine = false;
      if (position == kMergeKey) {
        writeMerge(node.body.notes());
        endLine(notes.commentAfter);
      } else if (node.value.isArray()) {
        out_ += "- ";
        writeChild(child, indent, true);
      } else {
        writeKey(node.value.members()[position].key, child.place, indent, false);
        writeChild(child, indent, child.place.keyStyle == Style::Flow);
      }
      writeIndented(notes.commentsBelow, indent);
      out_.append(!notes.commentsBelow.empty() && !child.value.isNull() && &position != &positions.back(), '\n');
    }
  }

  // After its dash or its key.
  void writeChild(const Placed &child, size_t indent, bool isItem) {
    if (!isBlock(child))
      return writeInline(child, indent);
    const String properties = propertiesOf(child);
    bool staysOnLine = isItem && properties.empty();
    out_ += properties;
    if (!staysOnLine)
      endLine(child.commentAfter());
    const bool isCompact = style_.hasCompactSequences && child.value.isArray();
    const size_t inner = isItem ? indent + 2 : std::max(deeper(indent) - (isCompact ? 2 : 0), indent);
    writeComments(child.body.notes().heading, inner, staysOnLine);
    writeEntries(child, inner, staysOnLine);
  }

  // Without the directive and the `---` that a heading may have.
  void writeComments(std::string_view lines, size_t indent, bool &continuesLine) {
    if (lines.starts_with("---\n") || lines.starts_with('%'))
      return;
    lines = lines.substr(0, std::min(lines.find("\n---\n"), lines.find("\n%")));
    if (!lines.empty() && continuesLine) {
      const size_t end = std::min(lines.find('\n'), lines.size() - 1) + 1;
      writeIndented(lines.substr(0, end), 0);
      lines.remove_prefix(end);
      continuesLine = false;
    }
    writeIndented(lines, indent);
  }

  // And the end of its line.
  void writeInline(const Placed &node, size_t indent) {
    const Style style = styleOf(node);
    const std::string_view text = node.value.isString() ? node.value.text() : "";
    const bool wantsBlock = style == Style::Literal || style == Style::Folded || contains(text, '\n');
    if (!wantsBlock || trim(text).empty() || style == Style::DoubleQuoted || hasControls(text, "\n\t") ||
        contains(text, " \n") || text.ends_with(' ') || isAlias(node)) {
      writeFlow(node, indent, false);
      return endLine(node.commentAfter());
    }
    const bool keepsBreaks = text.ends_with("\n\n"), isFolded = style == Style::Folded && !keepsBreaks;
    const bool statesIndent = isSpace(text[0]);
    const size_t step = statesIndent ? std::min<size_t>(indent_, 9) : deeper(indent) - indent;
    append(out_, propertiesOf(node), isFolded ? '>' : '|', statesIndent ? concat(step) : "",
           keepsBreaks            ? "+"
           : text.ends_with('\n') ? ""
                                  : "-");
    endLine(node.commentAfter());
    writeIndented(text, indent + step, isFolded);
  }

  void writeScalar(const Placed &node, bool inFlow) {
    const Value text = toText(node.value);
    const bool isQuotedByTag = node.tag().starts_with("!!") && node.style() != Style::Plain;
    if (!node.value.isString() && !isQuotedByTag) {
      out_ += text.text().empty() && inFlow ? "null" : text.text();
      return;
    }
    const bool isAsRead = node.wasPlain() && styleOf(node) == Style::Plain && !text.text().empty() &&
                          !contains(text.text(), '\n') && (!inFlow || canBePlain(text.text(), true));
    if (isAsRead)
      out_ += text.text();
    else
      out_ += quoteString(text, styleOf(node), inFlow);
  }

  // `indent` is that of the line where it starts.
  void writeFlow(const Placed &node, size_t indent, bool inFlow) {
    checkStack();
    chargeWork(16);
    const Value &value = node.value;
    if (isAlias(node))
      return append(out_, '*', node.alias());
    out_ += propertiesOf(node);
    if (!value.isContainer())
      return writeScalar(node, inFlow);
    out_ += value.isArray() ? '[' : '{';
    const Vector<size_t> positions = entriesOf(node);
    for (const size_t &position : positions) {
      const bool isLast = &position == &positions.back();
      if (position == kMergeKey) {
        out_.append(out_.ends_with('\n') ? indent + indent_ : 0, ' ');
        writeMerge(node.body.notes());
        out_ += isLast ? "" : ", ";
      } else {
        writeFlowEntry(node, position, indent + indent_, isLast);
      }
    }
    out_.append(out_.ends_with('\n') ? indent : 0, ' ');
    out_ += value.isArray() ? ']' : '}';
  }

  void writeFlowEntry(const Placed &parent, size_t position, size_t indent, bool isLast) {
    const Placed child = layouts_.child(parent, position);
    if (const String &comments = child.place.notes().commentsAbove; !comments.empty()) {
      if (!out_.ends_with('\n'))
        endLine("");
      writeIndented(comments, indent);
    }
    out_.append(out_.ends_with('\n') ? indent : 0, ' ');
    if (parent.value.isObject())
      writeKey(parent.value.members()[position].key, child.place, indent, true);
    writeFlow(child, indent, true);
    if (child.commentAfter().empty()) {
      out_ += isLast ? "" : ", ";
    } else {
      out_ += ',';
      endLine(child.commentAfter());
    }
  }

  const Layouts &layouts_;
  const FormatStyle &style_;
  size_t indent_;
  Value anchors_ = Value::object(); // Those written so far.
  String out_;
};

} // namespace

Value toYaml(const Value &value, const Layouts &layouts, const FormatStyle &style) {
  return Value::fromBytes(YamlWriter(layouts, style).write(value));
}

} // namespace vshvm::jq
