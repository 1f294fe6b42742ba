// Natives for regular expressions. Those that stand for many outputs give an array of them.
#include "coreutils/jq/builtins/builtins.h"

#include "text/regex/regex.h"
#include "text/utf8.h"
#include "vm/kernel/process.h"

namespace vshvm::jq {
namespace {

// Goes through the matches of a regex in a string.
class Matcher {
public:
  // With one argument, it may be an array of the regex and its flags.
  Matcher(NativeCall call, size_t arity) : subject_(call.input) {
    const Value &first = call.argument();
    if (arity == 2 || first.isString())
      error_ = compile(call.host, first, arity == 2 ? call.argument(1) : Value());
    else if (first.isArray() && first.size())
      error_ = compile(call.host, first[0], first.size() > 1 ? first[1] : Value());
    else
      error_ = raise(typeName(first), " not a string or array");
  }

  const Value &error() const { return error_; }
  void findAll() { isGlobal_ = true; }
  bool matches() { return regex_->matches(text()); }

  bool next(bool needsGroups = true) {
    if (from_ > text().size())
      return false;
    chargeWork(8);
    groups_.resize(needsGroups ? regex_->groupCount() + 1 : 1);
    previousEnd_ = end_;
    end_ = kNotFound;
    if (!regex_->search(text(), from_, groups_, &series_))
      return false;
    // To jq, the groups of an empty match are empty too, whatever a look-ahead has put in them.
    for (Span &group : groups_)
      if (groups_[0].size() == 0 && group.found())
        group = groups_[0];
    from_ = end_ = groups_[0].end;
    if (!isGlobal_ || (groups_[0].size() == 0 && from_ == text().size()))
      from_ = kNotFound;
    else if (groups_[0].size() == 0)
      from_ += decodeUtf8(text(), from_).length;
    return true;
  }

  // The text between the previous match and this one, and that after the last.
  Value gap() const {
    return Value(text().substr(previousEnd_, std::max(previousEnd_, groups_[0].start) - previousEnd_));
  }
  Value rest() const { return Value(text().substr(end_ == kNotFound ? previousEnd_ : end_)); }

  Value details() {
    Value match = describeGroup(0), captures = Value::array(groups_.size() - 1);
    for (size_t group = 1; group < groups_.size(); ++group) {
      Value capture = describeGroup(group);
      const std::string_view name = regex_->groupName(group);
      capture.set("name", name.empty() ? Value() : Value(name));
      captures.push(std::move(capture));
    }
    match.set("captures", std::move(captures));
    return match;
  }

  Value namedGroups() {
    Value named = Value::object();
    for (size_t group = 1; group < groups_.size(); ++group) {
      const std::string_view name = regex_->groupName(group);
      if (!name.empty())
        named.set(name, groupText(group));
    }
    return named;
  }

  Value groupsOrWhole() {
    if (groups_.size() == 1)
      return groupText(0);
    Value texts = Value::array(groups_.size() - 1);
    for (size_t group = 1; group < groups_.size(); ++group)
      texts.push(groupText(group));
    return texts;
  }

private:
  Value compile(Host &host, const Value &pattern, const Value &letters) {
    if (!subject_.isString())
      return typeError(subject_, "cannot be matched, as it is not a string");
    if (!pattern.isString() || !(letters.isString() || letters.isNull()))
      return typeError(pattern.isString() ? letters : pattern, "is not a string");
    RegexFlags flags = kRegexUtf8;
    for (const char letter : letters.isNull() ? "" : letters.text()) {
      switch (letter) {
      case 'g': isGlobal_ = true; break;
      case 'i': flags |= kRegexIgnoreCase; break;
      case 'x': flags |= kRegexFreeSpacing; break;
      case 'n': flags |= kRegexNotEmpty; break;
      case 'l': flags |= kRegexLongest; break;
      case 'm':
      case 'p': flags |= kRegexDotAll; break;
      case 's': break;
      default: return raise(letters.text(), " is not a valid modifier string");
      }
    }
    String problem;
    regex_ = Regex::cached(host.proc.cache(), pattern.text(), RegexDialect::Jq, flags, problem);
    return regex_ ? Value() : raise("Regex failure: ", problem);
  }

  std::string_view text() const { return subject_.text(); }
  Value groupText(size_t group) const { return groups_[group].found() ? Value(groups_[group].in(text())) : Value(); }

