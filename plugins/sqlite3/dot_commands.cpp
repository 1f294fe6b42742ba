#include "plugins/sqlite3/shell.h"

#include <algorithm>

namespace vshvm::sqlite {
namespace {

constexpr int kWidestColumn = 100'000;

int numberIn(const std::string &text) {
  return static_cast<int>(std::clamp<long>(std::strtol(text.c_str(), nullptr, 10), -INT32_MAX, INT32_MAX));
}

bool isOn(const std::string &text) {
  const auto is = [&](const char *word) { return sqlite3_stricmp(text.c_str(), word) == 0; };
  if (!is("on") && !is("yes") && !is("off") && !is("no") && text.find_first_not_of("0123456789") != std::string::npos)
    throw Failure{"expected on or off, not \"" + text + '"'};
  return is("on") || is("yes") || numberIn(text);
}

template <bool Shell::*kSetting> int setSwitch(Shell &shell, Words arguments) {
  shell.*kSetting = isOn(arguments[0]);
  return 0;
}

int setMode(Shell &shell, Words arguments) {
  Format &format = shell.format;
  if (arguments.empty()) {
    shell.out().print("current output mode: ", format.modeName(), '\n');
    return 0;
  }
  if (!format.setMode(arguments[0]))
    throw Failure{"mode should be one of: ascii box column csv html insert json line list markdown quote table tabs"};
  format.showsHeader |= format.mode == Mode::Column && !shell.hasChosenHeader;
  format.wrap = 60;
  format.table = identifier("table");
  for (size_t index = 1; index < arguments.size(); ++index) {
    if (arguments[index].ends_with("-wrap") && index + 1 < arguments.size())
      format.wrap = std::abs(numberIn(arguments[++index]));
    else if (arguments[index].starts_with('-'))
      throw Failure{"unknown option: " + arguments[index]};
    else
      format.table = identifier(arguments[index]);
  }
  return 0;
}

// Down and then across, in 80 columns.
int listNames(Shell &shell, const char *condition, Words pattern) {
  const Database &database = shell.database();
  std::vector<std::string> names;
  size_t width = 0;
  for (const std::string &schema : database.texts("SELECT name FROM pragma_database_list")) {
    for (const std::string &name : database.texts("SELECT name FROM " + quoted(schema, '"') + ".sqlite_schema WHERE " +
                                                  condition + quoted(pattern.empty() ? "%" : pattern[0], '\'')))
      width = std::max(width, names.emplace_back((schema == "main" ? "" : schema + '.').append(name)).size());
  }
  std::ranges::sort(names);
  const size_t columns = std::max<size_t>(80 / (width + 2), 1), rows = (names.size() + columns - 1) / columns;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t index = row; index < names.size(); index += rows)
      shell.out().print(index == row ? "" : "  ", names[index], std::string(width - names[index].size(), ' '));
    shell.out().print('\n');
  }
  return 0;
}

int listTables(Shell &shell, Words pattern) {
  return listNames(shell, "type IN ('table', 'view') AND name NOT LIKE 'sqlite_%' AND name LIKE ", pattern);
}

int listIndexes(Shell &shell, Words pattern) { return listNames(shell, "type = 'index' AND tbl_name LIKE ", pattern); }

int listDatabases(Shell &shell, Words) {
  sqlite3 *connection = shell.database().get();
  for (const std::string &name : shell.database().texts("SELECT name FROM pragma_database_list")) {
    const char *file = sqlite3_db_filename(connection, name.c_str());
    shell.out().print(name, ": ", file && *file ? file : "\"\"",
                      sqlite3_db_readonly(connection, name.c_str()) ? " r/o\n" : " r/w\n");
  }
  return 0;
}

int openDatabase(Shell &shell, Words arguments) {
  std::string path = ":memory:";
  bool isReadOnly = false, isNew = false;
  for (const std::string &argument : arguments) {
    if (!argument.starts_with('-'))
      path = argument;
    else if (argument.ends_with("-readonly") || argument.ends_with("-new"))
      (argument.ends_with("-new") ? isNew : isReadOnly) = true;
    else
      throw Failure{"unknown option: " + argument};
  }
  shell.open(path, isReadOnly);
  if (isNew)
    vshvm_context_remove(shell.context.handle(), path.c_str(), 0);
  shell.database();
  return 0;
}

template <bool kIsOnce> int redirect(Shell &shell, Words arguments) {
  if (!arguments.empty() && (arguments[0].starts_with('|') || arguments[0].starts_with('-')))
    throw Failure{"output can go only to a file"};
  shell.redirect(arguments.empty() || arguments[0] == "stdout" ? "" : arguments[0], kIsOnce);
  return 0;
}

int runInShell(Shell &shell, Words words) {
  std::string script;
  for (const std::string &word : words)
    script += (word.find(' ') == std::string::npos ? word : '"' + word + '"') + ' ';
  shell.flush();
  const plugin::Captured result = shell.context.exec(script);
  shell.context.write(result.out);
  shell.context.writeError(result.err);
  return 0;
}

int print(Shell &shell, Words words) {
  for (const std::string &word : words)
    shell.out().print(&word == words.data() ? "" : " ", word);
  shell.out().print('\n');
  return 0;
}

