// GNU ed. commands.cpp reads and runs the commands, patterns.cpp has those that search, and files.cpp those that reach
// files and the shell.
#pragma once

#include "coreutils/text/ed/buffer.h"
#include "text/regex/regex.h"
#include "vm/kernel/process.h"

namespace vshvm::ed {

struct Options {
  std::optional<std::string_view> prompt;
  bool isExtended = false, isTraditional = false, isLoose = false, isQuiet = false, isRestricted = false;
  bool isScripted = false, isVerbose = false, stripsReturns = false;
};

class Editor {
public:
  Editor(Process &proc, const Options &options)
      : proc_(proc), options_(options), prompts_(options.prompt.has_value()), explains_(options.isVerbose) {}
  // Gives the exit status.
  int run(std::optional<std::string_view> file);

private:
  // Thrown to end a command with "?".
  struct Mistake {
    String reason;
    int error = 0; // For a file that could not be opened.
  };
  struct Range {
    LineNumber first = 0, last = 0;
  };
  // Print suffixes.
  static constexpr unsigned kPrint = 1, kList = 2, kNumber = 4;
  static constexpr std::string_view kModified = "Warning: buffer modified";

  struct Substitution {
    Ref<Regex> regex;
    std::optional<String> replacement;
    int64_t occurrence = 1; // 0 for all.
    unsigned suffixes = 0, toggledSuffixes = kPrint;
  };

  [[noreturn]] static void fail(std::string_view reason) { throw Mistake{String(reason)}; }
  // Runs the body, and gives its mistake.
  static std::optional<Mistake> attempt(llvm::function_ref<void()> body);
  bool readsScriptFile() const;
  std::optional<int> openFirstFile(std::string_view file);

  // Reading commands. `rest_` ends in a newline unless it is empty.
  bool readLine(std::string_view &line);
  char peek() const { return rest_.empty() ? '\n' : rest_[0]; }
  char take();
  bool take(char wanted);
  void skipBlanks();
  std::string_view takeLine();
  void takeContinuations(bool keepsNewlines);
  int64_t takeNumber();
  unsigned takeSuffixes(unsigned suffixes = 0);
  std::optional<LineNumber> takeAddress();
  void takeAddresses();
  LineNumber takeDestination();
  Range range(LineNumber first, LineNumber last) const;
  Range currentRange() const { return range(current_, current_); }
  Range wholeRange() const { return range(1, buffer_.size()); }
  LineNumber lastAddress(LineNumber usual) const { return addressCount_ ? given_.last : usual; }
  void refuseAddresses() const;

  // Running them.
  void runCommand();
  bool runEdit(char letter);
  bool runDisplay(char letter);
  bool runFileCommand(char letter);
  void startChange();
  Vector<Chunk> takeText();
  Vector<Chunk> copyOf(Range lines) const;
  void insert(LineNumber after, Vector<Chunk> lines);
  void erase(Range lines);
  void joinLines(Range lines);
  void undo();
  void print(Range lines, unsigned suffixes);
  void list(std::string_view text, size_t column);
  void quit(bool checks);
  void checkSaved() const;

  std::string_view takePattern(char delimiter);
  Ref<Regex> compile(std::string_view pattern, bool ignoresCase);
  Ref<Regex> takeRegex();
  LineNumber search(bool goesForward);
  void runGlobal(char letter);
  bool takeCommandsFor(LineNumber line, unsigned suffixes, String &commands);
  void takeSubstitution();
  void takeRepeatFlags();
  String takeReplacement(char delimiter);
  bool substituteIn(std::string_view text, String &out);
  void substitute(Range lines);

  String takeFileName(bool needsOne = true);
  String takeShellCommand();
  void checkAllowed(std::string_view name) const;
  [[noreturn]] void failOnFile(std::string_view name, Error error, std::string_view reason);
  Ref<Process> startShell(std::string_view command, int descriptor, Ref<OpenFile> file);
  void readFile(std::string_view name, LineNumber after);
  void writeFile(std::string_view name, Range lines, bool appends);
  void edit(std::string_view name);
  void runWrite(bool appends);
  bool endsWithoutNewline() const { return buffer_.size() > 0 && buffer_.numberOf(unterminated_) == buffer_.size(); }

  Process &proc_;
  const Options &options_;
  Buffer buffer_;
  LineNumber current_ = 0, currentBeforeChange_ = 0;
  Buffer::Handle marks_[26], unterminated_;
  Vector<Chunk> cut_;
  String fileName_, lastShellCommand_, lastReason_;
  Ref<Regex> lastRegex_;
  Substitution substitution_;
  int64_t windowLines_ = 22, inputLine_ = 0;
  bool prompts_, explains_;
  bool isModified_ = false, wasModified_ = false, hasWarned_ = false, isBinary_ = false, hasQuit_ = false;

  // Of the command being run.
  String command_;
  std::string_view rest_;
  Range given_;
  int addressCount_ = 0;
  unsigned suffixes_ = 0;
  bool isInGlobal_ = false, endsGlobal_ = false;
};

} // namespace vshvm::ed
