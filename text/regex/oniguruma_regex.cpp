// For what only Oniguruma has: recursion, conditions, scripts and other properties, and jq's words for a bad pattern.
// Few scripts get here, so the library is loaded on first use and costs the others nothing at start-up.
#include "text/regex/engines.h"

#include <dlfcn.h>
#include <memory>
#define ONIG_ESCAPE_UCHAR_COLLISION
#define ONIG_ESCAPE_REGEX_T_COLLISION
#include <oniguruma.h>

namespace vshvm::regex {
namespace {

// Oniguruma cannot be interrupted, so each call is bounded.
constexpr unsigned long kMostRetries = 2'000'000;
constexpr unsigned kMostStackEntries = 1'000'000;
constexpr size_t kLongestPattern = 8192, kChargedBytes = size_t{64} << 10;

struct Library {
  static void *open() { return dlopen("libonig.so.5", RTLD_NOW | RTLD_LOCAL); }
  void *handle = open();
// NOLINTBEGIN(bugprone-macro-parentheses): it declares a member.
#define SYMBOL(member, name)                                                                                           \
  decltype(&::name) member = reinterpret_cast<decltype(&::name)>(handle ? dlsym(handle, #name) : nullptr)
  SYMBOL(initialize, onig_initialize);
  SYMBOL(compile, onig_new);
  SYMBOL(release, onig_free);
  SYMBOL(describe, onig_error_code_to_str);
  SYMBOL(search, onig_search_with_param);
  SYMBOL(countGroups, onig_number_of_captures);
  SYMBOL(forEachName, onig_foreach_name);
  SYMBOL(newRegion, onig_region_new);
  SYMBOL(releaseRegion, onig_region_free);
  SYMBOL(newLimits, onig_new_match_param);
  SYMBOL(releaseLimits, onig_free_match_param);
  SYMBOL(limitRetries, onig_set_retry_limit_in_search_of_match_param);
  SYMBOL(limitStack, onig_set_match_stack_limit_size_of_match_param);
  SYMBOL(limitNesting, onig_set_parse_depth_limit);
  SYMBOL(utf8, OnigEncodingUTF8);
  SYMBOL(ascii, OnigEncodingASCII);
  SYMBOL(perlSyntax, OnigSyntaxPerl_NG);
  SYMBOL(rubySyntax, OnigSyntaxRuby);
#undef SYMBOL
  // NOLINTEND(bugprone-macro-parentheses)

  Library() {
    if (!handle)
      return;
    OnigEncoding encodings[] = {utf8, ascii};
    initialize(encodings, std::size(encodings));
    limitNesting(64);
  }
};

const Library &library() {
  static const Library loaded;
  return loaded;
}

const OnigUChar *bytesOf(const char *text) { return reinterpret_cast<const OnigUChar *>(text); }

// PCRE's (?R) and (?1) are \g<0> and \g<1> here.
String respellCalls(std::string_view pattern) {
  String out;
  for (size_t length; !pattern.empty(); pattern.remove_prefix(std::min(length, pattern.size()))) {
    const std::string_view called = pattern.starts_with("(?") ? pattern.substr(2, pattern.find(')') - 2) : "";
    const bool isCall = called == "R" || isAllDigits(called);
    length = isCall ? called.size() + 3 : pattern[0] == '\\' ? 2 : 1;
    out += isCall ? concat("\\g<", called == "R" ? "0" : called, '>') : pattern.substr(0, length);
  }
  return out;
}

class OnigurumaRegex final : public Regex {
public:
  explicit OnigurumaRegex(RegexFlags flags) : flags_(flags) { chargeMemory(kChargedBytes); }
  ~OnigurumaRegex() override {
    library().release(compiled_);
    if (region_)
      library().releaseRegion(region_, 1);
    refundMemory(kChargedBytes);
  }

  bool compile(std::string_view pattern, RegexDialect dialect, String &error) {
    const auto option = [&](RegexFlags flag, OnigOptionType value) { return flags_ & flag ? value : ONIG_OPTION_NONE; };
    const OnigOptionType options =
        ONIG_OPTION_CAPTURE_GROUP | option(kRegexIgnoreCase, ONIG_OPTION_IGNORECASE) |
        option(kRegexFreeSpacing, ONIG_OPTION_EXTEND) | option(kRegexDotAll, ONIG_OPTION_MULTILINE) |
        option(kRegexMultiline, ONIG_OPTION_NEGATE_SINGLELINE) | option(kRegexLongest, ONIG_OPTION_FIND_LONGEST) |
        option(kRegexNotEmpty, ONIG_OPTION_FIND_NOT_EMPTY);
    OnigErrorInfo where{};
    const int status =
        library().compile(&compiled_, bytesOf(pattern.begin()), bytesOf(pattern.end()), options,
                          flags_ & kRegexUtf8 ? library().utf8 : library().ascii,
                          dialect == RegexDialect::Rust ? library().rubySyntax : library().perlSyntax, &where);
    if (status != ONIG_NORMAL) {
      char message[ONIG_MAX_ERROR_MESSAGE_LEN];
      error.assign(message, library().describe(reinterpret_cast<OnigUChar *>(message), status, &where));
      return false;
    }
    groupCount_ = library().countGroups(compiled_);
    readNames();
    return true;
  }

  bool matches(std::string_view text) override { return search(text, 0, {}); }

  size_t findLine(std::string_view text, size_t from) override {
    Span match;
    return from < text.size() && search(text.substr(0, text.size() - (text.back() == terminator())), from, {&match, 1})
               ? match.start
               : kNotFound;
  }

  bool search(std::string_view text, size_t from, std::span<Span> groups) override {
    if (!(flags_ & kRegexLines))
      return from <= text.size() && searchPart(text, {0, text.size()}, from, groups);
    for (size_t start = findLastByte(text.substr(0, from), terminator()) + 1; from <= text.size(); start = from) {
      const size_t end = std::min(text.find(terminator(), from), text.size());
      if (searchPart(text, {start, end}, from, groups))
        return true;
      from = end + 1;
    }
    return false;
  }

private:
  char terminator() const { return flags_ & kRegexNulLines ? '\0' : '\n'; }

  void readNames() {
    Vector<std::string_view> names(groupCount_ + 1); // Nothing may throw inside the library.
    library().forEachName(
        compiled_,
        [](const OnigUChar *name, const OnigUChar *end, int count, int *groups, OnigRegex, void *context) {
          for (const int group : std::span(groups, count))
            static_cast<std::string_view *>(context)[group] = {reinterpret_cast<const char *>(name),
                                                               static_cast<size_t>(end - name)};
          return 0;
        },
        names.data());
    for (const std::string_view name : names)
      groupNames_.emplace_back(name);
  }

  bool searchPart(std::string_view text, Span part, size_t from, std::span<Span> groups) {
    // The library trusts its input to be valid. Replacing each bad byte keeps every offset.
    std::string_view subject = part.found() && part.size() > 0 ? part.in(text) : "";
    String repaired;
    chargeScan(subject.size());
    if ((flags_ & kRegexUtf8) && !isValidUtf8(subject)) {
      subject = repaired.assign(subject);
      for (size_t bad = 0; (bad += validUtf8PrefixLength(subject.substr(bad))) < subject.size();)
        repaired[bad] = '\x1A';
    }
    if (!searchValid(subject, from - part.start))
      return false;
    for (size_t group = 0; group < groups.size(); ++group)
      groups[group] = group > groupCount_ || region_->beg[group] < 0
                          ? Span{}
                          : Span{part.start + region_->beg[group], part.start + region_->end[group]};
    return true;
  }

  bool searchValid(std::string_view subject, size_t from) {
    const std::unique_ptr<OnigMatchParam, void (*)(OnigMatchParam *)> limits(library().newLimits(),
                                                                             library().releaseLimits);
    if (!limits || !(region_ || (region_ = library().newRegion())))
      Meter::exceed(Limit::Memory);
    library().limitRetries(limits.get(), kMostRetries);
    library().limitStack(limits.get(), kMostStackEntries);
    const int status =
        library().search(compiled_, bytesOf(subject.begin()), bytesOf(subject.end()), bytesOf(subject.begin() + from),
                         bytesOf(subject.end()), region_, ONIG_OPTION_NONE, limits.get());
    chargeWork(Meter::kWorkPerSlice / 16);
    if (status < ONIG_MISMATCH)
      Meter::exceed(status == ONIGERR_RETRY_LIMIT_IN_SEARCH_OVER ? Limit::Time : Limit::Memory);
    return status >= 0;
  }

  RegexFlags flags_;
  OnigRegex compiled_ = nullptr;
  OnigRegion *region_ = nullptr;
};

} // namespace

Ref<Regex> makeOnigurumaRegex(std::string_view pattern, RegexDialect dialect, RegexFlags flags, String &error) {
  if (!library().handle || pattern.size() > kLongestPattern || ((flags & kRegexUtf8) && !isValidUtf8(pattern))) {
    error = !library().handle ? "this pattern needs the Oniguruma library, which is not installed"
                              : "pattern is too long or not valid UTF-8";
    return nullptr;
  }
  const String whole = flags & kRegexWholeLine   ? concat("^(?:", pattern, ")$")
                       : flags & kRegexWholeWord ? concat("(?<!\\w)(?:", pattern, ")(?!\\w)")
                                                 : String(pattern);
  Ref<OnigurumaRegex> regex = makeRef<OnigurumaRegex>(flags);
  return regex->compile(dialect == RegexDialect::Perl ? respellCalls(whole) : whole, dialect, error) ? regex : nullptr;
}

} // namespace vshvm::regex
