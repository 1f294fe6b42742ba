// The patterns that Oniguruma runs. It gets one line at a time, and of that only valid UTF-8: it would read past the
// end of anything else. As in PCRE, no match crosses an invalid byte.
#include "base/check.h"
#include "text/line_bounds.h"
#include "text/regex/engines.h"
#include "text/regex/oniguruma_runner.h"
#include "text/regex/oniguruma_writer.h"

#include <algorithm>

namespace vshvm::regex {
namespace {

using Type = Node::Type;

// Whether it is a character that a LiteralFinder can look for.
bool isFindable(const Node &node) { return node.type == Type::Character && (!node.foldsCase || node.value < 0x80); }

// Finds the longest string of characters that a line with a match must have, if only in its look-around.
void findRequiredText(const Vector<Node> &nodes, NodeId id, String &longest) {
  checkStack();
  chargeWork(1);
  const Node &node = nodes[id];
  const bool requiresChildren = node.type == Type::Sequence || node.type == Type::Capture ||
                                (node.type == Type::Repeat && node.value > 0) || node.is(Construct::Atomic) ||
                                node.is(Construct::Ahead) || node.is(Construct::Behind);
  if (!requiresChildren)
    return;
  String run;
  for (NodeId child = node.child; child != kNoNode; child = nodes[child].sibling) {
    const Node &atom = nodes[child];
    if (!isFindable(atom)) {
      run.clear();
      findRequiredText(nodes, child, longest);
      continue;
    }
    constexpr size_t kLongEnough = 64;
    if (run.size() < kLongEnough)
      appendUtf8(run, atom.value);
    if (run.size() > longest.size())
      longest = run;
  }
}

bool nestsEndlessRepeats(const Vector<Node> &nodes, NodeId id, bool isInOne) {
  checkStack();
  chargeWork(1);
  const bool isEndless = nodes[id].type == Type::Repeat && nodes[id].most == kUnbounded;
  if (isEndless && isInOne)
    return true;
  for (NodeId child = nodes[id].child; child != kNoNode; child = nodes[child].sibling)
    if (nestsEndlessRepeats(nodes, child, isInOne || isEndless))
      return true;
  return false;
}

// A regular pattern that matches wherever this one does, and in other places too. Null if it would rule nothing out.
Ref<Regex> makeRelaxedRegex(Syntax syntax, NodeId root) {
  // Those are the patterns that blow up. PCRE reports that even on a line that cannot match, so none is passed over.
  if (nestsEndlessRepeats(syntax.nodes, root, false))
    return nullptr;
  for (Node &node : syntax.nodes) {
    if (node.refersToGroup() || node.is(Construct::Condition) || node.is(Construct::Cluster))
      return nullptr;
    // Beyond ASCII, the two engines may differ over what a word is.
    const bool isDoubtful =
        node.type == Type::Anchor && !syntax.asciiClasses && node.value >= static_cast<uint32_t>(Anchor::WordBoundary);
    if (node.type == Type::Capture || node.is(Construct::Atomic))
      node.type = Type::Sequence;
    else if (node.type == Type::Construct || node.type == Type::Keep || isDoubtful)
      node = {.type = Type::Sequence, .sibling = node.sibling};
    if (node.type != Type::Repeat)
      continue;
    // Only the start of a match is wanted, so a repeat takes the form that needs the least memory.
    constexpr uint32_t kMostCopies = 16;
    node.value = std::min(node.value, kMostCopies);
    node.most = node.most > kMostCopies ? kUnbounded : node.most;
    node.lazy = syntax.nodes[node.child].type > Type::Set;
  }
  syntax.groupCount = 0;
  return lengthsOf(syntax.nodes, root).least > 0 ? makeProgramRegex(syntax, root) : nullptr;
}

class OnigurumaRegex final : public Regex {
public:
  OnigurumaRegex(String pattern, RegexFlags flags, OnigOptionType options, OnigSyntaxType *syntax)
      : runner_(std::move(pattern), options | ONIG_OPTION_CAPTURE_GROUP,
                flags & kRegexUtf8 ? ONIG_ENCODING_UTF8 : ONIG_ENCODING_ASCII, syntax),
        utf8_(flags & kRegexUtf8), isInLines_(flags & kRegexLines), terminator_(flags & kRegexNulLines ? '\0' : '\n') {}

