#include "cli/batch_streams.h"
#include "cli/case_runner.h"
#include "cli/sandbox_setup.h"
#include "text/result.h"
#include "text/strings.h"

#include <thread>

namespace vshvm::cli {

int batch(Arguments arguments) {
  constexpr int64_t kMostJobs = 1024;
  int64_t jobs = 0;
  OptionParser parser("[OPTION]... [FILE]",
                      "Read one JSON case a line, run each in a fresh sandbox, and write one answer a line, in order:\n"
                      R"(  {"id": "sum", "files": {"n": "1\n2\n"}, "steps": ["paste -sd+ n | bc"]})"
                      "\nThe status is 0 if every case was valid and met its \"expect\". See docs/cli.md.");
  parser.add('j', "jobs", "N", "run N cases at once; the default is one for each core", [&](std::string_view count) {
    jobs = parseInteger(count).value_or(0);
    if (jobs < 1 || jobs > kMostJobs)
      parser.fail("--jobs needs a number from 1 to " + std::to_string(kMostJobs) + ", not '" + std::string(count) +
                  "'");
  });
  SandboxSetup setup(parser);
  const std::optional<Arguments> operands = parser.parse(arguments);
  if (!operands)
    return 0;
  if (operands->size() > 1)
    parser.fail("expected at most one file of cases");

  setup.options.clock = Clock::Skipping;
  setup.finish();
  for (const Mount &mount : setup.options.mounts)
    if (mount.mode == MountMode::ReadWrite)
      parser.fail("each case has files of its own, so " + mount.hostPath + " cannot be mounted rw");
  const Sandbox base = setup.makeSandbox();

  AnswerWriter answers;
  CaseReader cases(operands->empty() ? "-" : operands->front(), answers);
  std::atomic<size_t> invalid = 0, unexpected = 0;
  const auto work = [&] {
    CaseRunner runner(base.fork());
    std::string answer;
    for (CaseLine line; cases.next(line);) {
      if (const Outcome outcome = runner.run(line.text, line.number, answer); outcome != Outcome::Passed)
        ++(outcome == Outcome::Invalid ? invalid : unexpected);
      answers.put(line.index, answer);
    }
  };
  {
    std::vector<std::jthread> others;
    for (int64_t left = jobs ? jobs : std::thread::hardware_concurrency(); left > 1; --left)
      others.emplace_back(work);
    work();
  }

  cases.throwIfFailed();
  if (answers.error())
    throw Failure("write error: " + std::string(Error(answers.error()).message()), 1);
  if (invalid)
    warn(concat(invalid.load(), " of ", cases.count(), R"( lines were not valid cases; their answers have "error")"));
  if (unexpected)
    warn(concat(unexpected.load(), " of ", cases.count(), R"( cases did not meet their "expect")"));
  return invalid || unexpected ? 1 : 0;
}

} // namespace vshvm::cli
