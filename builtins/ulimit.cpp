// Resource limits. Those on file size and descriptors are enforced; the sandbox's own limits stand in for the rest.
#include "builtins/arguments.h"
#include "vm/kernel/kernel.h"

namespace vshvm {
namespace {

struct Resource {
  char letter;
  char description[28];
  char unit[13];
  uint64_t soft, hard;
};

constexpr uint64_t kUnlimited = UINT64_MAX;
constexpr Resource kResources[] = {
    {'R', "real-time non-blocking time", "microseconds", kUnlimited, kUnlimited},
    {'c', "core file size", "blocks", 0, kUnlimited},
    {'d', "data seg size", "kbytes", kUnlimited, kUnlimited},
    {'e', "scheduling priority", "", 0, 0},
    {'f', "file size", "blocks", kUnlimited, kUnlimited},
    {'i', "pending signals", "", 1024, 1024},
    {'l', "max locked memory", "kbytes", 8192, 8192},
    {'m', "max memory size", "kbytes", kUnlimited, kUnlimited},
    {'n', "open files", "", kDescriptorLimit, kDescriptorLimit},
    {'p', "pipe size", "512 bytes", 8, 8},
    {'q', "POSIX message queues", "bytes", 819200, 819200},
    {'r', "real-time priority", "", 0, 0},
    {'s', "stack size", "kbytes", 8192, kUnlimited},
    {'t', "cpu time", "seconds", kUnlimited, kUnlimited},
    {'u', "max user processes", "", 1024, 1024},
    {'v', "virtual memory", "kbytes", kUnlimited, kUnlimited},
    {'x', "file locks", "", kUnlimited, kUnlimited},
};

const Resource *findResource(char letter) {
  const auto *found =
      std::find_if(std::begin(kResources), std::end(kResources), [&](const Resource &r) { return r.letter == letter; });
  return found == std::end(kResources) ? nullptr : found;
}

ResourceLimits::Entry limitOf(const Process &proc, const Resource &resource) {
  if (proc.resourceLimits)
    for (const ResourceLimits::Entry &entry : proc.resourceLimits->entries)
      if (entry.letter == resource.letter)
        return entry;
  return {resource.letter, resource.soft, resource.hard};
}

void printLimit(Shell &shell, const Resource &resource, bool isHard, bool isLabelled) {
  const ResourceLimits::Entry limit = limitOf(shell.proc, resource);
  const uint64_t value = isHard ? limit.hard : limit.soft;
  String label;
  if (isLabelled) {
    const String unit = concat('(', resource.unit, resource.unit[0] ? ", -" : "-", resource.letter, ") ");
    label = resource.description;
    label.resize(std::max<size_t>(label.size(), 20) + 1 + 20 - std::min<size_t>(unit.size(), 20), ' ');
    label += unit;
  }
  shell.proc.out().print(label, value == kUnlimited ? "unlimited" : concat(value), '\n');
}

int changeLimit(Shell &shell, const Resource &resource, std::string_view text, bool setsSoft, bool setsHard) {
  ResourceLimits::Entry limit = limitOf(shell.proc, resource);
  const std::optional<int64_t> number = isAllDigits(text) ? parseInteger(text) : std::nullopt;
  uint64_t value = kUnlimited;
  if (number)
    value = *number;
  else if (text == "soft" || text == "hard")
    value = text == "soft" ? limit.soft : limit.hard;
  else if (text != "unlimited")
    return shell.warn(text, ": invalid number");
  const uint64_t block = shell.is(ShellOption::Posix) ? 512 : 1024;
  if (number && resource.letter == 'f' && value > kUnlimited / block)
    return shell.warn(text, ": limit out of range");
  if (resource.letter == 'p' || value > limit.hard || (!setsSoft && value < limit.soft))
    return shell.warn(resource.description,
                      ": cannot modify limit: ", Error(setsHard && value > limit.hard ? EPERM : EINVAL).message());
  limit = {resource.letter, setsSoft ? value : limit.soft, setsHard ? value : limit.hard};
  if (!shell.proc.resourceLimits)
    shell.proc.resourceLimits = makeRef<ResourceLimits>();
  ResourceLimits &limits = shell.proc.resourceLimits.edit();
  std::erase_if(limits.entries, [&](const ResourceLimits::Entry &entry) { return entry.letter == resource.letter; });
  limits.entries.push_back(limit);
  if (resource.letter == 'f')
    limits.fileBytes = limit.soft == kUnlimited ? kUnlimited : limit.soft * block;
  if (resource.letter == 'n')
    limits.descriptors = static_cast<int>(limit.soft);
  if (contains("dtuv", resource.letter) && limit.soft < resource.soft) // Linux would end a process for these.
    shell.proc.kernel().noteMissing("ulimit", concat('-', resource.letter));
  return 0;
}

int runUlimit(Shell &shell, Words words) {
  Vector<std::pair<const Resource *, std::optional<std::string_view>>> requests;
  String modes;
  LetterScanner scanner(words);
  while (scanner.next()) {
    if (contains("aSH", scanner.letter())) {
      modes += scanner.letter();
      continue;
    }
    const Resource *resource = findResource(scanner.letter());
    if (!resource)
      return invalidOption(shell, concat('-', scanner.letter()));
    // The value is optional.
    std::optional<std::string_view> value;
    if (scanner.offsetInWord() != 0)
      value = scanner.takeRestOfWord();
    else if (!scanner.rest().empty() && !scanner.rest()[0].text().starts_with('-'))
      value = scanner.takeNextWord()->text();
    requests.emplace_back(resource, value);
  }
  words = scanner.rest();
  const bool isHard = contains(modes, 'H'), isSoft = contains(modes, 'S');
  if (contains(modes, 'a')) {
    for (const Resource &resource : kResources)
      printLimit(shell, resource, isHard && !isSoft, true);
    return 0;
  }
  if (requests.empty())
    requests.emplace_back(findResource('f'), std::nullopt);
  if (!words.empty() && !requests.back().second)
    requests.back().second = words[0].text();
  for (const auto &[resource, value] : requests) {
    if (!value)
      printLimit(shell, *resource, isHard && !isSoft, requests.size() > 1);
    else if (changeLimit(shell, *resource, *value, isSoft || !isHard, isHard || !isSoft))
      return 1;
  }
  return 0;
}

} // namespace

extern constexpr Builtin ulimitBuiltin{"ulimit", runUlimit, "ulimit [-SHabcdefiklmnpqrstuvxPRT] [limit]",
                                       "Show or lower this process's resource limits."};

} // namespace vshvm
