#include "plugins/sqlite3/shell.h"

namespace vshvm::sqlite {
namespace {

constexpr const char *kSummary = R"(Run SQL and dot commands on a SQLite database, from the arguments or standard input.

  -ascii -box -column -csv -html -json -line -list -markdown -quote -table -tabs
                    choose how rows are shown
  -header, -noheader
                    show the names of columns, or do not
  -separator TEXT, -newline TEXT, -nullvalue TEXT
                    set what stands between columns, after rows, and for NULL
  -cmd COMMAND, -init FILE
                    run a command, or those in a file, first
  -bail             stop at the first error
  -echo             show each command before it runs
  -readonly         change nothing
  -version          give SQLite's version

'.help' lists the dot commands.)";

// False if it is not one.
bool applySwitch(Shell &shell, const std::string &name) {
  Format &format = shell.format;
  if (name == "header" || name == "headers" || name == "noheader") {
    format.showsHeader = name != "noheader";
    shell.hasChosenHeader = true;
  } else if (name == "bail" || name == "echo") {
    (name == "bail" ? shell.bails : shell.echoes) = true;
  } else if (Format chosen = format; chosen.setMode(name) && (chosen.modeName() == name || name == "tabs")) {
    format = name == "list" ? format : chosen;
    format.mode = chosen.mode;
    format.rowSeparator = name == "csv" ? "\n" : format.rowSeparator;
  } else {
    return name == "batch" || name == "readonly";
  }
  return true;
}

int runShell(Shell &shell) {
  const std::vector<std::string> words = shell.context.operands();
  std::vector<std::string> operands;
  std::vector<std::pair<std::string, std::string>> options;
  bool isReadOnly = false;
  for (size_t index = 0; index < words.size(); ++index) {
    if (!words[index].starts_with('-')) {
      operands.push_back(words[index]);
      continue;
    }
    auto &[name, value] = options.emplace_back(words[index].substr(1 + words[index].starts_with("--")), "");
    isReadOnly |= name == "readonly";
    if (name != "cmd" && name != "init" && name != "separator" && name != "newline" && name != "nullvalue")
      continue;
    if (++index == words.size())
      throw plugin::Exit{1, "sqlite3: Error: missing argument to " + words.back()};
    value = words[index];
  }
  shell.open(operands.empty() ? ":memory:" : operands[0], isReadOnly);
  Format &format = shell.format;
  for (const auto &[name, value] : options) {
    if (name == "version" || name == "help") {
      shell.out().print(name == "help" ? kSummary : sqlite3_libversion() + (' ' + std::string(sqlite3_sourceid())),
                        '\n');
      return 0;
    }
    if (name == "cmd" || name == "init") {
      if (const int status = name == "cmd" ? shell.runArgument(value) : shell.runFile(value); status && shell.bails)
        return status;
    } else if (name == "separator" || name == "newline" || name == "nullvalue") {
      (name == "separator" ? format.columnSeparator : name == "newline" ? format.rowSeparator : format.null) = value;
    } else if (!applySwitch(shell, name)) {
      throw plugin::Exit{1, "sqlite3: Error: unknown option: -" + name + "\nUse -help for a list of options."};
    }
  }
  for (size_t index = 1; index < operands.size() && !shell.exitStatus; ++index)
    if (const int status = shell.runArgument(operands[index]))
      return status;
  plugin::Input input(shell.context, 0);
  return operands.size() > 1 ? 0 : shell.runScript(input);
}

int run(const plugin::Context &context) {
  const plugin::Heap heap(context);
  Shell shell(context);
  int status = 1;
  try {
    status = runShell(shell);
  } catch (const Failure &failure) {
    shell.warn("Error: " + failure.message);
  }
  shell.flush();
  return shell.exitStatus.value_or(0) ? *shell.exitStatus : status;
}

constexpr plugin::CommandSpec kSqlite = {"sqlite3", "[OPTION]... [FILE [SQL]...]", kSummary, {}, run};

} // namespace
} // namespace vshvm::sqlite

const char *vshvm_plugin_init(vshvm_plugin *plugin) {
  using namespace vshvm;
  static const int code = sqlite::initialise();
  return code == SQLITE_OK ? plugin::addCommand(plugin, sqlite::kSqlite) : sqlite3_errstr(code);
}
