// Beginning and judging episodes, and the tasks and images that they start from.
#include "bindings/python/native/json.h"

#include <vshvm/evaluator.h>

namespace vshvm::python {
namespace {

using OptionalFunction = std::optional<nb::callable>;

std::string jsonOf(nb::handle fields) {
  JsonWriter json;
  writeJson(json, fields);
  return json.take();
}

// Runs it without the GIL. Ctrl-C cancels it, and so does `isCancelled`, a function of Python's, by returning true.
auto interruptibly(const OptionalFunction &isCancelled, const auto &action) {
  std::exception_ptr interruption;
  const CancelCheck check = [&] {
    const WithGil gil;
    try {
      checkSignals();
      return interruption || (isCancelled && nb::cast<bool>((*isCancelled)()));
    } catch (const nb::python_error &) {
      interruption = std::current_exception();
      return true;
    }
  };
  try {
    auto result = withoutGil([&] { return action(check); });
    if (!interruption)
      return result;
  } catch (const SandboxError &) {
    if (!interruption)
      throw;
  }
  std::rethrow_exception(interruption);
}

struct HeldAttempt {
  Held<Session> sandbox, start;
  std::vector<std::string> unsupported;
};

nb::tuple begin(Held<Evaluator> &self, nb::handle fields, std::optional<uint64_t> seed,
                const OptionalFunction &isCancelled) {
  const std::string json = jsonOf(fields);
  HeldAttempt made = interruptibly(isCancelled, [&](const CancelCheck &check) {
    Attempt attempt = self->begin(json, seed, check);
    Sandbox start = attempt.start ? std::move(*attempt.start) : attempt.sandbox.fork();
    return HeldAttempt{Held<Session>(std::move(attempt.sandbox)), Held<Session>(std::move(start)),
                       std::move(attempt.unsupported)};
  });
  return nb::make_tuple(std::move(made.sandbox), std::move(made.start), tupleOf(made.unsupported));
}

nb::tuple awaitJobs(nb::handle fields, Held<Session> &sandbox, const OptionalFunction &isCancelled) {
  const std::string json = jsonOf(fields);
  return fieldsOf(interruptibly(isCancelled,
                                [&](const CancelCheck &check) { return Evaluator::awaitJobs(json, *sandbox, check); }));
}

nb::tuple judge(Held<Evaluator> &self, nb::handle fields, Held<Session> &start, Held<Session> &sandbox,
                std::string_view input, const OptionalFunction &isCancelled) {
  const std::string json = jsonOf(fields);
  const Verdict verdict = interruptibly(
      isCancelled, [&](const CancelCheck &check) { return self->judge(json, *start, *sandbox, input, check); });
  nb::dict rewards;
  for (const auto &[name, reward] : verdict.rewards)
    rewards[textOf(name)] = reward;
  return nb::make_tuple(fieldsOf(verdict.check), verdict.hasStarted, verdict.passed, verdict.reward, rewards);
}

Held<Session> build(Held<Session> &base, const std::string &path, const nb::dict &arguments,
                    std::optional<std::string> target) {
  BuildOptions options{.target = std::move(target)};
  for (const auto [name, value] : arguments)
    options.arguments[as<std::string>(name, "an argument's name")] = as<std::string>(value, "an argument");
  return interruptibly(std::nullopt, [&](const CancelCheck &check) {
    options.isCancelled = check;
    return Held<Session>(buildImage(*base, path, options));
  });
}

nb::tuple describe(const std::string &folder) {
  const TaskDescription task = withoutGil([&] { return describeTask(folder); });
  return nb::make_tuple(textOf(nameOfTask(folder)), textOf(task.instruction),
                        task.solution ? textOf(*task.solution) : nb::none(), task.metadata);
}

} // namespace

void bindEvaluator(nb::module_ &module) {
  nb::class_<Held<Evaluator>>(module, "Evaluator")
      .def("__init__",
           [](Held<Evaluator> *self, Held<Session> &base) {
             new (self) Held<Evaluator>(withoutGil([&] { return Evaluator(*base, {.addsGuestsToTasks = true}); }));
           })
      .def("begin", begin)
      .def("judge", judge);
  module.def("await_jobs", awaitJobs);
  module.def("build_image", build);
  module.def("is_dockerfile", isDockerfile);
  module.def("find_tasks",
             [](const std::string &path) { return tupleOf(withoutGil([&] { return findTasks(path); })); });
  module.def("describe_task", describe);
}

} // namespace vshvm::python
