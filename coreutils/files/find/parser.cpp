#include "base/sizes.h"
#include "coreutils/common/emacs_regex.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/sizes.h"
#include "coreutils/files/find/format.h"
#include "coreutils/files/find/query.h"
#include "text/format/format.h"
#include "text/time/time.h"
#include "vm/kernel/command.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/kernel/local_time.h"

#include <algorithm>

namespace vshvm {
namespace {

using Kind = FindNode::Kind;
constexpr Nanoseconds kMinute = 60 * kSecond, kDay = 1440 * kMinute;

bool startsExpression(std::string_view word) {
  return (word.size() > 1 && word[0] == '-') || word == "(" || word == "!";
}
// An operator may be written with a dash, as in `-!`.
std::string_view asOperator(std::string_view word) {
  return word.size() == 2 && word[0] == '-' && contains("!(),", word[1]) ? word.substr(1) : word;
}
bool isOr(std::string_view word) { return word == "-o" || word == "-or"; }
bool isAnd(std::string_view word) { return word == "-a" || word == "-and"; }

Nanoseconds Stat::*timeNamed(char letter) {
  return letter == 'a'   ? &Stat::accessed
         : letter == 'c' ? &Stat::changed
         : letter == 'B' ? &Stat::born
                         : &Stat::modified;
}

class Parser {
public:
  Parser(Process &proc, Args words) : proc_(proc), words_(words) {}

  FindQuery parse() {
    query_.nodes.reserve(6);
    parseLeadingOptions();
    const size_t firstRoot = next_;
    while (!atEnd() && !startsExpression(peek()))
      ++next_;
    query_.roots = words_.subspan(firstRoot, next_ - firstRoot);
    query_.top = atEnd() ? add({Kind::True}) : parseList();
    if (!atEnd() && lastPrimary_ == "-files0-from" && query_.nodes.size() == 1)
      proc_.die(1, "invalid expression: expected expression before closing parentheses ')'.");
    if (!atEnd())
      proc_.die(1, "you have too many ')'");
    if (deletes_ && prunes_ && !query_.isDepthFirst)
      proc_.die(1,
                "The -delete action automatically turns on -depth, but -prune does nothing when -depth is in effect.  "
                "If you want to carry on anyway, just explicitly use the -depth option.");
    query_.isDepthFirst |= deletes_;
    if (!hasAction_)
      query_.top = add({Kind::And, {query_.top, add({.kind = Kind::Print, .text = "\n"})}});
    return std::move(query_);
  }

private:
  bool atEnd() const { return next_ == words_.size(); }
  std::string_view peek() const { return atEnd() ? "" : words_[next_]; }
  std::string_view argument() {
    if (atEnd())
      proc_.die(1, "missing argument to `", name_, '\'');
    return words_[next_++];
  }
  [[noreturn]] void rejectArgument() { proc_.die(1, "invalid argument `", words_[next_ - 1], "' to `", name_, '\''); }
  uint32_t add(FindNode &&node) {
    proc_.work(16);
    query_.nodes.push_back(std::move(node));
    return static_cast<uint32_t>(query_.nodes.size() - 1);
  }

  // The real flags trace the insides of GNU's program, so they are refused.
  void parseDebugFlags() {
    noteIfRealOption(proc_, "find", "-D");
    if (++next_ == words_.size())
      proc_.exit(usageError(proc_, "Missing argument after the -D option."));
    proc_.die(1, "-D ", peek(), ": debugging output is not supported");
  }

  void parseLeadingOptions() {
    for (; !atEnd(); ++next_) {
      if (peek() == "-H" || peek() == "-L" || peek() == "-P")
        query_.follow = peek() == "-H"   ? FollowLinks::Operands
                        : peek() == "-L" ? FollowLinks::Always
                                         : FollowLinks::Never;
      else if (peek() == "-D")
        parseDebugFlags();
      else if (!(peek().starts_with("-O") && isAllDigits(peek().substr(2))))
        break;
    }
    next_ += peek() == "--";
  }

  // Parts joined by one operator. `goesOn` takes the operator and says whether another part follows.
  template <class GoesOn> uint32_t parseSeries(Kind kind, uint32_t (Parser::*parsePart)(), GoesOn goesOn) {
    const uint32_t first = (this->*parsePart)();
    if (!goesOn())
      return first;
    Vector<uint32_t> parts{first};
    do
      parts.push_back((this->*parsePart)());
    while (goesOn());
    return add({kind, std::move(parts)});
  }
  bool takeIf(bool isThere) {
    next_ += isThere;
    return isThere;
  }