  // Counts from the last offset that was asked for, so that all the matches of a text take one pass.
  size_t characterIndex(size_t offset) {
    const size_t low = std::min(offset, countedBytes_), high = std::max(offset, countedBytes_);
    const size_t between = countCharacters(text().substr(low, high - low));
    countedCharacters_ += offset < countedBytes_ ? -between : between;
    countedBytes_ = offset;
    return countedCharacters_;
  }

  Value describeGroup(size_t group) {
    const Span span = groups_[group];
    Value description = Value::object(4);
    description.set("offset", span.found() ? Value(characterIndex(span.start)) : Value(-1));
    if (group && span.size() == 0) // In jq, these have their keys in another order.
      description.set("string", {});
    description.set("length", Value(countCharacters(span.in(text()))));
    description.set("string", groupText(group));
    return description;
  }

  const Value &subject_;
  Value error_;
  Ref<Regex> regex_;
  SearchSeries series_;
  Vector<Span> groups_;
  bool isGlobal_ = false;
  size_t from_ = 0, end_ = 0, previousEnd_ = 0;
  size_t countedBytes_ = 0, countedCharacters_ = 0;
};

template <size_t kArity> Value test(NativeCall call) {
  Matcher matcher(call, kArity);
  return matcher.error().isError() ? matcher.error() : Value(matcher.matches());
}

template <size_t kArity, Value (Matcher::*kDescribe)(), bool kAlwaysAll = false> Value listMatches(NativeCall call) {
  Matcher matcher(call, kArity);
  if (matcher.error().isError())
    return matcher.error();
  if (kAlwaysAll)
    matcher.findAll();
  Value list = Value::array();
  while (matcher.next())
    list.push((matcher.*kDescribe)());
  return list;
}

// [the texts around the matches, the named groups of each match]; or for `split`, just the first.
template <bool kIsSplit> Value cutMatches(NativeCall call) {
  Matcher matcher(call, 2);
  if (matcher.error().isError())
    return matcher.error();
  if (kIsSplit)
    matcher.findAll();
  Value gaps = Value::array(4), captures = Value::array();
  while (matcher.next(!kIsSplit)) {
    gaps.push(matcher.gap());
    if (!kIsSplit)
      captures.push(matcher.namedGroups());
  }
  gaps.push(matcher.rest());
  return kIsSplit ? gaps : Value::arrayOf(gaps.take(), captures.take());
}

// Takes the gaps and the replacements of each match. Result N has the Nth replacement of each.
Value splice(NativeCall call) {
  const Value &gaps = call.argument(0), &choices = call.argument(1);
  if (!gaps.isArray() || !choices.isArray() || gaps.size() != choices.size() + 1)
    return raise("_splice needs one more gap than matches");
  Value results = Value::array(1);
  for (size_t match = 0; match < choices.size(); ++match) {
    for (size_t choice = 0; choices[match].isArray() && choice < choices[match].size(); ++choice) {
      chargeWork(8);
      Value piece = apply(Operator::Add, gaps[match], choices[match][choice]);
      if (piece.isError())
        return piece;
      results.growTo(choice + 1);
      Value &result = results.editChild(choice);
      result = apply(Operator::Add, result.take(), piece);
      if (result.isError())
        return result;
    }
  }
  for (Value &result : results.editItems()) {
    result = apply(Operator::Add, result.take(), gaps.items().back());
    if (result.isError())
      return result;
  }
  return results.size() ? results : Value::arrayOf(call.input);
}

template <NativeFunction kSearch> Value withRetryLimit(NativeCall call) {
  try {
    return kSearch(call);
  } catch (const RegexGaveUp &failure) {
    return raise("Regex failure: ", failure.reason);
  }
}

constexpr Native kNatives[] = {
    {"test", 1, withRetryLimit<test<1>>},
    {"test", 2, withRetryLimit<test<2>>},
    {"_matches", 1, withRetryLimit<listMatches<1, &Matcher::details>>},
    {"_matches", 2, withRetryLimit<listMatches<2, &Matcher::details>>},
    {"_captures", 1, withRetryLimit<listMatches<1, &Matcher::namedGroups>>},
    {"_captures", 2, withRetryLimit<listMatches<2, &Matcher::namedGroups>>},
    {"_scan", 2, withRetryLimit<listMatches<2, &Matcher::groupsOrWhole, true>>},
    {"split", 2, withRetryLimit<cutMatches<true>>},
    {"_cut_matches", 2, withRetryLimit<cutMatches<false>>},
    {"_splice", 2, splice},
};

} // namespace

std::span<const Native> regexNatives() { return kNatives; }

} // namespace vshvm::jq
