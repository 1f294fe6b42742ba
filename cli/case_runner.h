// One case of the batch format, which docs/cli.md describes.
#pragma once

#include "cli/json_document.h"
#include "embed/sandbox.h"

namespace vshvm::cli {

enum class Outcome : uint8_t { Passed, Unexpected, Invalid };

// Keeps its buffers from one case to the next. Each thread has its own.
class CaseRunner {
public:
  explicit CaseRunner(const Limits &limits) : limits_(limits) {}

  // Runs the case in a fresh sandbox, and replaces `answer` with a line of JSON.
  Outcome run(std::string_view line, size_t lineNumber, std::string &answer);

private:
  Outcome runSteps(const JsonNode &request, std::string &answer) const;

  Limits limits_;
  JsonDocument document_;
};

} // namespace vshvm::cli
