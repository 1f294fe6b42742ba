// compgen, complete and compopt.
#include "base/pacer.h"
#include "builtins/arguments.h"
#include "text/quote.h"
#include "vm/kernel/accounts.h"
#include "vm/shell/describe.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

struct Action {
  char name[10];
  char letter;
};

constexpr Action kActions[] = {{"alias", 'a'},  {"arrayvar", 0}, {"binding", 0},   {"builtin", 'b'},  {"command", 'c'},
                               {"disabled", 0}, {"enabled", 0},  {"export", 'e'},  {"function", 0},   {"helptopic", 0},
                               {"hostname", 0}, {"job", 'j'},    {"keyword", 'k'}, {"running", 0},    {"setopt", 0},
                               {"shopt", 0},    {"signal", 0},   {"stopped", 0},   {"variable", 'v'}, {"file", 'f'},
                               {"user", 'u'},   {"group", 'g'},  {"service", 's'}, {"directory", 'd'}};
constexpr std::string_view kOptions[] = {"bashdefault", "default", "dirnames", "filenames",
                                         "noquote",     "nosort",  "nospace",  "plusdirs"};
constexpr Letters kLetters = "abcdefgjko:prsuvA:G:W:P:S:X:F:C:DEI";

bool isGiven(const Flags &flags, char letter, std::string_view argument, bool isPlus = false) {
  return std::any_of(flags.given().begin(), flags.given().end(), [&](const Flags::Given &given) {
    return given.letter == letter && given.argument == argument && given.isPlus == isPlus;
  });
}

bool wants(const Flags &flags, const Action &action) {
  return (action.letter && flags.has(action.letter)) || isGiven(flags, 'A', action.name);
}

bool checkNames(Shell &shell, const Flags &flags) {
  for (const Flags::Given &given : flags.given()) {
    const char letter = given.letter;
    const std::string_view name = given.argument;
    const auto isNamed = [&](const Action &action) { return action.name == name; };
    if (letter == 'A' && std::none_of(std::begin(kActions), std::end(kActions), isNamed))
      return shell.refuse(name, ": invalid action name");
    if (letter == 'o' && std::find(std::begin(kOptions), std::end(kOptions), name) == std::end(kOptions))
      return shell.refuse(name, ": invalid option name");
  }
  return true;
}

class Completer {
public:
  Completer(Shell &shell, std::string_view word) : shell_(shell), word_(word) {}

  void addAction(std::string_view action) {
    const bool isCommand = action == "command";
    if ((action == "alias" || isCommand) && shell_.settings->aliases)
      for (const Aliases::Entry &alias : shell_.settings->aliases->entries)
        offer(alias.name);
    if (action == "keyword" || isCommand)
      for (const std::string_view keyword : reservedWords())
        offer(keyword);
    if (action == "function" || isCommand)
      for (const Slot slot : shell_.commands.sortedFunctions())
        offer(shell_.nameOf(slot));
    for (const Builtin *builtin : shell_.world.builtins) {
      const bool isEnabled = shell_.commands.builtin(shell_.slotOf(builtin->name));
      if (action == "builtin" || action == "helptopic" ||
          (isEnabled ? action == "enabled" || isCommand : action == "disabled"))
        offer(builtin->name);
    }
    if (isCommand)
      addPrograms();
    else if (action == "file" || action == "directory")
      addFiles(action == "directory");
    else if (action == "variable")
      addVariables(0);
    else if (action == "export" || action == "arrayvar")
      addVariables(action == "export" ? kExported : kArray);
    else
      addNames(action);
  }

  void addFiles(bool onlyDirectories) {
    const std::string_view folder = word_.substr(0, word_.rfind('/') + 1);
    const Result<Vector<DirectoryEntry>> entries = shell_.proc.files().list(folder.empty() ? "." : folder);
    for (const DirectoryEntry &entry : *entries) {
      const String path = concat(folder, entry.name);
      if (!onlyDirectories || shell_.proc.files().stat(path)->isDirectory())
        offer(path);
    }
  }

  // The list is split at IFS outside quotes, and each piece is then expanded without globbing.
  void addWords(std::string_view list) {
    const Separators separators = shell_.variables.separators();
    String source;
    Pacer pacer;
    for (size_t i = 0; i < list.size(); pacer.step()) {
      const size_t end = skipQuoted(list, i);
      const std::string_view piece = list.substr(i, end - i);
      if (piece.size() == 1 && separators.find(piece, 0) == 0)
        source += ' ';
      else if (piece == "\n")
        source += "'\n'";
      else
        append(source, piece.size() == 1 && contains(" \t|&;()<>#", piece[0]) ? "\\" : "", piece);
      i = end;
    }
    const Override options(shell_.options);
    shell_.options.set(ShellOption::NoGlob, true);
    for (Value &word : shell_.expand(source, Fragment::Words))
      offer(word.text());
  }

