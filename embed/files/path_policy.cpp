#include "embed/files/path_policy.h"

#include "text/paths.h"
#include "vm/fs/files.h"

namespace vshvm {
namespace {

using Rule = FilePolicy::Rule;

std::string normalise(const std::string &path) {
  const auto refuse = [&](const char *reason) {
    throw SandboxError("invalid path '" + path + "' in a policy: " + reason);
  };
  if (!path.starts_with('/') || contains(path, '\0'))
    refuse("it must be absolute");
  const String plain = normalisePath(path, [](std::string_view) { return false; });
  if (plain.empty())
    refuse("it must not have .. in it");
  return std::string(plain);
}

// With the links resolved in as much of its first `size` bytes as exists.
std::string resolve(Files &files, const std::string &path, size_t size) {
  for (; size > 0; size = path.rfind('/', size - 1))
    if (const Result<String> real = files.realPath(std::string_view(path).substr(0, size)))
      return normalise(std::string(*real) + path.substr(size));
  return path;
}

} // namespace

std::shared_ptr<const FilePolicy> narrowPolicy(std::shared_ptr<const FilePolicy> current, const PathPolicy &policy,
                                               Files *files) {
  if (policy.empty())
    return current;
  std::vector<Rule> rules;
  rules.reserve(policy.rules.size() + policy.hidden.size());
  for (const auto &[path, access] : policy.rules) {
    const uint8_t withheld =
        (access == PathAccess::Read ? kMayWrite : 0) | (access == PathAccess::ReadWriteExecute ? 0 : kMayExecute);
    rules.push_back({normalise(path), withheld});
  }
  for (const std::string &path : policy.hidden) {
    rules.push_back({.path = normalise(path), .isHidden = true});
    if (rules.back().path == "/")
      throw SandboxError("a policy cannot hide /");
  }
  // A script may have made the links, so these only take away.
  std::vector<Rule> aliases;
  for (size_t index = 0; files && index < rules.size(); ++index) {
    const Rule &rule = rules[index];
    for (const size_t size : {rule.path.rfind('/'), rule.path.size()})
      if (std::string real = resolve(*files, rule.path, size); real != rule.path && !(rule.isHidden && real == "/"))
        aliases.push_back({std::move(real), rule.withheld, rule.isHidden});
  }
  FilePolicy narrowed(std::move(rules));
  if (!aliases.empty())
    narrowed = narrowed.narrowedBy(FilePolicy(std::move(aliases)));
  return std::make_shared<const FilePolicy>(current ? current->narrowedBy(narrowed) : std::move(narrowed));
}

} // namespace vshvm
