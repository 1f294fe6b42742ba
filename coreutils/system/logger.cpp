// There is no system log, so a message goes nowhere but, with -s, to standard error.
#include "coreutils/common/local_clock.h"
#include "coreutils/common/short_help.h"
#include "text/scan.h"
#include "vm/kernel/accounts.h"

namespace vshvm {

extern const Command loggerCommand;

namespace {

struct NamedCode {
  std::string_view name;
  int code;
};
constexpr NamedCode kFacilities[] = {
    {"kern", 0},    {"user", 1},    {"mail", 2},    {"daemon", 3},  {"auth", 4},      {"security", 4}, {"syslog", 5},
    {"lpr", 6},     {"news", 7},    {"uucp", 8},    {"cron", 9},    {"authpriv", 10}, {"ftp", 11},     {"local0", 16},
    {"local1", 17}, {"local2", 18}, {"local3", 19}, {"local4", 20}, {"local5", 21},   {"local6", 22},  {"local7", 23}};
constexpr NamedCode kLevels[] = {{"emerg", 0},   {"panic", 0}, {"alert", 1},  {"crit", 2}, {"err", 3},  {"error", 3},
                                 {"warning", 4}, {"warn", 4},  {"notice", 5}, {"info", 6}, {"debug", 7}};
constexpr int kLevelsInFacility = 8, kUserFacility = 1;
constexpr size_t kLongestMessage = 1024;

struct LoggerOptions {
  std::optional<std::string_view> file, tag;
  std::optional<String> id;
  std::string_view priority = "notice";
  bool skipsEmpty = false, showsMessages = false;
};

void setId(Process &proc, LoggerOptions &options, std::string_view text) {
  if (text.data() && !isAllDigits(text))
    proc.die(1, "failed to parse id: '", text, '\'');
  options.id = text.data() ? String(text) : concat(proc.pid());
}

constexpr Option kOptions[] = {
    flag<&LoggerOptions::skipsEmpty>('e', "skip-empty", "pass over empty lines"),
    value<&LoggerOptions::file>('f', "file", "FILE", "log its lines"),
    handler<setId>('i', "", "", "add the number of this process"),
    handler<setId>(0, "id", "[NUMBER]", "the same, or this number"),
    value<&LoggerOptions::priority>('p', "priority", "PRIORITY", "a level, or FACILITY.LEVEL"),
    flag<&LoggerOptions::showsMessages>('s', "stderr", "write each message to standard error"),
    value<&LoggerOptions::tag>('t', "tag", "TAG", "in place of the user's name"),
    noEffect(0, "no-act", "", "do not log"),
    helpLetter<loggerCommand>(),
    versionLetter<loggerCommand>(),
};

// A number counts in units of `scale`.
int codeOf(Process &proc, std::span<const NamedCode> codes, std::string_view kind, std::string_view text, int scale) {
  for (const NamedCode &each : codes)
    if (equalsIgnoringAsciiCase(each.name, text) || text == concat(each.code * scale))
      return each.code;
  proc.die(1, "unknown ", kind, " name: ", text);
}

int parsePriority(Process &proc, std::string_view text) {
  const size_t dot = text.find('.');
  const int facility =
      dot == kNotFound ? kUserFacility : codeOf(proc, kFacilities, "facility", text.substr(0, dot), kLevelsInFacility);
  // Only the kernel may log as the kernel.
  return std::max(facility, kUserFacility) * kLevelsInFacility +
         codeOf(proc, kLevels, "priority", text.substr(dot + 1), 1);
}

class Logger {
public:
  Logger(Process &proc, const LoggerOptions &options)
      : proc_(proc), options_(options), priority_(parsePriority(proc, options.priority)),
        tag_(options.tag ? String(*options.tag) : Accounts(proc).userNameOrId(proc.credentials.real.user)) {
    if (options.id)
      append(tag_, '[', *options.id, ']');
  }

  void logWords(Args words) {
    String message;
    for (const std::string_view word : words) {
      if (!message.empty() && message.size() + word.size() >= kLongestMessage) {
        log(message);
        message.clear();
      }
      append(message, message.empty() ? "" : " ", word.substr(0, kLongestMessage));
    }
    if (!message.empty())
      log(message);
  }

  void logLines(std::string_view path) {
    Result<Reader> input = proc_.openInput(path);
    if (!input)
      proc_.die(1, "file ", path, ": ", input.error().message());
    for (std::string_view line; input->readLine(line);) {
      proc_.work(4);
      if (line.empty() && !options_.skipsEmpty)
        log(line);
      for (size_t start = 0; start < line.size(); start += kLongestMessage)
        log(line.substr(start, kLongestMessage));
    }
  }

private:
  void log(std::string_view message) {
    if (!options_.showsMessages)
      return;
    proc_.work(50);
    const CivilTime now = clock_.toCivil(Instant::fromNanoseconds(proc_.now()));
    proc_.printError('<', priority_, formatTime(">%b %e %T ", now), tag_, ": ", message, '\n');
  }

  Process &proc_;
  const LoggerOptions &options_;
  const int priority_;
  String tag_;
  const LocalClock clock_{proc_};
};

int runLogger(Process &proc, LoggerOptions &options, Args words) {
  Logger logger(proc, options);
  if (options.file && !words.empty()) // The real one too says this, and then ignores the file.
    proc.warn("--file <file> and <message> are mutually exclusive, message is ignored");
  if (words.empty())
    logger.logLines(options.file.value_or("-"));
  else
    logger.logWords(words);
  return 0;
}

} // namespace

extern constexpr Command loggerCommand =
    makeCommand<runLogger>({.name = "logger",
                            .usage = "[OPTION]... [MESSAGE]...",
                            .summary = "Take messages for the system log. There is none, so only -s shows them.",
                            .options = kOptions,
                            .version = "from util-linux 2.38.1"});

} // namespace vshvm