  void addFromFunction(std::string_view name) {
    const Function *function = shell_.commands.function(shell_.slotOf(name));
    if (!function) {
      shell_.warn("function `", name, "' not found");
      return;
    }
    shell_.variables.assignArray(shell_.slotOf("COMP_WORDS"), {});
    shell_.variables.assignNamed("COMP_CWORD", Value(int64_t{-1}));
    shell_.variables.assignNamed("COMP_LINE", Value::emptyText());
    shell_.variables.assignNamed("COMP_POINT", Value(int64_t{0}));
    Value call[] = {Value(name), Value("compgen"), Value(word_), Value::emptyText()};
    shell_.commands.callFunction(*function, call);
    forEachElement(shell_.variables.stored(shell_.slotOf("COMPREPLY")),
                   [&](const Value &, const Value &reply) { matches.emplace_back(*ValueText(reply)); });
    for (const std::string_view variable : {"COMP_WORDS", "COMP_CWORD", "COMP_LINE", "COMP_POINT", "COMPREPLY"})
      shell_.variables.unset({shell_.slotOf(variable)});
  }

  void addFromCommand(std::string_view command) {
    String source = concat("$(", command, " compgen ");
    appendSingleQuoted(source, word_);
    source += " '')";
    Value output = shell_.expandToText(source, Fragment::Word);
    for (const std::string_view line : split(output.text(), '\n'))
      if (!line.empty())
        matches.emplace_back(line);
  }

  void filter(std::string_view text) {
    const bool keeps = text.starts_with('!') && !(shell_.is(ShellOption::ExtGlob) && text.starts_with("!("));
    String source;
    for (size_t i = keeps ? 1 : 0; i < text.size(); ++i) {
      if (text[i] == '&') {
        appendEscapedPattern(source, word_);
        continue;
      }
      if (text.substr(i).starts_with("\\&"))
        ++i;
      source += text[i];
    }
    const Ref<Pattern> pattern = Pattern::compile(source, matchFlags(shell_));
    std::erase_if(matches, [&](const String &match) { return pattern->matches(match) != keeps; });
  }

  Vector<String> matches;

private:
  void offer(std::string_view candidate) {
    if (candidate.starts_with(word_))
      matches.emplace_back(candidate);
  }

  void addPrograms() {
    const String path = shell_.variables.textOf(slots::kPath);
    for (const std::string_view folder : split(path, ':')) {
      const Result<Vector<DirectoryEntry>> entries = shell_.proc.files().list(folder.empty() ? "." : folder);
      for (const DirectoryEntry &entry : *entries)
        if (entry.name.starts_with(word_) && shell_.proc.findCommand(entry.name, folder))
          offer(entry.name);
    }
  }

  void addVariables(Attributes wanted) {
    for (const Slot slot : shell_.variables.sorted())
      if (shell_.variables.current(slot).hasValue() && (!wanted || shell_.variables.stored(slot).is(wanted)))
        offer(shell_.nameOf(slot));
  }

  void addNames(std::string_view action) {
    Accounts accounts(shell_.proc);
    if (action == "user")
      for (const UserEntry &user : accounts.users())
        offer(user.name);
    if (action == "group")
      for (const GroupEntry &group : accounts.groups())
        offer(group.name);
    if (action == "setopt" || action == "shopt")
      for (const ShellOptionInfo &info : action == "setopt" ? setOptions() : shoptOptions())
        offer(info.name);
    for (int signal = 0; action == "signal" && signal <= kLastSignal; ++signal)
      offer(signal == 0 ? "EXIT" : concat("SIG", signalName(signal)));
    if (const JobTable *table = shell_.jobs.visible())
      for (const Ref<Job> &job : table->jobs())
        if (action == "job" || (!job->hasEnded() && action == (job->isStopped() ? "stopped" : "running")))
          offer(job->description.view().substr(0, job->description.view().find(' ')));
  }

  Shell &shell_;
  const std::string_view word_;
};

int runCompgen(Shell &shell, const Flags &flags, Words words) {
  if (!checkNames(shell, flags))
    return kUsageStatus;
  if (flags.isEmpty())
    return 0;
  for (const char letter : {'F', 'C'})
    if (flags.has(letter))
      shell.warn("warning: -", letter, " option may not work as you expect");
  Completer completer(shell, words.empty() ? "" : words[0].text());
  for (const Action &action : kActions)
    if (wants(flags, action))
      completer.addAction(action.name);
  Vector<Value> paths;
  if (const auto pattern = flags.argument('G'))
    expandGlob(shell, *pattern, paths);
  for (const Value &path : paths)
    completer.matches.emplace_back(path.view());
  if (const auto list = flags.argument('W'))
    completer.addWords(*list);
  if (const auto name = flags.argument('F'))
    completer.addFromFunction(*name);
  if (const auto command = flags.argument('C'))
    completer.addFromCommand(*command);
  if (const auto pattern = flags.argument('X'))
    completer.filter(*pattern);
  for (String &match : completer.matches) {
    match = concat(flags.argument('P').value_or(""), match, flags.argument('S').value_or(""));
    chargeScan(match.size());
  }
  if (isGiven(flags, 'o', "plusdirs") || (completer.matches.empty() && isGiven(flags, 'o', "dirnames")))
    completer.addFiles(true);
  if (completer.matches.empty() && isGiven(flags, 'o', "default"))
    completer.addFiles(false);
  for (const String &match : completer.matches)
    shell.proc.out().writeLine(match);
  return completer.matches.empty();
}

