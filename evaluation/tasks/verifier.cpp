#include "evaluation/tasks/verifier.h"

#include "evaluation/rewards.h"
#include "evaluation/scripts.h"
#include "evaluation/tasks/compiled_tests.h"
#include "host/text.h"

#include <algorithm>

namespace vshvm::tasks {
namespace {

// Nothing that the steps have put in these two folders stays.
void installTests(const FileTree &from, const FileTree &to) {
  for (const std::string_view folder : {cases::kRewardFolder, {"/tests"}})
    to.removeAll(folder);
  to.makeDirectory(cases::kRewardFolder, 0777);
  cases::copyTree(from, "/tests", to, "/tests");
}

// The tests get the system's programs as they were, so a task whose point is to change one cannot be judged.
void addReplacedPrograms(std::vector<std::string> &unsupported, const Session &start, const Session &end) {
  const std::string path = start.environment()["PATH"];
  const std::vector<std::string_view> folders = splitAll(path, ':');
  for (const FileChange &change : end.diff(start)) {
    const size_t slash = change.path.rfind('/');
    const std::string name = change.path.substr(slash + 1);
    if (std::ranges::count(folders, change.path.substr(0, slash)) > 0 && start.files().exists("/usr/bin/" + name))
      cases::addNames(unsupported, {{"replacing " + name}});
  }
}

} // namespace

Verdict verify(const CachedTask &task, const Session &start, Session &sandbox, const CancelCheck &isCancelled) {
  const HarborTask &harbor = task.harbor;
  std::vector<std::string> unsupported;
  Limits limits = start.limits();
  limits.sleep = Limits::kUnlimited;
  limits.time = harbor.verifierTime;
  const Sandbox withTests =
      start.forkWith({.env = resolveVariables(harbor.verifierEnvironment, start.environment(), unsupported),
                      .limits = withSleepWithin(limits, harbor.verifierTime),
                      .user = harbor.verifierUser});
  cases::copyTree(task.scripts.files(), "/tests", withTests.files(), "/tests");

  // Jobs cannot be forked, and the tests may need them.
  const Sandbox end = sandbox.fork(Limits::none());
  std::optional<Sandbox> fork = sandbox.hasJobs() ? std::nullopt : std::optional(end.fork());
  Session &judged = fork ? *fork : sandbox;
  installTests(withTests.files(), judged.files());
  Call check = judged.judgeInPlace(withTests, "/tests/test.sh");
  offerCompiledTests(task.compiledTests(), judged.files());
  Verdict verdict{cases::finishUnlessCancelled(std::move(check), isCancelled)};
  cases::takeRewardFromFiles(verdict, judged.files());
  if (verdict.check.limit == "time" || verdict.check.limit == "sleep")
    verdict.check.err += "vshvm: for a task's tests, that limit is verifier.timeout_sec in its task.toml\n";
  if (!verdict.passed)
    addReplacedPrograms(unsupported, start, end);
  cases::addNames(verdict.check.unsupported, unsupported);
  cases::addSpentLimit(verdict.check.unsupported, verdict.check);
  return verdict;
}

ExecResult solve(const CachedTask &task, Session &sandbox) {
  std::vector<std::string> unsupported;
  cases::copyTree(task.scripts.files(), "/solution", sandbox.files(), "/solution");
  const ExecOptions call{.env = resolveVariables(task.harbor.solutionEnvironment, sandbox.environment(), unsupported)};
  ExecResult result = sandbox.exec("/solution/solve.sh", call);
  cases::addNames(result.unsupported, unsupported);
  cases::addSpentLimit(result.unsupported, result);
  return result;
}

} // namespace vshvm::tasks
