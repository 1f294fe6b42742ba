#include "coreutils/jq/yq/document.h"

#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/number.h"
#include "text/utf8.h"

#include <algorithm>
#include <charconv>
#include <yaml.h>

namespace vshvm::jq {
namespace {

constexpr size_t kDeepest = 1000; // libyaml takes time for each open level at each token.
constexpr size_t kLargestFeed = 1024;

std::string_view textOf(const yaml_char_t *text) { return text ? reinterpret_cast<const char *>(text) : ""; }

struct Malformed {
  Value error;
};

// libyaml gives events and drops comments, which are found again in the text between events.
class YamlReader {
public:
  explicit YamlReader(std::string_view text) : text_(text.substr(text.starts_with("\uFEFF") ? 3 : 0)) {
    requireMemory(2 * text.size()); // The most that the library holds, for one scalar.
    if (!yaml_parser_initialize(&parser_))
      Meter::exceed(Limit::Memory);
    yaml_parser_set_input(&parser_, feed, this);
  }
  YamlReader(const YamlReader &) = delete;
  ~YamlReader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  void read(Vector<Document> &documents) {
    advance();
    for (bool isFirst = true; advance() == YAML_DOCUMENT_START_EVENT; isFirst = false) {
      document_ = &documents.emplace_back();
      anchors_ = Value::object();
      lastOnLine_ = Layout::kNone;
      if (!event_.data.document_start.implicit && isFirst) {
        passGap();
        document_->heading = std::exchange(comments_, {}) += "---\n";
      }
      advance();
      const uint32_t root = readNode(0);
      document_->value = layout(root).value;
      advance();
      passGap();
      document_->ending = std::exchange(comments_, {});
    }
  }

private:
  Layout &layout(uint32_t number) { return document_->layouts[number]; }

  // One event can take the library a long time, so it gets a little text at once. Nothing may throw through it.
  static int feed(void *self, unsigned char *buffer, size_t capacity, size_t *size) noexcept {
    YamlReader &reader = *static_cast<YamlReader *>(self);
    *size = reader.unfed_.copy(reinterpret_cast<char *>(buffer), std::min(capacity, kLargestFeed));
    reader.unfed_.remove_prefix(*size);
    try {
      chargeWork(4 * *size);
    } catch (const LimitExceeded &exceeded) {
      reader.spent_ = exceeded.limit;
    }
    return !reader.spent_;
  }

  yaml_event_type_t advance() {
    chargeWork(64);
    yaml_event_delete(&event_);
    const bool isParsed = yaml_parser_parse(&parser_, &event_);
    if (spent_)
      Meter::exceed(*spent_);
    if (!isParsed)
      throw Malformed{raise("yaml: line ", parser_.problem_mark.line + 1, ": ",
                            parser_.problem ? parser_.problem : "out of memory")};
    return event_.type;
  }

  // The text from the last mark up to this one. Marks count characters.
  std::string_view textUpTo(const yaml_mark_t &mark) {
    const std::string_view passed =
        text_.substr(0, characterOffset(text_, mark.index - std::min(mark.index, position_)));
    text_.remove_prefix(passed.size());
    position_ = std::max(position_, mark.index);
    return passed;
  }

  // Notes the comments before this event, and moves past it.
  void passGap() {
    std::string_view gap = textUpTo(event_.start_mark);
    for (size_t end = 0; !gap.empty(); gap.remove_prefix(std::min(end + 1, gap.size())), lastOnLine_ = Layout::kNone) {
      const std::string_view line = gap.substr(0, end = std::min(gap.find('\n'), gap.size()));
      const std::string_view comment = trim(line.substr(std::min(line.find('#'), line.size())));
      if (!comment.empty() && lastOnLine_ != Layout::kNone)
        layout(lastOnLine_).commentAfter = comment;
      else if (!comment.empty() ||
               (trim(line).empty() && end < gap.size() && !comments_.empty() && !comments_.ends_with("\n\n")))
        append(comments_, comment, '\n');
    }
    if (textUpTo(event_.end_mark).ends_with('\n'))
      lastOnLine_ = Layout::kNone;
  }

  // Numbers its layout before those of its contents, and leaves the event at its end.
  uint32_t startNode() {
    const uint32_t number = document_->layouts.size();
    document_->layouts.emplace_back();
    passGap();
    if (number == 0)
      document_->heading += std::exchange(comments_, {});
    layout(number).commentsAbove = std::exchange(comments_, {});
    return number;
  }

