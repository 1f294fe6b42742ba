#include "base/sizes.h"
#include "base/switches.h"
#include "coreutils/awk/machine.h"
#include "text/regex/replace.h"

namespace vshvm::awk {
namespace {

constexpr size_t kLongSubject = 1024;

// \& is an ampersand, \\& is a backslash and the match, and \\\& is \&. In POSIX, \\ is a backslash wherever it is.
// Returns how much of `rest` it took.
[[gnu::noinline]] size_t appendEscaped(ByteBuffer &out, std::string_view rest, const Program &program) {
  if (!program.isPosix() && (rest.starts_with("\\\\\\&") || rest.starts_with("\\\\\\\\"))) {
    out += rest.substr(2, 2);
    return 4;
  }
  const bool escapes = rest.starts_with("\\&") || rest.starts_with(program.isPosix() ? "\\\\" : "\\\\&");
  out += rest[escapes];
  return 1 + escapes;
}

// For sub and gsub, where & is the match.
void appendReplacement(ByteBuffer &out, std::string_view replacement, std::string_view match, const Program &program) {
  chargeWork(replacement.size());
  for (size_t offset = 0; offset < replacement.size(); ++offset) {
    if (const char c = replacement[offset]; c == '&')
      out += match;
    else if (c != '\\')
      out += c;
    else
      offset += appendEscaped(out, replacement.substr(offset), program) - 1;
  }
}

// For gensub: & and \0 are the match, \N is a group, and a backslash makes anything else literal.
void appendGeneralReplacement(ByteBuffer &out, std::string_view replacement, std::string_view subject,
                              std::span<const Span> groups) {
  chargeWork(replacement.size());
  for (size_t offset = 0; offset < replacement.size(); ++offset) {
    const bool isEscape = replacement[offset] == '\\' && offset + 1 < replacement.size();
    const char c = replacement[offset += isEscape];
    if (isEscape ? !isDigit(c) : c != '&')
      out += c;
    else if (const size_t group = isEscape ? c - '0' : 0; group < groups.size())
      out += groups[group].in(subject);
  }
}

} // namespace

void Machine::substitute(Value &result, Operands arguments, bool everywhere) {
  Regex &pattern = regex(arguments[0]);
  const std::string_view replacement = text(arguments[1]), subject = text(arguments[2]);
  const bool isPlain = takesQuickPaths() && findEitherByte(replacement, '&', '\\') == kNotFound;
  proc_.work(replacement.size() / Meter::kBytesPerWork);
  // A loop that eats a long string from the front must not copy the rest each time.
  if (replacement.empty() && !everywhere && arguments[2].isText() && takesQuickPaths() &&
      subject.size() > bufferSize(kLongSubject)) {
    if (const Span first = pattern.find(subject); first.start == 0) {
      arguments[2].setSlice(arguments[2], subject.substr(first.end), Kind::String);
      return result.setNumber(1);
    }
  }
  Span match;
  replaced_.clear();
  const size_t count =
      replaceMatches(replaced_, subject, pattern, {&match, 1}, {.everywhere = everywhere, .utf8 = utf8_}, [&] {
        if (isPlain)
          replaced_ += replacement;
        else
          appendReplacement(replaced_, replacement, match.in(subject), *program_);
      });
  if (count > 0)
    arguments[2] = Value::copyOf(replaced_.view(), arguments[2].kind() == Kind::Regex ? Kind::Regex : Kind::String);
  result.setNumber(static_cast<double>(count));
}

void Machine::callSub(Value &result, Operands arguments) { substitute(result, arguments, false); }
void Machine::callGsub(Value &result, Operands arguments) { substitute(result, arguments, true); }

void Machine::callGensub(Value &result, Operands arguments) {
  const std::string_view how = text(arguments[2]);
  const bool everywhere = !how.empty() && toLower(how[0]) == 'g';
  const int64_t which = everywhere ? 1 : integer(arguments[2]);
  if (which < 1)
    warn(concat("gensub: third argument `", how, "' treated as 1"));
  Regex &pattern = regex(arguments[0]);
  const std::string_view replacement = text(arguments[1]), subject = text(arguments[3]);
  groups_.resize(contains(replacement, '\\') ? pattern.groupCount() + 1 : 1);
  replaced_.clear();
  const size_t count =
      replaceMatches(replaced_, subject, pattern, groups_, {toSize(std::max<int64_t>(which, 1)), everywhere, utf8_},
                     [&] { appendGeneralReplacement(replaced_, replacement, subject, groups_); });
  result = Value::copyOf(count > 0 ? replaced_.view() : subject);
}

void Machine::callMatch(Value &result, Operands arguments) {
  const Value subject = asText(arguments[0]);
  Regex &pattern = regex(arguments[1]);
  Array *captures = arguments.size() > 2 ? &arrayArgument(arguments[2], "match", "third") : nullptr;
  groups_.resize(captures ? pattern.groupCount() + 1 : 1);
  const bool found = pattern.search(subject.text(), 0, groups_);
  const auto startOf = [&](Span span) { return static_cast<double>(characterCount(subject, span.start) + 1); };
  const auto lengthOf = [&](Span span) {
    return static_cast<double>(characterCount(subject, span.end) + 1) - startOf(span);
  };
  if (captures)
    captures->clear();
  for (int64_t group = 0; found && captures && static_cast<size_t>(group) < groups_.size(); ++group) {
    if (const Span span = groups_[group]; span.found()) {
      (*captures)[group] = subject.slice(span.in(subject.text()), Kind::Input);
      (*captures)[concat(group, text(slots_[kSUBSEP]), "start")] = startOf(span);
      (*captures)[concat(group, text(slots_[kSUBSEP]), "length")] = lengthOf(span);
    }
  }
  slots_[kRLENGTH].setNumber(found ? lengthOf(groups_[0]) : -1);
  slots_[kRSTART].setNumber(found ? startOf(groups_[0]) : 0);
  result = slots_[kRSTART];
}

} // namespace vshvm::awk
