#include "base/string_map.h"
#include "coreutils/common/inputs.h"
#include "vm/kernel/command.h"

namespace vshvm {
namespace {

struct EnvsubstOptions {
  bool listsNames = false;
};

constexpr Option kOptions[] = {
    flag<&EnvsubstOptions::listsNames>('v', "variables", "only list the variables in FORMAT")};

// Calls `use(before, reference, name)` for each $NAME and ${NAME}, and returns what follows the last.
template <class Use> std::string_view forEachReference(std::string_view text, Use use) {
  for (size_t dollar = 0; (dollar = text.find('$', dollar)) != kNotFound;) {
    const bool isBraced = text.substr(dollar + 1).starts_with('{');
    const std::string_view rest = text.substr(dollar + 1 + isBraced), name = rest.substr(0, nameLength(rest));
    if (name.empty() || (isBraced && rest.substr(name.size(), 1) != "}")) {
      ++dollar;
      continue;
    }
    const size_t length = name.size() + (isBraced ? 3 : 1);
    use(text.substr(0, dollar), text.substr(dollar, length), name);
    text.remove_prefix(std::exchange(dollar, 0) + length);
  }
  return text;
}

int runEnvsubst(Process &proc, EnvsubstOptions &options, Args formats) {
  if (formats.size() > 1 || (options.listsNames && formats.empty()))
    return proc.warn(formats.empty() ? "missing arguments" : "too many arguments");
  Writer &out = proc.out();
  StringMap<std::string_view> values; // Of the names to replace.
  forEachReference(formats.empty() ? "" : formats[0], [&](std::string_view, std::string_view, std::string_view name) {
    values.insert(name, "");
    if (options.listsNames)
      out.writeLine(name);
  });
  for (const Environment::Entry &entry : proc.environment->entries)
    if (formats.empty() || values.find(entry.name))
      values[entry.name] = entry.value;
  const auto substitute = [&](std::string_view before, std::string_view reference, std::string_view name) {
    proc.work(4);
    const std::string_view *value = values.find(name);
    out.print(before, value ? *value : formats.empty() ? "" : reference);
  };
  for (Chunk lines; !options.listsNames && (lines = proc.in().nextLines());)
    out.write(forEachReference(lines.view(), substitute));
  dieIfUnreadable(proc, proc.in(), "standard input");
  return 0;
}

} // namespace

extern constexpr Command envsubstCommand = makeCommand<runEnvsubst>(
    {.name = "envsubst",
     .usage = "[OPTION] [FORMAT]",
     .summary = "Replace $NAME and ${NAME} in standard input; with FORMAT, only the names that it has.",
     .options = kOptions,
     .version = "(GNU gettext-runtime) 0.21"});

} // namespace vshvm