// Everything but the -o options, as `complete -p` shows it.
String describeActions(const Flags &flags) {
  String text;
  for (const char letter : std::string_view("abcdefgjksuv"))
    for (const Action &action : kActions)
      if (action.letter == letter && wants(flags, action))
        append(text, '-', letter, ' ');
  for (const Action &action : kActions)
    if (!action.letter && wants(flags, action))
      append(text, "-A ", action.name, ' ');
  for (const char letter : std::string_view("GWPSXCF")) {
    if (const std::optional<std::string_view> argument = flags.argument(letter)) {
      append(text, '-', letter, ' ', letter == 'F' ? *argument : "");
      if (letter != 'F')
        appendSingleQuoted(text, *argument);
      text += ' ';
    }
  }
  return text;
}

uint32_t optionBits(const Flags &flags, bool isPlus) {
  uint32_t bits = 0;
  for (size_t i = 0; i < std::size(kOptions); ++i)
    bits |= uint32_t{isGiven(flags, 'o', kOptions[i], isPlus)} << i;
  return bits;
}

void printCompletion(Shell &shell, const ShellSettings::Completion &completion, bool asCompopt) {
  shell.proc.out().write(asCompopt ? "compopt " : "complete ");
  for (size_t i = 0; i < std::size(kOptions); ++i)
    if (completion.options >> i & 1)
      shell.proc.out().print("-o ", kOptions[i], ' ');
    else if (asCompopt)
      shell.proc.out().print("+o ", kOptions[i], ' ');
  shell.proc.out().print(asCompopt ? "" : completion.actions.view(), completion.name.view(), '\n');
}

// Calls `use` with each named specification, which is null if there is none.
int forEachNamed(Shell &shell, const Flags &flags, Words words,
                 llvm::function_ref<bool(std::string_view, ShellSettings::Completion *)> use) {
  const char special = flags.lastOf("DEI");
  Value specialName(concat('-', special));
  int status = 0;
  for (Value &name : special ? Words(&specialName, 1) : words) {
    Vector<ShellSettings::Completion> &all = shell.settings.edit().completions;
    const auto found =
        std::find_if(all.begin(), all.end(), [&](const auto &each) { return each.name.view() == name.text(); });
    if (!use(name.text(), found == all.end() ? nullptr : &*found))
      status = shell.warn(name.text(), ": no completion specification");
  }
  return status;
}

int runComplete(Shell &shell, const Flags &flags, Words words) {
  if (!checkNames(shell, flags))
    return kUsageStatus;
  Vector<ShellSettings::Completion> &all = shell.settings.edit().completions;
  const bool prints = flags.has('p') || (flags.isEmpty() && words.empty());
  if (words.empty() && !flags.lastOf("DEI")) {
    if (!prints && !flags.has('r'))
      return printUsage(shell);
    if (!prints)
      all.clear();
    for (const ShellSettings::Completion &completion : inHashOrder(all, kCompletionBuckets))
      printCompletion(shell, completion, false);
    return 0;
  }
  return forEachNamed(shell, flags, words, [&](std::string_view name, ShellSettings::Completion *known) {
    if (known && prints)
      printCompletion(shell, *known, false);
    else if (known)
      all.erase(all.begin() + (known - all.data()));
    if (prints || flags.has('r'))
      return known != nullptr;
    all.push_back({Value(name), Value(describeActions(flags)), optionBits(flags, false)});
    return true;
  });
}

int runCompopt(Shell &shell, const Flags &flags, Words words) {
  if (!checkNames(shell, flags))
    return kUsageStatus;
  if (words.empty() && !flags.lastOf("DEI"))
    return shell.warn("not currently executing completion function");
  return forEachNamed(shell, flags, words, [&](std::string_view, ShellSettings::Completion *known) {
    if (known && !flags.lastOf("o"))
      printCompletion(shell, *known, true);
    else if (known)
      known->options = (known->options | optionBits(flags, false)) & ~optionBits(flags, true);
    return known != nullptr;
  });
}

} // namespace

extern constexpr Builtin compgenBuiltin{"compgen", withFlags<kLetters, runCompgen>,
                                        "compgen [-abcdefgjksuv] [-o option] [-A action] [-G globpat] [-W wordlist] "
                                        "[-F function] [-C command] [-X filterpat] [-P prefix] [-S suffix] [word]",
                                        "Print the ways to complete a word."};
extern constexpr Builtin completeBuiltin{
    "complete", withFlags<kLetters, runComplete>,
    "complete [-abcdefgjksuv] [-pr] [-DEI] [-o option] [-A action] [-G globpat] [-W wordlist] [-F function] "
    "[-C command] [-X filterpat] [-P prefix] [-S suffix] [name ...]",
    "Record, show or remove how a command's arguments are completed."};
extern constexpr Builtin compoptBuiltin{"compopt", withFlags<"+o:DEI", runCompopt>,
                                        "compopt [-o|+o option] [-DEI] [name ...]",
                                        "Show or change the options of a recorded completion."};

} // namespace vshvm
