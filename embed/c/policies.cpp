#include "embed/c/handles.h"

using namespace vshvm;
using c::attempt;

namespace {

template <class T> T &present(std::optional<T> &optional) { return optional ? *optional : optional.emplace(); }
NetworkPolicy &networkOf(vshvm_policy *policy) { return present(policy->policy.network); }

} // namespace

vshvm_policy *vshvm_policy_new() {
  return c::make([] { return new vshvm_policy; });
}

void vshvm_policy_free(vshvm_policy *policy) { delete policy; }

int vshvm_policy_set(vshvm_policy *policy, const char *json) {
  return attempt([&] {
    JsonDocument document;
    Policy changed = policy->policy;
    OptionReader(options::kC, "the JSON").read(changed, GivenJson(document.parse(json)));
    policy->policy = std::move(changed);
  });
}

int vshvm_policy_set_mode(vshvm_policy *policy, const char *path, const char *mode) {
  return attempt([&] { policy->policy.paths.rules.push_back({path, parsePathAccess(mode)}); });
}

int vshvm_policy_hide(vshvm_policy *policy, const char *path) {
  return attempt([&] { policy->policy.paths.hidden.emplace_back(path); });
}

int vshvm_policy_allow_command(vshvm_policy *policy, const char *name) {
  return attempt([&] {
    if (std::vector<std::string> &names = present(policy->policy.allowedCommands); name)
      names.emplace_back(name);
  });
}

int vshvm_policy_deny_command(vshvm_policy *policy, const char *name) {
  return attempt([&] { policy->policy.deniedCommands.emplace_back(name); });
}

int vshvm_policy_set_hook(vshvm_policy *policy, vshvm_command_hook *hook, void *data, vshvm_release *release) {
  return attempt([&] {
    policy->policy.beforeCommand = [hook, owner = c::own(data, release)](std::span<const std::string_view> words) {
      const std::vector<std::string> texts(words.begin(), words.end());
      const char *reason = hook(owner.get(), c::pointersTo(texts).data());
      return reason ? std::optional<std::string>(reason) : std::nullopt;
    };
  });
}

int vshvm_policy_allow_url(vshvm_policy *policy, const char *prefix) {
  return attempt([&] { networkOf(policy).urlPrefixes.emplace_back(prefix); });
}

int vshvm_policy_set_methods(vshvm_policy *policy, const char *const *methods) {
  return attempt([&] { networkOf(policy).methods = c::textsOf(methods); });
}

int vshvm_policy_allow_private_host(vshvm_policy *policy, const char *host) {
  return attempt([&] { networkOf(policy).privateHosts.emplace_back(host); });
}

int vshvm_policy_set_address(vshvm_policy *policy, const char *host, const char *address) {
  return attempt([&] { networkOf(policy).addresses[host] = address; });
}

int vshvm_policy_add_credential(vshvm_policy *policy, const char *prefix, const char *header, const char *value) {
  return attempt([&] { networkOf(policy).credentials.push_back({prefix, header, value}); });
}

int vshvm_policy_set_max_response(vshvm_policy *policy, uint64_t bytes) {
  return attempt([&] { networkOf(policy).maxResponseBytes = bytes; });
}
