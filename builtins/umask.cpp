#include "builtins/arguments.h"

namespace vshvm {
namespace {

// Changes the permissions that the mask allows. False after a message.
bool applySymbolic(Shell &shell, std::string_view text, unsigned &allowed) {
  for (const std::string_view clause : split(text, ',')) {
    const size_t operatorAt = std::min(clause.find_first_not_of("ugoa"), clause.size());
    const char operation = operatorAt < clause.size() ? clause[operatorAt] : '\0';
    if (operation != '+' && operation != '-' && operation != '=')
      return !shell.warn('`', operation, "': invalid symbolic mode operator");
    unsigned who = operatorAt == 0 ? 0777 : 0, bits = 0;
    for (const char c : clause.substr(0, operatorAt))
      who |= c == 'u' ? 0700 : c == 'g' ? 070 : c == 'o' ? 07 : 0777;
    for (const char c : clause.substr(operatorAt + 1)) {
      if (!contains("rwx", c))
        return !shell.warn('`', c, "': invalid symbolic mode character");
      bits |= who & (c == 'r' ? 0444 : c == 'w' ? 0222 : 0111);
    }
    allowed = operation == '-' ? allowed & ~bits : (operation == '=' ? allowed & ~who : allowed) | bits;
  }
  return true;
}

String symbolic(unsigned allowed) {
  String text;
  for (int shift = 6; shift >= 0; shift -= 3) {
    append(text, "ogu"[shift / 3], '=');
    for (int bit = 2; bit >= 0; --bit)
      text.append(allowed >> shift >> bit & 1, "xwr"[bit]);
    text.append(shift > 0, ',');
  }
  return text;
}

int runUmask(Shell &shell, Words words) {
  const Flags flags(shell, words, "Sp");
  if (flags.failed())
    return kUsageStatus;
  unsigned mask = shell.proc.umask;
  if (const std::string_view text = words.empty() ? "" : words[0].text(); !text.empty() && isDigit(text[0])) {
    mask = 0;
    for (const char digit : text)
      if (mask = 8 * mask + digit - '0'; !isOctalDigit(digit) || mask > 07777)
        return shell.warn(text, ": octal number out of range");
  } else if (unsigned allowed = ~mask & 0777; !words.empty()) {
    if (!applySymbolic(shell, text, allowed))
      return 1;
    mask = ~allowed;
  }
  shell.proc.umask = mask &= 0777;
  if (!words.empty() && !flags.has('S'))
    return 0;
  const std::string_view command = !flags.has('p') || !words.empty() ? "" : flags.has('S') ? "umask -S " : "umask ";
  return shell.write(
      concat(command, flags.has('S') ? symbolic(~mask) : concat('0', mask >> 6, mask >> 3 & 7, mask & 7), '\n'));
}

} // namespace

extern constexpr Builtin umaskBuiltin{"umask", runUmask, "umask [-p] [-S] [mode]",
                                      "Show or set the permissions that new files do not get."};

} // namespace vshvm
