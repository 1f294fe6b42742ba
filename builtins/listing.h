// What `set` and `declare` print with no arguments.
#pragma once

namespace vshvm {

class Shell;

int printAllDefinitions(Shell &shell);

} // namespace vshvm
