// All the policies that hold for a session. It never changes, so forks share it.
#pragma once

#include "vm/kernel/kernel.h"

#include <vshvm/policy.h>

namespace vshvm {

class SessionPolicy final : public CommandGuard {
public:
  // `wider` may be null. Throws SandboxError.
  SessionPolicy(std::shared_ptr<const SessionPolicy> wider, Policy own, Files &hostView);

  const FilePolicy *files() const { return files_.get(); }
  const std::vector<NetworkPolicy> &network() const { return network_; }
  std::vector<Policy> all() const;
  bool letsRun(const Command &command) const;

  std::optional<String> checkProgram(Process &proc, const Command &command, Args arguments) const override;
  std::optional<String> checkBuiltin(Process &proc, std::string_view name, Args arguments) const override;
  bool checksBuiltins() const override { return checksBuiltins_; }

private:
  std::optional<String> askHooks(Process &proc, std::string_view name, Args arguments) const;
  bool allows(const Command &command) const;
  bool denies(std::string_view name) const;

  const std::shared_ptr<const SessionPolicy> wider_;
  Policy own_;
  std::shared_ptr<const FilePolicy> files_;
  std::vector<NetworkPolicy> network_;
  bool checksBuiltins_;
};

} // namespace vshvm