int setHeader(Shell &shell, Words arguments) {
  shell.format.showsHeader = isOn(arguments[0]);
  shell.hasChosenHeader = true;
  return 0;
}

int setSeparators(Shell &shell, Words arguments) {
  shell.format.columnSeparator = arguments[0];
  shell.format.rowSeparator = arguments.size() > 1 ? arguments[1] : shell.format.rowSeparator;
  return 0;
}

int setWidths(Shell &shell, Words arguments) {
  shell.format.widths.clear();
  for (const std::string &width : arguments)
    shell.format.widths.push_back(std::clamp(numberIn(width), -kWidestColumn, kWidestColumn));
  return 0;
}

int quit(Shell &shell, Words arguments) { return *(shell.exitStatus = arguments.empty() ? 0 : numberIn(arguments[0])); }
int setNull(Shell &shell, Words arguments) { return shell.format.null = arguments[0], 0; }
int readScript(Shell &shell, Words path) { return shell.runFile(path[0]); }
int save(Shell &shell, Words path) { return shell.database().copyTo(Database(shell.context, path[0], false)), 0; }
int restore(Shell &shell, Words path) { return Database(shell.context, path[0], true).copyTo(shell.database()), 0; }
int setTimeout(Shell &shell, Words time) { return sqlite3_busy_timeout(shell.database().get(), numberIn(time[0])); }
int showHelp(Shell &shell, Words);

struct DotCommand {
  std::string_view name, usage, summary;
  size_t fewest, most;
  int (*run)(Shell &shell, Words arguments);
};

constexpr size_t kAny = SIZE_MAX;
constexpr DotCommand kCommands[] = {
    {"backup", "FILE", "Copy the database to FILE", 1, 1, save},
    {"bail", "on|off", "Stop at the first error", 1, 1, setSwitch<&Shell::bails>},
    {"changes", "on|off", "Say how many rows each statement changed", 1, 1, setSwitch<&Shell::showsChanges>},
    {"databases", "", "List the attached databases", 0, 0, listDatabases},
    {"dump", "?PATTERN...?", "Write SQL that makes the database again", 0, kAny, dump},
    {"exit", "?STATUS?", "End with that status", 0, 1, quit},
    {"echo", "on|off", "Show each command before it runs", 1, 1, setSwitch<&Shell::echoes>},
    {"headers", "on|off", "Show the names of columns", 1, 1, setHeader},
    {"help", "", "Show this list", 0, kAny, showHelp},
    {"import", "FILE TABLE", "Add the rows of FILE; takes --csv, --ascii and --skip N", 2, kAny, importFile},
    {"indexes", "?TABLE?", "List indexes", 0, 1, listIndexes},
    {"indices", "?TABLE?", "The same", 0, 1, listIndexes},
    {"mode", "?MODE? ?TABLE?", "Choose how rows are shown; takes --wrap N", 0, kAny, setMode},
    {"nullvalue", "STRING", "Show NULL as STRING", 1, 1, setNull},
    {"output", "?FILE?", "Write to FILE, or to standard output again", 0, 1, redirect<false>},
    {"once", "FILE", "Write the next command's output to FILE", 1, 1, redirect<true>},
    {"open", "?FILE?", "Change to another database; takes --new and --readonly", 0, kAny, openDatabase},
    {"print", "?TEXT...?", "Write a line", 0, kAny, print},
    {"quit", "", "End", 0, 0, quit},
    {"read", "FILE", "Run the commands in FILE", 1, 1, readScript},
    {"restore", "FILE", "Replace the database with a copy of FILE", 1, 1, restore},
    {"schema", "?PATTERN?", "Show how tables were created", 0, kAny, showSchema},
    {"save", "FILE", "The same as .backup", 1, 1, save},
    {"separator", "COL ?ROW?", "Set the separators of columns and rows", 1, 2, setSeparators},
    {"shell", "COMMAND...", "Run a command in the sandbox", 1, kAny, runInShell},
    {"system", "COMMAND...", "The same", 1, kAny, runInShell},
    {"tables", "?PATTERN?", "List tables and views", 0, 1, listTables},
    {"timeout", "MS", "Wait this long for a locked database", 1, 1, setTimeout},
    {"timer", "on|off", "Say how long each statement took", 1, 1, setSwitch<&Shell::showsTime>},
    {"width", "?WIDTH...?", "Set the widths of columns; a negative one aligns right", 0, kAny, setWidths},
};

int showHelp(Shell &shell, Words) {
  for (const DotCommand &command : kCommands)
    shell.out().print('.', command.name, ' ', command.usage,
                      std::string(23 - command.name.size() - command.usage.size(), ' '), command.summary, '\n');
  return 0;
}

} // namespace

int runDotCommand(Shell &shell, Words words) {
  if (words.empty())
    return 0;
  const auto *command =
      std::ranges::find_if(kCommands, [&](const DotCommand &each) { return each.name.starts_with(words[0]); });
  if (command == std::end(kCommands))
    throw Failure{"unknown command or invalid arguments:  \"" + words[0] + R"(". Enter ".help" for help)"};
  if (words.size() <= command->fewest || words.size() - 1 > command->most)
    throw Failure{"Usage: ." + std::string(command->name) + ' ' + std::string(command->usage)};
  return command->run(shell, words.subspan(1));
}

} // namespace vshvm::sqlite
