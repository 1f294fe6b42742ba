#include "coreutils/files/find/format.h"

#include "coreutils/common/lines.h"
#include "coreutils/common/modes.h"
#include "coreutils/common/paths.h"
#include "text/escapes.h"
#include "text/format/format.h"
#include "text/quote.h"
#include "text/time/time.h"

namespace vshvm {
namespace {

constexpr std::string_view kDirectives = "%abcdDfFgGhHiklmMnpPsStuUyYZ", kTimeDirectives = "ABCT";

String timeText(const LocalClock &clock, Nanoseconds time, char letter) {
  const char plain[] = {'%', letter};
  std::string_view format(plain, sizeof plain);
  switch (letter) {
  case '@': format = "%s.%N0"; break;
  case '+': format = "%F+%T.%N0"; break;
  case 'S': format = "%S.%N0"; break;
  case 'T':
  case 'X': format = "%T.%N0"; break;
  case 0: format = "%a %b %e %T.%N0 %Y"; break;
  default: break;
  }
  return formatTime(format, clock.toCivil(Instant::fromNanoseconds(time)));
}

char targetTypeOf(Walk &walk) {
  const Result<Stat> target = walk.files().stat(walk.name());
  if (target)
    return kFindTypeLetters[static_cast<size_t>(target->type)];
  return target.error().is(ELOOP) ? 'L' : target.error().is(EACCES) ? '?' : 'N';
}

String statText(const LocalClock &clock, const Stat &file, char letter, char timeLetter) {
  switch (toLower(letter) == 'a' || toLower(letter) == 'c' || toLower(letter) == 't' ? toUpper(letter) : letter) {
  case 'A': return timeText(clock, file.accessed, timeLetter);
  case 'B': return timeText(clock, file.born, timeLetter);
  case 'C': return timeText(clock, file.changed, timeLetter);
  case 'T': return timeText(clock, file.modified, timeLetter);
  case 'b': return concat(file.blocks);
  case 'k': return concat(file.blocks / 2);
  case 'G': return concat(file.owner.group);
  case 'U': return concat(file.owner.user);
  case 'i': return concat(file.id);
  case 'M': return modeString(file.type, file.mode);
  case 'n': return concat(file.links);
  case 's': return concat(file.size);
  default: {
    String ratio;
    appendFloat(ratio, {.letter = 'g'},
                file.size ? 512.0 * static_cast<double>(file.blocks) / static_cast<double>(file.size) : 1.0);
    return ratio;
  }
  }
}

String directiveText(Accounts &accounts, const LocalClock &clock, Walk &walk, std::string_view root, char letter,
                     char timeLetter) {
  const std::string_view path = walk.path(), bare = withoutTrailingSlashes(path);
  switch (letter) {
  case 'p': return String(path);
  case 'f': return concat(baseName(path), bare == path || bare == "/" ? "" : "/");
  case 'h': return String(contains(bare, '/') ? bare.substr(0, bare.rfind('/')) : ".");
  case 'H': return String(root);
  case 'P': return String(walk.depth() == 0 ? "" : path.substr(root.size() + !root.ends_with('/')));
  case 'l': return walk.type() == FileType::Symlink ? *walk.files().readLink(walk.name()) : String();
  case 'y': return concat(kFindTypeLetters[static_cast<size_t>(walk.type())]);
  case 'Y': return concat(targetTypeOf(walk));
  case 'D': return concat(kDeviceId + walk.stat()->mount);
  case 'F': return String(kFileSystemType);
  case 'g': return accounts.groupNameOrId(walk.stat()->owner.group);
  case 'u': return accounts.userNameOrId(walk.stat()->owner.user);
  case 'Z': return {};
  default: return statText(clock, *walk.stat(), letter, timeLetter);
  }
}

// Calls `literal(text)` and `directive(conversion, timeLetter)` for the parts, and `unknown(kind, text)` before a part
// that is taken literally because it is not understood.
template <class Literal, class Directive, class Unknown>
void scanFormat(std::string_view format, Literal literal, Directive directive, Unknown unknown) {
  for (size_t offset = 0; offset < format.size();) {
    const size_t start = offset;
    const char next = start + 1 < format.size() ? format[start + 1] : '\0';
    if (format[start] == '%') {
      Conversion conversion;
      offset = parseConversion(format, start + 1, conversion);
      conversion.letter = offset < format.size() ? format[offset++] : '\0';
      if (contains(kTimeDirectives, conversion.letter) && offset < format.size()) {
        directive(conversion, format[offset++]);
      } else if (contains(kDirectives, conversion.letter)) {
        directive(conversion, '\0');
      } else {
        unknown("format directive", concat('%', conversion.letter));
        literal(format.substr(start, offset - start));
      }
    } else if (format[start] != '\\') {
      offset = std::min(format.find_first_of("%\\", start), format.size());
      literal(format.substr(start, offset - start));
    } else if (next == 'c') {
      return;
    } else if (isOctalDigit(next) || next == '\\' || controlForLetter(next)) {
      String byte;
      offset = appendEscape(byte, format, start, EscapeDialect::BashFormat, false).end;
      literal(byte);
    } else {
      offset += 2;
      unknown("escape", format.substr(start, 2));
      literal(format.substr(start, 2));
    }
  }
}

void writeAccount(Writer &out, std::string_view name, AccountId id, size_t &width) {
  width = std::max(width, name.size());
  if (name.empty())
    writeLeftAligned(out, id, FindListingWidths::kUsual);
  else
    writeLeftAligned(out, name, width);
  out.put(' ');
}

} // namespace

void checkFindFormat(Process &proc, std::string_view format) {
  const auto warn = [&](std::string_view kind, std::string_view text) {
    if (text.back() == '\0')
      proc.die(1, "error: % at end of format string");
    proc.warn("warning: unrecognized ", kind, " `", text, '\'');
  };
  scanFormat(
      format, [](std::string_view) {}, [](const Conversion &, char) {}, warn);
}

void writeFindFormat(Process &proc, Accounts &accounts, const LocalClock &clock, Writer &out, std::string_view format,
                     Walk &walk, std::string_view root) {
  const auto writeDirective = [&](Conversion conversion, char timeLetter) {
    proc.work(8);
    const char letter = conversion.letter;
    String text;
    if (letter == '%') {
      text = "%";
    } else if (letter == 'd' || letter == 'm') {
      conversion.letter = letter == 'm' ? 'o' : 'd';
      appendInteger(text, conversion, letter == 'm' ? walk.stat()->mode : static_cast<int64_t>(walk.depth()));
    } else {
      appendText(text, conversion, directiveText(accounts, clock, walk, root, letter, timeLetter));
    }
    out.write(text);
  };
  scanFormat(
      format, [&](std::string_view text) { out.write(text); }, writeDirective,
      [](std::string_view, std::string_view) {});
}

void writeFindListing(Process &proc, Accounts &accounts, const LocalClock &clock, FindListingWidths &widths,
                      Writer &out, Walk &walk) {
  const Stat file = *walk.stat();
  writeRightAligned(out, file.id, 9);
  out.put(' ');
  writeRightAligned(out, file.blocks / 2, 6);
  out.print(' ', modeString(file.type, file.mode), ' ');
  writeRightAligned(out, file.links, 3);
  out.put(' ');
  writeAccount(out, accounts.userName(file.owner.user), file.owner.user, widths.user);
  writeAccount(out, accounts.groupName(file.owner.group), file.owner.group, widths.group);
  writeRightAligned(out, file.size, 8);
  constexpr Nanoseconds kHour = 3600 * kSecond, kHalfYear = kHour * 24 * 180;
  const Nanoseconds now = proc.now();
  const bool isRecent = file.modified > now - kHalfYear && file.modified < now + kHour;
  String text =
      formatTime(isRecent ? " %b %e %H:%M " : " %b %e  %Y ", clock.toCivil(Instant::fromNanoseconds(file.modified)));
  appendCEscaped(text, walk.path(), false, " \"");
  if (file.isSymlink())
    appendCEscaped(text += " -> ", *walk.files().readLink(walk.name()), false, " \"");
  out.writeLine(text);
}

} // namespace vshvm
