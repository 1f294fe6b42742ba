#include "plugins/git/options.h"

#include <algorithm>
#include <charconv>

namespace vshvm::git {
namespace {

struct Known {
  std::string name;
  bool needsValue, takesValue;
};

[[noreturn]] void refuse(const std::string &message) { throw plugin::Exit{kUsageStatus, "error: " + message}; }

Known lookUp(std::string_view known, const std::string &spelling) {
  for (std::string &option : split(known, ' ')) {
    const bool needsValue = option.ends_with('='), takesValue = needsValue || option.ends_with('?');
    option.resize(option.size() - takesValue);
    if (const Words spellings = split(option, '|'); std::ranges::count(spellings, spelling))
      return {spellings[0], needsValue, takesValue};
  }
  refuse((spelling.size() == 1 ? "unknown switch `" : "unknown option `") + spelling +
         "' (this git has only the usual ones)");
}

std::string describe(std::string_view known) {
  std::string text = "The options, which mean what they do in git:\n";
  for (std::string &option : split(known, ' ')) {
    const char *value = option.ends_with('=') ? " VALUE" : option.ends_with('?') ? "[=VALUE]" : "";
    option.resize(option.size() - (*value != 0));
    for (const std::string &spelling : split(option, '|'))
      text += (text.ends_with('\n') ? "  -" : ", -") + (spelling == "#"       ? "N"
                                                        : spelling.size() > 1 ? '-' + spelling
                                                                              : spelling);
    text.append(value) += '\n';
  }
  return text;
}

} // namespace

Options::Options(std::span<const std::string> words, std::string_view known) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto add = [&](const Known &option, std::optional<std::string> value) {
      if (!value && option.needsValue && word + 1 == words.end())
        refuse("option `" + option.name + "' requires a value");
      given.emplace_back(option.name, value ? *value : option.needsValue ? *++word : "");
    };
    const std::string &text = *word;
    if (afterDashes || text.size() < 2 || text[0] != '-') {
      (afterDashes ? *afterDashes : operands).push_back(text);
    } else if (text == "--") {
      afterDashes.emplace();
    } else if (text == "--help") {
      Heap::context()->write(describe(known));
      throw plugin::Exit{0};
    } else if (text[1] == '-') {
      const size_t equals = text.find('=');
      add(lookUp(known, text.substr(2, equals - 2)),
          equals == std::string::npos ? std::nullopt : std::optional(text.substr(equals + 1)));
    } else if (std::isdigit(static_cast<unsigned char>(text[1])) && known.find('#') != std::string::npos) {
      add(lookUp(known, "#"), text.substr(1));
    } else {
      for (size_t index = 1; index < text.size(); ++index) {
        const Known option = lookUp(known, {text[index]});
        add(option,
            option.takesValue && index + 1 < text.size() ? std::optional(text.substr(index + 1)) : std::nullopt);
        index = option.takesValue ? text.size() : index;
      }
    }
  }
}

Words Options::values(std::string_view name) const {
  Words found;
  for (const auto &option : given)
    if (option.first == name)
      found.push_back(option.second);
  return found;
}

std::optional<std::string> Options::value(std::string_view name) const {
  const Words found = values(name);
  return found.empty() ? std::nullopt : std::optional(found.back());
}

std::optional<long> Options::number(std::string_view name) const {
  const std::optional<std::string> text = value(name);
  int parsed = 0;
  if (text && (text->empty() ||
               std::from_chars(text->data(), text->data() + text->size(), parsed).ptr != text->data() + text->size()))
    refuse("option `" + std::string(name) + "' expects a numerical value");
  return text ? std::optional<long>(parsed) : std::nullopt;
}

Words Options::all() const {
  Words words = operands;
  if (afterDashes)
    words.insert(words.end(), afterDashes->begin(), afterDashes->end());
  return words;
}

Words split(std::string_view text, char separator) {
  Words pieces;
  while (!text.empty()) {
    pieces.emplace_back(text.substr(0, text.find(separator)));
    text.remove_prefix(std::min(pieces.back().size() + 1, text.size()));
  }
  return pieces;
}

std::string padded(std::string text, size_t width, bool isOnRight) {
  const size_t characters = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  return text.insert(isOnRight ? 0 : text.size(), width - std::min(width, characters), ' ');
}

std::string counted(size_t count, const std::string &noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

} // namespace vshvm::git
