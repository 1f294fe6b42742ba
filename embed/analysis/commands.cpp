// Looks through the commands that start others, or that evaluate their arguments.
#include "embed/analysis/findings.h"
#include "embed/registry.h"
#include "text/option_scanner.h"
#include "vm/kernel/gaps/word_list.h"

#include <algorithm>

namespace vshvm::analysis {
namespace {

constexpr int kDeepest = 32;
constexpr WordList kOpaqueCommands =
    "source . alias enable hash fc let compgen su runuser script watch chroot run-parts";
// The options of the shell that change how later text is read.
constexpr WordList kRereadingOptions = "keyword histexpand posix expand_aliases";

// Its command follows its options, and so many operands.
struct Launcher {
  std::string_view name;
  std::string_view opaqueLetters = {}; // Options that give the command another meaning, or another directory.
  size_t ownOperands = 0;
};

constexpr Launcher kLaunchers[] = {{"env", "SC"}, {"flock", "c", 1}, {"nice"}, {"nohup"},          {"setsid"},
                                   {"stdbuf"},    {"sudo", "sieDR"}, {"time"}, {"timeout", "", 1}, {"xargs", "Ii"},
                                   {"builtin"},   {"command"},       {"exec"}};
constexpr Option kOptionsOfBuiltins[] = {noEffect('p', "", "", ""), noEffect('c', "", "", ""),
                                         noEffect('l', "", "", ""), noEffect('a', "", "NAME", "")};

std::span<const Option> optionsOf(std::string_view name) {
  for (const Command *command : registry().commands)
    if (command->name == name)
      return command->options;
  return kOptionsOfBuiltins;
}

// Those before the first that is not constant.
Vector<std::string_view> constantTexts(Words words) {
  Vector<std::string_view> texts;
  for (const Argument &word : words) {
    if (!word.text)
      break;
    texts.push_back(*word.text);
  }
  return texts;
}

// Where its command starts, if that can be told.
std::optional<size_t> findLaunched(const Launcher &launcher, Words arguments, Findings &findings) {
  const Vector<std::string_view> texts = constantTexts(arguments);
  OptionScanner scanner(texts);
  size_t ownOperands = launcher.ownOperands;
  for (OptionScanner::Kind kind = scanner.next(); kind != OptionScanner::Kind::End; kind = scanner.next()) {
    const std::string_view word = scanner.word();
    if (kind != OptionScanner::Kind::Operand) {
      const auto match = scanner.match<Option>({optionsOf(launcher.name)});
      if (match.problem != OptionScanner::Problem::None || contains(launcher.opaqueLetters, match.option->letter))
        return std::nullopt;
      if (match.option->name == "process-slot-var") // With it, xargs sets any variable.
        return std::nullopt;
    } else if (ownOperands > 0) {
      --ownOperands;
    } else if (word == "-") {
      return std::nullopt;
    } else if (!contains(word, '=') || (launcher.name != "env" && launcher.name != "sudo")) {
      return texts.size() - scanner.rest().size() - 1;
    } else if (!readAssignment(word.substr(0, word.find('=')), findings)) {
      return std::nullopt;
    }
  }
  return texts.size() == arguments.size() ? std::optional(texts.size()) : std::nullopt;
}

// Each of these is false if the command may run something that it could not find.

bool readLauncher(const Launcher &launcher, Words arguments, Findings &findings) {
  if (launcher.name == "command" && !arguments.empty() && (arguments[0].text == "-v" || arguments[0].text == "-V"))
    return true;
  const std::optional<size_t> start = findLaunched(launcher, arguments, findings);
  if (!start)
    return false;
  std::vector<Argument> launched(arguments.begin() + *start, arguments.end());
  if (launcher.name == "xargs")
    launched.push_back(launched.empty() ? Argument{"echo", "echo"} : Argument{"...", std::nullopt, true});
  readCommand(launched, findings);
  return launched.empty() || !isDeclaration(launched.front().text.value_or("")); // Its words would be split.
}

bool readFind(Words arguments, Findings &findings) {
  constexpr WordList kActions = "-exec -execdir -ok -okdir";
  std::optional<std::vector<Argument>> action;
  for (const Argument &word : arguments) {
    if (word.text && kActions.has(*word.text)) {
      if (action) // The first may have been the value of a test, as in `-name -exec`.
        return false;
      action.emplace();
      findings.changesDirectory |= word.text->ends_with("dir");
    } else if (!action) {
      continue;
    } else if (word.text == ";" || (word.text == "+" && !action->empty() && !action->back().text)) {
      readCommand(*action, findings);
      action.reset();
    } else {
      const bool isReplaced = word.text && contains(*word.text, "{}");
      action->push_back(isReplaced ? Argument{word.source, std::nullopt, true} : word);
    }
  }
  return constantTexts(arguments).size() == arguments.size();
}

// Those of `set` or `shopt`.
bool arePlainOptions(Words arguments) {
  for (const Argument &word : arguments) {
    if (!word.text || kRereadingOptions.has(*word.text))
      return false;
    if (word.text->starts_with('-') && word.text->find_first_of("kH") != kNotFound)
      return false;
  }
  return true;
}

bool readSet(Words arguments) {
  const auto end =
      std::find_if(arguments.begin(), arguments.end(), [](const Argument &word) { return word.text == "--"; });
  return arePlainOptions(arguments.first(end - arguments.begin()));
}

bool readShell(Words arguments, Findings &findings) {
  const Vector<std::string_view> texts = constantTexts(arguments);
  bool hasScript = false;
  for (size_t index = 0; index < texts.size(); ++index) {
    const std::string_view word = texts[index];
    if (!word.starts_with('-') && !word.starts_with('+')) {
      if (hasScript)
        readScript(word, findings);
      return hasScript && arePlainOptions(arguments.first(index));
    }
    if (word.find_first_not_of("ceuxvo", 1) != kNotFound)
      return false;
    hasScript |= contains(word, 'c');
    index += std::count(word.begin(), word.end(), 'o');
  }
  return false;
}

bool readEval(Words arguments, Findings &findings) {
  const Vector<std::string_view> texts = constantTexts(arguments);
  if (texts.size() < arguments.size())
    return false;
  String script;
  for (const std::string_view text : Args(texts).subspan(!texts.empty() && texts.front() == "--"))
    append(script, text, ' ');
  readScript(script, findings);
  return true;
}

bool readTrap(Words arguments, Findings &findings) {
  arguments = arguments.subspan(!arguments.empty() && arguments[0].text == "--");
  const std::optional<std::string> action = arguments.empty() ? "" : arguments[0].text;
  if (action && arguments.size() > 1 && action != "-" && action != "-p")
    readScript(*action, findings);
  return action.has_value();
}

bool readArguments(std::string_view name, Words arguments, Findings &findings) {
  for (const Launcher &launcher : kLaunchers)
    if (launcher.name == name)
      return readLauncher(launcher, arguments, findings);
  if (name == "find")
    return readFind(arguments, findings);
  if (name == "bash" || name == "sh" || name == "dash" || name == "rbash")
    return readShell(arguments, findings);
  if (name == "eval")
    return readEval(arguments, findings);
  if (name == "trap")
    return readTrap(arguments, findings);
  if (name == "jobs")
    return arguments.empty() || (arguments.size() == 1 && arguments[0].text); // With -x it runs a command.
  if (name == "set")
    return readSet(arguments);
  if (name == "shopt")
    return arePlainOptions(arguments);
  findings.changesDirectory |= name == "cd" || name == "pushd" || name == "popd";
  return !kOpaqueCommands.has(name) && readVariableNames(name, arguments, findings);
}

std::string sourceOf(Words words) {
  std::string source;
  for (const Argument &word : words)
    source.append(source.empty() ? "" : " ").append(word.source);
  return source;
}

} // namespace

void readCommand(Words words, Findings &findings) {
  if (words.empty())
    return;
  const std::optional<std::string> &name = words.front().text;
  if (!name || findings.depth == kDeepest)
    return findings.addDynamic(sourceOf(words));
  findings.commands.add(*name);
  ++findings.depth;
  const bool splitsValues = isDeclaration(*name) && words.front().source != *name; // As `\export A=$b` does.
  if (!readArguments(std::string_view(*name).substr(name->rfind('/') + 1), words.subspan(1), findings) || splitsValues)
    findings.addDynamic(sourceOf(words));
  --findings.depth;
}

} // namespace vshvm::analysis
