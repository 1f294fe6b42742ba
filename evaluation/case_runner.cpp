#include "evaluation/case_fields.h"
#include "host/text.h"

#include <vshvm/cases.h>
#include <vshvm/profiler.h>

#include <algorithm>
#include <atomic>
#include <mutex>

namespace vshvm {
namespace {

using cases::Step;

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

std::string secondsOf(std::chrono::nanoseconds time) {
  return formatFixed(std::chrono::duration<double>(time).count(), 9);
}

void appendField(std::string &answer, std::string_view opening, std::string_view bytes) {
  appendJsonBytes(answer += opening, bytes);
}

// Ends a list or an object whose members each end in a comma.
void closeWith(std::string &answer, char closer) {
  if (answer.back() == ',')
    answer.pop_back();
  answer += closer;
}

// Leaves the object open.
void appendResult(std::string &answer, const ExecResult &result, const Profiler *profiler) {
  appendField(answer, R"({"stdout":)", result.out);
  appendField(answer, R"(,"stderr":)", result.err);
  appendAll(answer, R"(,"status":)", result.status);
  if (!result.limit.empty())
    appendAll(answer, R"(,"limit":")", result.limit, '"');
  if (!result.missing.empty()) {
    answer += R"(,"missing":[)";
    for (const std::string &name : result.missing) {
      appendJsonString(answer, makeVisible(name));
      answer += ',';
    }
    closeWith(answer, ']');
  }
  if (const Usage &usage = result.usage; profiler)
    appendAll(answer, R"(,"usage":{"time":)", secondsOf(usage.time), R"(,"work":)", usage.work, R"(,"memory":)",
              usage.memory, R"(,"processes":)", usage.processes, '}');
}

void appendMismatch(std::string &answer, const Step &step, std::string_view names) {
  appendAll(answer, R"(,"mismatch":[)", names, R"(],"expected":{)");
  for (const auto &[name, bytes] : {std::pair("stdout", &step.out), std::pair("stderr", &step.err)}) {
    if (contains(names, name)) {
      appendField(answer, joinAll('"', name, "\":"), (*bytes)->view());
      answer += ',';
    }
  }
  if (contains(names, "status"))
    appendAll(answer, R"("status":)", *step.status);
  closeWith(answer, '}');
}

void appendCommands(std::string &answer, const Profiler &profiler) {
  answer += R"(,"commands":{)";
  for (const ProfileEntry &entry : profiler.commands()) {
    appendJsonString(answer, makeVisible(entry.text));
    appendAll(answer, R"(:{"runs":)", entry.runs, R"(,"time":)", secondsOf(entry.running), "},");
  }
  closeWith(answer, '}');
}

void appendDiff(std::string &answer, const Sandbox &start, const Sandbox &sandbox) {
  try {
    std::vector<std::string> leftOut;
    appendField(answer, R"(,"diff":)", sandbox.patch(start, "/", leftOut));
    if (leftOut.empty())
      return;
    answer += R"(,"diff_left_out":[)";
    for (const std::string &sentence : leftOut) {
      appendJsonString(answer, sentence);
      answer += ',';
    }
    closeWith(answer, ']');
  } catch (const SandboxError &error) { // The steps ran, so their answer stands.
    appendField(answer, R"(,"diff_error":)", makeVisible(error.what()));
  }
}

} // namespace

struct CaseRunner::State {
  // Lets cancel() reach a sandbox while it lives.
  class Running {
  public:
    Running(State &state, Session &session) : state_(state) { set(&session); }
    ~Running() { set(nullptr); }
    Running(const Running &) = delete;

  private:
    void set(Session *session) {
      const std::lock_guard lock(state_.mutex);
      state_.running = session;
    }
    State &state_;
  };

  CaseOutcome runCase(const JsonNode &request, std::string &answer);
  bool runCheck(const Sandbox &start, const Sandbox &sandbox, std::string_view script, std::string_view input,
                std::string &answer);

