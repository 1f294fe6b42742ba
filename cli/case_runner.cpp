#include "cli/case_runner.h"

#include "text/base64.h"
#include "text/strings.h"
#include "text/utf8.h"

#include <algorithm>
#include <charconv>

namespace vshvm::cli {
namespace {

using Kind = JsonNode::Kind;

[[noreturn]] void reject(const JsonNode &node, std::string_view expected) {
  constexpr size_t kLongestShown = 40;
  const std::string subject = node.key.empty() ? "an element" : '"' + std::string(node.key) + '"';
  const std::string_view shown = node.source.substr(0, characterOffset(node.source, kLongestShown));
  throw InvalidInput(subject + " must be " + std::string(expected) + ", not " + std::string(shown) +
                     (shown.size() < node.source.size() ? "..." : ""));
}

const JsonNode &require(const JsonNode &node, Kind kind, std::string_view expected) {
  if (node.kind != kind)
    reject(node, expected);
  return node;
}

// An absent field has no members.
const JsonNode &objectField(const JsonNode &object, std::string_view name) {
  static constexpr JsonNode kEmpty;
  const JsonNode *field = object.find(name);
  return field ? require(*field, Kind::Object, "an object") : kEmpty;
}

std::string_view scalarText(const JsonNode &node) {
  return node.kind == Kind::Number ? node.source : require(node, Kind::String, "a string or a number").text;
}

// Bytes in any of their three forms.
class Bytes {
public:
  explicit Bytes(const JsonNode &node) {
    if (node.kind == Kind::String) {
      text_ = node.text;
    } else if (const JsonNode *encoded = node.find("base64")) {
      std::string digits(require(*encoded, Kind::String, "a string").text);
      std::erase_if(digits, isSpace);
      decoded_.resize(digits.size());
      const char *end = decodeBase64(decoded_.data(), digits);
      if (!end)
        reject(*encoded, "valid base64");
      decoded_.resize(end - decoded_.data());
    } else if (const JsonNode *text = node.find("text")) {
      text_ = require(*text, Kind::String, "a string").text;
    } else {
      reject(node, R"(a string or {"base64": "..."})");
    }
  }

  std::string_view view() const { return decoded_.empty() ? text_ : decoded_; }

private:
  std::string_view text_;
  std::string decoded_;
};

struct Step {
  Bytes script;
  std::optional<Bytes> out, err;
  std::optional<int64_t> status;
  bool unordered = false;
};

void readExpectation(const JsonNode &expected, Step &step) {
  if (expected.kind == Kind::Null)
    return;
  require(expected, Kind::Object, "an object");
  if (const JsonNode *out = expected.find("stdout"))
    step.out.emplace(*out);
  if (const JsonNode *err = expected.find("stderr"))
    step.err.emplace(*err);
  if (const JsonNode *status = expected.find("status"); status && !(step.status = parseInteger(status->source)))
    reject(*status, "a whole number");
  if (const JsonNode *unordered = expected.find("unordered"); unordered && unordered->kind != Kind::False)
    step.unordered = require(*unordered, Kind::True, "true or false").kind == Kind::True;
}

std::vector<Step> readSteps(const JsonNode &request) {
  const JsonNode *script = request.find("script"), *scripts = request.find("steps");
  if (!script == !scripts)
    throw InvalidInput(script ? R"(a case has "script" or "steps", not both)" : R"(a case needs "script" or "steps")");
  std::vector<Step> steps;
  if (script) {
    steps.push_back({Bytes(*script)});
  } else {
    steps.reserve(scripts->extent);
    for (const JsonNode &each : require(*scripts, Kind::Array, "a list of scripts"))
      steps.push_back({Bytes(each)});
  }
  if (const JsonNode *expectations = request.find("expect")) {
    auto step = steps.begin();
    for (const JsonNode &expected : require(*expectations, Kind::Array, "a list with an object for each step")) {
      if (step == steps.end())
        throw InvalidInput(R"("expect" has more entries than the case has steps)");
      readExpectation(expected, *step++);
    }
  }
  return steps;
}

std::optional<unsigned> readMode(const JsonNode &file) {
  const JsonNode *field = file.find("mode");
  if (!field)
    return {};
  const std::string_view digits = scalarText(*field);
  unsigned mode = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), mode, 8);
  if (error != std::errc() || end != digits.end() || mode > 07777)
    reject(*field, R"(octal, such as "755")");
  return mode;
}

