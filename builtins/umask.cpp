#include "builtins/arguments.h"

namespace vshvm {
namespace {

// The permission bits that a letter of a symbolic mode stands for.
unsigned bitsFor(char letter) {
  switch (letter) {
  case 'u': return 0700;
  case 'g': return 0070;
  case 'o': return 0007;
  case 'r': return 0444;
  case 'w': return 0222;
  case 'x': return 0111;
  default: return 0777;
  }
}

// Changes the permissions that the mask allows. False after a message.
bool applySymbolic(Shell &shell, std::string_view text, unsigned &allowed) {
  for (const std::string_view clause : split(text, ',')) {
    const size_t operatorAt = std::min(clause.find_first_not_of("ugoa"), clause.size());
    const char operation = operatorAt < clause.size() ? clause[operatorAt] : '\0';
    if (operation != '+' && operation != '-' && operation != '=')
      return shell.refuse('`', operation, "': invalid symbolic mode operator");
    unsigned who = operatorAt == 0 ? 0777 : 0, bits = 0;
    for (const char c : clause.substr(0, operatorAt))
      who |= bitsFor(c);
    for (const char c : clause.substr(operatorAt + 1)) {
      if (!contains("rwx", c))
        return shell.refuse('`', c, "': invalid symbolic mode character");
      bits |= who & bitsFor(c);
    }
    if (operation == '=')
      allowed &= ~who;
    allowed = operation == '-' ? allowed & ~bits : allowed | bits;
  }
  return true;
}

String symbolic(unsigned allowed) {
  String text;
  for (const char who : {'u', 'g', 'o'}) {
    append(text, who == 'u' ? "" : ",", who, '=');
    for (const char permission : {'r', 'w', 'x'})
      if (allowed & bitsFor(who) & bitsFor(permission))
        text += permission;
  }
  return text;
}

int runUmask(Shell &shell, const Flags &flags, Words words) {
  unsigned mask = shell.proc.umask;
  const std::string_view text = words.empty() ? "" : words[0].text();
  if (!text.empty() && isDigit(text[0])) {
    mask = 0;
    for (const char digit : text) {
      mask = 8 * mask + digit - '0';
      if (!isOctalDigit(digit) || mask > 07777)
        return shell.warn(text, ": octal number out of range");
    }
  } else if (!words.empty()) {
    unsigned allowed = ~mask;
    if (!applySymbolic(shell, text, allowed))
      return 1;
    mask = ~allowed;
  }
  mask &= 0777;
  shell.proc.umask = mask;
  const bool asCommand = flags.has('p') && words.empty();
  if (flags.has('S'))
    return shell.write(concat(asCommand ? "umask -S " : "", symbolic(~mask), '\n'));
  if (!words.empty())
    return 0;
  return shell.write(concat(asCommand ? "umask 0" : "0", mask >> 6, mask >> 3 & 7, mask & 7, '\n'));
}

} // namespace

extern constexpr Builtin umaskBuiltin{"umask", withFlags<"Sp", runUmask>, "umask [-p] [-S] [mode]",
                                      "Show or set the permissions that new files do not get."};

} // namespace vshvm
