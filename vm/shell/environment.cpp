// A new shell's variables, and the environment that goes in and out.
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
  Variable &array = state.variables.edit(slot) = {.attributes = attributes};
  Shell::makeArray(array, kIndexed);
  for (const std::string_view item : items)
    array.indexed->push(Value(item));
  array.indexed->makeImmortal();
}

ShellState *makeFreshState() {
  auto *state = new ShellState{.settings = makeRef<ShellSettings>(), .options = ShellOptions::defaults()};
  for (Slot slot = kFirstComputed; slot < kFirstOrdinary; ++slot)
    state->variables.edit(slot).attributes = kComputed | (slot >= kBashAliases  ? kAssociative
                                                          : slot >= kPipeStatus ? kIndexed
                                                                                : 0);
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

Ref<Environment> buildEnvironment(const ShellState &state, const Names &names) {
  struct Exported {
    uint32_t bucket; // Bash lists them in the order of its hash table.
    std::string_view name;
    const Value *value;
  };
  Vector<Exported> exported;
  exported.reserve(16);
  for (Slot slot = 0; slot < state.variables.end(); ++slot) {
    const Variable *variable = state.variables.find(slot);
    if (!variable || (!variable->is(kExported) && !variable->hidden)) [[likely]]
      continue;
    // A local with no value does not hide an exported one.
    while (variable && variable->hidden && !(variable->is(kExported) && variable->hasValue()))
      variable = &variable->hidden->variable;
    if (variable && variable->is(kExported) && !variable->value.isUnset())
      exported.push_back({bashHash(names.nameOf(slot)) % kBashBuckets, names.nameOf(slot), &variable->value});
  }
  std::sort(exported.begin(), exported.end(),
            [](const Exported &left, const Exported &right) { return left.bucket < right.bucket; });
  Ref<Environment> built = makeRef<Environment>();
  built->entries.reserve(exported.size());
  for (const Exported &each : exported)
    built->entries.push_back({String(each.name), String(*ValueText(*each.value))});
  for (Slot slot = 0; slot < state.functions.end(); ++slot)
    if (const Ref<Function> *function = state.functions.find(slot);
        function && *function && (*function)->attributes & kExported)
      built->entries.push_back(
          {concat(kFunctionPrefix, names.nameOf(slot), kFunctionSuffix), concat("() ", (*function)->body())});
  chargeWork(state.variables.end());
  return built;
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
                                                        {kUser, "user"},         {kPath, "/usr/bin:/bin"},
                                                        {kLang, "C.UTF-8"},      {kShellLevel, "1"}};
  for (const auto &[slot, text] : exported)
    define(*initial, slot, text, kExported);
  initial->directory = Value(kHomeDirectory);
  initial->cachedEnvironment = buildEnvironment(*initial, world->names);
  initial->cachedEnvironment->makeImmortal();
  initial->variables.makeImmortal();
  initial->settings->makeImmortal();
  world->initial = initial;
  return *world;
}

const Ref<Environment> &Shell::environment() {
  if (!cachedEnvironment) {
    for (const Slot slot : {kShellOptions, kBashOptions})
      if (stored(slot).is(kExported))
        compute(slot);
    cachedEnvironment = buildEnvironment(*this, world.names);
  }
  return cachedEnvironment;
}

Ref<Function> Shell::compileFunction(std::string_view name, std::string_view body, const ParseSettings &parsing) {
  const String definition = concat(name, ' ', body);
  const Ref<LinkedProgram> code = link(compileCommands(definition, {}, parsing).program);
  // Nothing but the definition may run.
  const Program &program = *code->program;
  if (program.code.size() < 3 || program.code[1].op != Op::DefineFunction || program.code[2].op != Op::Return)
    return nullptr;
  Ref<Function> function = makeRef<Function>();
  function->code = code;
  function->definition = program.functions.data();
  function->name = Value(name);
  return function;
}

void Shell::importVariable(std::string_view name, std::string_view value) {
  if (name.starts_with(kFunctionPrefix) && name.ends_with(kFunctionSuffix) && value.starts_with("() {")) {
    name = name.substr(0, name.size() - kFunctionSuffix.size()).substr(kFunctionPrefix.size());
    Ref<Function> function = compileFunction(name, value, parseSettings());
    if (!function)
      return void(report("", {"error importing function definition for `", name, '\''}));
    function->source = Value("environment");
    function->attributes = kExported;
    return setFunction(slotOf(name), std::move(function));
  }
  const Slot slot = slotOf(name);
  if (slot == kShellOptions || slot == kBashOptions) {
    for (const std::string_view each : split(value, ':'))
      if (const std::optional<ShellOption> option =
              findOption(slot == kShellOptions ? setOptions() : shoptOptions(), each))
        setOption(*option, true);
    variables.edit(slot).attributes |= kExported;
  }
  if (stored(slot).is(kComputed | kReadonly) || slot == kIfs || slot == kOptionIndex)
    return;
  Variable &variable = variables.edit(slot);
  variable.clear();
  variable.value = Value(value);
  variable.attributes = kExported;
  changed(slot, kExported);
}

void Shell::importEnvironment(const Environment &imported) {
  utf8 = false;
  for (const Environment::Entry &entry : imported.entries)
    importVariable(entry.name, entry.value);
  const int64_t level = parseInteger(textOf(kShellLevel)).value_or(0);
  importVariable("SHLVL", Piece(level < 0 ? 0 : level >= 999 ? 1 : level + 1).view());
  const String inherited = textOf(kPwd);
  const Result<Stat> named = proc.files().stat(inherited);
  const bool isRight = inherited.starts_with('/') && named && named->id == proc.directory;
  directory = Value(isRight ? inherited : *proc.files().currentDirectory());
  importVariable("PWD", directory.view());
}

} // namespace vshvm