Sandbox makeSandbox(const JsonNode &request, const Sandbox &base) {
  Limits limits = base.limits();
  for (const JsonNode &limit : objectField(request, "limits"))
    limits.set(limit.key, scalarText(limit));
  Sandbox sandbox = base.fork(limits);
  for (const JsonNode &variable : objectField(request, "env"))
    sandbox.setEnvironment(variable.key, variable.kind == Kind::Number ? variable.source : Bytes(variable).view());
  if (const JsonNode *directory = request.find("cwd"))
    sandbox.changeDirectory(require(*directory, Kind::String, "a string").text);
  for (const JsonNode &file : objectField(request, "files")) {
    if (file.key.ends_with('/'))
      sandbox.files().makeDirectory(file.key, readMode(file));
    else
      sandbox.files().write(file.key, Bytes(file).view(), readMode(file));
  }
  return sandbox;
}

void appendBytes(std::string &answer, std::string_view bytes) {
  if (isValidUtf8(bytes))
    return appendJsonString(answer, bytes);
  answer += R"({"base64":")";
  const size_t start = answer.size();
  answer.resize(start + base64Size(bytes.size()));
  encodeBase64(answer.data() + start, bytes);
  answer += "\"}";
}

Vector<std::string_view> sortedLines(std::string_view text) {
  Vector<std::string_view> lines = split(text, '\n');
  std::sort(lines.begin(), lines.end());
  return lines;
}

// The names of the fields that are not as expected, as the inside of a JSON list.
std::string findMismatches(const Step &step, const ExecResult &result) {
  std::string names;
  if (step.out && step.out->view() != result.out &&
      !(step.unordered && sortedLines(step.out->view()) == sortedLines(result.out)))
    names += R"(,"stdout")";
  if (step.err && step.err->view() != result.err)
    names += R"(,"stderr")";
  if (step.status && *step.status != result.status)
    names += R"(,"status")";
  return names.erase(0, 1);
}

void appendResult(std::string &answer, const ExecResult &result, std::string_view mismatches) {
  answer += R"({"stdout":)";
  appendBytes(answer, result.out);
  answer += R"(,"stderr":)";
  appendBytes(answer, result.err);
  answer.append(R"(,"status":)").append(Piece(result.status).view());
  if (!result.limit.empty())
    answer.append(R"(,"limit":")").append(result.limit) += '"';
  if (!mismatches.empty())
    answer.append(R"(,"mismatch":[)").append(mismatches) += ']';
  answer += '}';
}

} // namespace

Outcome CaseRunner::run(std::string_view line, size_t lineNumber, std::string &answer) {
  const Piece number(lineNumber);
  std::string_view id = number.view();
  bool isParsed = false;
  try {
    const JsonNode &request = document_.parse(line);
    isParsed = true;
    if (request.kind != Kind::Object)
      throw InvalidInput("a case must be a JSON object, one on each line");
    if (const JsonNode *given = request.find("id"))
      id = given->source;
    answer.assign(R"({"id":)").append(id);
    return runSteps(request, answer);
  } catch (const std::runtime_error &error) { // InvalidInput or SandboxError.
    answer.assign(R"({"id":)").append(id).append(R"(,"error":)");
    appendJsonString(answer, "line " + std::to_string(lineNumber) + ": " + error.what() +
                                 (!isParsed && document_.endedEarly() ? " (each case must be whole on one line)" : ""));
    answer += "}\n";
    return Outcome::Invalid;
  }
}

Outcome CaseRunner::runSteps(const JsonNode &request, std::string &answer) const {
  const std::vector<Step> steps = readSteps(request);
  std::optional<Bytes> input;
  if (const JsonNode *given = request.find("stdin"))
    input.emplace(*given);
  Sandbox sandbox = makeSandbox(request, base_);

  bool passed = true;
  answer += R"(,"results":[)";
  for (const Step &step : steps) {
    const bool isFirst = &step == &steps.front();
    const ExecResult result = sandbox.exec(
        step.script.view(), {.input = isFirst && input ? input->view() : "", .finishJobs = &step == &steps.back()});
    const std::string mismatches = findMismatches(step, result);
    passed &= mismatches.empty();
    if (!isFirst)
      answer += ',';
    appendResult(answer, result, mismatches);
  }
  answer += ']';
  if (request.find("expect"))
    answer += passed ? R"(,"passed":true)" : R"(,"passed":false)";
  answer += "}\n";
  return passed ? Outcome::Passed : Outcome::Unexpected;
}

} // namespace vshvm::cli
