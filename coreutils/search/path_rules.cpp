#include "coreutils/search/path_rules.h"

#include "base/switches.h"

namespace vshvm {
namespace {

// Returns what is wrong with the glob, if anything is.
std::string_view translate(std::string_view glob, String &regex) {
  bool inBraces = false;
  for (size_t offset = 0; offset < glob.size(); ++offset) {
    const std::string_view rest = glob.substr(offset);
    const char c = rest[0];
    if ((offset == 0 || glob[offset - 1] == '/') && (rest == "**" || rest.starts_with("**/"))) {
      regex += rest == "**" ? ".+" : "(.*/)?";
      offset += 2;
    } else if (c == '*' || c == '?') {
      regex += c == '*' ? "[^/]*" : "[^/]";
    } else if (c == '[') {
      const size_t first = 1 + (rest.starts_with("[!") || rest.starts_with("[^")), end = rest.find(']', first + 1);
      if (end == kNotFound)
        return "unclosed character class; missing ']'";
      append(regex, first == 2 ? "[^" : "[", rest.substr(first, end + 1 - first));
      offset += end;
    } else if (c == '{' || (inBraces && (c == ',' || c == '}'))) {
      if (c == '{' && inBraces)
        return "nested alternate groups are not allowed";
      regex += c == '{' ? '(' : c == ',' ? '|' : ')';
      inBraces = c != '}';
    } else if (rest == "\\") {
      return "dangling '\\'";
    } else {
      appendEscapedRegex(regex, glob.substr(offset += c == '\\', 1));
    }
  }
  return inBraces ? "unclosed alternate group; missing '}' (maybe escape '{' with '[{]'?)" : "";
}

String outlineOf(std::string_view glob) {
  if (contains(glob, '{'))
    glob = glob.substr(0, glob.find_first_of("[{"));
  String outline;
  for (size_t offset = 0; offset < glob.size(); ++offset)
    if (glob[offset] != '/' || !glob.substr(0, offset).ends_with("**")) // That slash need not be there.
      outline += glob[offset];
  return outline;
}

} // namespace

bool PathRules::add(std::string_view line, bool ignoreCase, String &error) {
  std::string_view glob = line;
  while (!glob.empty() && isSpace(glob.back()) && !glob.ends_with("\\ "))
    glob.remove_suffix(1);
  if (glob.empty() || glob[0] == '#')
    return true;
  const bool isNegated = glob[0] == '!';
  glob.remove_prefix(isNegated);
  const bool isForDirectories = glob.ends_with('/');
  glob.remove_suffix(isForDirectories);
  const bool isForWholePath = contains(glob, '/');
  String regex, problem(translate(glob.substr(glob.starts_with('/')), regex));
  Ref<Regex> compiled =
      problem.empty() ? Regex::compile(regex, RegexDialect::Extended,
                                       kRegexUtf8 | kRegexWholeLine | (ignoreCase ? kRegexIgnoreCase : 0), problem)
                      : nullptr;
  if (!compiled) {
    error = concat("error parsing glob '", line, "': ", problem);
    return false;
  }
  index_.reset();
  rules_.push_back({std::move(compiled), outlineOf(glob.substr(glob.starts_with('/'))), isNegated, isForDirectories,
                    isForWholePath});
  hasPlainRule_ |= !isNegated;
  return true;
}

const PatternIndex &PathRules::index() const {
  if (!index_) {
    Vector<PatternIndex::Entry> entries;
    for (const Rule &rule : rules_)
      entries.push_back({rule.outline, true, entries.size()});
    index_.emplace(entries);
  }
  return *index_;
}

PathRules::Verdict PathRules::judge(std::string_view path, bool isDirectory) const {
  constexpr size_t kFewestIndexed = 64;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  const bool usesIndex = rules_.size() >= bufferSize(kFewestIndexed);
  const Vector<size_t> candidates = usesIndex ? index().candidatesFor(path) : Vector<size_t>();
  const size_t count = usesIndex ? candidates.size() : rules_.size();
  chargeWork(16 * count);
  for (size_t position = count; position-- > 0;) {
    const Rule &rule = rules_[usesIndex ? candidates[position] : position];
    if ((isDirectory || !rule.isForDirectories) && rule.regex->matches(rule.isForWholePath ? path : name))
      return rule.isNegated ? Verdict::Negated : Verdict::Matched;
  }
  return Verdict::None;
}

} // namespace vshvm
