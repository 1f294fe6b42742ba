#include "coreutils/jq/yq/formats.h"

#include "coreutils/jq/json_printer.h"
#include "text/prefix.h"
#include "text/utf8.h"

#include <algorithm>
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
  YamlReader(std::string_view text, Layouts &layouts) : text_(text), layouts_(layouts) {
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

  Value read() {
    Value documents = Value::array();
    advance();
    while (advance() == YAML_DOCUMENT_START_EVENT) {
      anchors_ = Value::object();
      lastOnLine_ = 0;
      if (!event_.data.document_start.implicit && !documents.size()) {
        passGap();
        comments_ += "---\n";
      }
      advance();
      const uint32_t root = readNode(0);
      Surroundings &around = layout(root).around;
      around.heading = std::exchange(around.commentsAbove, {});
      documents.push(layout(root).value);
      advance();
      passGap(true);
      layout(root).around.commentsBelow += std::exchange(comments_, {});
    }
    return documents;
  }

private:
  struct Entry {
    size_t column;
    uint32_t number;
  };

  Layout &layout(uint32_t number) { return layouts_[number]; }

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
      throw Malformed{raise("yaml: ", parser_.context ? concat(parser_.context, " at ") : "", "line ",
                            parser_.problem_mark.line + 1,
                            parser_.context ? "" : concat(", column ", parser_.problem_mark.column + 1), ": ",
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

  bool startsBlockCollection() const {
    return (event_.type == YAML_MAPPING_START_EVENT && event_.data.mapping_start.style == YAML_BLOCK_MAPPING_STYLE) ||
           (event_.type == YAML_SEQUENCE_START_EVENT && event_.data.sequence_start.style == YAML_BLOCK_SEQUENCE_STYLE);
  }

  // A comment that is indented more than what follows it belongs to an entry that has just ended.
  void passCommentLine(std::string_view comment, size_t column, std::optional<size_t> nextColumn) {
    const auto owner =
        std::find_if(ended_.begin(), ended_.end(), [&](const Entry &entry) { return entry.column <= column; });
    chargeWork(ended_.size());
    const bool isBelow = owner != ended_.end() && comments_.empty() && (!nextColumn || column > *nextColumn);
    append(isBelow ? layout(owner->number).around.commentsBelow : comments_, comment, '\n');
  }

  // Notes the comments before this event, and moves past it.
  void passGap(bool isEnd = false) {
    std::string_view gap = textUpTo(event_.start_mark);
    const char *const start = gap.data();
    const std::string_view lastLine = gap.substr(gap.rfind('\n') + 1);
    const size_t nextColumn = std::min(lastLine.find_first_not_of(' '), lastLine.size());
    for (size_t end = 0; !gap.empty(); gap.remove_prefix(std::min(end + 1, gap.size())), lastOnLine_ = 0) {
      const std::string_view line = gap.substr(0, end = std::min(gap.find('\n'), gap.size()));
      const size_t mark = std::min(line.find('#'), line.size());
      if (const std::string_view comment = trim(line.substr(mark)); !comment.empty() && lastOnLine_)
        layout(lastOnLine_).around.commentAfter = comment;
      else if (!comment.empty())
        passCommentLine(comment, mark, isEnd ? std::nullopt : std::optional(nextColumn));
      else if (line.data() != start && trim(line).empty() && end < gap.size() && !comments_.empty() &&
               !comments_.ends_with("\n\n"))
        comments_ += '\n';
    }
    ended_.clear();
    if (startsBlockCollection()) // Its text may have comments, between an anchor and the first entry.
      return;
    eventText_ = textUpTo(event_.end_mark);
    if (eventText_.ends_with('\n'))
      lastOnLine_ = 0;
  }

  // Numbers its layout before those of its contents, and leaves the event at its end.
  uint32_t startNode() {
    passGap();
    const uint32_t number = spare_ ? std::exchange(spare_, 0) : layouts_.add();
    layout(number).around.commentsAbove = std::exchange(comments_, {});
    layout(number).line = event_.start_mark.line + 1;
    layout(number).column = event_.start_mark.column + 1;
    return number;
  }

  uint32_t readNode(size_t depth) {
    checkStack();
    if (depth == kDeepest)
      throw Malformed{raise("yaml: exceeded max depth of ", kDeepest)};
    const bool isBlockCollection = startsBlockCollection();
    const uint32_t number = startNode();
    if (event_.type == YAML_ALIAS_EVENT) {
      const std::string_view name = textOf(event_.data.alias.anchor);
      const Value *target = anchors_.find(Value(name));
      if (!target)
        throw Malformed{raise("yaml: unknown anchor '", name, "' referenced")};
      layout(number).value = *target;
      layout(number).around.alias = name;
    } else {
      // The three kinds of event start with the same two fields.
      layout(number).around.anchor = textOf(event_.data.scalar.anchor);
      std::string_view tag = textOf(event_.data.scalar.tag);
      layout(number).tag = takePrefix(tag, "tag:yaml.org,2002:") ? concat("!!", tag) : String(tag);
      if (event_.type == YAML_SCALAR_EVENT)
        readScalar(layout(number));
      else
        readCollection(number, depth, isBlockCollection);
    }
    if (!layout(number).around.anchor.empty())
      anchors_.set(layout(number).around.anchor, layout(number).value);
    if (!isBlockCollection && layout(number).style != Layout::Style::Literal &&
        layout(number).style != Layout::Style::Folded)
      lastOnLine_ = number;
    return number;
  }

  void readScalar(Layout &node) {
    constexpr Layout::Style kStyles[] = {Layout::Style::Plain,        Layout::Style::Plain,
                                         Layout::Style::SingleQuoted, Layout::Style::DoubleQuoted,
                                         Layout::Style::Literal,      Layout::Style::Folded};
    const std::string_view text(reinterpret_cast<const char *>(event_.data.scalar.value), event_.data.scalar.length);
    chargeWork(text.size());
    node.style = kStyles[event_.data.scalar.style];
    const bool isPlain = node.style == Layout::Style::Plain;
    node.value = isPlain && node.tag != "!!str" ? resolveScalar(text) : Value::fromBytes(text);
    if (isPlain)
      node.spelling = text;
    const std::string_view header = eventText_.substr(0, eventText_.find('\n'));
    if (event_.data.scalar.style >= YAML_LITERAL_SCALAR_STYLE && contains(header, " #"))
      node.around.commentAfter = trim(header.substr(header.find(" #")));
  }

  void readCollection(uint32_t number, size_t depth, bool isBlock) {
    const bool isMapping = event_.type == YAML_MAPPING_START_EVENT;
    Value contents = isMapping ? Value::object() : Value::array();
    layout(number).style = isBlock ? Layout::Style::Plain : Layout::Style::Flow;
    const size_t dashColumn =
        event_.end_mark.column -
        text_.substr(0, characterOffset(text_, event_.end_mark.index - std::min(position_, event_.end_mark.index)))
            .ends_with('-');
    while (advance() != (isMapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
      const size_t column = isMapping ? event_.start_mark.column : dashColumn;
      uint32_t child = readNode(depth + 1);
      if (isMapping) {
        child = readMember(number, contents, child, depth);
      } else {
        contents.push(layout(child).value);
        layout(child).around.isItem = true;
        layout(number).children.push_back(child);
      }
      if (isBlock && !ended_.empty() && ended_.back().column == column) // Its items stand right under it.
        ended_.pop_back();
      if (isBlock)
        ended_.push_back({column, child});
    }
    if (!isBlock)
      passGap();
    contents.setOrigin(number);
    layout(number).value = std::move(contents);
  }

  // Gives the layout of its value.
  uint32_t readMember(uint32_t mapping, Value &contents, uint32_t keyNumber, size_t depth) {
    const Layout key = std::exchange(layout(keyNumber), {});
    spare_ = key.value.isContainer() ? 0 : keyNumber;
    advance();
    const uint32_t child = readNode(depth + 1);
    Layout &node = layout(child);
    if (!node.children.empty()) // Comments under the key belong to the first entry.
      layout(node.children[0]).around.commentsAbove.insert(0, std::exchange(node.around.commentsAbove, {}));
    node.around.commentsAbove.insert(0, key.around.commentsAbove);
    const auto add = [&](Value name, uint32_t number) {
      const size_t position = (&(contents.place(std::move(name)) = layout(number).value) - contents.slots()) / 2;
      layout(mapping).children.resize(contents.size());
      layout(mapping).children[position] = number;
    };
    if (key.spelling != "<<" || !node.value.isContainer()) {
      const Value name = key.spelling.empty() ? toText(key.value) : Value(key.spelling);
      node.around.keySpelling = key.style == Layout::Style::SingleQuoted && !contains(name.text(), '\'')
                                    ? concat('\'', name.text(), '\'')
                                : key.spelling.empty() ? toJson(key.value.isContainer() ? key.value : name)
                                                       : key.spelling;
      add(name, child);
      return child;
    }
    for (const uint32_t source : node.value.isArray() ? node.children : Vector<uint32_t>{child}) {
      layout(mapping).merged.push_back(source);
      const Value merged = layout(source).value;
      for (size_t position = 0; merged.isObject() && position < merged.size(); ++position) {
        if (chargeWork(8); contents.find(merged.members()[position].key))
          continue;
        const uint32_t copy = layouts_.add(layout(layouts_.entry(merged.origin(), merged, position)));
        layout(copy).around = {.keySpelling = layout(copy).around.keySpelling, .isMerged = true};
        add(merged.members()[position].key, copy);
      }
    }
    return child;
  }

  std::string_view text_; // What is after position_.
  std::string_view unfed_ = text_;
  std::optional<Limit> spent_;
  std::string_view eventText_;
  size_t position_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  Layouts &layouts_;
  Value anchors_;
  String comments_;     // Whole lines that no node has yet.
  Vector<Entry> ended_; // Since the last event with text, the innermost first.
  uint32_t lastOnLine_ = 0;
  uint32_t spare_ = 0; // The layout of a key, which its value takes over with any comment after the colon.
};

} // namespace

Value readYaml(std::string_view text, Layouts &layouts) {
  try {
    return YamlReader(text, layouts).read();
  } catch (const Malformed &malformed) {
    return malformed.error;
  }
}

} // namespace vshvm::jq
