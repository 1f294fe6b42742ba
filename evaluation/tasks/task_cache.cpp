#include "evaluation/tasks/task_cache.h"

#include "evaluation/images/builder.h"
#include "evaluation/rewards.h"
#include "evaluation/tasks/compiled_tests.h"
#include "host/text.h"

#include <vshvm/case_input.h>
#include <vshvm/plugins.h>

#include <algorithm>

namespace vshvm::tasks {
namespace {

constexpr uint64_t kMostBytes = uint64_t{4} << 30;
constexpr size_t kMostTasks = 10'000;

// The script of each is made runnable, however it was saved.
Sandbox loadScripts(const cases::Folder &task) {
  Sandbox scripts;
  for (const auto &[name, script] : {std::pair("/tests", "/tests/test.sh"), {"/solution", "/solution/solve.sh"}}) {
    const std::optional<cases::Folder> folder = task.subfolder(name);
    const std::optional<std::string> text = task.readText(script);
    if (!folder || !text)
      continue;
    cases::copyTree(folder->files, folder->root, scripts.files(), name);
    scripts.files().remove(script); // It may be a link.
    scripts.files().write(script, *text, 0755);
  }
  return scripts;
}

// A host program of the same name stays.
Sandbox withGuests(const Session &base) {
  Sandbox sandbox = base.fork();
  const std::vector<std::string> present = base.commandNames();
  for (const InstalledPlugin &plugin : installedPlugins())
    for (HostCommand &command : plugin.library == "guest" ? loadPlugin(plugin.name) : std::vector<HostCommand>())
      if (!std::ranges::binary_search(present, command.name))
        sandbox.addCommand(std::move(command));
  return sandbox;
}

Sandbox buildEnvironment(const HarborTask &task, const Session &base, const CancelCheck &isCancelled) {
  const BuildOptions options{.time = task.buildTime, .isCancelled = isCancelled};
  const cases::Folder folder = cases::Folder::ofHost(task.hostPath);
  const std::optional<cases::Folder> context = folder.subfolder("environment");
  if (const std::optional<std::string> dockerfile = context ? context->readText("Dockerfile") : std::nullopt)
    return images::build(base, task.hostPath + "/environment/Dockerfile", *dockerfile, *context, options);
  if (!task.image || contains(*task.image, '\n'))
    throw BuildError(task.hostPath + " has neither environment/Dockerfile nor a docker_image");
  return images::build(base, task.hostPath + "/task.toml", "FROM " + *task.image, folder, options);
}

TaskImage buildTask(const HarborTask &task, const Session &base, const CancelCheck &isCancelled) {
  if (!task.unsupported.empty())
    throw BuildError(joinAll(task.hostPath, " needs ", task.unsupported[0]), task.unsupported);
  Sandbox sandbox = buildEnvironment(task, base, isCancelled);
  ImageRecord record = ImageRecord::read(sandbox);
  for (const auto &[name, value] : resolveVariables(task.environment, base.environment(), record.unsupported))
    sandbox.setEnvironment(name, value);
  if (task.directory)
    sandbox.changeDirectory(*task.directory);
  for (const std::string_view path : {cases::kRewardFolder, {"/logs/agent"}, {"/logs/artifacts"}})
    sandbox.files().makeDirectory(path, 0777);
  Limits limits = withSleepWithin(sandbox.limits(), task.agentTime);
  if (limits.time == Limits().time) // Nobody has chosen it.
    limits.time = task.agentTime;
  return {sandbox.fork(limits), std::move(record)};
}

} // namespace

CachedTask::CachedTask(const std::string &hostPath, const cases::Folder &folder)
    : harbor(hostPath, folder), digest(digestOfBase(hostPath)), scripts(loadScripts(folder)),
      bytes_(scripts.memoryUsed()) {}

const TaskImage &CachedTask::image(const Session &base, EvaluatorOptions options, const CancelCheck &isCancelled) {
  const std::lock_guard lock(mutex_);
  if (failure_)
    throw BuildError(*failure_);
  if (image_)
    return *image_;
  try {
    const Sandbox pristine = options.addsGuestsToTasks ? withGuests(base) : base.fork();
    const TaskImage &built = image_.emplace(buildTask(harbor, pristine, isCancelled));
    compiledTests_ = compileTests(pristine.fork(), scripts.files(), isCancelled);
    bytes_ += compiledTests_.size();
    bytes_ += built.sandbox.memoryUsed() - std::min(built.sandbox.memoryUsed(), base.memoryUsed());
    return built;
  } catch (const BuildError &error) {
    if (!isCancelled || !isCancelled())
      failure_ = error;
    throw;
  }
}

std::string_view CachedTask::compiledTests() const {
  const std::lock_guard lock(mutex_);
  return compiledTests_;
}

std::shared_ptr<CachedTask> TaskCache::find(const std::string &hostPath) {
  const std::lock_guard lock(mutex_);
  auto found = entries_.find(hostPath);
  if (found == entries_.end()) {
    makeRoom();
    found = entries_.emplace(hostPath, Entry{std::make_shared<CachedTask>(hostPath, cases::Folder::ofHost(hostPath))})
                .first;
  }
  found->second.lastUse = ++uses_;
  return found->second.task;
}

void TaskCache::makeRoom() {
  uint64_t bytes = 0;
  for (const auto &[path, entry] : entries_)
    bytes += entry.task->bytes();
  while (!entries_.empty() && (bytes > kMostBytes || entries_.size() >= kMostTasks)) {
    const auto oldest = std::ranges::min_element(entries_, {}, [](const auto &each) { return each.second.lastUse; });
    bytes -= std::min(bytes, oldest->second.task->bytes());
    entries_.erase(oldest);
  }
}

} // namespace vshvm::tasks
