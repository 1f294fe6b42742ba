#include "coreutils/jq/yq/document.h"

#include "coreutils/jq/json_printer.h"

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
      (style != Style::SingleQuoted && !resolveScalar(text).isString()))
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
  YamlWriter(const Document *origin, const YamlStyle &style) : origin_(origin), style_(style) {}

  String write(const Value &value) {
    const Layout *layout = findLayout(value);
    const bool isRoot = layout && layout == origin_->layouts.data();
    if (isRoot)
      out_ = origin_->heading;
    if (isBlock(value, layout))
      writeEntries(value, layout, 0, false);
    else
      writeInline(value, layout, 0);
    return isRoot ? out_ += origin_->ending : std::move(out_);
  }

private:
  // A collection that is still the very one that was read; or else the root, which may have been edited.
  const Layout *findLayout(const Value &value) const {
    if (!origin_ || origin_->layouts.empty() || !value.isContainer())
      return nullptr;
    chargeWork(origin_->layouts.size());
    for (const Layout &layout : origin_->layouts)
      if (layout.value.isIdenticalTo(value) && layout.alias.empty())
        return &layout;
    return origin_->value.kind() == value.kind() ? origin_->layouts.data() : nullptr;
  }

  const Layout *layoutAt(uint32_t number) const {
    return number == Layout::kNone ? nullptr : &origin_->layouts[number];
  }

  // Where an entry was in the original collection.
  static size_t originalPosition(const Value &container, size_t position, const Layout *layout) {
    if (!layout || layout->value.kind() != container.kind() || !layout->alias.empty())
      return kNotFound;
    const Value &original = layout->value;
    if (container.isObject()) {
      const Value *found = original.find(container.members()[position].key);
      return found ? (found - original.slots()) / 2 : kNotFound;
    }
    if (position < original.size() && equals(original[position], container[position]))
      return position;
    constexpr size_t kLongestSearched = 1000;
    for (size_t other = 0; original.size() <= kLongestSearched && other < original.size(); ++other)
      if (chargeWork(1); equals(original[other], container[position]))
        return other;
    // Then it was edited where it stands, unless the item that stood there has moved.
    const auto isOld = [&](const Value &item) { return equals(item, original[position]); };
    const bool wasEdited =
        original.size() == container.size() &&
        (original.size() > kLongestSearched || std::none_of(container.items().begin(), container.items().end(), isOld));
    return wasEdited ? position : kNotFound;
  }

  bool isAlias(const Value &value, const Layout *layout) const {
    const Value *anchored = layout && !layout->alias.empty() ? anchors_.find(Value(layout->alias)) : nullptr;
    return anchored && equals(value, layout->value);
  }
  Style styleOf(const Value &value, const Layout *layout) const {
    return layout && style_.keepsStyles && layout->value.kind() == value.kind() ? layout->style : Style::Plain;
  }
  bool isBlock(const Value &value, const Layout *layout) const {
    return value.isContainer() && value.size() && !isAlias(value, layout) &&
           (styleOf(value, layout) != Style::Flow || !layout->value.size());
  }

  // The anchor and the tag, each followed by a space.
  String propertiesOf(const Value &value, const Layout *layout) {
    constexpr std::string_view kStandardTags = "tag:yaml.org,2002:";
    String text;
    if (layout && !layout->anchor.empty()) {
      anchors_.set(layout->anchor, value);
      append(text, '&', layout->anchor, ' ');
    }
    if (layout && !layout->tag.empty() && layout->value.kind() == value.kind())
      append(text,
             layout->tag.starts_with(kStandardTags) ? concat("!!", layout->tag.substr(kStandardTags.size()))
                                                    : layout->tag,
             ' ');
    return text;
  }

  void endLine(const Layout *layout) {
    if (out_.ends_with(' '))
      out_.pop_back();
    append(out_, layout && !layout->commentAfter.empty() ? concat(' ', layout->commentAfter) : "", '\n');
  }

  void writeIndented(std::string_view lines, size_t indent) {
    for (const std::string_view line : split(lines, '\n'))
      if (line.end() < lines.end())
        out_.append(line.empty() ? 0 : indent, ' ').append(line) += '\n';
  }

  // Whether its `<<` key can stay: what it merges has been written, and none of those members is gone.
  bool keepsMerge(const Value &object, const Layout *layout) const {
    return layout && object.isObject() && !layout->merged.empty() &&
           std::all_of(layout->merged.begin(), layout->merged.end(), [&](uint32_t number) {
             const Value &source = layoutAt(number)->value;
             return isAlias(source, layoutAt(number)) && source.isObject() &&
                    std::all_of(source.members().begin(), source.members().end(),
                                [&](const Member &member) { return object.find(member.key); });
           });
  }

  // With `continuesLine`, the first entry follows a dash.
  void writeEntries(const Value &container, const Layout *layout, size_t indent, bool continuesLine) {
    checkStack();
    const auto startEntry = [&] { out_.append(std::exchange(continuesLine, false) ? 0 : indent, ' '); };
    const bool merges = keepsMerge(container, layout);
    if (merges) {
      startEntry();
      out_ += layout->merged.size() > 1 ? "<<: [" : "<<: ";
      for (const uint32_t &number : layout->merged)
        append(out_, &number == layout->merged.data() ? "*" : ", *", layoutAt(number)->alias);
      out_ += layout->merged.size() > 1 ? "]\n" : "\n";
    }
    for (size_t position = 0; position < container.size(); ++position) {
      chargeWork(16 + indent / Meter::kBytesPerWork);
      const Value &child = container.child(position);
      const size_t original = originalPosition(container, position, layout);
      const Layout *inner = original == kNotFound ? nullptr : layoutAt(layout->children[original]);
      if (merges && original != kNotFound && !inner && equals(child, layout->value.child(original)))
        continue;
      if (inner && !continuesLine)
        writeIndented(inner->commentsAbove, indent);
      startEntry();
      if (container.isArray())
        out_ += "- ";
      else
        append(out_,
               inner && style_.keepsStyles ? layout->keySpellings[original]
                                           : quoteString(container.members()[position].key, Style::Plain, false),
               ": ");
      if (!isBlock(child, inner)) {
        writeInline(child, inner, indent);
        continue;
      }
      const String properties = propertiesOf(child, inner);
      const bool staysOnLine = container.isArray() && properties.empty();
      if (out_ += properties; !staysOnLine)
        endLine(inner);
      writeEntries(child, inner, indent + (container.isArray() ? 2 : style_.indent), staysOnLine);
    }
  }

  // And the end of its line.
  void writeInline(const Value &value, const Layout *layout, size_t indent) {
    const Style style = styleOf(value, layout);
    std::string_view text = value.isString() ? value.text() : "";
    if (!contains(text, '\n') || style == Style::DoubleQuoted || hasControls(text, "\n\t") || isSpace(text[0]) ||
        isAlias(value, layout)) {
      writeFlow(value, layout, false);
      return endLine(layout);
    }
    append(out_, propertiesOf(value, layout), text.ends_with("\n\n") ? "|+\n" : text.ends_with('\n') ? "|\n" : "|-\n");
    writeIndented(concat(text, text.ends_with('\n') ? "" : "\n"), indent + style_.indent);
  }

  void writeFlow(const Value &value, const Layout *layout, bool inFlow) {
    checkStack();
    chargeWork(16);
    if (isAlias(value, layout))
      return append(out_, '*', layout->alias);
    out_ += propertiesOf(value, layout);
    if (!value.isContainer()) {
      const bool isUnchanged = layout && layout->style == Style::Plain && layout->alias.empty() &&
                               value.isIdenticalTo(layout->value) && !(inFlow && value.isNull());
      out_ += isUnchanged && !contains(layout->spelling, '\n') ? layout->spelling
              : value.isString()                               ? quoteString(value, styleOf(value, layout), inFlow)
                                                               : toJson(value);
      return;
    }
    out_ += value.isArray() ? '[' : '{';
    for (size_t position = 0; position < value.size(); ++position) {
      const size_t original = originalPosition(value, position, layout);
      const Layout *inner = original == kNotFound ? nullptr : layoutAt(layout->children[original]);
      out_ += position ? ", " : "";
      if (value.isObject())
        append(out_,
               inner ? layout->keySpellings[original] : quoteString(value.members()[position].key, Style::Plain, true),
               ": ");
      writeFlow(value.child(position), inner, true);
    }
    out_ += value.isArray() ? ']' : '}';
  }

  const Document *origin_;
  const YamlStyle &style_;
  Value anchors_ = Value::object(); // Those written so far.
  String out_;
};

} // namespace

String toYaml(const Value &value, const Document *origin, const YamlStyle &style) {
  return value.isString() && style.unwrapsScalars ? concat(value.text(), '\n') : YamlWriter(origin, style).write(value);
}

} // namespace vshvm::jq