  String compileAsItIs() {
    String error = runner_.compile();
    if (!error.empty())
      return error;
    groupCount_ = onig_number_of_captures(runner_.compiled());
    for (uint32_t group = 0; group <= groupCount_; ++group)
      ourGroups_.push_back(group);
    // The names are only pointed at from inside the library, since copying one may throw.
    Vector<std::string_view> names(groupCount_ + 1);
    const auto noteName = [](const OnigUChar *name, const OnigUChar *end, int count, int *groups, OnigRegex,
                             void *all) {
      for (const int group : std::span(groups, count))
        static_cast<std::string_view *>(all)[group] = {reinterpret_cast<const char *>(name), size_t(end - name)};
      return 0;
    };
    onig_foreach_name(runner_.compiled(), noteName, names.data());
    for (const std::string_view name : names)
      groupNames_.emplace_back(name);
    return {};
  }

  String compileAsWrittenFrom(Syntax &syntax, NodeId root, Vector<uint32_t> ourGroups) {
    groupCount_ = syntax.groupCount;
    groupNames_ = std::move(syntax.groupNames);
    ourGroups_ = std::move(ourGroups);
    findRequiredText(syntax.nodes, root, requiredText_);
    const auto foldsCase = [](const Node &node) { return node.foldsCase; };
    finder_ = LiteralFinder(requiredText_, std::any_of(syntax.nodes.begin(), syntax.nodes.end(), foldsCase));
    relaxed_ = makeRelaxedRegex(syntax, root);
    mindsWhereItStarts_ = std::any_of(syntax.nodes.begin(), syntax.nodes.end(), [](const Node &node) {
      return node.isVerb() || node.is(Construct::SearchStart);
    });
    commitsByAborting_ = true;
    return runner_.compile();
  }

  bool matches(std::string_view text) override { return search(text, 0, {}); }

  size_t findLine(std::string_view text, size_t from) override {
    if (from >= text.size())
      return kNotFound;
    text.remove_suffix(text.back() == terminator_);
    return find(text, from).start;
  }

  bool findGroups(std::string_view text, size_t from, std::span<Span> groups, SearchSeries *series) override {
    SearchSeries alone;
    SearchSeries &place = series ? *series : alone;
    const size_t searchStart = from;
    while (from <= text.size()) {
      const bool isInLine = from >= place.piece.start && from <= place.line.end;
      if (!isInLine && !enterLine(text, from, place))
        return false;
      while (from > place.piece.end)
        place.piece = validPiece(text, place.piece.end + 1, place.line.end);
      from = std::max(from, place.piece.start);
      while (utf8_ && from < place.piece.end && isContinuationByte(text[from]))
        ++from;
      const int result = runner_.search(place.piece.in(text), from - place.piece.start, optionsFor(place, searchStart));
      if (result >= 0) {
        copyGroups(groups, place.piece.start, from);
        return true;
      }
      const bool isCommitted = result == ONIG_ABORT && commitsByAborting_;
      if (result != ONIG_MISMATCH && !isCommitted)
        throw RegexGaveUp{OnigurumaRunner::describe(result)};
      from = (isCommitted ? place.line.end : place.piece.end) + 1;
    }
    return false;
  }

private:
  // Goes to the first line from `from` on that may have a match, and moves `from` up to it. False if there is none.
  bool enterLine(std::string_view text, size_t &from, SearchSeries &place) const {
    size_t start = isInLines_ ? findLineStart(text, from, terminator_) : 0;
    if (!requiredText_.empty()) {
      const size_t hit = finder_.find(text, start);
      chargeScan(std::min(hit, text.size()) - start);
      if (hit == kNotFound)
        return false;
      if (isInLines_)
        start = findLineStart(text, hit, terminator_);
    }
    if (relaxed_) {
      const size_t earliest = relaxed_->find(text, std::max(from, start)).start;
      if (earliest == kNotFound)
        return false;
      if (isInLines_)
        start = findLineStart(text, earliest, terminator_);
      if (!mindsWhereItStarts_)
        from = earliest;
    }
    place.line = {start, isInLines_ ? findLineEnd(text, start, terminator_) : text.size()};
    CHECK(from <= place.line.end);
    place.piece = validPiece(text, place.line.start, place.line.end);
    return true;
  }

