#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"
#include "text/utf8.h"

#include <algorithm>

namespace vshvm::jq {
namespace {

using Style = Layout::Style;

bool hasControls(std::string_view text, std::string_view allowed) {
  return std::any_of(text.begin(), text.end(),
                     [&](char c) { return (static_cast<uint8_t>(c) < ' ' || c == '\x7F') && !contains(allowed, c); });
}

bool canBePlain(std::string_view text, bool inFlow) {
  return !text.empty() && trim(text) == text && !contains("!&*[]{}#|>'\"%@`,", text[0]) &&
         !(contains("-?:", text[0]) && (text.size() == 1 || text[1] == ' ')) && !text.starts_with("---") &&
         !contains(text, ": ") && !contains(text, " #") && !text.ends_with(':') &&
         (!inFlow || text.find_first_of(",[]{}") == kNotFound);
}

// On one line.
String quoteString(const Value &string, Style style, bool inFlow) {
  const std::string_view text = string.text();
  chargeWork(text.size());
  if (style == Style::DoubleQuoted || hasControls(text, "") ||
      (style != Style::SingleQuoted && (!resolveScalar(text).isString() || looksLikeTimestamp(text))))
    return toJson(string);
  if (style != Style::SingleQuoted && canBePlain(text, inFlow))
    return String(text);
  String quoted = "'";
  for (const char c : text)
    quoted.append(c == '\'' ? 2 : 1, c);
  return quoted += '\'';
}

// What YAML 1.1 reads as true or false.
bool isOldBoolean(std::string_view text) {
  String lower;
  appendLowerCase(lower, text.substr(0, 4), false);
  return lower == "y" || lower == "n" || lower == "yes" || lower == "no" || lower == "on" || lower == "off";
}

// A value, with what is known of how to write it.
struct Placed {
  const Value &value;
  uint32_t body;
  const Layout &layout, &entry;
};

class YamlWriter {
public:
  YamlWriter(const Layouts &layouts, const FormatStyle &style)
      : layouts_(layouts), style_(style), indent_(std::max<size_t>(style.indent, 2)) {}

  String write(const Value &value) {
    const Placed root = place(value, value.origin());
    const Surroundings &around = root.entry.around;
    out_ = concat(around.heading, around.isItem ? around.commentsAbove : "");
    if (!isBlock(root)) {
      writeInline(root, 0);
    } else {
      if (const String properties = propertiesOf(root); !properties.empty())
        append(out_, trim(properties), '\n');
      writeEntries(root, 0, false);
    }
    out_ += around.keySpelling.empty() ? around.commentsBelow : "";
    return std::move(out_);
  }

private:
  Placed place(const Value &value, uint32_t entry) const {
    const uint32_t body = layouts_.body(entry, value);
    return {value, body, layouts_[body], layouts_[entry]};
  }
  Placed childOf(const Placed &parent, size_t position) const {
    return place(parent.value.child(position), layouts_.entry(parent.body, parent.value, position));
  }

  bool isAlias(const Placed &node) const {
    const String &alias = node.entry.around.alias;
    return !alias.empty() && anchors_.find(Value(alias)) && equals(node.value, node.entry.value);
  }
  Style styleOf(const Placed &node) const {
    const bool keeps = style_.keepsStyles || (node.value.isString() && isOldBoolean(node.value.text()));
    return keeps && node.layout.value.kind() == node.value.kind() ? node.layout.style : Style::Plain;
  }
  bool isBlock(const Placed &node) const {
    return node.value.isContainer() && node.value.size() && !isAlias(node) &&
           (styleOf(node) != Style::Flow || !node.layout.value.size());
  }

  // The anchor and the tag, each followed by a space.
  String propertiesOf(const Placed &node) {
    String text;
    if (const String &anchor = node.entry.around.anchor; !anchor.empty()) {
      anchors_.set(anchor, {});
      append(text, '&', anchor, ' ');
    }
    if (!node.layout.tag.empty() && node.layout.value.kind() == node.value.kind())
      append(text, node.layout.tag, ' ');
    return text;
  }

  void endLine(const Placed &node) {
    if (out_.ends_with(' '))
      out_.pop_back();
    const String &comment = node.entry.around.commentAfter;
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
    const Vector<uint32_t> &merged = node.layout.merged;
    return node.value.isObject() && !merged.empty() && std::all_of(merged.begin(), merged.end(), [&](uint32_t number) {
             const Value &source = layouts_[number].value;
             return isAlias(place(source, number)) && source.isObject() &&
                    std::all_of(source.members().begin(), source.members().end(),
                                [&](const Member &member) { return node.value.find(member.key); });
           });
  }

