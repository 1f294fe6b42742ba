// declare, typeset, local, export and readonly.
#include "builtins/arguments.h"
#include "builtins/listing.h"
#include "text/quote.h"
#include "vm/shell/describe.h"

namespace vshvm {
namespace {

struct Request {
  Attributes added = 0, removed = 0;
  bool makesLocal = false, isGlobal = false, inherits = false;
  bool onlyMarks = false; // export and readonly
};

// One argument: NAME, NAME=VALUE, NAME[SUBSCRIPT]+=VALUE or NAME=(...).
struct Declaration {
  explicit Declaration(Value &word) : source(word.isList() ? word.list().items[0].view() : word.text()) {
    const size_t prefix = assignmentPrefixLength(source);
    appends = prefix > 0 && source[prefix - 2] == '+';
    reference = prefix ? source.substr(0, prefix - 1 - appends) : source;
    name = reference.substr(0, nameLength(reference));
    if (word.isList())
      elements = std::span(word.list().items).subspan(1);
    else if (prefix)
      value = word.slice(prefix, kNotFound);
  }

  bool hasSubscript() const { return name.size() < reference.size(); }
  bool assigns() const { return elements || !value.isUnset(); }

  std::string_view source, reference, name;
  bool appends;
  Value value;
  std::optional<Words> elements;
};

Request requestFrom(const Flags &flags) {
  Request request;
  for (size_t bit = 0; bit < kAttributeLetters.size(); ++bit) {
    request.added |= Attributes{flags.has(kAttributeLetters[bit])} << bit;
    request.removed |= Attributes{flags.hasPlus(kAttributeLetters[bit])} << bit;
  }
  if (const Attributes cases = request.added & kAnyCase) {
    request.removed |= std::has_single_bit(cases) ? kAnyCase & ~cases : kAnyCase;
    request.added &= ~request.removed;
  }
  return request;
}

bool checkNameref(Shell &shell, const Declaration &declaration, Slot slot) {
  const Value target = declaration.value.isUnset() ? shell.stored(slot).value : declaration.value;
  const ValueText text(target);
  if (declaration.hasSubscript() || declaration.elements || shell.stored(slot).is(kArray))
    return !shell.warn(declaration.reference, ": reference variable cannot be an array");
  if (!target.isUnset() && !declaration.appends && (text->empty() || referenceLength(*text) != text->size()))
    return !(text->empty() ? invalidName(shell, "")
                           : shell.warn('`', *text, "': invalid variable name for name reference"));
  if (text->substr(0, nameLength(*text)) != declaration.name)
    return true;
  if (shell.functionScope == 0)
    return !shell.warn(declaration.name, ": nameref variable self references not allowed");
  shell.warn("warning: ", declaration.name, ": circular name reference");
  return true;
}

bool checkChange(Shell &shell, const Request &request, const Declaration &declaration, const Variable &variable,
                 std::string_view name) {
  if (variable.is(kReadonly) && (declaration.assigns() || request.removed & kReadonly))
    return !shell.report(request.onlyMarks || declaration.elements ? "" : shell.builtinName,
                         {name, ": readonly variable"});
  if (variable.is(request.removed & kArray))
    return !shell.warn(name, ": cannot destroy array variables in this way");
  if (request.added & kAssociative && variable.is(kIndexed))
    return !shell.warn(name, ": cannot convert indexed to associative array");
  if (request.added & kIndexed && variable.is(kAssociative))
    return !shell.warn(name, ": cannot convert associative to indexed array");
  return true;
}

bool assignDeclared(Shell &shell, const Request &request, Declaration &declaration, const Target &target) {
  const Variable &variable = shell.binding(target.slot, request.isGlobal);
  const std::string_view text = declaration.value.view();
  if (request.added & kNameref) {
    Value &name = shell.edit(target.slot, request.isGlobal).value;
    name = declaration.appends ? Value(concat(name.view(), text)) : declaration.value;
    return true;
  }
  if (declaration.elements)
    return shell.assignArray(target.slot, *declaration.elements, declaration.appends, request.isGlobal);
  const bool isArray =
      request.added & kArray || (variable.is(kArray) && !request.onlyMarks && !declaration.hasSubscript());
  if (isArray && text.starts_with('(') && text.ends_with(')')) {
    Vector<Value> elements = shell.expand(text.substr(1, text.size() - 2), Fragment::Elements);
    return shell.assignArray(target.slot, elements, declaration.appends, request.isGlobal);
  }
  return shell.assign(target, Value::parsed(text), declaration.appends, request.isGlobal);
}

bool declareVariable(Shell &shell, const Request &request, Value &word) {
  chargeWork(8);
  Declaration declaration(word);
  std::optional<Target> target = shell.parseTarget(declaration.reference);
  if (!target || (request.onlyMarks && declaration.hasSubscript()))
    return !invalidName(shell, target ? declaration.reference : declaration.source);
  if (request.makesLocal && !shell.declareLocal(target->slot, request.inherits))
    return false;
  if (request.added & kNameref && !checkNameref(shell, declaration, target->slot))
    return false;
  const bool namesNameref = request.added & kNameref || (request.removed & kNameref && !declaration.assigns());
  if (!namesNameref && shell.binding(target->slot, request.isGlobal).is(kNameref) && !(target = shell.resolve(*target)))
    return false;
  const Slot slot = target->slot;
  if (!checkChange(shell, request, declaration, shell.binding(slot, request.isGlobal), shell.nameOf(slot)))
    return false;
  if (request.onlyMarks && !request.added && !declaration.assigns() && !shell.stored(slot).exists())
    return true;
  Attributes added = request.added & ~kReadonly;
  if (request.onlyMarks && !declaration.assigns())
    added &= ~kArray;
  Variable &variable = shell.edit(slot, request.isGlobal);
  if (added & kAssociative)
    added &= ~kIndexed;
  else if (declaration.hasSubscript() && !variable.is(kAssociative))
    added |= kIndexed;
  if (added & kArray && !variable.value.isUnset())
    Shell::makeArray(variable, added & kArray);
  const Attributes before = variable.attributes;
  variable.attributes =
      (before & ~request.removed) | added | kDeclared | (request.onlyMarks && before & kTemporary ? kStays : 0);
  shell.changed(slot, before | added, false);
  const bool succeeded = !declaration.assigns() || assignDeclared(shell, request, declaration, *target);
  shell.edit(slot, request.isGlobal).attributes |= request.added & ~request.removed & kReadonly;
  return succeeded;
}

void printFunction(Shell &shell, const Function &function, bool namesOnly, bool withAttributes) {
  String text;
  if (!namesOnly)
    appendFunction(text, function);
  if (withAttributes && (namesOnly || function.attributes))
    append(text, "declare -f", attributeLetters(function.attributes), ' ', function.name.view(), '\n');
  else if (namesOnly && shell.is(ShellOption::ExtDebug))
    append(text, function.name.view(), ' ', function.definition->line + function.lineOffset, ' ',
           function.source.view(), '\n');
  else if (namesOnly)
    append(text, function.name.view(), '\n');
  shell.proc.out().write(text);
}

int declareFunctions(Shell &shell, const Request &request, const Flags &flags, Words names) {
  constexpr Attributes kOfFunctions = kReadonly | kExported | kTraced;
  if (names.empty())
    for (const Slot slot : shell.sortedFunctions())
      if (!request.added || shell.function(slot)->attributes & request.added)
        printFunction(shell, *shell.function(slot), flags.has('F'), true);
  int status = 0;
  for (Value &word : names) {
    const std::string_view name = word.text();
    const Slot slot = shell.slotOf(name);
    const Function *function = shell.function(slot);
    if (!function && !request.onlyMarks && assignmentPrefixLength(name))
      return shell.warn("cannot use `-f' to make functions");
    if (!function) {
      status = request.onlyMarks ? shell.warn(name, ": not a function")
               : flags.has('p')  ? shell.warn(name, ": not found")
                                 : 1;
    } else if (!request.onlyMarks && (flags.has('p') || !((request.added | request.removed) & kOfFunctions))) {
      printFunction(shell, *function, flags.has('F'), flags.has('p'));
    } else if (function->attributes & request.removed & kReadonly) {
      status = shell.warn(name, ": readonly function");
    } else {
      Ref<Function> changed = makeRef<Function>(*function);
      changed->attributes = (changed->attributes | (request.added & kOfFunctions)) & ~request.removed;
      shell.setFunction(slot, std::move(changed));
    }
  }
  return status;
}

void printVariable(Shell &shell, Slot slot, const Request &request) {
  String text;
  if (request.onlyMarks && shell.is(ShellOption::Posix)) {
    append(text, shell.builtinName, ' ', shell.nameOf(slot));
    appendInitializer(text, shell.variable(slot), shell.utf8);
  } else {
    appendDeclaration(text, shell.nameOf(slot), shell.variable(slot), shell.utf8);
  }
  shell.proc.out().writeLine(text);
}

int printVariables(Shell &shell, const Request &request, Words names, bool onlyLocals) {
  const auto isShown = [&](const Variable &variable) {
    return variable.exists() && (!onlyLocals || variable.scope == shell.functionScope);
  };
  const Attributes kinds = request.added & kArray, marks = request.added & ~kArray;
  if (names.empty())
    for (const Slot slot : shell.sortedVariables())
      if (const Variable &each = shell.stored(slot);
          isShown(each) && (!kinds || each.is(kinds)) && (!marks || each.is(marks)))
        printVariable(shell, slot, request);
  int status = 0;
  for (Value &name : names) {
    if (const std::optional<Slot> slot = shell.world.names.find(name.text()); slot && isShown(shell.stored(*slot)))
      printVariable(shell, *slot, request);
    else
      status = shell.warn(name.text(), ": not found");
  }
  return status;
}

int declareAll(Shell &shell, const Request &request, Words words) {
  int status = 0;
  for (Value &word : words)
    status |= !declareVariable(shell, request, word);
  return status;
}

template <bool kIsLocal> int runDeclare(Shell &shell, Words words) {
  if (kIsLocal && shell.functionScope == 0)
    return shell.warn("can only be used in a function");
  const Flags flags(shell, words, "+acfgilnprtuxAFGI");
  if (flags.failed())
    return kUsageStatus;
  Request request = requestFrom(flags);
  if (flags.has('f') || flags.has('F'))
    return declareFunctions(shell, request, flags, words);
  if (words.empty() && !kIsLocal && !request.added && !flags.has('p'))
    return printAllDefinitions(shell);
  if (words.empty() || flags.has('p'))
    return printVariables(shell, request, words, kIsLocal);
  request.isGlobal = flags.has('g');
  request.makesLocal = shell.functionScope != 0 && !request.isGlobal;
  request.inherits = flags.has('I');
  if (kIsLocal && words[0].view() == "-") {
    shell.saveOptionsLocally();
    words = words.subspan(1);
  }
  return declareAll(shell, request, words);
}

template <Attributes kMark> int runMark(Shell &shell, Words words) {
  const Flags flags(shell, words, "aAfnp");
  if (flags.failed())
    return kUsageStatus;
  Request request = requestFrom(flags);
  request.added &= ~kNameref;
  (flags.has('n') ? request.removed : request.added) |= flags.has('n') ? kMark & kExported : kMark;
  request.onlyMarks = true;
  if (flags.has('f'))
    return declareFunctions(shell, request, flags, words);
  if (words.empty())
    return printVariables(shell, request, words, false);
  // Their assignments are traced a second time, as plain ones.
  for (size_t i = 0; i < words.size() && shell.is(ShellOption::XTrace); ++i)
    if (const Declaration declaration(words[i]); !declaration.value.isUnset())
      shell.traceAssignment(declaration.reference, declaration.appends, declaration.value);
  const int status = declareAll(shell, request, words);
  return status ? endIfPosix(shell, status) : 0;
}

constexpr std::string_view kDeclareSummary = "Give variables values and attributes, or show them.";

} // namespace

int printAllDefinitions(Shell &shell) {
  for (const Slot slot : shell.sortedVariables()) {
    const Variable &variable = shell.variable(slot);
    if (!variable.hasValue())
      continue;
    String text = concat(shell.nameOf(slot), '=');
    if (variable.is(kArray))
      appendArray(text, variable, shell.utf8);
    else if (needsAnsiCQuotes(variable.value.view(), shell.utf8) && !shell.is(ShellOption::Posix))
      appendAnsiCQuoted(text, variable.value.view(), shell.utf8);
    else if (!variable.value.isEmpty())
      appendTraceQuoted(text, *ValueText(variable.value), shell.utf8);
    shell.proc.out().writeLine(text);
  }
  if (!shell.is(ShellOption::Posix))
    for (const Slot slot : shell.sortedFunctions())
      printFunction(shell, *shell.function(slot), false, false);
  return 0;
}

extern constexpr Builtin declareBuiltin{
    "declare", runDeclare<false>, "declare [-aAfFgiIlnrtux] [name[=value] ...] or declare -p [-aAfFilnrtux] [name ...]",
    kDeclareSummary};
extern constexpr Builtin typesetBuiltin{
    "typeset", runDeclare<false>, "typeset [-aAfFgiIlnrtux] name[=value] ... or typeset -p [-aAfFilnrtux] [name ...]",
    kDeclareSummary};
extern constexpr Builtin localBuiltin{"local", runDeclare<true>, "local [option] name[=value] ...",
                                      "Make variables that last until the function returns."};
extern constexpr Builtin exportBuiltin{"export", runMark<kExported>, "export [-fn] [name[=value] ...] or export -p",
                                       "Pass variables or functions on to commands.", true};
extern constexpr Builtin readonlyBuiltin{"readonly", runMark<kReadonly>,
                                         "readonly [-aAf] [name[=value] ...] or readonly -p",
                                         "Keep variables or functions from changing.", true};

} // namespace vshvm
