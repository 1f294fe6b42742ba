// The history list, and the line editor's builtin.
#include "vm/shell/history.h"
#include "base/sizes.h"
#include "builtins/arguments.h"
#include "text/format/padding.h"
#include "vm/kernel/kernel.h"
#include "vm/shell/history_expansion.h"

namespace vshvm {
namespace {

// Entries count from 1, including those that were dropped, or back from the end.
std::optional<size_t> entryAt(const Shell &shell, size_t count, std::string_view text) {
  const std::optional<int64_t> number = toNumber(text);
  if (!number)
    return std::nullopt;
  const size_t index = toSize(*number < 0 ? count + *number : *number - 1 - shell.settings->historyDropped);
  return index < count ? std::optional(index) : std::nullopt;
}

int64_t numberOf(const Shell &shell, size_t index) {
  return static_cast<int64_t>(shell.settings->historyDropped + index + 1);
}

int deleteEntries(Shell &shell, std::string_view range) {
  Vector<Value> &history = shell.settings.edit().history;
  const size_t dash = range.find('-', 1);
  const std::string_view from = range.substr(0, dash), to = dash == kNotFound ? from : range.substr(dash + 1);
  const std::optional<size_t> first = entryAt(shell, history.size(), from), last = entryAt(shell, history.size(), to);
  if (!first || !last || *last < *first)
    return shell.warn(!toNumber(from) || !toNumber(to) ? range : first ? to : from, ": history position out of range");
  history.erase(history.begin() + static_cast<ptrdiff_t>(*first), history.begin() + static_cast<ptrdiff_t>(*last) + 1);
  return 0;
}

Error writeHistory(Shell &shell, std::string_view path, bool appends) {
  Result<Writer> file = shell.proc.openWriter(path, appends ? kOpenExtend : kOpenReplace, 0600);
  if (!file)
    return file.error();
  ShellSettings &settings = shell.settings.edit();
  for (size_t i = appends ? settings.historySaved : 0; i < settings.history.size(); ++i)
    file->writeLine(settings.history[i].view());
  settings.historySaved = settings.history.size();
  return file->flush();
}

int useFile(Shell &shell, char action, std::string_view path) {
  if (action == 'a' || action == 'w')
    return static_cast<bool>(writeHistory(shell, path, action == 'a'));
  const size_t known = shell.settings->historyDropped + shell.settings->historySaved;
  return static_cast<bool>(readHistory(shell, path, action == 'n' ? known : 0));
}

// `history -s`, `history -p` and `fc -s` leave no entry of their own.
void forgetThisCommand(Shell &shell) {
  if (!isCommandInHistory(shell))
    return;
  shell.settings.edit().history.pop_back();
  shell.settings.edit().endsHistory = false;
}

int addEntry(Shell &shell, std::string_view entry) {
  forgetThisCommand(shell);
  addToHistory(shell, entry);
  return 0;
}

int printExpanded(Shell &shell, Words words) {
  forgetThisCommand(shell);
  int status = 0;
  for (Value &word : words) {
    const ExpandedHistory expanded = expandHistory(shell, word.text());
    if (expanded.error.empty())
      shell.proc.out().writeLine(expanded.text);
    else
      status = shell.warn(word.text(), ": history expansion failed");
  }
  return status;
}

int runHistory(Shell &shell, const Flags &flags, Words words) {
  if (flags.has('a') + flags.has('n') + flags.has('r') + flags.has('w') > 1)
    return shell.warn("cannot use more than one of -anrw");
  if (flags.has('c')) {
    ShellSettings &settings = shell.settings.edit();
    settings.history.clear();
    settings.historyDropped = settings.historySaved = 0;
  }
  if ((flags.has('s') || flags.has('p')) && !words.empty())
    return flags.has('s') ? addEntry(shell, joinWords(words)) : printExpanded(shell, words);
  if (const std::optional<std::string_view> range = flags.argument('d'))
    return deleteEntries(shell, *range);
  if (const char action = flags.lastOf("anrw")) {
    if (shell.is(ShellOption::Restricted) && !words.empty() && contains(words[0].text(), '/'))
      return shell.warn(words[0].text(), ": restricted");
    const String usual =
        shell.variables.textOf(shell.slotOf("HISTFILE"), concat(shell.variables.textOf(slots::kHome), "/.history"));
    return useFile(shell, action, words.empty() ? usual : words[0].text());
  }
  if (!flags.isEmpty())
    return 0;
  const Ref<ShellSettings> settings = shell.settings;
  const size_t size = settings->history.size();
  const std::optional<int64_t> count = words.empty() ? INT64_MAX : toNumber(words[0]);
  if (!count)
    return shell.warn(words[0].text(), ": numeric argument required");
  if (words.size() > 1)
    return shell.warn("too many arguments");
  for (size_t i = size - std::min(toSize(*count), size); i < size; ++i)
    shell.proc.out().print(alignRight(numberOf(shell, i), 5), "  ", settings->history[i].view(), '\n');
  return 0;
}

// A number, or the start of a command.
std::optional<size_t> findEntry(const Shell &shell, const Vector<Value> &history, std::string_view text) {
  if (const std::optional<int64_t> number = toNumber(text))
    return entryAt(shell, history.size(), text).value_or(*number < 0 ? 0 : history.size() - 1);
  for (size_t i = history.size(); i > 0; --i)
    if (history[i - 1].view().starts_with(text))
      return i - 1;
  return std::nullopt;
}

int runFc(Shell &shell, Words words) {
  // A negative number is an operand.
  Words options = words.first(
      std::find_if(words.begin(), words.end(), [](const Value &w) { return toNumber(w).has_value(); }) - words.begin());
  const size_t optionWords = options.size();
  const Flags flags(shell, options, "e:lnrs");
  if (flags.failed())
    return kUsageStatus;
  words = words.subspan(optionWords - options.size());
  Vector<Value> history = shell.settings->history;
  if (isCommandInHistory(shell))
    history.pop_back();
  if (history.empty())
    return flags.has('s') ? shell.warn("no command found") : 0;
  const std::string_view change =
      !flags.has('l') && !words.empty() && contains(words[0].text(), '=') ? words[0].view() : "";
  if (!change.empty())
    words = words.subspan(1);
  const std::string_view usualFirst = flags.has('l') ? "-16" : "-1";
  const std::optional<size_t> first = findEntry(shell, history, words.empty() ? usualFirst : words[0].text());
  const std::optional<size_t> last = findEntry(shell, history, words.size() > 1 ? words[1].text() : "-1");
  if (!first || !last)
    return shell.warn("no command found");
  if (flags.has('l')) {
    const size_t low = std::min(*first, *last), high = std::max(*first, *last);
    for (size_t step = 0; step <= high - low; ++step) {
      const size_t i = flags.has('r') || *first > *last ? high - step : low + step;
      shell.proc.out().print(flags.has('n') ? String() : concat(numberOf(shell, i)), "\t ", history[i].view(), '\n');
    }
    return 0;
  }
  if (!flags.has('s') && flags.argument('e') != "-") {
    shell.proc.kernel().noteUnsupported("fc", "-e");
    return shell.warn("no editor is available; use -l or -s");
  }
  String command(history[*first].view());
  const std::string_view from = change.substr(0, change.find('=')), to = change.substr(change.find('=') + 1);
  for (size_t at = command.find(from); !from.empty() && at != kNotFound; at = command.find(from, at + to.size())) {
    command.replace(at, from.size(), to);
    chargeScan(command.size());
  }
  shell.proc.printError(command, '\n');
  if (isCommandInHistory(shell))
    addEntry(shell, command);
  return shell.runSource({.text = command, .label = "fc"});
}

int runBind(Shell &shell, Words words) {
  shell.warn("warning: line editing not enabled");
  return Flags(shell, words, "lvpVPsSXf:q:u:m:r:x:").failed() ? kUsageStatus : 0;
}

} // namespace

extern constexpr Builtin historyBuiltin{
    "history", withFlags<"acd:npsrw", runHistory>,
    "history [-c] [-d offset] [n] or history -anrw [filename] or history -ps arg [arg...]",
    "Show or change the list of earlier commands."};
extern constexpr Builtin fcBuiltin{"fc", runFc, "fc [-e ename] [-lnr] [first] [last] or fc -s [pat=rep] [command]",
                                   "List earlier commands, or run one again."};
extern constexpr Builtin bindBuiltin{
    "bind", runBind,
    "bind [-lpsvPSVX] [-m keymap] [-f filename] [-q name] [-u name] [-r keyseq] [-x keyseq:shell-command] "
    "[keyseq:readline-function or readline-command]",
    "Warn that a script has no line editor to bind keys in."};

} // namespace vshvm
