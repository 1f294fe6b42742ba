#include "cli/host.h"
#include "cli/profiling.h"
#include "cli/repl.h"
#include "cli/resources.h"
#include "cli/sandbox_setup.h"
#include "host/text.h"
#include "text/paths.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <sys/stat.h>
#include <unistd.h>

namespace vshvm::cli {
namespace {

// With one overlay mount, the patch applies to the folder that was mounted. Else null.
const Mount *mountOfPatch(const OptionParser &parser, const std::vector<Mount> &mounts) {
  if (std::any_of(mounts.begin(), mounts.end(), [](const Mount &mount) { return mount.mode == MountMode::ReadWrite; }))
    parser.fail("--diff cannot show what is written to an rw mount");
  const auto isOverlay = [](const Mount &mount) { return mount.mode == MountMode::Overlay; };
  const bool hasOne = std::count_if(mounts.begin(), mounts.end(), isOverlay) == 1;
  return hasOne ? &*std::find_if(mounts.begin(), mounts.end(), isOverlay) : nullptr;
}

// `git apply` takes paths from the top of a repository, and silently skips those that then lie outside its directory.
void warnIfBelowRepository(const std::string &hostPath) {
  const std::filesystem::path folder = resolvePath(hostPath);
  std::filesystem::path top = folder;
  while (access((top / ".git").c_str(), F_OK) != 0) {
    if (top == top.parent_path())
      return;
    top = top.parent_path();
  }
  if (top != folder)
    warn("the folder is inside a repository, so use `patch -p1` there, or give `git apply` --directory=" +
         makeVisible(folder.lexically_relative(top).string()));
}

// Output is held back for a moment, so the script may have ended before its reader is found to have gone.
int statusOf(const ExecResult &result) {
  return result.status == 0 && result.hasLostOutput && !standardWriteError() ? 128 + SIGPIPE : result.status;
}

void printPatch(const Sandbox &before, const Sandbox &after, const std::string &root) {
  std::vector<std::string> leftOut;
  print(after.patch(before, root, leftOut));
  for (const std::string &sentence : leftOut)
    warn(sentence);
  for (const FileChange &change : after.diff(before))
    if (!isWithin(root, change.path))
      return warn("the patch leaves out changes outside " + root + ", such as to " + makeVisible(change.path));
}

bool isRegularFile(int descriptor) {
  struct stat file {};
  return fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode);
}

// One output that fails must not cost the others. False after a warning.
bool tryToWrite(const std::function<void()> &write) {
  try {
    write();
    return true;
  } catch (const std::runtime_error &error) {
    warn(error.what());
    return false;
  }
}

} // namespace

int run(Arguments arguments) {
  bool scriptIsOperand = false, showsDiff = false;
  std::optional<std::string> savePath;
  OptionParser parser("[OPTION]... [FILE | -c SCRIPT [NAME] | -] [ARG]...",
                      "Run a bash script in a fresh sandbox, and exit with its status. With no FILE, or with -, the\n"
                      "script is read from standard input, but on a terminal no FILE opens an interactive shell.");
  parser.add('c', "", "", "the first operand is the script, and the next is $0", &scriptIsOperand);
  parser.add(0, "diff", "", "write the changes to files as a patch, and the script's output to standard error",
             &showsDiff);
  parser.add(0, "save", "FILE", "write a snapshot of the files and the shell afterwards", &savePath);
  Profiling profiling(parser);
  SandboxSetup setup(parser);
  setup.options.threads = usualThreadCount();
  const Arguments operands = parser.parse(arguments, SIZE_MAX, /*optionsFirst=*/true);
  const bool isInteractive = !scriptIsOperand && operands.empty() && isatty(kHostStdin);
  if (isInteractive)
    setup.options.limits.time = Limits::kUnlimitedTime; // There is someone to press Ctrl-C.

  ExecOptions options;
  std::string script;
  auto next = operands.begin();
  if (scriptIsOperand) {
    if (operands.empty())
      parser.fail("option '-c' needs a script");
    script = *next++;
    if (next != operands.end())
      options.name = *next++;
  } else if (!isInteractive) {
    const char *path = operands.empty() ? "-" : *next++;
    setup.files.reads(path, "the script");
    script = readScript(path);
    options.isFile = std::string_view(path) != "-";
    if (options.isFile)
      options.name = path;
  }
  options.arguments.assign(next, operands.end());

  setup.files.passesStandardInput();
  setup.files.writesStandardOutput();
  if (savePath)
    setup.files.writes(*savePath, "the output of --save", Contents::Snapshot);
  profiling.addOutputTo(setup.files);
  setup.finish();
  preferHugePagesForHeap(setup.options.limits.memory);
  const Mount *patched = showsDiff ? mountOfPatch(parser, setup.options.mounts) : nullptr;
  const std::string patchRoot = patched ? patched->path : "/";
  if (patched)
    warnIfBelowRepository(patched->hostPath);
  std::optional<FileReplacement> saved; // Before the script runs, so that a bad path loses none of its work.
  if (savePath)
    saved.emplace(*savePath);
  Sandbox sandbox = setup.makeSandbox();
  const std::optional<Sandbox> before = showsDiff ? std::optional(sandbox.fork()) : std::nullopt;
  HostInput input("-");
  if (!input.isNullDevice())
    options.inputStream = &input;
  options.onStdout = outputTo(showsDiff ? kHostStderr : kHostStdout);
  options.writesBehind = isRegularFile(showsDiff ? kHostStderr : kHostStdout); // A pipe could block a helper.
  options.onStderr = outputTo(kHostStderr);
  options.finishJobs = true;
  options.profiler = profiling.start();
  const ExecResult result = isInteractive ? ExecResult() : sandbox.exec(script, options);
  const int status = isInteractive ? interact(sandbox) : statusOf(result);
  bool isAllWritten = tryToWrite([&] { profiling.finish(); });
  if (options.isFile && (status == kUsageStatus || status == kNotFoundStatus))
    hintAtNoBreakSpace(script, options.name);
  if (status == kNotFoundStatus)
    for (const std::string &hint : hintsFor(result.missing, result.unsupported))
      warn("note: " + hint);
  if (saved)
    isAllWritten &= tryToWrite([&] { saved->commit(sandbox.snapshot()); });
  if (before)
    isAllWritten &= tryToWrite([&] { printPatch(*before, sandbox, before->files().realPath(patchRoot)); });
  input.throwIfFailed();
  return status == 0 && !isAllWritten ? 1 : status;
}

} // namespace vshvm::cli
