#include "embed/script.h"

#include "embed/guarded.h"

namespace vshvm {

Script::Compiled::Compiled(std::string_view text) : text(text) {
  runGuarded("compile the script", [&] {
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
  runGuarded("compile the script", [&] {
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
