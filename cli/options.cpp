#include "cli/options.h"

#include "cli/host.h"

#include <getopt.h>

namespace vshvm::cli {

void OptionParser::add(char letter, const char *name, std::string_view argument, std::string_view help,
                       Handler handler) {
  options_.push_back({letter, name, argument, help, std::move(handler)});
}

std::optional<Arguments> OptionParser::parse(Arguments arguments, bool optionsFirst) {
  subcommand_ = arguments[0];
  bool wantsHelp = false;
  add('h', "help", "", "show this help", [&wantsHelp](std::string_view) { wantsHelp = true; });

  constexpr int kFirstWithoutLetter = 256;
  const auto codeOf = [this](const Option &option) {
    return option.letter ? option.letter : kFirstWithoutLetter + static_cast<int>(&option - options_.data());
  };
  std::string letters = optionsFirst ? "+:" : ":";
  std::vector<option> names;
  for (const Option &option : options_) {
    if (option.letter)
      (letters += option.letter) += option.argument.empty() ? "" : ":";
    if (option.name)
      names.push_back(
          {option.name, option.argument.empty() ? no_argument : required_argument, nullptr, codeOf(option)});
  }
  names.emplace_back();

  const int count = static_cast<int>(arguments.size());
  for (int code = 0; (code = getopt_long(count, arguments.data(), letters.c_str(), names.data(), nullptr)) != -1;) {
    if (code == ':' || code == '?') {
      const bool isLetter = optopt > 0 && optopt < kFirstWithoutLetter;
      const std::string spelling = isLetter ? std::string{'-', static_cast<char>(optopt)} : arguments[optind - 1];
      fail(code == ':' ? "option '" + spelling + "' needs a value" : "unknown option '" + spelling + "'");
    }
    for (const Option &option : options_)
      if (codeOf(option) == code)
        option.handler(optarg ? optarg : "");
  }
  if (!wantsHelp)
    return arguments.subspan(optind);
  print(help());
  return {};
}

void OptionParser::fail(const std::string &message) const {
  throw Failure(message + "\nTry 'vshvm " + std::string(subcommand_) + " --help'.");
}

std::pair<std::string_view, std::string_view> OptionParser::splitAt(size_t separator, std::string_view argument,
                                                                    const std::string &expected) const {
  if (separator == 0 || separator == std::string_view::npos)
    fail("expected " + expected + ", not '" + std::string(argument) + "'");
  return {argument.substr(0, separator), argument.substr(separator + 1)};
}

uint64_t OptionParser::amount(std::string_view option, std::string_view text) const {
  Limits parsed; // They are spelled as limits are.
  try {
    parsed.set("memory", text);
  } catch (const SandboxError &) {
    parsed.memory = 0;
  }
  if (parsed.memory == 0)
    fail(std::string(option) + " needs a whole number above 0, which may end in K, M or G, not '" + std::string(text) +
         "'");
  return parsed.memory;
}

std::string OptionParser::help() const {
  constexpr size_t kHelpColumn = 30;
  std::string text = "Usage: vshvm ";
  text.append(subcommand_).append(" ").append(usage_).append("\n").append(summary_).append("\n\n");
  for (const Option &option : options_) {
    std::string line = option.letter ? std::string{' ', ' ', '-', option.letter, option.name ? ',' : ' '} : "     ";
    if (option.name)
      line.append(" --").append(option.name).append(" ").append(option.argument);
    line.resize(std::max(kHelpColumn, line.size() + 2), ' ');
    text.append(line).append(option.help) += '\n';
  }
  return text;
}

} // namespace vshvm::cli
