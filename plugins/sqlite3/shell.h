// One run of `sqlite3`.
#pragma once

#include "plugins/sqlite3/formats.h"

namespace vshvm::sqlite {

using Words = std::span<const std::string>;

class Shell {
public:
  explicit Shell(const plugin::Context &context) : context(context), standardOutput_(context, 1) {}

  // It is opened on first use.
  Database &database();
  void open(std::string path, bool isReadOnly);
  plugin::Output &out() { return redirected_ ? *redirected_ : standardOutput_; }
  // With an empty path, back to standard output.
  void redirect(const std::string &path, bool isForOneCommand);
  void flush();
  void warn(const std::string &message);

  // Each reports its errors, and returns a status.
  int runArgument(const std::string &text);
  int runScript(plugin::Input &input);
  int runFile(const std::string &path);

  const plugin::Context &context;
  Format format;
  bool hasChosenHeader = false, bails = false, echoes = false, showsChanges = false, showsTime = false;
  std::optional<int> exitStatus; // Once it has been told to quit.

private:
  // `line` is where it starts in a script, or 0.
  int runSql(const std::string &sql, int line);
  int runDotCommand(const std::string &line);

  std::string path_;
  bool isReadOnly_ = false;
  std::optional<Database> database_;
  plugin::Output standardOutput_;
  std::optional<plugin::Output> redirected_;
  bool redirectsOnce_ = false;
  int depth_ = 0;
};

// These throw Failure.
int runDotCommand(Shell &shell, Words words);
int importFile(Shell &shell, Words arguments);
int dump(Shell &shell, Words arguments);
int showSchema(Shell &shell, Words arguments);

} // namespace vshvm::sqlite
