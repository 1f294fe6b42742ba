#include "base/string_map.h"
#include "coreutils/processes/launch.h"
#include "text/escapes.h"

namespace vshvm {
namespace {

struct EnvOptions {
  bool startsEmpty = false, endsWithNul = false, listsSignals = false;
  Vector<std::string_view> removed;
  std::optional<std::string_view> directory;
};

template <bool kIgnores> void setDispositions(Process &proc, EnvOptions &, std::string_view list) {
  SignalSet chosen = list.data() ? 0 : ~SignalSet{0};
  for (const std::string_view name : split(list, ',')) {
    const std::optional<int> signal = parseSignal(name);
    if (!name.empty() && !signal.value_or(0)) {
      usageError(proc, quoted(proc, name), ": invalid signal");
      proc.exit(kLaunchFailure);
    }
    chosen |= signal ? signalBit(*signal) : 0;
  }
  proc.ignoredSignals = kIgnores ? proc.ignoredSignals | chosen : proc.ignoredSignals & ~chosen;
}

void refuseLateSplit(Process &proc, EnvOptions &, std::string_view) {
  proc.die(kLaunchFailure, "-S can be given only once");
}

constexpr Option kOptions[] = {
    flag<&EnvOptions::startsEmpty>('i', "ignore-environment", "start with no variables, as a lone - does too"),
    flag<&EnvOptions::endsWithNul>('0', "null", "end each variable with NUL"),
    value<&EnvOptions::removed>('u', "unset", "NAME", "remove a variable"),
    value<&EnvOptions::directory>('C', "chdir", "DIR", "run the command in DIR"),
    handler<refuseLateSplit>('S', "split-string", "TEXT", "split TEXT into arguments, for #! lines"),
    handler<setDispositions<true>>(0, "ignore-signal", "[SIGNALS]", "have the command ignore these signals, or all"),
    handler<setDispositions<false>>(0, "default-signal", "[SIGNALS]", "stop ignoring them"),
    noEffect(0, "block-signal", "[SIGNALS]", "signals cannot be blocked here"),
    flag<&EnvOptions::listsSignals>(0, "list-signal-handling", "list the signals that are not handled by default"),
    noEffect('v', "debug", "", "report each step"),
};

// Quotes, backslashes, ${NAME} and comments.
void splitString(Process &proc, std::string_view text, Vector<String> &words) {
  bool isBetween = true;
  char quote = 0;
  const auto word = [&]() -> String & { return std::exchange(isBetween, false) ? words.emplace_back() : words.back(); };
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i], next = i + 1 < text.size() ? text[i + 1] : '\0';
    if (quote ? c == quote : c == '\'' || c == '"') {
      quote = quote ? '\0' : c;
      word();
    } else if (!quote && (isSpace(c) || (c == '\\' && next == '_'))) {
      isBetween = true;
      i += c == '\\';
    } else if (!quote && ((c == '#' && isBetween) || (c == '\\' && next == 'c'))) {
      break;
    } else if (c == '\\' && (quote != '\'' || next == '\\' || next == '\'')) {
      if (next == '\0' || next == 'c')
        proc.die(kLaunchFailure, next ? "'\\c' must not appear in double-quoted -S string"
                                      : "invalid backslash at end of string in -S");
      if (!contains("\"#$'\\_fnrtv", next))
        proc.die(kLaunchFailure, "invalid sequence '\\", next, "' in -S");
      word() += next == '_' ? ' ' : controlForLetter(next) ? controlForLetter(next) : next;
      ++i;
    } else if (c == '$' && quote != '\'') {
      const std::string_view name = next == '{' ? text.substr(i + 2, text.find('}', i) - i - 2) : "";
      if (!isName(name) || text.find('}', i) == kNotFound)
        proc.die(kLaunchFailure, "only ${VARNAME} expansion is supported, error at: ", text.substr(i));
      if (const std::optional<std::string_view> value = proc.getenv(name))
        word() += *value;
      i += name.size() + 2;
    } else {
      word() += c;
    }
  }
  if (quote)
    proc.die(kLaunchFailure, "no terminating quote in -S string");
}

