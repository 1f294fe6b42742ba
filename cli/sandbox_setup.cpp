#include "cli/sandbox_setup.h"

#include "cli/configuration.h"
#include "cli/host.h"
#include "cli/remount.h"
#include <vshvm/plugins.h>

#include <algorithm>
#include <charconv>
#include <utility>

namespace vshvm::cli {

SandboxSetup::SandboxSetup(OptionParser &parser) : parser_(parser) {
  using Text = std::string_view;
  parser.add(0, "mount", "HOST:GUEST[:MODE]",
             "show a host directory at GUEST: overlay (writes stay in memory), ro or rw",
             [this](Text text) { options.mounts.push_back(Mount::parse(text)); });
  parser.add(0, "volume", "FILE[:TAG]", "keep /home/user in that container of a volume, which is made if it is missing",
             [this](Text text) { volume_ = text; });
  parser.add(0, "volume-warm", "WHAT", "read its names or contents into the cache at once",
             [this](Text text) { volumeOptions_.warm = parseVolumeWarming(text); });
  parser.add(0, "volume-cache", "BYTES", "the size of that cache (64M)",
             [this](Text text) { volumeOptions_.cacheBytes = parser_.amount("--volume-cache", text); });
  parser.add(0, "cwd", "DIR", "start in DIR, which is created if it is missing",
             [this](Text path) { options.cwd = path; });
  parser.add(0, "env", "NAME=VALUE", "export a variable; the host's own are never passed on", [this](Text text) {
    const auto [name, value] = parser_.splitAt(text.find('='), text, "--env NAME=VALUE");
    options.env[std::string(name)] = value;
  });
  parser.add(0, "limit", "NAME=VALUE", "set a limit, such as time=60, memory=256M or output=unlimited",
             [this](Text text) { limits_.push_back(parser_.splitAt(text.find('='), text, "--limit NAME=VALUE")); });
  parser.add(0, "no-limits", "", "lift every limit", [this](Text) { limits_.emplace_back(); });
  parser.add(0, "seed", "N", "make the clock, randomness and interleaving the same on every run", [this](Text text) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), options.seed.emplace());
    if (error != std::errc() || end != text.end())
      parser_.fail("--seed needs a whole number, not '" + std::string(text) + "'");
  });
  parser.add(0, "load", "FILE", "start from a snapshot", [this](Text path) { snapshotPath_ = path; });
  parser.add(0, "allow-url", "PREFIX", "let curl and wget fetch URLs under PREFIX",
             [this](Text text) { urls_.emplace_back(text); });
  parser.add(0, "allow-method", "METHOD", "let them use METHOD as well as GET and HEAD",
             [this](Text text) { methods_.emplace_back(text); });
  parser.add(0, "plugin", "NAME|FILE", "load a plugin for this run, besides those that are installed",
             [this](Text text) { plugins_.emplace_back(text); });
  parser.add(0, "use-profile", "NAME", "apply a profile of the configuration", [this](Text name) { profile_ = name; });
  parser.add(0, "config", "FILE", "read FILE in place of ~/.config/vshvm/config.toml",
             [this](Text path) { configurationPath_ = path; });
  parser.add(0, "no-config", "", "read no configuration, and load no plugin unasked",
             [this](Text) { ignoresConfiguration_ = true; });
}

void SandboxSetup::startFrom(std::string snapshotPath) {
  if (std::exchange(snapshotPath_, std::move(snapshotPath)))
    parser_.fail("a sandbox can start from only one snapshot");
}

NetworkPolicy &SandboxSetup::network() {
  std::optional<NetworkPolicy> &network = options.policy->network;
  return network ? *network : network.emplace();
}

