// The backslash escapes of PS1, PS4 and ${x@P}.
#include "base/pacer.h"
#include "text/scan.h"
#include "text/time/time.h"
#include "vm/kernel/accounts.h"
#include "vm/kernel/local_time.h"
#include "vm/kernel/system.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

std::string_view baseName(std::string_view path) { return path == "/" ? path : path.substr(path.rfind('/') + 1); }

// What a backslash and `letter` stand for. Empty if they are no escape of that length.
std::optional<String> escapeFor(Shell &shell, char letter) {
  const auto time = [&](std::string_view format) { return formatLocalTime(shell, format, shell.proc.now() / kSecond); };
  const auto directory = [&] {
    return abbreviateHome(shell, shell.variables.textOf(slots::kPwd, shell.directory.view()));
  };
  switch (letter) {
  case 'a': return "\a";
  case 'e': return "\33";
  case 'n': return "\n";
  case 'r': return "\r";
  case '[':
  case ']': return "";
  case '$': return shell.proc.credentials.isRoot() ? "#" : "$";
  case 'd': return time("%a %b %d");
  case 't': return time("%H:%M:%S");
  case 'T': return time("%I:%M:%S");
  case '@': return time("%I:%M %p");
  case 'A': return time("%H:%M");
  case 'h':
  case 'H': return String(kNodeName);
  case 'u': return Accounts(shell.proc).userNameOrId(shell.proc.credentials.real.user);
  case 'l': return "tty";
  case 'v': return "5.2";
  case 'V': return "5.2.15";
  case 's': return String(baseName(*ValueText(shell.settings->name)));
  case 'j': return concat(shell.jobs.visible() ? shell.jobs.visible()->jobs().size() : 0);
  case '!': return concat(shell.settings->historyDropped + shell.settings->history.size() + 1);
  case '#': return "0";
  case 'w': return directory();
  case 'W': return String(baseName(directory()));
  default: return std::nullopt;
  }
}

// If `protects`, what an escape stands for will survive the expansion that follows.
String replaceEscapes(Shell &shell, std::string_view prompt, bool protects) {
  String text;
  const auto addLiterally = [&](std::string_view part) {
    chargeWork(part.size());
    for (const char c : part) {
      if (protects && contains("$`\\", c))
        text += '\\';
      text += c;
    }
  };
  Pacer pacer;
  for (size_t i = 0; i < prompt.size(); ++i) {
    pacer.step();
    if (prompt[i] != '\\' || i + 1 == prompt.size()) {
      text += prompt[i];
      continue;
    }
    ++i;
    const std::string_view rest = prompt.substr(i), digits = rest.substr(0, 3);
    if (const std::optional<String> meaning = escapeFor(shell, rest[0])) {
      addLiterally(*meaning);
    } else if (rest.starts_with("D{")) {
      const std::string_view format = rest.substr(0, rest.find('}')).substr(2);
      addLiterally(formatLocalTime(shell, format.empty() ? "%X" : format, shell.proc.now() / kSecond));
      i += format.size() + 2;
    } else if (std::all_of(digits.begin(), digits.end(), isOctalDigit)) {
      int code = 0;
      for (const char digit : digits)
        code = 8 * code + digit - '0';
      if (code & 0xff)
        text += static_cast<char>(code);
      i += digits.size() - 1;
    } else {
      append(text, rest[0] == '\\' ? "" : "\\", rest[0]);
    }
  }
  return text;
}

} // namespace

String formatLocalTime(Shell &shell, std::string_view format, int64_t seconds) {
  const Variable &variable = shell.variables.stored(slots::kTimeZone);
  const String name = shell.variables.textOf(slots::kTimeZone);
  const bool isSet = variable.is(kExported) && variable.hasValue();
  const TimeZone zone = localTimeZone(shell.proc, isSet ? std::optional<std::string_view>(name) : std::nullopt);
  return formatTime(format, zone.toCivil({seconds}), TimeDialect::Libc);
}

String abbreviateHome(Shell &shell, std::string_view path) {
  const String home = shell.variables.textOf(slots::kHome);
  const bool isBelow =
      home.size() > 1 && path.starts_with(home) && (path.size() == home.size() || path[home.size()] == '/');
  return isBelow ? concat('~', path.substr(home.size())) : String(path);
}

String expandPrompt(Shell &shell, std::string_view prompt) {
  const bool expands = shell.is(ShellOption::PromptVars) || shell.is(ShellOption::Posix);
  String text = replaceEscapes(shell, prompt, expands);
  if (!expands || ByteSet("$`\\").findIn(text) == kNotFound)
    return text;
  String problem;
  try {
    return String(shell.expandToText(text, Fragment::Document).text());
  } catch (ShellError &error) {
    problem = std::move(error.message);
  }
  if (!problem.empty())
    shell.report(problem);
  return text;
}

String expandPromptQuietly(Shell &shell, Slot slot) {
  const Override status(shell.status), simple(shell.simpleStatus), substitution(shell.substitutionStatus);
  const Override quiet(shell.options);
  shell.options.set(ShellOption::XTrace, false);
  return expandPrompt(shell, shell.variables.textOf(slot));
}

} // namespace vshvm
