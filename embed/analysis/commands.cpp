// Looks through the commands that start others, or that evaluate their arguments.
#include "embed/analysis/findings.h"
#include "embed/registry.h"
#include "text/option_scanner.h"
#include "vm/kernel/gaps/word_list.h"

#include <algorithm>

namespace vshvm::analysis {
namespace {

using Words = std::span<const Argument>;

constexpr int kDeepest = 32;
constexpr WordList kSteeringVariables = "PATH EXECIGNORE BASH_ENV ENV BASH_CMDS BASH_ALIASES BASH_FUNC_* PS4 LD_*";
constexpr WordList kOpaqueCommands =
    "source . alias enable hash fc let compgen su runuser script watch chroot run-parts";
constexpr WordList kDeclarations = "declare typeset local export readonly";
constexpr WordList kTakersOfNames = "read unset mapfile readarray getopts";

// Its command follows its options, and so many operands.
struct Launcher {
  std::string_view name;
  std::string_view opaqueLetters = {}; // Options that give the command another meaning, or another directory.
  size_t ownOperands = 0;
};

constexpr Launcher kLaunchers[] = {{"env", "SC"}, {"flock", "c", 1}, {"nice"}, {"nohup"},          {"setsid"},
                                   {"stdbuf"},    {"sudo", "sie"},   {"time"}, {"timeout", "", 1}, {"xargs", "Ii"},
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
std::optional<size_t> findLaunched(const Launcher &launcher, Words arguments) {
  const Vector<std::string_view> texts = constantTexts(arguments);
  OptionScanner scanner(texts);
  size_t ownOperands = launcher.ownOperands;
  for (OptionScanner::Kind kind = scanner.next(); kind != OptionScanner::Kind::End; kind = scanner.next()) {
    const std::string_view word = scanner.word();
    if (kind != OptionScanner::Kind::Operand) {
      const auto match = scanner.match<Option>({optionsOf(launcher.name)});
      if (match.problem != OptionScanner::Problem::None || contains(launcher.opaqueLetters, match.option->letter))
        return std::nullopt;
    } else if (ownOperands > 0) {
      --ownOperands;
    } else if (word == "-" || steersCommands(word.substr(0, word.find('=')))) {
      return std::nullopt;
    } else if (!contains(word, '=') || (launcher.name != "env" && launcher.name != "sudo")) {
      return texts.size() - scanner.rest().size() - 1;
    }
  }
  return texts.size() == arguments.size() ? std::optional(texts.size()) : std::nullopt;
}

// Each of these is false if the command may run something that it could not find.

bool readLauncher(const Launcher &launcher, Words arguments, Findings &findings) {
  if (launcher.name == "command" && !arguments.empty() && (arguments[0].text == "-v" || arguments[0].text == "-V"))
    return true;
  const std::optional<size_t> start = findLaunched(launcher, arguments);
  if (!start)
    return false;
  std::vector<Argument> launched(arguments.begin() + *start, arguments.end());
  if (launcher.name == "xargs" && !launched.empty())
    launched.push_back({"...", std::nullopt});
  readCommand(launched, findings);
  return true;
}

bool readFind(Words arguments, Findings &findings) {
  constexpr WordList kActions = "-exec -execdir -ok -okdir";
  std::optional<std::vector<Argument>> action;
  for (const Argument &word : arguments) {
    if (!action) {
      if (word.text && kActions.has(*word.text))
        action.emplace();
      findings.changesDirectory |= action && word.text->ends_with("dir");
    } else if (word.text == ";" || (word.text == "+" && !action->empty() && !action->back().text)) {
      readCommand(*action, findings);
      action.reset();
    } else {
      action->push_back({word.source, word.text && contains(*word.text, "{}") ? std::nullopt : word.text});
    }
  }
  return constantTexts(arguments).size() == arguments.size();
}

bool readShell(Words arguments, Findings &findings) {
  const Vector<std::string_view> texts = constantTexts(arguments);
  bool hasScript = false;
  for (size_t index = 0; index < texts.size(); ++index) {
    const std::string_view word = texts[index];
    if (!word.starts_with('-') && !word.starts_with('+')) {
      if (hasScript)
        readScript(word, findings);
      return hasScript;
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
  if (action && arguments.size() > 1 && !action->starts_with('-'))
    readScript(*action, findings);
  return action.has_value();
}

// A name can have a subscript, which can hold a command.
bool isPlainName(const Argument &word) {
  return word.text && !contains(*word.text, '[') &&
         !steersCommands(word.text->substr(0, word.text->find_first_of("+=")));
}

// With -i or -n, later assignments are evaluated. With -a or -A, a quoted value is.
bool isPlainDeclaration(Words arguments) {
  bool makesArrays = false;
  for (const Argument &word : arguments) {
    if (word.text && word.text->starts_with('-')) {
      if (word.text->find_first_of("in") != kNotFound)
        return false;
      makesArrays |= word.text->find_first_of("aA") != kNotFound;
      continue;
    }
    const std::string_view name = word.source.substr(0, nameLength(word.source)),
                           rest = word.source.substr(name.size());
    const bool isAssignment = rest.starts_with('=') || rest.starts_with("+=");
    const bool isLiteralArray = rest.starts_with("=(") || rest.starts_with("+=(");
    if (steersCommands(name) || !(isAssignment ? isLiteralArray || !makesArrays : rest.empty()))
      return false;
  }
  return true;
}

bool namesOnlyPlainVariables(std::string_view name, Words arguments) {
  if (kDeclarations.has(name))
    return isPlainDeclaration(arguments);
  const bool hasCallback = name == "mapfile" || name == "readarray";
  if (kTakersOfNames.has(name))
    return std::all_of(arguments.begin(), arguments.end(), [&](const Argument &word) {
      return isPlainName(word) && !(hasCallback && word.text->starts_with('-') && contains(*word.text, 'C'));
    });
  if (name == "printf" && !arguments.empty() && arguments[0].text != "-v")
    return arguments[0].text && !arguments[0].text->starts_with("-v");
  if (name != "printf" && name != "test" && name != "[" && name != "wait")
    return true;
  const std::string_view option = name == "wait" ? "-p" : "-v";
  return std::adjacent_find(arguments.begin(), arguments.end(), [&](const Argument &first, const Argument &second) {
           return first.text == option && !isPlainName(second);
         }) == arguments.end();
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
    return arguments.size() < 2; // With -x it runs a command.
  findings.changesDirectory |= name == "cd" || name == "pushd" || name == "popd";
  return !kOpaqueCommands.has(name) && namesOnlyPlainVariables(name, arguments);
}

std::string sourceOf(Words words) {
  std::string source;
  for (const Argument &word : words)
    source.append(source.empty() ? "" : " ").append(word.source);
  return source;
}

} // namespace

bool steersCommands(std::string_view variable) { return kSteeringVariables.has(variable); }

void readCommand(Words words, Findings &findings) {
  if (words.empty())
    return;
  const std::optional<std::string> &name = words.front().text;
  if (!name || findings.depth == kDeepest)
    return findings.addDynamic(sourceOf(words));
  findings.commands.add(*name);
  ++findings.depth;
  if (!readArguments(std::string_view(*name).substr(name->rfind('/') + 1), words.subspan(1), findings))
    findings.addDynamic(sourceOf(words));
  --findings.depth;
}

} // namespace vshvm::analysis
