// The variables that the shell computes, and those whose changes it acts on.
#include "base/sizes.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/shell.h"

namespace vshvm {

using namespace slots;

namespace {

// The Park-Miller generator, folded to 15 bits, so that a given seed gives bash's sequence.
uint32_t nextRandom(uint32_t &seed) {
  seed = static_cast<uint32_t>(uint64_t{16807} * (seed ? seed : 123459876) % 0x7fffffff);
  return (seed >> 16 ^ seed) & 0x7fff;
}

} // namespace

void Shell::compute(Slot slot) {
  if (slot >= kPipeStatus)
    return computeArray(slot);
  const auto number = [](auto value) { return Value(static_cast<int64_t>(value)); };
  Value value;
  switch (slot) {
  case kRandom:
    if (!std::exchange(isRandomSeeded, true))
      randomSeed = static_cast<uint32_t>(proc.random());
    for (const uint32_t previous = lastRandom; lastRandom == previous;)
      lastRandom = nextRandom(randomSeed);
    value = number(lastRandom);
    break;
  case kSecureRandom: value = number(proc.random() >> 32); break;
  case kSeconds: value = number((proc.now() - settings->secondsBase) / kSecond); break;
  case kEpochSeconds: value = number(proc.now() / kSecond); break;
  case kEpochRealTime: value = Value(formatDuration(proc.now(), 6, false)); break;
  case kLineNumber: value = number(line()); break;
  case kBashPid: value = number(proc.pid()); break;
  case kBashSubshell: value = number(subshellLevel); break;
  case kBashCommand: value = Value(currentCommand()); break;
  case kBashArgv0: value = settings->name; break;
  case kLastArgument: value = lastArgument.text(world.names); break;
  case kShellOptions: value = Value(options.list(setOptions())); break;
  case kBashOptions: value = Value(options.list(shoptOptions())); break;
  case kHistoryNumber: value = number(settings->history.size()); break;
  case kParentPid: value = number(settings->parentPid); break;
  case kExecutionString: value = settings->executionString; break;
  default: break;
  }
  variables.edit(slot).value = std::move(value);
}

void Shell::computeArray(Slot slot, size_t wanted) {
  if (slot >= kBashAliases) {
    Ref<AssociativeArray> table = makeRef<AssociativeArray>();
    if (slot == kBashCommands)
      for (const ShellSettings::HashedCommand &command : settings->hashedCommands)
        table->at(command.name.view()) = command.path;
    else if (settings->aliases)
      for (const Aliases::Entry &alias : settings->aliases->entries)
        table->at(alias.name) = Value(alias.text);
    variables.edit(slot).associative = std::move(table);
    return;
  }
  Ref<IndexedArray> array = makeRef<IndexedArray>();
  if (slot == kPipeStatus && simpleStatus >= 0) {
    array->push(Value(int64_t{simpleStatus}));
  } else if (slot == kPipeStatus && !pipeStatus) {
    array = nullptr;
  } else if (slot == kPipeStatus || slot == kDirectoryStack) {
    if (slot == kDirectoryStack)
      array->push(directory);
    for (const Value &item : slot == kPipeStatus ? pipeStatus->items : settings->directoryStack)
      array->push(item);
  } else if (slot == kFunctionName && functionDepth == 0) {
    array = nullptr;
  } else if (slot < kBashArgc) {
    for (const CallSite &site : callSites(wanted))
      array->push(slot == kFunctionName ? site.name : slot == kBashSource ? site.source : Value(int64_t{site.line}));
  } else {
    const auto add = [&](std::span<const Value> words) {
      if (slot == kBashArgc)
        return array->push(Value(std::ssize(words)));
      for (size_t i = words.size(); i > 0; --i)
        array->push(words[i - 1]);
    };
    for (const CallSite &site : callSites())
      if (site.arguments)
        add(*site.arguments);
    add(firstArguments ? std::span<const Value>(firstArguments->items) : std::span<const Value>());
  }
  variables.edit(slot).indexed = std::move(array);
}

void Shell::storedComputed(Slot slot, const Value &subscript, const Value &value) {
  const ValueText key(subscript), text(value);
  if (slot == kBashAliases)
    setAlias(*key, *text);
  else if (slot == kBashCommands)
    hashCommand(*key, *text, 0);
  else if (slot == kDirectoryStack && toSize(subscript.integer()) - 1 < settings->directoryStack.size())
    settings.edit().directoryStack[subscript.integer() - 1] = Value(*text);
}

// `POSIXLY_CORRECT=1 command` must leave the options that go with that mode as they were.
void Shell::followPosixlyCorrect(bool isSet, bool isTemporary) {
  if (is(ShellOption::Posix) == isSet)
    return;
  const std::optional<ShellOptions> before = isSet ? options : optionsBeforePosix;
  setOption(ShellOption::Posix, isSet);
  if (isSet && isTemporary) {
    optionsBeforePosix = before;
  } else if (!isSet && before) {
    for (const ShellOption option :
         {ShellOption::ExpandAliases, ShellOption::ShiftVerbose, ShellOption::InheritErrExit})
      setOption(option, (*before)[option]);
  }
}

void Shell::specialChanged(Slot slot, bool wasStored) {
  const Variable &variable = stored(slot);
  if (slot >= kFirstComputed && !(wasStored && variable.is(kComputed)))
    return;
  const auto number = [&] { return parseInteger(*ValueText(variable.value)).value_or(0); };
  switch (slot) {
  case kPath:
    if (!settings->hashedCommands.empty())
      settings.edit().hashedCommands.clear();
    break;
  case kLang:
  case kLcAll:
  case kLcCtype:
    if (const bool now =
            isUtf8Locale(stored(kLcAll).value.view(), stored(kLcCtype).value.view(), stored(kLang).value.view());
        std::exchange(utf8, now) != now)
      noteParsingChanged();
    break;
  case kOptionIndex: optionOffset = 0; break;
  case kPosixlyCorrect: followPosixlyCorrect(variable.hasValue(), variable.is(kTemporary)); break;
  case kGlobIgnore: options.set(ShellOption::DotGlob, !variable.value.isEmpty()); break;
  case kBashCompat:
    if (const ValueText level(variable.value); wasStored && !level->empty() && *level != "5.2" && *level != "52") {
      proc.kernel().noteMissing("BASH_COMPAT");
      report("BASH_COMPAT", {*level, ": compatibility levels are not supported"});
    }
    break;
  case kRandom:
    randomSeed = static_cast<uint32_t>(number());
    lastRandom = 0;
    isRandomSeeded = true;
    break;
  case kSeconds:
    settings.edit().secondsBase = proc.now() - std::clamp<int64_t>(number(), -INT32_MAX, INT32_MAX) * kSecond;
    break;
  case kBashSubshell: subshellLevel = static_cast<uint32_t>(number()); break;
  case kBashArgv0: settings.edit().name = variable.value; break;
  default: break;
  }
}

void Shell::setAlias(std::string_view name, std::string_view text) {
  Ref<Aliases> &aliases = settings.edit().aliases;
  if (!aliases)
    aliases = makeRef<Aliases>();
  aliases.edit().set(name, text);
  if (is(ShellOption::ExpandAliases))
    noteParsingChanged();
}

} // namespace vshvm
