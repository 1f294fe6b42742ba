#include "embed/registry.h"

#include "builtins/builtins.h"
#include "coreutils/commands.h"
#include "embed/host_caller.h"
#include "vm/shell/state.h"

#include <algorithm>

namespace vshvm {
namespace {

const Registry *makeRegistry() {
  const Meter::Scope unmetered(nullptr);
  Vector<const Command *> commands(coreCommands().begin(), coreCommands().end());
  static const Command kRestrictedBash = alias("rbash", bashCommand); // It restricts itself under that name.
  commands.insert(commands.end(), {&bashCommand, &kRestrictedBash, &shCommand, &sgrepCommand});
  std::sort(commands.begin(), commands.end(),
            [](const Command *left, const Command *right) { return left->name < right->name; });
  Vector<std::string_view> names;
  names.reserve(commands.size());
  for (const Command *command : commands)
    names.push_back(command->name);
  auto *made = new Registry{std::move(commands), FileSystem::makeBase(names, SandboxClock::kBirth), kRootInode,
                            ShellWorld::makeBase(allBuiltins())};
  HostCaller host(0, kRootInode);
  made->home = Files(made->files, host).stat(made->shell.initial->directory.view())->id;
  made->null = *Files(made->files, host).stat("/dev/null");
  return made;
}

} // namespace

const Registry &registry() {
  static const Registry *const kRegistry = makeRegistry();
  return *kRegistry;
}

} // namespace vshvm
