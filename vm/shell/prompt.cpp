// The backslash escapes of PS1, PS4 and ${x@P}.
#include "base/pacer.h"
#include "text/scan.h"
#include "text/time/time.h"
#include "vm/shell/shell.h"

namespace vshvm {
namespace {

std::string_view baseName(std::string_view path) { return path == "/" ? path : path.substr(path.rfind('/') + 1); }

} // namespace

String Shell::formatTime(std::string_view format, int64_t seconds) {
  const String zone = stored(slots::kTimeZone).is(kExported) ? textOf(slots::kTimeZone) : String();
  return vshvm::formatTime(format, TimeZone(zone).toCivil({seconds}), TimeDialect::Libc);
}

String Shell::abbreviateHome(std::string_view path) {
  const String home = textOf(slots::kHome);
  const bool isBelow =
      home.size() > 1 && path.starts_with(home) && (path.size() == home.size() || path[home.size()] == '/');
  return isBelow ? concat('~', path.substr(home.size())) : String(path);
}

String Shell::expandPrompt(std::string_view prompt) {
  const bool expands = is(ShellOption::PromptVars) || is(ShellOption::Posix);
  String text;
  const auto addLiterally = [&](std::string_view part) {
    chargeWork(part.size());
    for (const char c : part)
      text.append(expands && contains("$`\\", c), '\\').push_back(c);
  };
  const auto addTime = [&](std::string_view format) { addLiterally(formatTime(format, proc.now() / kSecond)); };
  Pacer pacer;
  for (size_t i = 0; i < prompt.size(); ++i, pacer.step()) {
    if (prompt[i] != '\\' || i + 1 == prompt.size()) {
      text += prompt[i];
      continue;
    }
    const std::string_view rest = prompt.substr(++i);
    switch (rest[0]) {
    case 'a': text += '\a'; break;
    case 'e': text += '\33'; break;
    case 'n': text += '\n'; break;
    case 'r': text += '\r'; break;
    case '\\': text += '\\'; break;
    case '[':
    case ']': break;
    case '$': addLiterally("$"); break;
    case 'd': addTime("%a %b %d"); break;
    case 't': addTime("%H:%M:%S"); break;
    case 'T': addTime("%I:%M:%S"); break;
    case '@': addTime("%I:%M %p"); break;
    case 'A': addTime("%H:%M"); break;
    case 'h':
    case 'H': text += "sandbox"; break;
    case 'u': text += "user"; break;
    case 'l': text += "tty"; break;
    case 'v': text += "5.2"; break;
    case 'V': text += "5.2.15"; break;
    case 's': addLiterally(baseName(*ValueText(settings->name))); break;
    case 'j': append(text, jobs_ ? jobs_->jobs().size() : 0); break;
    case '!': append(text, settings->history.size() + 1); break;
    case '#': text += '0'; break;
    case 'w': addLiterally(abbreviateHome(textOf(slots::kPwd, directory.view()))); break;
    case 'W': addLiterally(baseName(abbreviateHome(textOf(slots::kPwd, directory.view())))); break;
    default:
      if (rest.starts_with("D{")) {
        const std::string_view format = rest.substr(0, rest.find('}')).substr(2);
        addTime(format.empty() ? "%X" : format);
        i += format.size() + 2;
      } else if (const std::string_view digits = rest.substr(0, 3);
                 std::all_of(digits.begin(), digits.end(), isOctalDigit)) {
        int code = 0;
        for (const char digit : digits)
          code = 8 * code + digit - '0';
        text.append((code & 0xff) != 0, static_cast<char>(code));
        i += digits.size() - 1;
      } else {
        append(text, '\\', rest[0]);
      }
    }
  }
  if (!expands || ByteSet("$`\\").findIn(text) == kNotFound)
    return text;
  String problem;
  try {
    return String(expandToText(text, Fragment::Document).text());
  } catch (ShellError &error) {
    problem = std::move(error.message);
  }
  if (!problem.empty())
    report("", {problem});
  return text;
}

} // namespace vshvm
