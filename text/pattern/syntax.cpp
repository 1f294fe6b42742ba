#include "text/pattern/syntax.h"

namespace vshvm {
namespace {

using Type = PatternToken::Type;

class PatternParser {
public:
  PatternParser(std::string_view text, PatternSyntax &syntax) : text_(text), syntax_(syntax) {}

  void parse() {
    syntax_.tokens.reserve(text_.size());
    while (offset_ < text_.size()) {
      chargeWork(1);
      const char c = text_[offset_];
      if ((syntax_.flags & kPatternExtglob) && contains("?*+@!", c) && lookingAt("(", 1)) {
        openGroups_.push_back({syntax_.tokens.size(), offset_});
        push(Type::Open, c, 2);
      } else if (!openGroups_.empty() && (c == '(' || c == '|' || c == ')')) {
        parseGroupPunctuation(c);
      } else if (c == '*') {
        if (!syntax_.tokens.empty() && syntax_.tokens.back().type == Type::Star)
          ++offset_;
        else
          push(Type::Star, 0, 1);
      } else if (c == '?') {
        push(Type::Any, 0, 1);
      } else if (c != '[' || !parseBracket()) {
        if (c == '[' && !openGroups_.empty()) // It hides the group's end.
          break;
        pushLiteral(takeEscaped());
      }
    }
    if (!openGroups_.empty())
      takeUnclosedGroupLiterally();
  }

private:
  struct OpenGroup {
    size_t token, offset;
    size_t plainParentheses = 0;
  };

  bool lookingAt(std::string_view wanted, size_t ahead = 0) const {
    return offset_ + ahead <= text_.size() && text_.substr(offset_ + ahead).starts_with(wanted);
  }
  void push(Type type, char32_t value, size_t length) {
    syntax_.tokens.push_back({type, value});
    offset_ += length;
  }
  void pushLiteral(char32_t code) {
    push(Type::Literal, syntax_.flags & kPatternIgnoreCase ? lowerCase(code) : code, 0);
  }
  char32_t take() {
    const Character character = syntax_.after(text_, offset_);
    offset_ += character.length;
    return character.code;
  }
  char32_t takeEscaped() {
    if (text_[offset_] == '\\' && offset_ + 1 < text_.size() && !(syntax_.flags & kPatternNoEscapes))
      ++offset_;
    return take();
  }

  void parseGroupPunctuation(char c) {
    size_t &plain = openGroups_.back().plainParentheses;
    if (c == '(' || plain > 0) {
      if (c == '(')
        ++plain;
      else if (c == ')')
        --plain;
      pushLiteral(take());
    } else if (c == '|') {
      push(Type::Bar, 0, 1);
    } else {
      openGroups_.pop_back();
      syntax_.hasGroups = true;
      push(Type::Close, 0, 1);
    }
  }

  void takeUnclosedGroupLiterally() {
    syntax_.tokens.resize(openGroups_.front().token);
    for (offset_ = openGroups_.front().offset; offset_ < text_.size();)
      pushLiteral(take());
  }

  // What is between "[x" and "x]", if the text is at such a pair.
  std::optional<std::string_view> takeDelimited(char delimiter) {
    constexpr size_t kLongestName = 32;
    if (offset_ + 1 >= text_.size() || text_[offset_] != '[' || text_[offset_ + 1] != delimiter)
      return std::nullopt;
    const char closing[] = {delimiter, ']'};
    const std::string_view rest = text_.substr(offset_ + 2, kLongestName);
    const size_t length = rest.find({closing, 2});
    if (length == kNotFound)
      return std::nullopt;
    offset_ += length + 4;
    return rest.substr(0, length);
  }

  std::optional<char32_t> takeEndPoint() {
    std::optional<std::string_view> name = takeDelimited('.');
    if (!name)
      name = takeDelimited('=');
    if (!name)
      return takeEscaped();
    if (!name->empty() && syntax_.after(*name, 0).length == name->size())
      return syntax_.after(*name, 0).code;
    struct Symbol {
      std::string_view name;
      char32_t code;
    };
    static constexpr Symbol kSymbols[] = {{"space", ' '},      {"tab", '\t'},   {"newline", '\n'},
                                          {"hyphen", '-'},     {"period", '.'}, {"slash", '/'},
                                          {"underscore", '_'}, {"comma", ','},  {"colon", ':'}};
    for (const Symbol &symbol : kSymbols)
      if (symbol.name == *name)
        return symbol.code;
    return std::nullopt;
  }

  // False, with nothing taken, if the bracket is never closed.
  bool parseBracket() {
    const size_t start = offset_++;
    const bool negated = lookingAt("!") || lookingAt("^");
    offset_ += negated;
    CharSet set, classes;
    for (const size_t first = offset_; offset_ < text_.size() && (offset_ == first || text_[offset_] != ']');) {
      chargeWork(1);
      if (const auto name = takeDelimited(':')) {
        if (const auto charClass = findCharClass(*name))
          classes.addClass(*charClass);
        continue;
      }
      const std::optional<char32_t> low = takeEndPoint();
      std::optional<char32_t> high = low;
      if (lookingAt("-") && offset_ + 1 < text_.size() && !lookingAt("]", 1)) {
        ++offset_;
        high = takeEndPoint();
      }
      if (low && high && *low <= *high)
        set.addRange(*low, *high);
    }
    if (offset_ >= text_.size()) {
      offset_ = start;
      return false;
    }
    if (syntax_.flags & kPatternIgnoreCase) // Classes keep their case.
      set.foldCase(syntax_.utf8());
    classes.add(set);
    if (negated)
      classes.negate(true);
    syntax_.sets.push_back(std::move(classes));
    push(Type::Set, syntax_.sets.size() - 1, 1);
    return true;
  }

  std::string_view text_;
  PatternSyntax &syntax_;
  size_t offset_ = 0;
  Vector<OpenGroup> openGroups_;
};

} // namespace

PatternSyntax::PatternSyntax(std::string_view text, PatternFlags flags) : flags(flags) {
  PatternParser(text, *this).parse();
}

} // namespace vshvm
