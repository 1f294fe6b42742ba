#include "coreutils/common/arguments.h"
#include "coreutils/processes/process_list.h"
#include "text/time/time.h"

#include <algorithm>

namespace vshvm {
namespace {

struct PsOptions {
  std::string_view format = "pid,tty,time,ucmd";
  Vector<std::string_view> columns;
  std::optional<std::string_view> pids, parents, names, users;
  std::string_view order;
  bool hidesHeader = false;
};

constexpr std::string_view kFullFormat = "user=UID,pid,ppid,c,stime,tty,time,cmd";
constexpr std::string_view kUserFormat = "user,pid,pcpu,pmem,vsz,rss,tty,stat,start,bsdtime,args";

void chooseFull(Process &, PsOptions &options, std::string_view) { options.format = kFullFormat; }

constexpr Option kOptions[] = {
    value<&PsOptions::pids>('p', "pid", "PIDS", "only these processes"),
    value<&PsOptions::pids>('q', "quick-pid", "PIDS", ""),
    value<&PsOptions::parents>(0, "ppid", "PIDS", "only the children of these"),
    value<&PsOptions::names>('C', "", "NAMES", "only these commands"),
    handler<chooseFull>('f', "", "", "show more columns, as `ps aux` does too"),
    value<&PsOptions::columns>('o', "format", "COLUMNS", "show these, each as NAME or NAME=HEADING"),
    flag<&PsOptions::hidesHeader>(0, "no-headers", "leave out the headings"),
    flag<&PsOptions::hidesHeader>(0, "no-heading", ""),
    noEffect('e', "", "", "every process is shown by default"),
    noEffect('A', "", "", ""),
    noEffect('a', "", "", ""),
    noEffect('x', "", "", ""),
    value<&PsOptions::users>('u', "user", "USERS", "only the processes of these"),
    noEffect('w', "", "", "lines are never cut"),
    value<&PsOptions::order>(0, "sort", "COLUMNS", "order by these; a - before one reverses it"),
};

struct Column {
  std::string_view name, heading;
  int width; // Negative to align left.
  std::string_view fixed = {};
};

// Processes share one thread and one heap, so none has a CPU time or a size of its own.
constexpr Column kColumns[] = {
    {"pid", "PID", 7},
    {"ppid", "PPID", 7},
    {"pgid", "PGID", 7},
    {"user", "USER", -8, "user"},
    {"uid", "UID", 5, "1000"},
    {"tty", "TTY", -8, "?"},
    {"time", "TIME", 8, "00:00:00"},
    {"bsdtime", "TIME", 6, "0:00"},
    {"c", "C", 2, "0"},
    {"pcpu", "%CPU", 4, "0.0"},
    {"%cpu", "%CPU", 4, "0.0"},
    {"pmem", "%MEM", 4, "0.0"},
    {"%mem", "%MEM", 4, "0.0"},
    {"vsz", "VSZ", 6, "0"},
    {"rss", "RSS", 5, "0"},
    {"ni", "NI", 3, "0"},
    {"stat", "STAT", -4},
    {"state", "S", -1},
    {"s", "S", -1},
    {"stime", "STIME", -5},
    {"start", "START", -5},
    {"etime", "ELAPSED", 11},
    {"etimes", "ELAPSED", 7},
    {"comm", "COMMAND", -15},
    {"ucmd", "CMD", -15},
    {"args", "COMMAND", -27},
    {"command", "COMMAND", -27},
    {"cmd", "CMD", -27},
};

String cellOf(Process &proc, const Column &column, const ProcessEntry &entry) {
  const std::string_view name = column.name;
  const int64_t age = (proc.now() - entry.started) / kSecond;
  if (!column.fixed.empty())
    return String(column.fixed);
  if (name.ends_with("id"))
    return concat(name == "pid" ? entry.pid : name == "ppid" ? entry.parent : entry.group);
  if (name == "stime" || name == "start")
    return formatTime("%H:%M", TimeZone(proc.getenv("TZ")).toCivil(Instant::fromNanoseconds(entry.started)));
  if (name.starts_with("etime"))
    return name == "etimes" ? concat(age) : formatTime(age < 3600 ? "%M:%S" : "%H:%M:%S", TimeZone().toCivil({age}));
  return name[0] == 's' ? concat(entry.state) : name == "comm" || name == "ucmd" ? entry.name : entry.commandLine;
}

const Column *findColumn(std::string_view name) {
  const Column *known =
      std::find_if(std::begin(kColumns), std::end(kColumns), [&](const Column &c) { return c.name == name; });
  return known == std::end(kColumns) ? nullptr : known;
}

void sortEntries(Process &proc, Vector<ProcessEntry> &entries, std::string_view order) {
  const auto keys = split(order, ',');
  for (auto key = keys.rbegin(); key != keys.rend(); ++key) {
    const bool descends = key->starts_with('-');
    const std::string_view name = key->substr(descends || key->starts_with('+'));
    const Column *column = findColumn(name == "start_time" || name == "lstart" ? "start" : name);
    if (!column) {
      proc.printError("error: unknown sort specifier\n");
      proc.exit(1);
    }
    const auto rankOf = [&](const ProcessEntry &entry) {
      chargeWork(16);
      if (column->name == "start" || column->name == "stime")
        return std::pair(entry.started, String());
      if (column->name.starts_with("etime"))
        return std::pair(-entry.started, String());
      String cell = cellOf(proc, *column, entry);
      return std::pair(column->width > 0 ? parseInteger(cell).value_or(0) : 0, cell);
    };
    std::stable_sort(entries.begin(), entries.end(), [&](const ProcessEntry &left, const ProcessEntry &right) {
      return descends ? rankOf(right) < rankOf(left) : rankOf(left) < rankOf(right);
    });
  }
}

bool hasName(std::optional<std::string_view> list, std::string_view name) {
  return contains(concat(',', list.value_or(""), ','), concat(',', name, ','));
}

Vector<Column> parseColumns(Process &proc, const PsOptions &options) {
  Vector<Column> columns;
  for (const std::string_view list : options.columns.empty() ? Args(&options.format, 1) : Args(options.columns)) {
    for (const std::string_view item : split(list, contains(list, ',') ? ',' : ' ')) {
      const std::string_view name = item.substr(0, item.find('='));
      const Column *known = findColumn(name);
      if (!known) {
        proc.printError("error: unknown user-defined format specifier \"", name, "\"\n");
        proc.exit(1);
      }
      columns.push_back(*known);
      if (name.size() < item.size())
        columns.back().heading = item.substr(name.size() + 1);
    }
  }
  return columns;
}

void printRow(Writer &out, std::span<const Column> columns, llvm::function_ref<String(const Column &)> cell) {
  for (const Column &column : columns) {
    const String text = cell(column);
    const bool isLast = &column == &columns.back();
    const size_t padding = std::max<size_t>(std::abs(column.width), text.size()) - text.size();
    out.fill(' ', column.width > 0 ? padding : 0);
    out.write(text);
    out.fill(' ', column.width < 0 && !isLast ? padding : 0);
    out.put(isLast ? '\n' : ' ');
  }
}

int runPs(Process &proc, PsOptions &options, Args operands) {
  for (const std::string_view operand : operands) {
    if (isAllDigits(operand))
      options.pids = operand;
    else if (operand.find_first_not_of("auxwf") == kNotFound)
      options.format = contains(operand, 'u') ? kUserFormat : "pid,tty,stat,bsdtime,args";
    else
      return usageError(proc, "unsupported option (BSD syntax): ", operand);
  }
  const Vector<Column> columns = parseColumns(proc, options);
  if (!options.hidesHeader &&
      std::any_of(columns.begin(), columns.end(), [](const Column &c) { return !c.heading.empty(); }))
    printRow(proc.out(), columns, [](const Column &column) { return String(column.heading); });
  bool found = false;
  Vector<ProcessEntry> entries = listProcesses(proc);
  if (!options.order.empty())
    sortEntries(proc, entries, options.order);
  const bool takesAll = hasName(options.users, "user") || hasName(options.users, "1000") ||
                        !(options.pids || options.parents || options.names || options.users);
  for (const ProcessEntry &entry : entries) {
    const bool isChosen = listHas(options.pids.value_or(""), entry.pid) ||
                          listHas(options.parents.value_or(""), entry.parent) || hasName(options.names, entry.name);
    if (isChosen || takesAll) {
      printRow(proc.out(), columns, [&](const Column &column) { return cellOf(proc, column, entry); });
      found = true;
    }
  }
  return !found;
}

// `ps -aux` means `ps aux`.
Vector<String> dropMistakenDash(Process &, Args arguments) {
  if (!arguments[0].starts_with("-aux"))
    return {};
  Vector<String> words(arguments.begin(), arguments.end());
  words[0].erase(0, 1);
  return words;
}

constexpr Command kPs = makeCommand<runPs>(
    {"ps", "[OPTION]... [aux]", "List the sandbox's processes.", kOptions, 1, Syntax::Gnu, kProcpsVersion});

} // namespace

extern constexpr Command psCommand = withOldSyntax<kPs, dropMistakenDash>();

} // namespace vshvm