  const Sandbox base;
  const CaseOptions options;
  JsonDocument document;
  std::atomic<bool> isCancelled = false;
  std::mutex mutex;
  Session *running = nullptr;
};

bool CaseRunner::State::runCheck(const Sandbox &start, const Sandbox &sandbox, std::string_view script,
                                 std::string_view input, std::string &answer) {
  ExecResult result;
  try {
    Sandbox judge = sandbox.forkToJudge(start);
    const Running cancellable(*this, judge);
    result = judge.exec(script, {.input = input, .finishJobs = true});
  } catch (const SandboxError &error) {
    constexpr int kCannotRun = 126;
    result = {.err = joinAll("vshvm: the check cannot start: ", error.what(), '\n'), .status = kCannotRun};
  }
  appendResult(answer += R"(,"check":)", result, nullptr);
  if (result.status != 0)
    appendField(answer, R"(,"script":)", script);
  answer += '}';
  return result.status == 0;
}

CaseOutcome CaseRunner::State::runCase(const JsonNode &request, std::string &answer) {
  const std::vector<Step> steps = cases::readSteps(request);
  std::optional<JsonBytes> input, check;
  bool isJudged = false;
  for (const JsonNode &field : request) {
    if (field.kind == JsonNode::Kind::Null)
      continue;
    if (field.key == "stdin")
      input.emplace(field);
    else if (field.key == "check")
      check.emplace(field);
    else if (field.key == "task")
      appendAll(answer, R"(,"task":)", field.source);
    isJudged |= field.key == "expect" || field.key == "check";
  }
  Sandbox sandbox = cases::makeSandbox(request, base);
  const std::optional<Sandbox> start = check || options.wantsDiff ? std::optional(sandbox.fork()) : std::nullopt;
  const std::unique_ptr<Profiler> profiler = options.wantsUsage ? std::make_unique<Profiler>() : nullptr;

  bool passed = true;
  std::string lastOutput;
  answer += R"(,"results":[)";
  {
    const Running cancellable(*this, sandbox);
    ExecOptions call{.profiler = profiler.get()};
    if (input)
      call.input = input->view();
    for (const Step &step : steps) {
      call.finishJobs = &step == &steps.back();
      ExecResult result =
          isCancelled ? ExecResult{.status = 130, .limit = "cancelled"} : sandbox.exec(step.script.view(), call);
      call.input.reset();
      appendResult(answer, result, profiler.get());
      passed &= result.limit != "internal_error";
      if (const std::string mismatches = findMismatches(step, result); !mismatches.empty()) {
        passed = false;
        appendMismatch(answer, step, mismatches);
      }
      answer += "},";
      if (check)
        lastOutput = std::move(result.out);
    }
  }
  closeWith(answer, ']');
  if (check)
    passed &= !isCancelled && runCheck(*start, sandbox, check->view(), lastOutput, answer);
  if (isJudged)
    answer += passed ? R"(,"passed":true)" : R"(,"passed":false)";
  if (!passed) { // So that the answer alone shows why.
    answer += R"(,"steps":[)";
    for (const Step &step : steps)
      appendField(answer, &step == steps.data() ? "" : ",", step.script.view());
    answer += ']';
  }
  if (profiler)
    appendCommands(answer, *profiler);
  if (options.wantsDiff)
    appendDiff(answer, *start, sandbox);
  answer += "}\n";
  return !isJudged ? CaseOutcome::Ran : passed ? CaseOutcome::Passed : CaseOutcome::Failed;
}

Sandbox prepareCase(const Session &base, std::string_view json) {
  try {
    JsonDocument document;
    return cases::makeSandbox(require(document.parse(json), JsonNode::Kind::Object, "an object"), base);
  } catch (const InvalidInput &error) {
    throw SandboxError(error.what());
  }
}

CaseRunner::CaseRunner(const Session &base, CaseOptions options) : state_(new State{base.fork(), options}) {}
CaseRunner::~CaseRunner() = default;

void CaseRunner::cancel() noexcept {
  state_->isCancelled = true;
  const std::lock_guard lock(state_->mutex);
  if (state_->running)
    state_->running->cancel();
}

CaseOutcome CaseRunner::run(std::string_view line, size_t lineNumber, std::string &answer) {
  const Piece number(lineNumber);
  std::string_view id = number.view();
  const JsonNode *request = nullptr;
  std::string problem;
  try {
    request = &state_->document.parse(line);
    if (request->kind != JsonNode::Kind::Object)
      throw InvalidInput("a case must be a JSON object, one on each line");
    if (const JsonNode *given = request->find("id"))
      id = given->source;
    answer.assign(R"({"id":)").append(id);
    return state_->runCase(*request, answer);
  } catch (const InvalidInput &error) {
    problem = error.what();
    problem += !request && state_->document.endedEarly() ? " (each case must be whole on one line)" : "";
  } catch (const SandboxError &error) {
    problem = error.what();
  }
  answer.assign(R"({"id":)").append(id);
  appendField(answer, R"(,"error":)", makeVisible(joinAll("line ", lineNumber, ": ", problem)));
  answer += "}\n";
  return CaseOutcome::Invalid;
}

} // namespace vshvm
