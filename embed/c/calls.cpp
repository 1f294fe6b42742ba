#include "embed/c/handles.h"

using namespace vshvm;
using c::attempt;

// NOLINTBEGIN(readability-identifier-naming)
struct vshvm_script {
  Script script;
};

struct vshvm_call {
  Call call;
};
// NOLINTEND(readability-identifier-naming)

ExecOptions c::execOptionsOf(const vshvm_exec_options *options, const Session *session) {
  if (!options)
    return {};
  ExecOptions made = options->fixed;
  made.input = options->input;
  made.arguments.assign(options->arguments.begin(), options->arguments.end());
  options->kept.applyTo(made, session);
  return made;
}

vshvm_exec_options *vshvm_exec_options_new() {
  return c::make([] { return new vshvm_exec_options; });
}

void vshvm_exec_options_free(vshvm_exec_options *options) { delete options; }

int vshvm_exec_options_set(vshvm_exec_options *options, const char *json) {
  return attempt([&] { options->kept.add(json); });
}

int vshvm_exec_options_set_input(vshvm_exec_options *options, const char *bytes, size_t size) {
  return attempt([&] { options->input = std::string_view(bytes, size); });
}

int vshvm_exec_options_add_argument(vshvm_exec_options *options, const char *argument) {
  return attempt([&] { options->arguments.emplace_back(argument); });
}

int vshvm_exec_options_set_cwd(vshvm_exec_options *options, const char *path) {
  return attempt([&] { options->fixed.cwd = path; });
}

int vshvm_exec_options_set_env(vshvm_exec_options *options, const char *name, const char *value) {
  return attempt([&] { options->fixed.env[name] = value; });
}

int vshvm_exec_options_set_limit(vshvm_exec_options *options, const char *name, const char *value) {
  return attempt([&] { options->kept.addLimit(name, value); });
}

int vshvm_exec_options_set_output(vshvm_exec_options *options, vshvm_output *output, void *data,
                                  vshvm_release *release) {
  return attempt([&] {
    const auto streamTo = [output, owner = c::own(data, release)](int stream) {
      return [=](std::string_view bytes) { return output(owner.get(), stream, bytes.data(), bytes.size()) == 0; };
    };
    options->fixed.onStdout = streamTo(1);
    options->fixed.onStderr = streamTo(2);
  });
}

void vshvm_exec_options_set_flags(vshvm_exec_options *options, unsigned flags) {
  options->fixed.wantsCombined = flags & VSHVM_WANT_COMBINED;
  options->fixed.wantsEnvironment = flags & VSHVM_WANT_ENVIRONMENT;
  options->fixed.finishJobs = flags & VSHVM_FINISH_JOBS;
}

vshvm_result *vshvm_exec(vshvm_session *session, const char *script, size_t size, const vshvm_exec_options *options) {
  return c::giveResult([&] {
    return session->session.exec({script, size}, c::execOptionsOf(options, &session->session));
  });
}

void vshvm_cancel(vshvm_session *session) { session->session.cancel(); }

vshvm_script *vshvm_script_new(const char *text, size_t size) {
  return c::make([&] { return new vshvm_script{Script({text, size})}; });
}

void vshvm_script_free(vshvm_script *script) { delete script; }

vshvm_result *vshvm_exec_script(vshvm_session *session, const vshvm_script *script, const vshvm_exec_options *options) {
  return c::giveResult(
      [&] { return session->session.exec(script->script, c::execOptionsOf(options, &session->session)); });
}

vshvm_call *vshvm_call_new(vshvm_session *session, const char *script, size_t size, const vshvm_exec_options *options) {
  return c::make([&] {
    return new vshvm_call{session->session.start({script, size}, c::execOptionsOf(options, &session->session))};
  });
}

void vshvm_call_free(vshvm_call *call) { delete call; }
int vshvm_call_run_for(vshvm_call *call, int64_t duration) {
  return call->call.runFor(std::chrono::nanoseconds(duration));
}
void vshvm_call_cancel(vshvm_call *call) { call->call.cancel(); }

vshvm_result *vshvm_call_finish(vshvm_call *call) {
  return c::giveResult([&] { return call->call.finish(); });
}

int vshvm_jobs(vshvm_session *session, vshvm_job_visitor *visit, void *data) {
  return attempt([&] {
    for (const JobInfo &job : session->session.jobs()) {
      const vshvm_job given{job.number, job.pid, static_cast<int>(job.state), job.status, job.command.c_str()};
      visit(data, &given);
    }
  });
}

vshvm_result *vshvm_poll(vshvm_session *session, int64_t duration, const vshvm_exec_options *options) {
  return c::giveResult([&] {
    return session->session.poll(std::chrono::nanoseconds(duration), c::execOptionsOf(options, &session->session));
  });
}

vshvm_result *vshvm_kill(vshvm_session *session, int job, int signal) {
  return c::giveResult([&] { return session->session.kill(job, signal); });
}