  // list: alternatives (',' alternatives)*
  uint32_t parseList() {
    return parseSeries(Kind::List, &Parser::parseAlternatives, [&] { return takeIf(asOperator(peek()) == ","); });
  }
  // alternatives: conditions ('-o' conditions)*
  uint32_t parseAlternatives() {
    return parseSeries(Kind::Or, &Parser::parseConditions, [&] { return takeIf(isOr(peek())); });
  }
  // conditions: term ('-a'? term)*
  uint32_t parseConditions() {
    return parseSeries(Kind::And, &Parser::parseTerm, [&] {
      return takeIf(isAnd(peek())) ||
             !(atEnd() || asOperator(peek()) == ")" || asOperator(peek()) == "," || isOr(peek()));
    });
  }

  // term: '!' term | '(' list ')' | primary
  uint32_t parseTerm() {
    checkStack();
    const std::string_view before = next_ > 0 ? words_[next_ - 1] : "";
    if (atEnd() && before == "(")
      proc_.die(1, "invalid expression; expected to find a ')' but didn't see one. Perhaps you need an extra predicate "
                   "after '('");
    if (atEnd())
      proc_.die(1, "expected an expression after '", before, '\'');
    name_ = asOperator(words_[next_++]);
    if (name_ == ")" && before == "(")
      proc_.die(1, "invalid expression; empty parentheses are not allowed.");
    if (name_ == ")")
      proc_.die(1, "expected an expression between '", before, "' and ')'");
    if (isOr(name_) || isAnd(name_) || name_ == ",")
      proc_.die(1, "invalid expression; you have used a binary operator '", name_, "' with nothing before it.");
    if (name_ == "!" || name_ == "-not")
      return add({Kind::Not, {parseTerm()}});
    if (name_ != "(")
      return add(parsePrimary());
    const uint32_t inner = parseList();
    if (!takeIf(asOperator(peek()) == ")"))
      proc_.die(1, "invalid expression; I was expecting to find a ')' somewhere but did not see one.");
    return inner;
  }

  FindNode parsePrimary() {
    if (!startsExpression(name_)) {
      proc_.warn("paths must precede expression: `", name_, '\'');
      if (proc_.files().stat(name_))
        proc_.warn("possible unquoted pattern after predicate `", lastPrimary_, "'?");
      proc_.exit(1);
    }
    lastPrimary_ = name_;
    FindNode node{Kind::True};
    if (!parseNameTest(node) && !parseFileTest(node) && !parseSetting() && !parseTimeTest(node) && !parseAction(node)) {
      noteUnknownOption(proc_, "find", name_);
      proc_.die(1, "unknown predicate `", name_, '\'');
    }
    return node;
  }

  bool parseSetting() {
    if (name_ == "-maxdepth" || name_ == "-mindepth") {
      const std::string_view text = argument();
      if (text.empty() || !isAllDigits(text))
        proc_.die(1, "Expected a positive decimal integer argument to ", name_, ", but got ", quoted(proc_, text));
      (name_ == "-maxdepth" ? query_.deepest : query_.shallowest) = toSize(parseSize(text).value);
    } else if (name_ == "-depth" || name_ == "-d") {
      query_.isDepthFirst = true;
    } else if (name_ == "-follow") {
      query_.follow = FollowLinks::Always;
    } else if (name_ == "-daystart") {
      countsFromMidnight_ = true;
    } else if (name_ == "-regextype") {
      parseRegexType(argument());
    } else if (name_ == "-files0-from") {
      query_.rootFile = argument();
    } else if (name_ == "-xdev" || name_ == "-mount") {
      query_.staysOnMount = true;
    } else {
      constexpr std::string_view kInert[] = {
          "-true", "-noleaf", "-warn", "-nowarn", "-ignore_readdir_race", "-noignore_readdir_race"};
      return std::find(std::begin(kInert), std::end(kInert), name_) != std::end(kInert);
    }
    return true;
  }

