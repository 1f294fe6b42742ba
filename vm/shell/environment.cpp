// A new shell's variables, and the environment that goes in and out.
#include "vm/shell/environment.h"

#include "vm/shell/shell.h"

#include <algorithm>

namespace vshvm {

using namespace slots;

namespace {

constexpr std::string_view kFunctionPrefix = "BASH_FUNC_", kFunctionSuffix = "%%";
constexpr std::string_view kMachine = "x86_64-pc-linux-gnu";
constexpr std::string_view kHomeDirectory = "/home/user";
constexpr uint32_t kBashBuckets = 1024;

void define(ShellState &state, Slot slot, std::string_view text, Attributes attributes = 0) {
  state.variables.edit(slot) = {Value::parsed(text), attributes};
}

void defineArray(ShellState &state, Slot slot, std::initializer_list<std::string_view> items, Attributes attributes) {
  Variable &array = state.variables.edit(slot);
  array.attributes = attributes;
  array.makeArray(kIndexed);
  for (const std::string_view item : items)
    array.indexed->push(Value(item));
  array.indexed->makeImmortal();
}

ShellState *makeFreshState() {
  auto *state = new ShellState{.settings = makeRef<ShellSettings>(), .options = ShellOptions::defaults()};
  for (Slot slot = kFirstComputed; slot < kFirstOrdinary; ++slot)
    state->variables.edit(slot).attributes = kComputed;
  for (Slot slot = kFirstComputedArray; slot < kFirstOrdinary; ++slot)
    state->variables.edit(slot).attributes |= slot < kFirstComputedTable ? kIndexed : kAssociative;
  for (const Slot slot : {kRandom, kSecureRandom, kBashPid, kHistoryNumber, kParentPid})
    state->variables.edit(slot).attributes |= kInteger;
  for (const Slot slot : {kShellOptions, kBashOptions, kParentPid})
    state->variables.edit(slot).attributes |= kReadonly;
  define(*state, kPath, "/usr/local/bin:/usr/local/sbin:/usr/bin:/usr/sbin:/bin:/sbin:.");
  define(*state, kOptionIndex, "1", kInteger);
  define(*state, kOptionErrors, "1");
  define(*state, kIfs, " \t\n");
  define(*state, kTracePrompt, "+ ");
  define(*state, kBash, "/usr/bin/bash");
  define(*state, kBashVersion, "5.2.15(1)-release");
  define(*state, kRealUserId, "1000", kInteger | kReadonly);
  define(*state, kEffectiveUserId, "1000", kInteger | kReadonly);
  define(*state, kHostName, "sandbox");
  define(*state, kHostType, "x86_64");
  define(*state, kMachineType, kMachine);
  define(*state, kOsType, "linux-gnu");
  define(*state, kLoginShell, "/bin/bash");
  define(*state, kTerm, "dumb");
  defineArray(*state, kBashVersionInfo, {"5", "2", "15", "1", "release", kMachine}, kReadonly);
  defineArray(*state, kGroups, {"1000"}, 0);
  state->variables.edit(kOldPwd).attributes = kExported;
  state->variables.makeImmortal();
  return state;
}

Ref<Environment> buildEnvironment(const SlotTable<Variable> &variables, const SlotTable<Ref<Function>> &functions,
                                  const Names &names) {
  struct Exported {
    uint32_t bucket; // Bash lists them in the order of its hash table.
    std::string_view name;
    const Value *value;
  };
  Vector<Exported> exported;
  exported.reserve(16);
  for (Slot slot = 0; slot < variables.end(); ++slot) {
    const Variable *variable = variables.find(slot);
    if (!variable || (!variable->is(kExported) && !variable->hidden)) [[likely]]
      continue;
    // A local with no value does not hide an exported one.
    while (variable->hidden && !(variable->is(kExported) && variable->hasValue()))
      variable = &variable->hidden->variable;
    if (variable->is(kExported) && !variable->value.isUnset())
      exported.push_back({bashHash(names.nameOf(slot)) % kBashBuckets, names.nameOf(slot), &variable->value});
  }
  std::sort(exported.begin(), exported.end(),
            [](const Exported &left, const Exported &right) { return left.bucket < right.bucket; });
  Ref<Environment> built = makeRef<Environment>();
  built->entries.reserve(exported.size());
  for (const Exported &each : exported)
    built->entries.push_back({String(each.name), String(*ValueText(*each.value))});
  for (Slot slot = 0; slot < functions.end(); ++slot) {
    const Ref<Function> *function = functions.find(slot);
    if (function && *function && (*function)->attributes & kExported)
      built->entries.push_back(
          {concat(kFunctionPrefix, names.nameOf(slot), kFunctionSuffix), concat("() ", (*function)->body())});
  }
  chargeWork(variables.end());
  return built;
}

void importFunction(Shell &shell, std::string_view name, std::string_view body) {
  Ref<Function> function = compileFunction(shell, name, body, shell.parseSettings());
  if (!function) {
    shell.report("error importing function definition for `", name, '\'');
    return;
  }
  function->source = Value("environment");
  function->attributes = kExported;
  shell.commands.setFunction(shell.slotOf(name), std::move(function));
}

} // namespace

const ShellWorld &ShellWorld::makeBase(std::span<const Builtin *const> builtins) {
  Vector<std::string_view> builtinNames;
  for (const Builtin *builtin : builtins)
    builtinNames.push_back(builtin->name);
  auto *world = new ShellWorld(builtins, builtinNames);
  world->fresh = makeFreshState();
  auto *initial = new ShellState(*world->fresh);
  const std::pair<Slot, std::string_view> exported[] = {{kHome, kHomeDirectory}, {kPwd, kHomeDirectory},
                                                        {kUser, "user"},         {kPath, kUserPath},
                                                        {kLang, "C.UTF-8"},      {kShellLevel, "1"}};
  for (const auto &[slot, text] : exported)
    define(*initial, slot, text, kExported);
  initial->directory = Value(kHomeDirectory);
  initial->environment = buildEnvironment(initial->variables, {}, world->names);
  initial->environment->makeImmortal();
  initial->variables.makeImmortal();
  initial->settings->makeImmortal();
  world->initial = initial;
  return *world;
}

void ShellVariables::rebuildEnvironment() {
  for (const Slot slot : {kShellOptions, kBashOptions})
    if (stored(slot).is(kExported))
      current(slot);
  environment_ = buildEnvironment(table_.share(), shell_.commands.names().functions, shell_.world.names);
}

void importVariable(Shell &shell, std::string_view name, std::string_view value) {
  if (name.starts_with(kFunctionPrefix) && name.ends_with(kFunctionSuffix) && value.starts_with("() {")) {
    name.remove_suffix(kFunctionSuffix.size());
    return importFunction(shell, name.substr(kFunctionPrefix.size()), value);
  }
  const Slot slot = shell.slotOf(name);
  if (slot == kShellOptions || slot == kBashOptions) {
    const std::span<const ShellOptionInfo> known = slot == kShellOptions ? setOptions() : shoptOptions();
    for (const std::string_view each : split(value, ':'))
      if (const std::optional<ShellOption> option = findOption(known, each))
        shell.setOption(*option, true);
    shell.variables.changeAttributes(slot, kExported);
  }
  if (!shell.variables.stored(slot).is(kComputed | kReadonly) && slot != kIfs && slot != kOptionIndex)
    shell.variables.replace(slot, {Value(value), kExported});
}

bool isDefaultAccount(const Credentials &credentials) {
  return credentials.real == Owner() && credentials.effective == Owner() && credentials.otherGroups().empty();
}

void importCredentials(Shell &shell) {
  const Credentials &credentials = shell.proc.credentials;
  shell.variables.replace(kRealUserId, {Value(int64_t{credentials.real.user}), kInteger | kReadonly});
  shell.variables.replace(kEffectiveUserId, {Value(int64_t{credentials.effective.user}), kInteger | kReadonly});
  Variable groups;
  groups.makeArray(kIndexed);
  groups.indexed->push(Value(int64_t{credentials.real.group}));
  for (const AccountId group : credentials.otherGroups())
    if (group != credentials.real.group)
      groups.indexed->push(Value(int64_t{group}));
  shell.variables.replace(kGroups, std::move(groups));
}

void importEnvironment(Shell &shell, const Environment &imported) {
  shell.utf8 = false;
  for (const Environment::Entry &entry : imported.entries)
    importVariable(shell, entry.name, entry.value);
  constexpr int64_t kMostLevel = 999;
  const int64_t outerLevel = parseInteger(shell.variables.textOf(kShellLevel)).value_or(0);
  importVariable(shell, "SHLVL", Piece(outerLevel >= kMostLevel ? 1 : std::max<int64_t>(outerLevel + 1, 0)).view());
  const String inherited = shell.variables.textOf(kPwd);
  const Result<Stat> named = shell.proc.files().stat(inherited);
  const bool isRight = inherited.starts_with('/') && named && named->id == shell.proc.directory;
  shell.directory = Value(isRight ? inherited : *shell.proc.files().currentDirectory());
  importVariable(shell, "PWD", shell.directory.view());
}

} // namespace vshvm