  Span validPiece(std::string_view text, size_t start, size_t lineEnd) const {
    const size_t size = utf8_ ? validUtf8PrefixLength(text.substr(start, lineEnd - start)) : lineEnd - start;
    chargeScan(size);
    return {start, start + size};
  }

  static OnigOptionType optionsFor(const SearchSeries &place, size_t searchStart) {
    OnigOptionType options = ONIG_OPTION_NONE;
    if (place.piece.start > std::max(place.line.start, searchStart))
      options |= ONIG_OPTION_NOT_BEGIN_POSITION;
    if (place.piece.start > place.line.start)
      options |= ONIG_OPTION_NOTBOL | ONIG_OPTION_NOT_BEGIN_STRING;
    if (place.piece.end < place.line.end)
      options |= ONIG_OPTION_NOTEOL | ONIG_OPTION_NOT_END_STRING;
    return options;
  }

  void copyGroups(std::span<Span> groups, size_t base, size_t from) const {
    if (groups.empty())
      return;
    const OnigRegion &region = runner_.region();
    std::fill(groups.begin(), groups.end(), Span{});
    for (int theirs = 0; theirs < region.num_regs; ++theirs) {
      const uint32_t ours = ourGroups_[theirs];
      if (ours < groups.size() && region.beg[theirs] >= 0 && region.beg[theirs] <= region.end[theirs])
        groups[ours] = {base + region.beg[theirs], base + region.end[theirs]};
    }
    // A \K in a look-behind may have put the start before the search.
    groups[0].start = std::clamp(groups[0].start, from, groups[0].end);
  }

  OnigurumaRunner runner_;
  const bool utf8_, isInLines_;
  const char terminator_;
  bool commitsByAborting_ = false; // (*COMMIT) is written as (*ERROR).
  Vector<uint32_t> ourGroups_;     // For each of Oniguruma's.
  String requiredText_;
  LiteralFinder finder_;
  Ref<Regex> relaxed_;
  bool mindsWhereItStarts_ = false; // So attempts that cannot match must be made too.
};

OnigSyntaxType syntaxForWrittenPatterns() {
  OnigSyntaxType syntax = *ONIG_SYNTAX_PERL_NG;
  syntax.behavior |= ONIG_SYN_DIFFERENT_LEN_ALT_LOOK_BEHIND;
  return syntax;
}

} // namespace

Ref<Regex> makeJqRegex(std::string_view pattern, RegexFlags flags, String &error) {
  static constexpr std::pair<RegexFlags, OnigOptionType> kOptions[] = {{kRegexIgnoreCase, ONIG_OPTION_IGNORECASE},
                                                                       {kRegexFreeSpacing, ONIG_OPTION_EXTEND},
                                                                       {kRegexDotAll, ONIG_OPTION_MULTILINE},
                                                                       {kRegexLongest, ONIG_OPTION_FIND_LONGEST},
                                                                       {kRegexNotEmpty, ONIG_OPTION_FIND_NOT_EMPTY}};
  OnigOptionType options = ONIG_OPTION_NONE;
  for (const auto &[flag, option] : kOptions)
    if (flags & flag)
      options |= option;
  Ref<OnigurumaRegex> regex = makeRef<OnigurumaRegex>(String(pattern), flags, options, ONIG_SYNTAX_PERL_NG);
  error = regex->compileAsItIs();
  return error.empty() ? std::move(regex) : nullptr;
}

Ref<Regex> makePerlRegex(Syntax &syntax, NodeId root) {
  static OnigSyntaxType writtenSyntax = syntaxForWrittenPatterns();
  OnigurumaPattern pattern = writeForOniguruma(syntax, root);
  if (!syntax.error.empty())
    return nullptr;
  const OnigOptionType options = syntax.asciiClasses ? ONIG_OPTION_WORD_IS_ASCII : ONIG_OPTION_NONE;
  Ref<OnigurumaRegex> regex = makeRef<OnigurumaRegex>(std::move(pattern.text), syntax.flags, options, &writtenSyntax);
  syntax.error = regex->compileAsWrittenFrom(syntax, root, std::move(pattern.groups));
  return syntax.error.empty() ? std::move(regex) : nullptr;
}

} // namespace vshvm::regex