  void parseRegexType(std::string_view name) {
    constexpr std::string_view kNames[] = {"findutils-default",
                                           "ed",
                                           "emacs",
                                           "gnu-awk",
                                           "grep",
                                           "posix-awk",
                                           "awk",
                                           "posix-basic",
                                           "posix-egrep",
                                           "egrep",
                                           "posix-extended",
                                           "posix-minimal-basic",
                                           "sed"};
    if (std::find(std::begin(kNames), std::end(kNames), name) == std::end(kNames)) {
      String list;
      for (const std::string_view valid : kNames)
        append(list, list.empty() ? "" : ", ", quoted(proc_, valid));
      proc_.die(1, "Unknown regular expression type ", quoted(proc_, name), "; valid types are ", list, '.');
    }
    usesEmacsRegex_ = name == "emacs" || name == "findutils-default";
    dialect_ = name.ends_with("awk") || name.ends_with("egrep") || name.ends_with("extended") ? RegexDialect::Extended
                                                                                              : RegexDialect::Basic;
  }

  bool parseNameTest(FindNode &node) {
    const bool ignoresCase = name_[1] == 'i';
    const std::string_view what = name_.substr(1 + ignoresCase);
    if (what == "regex") {
      const std::string_view text = argument();
      String error;
      node.kind = Kind::Regex;
      node.regex = Regex::cached(proc_.cache(), usesEmacsRegex_ ? emacsToBasicRegex(text) : String(text), dialect_,
                                 (proc_.usesUtf8() ? kRegexUtf8 : 0) | (ignoresCase ? kRegexIgnoreCase : 0), error);
      if (!node.regex)
        proc_.die(1, "failed to compile regular expression '", text, "': ", error);
      return true;
    }
    if (what != "name" && what != "path" && what != "wholename" && what != "lname")
      return false;
    const std::string_view text = argument();
    node.kind = what == "name" ? Kind::Name : what == "lname" ? Kind::LinkName : Kind::Path;
    if (node.kind == Kind::Path && text.ends_with('/') &&
        std::find(query_.roots.begin(), query_.roots.end(), text) == query_.roots.end())
      proc_.warn("warning: ", name_, ' ', text, " will not match anything because it ends with /.");
    node.pattern = Pattern::cached(proc_.cache(), text,
                                   (proc_.usesUtf8() ? kPatternUtf8 : 0) | (ignoresCase ? kPatternIgnoreCase : 0));
    return true;
  }

  static std::string_view takeRelation(FindNode &node, std::string_view text) {
    const bool hasSign = text.starts_with('+') || text.starts_with('-');
    node.relation = hasSign ? text[0] : '=';
    return text.substr(hasSign);
  }

  static bool parseNumber(FindNode &node, std::string_view text) {
    const ParsedSize number = parseSize(takeRelation(node, text));
    node.number = static_cast<int64_t>(std::min<uint64_t>(number.value, INT64_MAX));
    return number.isValid();
  }

  bool parseFileTest(FindNode &node) {
    using Quantity = FindNode::Quantity;
    if (name_ == "-type" || name_ == "-xtype") {
      node = {.kind = name_ == "-type" ? Kind::Type : Kind::TargetType, .bits = parseTypes(argument())};
    } else if (name_ == "-empty") {
      node.kind = Kind::Empty;
    } else if (name_ == "-false") {
      node.kind = Kind::False;
    } else if (name_ == "-nouser" || name_ == "-nogroup") {
      node.kind = name_ == "-nouser" ? Kind::NoUser : Kind::NoGroup;
    } else if (name_ == "-fstype") {
      node.kind = argument() == kFileSystemType ? Kind::True : Kind::False;
    } else if (name_ == "-readable" || name_ == "-writable" || name_ == "-executable") {
      node = {.kind = Kind::Access, .bits = name_[1] == 'r' ? kMayRead : name_[1] == 'w' ? kMayWrite : kMayExecute};
    } else if (name_ == "-perm") {
      parsePermissions(node, argument());
    } else if (name_ == "-size") {
      parseFileSize(node, argument());
    } else if (name_ == "-samefile") {
      node = {.kind = Kind::Number, .number = static_cast<int64_t>(statArgument().id)};
    } else if (name_ == "-user" || name_ == "-group") {
      Accounts accounts(proc_);
      const std::optional<AccountId> id = name_ == "-user" ? accounts.userId(argument()) : accounts.groupId(argument());
      if (!id)
        proc_.die(1, quoted(proc_, words_[next_ - 1]), " is not the name of ",
                  name_ == "-user" ? "a known user" : "an existing group");
      node = {.kind = Kind::Number, .number = *id, .quantity = name_ == "-user" ? Quantity::User : Quantity::Group};
    } else if (name_ == "-inum" || name_ == "-links" || name_ == "-uid" || name_ == "-gid" || name_ == "-used") {
      node.kind = Kind::Number;
      node.quantity = name_ == "-inum"    ? Quantity::Inode
                      : name_ == "-links" ? Quantity::Links
                      : name_ == "-used"  ? Quantity::DaysUnused
                      : name_ == "-uid"   ? Quantity::User
                                          : Quantity::Group;
      if (!parseNumber(node, argument()))
        rejectArgument();
    } else {
      return false;
    }
    return true;
  }