  void writeMerge(const Vector<uint32_t> &merged) {
    out_ += merged.size() > 1 ? "!!merge <<: [" : "!!merge <<: ";
    for (const uint32_t &number : merged)
      append(out_, &number == merged.data() ? "*" : ", *", layouts_[number].around.alias);
    out_ += merged.size() > 1 ? "]\n" : "\n";
  }

  void writeKey(const Placed &parent, size_t position, const Placed &child, bool inFlow) {
    const std::string_view spelling = child.entry.around.keySpelling;
    const Value &key = parent.value.members()[position].key;
    const bool isKept = spelling == key.text() ? !inFlow || canBePlain(spelling, true) : style_.keepsStyles;
    append(out_, isKept && !spelling.empty() ? spelling : std::string_view(quoteString(key, Style::Plain, inFlow)),
           ": ");
  }

  // With `continuesLine`, the first entry follows a dash.
  void writeEntries(const Placed &node, size_t indent, bool continuesLine) {
    checkStack();
    const bool isArray = node.value.isArray(), merges = keepsMerge(node);
    const auto startEntry = [&] { out_.append(std::exchange(continuesLine, false) ? 0 : indent, ' '); };
    if (merges) {
      startEntry();
      writeMerge(node.layout.merged);
    }
    for (size_t position = 0; position < node.value.size(); ++position) {
      chargeWork(16 + indent / Meter::kBytesPerWork);
      const Placed child = childOf(node, position);
      const Surroundings &around = child.entry.around;
      if (merges && around.isMerged && equals(child.value, child.entry.value))
        continue;
      writeComments(around.commentsAbove, indent, continuesLine);
      startEntry();
      isArray ? void(out_ += "- ") : writeKey(node, position, child, false);
      if (!isBlock(child)) {
        writeInline(child, indent);
      } else {
        const String properties = propertiesOf(child);
        bool staysOnLine = isArray && properties.empty();
        if (out_ += properties; !staysOnLine)
          endLine(child);
        const bool isCompact = style_.hasCompactSequences && child.value.isArray();
        const size_t inner = indent + (isArray ? 2 : indent_ - (isCompact ? 2 : 0));
        writeComments(child.layout.around.heading, inner, staysOnLine);
        writeEntries(child, inner, staysOnLine);
      }
      writeIndented(around.commentsBelow, indent);
      out_.append(!around.commentsBelow.empty() && !child.value.isNull() && position + 1 < node.value.size(), '\n');
    }
  }

  // Without the `---` that a heading may have.
  void writeComments(std::string_view lines, size_t indent, bool &continuesLine) {
    lines = lines.substr(0, lines.starts_with("---\n") ? 0 : lines.find("\n---\n"));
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
      writeFlow(node, false);
      return endLine(node);
    }
    const bool keepsBreaks = text.ends_with("\n\n"), isFolded = style == Style::Folded && !keepsBreaks;
    const bool statesIndent = isSpace(text[0]);
    const size_t step = statesIndent ? std::min<size_t>(indent_, 9) : indent_;
    append(out_, propertiesOf(node), isFolded ? '>' : '|', statesIndent ? concat(step) : "",
           keepsBreaks            ? "+"
           : text.ends_with('\n') ? ""
                                  : "-");
    endLine(node);
    writeIndented(text, indent + step, isFolded);
  }

  void writeFlow(const Placed &node, bool inFlow) {
    checkStack();
    chargeWork(16);
    const Value &value = node.value;
    if (isAlias(node))
      return append(out_, '*', node.entry.around.alias);
    out_ += propertiesOf(node);
    if (!value.isContainer()) {
      const Layout &layout = node.layout;
      const bool isUnchanged = layout.line && layout.style == Style::Plain && value.isIdenticalTo(layout.value) &&
                               (!layout.spelling.empty() || (value.isNull() && !inFlow)) &&
                               !contains(layout.spelling, '\n') && (!inFlow || canBePlain(layout.spelling, true));
      out_ += isUnchanged        ? layout.spelling
              : value.isString() ? quoteString(value, styleOf(node), inFlow)
                                 : toJson(value);
      return;
    }
    out_ += value.isArray() ? '[' : '{';
    for (size_t position = 0; position < value.size(); ++position) {
      const Placed child = childOf(node, position);
      out_ += position ? ", " : "";
      if (value.isObject())
        writeKey(node, position, child, true);
      writeFlow(child, true);
    }
    out_ += value.isArray() ? ']' : '}';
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
