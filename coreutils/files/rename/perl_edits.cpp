#include "coreutils/files/rename/perl_edits.h"

namespace vshvm {

class PerlEditParser {
public:
  using Edit = PerlEdits::Edit;
  using Part = PerlEdits::Part;

  PerlEditParser(Process &proc, std::string_view code) : proc_(proc), rest_(code) {}

  Vector<Edit> parse() {
    Vector<Edit> edits;
    while (true) {
      proc_.work(100);
      if (take(";"))
        continue;
      if (rest_.empty())
        return edits;
      edits.push_back(parseStatement());
      if (!take(";") && !rest_.empty())
        refuse(rest_);
    }
  }

private:
  [[noreturn]] static void fail(std::string_view reason) { throw PerlProblem{String(reason)}; }
  [[noreturn]] static void refuse(std::string_view code) {
    throw PerlProblem{
        concat("unsupported Perl near \"", code, "\": only s///, y///, $_ = lc and $_ = uc are available"), true};
  }

  void skipSpaces() {
    while (!rest_.empty() && isSpace(rest_[0]))
      rest_.remove_prefix(1);
  }

  bool take(std::string_view token) {
    skipSpaces();
    const bool isNext = isAlpha(token[0]) ? rest_.substr(0, nameLength(rest_)) == token : rest_.starts_with(token);
    if (isNext)
      rest_.remove_prefix(token.size());
    return isNext;
  }

  Edit parseStatement() {
    const std::string_view start = rest_;
    if (take("$_") && !take("=~")) {
      const bool assigns = take("=");
      if (assigns && take("lc"))
        return parseCaseChange(false);
      if (assigns && take("uc"))
        return parseCaseChange(true);
      refuse(start);
    }
    if (take("s"))
      return parseSubstitution();
    if (take("y") || take("tr"))
      return parseTranslation();
    refuse(start);
  }

  Edit parseCaseChange(bool raises) {
    const bool hasParentheses = take("(");
    take("$_");
    if (hasParentheses && !take(")"))
      refuse(rest_);
    Edit edit;
    for (int byte = 0; byte < 256; ++byte)
      edit.table.push_back(
          static_cast<uint8_t>(raises ? toUpper(static_cast<char>(byte)) : toLower(static_cast<char>(byte))));
    return edit;
  }

  struct Quoted {
    String text;
    char delimiter = 0;
  };

  static bool isBracket(char c) { return contains("([{<", c); }

  // Up to the delimiter that closes `opening`, which has been taken.
  Quoted takeQuoted(char opening, std::string_view what) {
    const char closing = isBracket(opening) ? ")]}>"[std::string_view("([{<").find(opening)] : opening;
    Quoted quoted{{}, opening};
    size_t depth = 0;
    for (size_t index = 0; index < rest_.size(); ++index) {
      const char c = rest_[index];
      if (c == closing && depth == 0) {
        rest_.remove_prefix(index + 1);
        return quoted;
      }
      if (c == '\\' && index + 1 < rest_.size()) {
        // An escaped delimiter loses its backslash, and so may be an operator.
        if (rest_[++index] != closing || isBracket(opening))
          quoted.text += c;
      } else if (c == closing) {
        --depth;
      } else if (c == opening) {
        ++depth;
      }
      quoted.text += rest_[index];
    }
    fail(concat(what, " not terminated"));
  }

  char takeDelimiter() {
    skipSpaces();
    const char delimiter = rest_.empty() ? '/' : rest_[0];
    rest_.remove_prefix(!rest_.empty());
    return delimiter;
  }

  std::pair<Quoted, Quoted> takeBothParts(std::string_view operation) {
    Quoted first = takeQuoted(takeDelimiter(), concat(operation, " pattern"));
    const char opening = isBracket(first.delimiter) ? takeDelimiter() : first.delimiter;
    return {std::move(first), takeQuoted(opening, concat(operation, " replacement"))};
  }

  std::string_view takeFlags() {
    const std::string_view flags = rest_.substr(0, nameLength(rest_));
    rest_.remove_prefix(flags.size());
    return flags;
  }

  static bool startsVariable(std::string_view text) {
    return text.size() > 1 && contains("$@", text[0]) && (isNameChar(text[1]) || text[1] == '{');
  }

