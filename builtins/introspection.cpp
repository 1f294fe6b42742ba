// help, caller and times.
#include "builtins/arguments.h"
#include "vm/shell/expansion.h"

namespace vshvm {
namespace {

constexpr Builtin kKeywords[] = {
    {"(( ... ))", nullptr, "(( expression ))", "Evaluate arithmetic, and fail if the result is 0."},
    {"[[ ... ]]", nullptr, "[[ expression ]]", "Test files, strings, patterns and numbers."},
    {"case", nullptr, "case WORD in [PATTERN [| PATTERN]...) COMMANDS ;;]... esac",
     "Run the commands of the first pattern that matches."},
    {"coproc", nullptr, "coproc [NAME] command [redirections]", "Start a job with a pipe to it and one from it."},
    {"for", nullptr, "for NAME [in WORDS ... ] ; do COMMANDS; done", "Run commands once for each word."},
    {"function", nullptr, "function name { COMMANDS ; } or name () { COMMANDS ; }", "Define a function."},
    {"if", nullptr, "if COMMANDS; then COMMANDS; [ elif COMMANDS; then COMMANDS; ]... [ else COMMANDS; ] fi",
     "Choose what to run by a status."},
    {"select", nullptr, "select NAME [in WORDS ... ;] do COMMANDS; done", "Offer a numbered menu, again and again."},
    {"time", nullptr, "time [-p] pipeline", "Report how long a pipeline takes."},
    {"until", nullptr, "until COMMANDS; do COMMANDS-2; done", "Repeat while a test fails."},
    {"while", nullptr, "while COMMANDS; do COMMANDS-2; done", "Repeat while a test succeeds."},
};

int runHelp(Shell &shell, const Flags &flags, Words words) {
  Vector<const Builtin *> topics(shell.world.builtins.begin(), shell.world.builtins.end());
  for (const Builtin &keyword : kKeywords)
    topics.push_back(&keyword);
  Writer &out = shell.proc.out();
  if (words.empty()) {
    out.write("These commands are part of the shell. `help NAME` says more about one.\n\n");
    for (const Builtin *topic : topics)
      out.print(' ', topic->usage, '\n');
    shell.proc.releaseStreams(); // As in bash, the list is no failure if it cannot be written.
    return 0;
  }
  bool found = false;
  for (Value &word : words) {
    const bool isExact =
        std::any_of(topics.begin(), topics.end(), [&](const Builtin *t) { return t->name == word.text(); });
    const Ref<Pattern> pattern = Pattern::compile(concat(word.text(), isExact ? "" : "*"), patternFlags(shell));
    for (const Builtin *topic : topics) {
      if (!pattern->matches(topic->name))
        continue;
      found = true;
      if (flags.has('d'))
        out.print(topic->name, " - ", topic->summary, '\n');
      else if (flags.has('s'))
        out.print(topic->name, ": ", topic->usage, '\n');
      else
        printBuiltinHelp(out, *topic);
    }
  }
  const std::string_view last = words.back().text();
  return found ? 0
               : shell.warn("no help topics match `", last, "'.  Try `help help' or `man -k ", last, "' or `info ",
                            last, "'.");
}

int runCaller(Shell &shell, const Flags &, Words words) {
  const Vector<CallSite> sites = shell.calls.sites();
  if (sites.empty())
    return 1;
  if (words.empty())
    return shell.write(concat(sites[0].line, ' ', sites.size() > 1 ? sites[1].source.view() : "NULL", '\n'));
  const std::optional<int64_t> level = toNumber(words[0]);
  if (!level) {
    shell.warn(words[0].text(), ": invalid number");
    return printUsage(shell);
  }
  if (*level < 0 || *level >= std::ssize(sites) - 1)
    return 1;
  return shell.write(
      concat(sites[*level].line, ' ', sites[*level + 1].name.view(), ' ', sites[*level + 1].source.view(), '\n'));
}

// Children share the shell's thread, so their time is counted as its own.
int runTimes(Shell &shell, const Flags &, Words) {
  const String none = formatDuration(0, 3, true);
  return shell.write(concat(formatDuration(shell.proc.cpuTime(), 3, true), ' ', none, '\n', none, ' ', none, '\n'));
}

} // namespace

extern constexpr Builtin helpBuiltin{"help", withFlags<"dms", runHelp>, "help [-dms] [pattern ...]",
                                     "Describe the shell's own commands."};
extern constexpr Builtin callerBuiltin{"caller", withFlags<"", runCaller>, "caller [expr]",
                                       "Say where the current function was called from."};
extern constexpr Builtin timesBuiltin{"times", withFlags<"", runTimes>, "times",
                                      "Print the processor time used so far.", true};

} // namespace vshvm
