#include "embed/script.h"

#include "embed/limits.h"
#include "vm/kernel/context.h"

#include <llvm/ADT/STLFunctionalExtras.h>

namespace vshvm {
namespace {

// Under the default limits, and on a stack whose size is known.
void runGuarded(llvm::function_ref<void()> action) {
  struct Job {
    llvm::function_ref<void()> action;
    std::exception_ptr error;
  } job{action};
  const auto entry = [](void *argument) noexcept {
    Job &own = *static_cast<Job *>(argument);
    try {
      own.action();
    } catch (...) {
      own.error = std::current_exception();
    }
  };
  Meter meter;
  meter.limits = tableOf({});
  meter.memoryLimit = static_cast<int64_t>(meter.limits[Limit::Memory]);
  try {
    const Meter::Scope metered(&meter);
    Context context(entry, &job);
    meter.stack = &context.bounds;
    context.resume();
    if (job.error)
      std::rethrow_exception(job.error);
  } catch (const LimitExceeded &exceeded) {
    throw SandboxError("cannot compile the script: it is over the default " + std::string(limitName(exceeded.limit)) +
                       " limit");
  }
}

} // namespace

Script::Compiled::Compiled(std::string_view text) : text(text) {
  runGuarded([&] {
    checkLimit(Limit::ScriptSize, text.size());
    source.emplace(text, ParseSettings{});
  });
}

Script::Compiled::~Compiled() {
  const Meter::Scope unmetered(nullptr);
  source.reset();
}

Script::Script(std::string_view text) : compiled_(std::make_shared<Compiled>(text)) {}

std::string_view Script::text() const { return compiled_->text; }

std::string Script::disassemble() const {
  std::string text;
  runGuarded([&] {
    // With `extglob`, since the script may turn it on before it comes to a pattern that needs it.
    const CompiledSource source(compiled_->text, {.extglob = true});
    String listing;
    for (const CompiledCommands &part : source.parts())
      vshvm::disassemble(listing.append(!listing.empty(), '\n'), *part.program, compiled_->text);
    text = listing;
  });
  return text;
}

} // namespace vshvm
