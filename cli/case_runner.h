// One case of the batch format, which docs/cli.md describes.
#pragma once

#include "text/json_document.h"
#include <vshvm/sandbox.h>

namespace vshvm::cli {

enum class Outcome : uint8_t { Passed, Unexpected, Invalid };

// Keeps its buffers from one case to the next. Each thread has its own.
class CaseRunner {
public:
  // Each case runs in a fork of `base`.
  explicit CaseRunner(Sandbox base) : base_(std::move(base)) {}

  // Runs the case in a fresh sandbox, and replaces `answer` with a line of JSON.
  Outcome run(std::string_view line, size_t lineNumber, std::string &answer);

private:
  Outcome runSteps(const JsonNode &request, std::string &answer) const;

  Sandbox base_;
  JsonDocument document_;
};

} // namespace vshvm::cli
