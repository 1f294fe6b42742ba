#include "terminal/completion.h"

#include "vm/kernel/command.h"
#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

// The words of the simple command in which the line ends, read loosely, since it is unfinished.
struct Tail {
  explicit Tail(std::string_view line) {
    for (size_t i = 0; i < line.size(); ++i) {
      const char c = line[i];
      if (c == '\\' && quote != '\'') {
        word += line.substr(std::min(++i, line.size()), 1);
      } else if (quote ? c == quote : c == '\'' || c == '"') {
        quote = quote ? 0 : c;
      } else if (quote || !contains(" \t\n;|&(`<>=", c)) {
        word += c;
      } else {
        endWord(c);
        start = i + 1;
      }
    }
  }

  void endWord(char separator) {
    constexpr std::string_view kBeforeCommands[] = {"!",   "{",     "if",    "then", "elif",    "else",
                                                    "do",  "while", "until", "time", "command", "exec",
                                                    "env", "xargs", "nohup", "man",  "type",    "which"};
    const bool isPrefix =
        std::find(std::begin(kBeforeCommands), std::end(kBeforeCommands), word) != std::end(kBeforeCommands);
    if (command.empty() && !isPrefix && !isOperand && separator != '=')
      command = word;
    isOperand = contains("<>=", separator) || (isOperand && word.empty());
    if (contains("\n;|&(`", separator)) {
      command.clear();
      isOperand = false;
    }
    word.clear();
  }

  String command, word; // Without their quotes.
  size_t start = 0;
  char quote = 0;
  bool isOperand = false; // Of a redirection or an assignment.
};

class Completer {
public:
  Completer(Shell &shell, std::string_view line) : shell_(shell), line_(line), tail_(line) {}

  Completions run() {
    found_.start = tail_.start;
    const size_t dollar = line_.rfind('$');
    const bool hasBrace = dollar != kNotFound && line_.substr(dollar).starts_with("${");
    const std::string_view name = dollar == kNotFound ? " " : line_.substr(dollar + 1 + hasBrace);
    if (tail_.quote != '\'' && nameLength(name) == name.size())
      addVariables(name, hasBrace);
    else if (tail_.command.empty() && !tail_.isOperand && !contains(tail_.word, '/'))
      addCommands();
    else if (tail_.word.starts_with('-') && !tail_.isOperand)
      addFlags();
    else
      addPaths();
    auto &choices = found_.choices;
    std::sort(choices.begin(), choices.end(),
              [](const auto &left, const auto &right) { return left.label < right.label; });
    choices.erase(std::unique(choices.begin(), choices.end(),
                              [](const auto &left, const auto &right) { return left.label == right.label; }),
                  choices.end());
    return std::move(found_);
  }

private:
  static constexpr size_t kMostChoices = 100000;

  void add(std::string_view text, std::string_view label) {
    shell_.proc.work(16);
    if (found_.choices.size() < kMostChoices && label.size() < 1024)
      found_.choices.push_back({std::string(text), std::string(label)});
  }

  // A name is text, whatever it holds.
  static String escaped(std::string_view text) {
    String result;
    for (const char c : text) {
      if (c == '\n')
        result += "$'\\n'";
      else
        result.append(contains(" \t\"'\\$`&|;<>()[]{}*?!#~=", c), '\\') += c;
    }
    return result;
  }

  void offer(std::string_view word) {
    if (word.starts_with(tail_.word))
      add(concat(word == "[" || isReservedWord(word) ? String(word) : escaped(word), ' '), word);
  }

  void addVariables(std::string_view prefix, bool hasBrace) {
    found_.start = line_.size() - prefix.size();
    for (const Slot slot : shell_.variables.sorted())
      if (const std::string_view name = shell_.nameOf(slot); name.starts_with(prefix))
        add(concat(name, hasBrace ? "}" : ""), name);
  }

  void addCommands() {
    for (const std::string_view word : reservedWords())
      offer(word);
    for (const Builtin *builtin : shell_.world.builtins)
      offer(builtin->name);
    for (const Slot slot : shell_.commands.sortedFunctions())
      offer(shell_.nameOf(slot));
    if (const Ref<Aliases> &aliases = shell_.settings->aliases)
      for (const Aliases::Entry &alias : aliases->entries)
        offer(alias.name);
    const String path = shell_.variables.textOf(slots::kPath);
    for (const std::string_view folder : split(path, ':')) {
      const Result<Vector<DirectoryEntry>> entries = shell_.proc.files().list(folder.empty() ? "." : folder);
      for (const DirectoryEntry &entry : *entries)
        if (entry.name.starts_with(tail_.word) && shell_.proc.findCommand(entry.name, folder))
          offer(entry.name);
    }
  }

  void addFlags() {
    const Result<Stat> file = shell_.proc.files().stat(findProgram(shell_, tail_.command));
    if (!file || !file->program)
      return;
    for (const Option &option : shell_.proc.kernel().machine.programs.commands[file->program - 1]->options) {
      const bool takesValue = !option.argument.empty() && !option.argumentIsOptional();
      if (const String name = concat("--", option.name); !option.name.empty() && name.starts_with(tail_.word))
        add(concat(name, takesValue ? '=' : ' '), name);
      if (option.letter && option.letter != Option::kDigits)
        offer(concat('-', option.letter));
    }
    offer("--help");
  }

  void addPaths() {
    const std::string_view word = tail_.word, folder = word.substr(0, word.rfind('/') + 1),
                           prefix = word.substr(folder.size());
    // A leading ~ or variable stays as it was typed.
    const std::string_view first = folder.substr(0, folder.find('/'));
    const bool isVariable = first.starts_with('$') && isName(first.substr(1));
    const std::string_view kept = first == "~" || isVariable ? first : "";
    const String home = kept.empty()
                            ? String()
                            : shell_.variables.textOf(isVariable ? shell_.slotOf(first.substr(1)) : Slot{slots::kHome});
    const String real = folder.empty() ? "./" : concat(home, folder.substr(kept.size()));
    const bool wantsDirectory = tail_.command == "cd" || tail_.command == "pushd" || tail_.command == "rmdir";
    const Result<Vector<DirectoryEntry>> entries = shell_.proc.files().list(real);
    for (const DirectoryEntry &entry : *entries) {
      if (!entry.name.starts_with(prefix) || (prefix.empty() && entry.name.starts_with('.')))
        continue;
      const bool isDirectory =
          entry.type == FileType::Directory ||
          (entry.type == FileType::Symlink && shell_.proc.files().stat(concat(real, entry.name))->isDirectory());
      if (isDirectory || !wantsDirectory)
        add(concat(kept, escaped(folder.substr(kept.size())), escaped(entry.name), isDirectory ? '/' : ' '),
            concat(entry.name, isDirectory ? "/" : ""));
    }
  }

  Shell &shell_;
  const std::string_view line_;
  const Tail tail_;
  Completions found_;
};

} // namespace

Completions completeLine(Shell &shell, std::string_view line) { return Completer(shell, line).run(); }

} // namespace vshvm
