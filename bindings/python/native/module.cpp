// vshvm._native: the C++ API in plain values. The package gives it Python's idiom.
#include "bindings/python/native/conversions.h"

#include <vshvm/plugins.h>

namespace vshvm::python {
namespace {

using Self = Held<Session>;

template <class Make> Self sessionFrom(const Make &make) { return Self(withoutGil(make)); }

std::shared_ptr<const Embedder> embedderOf(nb::handle given) {
  auto embedder = std::make_shared<Embedder>();
  readAttribute(embedder->name, given, "name");
  readAttribute(embedder->batchSize, given, "batch_size");
  embedder->embed = [embed = Callback(given.attr("embed"))](const std::vector<std::string> &texts) {
    const WithGil gil;
    const nb::object result = embed(texts);
    if (nb::isinstance<nb::str>(result))
      throw SandboxError(as<std::string>(result, "a message"));
    return as<Embedder::Vectors>(result, "the result of embed");
  };
  return embedder;
}

nb::list namesOfPlugins() {
  nb::list names;
  for (const InstalledPlugin &plugin : installedPlugins())
    names.append(textOf(plugin.name));
  return names;
}

void readOption(SandboxOptions &options, std::string_view name, nb::handle value) {
  if (name == "env") {
    read(options.env, value, name);
  } else if (name == "cwd") {
    read(options.cwd, value, name);
  } else if (name == "limits") {
    options.limits = limitsOf({}, value);
  } else if (name == "mounts") {
    for (const nb::handle mount : value)
      options.mounts.push_back(mountOf(mount));
  } else if (name == "plugins") {
    for (const std::string &plugin : as<std::vector<std::string>>(value, name))
      addPlugin(options, plugin);
  } else if (name == "embedder") {
    options.embedder = embedderOf(value);
  } else if (name == "commands") {
    for (const nb::handle command : value)
      options.commands.push_back(commandOf(command));
  } else if (name == "skips_sleep") {
    options.clock = as<bool>(value, name) ? Clock::Skipping : Clock::Real;
  } else if (name == "seed") {
    read(options.seed, value, name);
  } else if (name == "start_time") {
    options.startTime = std::chrono::sys_seconds(std::chrono::seconds(as<int64_t>(value, name)));
  }
}

Self makeSandbox(const nb::dict &given, std::optional<std::string> snapshot) {
  SandboxOptions options;
  for (const auto [name, value] : given)
    if (!value.is_none())
      readOption(options, nb::borrow<nb::str>(name).c_str(), value);
  return sessionFrom([&] { return snapshot ? Sandbox::restore(*snapshot, options) : Sandbox(options); });
}

nb::list jobs(Self &self) {
  nb::list all;
  for (const JobInfo &job : withoutGil([&] { return self->jobs(); }))
    all.append(nb::make_tuple(job.number, job.pid, textOf(job.command), static_cast<int>(job.state), job.status));
  return all;
}

nb::list diff(Self &self, Self &before) {
  nb::list all;
  for (const FileChange &change : withoutGil([&] { return self->diff(*before); }))
    all.append(nb::make_tuple(static_cast<int>(change.action), textOf(change.path), static_cast<int>(change.kind)));
  return all;
}

void bindSession(nb::class_<Self> &session) {
  session.def("cancel", [](Self &self) { self->cancel(); })
      .def("jobs", jobs)
      .def("poll",
           [](Self &self, double seconds) {
             return fieldsOf(withoutGil([&, duration = durationOf(seconds)] { return self->poll(duration); }));
           })
      .def("kill", [](Self &self, int job,
                      int signal) { return fieldsOf(withoutGil([&] { return self->kill(job, signal); })); })
      .def("files", [](Self &self, bool asGuest) { return Held(asGuest ? self->guestFiles() : self->files()); })
      .def("chdir", [](Self &self, std::string_view path) { withoutGil([&] { self->changeDirectory(path); }); })
      .def("setenv", [](Self &self, std::string_view name,
                        std::string_view value) { withoutGil([&] { self->setEnvironment(name, value); }); })
      .def("environment", [](Self &self) { return dictOf(withoutGil([&] { return self->environment(); })); })
      .def("cwd", released(&Session::cwd))
      .def("add_command",
           [](Self &self, nb::handle given) {
             withoutGil([&, command = commandOf(given)] { self->addCommand(command); });
           })
      .def("restrict",
           [](Self &self, nb::handle given) { withoutGil([&, policy = policyOf(given)] { self->restrict(policy); }); })
      .def("command_names", released(&Session::commandNames))
      .def("session",
           [](Self &self, Variables env, std::optional<std::string> cwd, nb::handle limits) {
             const SessionOptions options{std::move(env), std::move(cwd), limitsOf(self->limits(), limits)};
             return sessionFrom([&] { return self->session(options); });
           })
      .def("fork",
           [](Self &self, nb::handle changes) {
             return sessionFrom([&, limits = limitsOf(self->limits(), changes)] { return self->fork(limits); });
           })
      .def("fork_to_judge",
           [](Self &self, Self &start) { return sessionFrom([&] { return self->forkToJudge(*start); }); })
      .def("diff", diff)
      .def("patch", [](Self &self, Self &before,
                       std::string_view root) { return withoutGil([&] { return self->patch(*before, root); }); })
      .def("snapshot", released(&Session::snapshot));
}

// Messages may quote names that are not UTF-8.
void translate(const std::exception_ptr &thrown, void *) {
  const auto raiseAs = [](const char *name, const std::exception &error) {
    PyErr_SetObject(nb::module_::import_("vshvm.errors").attr(name).ptr(), textOf(error.what()).ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const FileError &error) {
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code(), textOf(error.what())).ptr());
  } catch (const CommandEnded &error) {
    raiseAs("CommandEnded", error);
  } catch (const SandboxError &error) {
    raiseAs("SandboxError", error);
  }
}

} // namespace
} // namespace vshvm::python

NB_MODULE(_native, module) {
  using namespace vshvm::python;
  nb::set_leak_warnings(false); // A daemon thread may hold a sandbox to the end.
  nb::register_exception_translator(translate);
  module.attr("version") = textOf(vshvm::version());
  module.def("limit_names", vshvm::Limits::names);
  module.def("installed_plugins", namesOfPlugins);
  nb::class_<Self> session(module, "Session");
  module.def("make_sandbox", makeSandbox);
  bindSession(session);
  bindCalls(module, session);
  bindFiles(module);
  bindVolumes(module);
  bindCommands(module);
  bindBatches(module);
}
