#include "builtins/arguments.h"
#include "text/quote.h"

namespace vshvm {
namespace {

void printAlias(Shell &shell, const Aliases::Entry &alias, bool withCommand) {
  String line;
  if (withCommand)
    line = alias.name.starts_with('-') ? "alias -- " : "alias ";
  append(line, alias.name, '=');
  appendSingleQuoted(line, alias.text);
  shell.proc.out().writeLine(line);
}

int runAlias(Shell &shell, const Flags &flags, Words words) {
  const bool withCommand = flags.has('p') || !shell.is(ShellOption::Posix);
  const Ref<Aliases> aliases = words.empty() || flags.has('p') ? shell.settings->aliases : nullptr;
  if (aliases)
    for (const Aliases::Entry &alias : aliases->entries)
      printAlias(shell, alias, withCommand);
  int status = 0;
  for (Value &word : words) {
    const std::string_view text = word.text(), name = text.substr(0, text.find('=', 1));
    const Aliases::Entry *known = shell.settings->aliases ? shell.settings->aliases->find(name) : nullptr;
    if (name.size() == text.size() && known)
      printAlias(shell, *known, withCommand);
    else if (name.size() == text.size())
      status = shell.warn(name, ": not found");
    else if (name.find_first_of(" \t\n|&;()<>'\"\\`$/") != kNotFound)
      status = shell.warn('`', name, "': invalid alias name");
    else
      shell.setAlias(name, text.substr(name.size() + 1));
  }
  return status;
}

int runUnalias(Shell &shell, const Flags &flags, Words words) {
  if (words.empty() && !flags.has('a'))
    return printUsage(shell);
  Ref<Aliases> &aliases = shell.settings.edit().aliases;
  shell.noteParsingChanged();
  if (flags.has('a')) {
    aliases = nullptr;
    return 0;
  }
  int status = 0;
  for (Value &word : words)
    if (!aliases || !aliases.edit().remove(word.text()))
      status = shell.warn(word.text(), ": not found");
  return status;
}

} // namespace

extern constexpr Builtin aliasBuiltin{"alias", withFlags<"p", runAlias>, "alias [-p] [name[=value] ... ]",
                                      "Define aliases, or show them."};
extern constexpr Builtin unaliasBuiltin{"unalias", withFlags<"a", runUnalias>, "unalias [-a] name [name ...]",
                                        "Remove aliases."};

} // namespace vshvm
