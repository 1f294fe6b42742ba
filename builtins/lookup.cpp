// The builtins about what a command name means: type, command, hash and enable.
#include "builtins/arguments.h"
#include "text/format/padding.h"
#include "text/quote.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/describe.h"

namespace vshvm {
namespace {

struct Inquiry {
  enum class Form : uint8_t { Sentence, Kind, PathOnly, Reusable };

  Form form = Form::Sentence;
  bool wantsAll = false, skipsFunctions = false, onlyFiles = false, usesDefaultPath = false;
};

Vector<String> filesNamed(Shell &shell, std::string_view name, const Inquiry &inquiry) {
  Vector<String> files;
  if (contains(name, '/')) {
    if (shell.proc.findCommand(name, ""))
      files.emplace_back(name);
  } else if (inquiry.wantsAll) {
    const String path = shell.variables.textOf(slots::kPath);
    for (const std::string_view folder : split(path, ':'))
      if (Result<String> file = shell.proc.findCommand(name, folder))
        files.push_back(std::move(*file));
  } else {
    String file = findProgram(shell, name, inquiry.usesDefaultPath);
    if (!file.empty())
      files.push_back(std::move(file));
  }
  return files;
}

// Its remembered path, or unset. Asking counts as a hit.
Value useHashed(Shell &shell, std::string_view name) {
  const ShellSettings::HashedCommand *known = shell.settings->findHashed(name);
  if (!known)
    return {};
  ShellSettings::HashedCommand entry = *known;
  shell.settings.edit().hash(name, entry.path.view(), entry.hits + 1);
  return std::move(entry.path);
}

bool describeCommand(Shell &shell, std::string_view name, const Inquiry &inquiry) {
  using Form = Inquiry::Form;
  bool found = false;
  // Returns whether to stop.
  const auto say = [&](std::string_view kind, std::string_view sentence, std::string_view reusable) {
    if (inquiry.form == Form::Sentence)
      shell.proc.out().print(name, " is ", sentence, '\n');
    else if (inquiry.form != Form::PathOnly || kind == "file")
      shell.proc.out().writeLine(inquiry.form == Form::Kind ? kind : reusable);
    found = true;
    return !inquiry.wantsAll;
  };
  if (!inquiry.onlyFiles) {
    const Aliases *aliases = shell.parseSettings().aliases;
    if (const Aliases::Entry *alias = aliases ? aliases->find(name) : nullptr) {
      String definition = concat("alias ", name, '=');
      appendSingleQuoted(definition, alias->text);
      if (say("alias", concat("aliased to `", alias->text, '\''), definition))
        return true;
    }
    if (isReservedWord(name) && say("keyword", "a shell keyword", name))
      return true;
    const std::optional<Slot> slot = shell.world.names.find(name);
    if (const Function *function = slot && !inquiry.skipsFunctions ? shell.commands.function(*slot) : nullptr) {
      String sentence = "a function\n";
      appendFunction(sentence, *function);
      sentence.pop_back();
      if (say("function", sentence, name))
        return true;
    }
    if (slot && shell.commands.builtin(*slot))
      if (say("builtin", shell.commands.isPosixSpecial(*slot) ? "a special shell builtin" : "a shell builtin", name))
        return true;
  }
  if (const Value hashed = inquiry.wantsAll || inquiry.usesDefaultPath ? Value() : useHashed(shell, name);
      !hashed.isUnset())
    return say("file", concat("hashed (", hashed.view(), ')'), hashed.view());
  for (const String &file : filesNamed(shell, name, inquiry))
    say("file", file, file);
  return found;
}

// Returns how many were found.
size_t describeAll(Shell &shell, Words names, const Inquiry &inquiry) {
  size_t count = 0;
  for (Value &name : names) {
    if (describeCommand(shell, name.text(), inquiry))
      ++count;
    else if (inquiry.form == Inquiry::Form::Sentence)
      shell.warn(name.text(), ": not found");
  }
  return count;
}

int runType(Shell &shell, const Flags &flags, Words words) {
  Inquiry inquiry{.wantsAll = flags.has('a'), .skipsFunctions = flags.has('f'), .onlyFiles = flags.has('P')};
  if (const char form = flags.lastOf("tpP"))
    inquiry.form = form == 't' ? Inquiry::Form::Kind : Inquiry::Form::PathOnly;
  return describeAll(shell, words, inquiry) != words.size();
}

int runCommand(Shell &shell, const Flags &flags, Words words) {
  if (words.empty())
    return 0;
  if (flags.has('p') && shell.is(ShellOption::Restricted))
    return shell.warn("-p: restricted");
  if (const char letter = flags.lastOf("vV")) {
    const Inquiry::Form form = letter == 'v' ? Inquiry::Form::Reusable : Inquiry::Form::Sentence;
    return describeAll(shell, words, {.form = form, .usesDefaultPath = flags.has('p')}) == 0;
  }
  const Override inside(shell.isInsideCommandBuiltin, true);
  return shell.commands.invoke(words, {.skipsFunctions = true, .usesDefaultPath = flags.has('p')});
}

void printHashTable(Shell &shell, bool asCommands) {
  const auto commands = inHashOrder(shell.settings->hashedCommands, kCommandBuckets);
  Writer &out = shell.proc.out();
  if (!asCommands)
    out.write(commands.empty() ? "hash: hash table empty\n" : "hits\tcommand\n");
  for (const ShellSettings::HashedCommand &command : commands) {
    if (asCommands)
      out.print("builtin hash -p ", command.path.view(), ' ', command.name.view(), '\n');
    else
      out.print(alignRight(command.hits, 4), '\t', command.path.view(), '\n');
  }
}

int hashOne(Shell &shell, const Flags &flags, std::string_view name, bool isOneOfMany) {
  if (flags.has('t') || flags.has('d')) {
    const Value known = useHashed(shell, name);
    if (known.isUnset())
      return shell.warn(name, ": not found");
    if (flags.has('d'))
      std::erase_if(shell.settings.edit().hashedCommands,
                    [&](const auto &command) { return command.name.view() == name; });
    else if (flags.has('l'))
      shell.proc.out().print("builtin hash -p ", known.view(), ' ', name, '\n');
    else
      shell.proc.out().print(isOneOfMany ? concat(name, '\t') : String(), known.view(), '\n');
    return 0;
  }
  const Slot slot = shell.slotOf(name);
  if (contains(name, '/') || (!flags.has('p') && (shell.commands.function(slot) || shell.commands.builtin(slot))))
    return 0;
  const String path = flags.has('p') ? String(flags.argument('p').value_or("")) : findProgram(shell, name);
  if (path.empty())
    return shell.warn(name, ": not found");
  if (flags.has('p') && !mayHash(shell, path))
    return 1;
  shell.settings.edit().hash(name, path, 0);
  return 0;
}

int runHash(Shell &shell, Words words) {
  if (!shell.is(ShellOption::HashAll))
    return shell.warn("hashing disabled");
  const Flags flags(shell, words, "dlp:rt");
  if (flags.failed())
    return kUsageStatus;
  if (words.empty() && (flags.has('d') || flags.has('t')))
    return shell.warn(flags.has('d') ? "-d" : "-t", ": option requires an argument");
  if (flags.has('r'))
    shell.settings.edit().hashedCommands.clear();
  else if (words.empty())
    printHashTable(shell, flags.has('l'));
  int status = 0;
  for (Value &word : words)
    status |= hashOne(shell, flags, word.text(), words.size() > 1);
  return status;
}

int runEnable(Shell &shell, const Flags &flags, Words words) {
  if (flags.has('f') || flags.has('d')) {
    shell.proc.kernel().noteUnsupported("enable", "-f");
    return shell.warn("dynamic loading not available");
  }
  for (size_t i = 0; i < shell.world.builtins.size() && (words.empty() || flags.has('p')); ++i) {
    const Builtin &builtin = *shell.world.builtins[i];
    const bool isDisabled = !shell.commands.builtin(slots::kFirstBuiltin + i);
    if ((flags.has('a') || isDisabled == flags.has('n')) && (builtin.isSpecial || !flags.has('s')))
      shell.proc.out().print(isDisabled ? "enable -n " : "enable ", builtin.name, '\n');
  }
  int status = 0;
  for (Value &word : flags.has('p') ? Words() : words) {
    const Slot slot = shell.slotOf(word.text());
    if (!shell.world.builtinAt(slot))
      status = shell.warn(word.text(), ": not a shell builtin");
    else if (shell.is(ShellOption::Restricted) && !flags.has('n') && !shell.commands.builtin(slot))
      status = shell.warn("restricted");
    else
      shell.commands.enableBuiltin(slot, !flags.has('n'));
  }
  return status;
}

} // namespace

extern constexpr Builtin typeBuiltin{"type", withFlags<"afptP", runType>, "type [-afptP] name [name ...]",
                                     "Say what each name would run."};
extern constexpr Builtin commandBuiltin{"command", withFlags<"pvV", runCommand>, "command [-pVv] command [arg ...]",
                                        "Run a command, passing over functions, or say what it is."};
extern constexpr Builtin hashBuiltin{"hash", runHash, "hash [-lr] [-p pathname] [-dt] [name ...]",
                                     "Show or change the remembered paths of commands."};
extern constexpr Builtin enableBuiltin{"enable", withFlags<"adnpsf:", runEnable>,
                                       "enable [-a] [-dnps] [-f filename] [name ...]",
                                       "Turn builtins on or, with -n, off."};

} // namespace vshvm
