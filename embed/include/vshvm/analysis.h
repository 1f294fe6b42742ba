// What a script says that it will do, for a permission prompt, and what its owner can do about what a sandbox lacks.
#pragma once

#include <vshvm/export.h>

#include <span>
#include <string>
#include <vector>

namespace vshvm {

// Each list is in the order of the text, without repeats. What a program does with its arguments is not looked into,
// apart from those that start another, such as env, sudo, xargs, `find -exec` and `bash -c`.
struct VSHVM_API Analysis {
  // An object with these members. The last is syntax_error, and null if there is none.
  std::string json() const;

  std::vector<std::string> programs, builtins; // As they are written. The script's own functions are in neither.
  std::vector<std::string> reads, writes;      // The absolute paths of its redirections.
  // The parts of the text that may run or open something that is decided only at run time. If there are any, the
  // other lists may be incomplete.
  std::vector<std::string> dynamic;
  std::vector<std::string> missing; // The programs that the session lacks, or may not run.
  std::string syntaxError;          // The lines before it would still run, and are in the lists.
};

// For the owner of a sandbox, from those two lists of a result: a sentence for each thing that a plugin or an option
// would provide.
VSHVM_API std::vector<std::string> hintsFor(std::span<const std::string> missing,
                                            std::span<const std::string> unsupported);

} // namespace vshvm
