// declare, typeset, local, export and readonly.
#include "builtins/arguments.h"
#include "text/quote.h"
#include "vm/shell/describe.h"
#include "vm/shell/frame.h"
#include "vm/shell/trace.h"

namespace vshvm {
namespace {

struct Request {
  Attributes added = 0, removed = 0;
  bool makesLocal = false, isGlobal = false, inherits = false;
  bool onlyMarks = false; // export and readonly
};

// One argument: NAME, NAME=VALUE, NAME[SUBSCRIPT]+=VALUE or NAME=(...).
struct Declaration {
  Declaration(const Shell &shell, Value &word) : source(word.isList() ? word.list().items[0].view() : word.text()) {
    size_t prefix = assignmentPrefixLength(source);
    if (prefix == 0 && shell.is(ShellOption::AssocExpandOnce) && contains(source, "]=")) // A key may be any text.
      prefix = source.find("]=") + 2;
    appends = prefix > 0 && source[prefix - 2] == '+';
    reference = prefix ? source.substr(0, prefix - (appends ? 2 : 1)) : source;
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

bool isParenthesized(std::string_view text) { return text.starts_with('(') && text.ends_with(')'); }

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
  const Value &old = shell.variables.stored(slot).value;
  Value target = declaration.value.isUnset() ? old : declaration.value;
  if (declaration.appends)
    target = Value(concat(*ValueText(old), *ValueText(target)));
  const ValueText text(target);
  if (declaration.hasSubscript() || declaration.elements || shell.variables.stored(slot).is(kArray))
    return shell.refuse(declaration.reference, ": reference variable cannot be an array");
  const bool isGiven = !target.isUnset() && !declaration.appends;
  if (isGiven && text->empty())
    return shell.refuse("`': not a valid identifier");
  if (isGiven && referenceLength(*text) != text->size())
    return shell.refuse('`', *text, "': invalid variable name for name reference");
  if (text->substr(0, nameLength(*text)) != declaration.name)
    return true;
  if (shell.variables.functionScope() == 0)
    return shell.refuse(declaration.name, ": nameref variable self references not allowed");
  shell.warn("warning: ", declaration.name, ": circular name reference");
  return true;
}

// Bash assigns a list before the builtin runs, so that fails first. It blames a function that has run nothing yet.
void reportListFailure(Shell &shell, std::string_view name, std::string_view problem) {
  const bool blamesFunction = shell.calls.functionDepth() > 0 && shell.calls.frame()->isAtFirstCommand();
  shell.reportAs(blamesFunction ? shell.calls.sites(1)[0].name.view() : "", {name, problem});
  if (shell.variables.functionScope() == 0)
    throw ShellError{{}, ShellError::Kind::Failure};
}

bool checkChange(Shell &shell, const Request &request, const Declaration &declaration, const Variable &variable,
                 std::string_view name) {
  // To become a nameref, or to stop being one, changes what it stands for.
  const bool redirects = variable.hasValue() && (variable.is(kNameref) ? request.removed : request.added) & kNameref;
  if (variable.is(kReadonly) && (declaration.assigns() || request.removed & kReadonly || redirects)) {
    const bool isPlain = declaration.elements || (request.onlyMarks && !(request.added & kArray));
    shell.reportAs(isPlain ? "" : shell.builtinName, {name, ": readonly variable"});
    return false;
  }
  if (variable.is(request.removed & kArray))
    return shell.refuse(name, ": cannot destroy array variables in this way");
  if (!variable.is(kArray) || !(request.added & kArray & ~variable.attributes))
    return true;
  const std::string_view problem = variable.is(kIndexed) ? ": cannot convert indexed to associative array"
                                                         : ": cannot convert associative to indexed array";
  if (declaration.elements)
    reportListFailure(shell, name, problem);
  return shell.refuse(name, problem);
}

bool assignDeclared(Shell &shell, const Request &request, Declaration &declaration, const Target &target) {
  const Variable &variable = shell.variables.binding(target.slot, request.isGlobal);
  const std::string_view text = declaration.value.view();
  if (request.added & kNameref) {
    const Value name = declaration.appends ? Value(concat(variable.value.view(), text)) : declaration.value;
    shell.variables.overwrite(target.slot, name, request.isGlobal);
    return true;
  }
  if (declaration.elements)
    return shell.variables.assignArray(target.slot, *declaration.elements, declaration.appends, request.isGlobal);
  const bool isArray =
      request.added & kArray || (variable.is(kArray) && !request.onlyMarks && !declaration.hasSubscript());
  if (isArray && isParenthesized(text)) {
    const Fragment fragment = variable.is(kAssociative) ? Fragment::Pairs : Fragment::Elements;
    Vector<Value> elements = shell.expand(text.substr(1, text.size() - 2), fragment);
    return shell.variables.assignArray(target.slot, elements, declaration.appends, request.isGlobal);
  }
  return shell.variables.assign(target, Value::parsed(text), declaration.appends, request.isGlobal);
}

bool declareVariable(Shell &shell, const Request &request, Value &word) {
  chargeWork(8);
  Declaration declaration(shell, word);
  std::optional<Target> target = shell.variables.parseTarget(declaration.reference);
  if (!target && !request.onlyMarks && declaration.assigns() &&
      declaration.reference.substr(declaration.name.size()) == "[]") {
    shell.report(declaration.reference, ": bad array subscript");
    return false;
  }
  if (!target || (request.onlyMarks && declaration.hasSubscript()))
    return shell.refuse('`', target ? declaration.reference : declaration.source, "': not a valid identifier");
  const Variable &outer = shell.variables.stored(target->slot);
  if (request.makesLocal && declaration.elements && outer.is(kReadonly) && outer.scope == 0)
    reportListFailure(shell, declaration.name, ": readonly variable");
  if (declaration.hasSubscript() && !request.makesLocal && !((outer.attributes | request.added) & kArray) &&
      isParenthesized(declaration.value.view()))
    shell.report("warning: ", declaration.source, ": quoted compound array assignment deprecated");
  if (request.makesLocal && !shell.variables.declareLocal(target->slot, request.inherits))
    return false;
  if (request.added & kNameref && !checkNameref(shell, declaration, target->slot))
    return false;
  const bool namesNameref = request.added & kNameref || (request.removed & kNameref && !declaration.assigns());
  const Slot named = target->slot;
  if (!namesNameref && shell.variables.binding(named, request.isGlobal).is(kNameref))
    target = shell.variables.resolve(*target);
  if (!target || target->isGlobal)
    return false;
  if (request.onlyMarks && target->kind != Target::Kind::Whole && !declaration.assigns())
    return shell.refuse('`', target->describe(shell.world.names), "': not a valid identifier");
  const Slot slot = target->slot;
  if (slot != named && request.makesLocal && target->kind == Target::Kind::Whole &&
      !shell.variables.declareLocal(slot, request.inherits))
    return false;
  if (!checkChange(shell, request, declaration, shell.variables.binding(slot, request.isGlobal), shell.nameOf(slot)))
    return false;
  if (request.onlyMarks && !request.added && !declaration.assigns() && !shell.variables.stored(slot).exists())
    return true;
  Attributes added = request.added & ~kReadonly;
  if (request.onlyMarks && !declaration.assigns())
    added &= ~kArray;
  const Variable &variable = shell.variables.binding(slot, request.isGlobal);
  if (added & kAssociative)
    added &= ~kIndexed;
  else if (declaration.hasSubscript() && !variable.is(kAssociative))
    added |= kIndexed;
  if ((request.onlyMarks || request.added & (kReadonly | kExported)) && variable.is(kTemporary))
    added |= kStays;
  Attributes removed = request.removed | (added & kArray ? kNameref : 0);
  if (added & kNameref && !variable.is(kNameref))
    removed |= kInteger | kAnyCase;
  shell.variables.changeAttributes(slot, added | kDeclared, removed, request.isGlobal);
  const bool succeeded = !declaration.assigns() || assignDeclared(shell, request, declaration, *target);
  if (request.added & ~request.removed & kReadonly) // Only once it has its value.
    shell.variables.changeAttributes(slot, kReadonly, 0, request.isGlobal);
  if (slot != named && request.removed & kNameref) // Its last act was to pass the value on.
    shell.variables.changeAttributes(named, 0, kNameref, request.isGlobal);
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
  if (const Attributes others = request.added & (kArray | kInteger | kNameref);
      others && !names.empty() && !request.onlyMarks)
    return shell.warn('-', attributeLetters(others)[0], ": invalid option");
  if (names.empty())
    for (const Slot slot : shell.commands.sortedFunctions())
      if (!request.added || shell.commands.function(slot)->attributes & request.added)
        printFunction(shell, *shell.commands.function(slot), flags.has('F'), true);
  int status = 0;
  for (Value &word : names) {
    const std::string_view name = word.text();
    const Slot slot = shell.slotOf(name);
    const Function *function = shell.commands.function(slot);
    if (!function && !request.onlyMarks && assignmentPrefixLength(name))
      return shell.warn("cannot use `-f' to make functions");
    if (!function) {
      if (request.onlyMarks || flags.has('p'))
        shell.warn(name, request.onlyMarks ? ": not a function" : ": not found");
      status = 1;
    } else if (!request.onlyMarks && (flags.has('p') || !((request.added | request.removed) & kOfFunctions))) {
      printFunction(shell, *function, flags.has('F'), flags.has('p'));
    } else if (function->attributes & request.removed & kReadonly) {
      status = shell.warn(name, ": readonly function");
    } else {
      Ref<Function> changed = makeRef<Function>(*function);
      changed->attributes = (changed->attributes | (request.added & kOfFunctions)) & ~request.removed;
      shell.commands.setFunction(slot, std::move(changed));
    }
  }
  return status;
}

// In a listing, bash shows these two as they were when they were last read.
Variable asListed(Shell &shell, Slot slot) {
  if ((slot != slots::kDirectoryStack && slot != slots::kBashArgc) || !shell.variables.stored(slot).is(kComputed))
    return shell.variables.current(slot);
  Variable array = shell.variables.stored(slot);
  array.makeArray(kIndexed);
  return array;
}

void printVariable(Shell &shell, Slot slot, const Variable &variable, const Request &request) {
  String text;
  if (request.onlyMarks && shell.is(ShellOption::Posix)) {
    const String kind = attributeLetters(variable.attributes & kArray);
    append(text, shell.builtinName, kind.empty() ? "" : " -", kind, ' ', shell.nameOf(slot));
    appendInitializer(text, variable, shell.utf8);
  } else {
    appendDeclaration(text, shell.nameOf(slot), variable, shell.utf8);
  }
  shell.proc.out().writeLine(text);
}

int printVariables(Shell &shell, const Request &request, Words names, bool onlyLocals) {
  const auto isShown = [&](Slot slot) {
    return shell.variables.stored(slot).exists() &&
           (!onlyLocals || shell.variables.stored(slot).scope == shell.variables.functionScope());
  };
  const auto hasAny = [&](Slot slot, Attributes wanted) { return !wanted || shell.variables.stored(slot).is(wanted); };
  if (names.empty())
    for (const Slot slot : shell.variables.sorted())
      if (isShown(slot) && hasAny(slot, request.added & kArray) && hasAny(slot, request.added & ~kArray))
        printVariable(shell, slot, asListed(shell, slot), request);
  int status = 0;
  for (Value &name : names) {
    const std::optional<Slot> slot = shell.world.names.find(name.text());
    if (slot && isShown(*slot))
      printVariable(shell, *slot, shell.variables.current(*slot), request);
    else
      status = shell.warn(name.text(), ": not found");
  }
  return status;
}

int declareAll(Shell &shell, const Request &request, Words words) {
  int status = 0;
  for (Value &word : words)
    if (!declareVariable(shell, request, word))
      status = 1;
  return status;
}

template <bool kIsLocal> int runDeclare(Shell &shell, Words words) {
  if (kIsLocal && shell.variables.functionScope() == 0)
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
  request.makesLocal = shell.variables.functionScope() != 0 && !request.isGlobal;
  request.inherits = flags.has('I');
  if (kIsLocal && words[0].view() == "-") {
    shell.variables.declareLocalOptions();
    words = words.subspan(1);
  }
  return declareAll(shell, request, words);
}

template <Attributes kMark> int runMark(Shell &shell, const Flags &flags, Words words) {
  Request request = requestFrom(flags);
  request.added &= ~kNameref;
  if (flags.has('n'))
    request.removed |= kMark & kExported;
  else
    request.added |= kMark;
  request.onlyMarks = true;
  if (flags.has('f'))
    return declareFunctions(shell, request, flags, words);
  if (words.empty())
    return printVariables(shell, request, words, false);
  // Their assignments are traced a second time, as plain ones.
  for (size_t i = 0; i < words.size() && shell.is(ShellOption::XTrace); ++i) {
    const Declaration declaration(shell, words[i]);
    if (!declaration.value.isUnset())
      traceAssignment(shell, declaration.reference, declaration.appends, declaration.value);
  }
  const int status = declareAll(shell, request, words);
  return status ? endIfPosix(shell, status) : 0;
}

constexpr std::string_view kDeclareSummary = "Give variables values and attributes, or show them.";

} // namespace

int printAllDefinitions(Shell &shell) {
  for (const Slot slot : shell.variables.sorted()) {
    const Variable variable = asListed(shell, slot);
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
    for (const Slot slot : shell.commands.sortedFunctions())
      printFunction(shell, *shell.commands.function(slot), false, false);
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
extern constexpr Builtin exportBuiltin{"export", withFlags<"aAfnp", runMark<kExported>>,
                                       "export [-fn] [name[=value] ...] or export -p",
                                       "Pass variables or functions on to commands.", true};
extern constexpr Builtin readonlyBuiltin{"readonly", withFlags<"aAfnp", runMark<kReadonly>>,
                                         "readonly [-aAf] [name[=value] ...] or readonly -p",
                                         "Keep variables or functions from changing.", true};

} // namespace vshvm
