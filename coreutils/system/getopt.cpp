#include "text/quote.h"
#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct GetoptOptions {
  std::optional<std::string_view> letters;
  Vector<std::string_view> nameLists;
  std::string_view name = "getopt", shell = "bash";
  bool allowsOneDash = false, isQuiet = false, hidesOutput = false, isTest = false, quotes = true;
};

constexpr Option kOptions[] = {
    flag<&GetoptOptions::allowsOneDash>('a', "alternative", "let long options start with one dash"),
    value<&GetoptOptions::nameLists>('l', "longoptions", "NAMES",
                                     "the long options; : after one takes a value, and :: may"),
    value<&GetoptOptions::name>('n', "name", "NAME", "start error messages with NAME"),
    value<&GetoptOptions::letters>('o', "options", "LETTERS", "the short options"),
    flag<&GetoptOptions::isQuiet>('q', "quiet", "do not report errors"),
    flag<&GetoptOptions::hidesOutput>('Q', "quiet-output", "only check the arguments"),
    value<&GetoptOptions::shell>('s', "shell", "SHELL", "quote for sh or bash"),
    flag<&GetoptOptions::isTest>('T', "test", "exit with status 4"),
    flag<&GetoptOptions::quotes, false>('u', "unquoted", "do not quote the output"),
};

// Puts a script's arguments in a regular order: each option on its own, then --, then the operands.
class Normalizer {
public:
  Normalizer(Process &proc, const GetoptOptions &options, Args words)
      : proc_(proc), options_(options), letters_(*options.letters), rest_(words),
        stopsAtOperand_(letters_.starts_with('+') || proc.getenv("POSIXLY_CORRECT")),
        keepsOrder_(letters_.starts_with('-')) {
    letters_.remove_prefix(letters_.starts_with('+') || keepsOrder_);
    isQuiet_ = options.isQuiet || letters_.starts_with(':');
    for (const std::string_view list : options.nameLists)
      for (size_t start = 0, end = 0; start < list.size(); start = end + 1)
        if (end = std::min(list.find_first_of(", \t\n", start), list.size()); end > start)
          names_.push_back(list.substr(start, end - start));
  }

  int run() {
    String operands;
    for (bool hasEnded = false; !rest_.empty();) {
      proc_.work(4 + names_.size());
      const std::string_view word = take();
      if (hasEnded || word.size() < 2 || word[0] != '-') {
        addValue(keepsOrder_ && !hasEnded ? text_ : operands, word);
        hasEnded |= stopsAtOperand_;
      } else if (word == "--") {
        hasEnded = true;
      } else if (word[1] == '-') {
        addLong("--", word.substr(2));
      } else if (!options_.allowsOneDash || (word.size() == 2 && findLetter(word[1]) != kNotFound) ||
                 !addLong("-", word.substr(1))) {
        addLetters(word.substr(1));
      }
    }
    if (!options_.hidesOutput)
      proc_.out().print(text_, " --", operands, '\n');
    return status_;
  }

private:
  std::string_view take() { return std::exchange(rest_, rest_.subspan(1)).front(); }
  size_t findLetter(char letter) const { return letter == ':' ? kNotFound : letters_.find(letter); }

  template <class... Parts> void fail(const Parts &...parts) {
    if (!isQuiet_)
      proc_.printError(options_.name, ": ", parts..., '\n');
    status_ = 1;
  }

  void addValue(String &out, std::string_view value) const {
    out += ' ';
    if (options_.quotes)
      appendSingleQuoted(out, value);
    else
      out += value;
  }

  void addLetters(std::string_view word) {
    for (size_t i = 0; i < word.size(); ++i) {
      const size_t place = findLetter(word[i]);
      const std::string_view marks = place == kNotFound ? "" : letters_.substr(place + 1, 2);
      const bool needsNext = marks.starts_with(':') && marks != "::" && i + 1 == word.size();
      if (place == kNotFound || (needsNext && rest_.empty())) {
        fail(place == kNotFound ? "invalid option" : "option requires an argument", " -- '", word[i], '\'');
        continue;
      }
      append(text_, " -", word[i]);
      if (marks.starts_with(':'))
        return addValue(text_, needsNext ? take() : word.substr(i + 1));
    }
  }

  // False if the word should be read as letters.
  bool addLong(std::string_view dashes, std::string_view word) {
    const auto bare = [](std::string_view name) { return name.substr(0, name.find(':')); };
    const std::string_view given = word.substr(0, word.find('='));
    Vector<std::string_view> found;
    for (const std::string_view name : names_) {
      if (bare(name) == given) {
        found = {name};
        break;
      }
      if (bare(name).starts_with(given))
        found.push_back(name);
    }
    if (found.empty() && dashes == "-" && findLetter(word[0]) != kNotFound)
      return false;
    String candidates;
    for (const std::string_view name : found)
      append(candidates, " '", dashes, bare(name), '\'');
    const bool hasValue = given.size() < word.size();
    const size_t marks = found.empty() ? 0 : found[0].size() - bare(found[0]).size();
    if (found.empty()) {
      fail("unrecognized option '", dashes, word, '\'');
    } else if (found.size() > 1) {
      fail("option '", dashes, word, "' is ambiguous; possibilities:", candidates);
    } else if (hasValue ? marks == 0 : marks == 1 && rest_.empty()) {
      fail("option", candidates, hasValue ? " doesn't allow an argument" : " requires an argument");
    } else {
      append(text_, " --", bare(found[0]));
      if (marks > 0)
        addValue(text_, hasValue ? word.substr(given.size() + 1) : marks == 1 ? take() : "");
    }
    return true;
  }

  Process &proc_;
  const GetoptOptions &options_;
  std::string_view letters_;
  Vector<std::string_view> names_;
  Args rest_;
  const bool stopsAtOperand_, keepsOrder_;
  bool isQuiet_ = false;
  String text_;
  int status_ = 0;
};

int runGetopt(Process &proc, const Command &command, Args arguments) {
  GetoptOptions options;
  Vector<std::string_view> operands;
  // The oldest form has no options of its own, and does not quote.
  if (!arguments.empty() && (!arguments[0].starts_with('-') || proc.getenv("GETOPT_COMPATIBLE"))) {
    options.letters = arguments[0].substr(std::min(arguments[0].find_first_not_of("-+"), arguments[0].size()));
    options.quotes = false;
    return Normalizer(proc, options, arguments.subspan(1)).run();
  }
  if (const std::optional<int> status = parseOptions(proc, command, arguments, &options, operands))
    return *status;
  if (options.shell != "sh" && options.shell != "bash")
    return 2 * usageError(proc, "unknown shell after -s or --shell argument");
  if (options.isTest)
    return 4;
  if (!options.letters && operands.empty())
    return 2 * usageError(proc, "missing optstring argument");
  const Args words = Args(operands).subspan(!options.letters);
  options.letters = options.letters ? options.letters : operands[0];
  return Normalizer(proc, options, words).run();
}

} // namespace

extern constexpr Command getoptCommand = {.name = "getopt",
                                          .usage = "[OPTION]... [-o] LETTERS [--] ARGUMENT...",
                                          .summary = "Put a script's arguments in a regular form, for `eval set --`.",
                                          .options = kOptions,
                                          .usageStatus = 2,
                                          .syntax = Syntax::OptionsFirst,
                                          .version = "from util-linux 2.38.1",
                                          .main = runGetopt};

} // namespace vshvm