  unsigned parseTypes(std::string_view list) {
    if (list.empty())
      proc_.die(1, "Arguments to ", name_, " should contain at least one letter");
    unsigned types = 0;
    for (size_t i = 0; i < list.size(); i += 2) {
      const size_t type = kFindTypeLetters.find(list[i]);
      if (type == kNotFound)
        proc_.die(1, "Unknown argument to ", name_, ": ", list[i]);
      if (types & 1U << type)
        proc_.die(1, "Duplicate file type '", list[i], "' in the argument list to ", name_, '.');
      if (i + 1 < list.size() && list[i + 1] != ',')
        proc_.die(1, "Must separate multiple arguments to ", name_, " using: ','");
      if (i + 2 == list.size())
        proc_.die(1, "Last file type in list argument to ", name_, " is missing, i.e., list is ending on: ','");
      types |= 1U << type;
    }
    return types;
  }

  void parsePermissions(FindNode &node, std::string_view text) {
    const bool hasPrefix = text.starts_with('-') || text.starts_with('/');
    const std::optional<ModeChange> change = ModeChange::parse(text.substr(hasPrefix));
    if (!change || (text[0] == '+' && text.size() > 1 && isDigit(text[1])))
      proc_.die(1, "invalid mode ", quoted(proc_, text));
    node = {.kind = Kind::Permissions,
            .relation = hasPrefix ? text[0] : '=',
            .bits = change->apply(0, false, 0),
            .directoryBits = change->apply(0, true, 0)};
  }

  void parseFileSize(FindNode &node, std::string_view text) {
    if (text.empty())
      proc_.die(1, "invalid null argument to -size");
    constexpr int64_t kUnits[] = {512, 1, 2, 1 << 10, 1 << 20, 1 << 30};
    const bool hasUnit = !isDigit(text.back());
    const size_t unit = hasUnit ? std::string_view("bcwkMG").find(text.back()) : 0;
    if (unit == kNotFound)
      proc_.die(1, "invalid -size type `", text.back(), '\'');
    node = {.kind = Kind::Size, .unit = kUnits[unit]};
    if (!parseNumber(node, text.substr(0, text.size() - hasUnit)))
      proc_.die(1, "Invalid argument `", text, "' to -size");
  }

  Stat statArgument() {
    const std::string_view path = argument();
    const Result<Stat> file = proc_.files().stat(path, query_.follow == FollowLinks::Never ? Follow::No : Follow::Yes);
    if (!file)
      proc_.die(1, quoted(proc_, path), ": ", file.error().message());
    return *file;
  }

  // The relation of a time test is that of the file's age, so + means earlier.
  bool parseTimeTest(FindNode &node) {
    const std::string_view rest = name_.substr(2);
    if (contains("acm", name_[1]) && (rest == "time" || rest == "min")) {
      parseAge(node, rest == "min" ? kMinute : kDay);
    } else if (name_ == "-newer" || name_ == "-anewer" || name_ == "-cnewer") {
      node = {.kind = Kind::Time, .relation = '-', .number = statArgument().modified, .time = timeNamed(name_[1])};
    } else if (name_.size() == 8 && name_.starts_with("-newer") && contains("aBcm", name_[6]) &&
               contains("aBcmt", name_[7])) {
      if (atEnd())
        proc_.die(1, "The ", quoted(proc_, name_), " test needs an argument");
      node = {.kind = Kind::Time,
              .relation = '-',
              .number = name_[7] == 't' ? parseDate(argument()) : statArgument().*timeNamed(name_[7]),
              .time = timeNamed(name_[6])};
    } else {
      return false;
    }
    return true;
  }

