// XML as yq maps it: attributes are keys that start with +@, text beside them is +content, and an element that is
// repeated is an array. Only the built-in entities are known.
#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/yq/scalars.h"
#include "text/markup.h"
#include "text/prefix.h"
#include "text/utf8.h"

#include <charconv>

namespace vshvm::jq {
namespace {

constexpr std::string_view kAttribute = "+@", kContent = "+content", kInstruction = "+p_", kDirective = "+directive";

struct Malformed {
  std::string_view problem;
};

void appendUnescaped(String &out, std::string_view text) {
  constexpr std::string_view kEntities[] = {"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"}, kMeanings = "<>&\"'";
  while (!text.empty()) {
    chargeWork(1);
    size_t entity = text[0] == '&' ? 0 : kMeanings.size();
    while (entity < kMeanings.size() && !takePrefix(text, kEntities[entity]))
      ++entity;
    uint32_t code = 0;
    const bool isHex = text.starts_with("&#x");
    const char *end = text.starts_with("&#")
                          ? std::from_chars(text.begin() + 2 + isHex, text.end(), code, isHex ? 16 : 10).ptr
                          : text.end();
    if (entity < kMeanings.size()) {
      out += kMeanings[entity];
    } else if (end != text.end() && *end == ';' && code <= kLastCodePoint) {
      appendUtf8(out, code);
      text = textBetween(end + 1, text.end());
    } else {
      out += text[0];
      text.remove_prefix(1);
    }
  }
}

class XmlReader {
public:
  XmlReader(std::string_view text, Layouts &layouts) : rest_(text), layouts_(layouts) {}

  // Up to the end tag of `name`, or with no name to the end of the text.
  Value readContents(Value members, std::string_view name) {
    checkStack();
    String text, comments;
    while (!rest_.empty() && !rest_.starts_with("</")) {
      if (takePrefix(rest_, "<!--"))
        comments += withCommentMarks(trim(takeThrough("-->")));
      else if (takePrefix(rest_, "<![CDATA["))
        text += takeThrough("]]>");
      else if (takePrefix(rest_, "<!"))
        add(members, kDirective, Value::fromBytes(takeThrough(">")));
      else if (takePrefix(rest_, '<'))
        readElement(members, std::exchange(comments, {}));
      else
        appendUnescaped(text, takeUpTo("<"));
    }
    if (name.empty() ? !rest_.empty() : !takePrefix(rest_, "</") || trim(takeThrough(">")) != name)
      throw Malformed{"an element is not closed by its own end tag"};
    Value element = combine(trim(text), members);
    if (!comments.empty())
      layouts_.layoutFor(element).editNotes().commentsBelow = comments;
    return element;
  }

private:
  static Value combine(std::string_view text, const Value &members) {
    const Value content = text.empty() ? Value() : Value::fromBytes(text);
    if (content.isNull() || !members.size())
      return members.size() ? members : content;
    Value mixed = Value::object();
    mixed.set(kContent, content);
    return apply(Operator::Add, std::move(mixed), members);
  }

  std::string_view takeUpTo(const char *stops) {
    const std::string_view part = rest_.substr(0, rest_.find_first_of(stops));
    chargeWork(4 + part.size());
    rest_.remove_prefix(part.size());
    return part;
  }
  std::string_view takeThrough(std::string_view end) {
    const std::string_view part = rest_.substr(0, rest_.find(end));
    chargeWork(4 + part.size());
    if (rest_.remove_prefix(part.size()); !takePrefix(rest_, end))
      throw Malformed{"unexpected EOF"};
    return part;
  }
  void skipSpace() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  static void add(Value &members, std::string_view name, Value value) {
    const size_t count = members.size();
    Value &place = members.place(Value::fromBytes(name));
    if (members.size() > count)
      place = std::move(value);
    else if (place.isArray())
      place.push(std::move(value));
    else
      place = Value::arrayOf(place.take(), std::move(value));
  }

