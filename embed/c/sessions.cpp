#include "embed/c/handles.h"

#include <vshvm/plugins.h>

using namespace vshvm;
using c::attempt;

namespace {

SandboxRequest sandboxOptionsOf(const vshvm_options *options) {
  if (!options)
    return {};
  SandboxRequest request = options->sandbox;
  options->kept.applyTo(request, nullptr);
  request.open();
  return request;
}

} // namespace

vshvm_options *vshvm_options_new() {
  return c::make([] { return new vshvm_options; });
}

void vshvm_options_free(vshvm_options *options) { delete options; }

int vshvm_options_set(vshvm_options *options, const char *json) {
  return attempt([&] { options->kept.add(json); });
}

int vshvm_options_set_limit(vshvm_options *options, const char *name, const char *value) {
  return attempt([&] { options->kept.addLimit(name, value); });
}

int vshvm_options_set_env(vshvm_options *options, const char *name, const char *value) {
  return attempt([&] { options->sandbox.env[name] = value; });
}

int vshvm_options_set_cwd(vshvm_options *options, const char *path) {
  return attempt([&] { options->sandbox.cwd = path; });
}

int vshvm_options_set_policy(vshvm_options *options, const vshvm_policy *policy) {
  return attempt([&] { options->sandbox.policy = policy->policy; });
}

int vshvm_options_add_profile(vshvm_options *options, const char *name, const vshvm_policy *policy) {
  return attempt([&] { options->sandbox.profiles[name] = policy->policy; });
}

int vshvm_options_add_plugin(vshvm_options *options, const char *name_or_path) {
  return attempt([&] { addPlugin(options->sandbox, name_or_path); });
}

void vshvm_options_skip_sleeps(vshvm_options *options) { options->sandbox.clock = Clock::Skipping; }
void vshvm_options_set_seed(vshvm_options *options, uint64_t seed) { options->sandbox.seed = seed; }

vshvm_session *vshvm_sandbox_new(const vshvm_options *options) {
  return c::make([&] { return new vshvm_session(Sandbox(sandboxOptionsOf(options))); });
}

vshvm_session *vshvm_sandbox_restore(const char *snapshot, size_t size, const vshvm_options *options) {
  return c::make([&] { return new vshvm_session(Sandbox::restore({snapshot, size}, sandboxOptionsOf(options))); });
}

vshvm_session *vshvm_session_new(vshvm_session *from, const char *profile, const vshvm_options *options) {
  return c::make([&] {
    SessionOptions made;
    if (options) {
      made = {.env = options->sandbox.env, .cwd = options->sandbox.cwd, .policy = options->sandbox.policy};
      options->kept.applyTo(made, &from->session);
    }
    if (profile)
      made.profile = profile;
    return new vshvm_session(from->session.session(made));
  });
}

vshvm_session *vshvm_session_fork(vshvm_session *session) {
  return c::make([&] { return new vshvm_session(session->session.fork()); });
}

void vshvm_session_free(vshvm_session *session) { delete session; }

int vshvm_session_restrict(vshvm_session *session, const vshvm_policy *policy) {
  return attempt([&] { session->session.restrict(policy->policy); });
}

int vshvm_session_add_command(vshvm_session *session, const vshvm_command *command) {
  return attempt([&] { session->session.addCommand(command->command); });
}

int vshvm_session_load_plugin(vshvm_session *session, const char *path) {
  return attempt([&] {
    for (HostCommand &command : loadPlugin(path))
      session->session.addCommand(std::move(command));
  });
}

int vshvm_session_snapshot(vshvm_session *session, vshvm_bytes *snapshot) {
  return c::giveBytes(snapshot, [&] { return session->session.snapshot(); });
}

int vshvm_session_diff(vshvm_session *session, vshvm_session *before, vshvm_change_visitor *visit, void *data) {
  return attempt([&] {
    for (const FileChange &change : session->session.diff(before->session))
      visit(data, change.path.c_str(), static_cast<int>(change.action));
  });
}

int vshvm_session_analyze(vshvm_session *session, const char *script, size_t size, vshvm_bytes *json) {
  return c::giveBytes(json, [&] { return session->session.analyze({script, size}).json(); });
}

int vshvm_session_patch(vshvm_session *session, vshvm_session *before, const char *root, vshvm_bytes *patch) {
  return c::giveBytes(patch, [&] { return session->session.patch(before->session, root); });
}
