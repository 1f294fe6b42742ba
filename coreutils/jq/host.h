#pragma once

#include "coreutils/common/local_clock.h"
#include "coreutils/jq/syntax.h"

namespace vshvm {
class Process;
}

namespace vshvm::jq {

class Documents;

// What a program sees of the command that runs it.
class Host {
public:
  explicit Host(Process &process) : proc(process) {}
  virtual ~Host() = default;

  // A value, or an Error for bad input. False at the end.
  virtual bool nextInput(Value &input) = 0;
  virtual Value inputFileName() const = 0;
  virtual size_t inputLineNumber() const = 0;

  // Unlike Process::writeError, it leaves standard output in its buffer, as jq does. That shows with 2>&1.
  void writeError(std::string_view text);

  Process &proc;
  Dialect dialect = Dialect::Jq;
  Documents *documents = nullptr;                             // Null unless this is yq.
  Value named = Value::object(), positional = Value::array(); // From the command line.
  Vector<std::string_view> libraryPaths;
  std::string_view programDirectory = ".";
  Value environment;             // Made on first use.
  std::optional<int> haltStatus; // Once it is set, no error can be caught.
  const LocalClock clock{proc};
};

} // namespace vshvm::jq