// Puts the words of -S in its place among the options.
Vector<String> expandSplitString(Process &proc, Args arguments) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const std::string_view word = arguments[index], name = word.substr(0, word.find('='));
    if (word.size() < 2 || word[0] != '-' || word == "--")
      break;
    const bool isLong = word[1] == '-';
    const size_t letter = isLong ? kNotFound : word.find_first_not_of("iv0", 1);
    const auto isOption = [&](char shortName, std::string_view longName) {
      return isLong ? longName.starts_with(name) : letter != kNotFound && word[letter] == shortName;
    };
    const size_t end = isLong ? name.size() : letter + 1;
    const bool isSeparate = end == word.size();
    if (!isOption('S', "--split-string")) {
      index += isSeparate && (isOption('u', "--unset") || isOption('C', "--chdir"));
      continue;
    }
    if (isSeparate && index + 1 == arguments.size())
      break;
    Vector<String> words(arguments.begin(), arguments.begin() + index);
    words.push_back(concat("-v", isLong ? "" : word.substr(1, letter - 1)));
    splitString(proc, isSeparate ? arguments[++index] : word.substr(end + isLong), words);
    words.insert(words.end(), arguments.begin() + index + 1, arguments.end());
    return words;
  }
  return {};
}

void assignAll(Environment &environment, Args assignments) {
  Vector<Environment::Entry> &entries = environment.entries;
  StringMap<size_t> places;
  for (size_t i = 0; i < entries.size(); ++i)
    places.insert(entries[i].name, i);
  for (const std::string_view assignment : assignments) {
    const std::string_view name = assignment.substr(0, assignment.find('='));
    const auto [place, isNew] = places.insert(name, entries.size());
    if (isNew)
      entries.push_back({String(name), {}});
    entries[place.value].value = assignment.substr(name.size() + 1);
  }
}

void listIgnoredSignals(Process &proc) {
  for (int signal = 1; signal <= kLastSignal; ++signal) {
    String name = signalName(signal);
    if (name.empty() || !(proc.ignoredSignals & signalBit(signal)) || signal == kSigKill || signal == kSigStop)
      continue;
    name.resize(10, ' ');
    proc.printError(name, signal < 10 ? " ( " : " (", signal, "): IGNORE\n");
  }
}

int runEnv(Process &proc, EnvOptions &options, Args operands) {
  const bool hasDash = !operands.empty() && operands[0] == "-";
  operands = operands.subspan(hasDash);
  if (options.startsEmpty || hasDash)
    proc.environment = makeRef<Environment>();
  for (const std::string_view name : options.removed) {
    if (name.empty() || contains(name, '='))
      proc.die(kLaunchFailure, "cannot unset ", quoted(proc, name), ": Invalid argument");
    proc.environment.edit().unset(name);
  }
  const size_t assignments =
      std::find_if(operands.begin(), operands.end(), [](std::string_view word) { return !contains(word, '='); }) -
      operands.begin();
  if (assignments > 0)
    assignAll(proc.environment.edit(), operands.first(assignments));
  operands = operands.subspan(assignments);
  if (operands.empty() ? options.directory.has_value() : options.endsWithNul) {
    usageError(proc,
               operands.empty() ? "must specify command with --chdir (-C)" : "cannot specify --null (-0) with command");
    return kLaunchFailure;
  }
  if (operands.empty()) {
    for (const Environment::Entry &entry : proc.environment->entries)
      proc.out().print(entry.name, '=', entry.value, options.endsWithNul ? '\0' : '\n');
    return 0;
  }
  if (options.listsSignals)
    listIgnoredSignals(proc);
  if (const Error error = options.directory ? proc.files().changeDirectory(*options.directory) : Error())
    proc.die(kLaunchFailure, "cannot change directory to ", quoteName(options.directory.value_or("")), ": ",
             error.message());
  const Result<int> status = proc.exec(operands);
  if (status)
    return *status;
  proc.warn(quoted(proc, operands[0]), ": ", status.error().message());
  if (status.error().is(ENOENT) && contains(operands[0], ' '))
    proc.warn("use -[v]S to pass options in shebang lines");
  return statusOfFailedExec(status.error());
}

constexpr Command kEnv =
    makeCommand<runEnv>({.name = "env",
                         .usage = "[OPTION]... [-] [NAME=VALUE]... [COMMAND [ARG]...]",
                         .summary = "Run a command in a changed environment, or print the environment.",
                         .options = kOptions,
                         .usageStatus = kLaunchFailure,
                         .syntax = Syntax::OptionsFirst});

} // namespace

extern constexpr Command envCommand = withOldSyntax<kEnv, expandSplitString>();

} // namespace vshvm
