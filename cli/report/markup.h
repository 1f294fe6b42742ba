// The report as a page, and as JUnit's XML.
#pragma once

#include "cli/report/sections.h"
#include "text/markup.h"

namespace vshvm::cli {

inline std::string escapeMarkup(std::string_view text) { return vshvm::escapeMarkup<std::string>(text); }

// It needs no script and no other file.
std::string formatPage(const Report &report);

class JunitReport {
public:
  void add(const JsonNode &answer, CaseOutcome outcome);
  std::string finish(const RunSummary &run) &&;

private:
  std::string cases_;
  double seconds_ = 0;
};

} // namespace vshvm::cli