  Edit parseSubstitution() {
    const std::string_view start = rest_;
    const auto [pattern, replacement] = takeBothParts("Substitution");
    Edit edit;
    RegexFlags flags = 0;
    for (const char letter : takeFlags()) {
      switch (letter) {
      case 'g': edit.isGlobal = true; break;
      case 'i': flags |= kRegexIgnoreCase; break;
      case 'm': flags |= kRegexMultiline; break;
      case 's': flags |= kRegexDotAll; break;
      case 'x': flags |= kRegexFreeSpacing; break;
      case 'a':
      case 'o': break;
      default:
        if (contains("cdelnpru", letter))
          refuse(concat('s', textBetween(start.data(), rest_.data())));
        fail(concat("Unknown regexp modifier \"/", letter, '"'));
      }
    }
    for (size_t index = 0; index < pattern.text.size() && pattern.delimiter != '\''; ++index) {
      if (startsVariable(std::string_view(pattern.text).substr(index)))
        refuse(std::string_view(pattern.text).substr(index));
      index += pattern.text[index] == '\\';
    }
    String error;
    edit.regex = Regex::cached(proc_.cache(), pattern.text, RegexDialect::Perl, flags, error);
    if (!edit.regex)
      fail(concat(error, " in regex m/", pattern.text, '/'));
    for (std::string_view text = replacement.text; !text.empty(); proc_.work())
      edit.replacement.push_back(replacement.delimiter == '\'' ? takeLiteralPart(text) : takePart(text, *edit.regex));
    return edit;
  }

  static Part takeLiteralPart(std::string_view &text) {
    text.remove_prefix(text.starts_with("\\\\"));
    Part part{Part::Kind::Text, String(1, text[0])};
    text.remove_prefix(1);
    return part;
  }

  static Part takePart(std::string_view &text, const Regex &regex) {
    if (text.size() > 1 && text[0] == '\\' && (contains("ULEul", text[1]) || (isDigit(text[1]) && text[1] != '0'))) {
      const char letter = text[1];
      text.remove_prefix(2);
      return isDigit(letter) ? Part{Part::Kind::Group, {}, static_cast<size_t>(letter - '0')}
                             : Part{Part::Kind::Case, String(1, letter)};
    }
    if (text[0] == '$')
      return takeVariable(text, regex);
    if (startsVariable(text))
      refuse(text);
    return {Part::Kind::Text, String(1, takeByte(text))};
  }

  static Part takeVariable(std::string_view &text, const Regex &regex) {
    const std::string_view start = text;
    const bool isNamed = text.starts_with("$+{"), isBraced = isNamed || text.starts_with("${");
    text.remove_prefix(1 + isNamed + isBraced);
    const size_t length = isBraced ? text.find('}') : std::max<size_t>(text.find_first_not_of("0123456789"), 1);
    const std::string_view name = text.substr(0, length);
    text.remove_prefix(std::min(name.size() + isBraced, text.size()));
    for (size_t group = 1; isNamed && group <= regex.groupCount(); ++group) {
      chargeWork(2);
      if (regex.groupName(group) == name)
        return {Part::Kind::Group, {}, group};
    }
    if (name == "&")
      return {Part::Kind::Group};
    if (name == "`" || name == "'")
      return {name == "`" ? Part::Kind::Before : Part::Kind::After};
    const int64_t group = parseInteger(name).value_or(0);
    if (group <= 0 || isNamed || (!isBraced && (text.starts_with('[') || text.starts_with('{'))))
      refuse(start);
    return {Part::Kind::Group, {}, static_cast<size_t>(std::min<int64_t>(group, INT32_MAX))};
  }

  // One byte of a string, which may be written as an escape.
  static char takeByte(std::string_view &text) {
    const std::string_view start = text;
    const bool isEscape = text.size() > 1 && text[0] == '\\';
    const char c = text[isEscape];
    text.remove_prefix(1 + isEscape);
    if (!isEscape)
      return c;
    constexpr std::string_view kLetters = "abefnrt", kBytes = "\a\b\x1B\f\n\r\t";
    if (contains(kLetters, c))
      return kBytes[kLetters.find(c)];
    if (contains("cFNoQ", c) || start.starts_with("\\x{"))
      refuse(start);
    if (c != 'x' && !isOctalDigit(c))
      return c;
    const int base = c == 'x' ? 16 : 8;
    int value = c == 'x' ? 0 : c - '0';
    for (int digits = 0; digits < 2 && !text.empty() && hexValue(text[0]) >= 0 && hexValue(text[0]) < base; ++digits) {
      value = value * base + hexValue(text[0]);
      text.remove_prefix(1);
    }
    return static_cast<char>(value);
  }

