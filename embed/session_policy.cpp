#include "embed/session_policy.h"

#include "embed/files/path_policy.h"
#include "embed/registry.h"
#include "vm/kernel/command.h"
#include "vm/shell/state.h"

#include <algorithm>

namespace vshvm {
namespace {

constexpr std::string_view kRefusal = "not allowed by the sandbox's policy";

bool has(const std::vector<std::string> &names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// To deny `awk` is to deny `gawk`, which is the same program.
void addOtherNames(std::vector<std::string> &names) {
  const std::span<const Command *const> commands = registry().commands;
  for (const Command *named : commands)
    if (has(names, named->name))
      for (const Command *other : commands)
        if (other->summary == named->summary && !has(names, other->name))
          names.emplace_back(other->name);
}

} // namespace

SessionPolicy::SessionPolicy(std::shared_ptr<const SessionPolicy> wider, Policy own, Files &hostView)
    : wider_(std::move(wider)), own_(std::move(own)),
      files_(narrowPolicy(wider_ ? wider_->files_ : nullptr, own_.paths, &hostView)) {
  if (wider_)
    network_ = wider_->network_;
  if (own_.network)
    network_.emplace_back(*own_.network).check();
  addOtherNames(own_.deniedCommands);
  const std::span<const Builtin *const> builtins = registry().shell.builtins;
  checksBuiltins_ = (wider_ && wider_->checksBuiltins_) || own_.beforeCommand ||
                    std::any_of(builtins.begin(), builtins.end(),
                                [&](const Builtin *builtin) { return has(own_.deniedCommands, builtin->name); });
}

std::vector<Policy> SessionPolicy::all() const {
  std::vector<Policy> policies = wider_ ? wider_->all() : std::vector<Policy>();
  policies.push_back(own_);
  return policies;
}

bool SessionPolicy::letsRun(const Command &command) const { return allows(command) && !denies(command.name); }

bool SessionPolicy::allows(const Command &command) const {
  return (!own_.allowedCommands || has(*own_.allowedCommands, command.name)) && (!wider_ || wider_->allows(command));
}

bool SessionPolicy::denies(std::string_view name) const {
  return has(own_.deniedCommands, name) || (wider_ && wider_->denies(name));
}

std::optional<String> SessionPolicy::askHooks(Process &proc, std::string_view name, Args arguments) const {
  if (std::optional<String> refusal = wider_ ? wider_->askHooks(proc, name, arguments) : std::nullopt;
      refusal || !own_.beforeCommand)
    return refusal;
  Vector<std::string_view> words{name};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::optional<std::string> reason;
  proc.kernel().callHostUnlocked([&] { reason = own_.beforeCommand(words); });
  return reason ? std::optional(String(reason->empty() ? kRefusal : *reason)) : std::nullopt;
}

std::optional<String> SessionPolicy::checkProgram(Process &proc, const Command &command, Args arguments) const {
  return allows(command) ? checkBuiltin(proc, command.name, arguments) : String(kRefusal);
}

std::optional<String> SessionPolicy::checkBuiltin(Process &proc, std::string_view name, Args arguments) const {
  return denies(name) ? String(kRefusal) : askHooks(proc, name, arguments);
}

} // namespace vshvm
