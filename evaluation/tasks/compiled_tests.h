// A task's Python tests, compiled once for all its attempts. What is in it is the business of
// guests/builder/recipes/python/sandbox/compiled_tests.py.
#pragma once

#include <vshvm/images.h>

namespace vshvm::tasks {

// `pristine` is a sandbox that is thrown away afterwards. Empty if it has no Python or the tests do not use pytest.
std::string compileTests(Sandbox pristine, const FileTree &scripts, const CancelCheck &isCancelled);
// For a check that has been started, and has not run yet.
void offerCompiledTests(std::string_view compiled, const FileTree &judged);

} // namespace vshvm::tasks
