#include "embed/limits.h"
#include "host/text.h"
#include "volumes/volume_backend.h"

#include <vshvm/catalog.h>
#include <vshvm/tools.h>

#include <algorithm>
#include <utility>

namespace vshvm {
namespace {

using Names = std::vector<std::string>;

// Some clients refuse a longer description.
constexpr size_t kLongest = 1024;

// Sentences with lists, the most important first. The longest lists are cut until the whole fits.
class Description {
public:
  void add(std::string sentence) { parts_.push_back({std::move(sentence)}); }
  void addList(std::string_view title, const Names &items, std::string_view separator = ", ") {
    constexpr size_t kLongestItem = 160;
    if (items.empty())
      return;
    Part part{std::string(title) + ": ", separator};
    for (const std::string &item : std::span(items).first(std::min(items.size(), kLongest / 2)))
      part.items.push_back(item.size() > kLongestItem ? withValidUtf8(item.substr(0, kLongestItem)) + "..."
                                                      : withValidUtf8(item));
    part.omitted = items.size() - part.items.size();
    parts_.push_back(std::move(part));
  }

  std::string fit() {
    for (;;) {
      std::string text;
      Part *longest = nullptr;
      size_t longestSize = 0;
      for (Part &part : parts_) {
        const std::string line = part.text();
        text.append(text.empty() ? "" : "\n").append(line);
        if (part.items.size() > 1 && line.size() > longestSize)
          std::tie(longest, longestSize) = std::pair(&part, line.size());
      }
      if (text.size() <= kLongest)
        return text;
      if (longest) {
        longest->items.pop_back();
        ++longest->omitted;
      } else {
        parts_.pop_back();
      }
    }
  }

private:
  struct Part {
    std::string text() const {
      return title + joinWith(items, separator) + (omitted ? joinAll(" and ", omitted, " more") : "");
    }

    std::string title;
    std::string_view separator = {};
    Names items = {};
    size_t omitted = 0;
  };

  std::vector<Part> parts_;
};

bool has(const Names &names, std::string_view name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool isVisible(const Session &session, const std::string &path) {
  try {
    return session.guestFiles().exists(path);
  } catch (const FileError &) {
    return false;
  }
}

// A model expects the usual commands, so only what differs from them is worth the room.
void addCommands(Description &text, const Session &session, const std::vector<Policy> &policies) {
  const Names names = session.commandNames();
  Names usual, refused, described, added;
  for (const Policy &policy : policies)
    for (const std::string &name : policy.deniedCommands)
      if (!has(refused, name))
        refused.push_back(name);
  text.addList("Not allowed", refused);
  bool lacksAny = false;
  for (const CommandDescription &command : describeCommands()) {
    usual.emplace_back(command.name);
    lacksAny |= !command.isBuiltin && !std::binary_search(names.begin(), names.end(), command.name) &&
                !has(refused, command.name);
  }
  if (lacksAny)
    text.addList("Besides bash's builtins, only these commands exist", names, " ");
  if (session.embedder() && has(names, "sgrep"))
    described.emplace_back("sgrep [-n] [-l] [-k N] QUERY [PATH]...: finds passages by meaning, as in your notes");
  for (const HostCommand &command : session.hostCommands()) {
    if (!has(names, command.name))
      continue;
    added.push_back(command.name);
    if (!command.usage.empty() || !command.summary.empty())
      described.push_back(command.name + (command.usage.empty() ? "" : " ") + command.usage +
                          (command.summary.empty() ? "" : ": ") +
                          command.summary.substr(0, command.summary.find('\n')));
  }
  for (const std::string &name : session.hostPrograms())
    if (!has(usual, name) && has(names, name))
      added.push_back(name);
  text.addList("Also installed", added, " ");
  text.addList("Usage (or try --help)", described, "; ");
}

bool lasts(const Mount &mount) {
  return mount.mode == MountMode::ReadWrite && dynamic_cast<const VolumeBackend *>(mount.backend.get());
}

void addPlaces(Description &text, const Session &session, const std::vector<Policy> &policies,
               std::span<const Mount> mounts) {
  constexpr const char *kAccess[] = {" read", " read and write", " read, write and run"};
  Names real, volumes, places;
  for (const Mount &mount : mounts) {
    if ((!mount.backend && mount.hostPath.empty()) || !isVisible(session, mount.path))
      continue;
    if (mount.mode == MountMode::ReadWrite)
      (lasts(mount) ? volumes : real).push_back(mount.path);
    else
      places.push_back(mount.path +
                       (mount.mode == MountMode::ReadOnly ? " (read-only)" : " (changes stay in the sandbox)"));
  }
  text.addList("Take care: changes are real, outside the sandbox, in", real);
  text.addList("Files last into later sessions, so keep notes, in", volumes);
  text.addList("Mounted from outside", places);
  for (const Policy &policy : policies) {
    places.clear();
    for (const PathRule &rule : policy.paths.rules)
      if (isVisible(session, rule.path))
        places.push_back(rule.path + kAccess[static_cast<size_t>(rule.access)]);
    text.addList("Access to files, where the longest path decides", places, "; ");
  }
}

void addNetwork(Description &text, const std::vector<Policy> &policies) {
  const char *title = "The network is limited to";
  bool isOpen = false, isShut = false;
  for (const Policy &policy : policies)
    if (policy.network)
      (policy.network->urlPrefixes.empty() ? isShut : isOpen) = true;
  if (isShut || !isOpen)
    return text.add("There is no network, other than the sandbox's own localhost.");
  for (const Policy &policy : policies) {
    if (!policy.network)
      continue;
    Names prefixes = policy.network->urlPrefixes;
    std::replace(prefixes.begin(), prefixes.end(), std::string("*"), std::string("any public URL"));
    text.addList(std::exchange(title, "And also limited to"), prefixes);
    text.addList("HTTP methods", policy.network->methods);
  }
}

// Time and memory, and any other that the host has changed.
void addLimits(Description &text, const Limits &limits) {
  const LimitTable table = tableOf(limits), usual = tableOf({});
  Names amounts;
  for (size_t index = 0; index < LimitTable::kSize; ++index) {
    const auto limit = static_cast<Limit>(index);
    if (table[limit] != LimitTable::kUnlimited &&
        (limit == Limit::Time || limit == Limit::Memory || table[limit] != usual[limit]))
      amounts.push_back(std::string(limitName(limit)) + ' ' + describeAmount(limit, table));
  }
  text.addList("Limits on a call", amounts);
}

} // namespace

std::string describeSandbox(const Session &session, std::span<const Mount> mounts) {
  const std::vector<Policy> policies = session.policies();
  Description text;
  text.add(
      "Run a bash 5.2 script in a sandbox with the usual GNU tools, jq, rg and curl (`ls /usr/bin` lists them). Files, "
      "the directory, variables, functions and jobs last between calls, but `set` options end with the call. There "
      "is no input or terminal.");
  addPlaces(text, session, policies, mounts);
  text.addList("Working directory", {session.cwd()});
  addNetwork(text, policies);
  addLimits(text, session.limits());
  addCommands(text, session, policies);
  return text.fit();
}

} // namespace vshvm
