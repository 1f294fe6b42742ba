// TOML. A table's plain keys must come before the tables inside it.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"

#include <algorithm>
#include <cmath>

namespace vshvm::jq {
namespace {

String keyText(const Value &key) {
  const std::string_view text = key.text();
  const bool isBare = std::all_of(text.begin(), text.end(), [](char c) { return isNameChar(c) || c == '-'; });
  return isBare && !text.empty() ? String(text) : toJson(key);
}

// A date, a time or both, that was written with no quotes.
bool isDate(const Placed &node) {
  if (!node.wasPlain())
    return false;
  const std::string_view text = node.value.text();
  constexpr size_t kShortest = std::size("00:00:00") - 1;
  const bool isTime = text.size() >= kShortest && text[2] == ':' && text[5] == ':';
  return node.isTimestamp() || (isTime && text.find_first_not_of("0123456789:.") == kNotFound);
}

bool isPair(const Placed &node) {
  const Value &value = node.value;
  if (!value.isArray())
    return !value.isObject() || node.body.isInline || node.style() == Style::Flow;
  const auto isObject = [](const Value &item) { return item.isObject(); };
  return !value.size() || node.body.isInline || !std::all_of(value.items().begin(), value.items().end(), isObject);
}

class TomlWriter {
public:
  explicit TomlWriter(const Layouts &layouts) : layouts_(layouts) {}

  String write(const Value &value) {
    const Placed root = layouts_.root(value);
    if (!value.isObject()) {
      writeValue(root);
      return out_ += '\n';
    }
    writeComments(root.place.notes().heading, "");
    writeTable(root, "");
    writeComments(root.place.keyStyle ? "" : root.place.notes().commentsBelow, "");
    return std::move(out_);
  }

private:
  void writeComments(std::string_view comments, std::string_view indent) {
    for (const std::string_view line : split(comments, '\n'))
      if (line.starts_with('#'))
        append(out_, indent, line, '\n');
  }
  void endLine(const Placed &node) { append(out_, node.commentAfter().empty() ? "" : "  ", node.commentAfter(), '\n'); }

  void writeScalar(const Placed &node) {
    const Value &value = node.value;
    if (isDate(node))
      out_ += value.text();
    else if (value.isNumber() && !std::isfinite(value.number()))
      out_ += std::isnan(value.number()) ? "nan" : value.number() < 0 ? "-inf" : "inf";
    else
      out_ += value.isNull() ? R"("")" : toJson(value);
  }

  void writeValue(const Placed &node) {
    checkStack();
    chargeWork(8);
    const Value &value = node.value;
    if (value.isArray())
      return writeArray(node);
    if (!value.isObject())
      return writeScalar(node);
    out_ += '{';
    for (size_t position = 0; position < value.size(); ++position) {
      append(out_, position ? ", " : " ", keyText(value.members()[position].key), " = ");
      writeValue(layouts_.child(node, position));
    }
    out_ += value.size() ? " }" : "}";
  }

  // One with comments has a line for each item.
  void writeArray(const Placed &node) {
    bool hasComments = false;
    for (size_t position = 0; position < node.value.size(); ++position) {
      const Placed item = layouts_.child(node, position);
      hasComments |= !item.place.notes().commentsAbove.empty() || !item.commentAfter().empty();
    }
    out_ += hasComments ? "[\n" : "[";
    for (size_t position = 0; position < node.value.size(); ++position) {
      const Placed item = layouts_.child(node, position);
      writeComments(item.place.notes().commentsAbove, "  ");
      out_ += hasComments ? "  " : position ? ", " : "";
      writeValue(item);
      if (hasComments) {
        out_ += ',';
        endLine(item);
      }
    }
    out_ += ']';
  }

  void writeTable(const Placed &table, std::string_view prefix) {
    checkStack();
    const std::span<const Member> members = table.value.members();
    for (size_t position = 0; position < members.size(); ++position) {
      const Placed member = layouts_.child(table, position);
      if (!isPair(member) || member.value.isNull())
        continue;
      writeComments(member.place.notes().commentsAbove, "");
      append(out_, keyText(members[position].key), " = ");
      writeValue(member);
      endLine(member);
    }
    for (size_t position = 0; position < members.size(); ++position) {
      const Placed member = layouts_.child(table, position);
      if (isPair(member))
        continue;
      const String name = concat(prefix, keyText(members[position].key));
      if (member.value.isObject())
        writeSection(member, name, false);
      for (size_t item = 0; member.value.isArray() && item < member.value.size(); ++item)
        writeSection(layouts_.child(member, item), name, true);
    }
  }

  void writeSection(const Placed &table, std::string_view name, bool isListed) {
    chargeScan(name.size());
    const String &comments = table.place.notes().commentsAbove;
    bool needsHeader = isListed || !table.value.size() || !comments.empty() || !table.commentAfter().empty();
    for (size_t position = 0; !needsHeader && position < table.value.size(); ++position)
      needsHeader = isPair(layouts_.child(table, position));
    if (needsHeader) {
      out_ += out_.empty() || (isListed && comments.empty()) ? "" : "\n";
      writeComments(comments, "");
      append(out_, isListed ? "[[" : "[", name, isListed ? "]]" : "]");
      endLine(table);
    }
    writeTable(table, concat(name, '.'));
  }

  const Layouts &layouts_;
  String out_;
};

} // namespace

Value toToml(const Value &value, const Layouts &layouts) { return Value::fromBytes(TomlWriter(layouts).write(value)); }

} // namespace vshvm::jq
