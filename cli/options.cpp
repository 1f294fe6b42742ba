#include "cli/options.h"

#include "cli/host.h"
#include "embed/options/reader.h"
#include "host/text.h"
#include "text/option_scanner.h"

#include <charconv>

namespace vshvm::cli {

void OptionParser::add(char letter, std::string name, std::string_view argument, std::string_view help,
                       Handler handler) {
  options_.push_back({letter, std::move(name), argument, help, std::move(handler)});
}

Arguments OptionParser::parse(Arguments arguments, size_t mostOperands, bool optionsFirst) {
  subcommand_ = arguments[0];
  bool wantsHelp = false;
  add('h', "help", "", "show this help", &wantsHelp);

  using Kind = OptionScanner::Kind;
  using Problem = OptionScanner::Problem;
  const std::vector<std::string_view> words(arguments.begin() + 1, arguments.end());
  OptionScanner scanner(words);
  for (Kind kind = scanner.next(); kind != Kind::End; kind = scanner.next()) {
    if (kind == Kind::Operand) {
      operands_.push_back(arguments[words.size() - scanner.rest().size()]);
      if (optionsFirst)
        scanner.endOptions();
      continue;
    }
    const auto found = scanner.match<Option>({options_});
    if (found.problem == Problem::Unknown)
      fail(joinAll("unknown option '", scanner.spelling(), '\''));
    if (found.problem == Problem::LacksArgument)
      fail(joinAll("option '", scanner.spelling(), "' needs a value"));
    if (found.problem != Problem::None)
      fail(std::string(scanner.describe(found, {options_})));
    found.option->handler(found.argument);
  }
  if (wantsHelp)
    throw help();
  if (operands_.size() > mostOperands)
    fail(joinAll("unexpected operand '", operands_[mostOperands], '\''));
  return operands_;
}

void OptionParser::fail(const std::string &message) const {
  throw Failure(message + "\nTry 'vshvm " + std::string(subcommand_) + " --help'.");
}

void OptionParser::store(uint64_t &amount, Text name, Text text) const {
  amount = parseByteCount(text).value_or(0);
  if (amount == 0)
    fail(joinAll("--", name, " needs a whole number above 0, which may end in K, M or G, not '", text, '\''));
}

void OptionParser::store(std::chrono::nanoseconds &time, Text name, Text text) const {
  constexpr std::pair<std::string_view, double> kUnits[] = {{"ms", 1e-3}, {"s", 1},     {"m", 60},
                                                            {"h", 3600},  {"d", 86400}, {"", 1}};
  if (text == "unlimited") {
    time = Limits::kUnlimitedTime;
    return;
  }
  double seconds = 0;
  for (std::string_view rest = text; !rest.empty() && seconds >= 0;) {
    double number = -1;
    rest.remove_prefix(std::from_chars(rest.begin(), rest.end(), number, std::chars_format::fixed).ptr - rest.begin());
    const auto *unit = std::find_if(kUnits, std::end(kUnits), [&](auto &each) { return rest.starts_with(each.first); });
    rest.remove_prefix(unit->first.size());
    seconds = number >= 0 ? seconds + number * unit->second : -1;
  }
  if (!(seconds > 0 && seconds < 1e9))
    fail(joinAll("--", name, " needs a time such as 30s, 5m or 1h30m, or 'unlimited', not '", text, '\''));
  time = std::chrono::round<std::chrono::nanoseconds>(std::chrono::duration<double>(seconds));
}

SubcommandHelp OptionParser::help() const {
  SubcommandHelp help{std::string(subcommand_), std::string(usage_), std::string(summary_)};
  for (const Option &option : options_)
    help.options.push_back({option.letter, option.name, std::string(option.argument), std::string(option.help)});
  return help;
}

} // namespace vshvm::cli
