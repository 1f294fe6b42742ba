#include "evaluation/case_fields.h"

#include "embed/options/given_json.h"
#include "embed/options/reader.h"
#include "evaluation/folder.h"
#include "evaluation/scripts.h"
#include "host/file_mode.h"
#include "host/text.h"
#include "text/strings.h"

#include <algorithm>

namespace vshvm::cases {
namespace {

using Kind = JsonNode::Kind;

void readExpectation(const JsonNode &expected, Step &step) {
  if (expected.kind == Kind::Null)
    return;
  // A misspelt name must not let the case pass. The last five let a recorded result serve as it is.
  constexpr std::string_view kNames[] = {"stdout",  "stderr",      "status", "unordered",         "limit",
                                         "missing", "unsupported", "usage",  "used_host_programs"};
  for (const JsonNode &field : require(expected, Kind::Object, "an object"))
    if (std::ranges::count(kNames, field.key) == 0)
      throw InvalidInput(R"("expect" takes stdout, stderr, status and unordered, not ")" + std::string(field.key) +
                         '"');
  if (const JsonNode *out = expected.find("stdout"))
    step.out.emplace(*out);
  if (const JsonNode *err = expected.find("stderr"))
    step.err.emplace(*err);
  if (const JsonNode *status = expected.find("status"); status && !(step.status = parseInteger(status->source)))
    reject(*status, "a whole number");
  if (const JsonNode *unordered = expected.find("unordered"); unordered && unordered->kind != Kind::False)
    step.unordered = require(*unordered, Kind::True, "true or false").kind == Kind::True;
}

std::optional<unsigned> readMode(const JsonNode &file) {
  const JsonNode *field = file.find("mode");
  if (!field)
    return {};
  const std::optional<unsigned> mode = parseOctalMode(scalarText(*field));
  if (!mode)
    reject(*field, R"(octal, such as "755")");
  return mode;
}

// Whether one slip of the fingers makes the first of the second: a letter added, dropped, changed or swapped, or
// capitals.
bool isMisspelling(std::string_view given, std::string_view name) {
  if (given == name)
    return false;
  while (!given.empty() && !name.empty() && toLower(given.front()) == name.front()) {
    given.remove_prefix(1);
    name.remove_prefix(1);
  }
  while (!given.empty() && !name.empty() && toLower(given.back()) == name.back()) {
    given.remove_suffix(1);
    name.remove_suffix(1);
  }
  const bool isSwap = given.size() == 2 && name.size() == 2 && given[0] == name[1] && given[1] == name[0];
  return isSwap || (given.size() <= 1 && name.size() <= 1);
}

// Other fields are the user's own. But a case must not go unjudged, or unprepared, for a slip.
void refuseMisspellings(const JsonNode &request) {
  for (const JsonNode &field : request)
    for (const std::string_view name : {"check", "expect", "setup", "task_dir"})
      if (isMisspelling(field.key, name) && !request.find(name))
        throw InvalidInput(
            joinAll('"', field.key, R"(" looks like a slip for ")", name, R"("; correct it, or rename it)"));
}

class CaseReader final : public OptionReader {
public:
  explicit CaseReader(const Session &base) : OptionReader(options::kCases, "a case", &base) {}

  // A variable may be a number, or bytes in any of their forms.
  using OptionReader::read;
  void read(Variables &variables, const Given &value) override {
    readEntries(value, [&](std::string_view name, const Given &entry) {
      const JsonNode &node = static_cast<const GivenJson &>(entry).node;
      variables[std::string(name)] = node.kind == Kind::Number ? node.source : JsonBytes(node).view();
    });
  }
};

} // namespace

std::optional<std::string> readOwnersScript(const JsonNode &request, std::string_view name) {
  const JsonNode *field = request.find(name);
  return field ? std::optional(withPlainLines(JsonBytes(*field).view())) : std::nullopt;
}

Judging readJudging(const JsonNode &request) {
  Judging judging{readOwnersScript(request, "check")};
  if (judging.check && trim(*judging.check).empty())
    throw InvalidInput(R"("check" is empty, so anything would pass)");
  if (const JsonNode *folder = request.find("task_dir"))
    judging.taskFolder = require(*folder, Kind::String, "the path of a folder").text;
  if (judging.check && judging.taskFolder)
    throw InvalidInput(R"(a case has "check" or "task_dir", not both)");
  if (const JsonNode *graded = request.find("graded"); graded && graded->kind != Kind::False)
    judging.isGraded = require(*graded, Kind::True, "true or false").kind == Kind::True;
  if (judging.isGraded && !judging.hasCheck())
    throw InvalidInput(R"("graded" needs a "check")");
  return judging;
}

std::vector<Step> readSteps(const JsonNode &request) {
  refuseMisspellings(request);
  const JsonNode *script = request.find("script"), *scripts = request.find("steps");
  if (!script == !scripts)
    throw InvalidInput(script ? R"(a case has "script" or "steps", not both)" : R"(a case needs "script" or "steps")");
  std::vector<Step> steps;
  if (script) {
    steps.push_back({JsonBytes(*script)});
  } else {
    steps.reserve(scripts->extent);
    for (const JsonNode &each : require(*scripts, Kind::Array, "a list of scripts"))
      steps.push_back({JsonBytes(each)});
  }
  if (const JsonNode *expectations = request.find("expect")) {
    auto step = steps.begin();
    for (const JsonNode &expected : require(*expectations, Kind::Array, "a list with an object for each step")) {
      if (step == steps.end())
        throw InvalidInput(R"("expect" has more entries than the case has steps)");
      readExpectation(expected, *step++);
    }
    if (std::ranges::none_of(steps, [](const Step &each) { return each.out || each.err || each.status; }))
      throw InvalidInput(R"("expect" compares nothing, so anything would pass)");
  }
  return steps;
}

Sandbox makeSandbox(const JsonNode &request, const Session &base) {
  SessionOptions options;
  CaseReader(base).readOptions(options, GivenJson(request));
  Sandbox sandbox = base.forkWith(options);
  for (const JsonNode &file : objectField(request, "files")) {
    if (file.key.ends_with('/'))
      sandbox.files().makeDirectory(file.key, readMode(file));
    else
      sandbox.files().write(file.key, JsonBytes(file).view(), readMode(file));
  }
  return sandbox;
}

} // namespace vshvm::cases