  Vector<int> expandRanges(std::string_view text) {
    Vector<int> bytes;
    while (!text.empty()) {
      proc_.work(16);
      const int first = static_cast<uint8_t>(takeByte(text));
      int last = first;
      if (text.size() > 1 && text[0] == '-') {
        text.remove_prefix(1);
        last = static_cast<uint8_t>(takeByte(text));
      }
      if (last < first)
        fail(concat("Invalid range \"", static_cast<char>(first), '-', static_cast<char>(last),
                    "\" in transliteration operator"));
      for (int byte = first; byte <= last; ++byte)
        bytes.push_back(byte);
    }
    return bytes;
  }

  Edit parseTranslation() {
    const auto [fromText, toText] = takeBothParts("Transliteration");
    const std::string_view flags = takeFlags();
    if (flags.find_first_not_of("cds") != kNotFound)
      refuse(flags);
    Vector<int> from = expandRanges(fromText.text), to = expandRanges(toText.text);
    if (contains(flags, 'c')) {
      bool isListed[256] = {};
      for (const int byte : from)
        isListed[byte] = true;
      Vector<int> others;
      for (int byte = 0; byte < 256; ++byte)
        if (!isListed[byte])
          others.push_back(byte);
      from = std::move(others);
    }
    if (contains(flags, 'd'))
      to.resize(from.size(), PerlEdits::kDeleted);
    else if (to.empty())
      to = from;
    Edit edit;
    edit.squeezes = contains(flags, 's');
    edit.table.resize(256, PerlEdits::kKept);
    for (size_t index = 0; index < from.size(); ++index)
      if (edit.table[from[index]] == PerlEdits::kKept)
        edit.table[from[index]] = to[std::min(index, to.size() - 1)];
    return edit;
  }

  Process &proc_;
  std::string_view rest_;
};

PerlEdits::PerlEdits(Process &proc, std::string_view code) : proc_(proc), edits_(PerlEditParser(proc, code).parse()) {}

String PerlEdits::apply(String name) const {
  for (const Edit &edit : edits_) {
    proc_.work(20 + name.size());
    name = edit.regex ? substitute(edit, name) : translate(edit, name);
  }
  return name;
}

String PerlEdits::substitute(const Edit &edit, std::string_view name) const {
  Vector<Span> groups(edit.regex->groupCount() + 1);
  String out;
  size_t copied = 0;
  SearchSeries series;
  // Unlike sed, Perl takes an empty match straight after one that is not empty.
  for (size_t from = 0; from <= name.size() && edit.regex->search(name, from, groups, &series);) {
    out += name.substr(copied, groups[0].start - copied);
    const size_t sizeBefore = out.size();
    appendReplacement(out, edit, name, groups);
    proc_.work(20 + edit.replacement.size() + out.size() - sizeBefore);
    copied = groups[0].end;
    from = copied + (groups[0].size() == 0);
    if (!edit.isGlobal)
      break;
  }
  out += name.substr(copied);
  return out;
}

void PerlEdits::appendReplacement(String &out, const Edit &edit, std::string_view name, std::span<const Span> groups) {
  char lasting = 'E', next = 0;
  for (const Part &part : edit.replacement) {
    std::string_view text;
    switch (part.kind) {
    case Part::Kind::Text: text = part.text; break;
    case Part::Kind::Group: text = part.group < groups.size() ? groups[part.group].in(name) : ""; break;
    case Part::Kind::Before: text = name.substr(0, groups[0].start); break;
    case Part::Kind::After: text = name.substr(groups[0].end); break;
    case Part::Kind::Case:
      if (isUpper(part.text[0]))
        lasting = part.text[0];
      else
        next = toUpper(part.text[0]);
    }
    for (const char c : text) {
      const char rule = next ? next : lasting;
      next = 0;
      if (rule == 'E')
        out += c;
      else
        out += rule == 'U' ? toUpper(c) : toLower(c);
    }
  }
}

String PerlEdits::translate(const Edit &edit, std::string_view name) {
  String out;
  int previous = kKept;
  for (const char c : name) {
    const int byte = edit.table[static_cast<uint8_t>(c)];
    if (byte == kDeleted)
      continue;
    if (byte == kKept)
      out += c;
    else if (!edit.squeezes || byte != previous)
      out += static_cast<char>(byte);
    previous = byte;
  }
  return out;
}

} // namespace vshvm
