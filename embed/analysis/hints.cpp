#include "host/text.h"

#include <vshvm/analysis.h>

#include <algorithm>

namespace vshvm {
namespace {

struct PluginCommand {
  std::string_view command, plugin;
};

constexpr PluginCommand kPluginCommands[] = {
    {"git", "git"},       {"js", "js"},          {"make", "make"},  {"perl", "perl"},   {"php", "php"},
    {"python", "python"}, {"python3", "python"}, {"pip", "python"}, {"pip3", "python"}, {"pytest", "python"},
    {"uv", "python"},     {"uvx", "python"},     {"ruby", "ruby"},  {"wasm", "wasm"},   {"sqlite3", "sqlite3"},
};

std::string_view pluginOf(std::string_view command) {
  for (const PluginCommand &each : kPluginCommands)
    if (each.command == command)
      return each.plugin;
  return {};
}

} // namespace

std::vector<std::string> hintsFor(std::span<const std::string> missing, std::span<const std::string> unsupported) {
  std::vector<std::string> hints;
  for (const std::string &name : missing) {
    const bool isRealProgram =
        !contains(name, ' ') && std::find(unsupported.begin(), unsupported.end(), name) != unsupported.end();
    if (const std::string_view plugin = pluginOf(name); !plugin.empty())
      hints.push_back(joinAll(name, " is in a plugin that this sandbox was not given: run `vshvm plugin install ",
                              plugin, "`, and in a library name it in the option `plugins`"));
    else if (isRealProgram)
      hints.push_back(joinAll(makeVisible(name),
                              " is not in the sandbox: the option for host programs can lend it this machine's"));
  }
  constexpr std::string_view kNetwork = "network ";
  for (const std::string &wanted : unsupported)
    if (wanted.starts_with(kNetwork))
      hints.push_back(joinAll(makeVisible(wanted.substr(kNetwork.size())),
                              " is outside the sandbox: a network policy can allow its URLs"));
  return hints;
}

} // namespace vshvm
