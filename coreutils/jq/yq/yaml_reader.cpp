#include "coreutils/jq/yq/formats.h"

#include "base/switches.h"
#include "coreutils/jq/json_printer.h"
#include "coreutils/jq/yq/scalars.h"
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
        keepDirectives();
        comments_ += "---\n";
      }
      advance();
      const uint32_t root = readNode(0);
      if (!layout(root).notes().commentsAbove.empty())
        notes(root).heading.swap(notes(root).commentsAbove);
      documents.push(layout(root).value);
      advance();
      passGap(true);
      if (!comments_.empty())
        notes(root).commentsBelow += std::exchange(comments_, {});
    }
    return documents;
  }

private:
  struct Entry {
    size_t column;
    uint32_t number;
  };

  Layout &layout(uint32_t number) { return layouts_[number]; }
  Notes &notes(uint32_t number) { return layouts_[number].editNotes(); }

  // One event can take the library a long time, so it gets a little text at once. Nothing may throw through it.
  static int feed(void *self, unsigned char *buffer, size_t capacity, size_t *size) noexcept {
    YamlReader &reader = *static_cast<YamlReader *>(self);
    *size = reader.unfed_.copy(reinterpret_cast<char *>(buffer), std::min(capacity, bufferSize(kLargestFeed)));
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
    append(isBelow ? notes(owner->number).commentsBelow : comments_, comment, '\n');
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
        notes(lastOnLine_).commentAfter = comment;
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

  // With the comments among them. %TAG is not needed, as tags are written in full.
  void keepDirectives() {
    for (const std::string_view line : split(eventText_, '\n'))
      if (line.starts_with("%YAML") || trim(line).starts_with('#'))
        append(comments_, trim(line), '\n');
  }

  // Numbers its layout before those of its contents, and leaves the event at its end.
  uint32_t startNode() {
    passGap();
    const uint32_t number = spare_ ? std::exchange(spare_, 0) : layouts_.add();
    if (!comments_.empty())
      notes(number).commentsAbove = std::exchange(comments_, {});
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
      readAlias(number);
    } else {
      readAnchorAndTag(number);
      if (event_.type == YAML_SCALAR_EVENT)
        readScalar(number);
      else
        readCollection(number, depth, isBlockCollection);
    }
    if (const String &anchor = layout(number).notes().anchor; !anchor.empty())
      anchors_.set(anchor, Value(number));
    if (!isBlockCollection && layout(number).style != Style::Literal && layout(number).style != Style::Folded)
      lastOnLine_ = number;
    return number;
  }

  void readAlias(uint32_t number) {
    const std::string_view name = textOf(event_.data.alias.anchor);
    const Value *found = anchors_.find(Value(name));
    if (!found)
      throw Malformed{raise("yaml: unknown anchor '", name, "' referenced")};
    const auto target = static_cast<uint32_t>(found->number());
    notes(number).alias = name;
    notes(number).anchorId = target;
    layouts_.makeAlias(number, layout(target).value, target);
  }

  // The three kinds of event start with the same two fields.
  void readAnchorAndTag(uint32_t number) {
    if (event_.data.scalar.anchor) {
      notes(number).anchor = textOf(event_.data.scalar.anchor);
      notes(number).anchorId = number;
    }
    if (std::string_view tag = textOf(event_.data.scalar.tag); !tag.empty())
      notes(number).tag = takePrefix(tag, "tag:yaml.org,2002:") ? concat("!!", tag) : String(tag);
  }

  void readScalar(uint32_t number) {
    constexpr Style kStyles[] = {Style::Plain,        Style::Plain,   Style::SingleQuoted,
                                 Style::DoubleQuoted, Style::Literal, Style::Folded};
    const std::string_view text(reinterpret_cast<const char *>(event_.data.scalar.value), event_.data.scalar.length);
    chargeWork(text.size());
    Layout &node = layout(number);
    node.style = kStyles[event_.data.scalar.style];
    const std::string_view tag = node.notes().tag;
    const bool isTyped = tag == "!!int" || tag == "!!float" || tag == "!!bool" || tag == "!!null";
    const bool resolves = isTyped || (node.style == Style::Plain && tag != "!!str");
    layouts_.attach(resolves ? resolveScalar(text) : Value::fromBytes(text), number);
    node.wasPlain = node.style == Style::Plain && node.value.isString();
    const std::string_view header = eventText_.substr(0, eventText_.find('\n'));
    if (event_.data.scalar.style >= YAML_LITERAL_SCALAR_STYLE && contains(header, " #"))
      notes(number).commentAfter = trim(header.substr(header.find(" #")));
  }

  void readCollection(uint32_t number, size_t depth, bool isBlock) {
    const bool isMapping = event_.type == YAML_MAPPING_START_EVENT;
    Value contents = isMapping ? Value::object() : Value::array();
    layout(number).style = isBlock ? Style::Plain : Style::Flow;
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
        layout(child).itemPosition = contents.size();
        contents.push(layout(child).value);
        layout(number).children.push_back(child);
      }
      if (isBlock && !ended_.empty() && ended_.back().column == column) // Its items stand right under it.
        ended_.pop_back();
      if (isBlock)
        ended_.push_back({column, child});
    }
    if (!isBlock)
      passGap();
    if (layout(number).notes().merged.empty())
      layouts_.attach(std::move(contents), number);
    else
      layouts_.addMerged(contents, number);
  }

  // Gives the layout of its value.
  uint32_t readMember(uint32_t mapping, Value &contents, uint32_t keyNumber, size_t depth) {
    const Layout key = layout(keyNumber);
    if (!key.value.isContainer() && key.notes().anchor.empty()) {
      layout(keyNumber) = {};
      spare_ = keyNumber;
    }
    advance();
    const uint32_t child = readNode(depth + 1);
    Layout &node = layout(child);
    if (!node.children.empty() && !node.notes().commentsAbove.empty()) // Those under the key belong to the first entry.
      notes(firstEntryOf(node)).commentsAbove.insert(0, std::exchange(notes(child).commentsAbove, {}));
    if (!key.notes().commentsAbove.empty())
      notes(child).commentsAbove.insert(0, key.notes().commentsAbove);
    Value name = toText(key.value);
    if (key.wasPlain && name.text() == "<<" && node.value.isContainer()) {
      const bool isList = node.value.isArray() && node.notes().alias.empty();
      Notes &merging = notes(mapping);
      for (const uint32_t source : isList ? node.children : Vector<uint32_t>{child})
        merging.merged.push_back(source);
      merging.mergeKey = child;
      merging.mergePosition = contents.size();
      return child;
    }
    const bool isBare = key.style == Style::Plain && !name.text().empty() && !contains(name.text(), '\n');
    if (key.value.isContainer()) {
      node.keyStyle = Style::Flow;
      notes(child).key = keyNumber;
    } else if (key.style == Style::SingleQuoted || key.style == Style::DoubleQuoted ||
               (isBare && key.notes().alias.empty() && key.notes().tag.empty())) {
      node.keyStyle = key.style;
    }
    name.setOrigin(0);
    if (contents.find(name)) {
      layouts_.repeatedKey = name;
      notes(mapping).repeatedKey = name;
    }
    contents.place(name) = node.value;
    layout(mapping).children.resize(contents.size());
    layout(mapping).children[contents.positionOf(name)] = child;
    return child;
  }

  static uint32_t firstEntryOf(const Layout &collection) {
    const Notes &notes = collection.notes();
    return notes.mergeKey && notes.mergePosition == 0 ? notes.mergeKey : collection.children[0];
  }

  std::string_view text_; // What is after position_.
  std::string_view unfed_ = text_;
  std::optional<Limit> spent_;
  std::string_view eventText_;
  size_t position_ = 0;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  Layouts &layouts_;
  Value anchors_;       // The number of the layout for each name.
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
