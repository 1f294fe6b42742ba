#include "base/sizes.h"
#include "vm/kernel/gaps/gaps.h"
#include "vm/shell/expansion.h"

namespace vshvm {

using namespace slots;

namespace {

Value number(auto value) { return Value(static_cast<int64_t>(value)); }

// The Park-Miller generator, folded to 15 bits, so that a given seed gives bash's sequence. It never repeats a number.
uint32_t nextRandom(RandomSequence &random, Process &proc) {
  if (!random.isSeeded)
    random = {static_cast<uint32_t>(proc.random()), random.last, true};
  const uint32_t previous = random.last;
  while (random.last == previous) {
    random.seed = static_cast<uint32_t>(uint64_t{16807} * (random.seed ? random.seed : 123459876) % 0x7fffffff);
    random.last = (random.seed >> 16 ^ random.seed) & 0x7fff;
  }
  return random.last;
}

// BASH_ARGC or BASH_ARGV.
void pushArguments(const Shell &shell, Slot slot, IndexedArray &array) {
  const auto add = [&](std::span<const Value> words) {
    if (slot == kBashArgc)
      return array.push(number(words.size()));
    for (size_t i = words.size(); i > 0; --i)
      array.push(words[i - 1]);
  };
  for (const CallSite &site : shell.calls.sites())
    if (site.arguments)
      add(*site.arguments);
  add(shell.firstArguments ? std::span<const Value>(shell.firstArguments->items) : std::span<const Value>());
}

void followLocale(Shell &shell) {
  const auto text = [&](Slot slot) { return shell.variables.stored(slot).value.view(); };
  const bool utf8 = isUtf8Locale(text(kLcAll), text(kLcCtype), text(kLang));
  if (utf8 != shell.utf8)
    shell.noteParsingChanged();
  shell.utf8 = utf8;
}

void checkCompatibility(Shell &shell, std::string_view level) {
  if (level.empty() || level == "5.2" || level == "52")
    return;
  noteGap(shell.proc, "BASH_COMPAT");
  shell.report("BASH_COMPAT: ", level, ": compatibility levels are not supported");
}

} // namespace

Value computeScalar(Shell &shell, Slot slot) {
  Process &proc = shell.proc;
  const ShellSettings &settings = *shell.settings;
  switch (slot) {
  case kRandom: return number(nextRandom(shell.random, proc));
  case kSecureRandom: return number(proc.random() >> 32);
  case kSeconds: return number((proc.now() - settings.secondsBase) / kSecond);
  case kEpochSeconds: return number(proc.now() / kSecond);
  case kEpochRealTime: return Value(formatDuration(proc.now(), 6, false));
  case kLineNumber: return number(shell.calls.line());
  case kBashPid: return number(proc.pid());
  case kBashSubshell: return number(shell.subshellLevel);
  case kBashCommand: return Value(shell.calls.command());
  case kBashArgv0: return settings.name;
  case kLastArgument: return shell.lastArgument.text(shell.world.names);
  case kShellOptions: return Value(shell.options.list(setOptions()));
  case kBashOptions: return Value(shell.options.list(shoptOptions()));
  case kHistoryNumber: return number(settings.historyDropped + settings.history.size());
  case kParentPid: return number(settings.parentPid);
  case kExecutionString: return settings.executionString;
  default: return {};
  }
}

Ref<IndexedArray> computeIndexed(Shell &shell, Slot slot, size_t wanted) {
  Ref<IndexedArray> array = makeRef<IndexedArray>();
  switch (slot) {
  case kPipeStatus:
    if (shell.simpleStatus >= 0) {
      array->push(number(shell.simpleStatus));
      break;
    }
    if (!shell.pipeStatus)
      return nullptr;
    for (const Value &status : shell.pipeStatus->items)
      array->push(status);
    break;
  case kDirectoryStack:
    array->push(shell.directory);
    for (const Value &directory : shell.settings->directoryStack)
      array->push(directory);
    break;
  case kFunctionName:
    if (shell.calls.functionDepth() == 0)
      return nullptr;
    for (const CallSite &site : shell.calls.sites(wanted))
      array->push(site.name);
    break;
  case kBashSource:
  case kBashLineNumber:
    for (const CallSite &site : shell.calls.sites(wanted))
      array->push(slot == kBashSource ? site.source : number(site.line));
    break;
  default: pushArguments(shell, slot, *array);
  }
  return array;
}

Ref<AssociativeArray> computeAssociative(const Shell &shell, Slot slot) {
  Ref<AssociativeArray> table = makeRef<AssociativeArray>();
  table->setBucketCount(slot == kBashCommands ? kCommandBuckets : kAliasBuckets);
  if (slot == kBashCommands) {
    for (const ShellSettings::HashedCommand &command : inHashOrder(shell.settings->hashedCommands, kCommandBuckets))
      table->at(command.name.view()) = command.path;
  } else if (shell.settings->aliases) {
    for (const Aliases::Entry &alias : shell.settings->aliases->entries)
      table->at(alias.name) = Value(alias.text);
  }
  return table;
}

void noteElementStored(Shell &shell, Slot slot, const Value &subscript, const Value &value) {
  const ValueText key(subscript), text(value);
  if (slot == kBashAliases)
    shell.setAlias(*key, *text);
  else if (slot == kBashCommands && mayHash(shell, *text))
    shell.settings.edit().hash(*key, *text, 0);
  else if (slot == kDirectoryStack && toSize(subscript.integer()) - 1 < shell.settings->directoryStack.size())
    shell.settings.edit().directoryStack[subscript.integer() - 1] = Value(*text);
}

void noteSpecialChanged(Shell &shell, Slot slot, bool wasStored) {
  const Variable &variable = shell.variables.stored(slot);
  if (slot >= kFirstComputed && !(wasStored && variable.is(kComputed)))
    return;
  const auto integer = [&] { return parseInteger(*ValueText(variable.value)).value_or(0); };
  switch (slot) {
  case kPath:
    if (!shell.settings->hashedCommands.empty())
      shell.settings.edit().hashedCommands.clear();
    break;
  case kLang:
  case kLcAll:
  case kLcCtype: followLocale(shell); break;
  case kOptionIndex: shell.optionOffset = 0; break;
  case kPosixlyCorrect: shell.followPosixlyCorrect(variable.hasValue(), variable.is(kTemporary)); break;
  case kGlobIgnore: shell.options.set(ShellOption::DotGlob, !variable.value.isEmpty()); break;
  case kIgnoreEof: shell.options.set(ShellOption::IgnoreEof, variable.hasValue()); break;
  case kBashCompat:
    if (wasStored)
      checkCompatibility(shell, *ValueText(variable.value));
    break;
  case kRandom: shell.random = {.seed = static_cast<uint32_t>(integer()), .isSeeded = true}; break;
  case kSeconds:
    shell.settings.edit().secondsBase =
        shell.proc.now() - std::clamp<int64_t>(integer(), -INT32_MAX, INT32_MAX) * kSecond;
    break;
  case kBashSubshell: shell.subshellLevel = static_cast<uint32_t>(integer()); break;
  case kBashArgv0: shell.settings.edit().name = variable.value; break;
  default: break;
  }
}

} // namespace vshvm