void SandboxSetup::loadPlugins(const Configuration &file) {
  const auto has = [](const std::vector<std::string> &names, const std::string &name) {
    return std::find(names.begin(), names.end(), name) != names.end();
  };
  const auto isAllowed = [&](const std::string &name) {
    return !file.allowedPlugins || has(*file.allowedPlugins, name);
  };
  std::vector<std::string> wanted, switchedOff;
  if (options.policy->network || (profilePolicy_ && profilePolicy_->network))
    wanted.emplace_back("curl");
  for (const InstalledPlugin &plugin : ignoresConfiguration_ ? std::vector<InstalledPlugin>() : installedPlugins()) {
    if (plugin.library == "wasm" && !file.allowsWasm)
      switchedOff.push_back(plugin.name);
    else if (isAllowed(plugin.name))
      wanted.push_back(plugin.name);
  }
  wanted.insert(wanted.end(), file.plugins.begin(), file.plugins.end());
  wanted.insert(wanted.end(), plugins_.begin(), plugins_.end());
  for (const std::string &name : wanted) {
    if (!isAllowed(name))
      throw Failure("the plugin '" + name + "' is not among the configuration's allowed_plugins");
    if (has(switchedOff, name))
      throw Failure("the plugin '" + name + "' is WebAssembly, and the configuration has wasm = false");
    addPlugin(options, name);
  }
}

void SandboxSetup::checkFiles(const Configuration &file) {
  const std::string configuration = configurationPath_.value_or(usualConfigurationPath());
  if (!configuration.empty())
    files.reads(configuration, "the configuration");
  if (!startupPath().empty())
    files.reads(startupPath(), "the rc file");
  if (snapshotPath_)
    files.readsForUpdate(*snapshotPath_, "the snapshot to start from", Contents::Snapshot);
  for (const std::vector<std::string> *plugins : {&file.plugins, &std::as_const(plugins_)})
    for (const std::string &plugin : *plugins)
      if (plugin.find_first_of("/.") != std::string::npos)
        files.reads(plugin, "a plugin");
  if (!pluginStore().empty())
    files.readsFolder(pluginStore(), "the installed plugins");
  for (const Mount &mount : options.mounts)
    if (!mount.hostPath.empty())
      files.readsFolder(mount.hostPath, "the mount at " + mount.path);
  if (volume_)
    files.writesVolume(std::string(Volume::fileOf(*volume_)));
  files.check();
}

void SandboxSetup::finish() {
  Configuration file = ignoresConfiguration_ ? Configuration{options.limits}
                       : configurationPath_  ? readConfiguration(*configurationPath_, options.limits)
                                             : readUsualConfiguration(options.limits);
  options.limits = file.limits;
  for (const auto &[name, value] : limits_)
    name.empty() ? void(options.limits = Limits::none()) : options.limits.set(name, value);
  options.mounts.insert(options.mounts.begin(), file.mounts.begin(), file.mounts.end());
  checkFiles(file);
  options.policy = std::move(file.policy);
  options.profiles = std::move(file.profiles);
  if (profile_ && !options.profiles.contains(*profile_))
    throw Failure("the configuration has no profile '" + *profile_ + "'");
  if (profile_)
    profilePolicy_ = options.profiles[*profile_];
  for (const std::string &url : urls_)
    network().urlPrefixes.push_back(url);
  if (!methods_.empty() && !options.policy->network)
    parser_.fail("--allow-method needs --allow-url");
  for (const std::string &method : methods_)
    network().methods.push_back(method);
  loadPlugins(file);
  const Policy &policy = *options.policy;
  if (policy.paths.empty() && !policy.allowedCommands && policy.deniedCommands.empty() && !policy.network)
    options.policy.reset();
  if (snapshotPath_)
    snapshot_ = readFile(*snapshotPath_);
  if (volume_) // First, since other mounts may be inside it.
    options.mounts.insert(options.mounts.begin(), Volume::parse(*volume_, volumeOptions_).mount());
}

Sandbox SandboxSetup::makeSandbox() const {
  Sandbox sandbox = snapshot_ ? Sandbox::restore(*snapshot_, options) : Sandbox(options);
  if (profilePolicy_)
    sandbox.restrict(*profilePolicy_);
  return sandbox;
}

Sandbox SandboxSetup::resumeSandbox(std::string_view snapshot) const {
  SandboxOptions resumed = options;
  resumed.cwd.reset();
  resumed.env.clear();
  resumed.mounts.clear();
  resumed.policy.reset();
  Sandbox sandbox = Sandbox::restore(snapshot, resumed);
  remount(sandbox, options.mounts);
  sandbox.changeDirectory(sandbox.cwd());
  if (options.policy)
    sandbox.restrict(*options.policy);
  if (profilePolicy_)
    sandbox.restrict(*profilePolicy_);
  return sandbox;
}

} // namespace vshvm::cli
