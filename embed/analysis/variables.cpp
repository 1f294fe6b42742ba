// Looks through the builtins that take the names of variables. A name can have a subscript, which can hold a command.
#include "embed/analysis/findings.h"
#include "vm/kernel/gaps/word_list.h"

#include <algorithm>

namespace vshvm::analysis {
namespace {

// Their values decide what runs, or are evaluated.
constexpr WordList kSteeringVariables = "PATH EXECIGNORE BASH_ENV ENV BASH_CMDS BASH_ALIASES BASH_FUNC_* LD_* "
                                        "SHELLOPTS BASHOPTS PS0 PS1 PS2 PS4 PROMPT_COMMAND "
                                        "RANDOM SRANDOM OPTIND HISTCMD BASHPID";
constexpr WordList kDeclarations = "declare typeset local export readonly";
constexpr WordList kTakersOfNames = "read unset mapfile readarray getopts";

bool isOption(const Argument &word) { return word.text && word.text->starts_with('-'); }

bool readName(const Argument &word, Findings &findings) {
  return word.text && !contains(*word.text, '[') && readAssignment(*word.text, findings);
}

// With -i or -n, later assignments are evaluated. With -a or -A, a quoted value is.
bool readDeclaration(std::string_view command, Words arguments, Findings &findings) {
  bool makesArrays = false;
  for (const Argument &word : arguments) {
    if (isOption(word)) {
      if (word.text->find_first_of("inI") != kNotFound)
        return false;
      makesArrays |= word.text->find_first_of("aA") != kNotFound;
      continue;
    }
    const std::string_view name = word.source.substr(0, nameLength(word.source)),
                           rest = word.source.substr(name.size());
    if (!readAssignment(name, findings))
      return false;
    const bool isLiteralArray = (rest.starts_with("=(") || rest.starts_with("+=(")) && rest.ends_with(')');
    if (makesArrays || isLiteralArray)
      findings.arrays.add(name);
    if (rest.empty() || isLiteralArray)
      continue;
    if (makesArrays || !(rest.starts_with('=') || rest.starts_with("+=")))
      return false;
    if (command != "export" && command != "readonly")
      findings.declared.add(name);
  }
  return true;
}

// Any word may be a name, and so may what follows the letter of -a.
bool readTakerOfNames(std::string_view command, Words arguments, Findings &findings) {
  const bool hasCallback = command == "mapfile" || command == "readarray";
  for (Argument word : arguments) {
    if (hasCallback && isOption(word) && contains(*word.text, 'C'))
      return false;
    if (isOption(word))
      word.text->erase(0, word.text->find('a') + 1);
    if (!readName(word, findings))
      return false;
    findings.arrays.add(*word.text);
  }
  return true;
}

// %n stores a count in the variable that its argument names.
bool mayStoreCount(std::string_view format) {
  for (size_t offset = format.find('%'); offset != kNotFound; offset = format.find('%', offset + 1)) {
    offset = format.find_first_not_of("#'-+ .*0123456789hjlLtz", offset + 1);
    if (offset == kNotFound || format[offset] == 'n')
      return offset != kNotFound;
  }
  return false;
}

bool readPrintf(Words arguments, Findings &findings) {
  for (; arguments.size() > 1 && arguments[0].text == "-v"; arguments = arguments.subspan(2))
    if (!readName(arguments[1], findings))
      return false;
  arguments = arguments.subspan(!arguments.empty() && arguments[0].text == "--");
  const std::optional<std::string> format = arguments.empty() ? "" : arguments[0].text;
  return format && !format->starts_with("-v") && !mayStoreCount(*format);
}

// A word that is not constant may turn out to be -v.
bool isPlainTest(Words arguments) {
  bool mayFollowOption = false;
  for (const Argument &word : arguments) {
    if (word.maySplit || (mayFollowOption && (!word.text || contains(*word.text, '['))))
      return false;
    mayFollowOption = !word.text || word.text == "-v";
  }
  return true;
}

// Its option -p takes a name.
bool isPlainWait(Words arguments) {
  return std::all_of(arguments.begin(), arguments.end(), [](const Argument &word) {
    return word.text ? !contains(*word.text, 'p') : word.source == "$!" || word.source == "\"$!\"";
  });
}

} // namespace

bool isDeclaration(std::string_view command) { return kDeclarations.has(command); }

bool readAssignment(std::string_view variable, Findings &findings) {
  findings.assigned.add(variable);
  return !kSteeringVariables.has(variable);
}

bool readVariableNames(std::string_view command, Words arguments, Findings &findings) {
  if (isDeclaration(command))
    return readDeclaration(command, arguments, findings);
  if (kTakersOfNames.has(command))
    return readTakerOfNames(command, arguments, findings);
  if (command == "printf")
    return readPrintf(arguments, findings);
  if (command == "test" || command == "[")
    return isPlainTest(arguments);
  return command != "wait" || isPlainWait(arguments);
}

} // namespace vshvm::analysis
