#include "cli/help.h"

#include "host/text.h"

#include <vshvm/sandbox.h>

namespace vshvm::cli {
namespace {

using Option = SubcommandHelp::Option;

std::vector<std::string> spellingsOf(const Option &option) {
  std::vector<std::string> spellings;
  if (option.letter)
    spellings.push_back({'-', option.letter});
  if (!option.name.empty())
    spellings.push_back("--" + option.name);
  return spellings;
}

// A line that starts with a dot or an apostrophe would be a request.
std::string roffText(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
    case '\\': escaped += "\\e"; break;
    case '-': escaped += "\\-"; break;
    case '\n': escaped += "\n\\&"; break;
    default: escaped += c;
    }
  }
  return escaped;
}

// For between single quotes, where zsh's completion reads brackets and colons.
std::string zshText(std::string_view text) {
  std::string escaped;
  for (const char c : text)
    c == '\'' ? escaped += R"('\'')" : escaped.append(contains("[]:\\", c), '\\') += c;
  return escaped;
}

} // namespace

std::string SubcommandHelp::text() const {
  constexpr size_t kHelpColumn = 30;
  std::string all = joinAll("Usage: vshvm ", name, ' ', usage, '\n', summary, "\n\n");
  for (const Option &option : options) {
    std::string line =
        joinAll(option.letter ? "  " : "      ", joinWith(spellingsOf(option), ", "), ' ', option.argument);
    line.resize(std::max(kHelpColumn, line.size() + 2), ' ');
    appendAll(all, line, option.help, '\n');
  }
  return all;
}

std::string manPage(std::span<const SubcommandHelp> subcommands) {
  std::string page = joinAll(".TH VSHVM 1 \"\" \"vshvm ", version(), "\"\n", R"(.SH NAME
vshvm \- bash and the GNU tools in an in-process sandbox
.SH SYNOPSIS
.B vshvm
SUBCOMMAND [ARG]...
.SH DESCRIPTION
Without a subcommand it is
.BR "vshvm run" ,
which on a terminal and with no script opens an interactive shell.
.SH SUBCOMMANDS
)");
  for (const SubcommandHelp &subcommand : subcommands) {
    appendAll(page, ".SS ", subcommand.name, "\n.B vshvm ", subcommand.name, '\n', roffText(subcommand.usage));
    appendAll(page, "\n.PP\n", roffText(subcommand.summary), '\n');
    for (const Option &option : subcommand.options)
      appendAll(page, ".TP\n\\fB", roffText(joinWith(spellingsOf(option), ", ")), "\\fR ", roffText(option.argument),
                '\n', roffText(option.help), '\n');
  }
  return page;
}

// Where it offers nothing, bash offers files.
std::string bashCompletions(std::span<const SubcommandHelp> subcommands) {
  std::string names, cases;
  for (const SubcommandHelp &subcommand : subcommands) {
    appendAll(names, ' ', subcommand.name);
    appendAll(cases, "    ", subcommand.name, ") words='");
    for (const Option &option : subcommand.options)
      appendAll(cases, ' ', joinWith(spellingsOf(option), " "));
    cases += "' ;;\n";
  }
  return joinAll("_vshvm() {\n  local words=\n  if ((COMP_CWORD == 1)); then\n    words='--help --version", names,
                 "'\n  elif [[ $2 == -* ]]; then\n    case ${COMP_WORDS[1]} in\n", cases, R"sh(    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}
complete -o default -F _vshvm vshvm
)sh");
}

std::string zshCompletions(std::span<const SubcommandHelp> subcommands) {
  std::string names, cases;
  for (const SubcommandHelp &subcommand : subcommands) {
    appendAll(names, "    '", subcommand.name, ':', zshText(subcommand.purpose), "'\n");
    appendAll(cases, "  ", subcommand.name, ") _arguments");
    for (const Option &option : subcommand.options)
      for (const std::string &spelling : spellingsOf(option))
        appendAll(cases, " \\\n    '*", spelling, '[', zshText(option.help), ']',
                  option.argument.empty() ? "" : joinAll(':', zshText(option.argument), ":_files"), '\'');
    cases += " \\\n    '*:file:_files' ;;\n";
  }
  return joinAll("#compdef vshvm\nif ((CURRENT == 2)); then\n  local -a subcommands=(\n", names, R"(  )
  _describe subcommand subcommands || _files
  return
fi
shift words
((CURRENT--))
case $words[1] in
)",
                 cases, "  *) _files ;;\nesac\n");
}

} // namespace vshvm::cli