  void readElement(Value &parent, const String &comments) {
    const auto addToParent = [&](std::string_view key, Value value) {
      if (!comments.empty())
        layouts_.layoutFor(value).editNotes().commentsAbove = comments;
      add(parent, key, std::move(value));
    };
    const bool isInstruction = takePrefix(rest_, '?');
    const std::string_view name = takeUpTo(" \t\r\n/>?");
    if (name.empty())
      throw Malformed{"expected element name after <"};
    if (isInstruction)
      return addToParent(concat(kInstruction, name), Value::fromBytes(trim(takeThrough("?>"))));
    Value members = Value::object();
    while (skipSpace(), !takePrefix(rest_, '>')) {
      if (takePrefix(rest_, "/>"))
        return addToParent(name, members.size() ? members : Value());
      const String key = concat(kAttribute, trim(takeThrough("=")));
      skipSpace();
      const char *quote = takePrefix(rest_, '"') ? "\"" : takePrefix(rest_, '\'') ? "'" : nullptr;
      if (!quote)
        throw Malformed{"unquoted or missing attribute value in element"};
      String value;
      appendUnescaped(value, takeThrough(quote));
      add(members, key, Value::fromBytes(value));
    }
    addToParent(name, readContents(std::move(members), name));
  }

  std::string_view rest_;
  Layouts &layouts_;
};

class XmlWriter {
public:
  XmlWriter(const Layouts &layouts, size_t indent) : layouts_(layouts), indent_(indent) {}

  // Says whether it wrote any element.
  bool writeChildren(const Placed &object, size_t depth) {
    bool hasElements = false;
    for (size_t position = 0; position < object.value.size(); ++position) {
      const Member &member = object.value.members()[position];
      const Placed child = layouts_.child(object, position);
      writeComments(child.place.notes().commentsAbove);
      std::string_view name = member.key.text();
      if (name == kContent) {
        writeEscaped(member.value);
      } else if (const bool isInstruction = takePrefix(name, kInstruction); isInstruction || name == kDirective) {
        startLine(depth);
        append(out, isInstruction ? concat("<?", name, ' ') : "<!", toText(member.value).text(),
               isInstruction ? "?>" : ">");
      } else if (!name.starts_with(kAttribute)) {
        writeElement(name, child, depth);
        hasElements = true;
      }
    }
    return hasElements;
  }

  void writeComments(std::string_view comments) {
    if (const String text = withoutCommentMarks(comments); !text.empty())
      append(out, "<!-- ", text, " -->");
  }

  String out;

private:
  void startLine(size_t depth) {
    chargeWork(8 + depth);
    out.append(indent_ && !out.empty(), '\n').append(depth * indent_, ' ');
  }

  void writeEscaped(const Value &value) {
    const Value text = value.isNull() ? Value("") : toText(value);
    chargeWork(text.text().size());
    out += escapeMarkup<String>(text.text(), {.quote = "&#34;", .apostrophe = "&#39;"});
  }

  void writeElement(std::string_view name, const Placed &node, size_t depth) {
    checkStack();
    const Value &value = node.value;
    if (value.isArray()) {
      for (size_t position = 0; position < value.size(); ++position) {
        const Placed item = layouts_.child(node, position);
        writeComments(item.place.notes().commentsAbove);
        writeElement(name, item, depth);
      }
      return;
    }
    startLine(depth);
    append(out, '<', name);
    for (const Member &member : value.isObject() ? value.members() : std::span<const Member>()) {
      if (std::string_view key = member.key.text(); takePrefix(key, kAttribute)) {
        append(out, ' ', key, "=\"");
        writeEscaped(member.value);
        out += '"';
      }
    }
    out += '>';
    if (!value.isObject())
      writeEscaped(value);
    const bool hasElements = value.isObject() && writeChildren(node, depth + 1);
    writeComments(concat(node.commentAfter(), '\n', node.place.notes().commentsBelow));
    if (hasElements)
      startLine(depth);
    append(out, "</", name, '>');
  }

  const Layouts &layouts_;
  size_t indent_;
};

} // namespace

Value readXml(std::string_view text, Layouts &layouts) {
  try {
    return XmlReader(text, layouts).readContents(Value::object(), "");
  } catch (const Malformed &malformed) {
    return raise("XML syntax error: ", malformed.problem);
  }
}

Value toXml(const Value &value, const Layouts &layouts, size_t indent) {
  if (!value.isObject())
    return raise("cannot encode ", standardTag(value), " to XML - only maps can be encoded");
  XmlWriter writer(layouts, indent);
  const Placed root = layouts.root(value);
  writer.writeComments(root.place.notes().heading);
  writer.writeChildren(root, 0);
  writer.writeComments(root.place.notes().commentsBelow);
  return Value::fromBytes(writer.out += '\n');
}

} // namespace vshvm::jq
