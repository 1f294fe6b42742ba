// vshvm._native: the C++ API in plain values. The package gives it Python's idiom.
#include "bindings/python/native/options.h"

#include <vshvm/images.h>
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

nb::list namesOfPlugins(bool wantsOnlyGuests) {
  nb::list names;
  for (const InstalledPlugin &plugin : installedPlugins())
    if (!wantsOnlyGuests || plugin.library == "guest")
      names.append(textOf(plugin.name));
  return names;
}

Self makeSandbox(nb::handle given, std::optional<std::string> snapshot) {
  SandboxRequest options;
  PythonReader reader("Sandbox()");
  const auto readCommands = [&](const Given &commands) {
    for (const nb::handle command : GivenObject::of(commands))
      options.commands.push_back(commandOf(command));
  };
  const auto readEmbedder = [&](const Given &embedder) { options.embedder = embedderOf(GivenObject::of(embedder)); };
  reader.readOptions(options, reader.given(given), {{"commands", readCommands}, {"embedder", readEmbedder}});
  return sessionFrom([&] {
    options.open();
    return snapshot ? Sandbox::restore(*snapshot, options) : Sandbox(options);
  });
}

Self makeSession(Self &self, nb::handle given) {
  SessionOptions options;
  PythonReader reader("session()", &*self);
  reader.readOptions(options, reader.given(given));
  return sessionFrom([&] { return self->session(options); });
}

Self fork(Self &self, nb::handle changes) {
  const auto limits = readAs<std::optional<Limits>>(changes, "limits", &*self);
  return sessionFrom([&] { return self->fork(limits); });
}

nb::object seedState(Self &self) {
  const std::optional<SeedState> state = withoutGil([&] { return self->seedState(); });
  return state ? nb::object(nb::make_tuple(state->seed, state->time.time_since_epoch().count())) : nb::none();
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
      .def("change_user", [](Self &self, std::string_view account) { withoutGil([&] { self->changeUser(account); }); })
      .def("setenv", [](Self &self, std::string_view name,
                        std::string_view value) { withoutGil([&] { self->setEnvironment(name, value); }); })
      .def("environment", [](Self &self) { return dictOf(withoutGil([&] { return self->environment(); })); })
      .def("cwd", released(&Session::cwd))
      .def("add_command",
           [](Self &self, nb::handle given) {
             withoutGil([&, command = commandOf(given)] { self->addCommand(command); });
           })
      .def("restrict",
           [](Self &self, nb::handle given) {
             withoutGil([&, policy = readAs<Policy>(given, "the policy")] { self->restrict(policy); });
           })
      .def("command_names", released(&Session::commandNames))
      .def("session", makeSession)
      .def("fork", fork)
      .def("has_jobs", released(&Session::hasJobs))
      .def("seed_state", seedState)
      .def("set_seed_state",
           [](Self &self, uint64_t seed, int64_t nanoseconds) {
             withoutGil([&] { self->setSeedState({seed, FileTime(std::chrono::nanoseconds(nanoseconds))}); });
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
  } catch (const WrongType &error) {
    PyErr_SetObject(PyExc_TypeError, textOf(error.what()).ptr());
  } catch (const CommandEnded &error) {
    raiseAs("CommandEnded", error);
  } catch (const BuildError &error) {
    PyErr_SetObject(nb::module_::import_("vshvm.errors").attr("BuildError").ptr(),
                    nb::make_tuple(textOf(error.what()), tupleOf(error.unsupported)).ptr());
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
  bindEvaluator(module);
}
