#include "cli/host.h"
#include "cli/options.h"
#include "host/json_writer.h"
#include <vshvm/catalog.h>

namespace vshvm::cli {
namespace {

using Catalog = std::vector<CommandDescription>;

std::string asText(const Catalog &catalog) {
  constexpr size_t kNameWidth = 12;
  std::string text;
  for (const CommandDescription &command : catalog) {
    text.append(command.name).append(std::max(kNameWidth, command.name.size() + 1) - command.name.size(), ' ');
    text.append(command.summary.substr(0, command.summary.find('\n'))) += command.isBuiltin ? " (builtin)\n" : "\n";
  }
  return text;
}

std::optional<std::string_view> unlessEmpty(std::string_view text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

std::string asJson(const Catalog &catalog) {
  JsonWriter json;
  json.beginList();
  for (const CommandDescription &command : catalog) {
    json.startLine()
        .beginObject()
        .member("name", command.name)
        .member("kind", command.isBuiltin ? "builtin" : "command");
    json.member("usage", unlessEmpty(command.usage)).member("summary", unlessEmpty(command.summary));
    json.key("options").beginList();
    for (const OptionDescription &option : command.options) {
      json.beginObject().member("letter", unlessEmpty(option.letter)).member("name", unlessEmpty(option.name));
      json.member("argument", unlessEmpty(option.argument)).member("help", unlessEmpty(option.help));
      json.member("hasEffect", option.hasEffect).endObject();
    }
    json.endList().endObject();
  }
  return json.endList().take() + '\n';
}

// On one line, with a backslash before each of `special`.
std::string escaped(std::string_view text, std::string_view special = "|*_<>`\\[#&") {
  std::string result;
  for (const char c : text)
    result.append(special.find(c) != std::string_view::npos, '\\') += c == '\n' ? ' ' : c;
  return result;
}

std::string spellingOf(const OptionDescription &option) {
  std::string text = option.letter.empty() ? "" : "-" + std::string(option.letter);
  if (!option.name.empty())
    text.append(text.empty() ? "--" : ", --").append(option.name);
  return "`" + escaped(text.append(option.argument.empty() ? "" : " ").append(option.argument), "|") + "`";
}

void appendSection(std::string &page, const CommandDescription &command) {
  page += "\n### " + escaped(command.name) + "\n\n`" + std::string(command.name) + (command.usage.empty() ? "" : " ") +
          escaped(command.usage, "") + "`\n\n" + escaped(command.summary) + "\n";
  if (!command.options.empty())
    page += "\n| Option | Meaning |\n|---|---|\n";
  for (auto option = command.options.begin(); option != command.options.end();) {
    const OptionDescription &first = *option;
    for (const char *separator = "| "; option != command.options.end() && option->help.data() == first.help.data();
         separator = ", ")
      page += separator + spellingOf(*option++);
    page += " | " + escaped(first.help) + (first.hasEffect ? " |\n" : " (no effect) |\n");
  }
}

std::string asMarkdown(const Catalog &catalog) {
  std::string page =
      "# Commands\n\n"
      "`vshvm commands --markdown` writes this page from the declarations that also give `--help`. An option that\n"
      "is not listed is an error. One marked \"no effect\" is accepted and changes nothing in a sandbox.\n\n"
      "## Programs\n";
  std::string builtins = "\n## Shell builtins\n\n| Builtin | Usage | What it does |\n|---|---|---|\n";
  for (const CommandDescription &command : catalog) {
    if (command.isBuiltin)
      builtins += "| `" + std::string(command.name) + "` | " + escaped(command.usage) + " | " +
                  escaped(command.summary) + " |\n";
    else
      appendSection(page, command);
  }
  return page + builtins;
}

} // namespace

int commands(Arguments arguments) {
  std::string (*format)(const Catalog &) = asText;
  OptionParser parser("[--json | --markdown]", "List the commands and builtins that scripts can run.");
  parser.add(0, "json", "", "write JSON, with each command's usage and options",
             [&](std::string_view) { format = asJson; });
  parser.add(0, "markdown", "", "write the same as a reference page", [&](std::string_view) { format = asMarkdown; });
  parser.parse(arguments, /*mostOperands=*/0);
  return print(format(describeCommands()));
}

} // namespace vshvm::cli