  Nanoseconds parseDate(std::string_view text) {
    const std::optional<Instant> time =
        parseDatePhrase(text, Instant::fromNanoseconds(proc_.now()), localTimeZone(proc_));
    if (!time)
      proc_.die(1, "I cannot figure out how to interpret ", quoted(proc_, text), " as a date or time");
    return time->toNanoseconds();
  }

  void parseAge(FindNode &node, Nanoseconds unit) {
    node = {.kind = Kind::Time, .unit = unit, .time = timeNamed(name_[1])};
    const std::string_view text = takeRelation(node, argument());
    long double count = 0;
    if (text.empty() || parseFloatPrefix(text, count) != text.size() || !(count >= 0))
      rejectArgument();
    Nanoseconds origin = proc_.now();
    if (countsFromMidnight_) {
      const CivilTime now = localTimeZone(proc_).toCivil(Instant::fromNanoseconds(origin));
      origin += kDay - (now.hour * 3600 + now.minute * 60 + now.second) * kSecond - now.nanosecond;
    }
    // Days are rounded down and minutes up.
    const long double age = (count + (unit == kDay && node.relation != '-')) * static_cast<long double>(unit);
    node.number = origin - static_cast<Nanoseconds>(std::min(age, 0x1p62L));
  }

  size_t openOutput() {
    const std::string_view path = argument();
    if (path == "/dev/stdout")
      return 0;
    const InodeId id = proc_.files().stat(path)->id;
    for (size_t i = 0; i < query_.outputs.size(); ++i)
      if (query_.outputs[i].file()->stat().id == id)
        return i + 1;
    Result<Writer> file = proc_.openWriter(path);
    if (!file)
      proc_.die(1, quoted(proc_, path), ": ", file.error().message());
    query_.outputs.push_back(std::move(*file));
    return query_.outputs.size();
  }

  bool parseAction(FindNode &node) {
    if (name_ == "-prune" || name_ == "-quit") {
      node.kind = name_ == "-prune" ? Kind::Prune : Kind::Quit;
      prunes_ |= node.kind == Kind::Prune;
      return true;
    }
    const std::string_view what = name_.substr(name_[1] == 'f' ? 2 : 1);
    if (what == "print" || what == "print0" || what == "printf" || what == "ls") {
      node.kind = what == "printf" ? Kind::Printf : what == "ls" ? Kind::Ls : Kind::Print;
      node.output = name_[1] == 'f' ? openOutput() : 0;
      node.text = what == "printf" ? argument() : std::string_view(what == "print0" ? "" : "\n", 1);
      if (what == "printf")
        checkFindFormat(proc_, node.text);
    } else if (name_ == "-delete") {
      node.kind = Kind::Delete;
      deletes_ = true;
    } else if (name_ == "-exec" || name_ == "-execdir" || name_ == "-ok" || name_ == "-okdir") {
      parseCommand(node);
    } else {
      return false;
    }
    return hasAction_ = true;
  }

  void parseCommand(FindNode &node) {
    node = {.kind = Kind::Exec, .runsInDirectory = name_.ends_with("dir"), .asks = name_[1] == 'o'};
    const size_t start = next_;
    size_t placeholders = 0;
    for (bool hadPlaceholder = false;; placeholders += hadPlaceholder) {
      const std::string_view word = argument();
      node.isBatched = word == "+" && hadPlaceholder && !node.asks;
      if (word == ";" || node.isBatched)
        break;
      hadPlaceholder = contains(word, "{}");
    }
    node.command = words_.subspan(start, next_ - 1 - start);
    if (node.command.empty())
      rejectArgument();
    if (node.isBatched && placeholders > 1)
      proc_.die(1, "Only one instance of {} is supported with ", name_, " ... +");
    if (node.isBatched && node.command.back() != "{}")
      proc_.die(1, "In ", quoted(proc_, concat(name_, " ... {} +")), " the ", quoted(proc_, "{}"),
                " must appear by itself, but you specified ", quoted(proc_, node.command.back()));
  }

  Process &proc_;
  const Args words_;
  size_t next_ = 0;
  std::string_view name_, lastPrimary_;
  FindQuery query_;
  RegexDialect dialect_ = RegexDialect::Basic;
  bool usesEmacsRegex_ = true, countsFromMidnight_ = false, hasAction_ = false, deletes_ = false, prunes_ = false;
};

} // namespace

FindQuery FindQuery::parse(Process &proc, Args arguments) { return Parser(proc, arguments).parse(); }

} // namespace vshvm