  uint32_t readNode(size_t depth) {
    checkStack();
    if (depth == kDeepest)
      throw Malformed{raise("yaml: exceeded max depth of ", kDeepest)};
    const bool isBlockCollection =
        (event_.type == YAML_MAPPING_START_EVENT && event_.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE) ||
        (event_.type == YAML_SEQUENCE_START_EVENT && event_.data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE);
    const uint32_t number = startNode();
    if (event_.type == YAML_ALIAS_EVENT) {
      const std::string_view name = textOf(event_.data.alias.anchor);
      const Value *target = anchors_.find(Value(name));
      if (!target)
        throw Malformed{raise("yaml: unknown anchor '", name, "' referenced")};
      layout(number).value = *target;
      layout(number).alias = name;
    } else {
      // The three kinds of event start with the same two fields.
      layout(number).anchor = textOf(event_.data.scalar.anchor);
      layout(number).tag = textOf(event_.data.scalar.tag);
      if (event_.type == YAML_SCALAR_EVENT)
        readScalar(layout(number));
      else
        readCollection(number, depth, isBlockCollection);
    }
    if (!layout(number).anchor.empty())
      anchors_.set(layout(number).anchor, layout(number).value);
    if (!isBlockCollection && layout(number).style != Layout::Style::Block)
      lastOnLine_ = number;
    return number;
  }

  void readScalar(Layout &node) {
    constexpr Layout::Style kStyles[] = {Layout::Style::Plain,        Layout::Style::Plain, Layout::Style::SingleQuoted,
                                         Layout::Style::DoubleQuoted, Layout::Style::Block, Layout::Style::Block};
    const std::string_view text(reinterpret_cast<const char *>(event_.data.scalar.value), event_.data.scalar.length);
    chargeWork(text.size());
    node.style = kStyles[event_.data.scalar.style];
    const bool isPlain = node.style == Layout::Style::Plain;
    node.value = isPlain && node.tag != YAML_STR_TAG ? resolveScalar(text) : Value::fromBytes(text);
    if (isPlain)
      node.spelling = text;
  }

  void readCollection(uint32_t number, size_t depth, bool isBlock) {
    const bool isMapping = event_.type == YAML_MAPPING_START_EVENT;
    Value contents = isMapping ? Value::object() : Value::array();
    layout(number).style = isBlock ? Layout::Style::Plain : Layout::Style::Flow;
    while (advance() != (isMapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
      const uint32_t child = readNode(depth + 1);
      if (isMapping) {
        readMember(number, contents, child, depth);
      } else {
        contents.push(layout(child).value);
        layout(number).children.push_back(child);
      }
    }
    if (!isBlock)
      passGap();
    layout(number).value = std::move(contents);
  }

  void readMember(uint32_t mapping, Value &contents, uint32_t keyNumber, size_t depth) {
    advance();
    const uint32_t child = readNode(depth + 1);
    Layout &key = layout(keyNumber), &node = layout(child);
    if (!node.children.empty() &&
        node.children[0] != Layout::kNone) // Comments under the key belong to the first entry.
      layout(node.children[0]).commentsAbove.insert(0, node.commentsAbove);
    node.commentsAbove = std::move(key.commentsAbove);
    node.commentAfter += key.commentAfter;
    const auto add = [&](Value name, const Value &value, uint32_t number, String spelling) {
      const size_t position = (&(contents.place(std::move(name)) = value) - contents.slots()) / 2;
      layout(mapping).children.resize(contents.size());
      layout(mapping).keySpellings.resize(contents.size());
      layout(mapping).children[position] = number;
      layout(mapping).keySpellings[position] = std::move(spelling);
    };
    if (key.spelling != "<<" || !node.value.isContainer()) {
      const bool isPlain = !key.spelling.empty();
      return add(isPlain ? Value(key.spelling) : toText(key.value), node.value, child,
                 isPlain ? key.spelling : toJson(toText(key.value)));
    }
    for (const uint32_t source : node.value.isArray() ? node.children : Vector<uint32_t>{child}) {
      layout(mapping).merged.push_back(source);
      for (const Member &member :
           layout(source).value.isObject() ? layout(source).value.members() : std::span<const Member>())
        if (chargeWork(8); !contents.find(member.key))
          add(member.key, member.value, Layout::kNone, {});
    }
  }

  std::string_view text_; // What is after position_.
  std::string_view unfed_ = text_;
  std::optional<Limit> spent_;
  size_t position_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  Document *document_ = nullptr;
  Value anchors_;
  String comments_; // Whole lines that no node has yet.
  uint32_t lastOnLine_ = Layout::kNone;
};

} // namespace

Value resolveScalar(std::string_view text) {
  const auto isAnyOf = [&](std::initializer_list<std::string_view> words) {
    return std::find(words.begin(), words.end(), text) != words.end();
  };
  if (isAnyOf({"", "~", "null", "Null", "NULL"}))
    return {};
  if (isAnyOf({"true", "True", "TRUE", "false", "False", "FALSE"}))
    return Value(toLower(text[0]) == 't');
  if (uint64_t number = 0; text.size() > 2 && (text.starts_with("0x") || text.starts_with("0o")))
    if (const auto [end, error] = std::from_chars(text.begin() + 2, text.end(), number, text[1] == 'x' ? 16 : 8);
        end == text.end() && error == std::errc())
      return Value(number);
  const std::optional<Value> number = isDigit(text.back()) || text.back() == '.' ? parseNumber(text) : std::nullopt;
  return number ? *number : Value::fromBytes(text);
}

Value readYaml(std::string_view text, Vector<Document> &documents) {
  try {
    YamlReader(text).read(documents);
    return {};
  } catch (const Malformed &malformed) {
    return malformed.error;
  }
}

} // namespace vshvm::jq
