#include "evaluation/tasks/compiled_tests.h"

#include "base/switches.h"
#include "evaluation/folder.h"
#include "evaluation/scripts.h"

namespace vshvm::tasks {
namespace {

constexpr std::string_view kCompiling = R"(program=/usr/lib/python3.13/scripts/compile-tests
[ -f $program ] && grep -q pytest /tests/test.sh && /usr/bin/python3 -I $program)";

} // namespace

std::string compileTests(Sandbox pristine, const FileTree &scripts, const CancelCheck &isCancelled) {
  if (!takesQuickPaths() || !scripts.exists("/tests"))
    return {};
  try {
    cases::copyTree(scripts, "/tests", pristine.files(), "/tests");
    ExecResult result = cases::finishUnlessCancelled(pristine.start(kCompiling), isCancelled);
    return result.status == 0 ? std::move(result.out) : std::string();
  } catch (const SandboxError &) { // Such as for a limit, which each check then reports.
    return {};
  }
}

void offerCompiledTests(std::string_view compiled, const FileTree &judged) {
  if (!compiled.empty())
    judged.write("/dev/.check/compiled-tests", compiled);
}

} // namespace vshvm::tasks
