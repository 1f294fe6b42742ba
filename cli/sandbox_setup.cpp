#include "cli/sandbox_setup.h"

#include "cli/configuration.h"
#include "cli/host.h"
#include "cli/remount.h"
#include "host/text.h"
#include <vshvm/plugins.h>

#include <algorithm>

namespace vshvm::cli {
namespace {

// What follows a flag. It is one more item of a list, and NAME=VALUE is one more entry of a map.
class GivenWord final : public Given {
public:
  GivenWord(const OptionInfo &option, std::string_view word) : option_(option), word_(word) {}

  std::optional<bool> asFlag() const override { return true; }
  std::optional<std::string_view> asText() const override { return word_; }
  std::optional<std::string> asNumber() const override { return std::string(word_); }
  bool visitItems(ItemVisitor visit) const override {
    visit(*this);
    return true;
  }
  bool visitMembers(MemberVisitor visit) const override {
    const size_t equals = word_.find('=');
    if (equals == 0 || equals == kNotFound)
      throw SandboxError(
          joinAll("expected --", option_.spelling(options::kFlags), ' ', option_.argument, ", not ", shown()));
    visit(word_.substr(0, equals), GivenWord(option_, word_.substr(equals + 1)));
    return true;
  }
  std::string shown() const override { return joinAll('\'', word_, '\''); }

private:
  const OptionInfo &option_;
  std::string_view word_;
};

} // namespace

SandboxSetup::SandboxSetup(OptionParser &parser) : parser_(parser) {
  using Text = std::string_view;
  for (const OptionInfo &option : allOptions())
    if (option.interfaces & options::kFlags)
      parser.add(0, option.spelling(options::kFlags), option.argument, option.help, [this, &option](Text word) {
        flags_.push_back({&option, word});
      });
  parser.add(0, "no-limits", "", "lift every limit", [this](Text) { flags_.emplace_back(); });
  parser.add(0, "load", "FILE", "start from a snapshot", &snapshotPath_);
  parser.add(0, "allow-url", "PREFIX", "let curl and wget fetch URLs under PREFIX", &urls_);
  parser.add(0, "allow-method", "METHOD", "let them use METHOD as well as GET and HEAD", &methods_);
  parser.add(0, "use-profile", "NAME", "apply a profile of the configuration", &profile_);
  parser.add(0, "config", "FILE", "read FILE in place of ~/.config/vshvm/config.toml", &configurationPath_);
  parser.add(0, "no-config", "", "read no configuration, and load no plugin unasked", &ignoresConfiguration_);
}

void SandboxSetup::startFrom(std::string snapshotPath) {
  if (snapshotPath_)
    parser_.fail("a sandbox can start from only one snapshot");
  snapshotPath_ = std::move(snapshotPath);
}

void SandboxSetup::applyFlags() {
  OptionReader reader(options::kFlags, "the command line");
  try {
    for (const auto &[option, word] : flags_) {
      if (option)
        reader.readOption(options, option->spelling(options::kFlags), GivenWord(*option, word));
      else
        options.limits = Limits::none();
    }
  } catch (const SandboxError &error) {
    parser_.fail(error.what());
  }
  std::optional<NetworkPolicy> &network = options.policy->network;
  if (!network && !urls_.empty())
    network.emplace();
  if (!network && !methods_.empty())
    parser_.fail("--allow-method needs --allow-url");
  if (network) {
    network->urlPrefixes.insert(network->urlPrefixes.end(), urls_.begin(), urls_.end());
    network->methods.insert(network->methods.end(), methods_.begin(), methods_.end());
  }
}

void SandboxSetup::choosePlugins(const Configuration &file) {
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
    if ((plugin.library == "wasm" || plugin.library == "guest") && !file.allowsWasm)
      switchedOff.push_back(plugin.name);
    else if (isAllowed(plugin.name))
      wanted.push_back(plugin.name);
  }
  if (!options.hostPrograms.empty() && !isAllowed("host-programs"))
    throw Failure("'host-programs' is not among the configuration's allowed_plugins");
  options.plugins.insert(options.plugins.begin(), wanted.begin(), wanted.end());
  for (const std::string &name : options.plugins) {
    if (!isAllowed(name))
      throw Failure("the plugin '" + name + "' is not among the configuration's allowed_plugins");
    if (has(switchedOff, name))
      throw Failure("the plugin '" + name + "' is WebAssembly, and the configuration has wasm = false");
  }
}

void SandboxSetup::checkFiles() {
  const std::string configuration = configurationPath_.value_or(usualConfigurationPath());
  if (!configuration.empty())
    files.reads(configuration, "the configuration");
  if (!startupPath().empty())
    files.reads(startupPath(), "the rc file");
  if (snapshotPath_)
    files.readsForUpdate(*snapshotPath_, "the snapshot to start from", Contents::Snapshot);
  for (const std::string &plugin : options.plugins)
    if (plugin.find_first_of("/.") != std::string::npos)
      files.reads(plugin, "a plugin");
  if (!pluginStore().empty())
    files.readsFolder(pluginStore(), "the installed plugins");
  for (const Mount &mount : options.mounts)
    if (!mount.hostPath.empty())
      files.readsFolder(mount.hostPath, "the mount at " + mount.path);
  if (options.volume.isGiven())
    files.writesVolume(std::string(Volume::fileOf(options.volume.tagged)));
  files.check();
}

void SandboxSetup::finish() {
  options.policy.emplace();
  Configuration file;
  if (!ignoresConfiguration_)
    file = configurationPath_ ? readConfiguration(*configurationPath_, options) : readUsualConfiguration(options);
  applyFlags();
  checkFiles();
  if (profile_ && !options.profiles.contains(*profile_))
    throw Failure("the configuration has no profile '" + *profile_ + "'");
  if (profile_)
    profilePolicy_ = options.profiles[*profile_];
  choosePlugins(file);
  const Policy &policy = *options.policy;
  if (policy.paths.empty() && !policy.allowedCommands && policy.deniedCommands.empty() && !policy.network)
    options.policy.reset();
  if (snapshotPath_)
    snapshot_ = readFile(*snapshotPath_);
  options.open();
}

Sandbox SandboxSetup::makeSandbox() const {
  Sandbox sandbox = snapshot_ ? Sandbox::restore(*snapshot_, options) : Sandbox(options);
  if (profilePolicy_)
    sandbox.restrict(*profilePolicy_);
  return sandbox;
}

Sandbox SandboxSetup::resumeSandbox(std::string_view snapshot, std::span<const MountChanges> changes) const {
  SandboxOptions resumed = options;
  resumed.cwd.reset();
  resumed.user.reset();
  resumed.env.clear();
  resumed.mounts.clear();
  resumed.policy.reset();
  Sandbox sandbox = Sandbox::restore(snapshot, resumed);
  remount(sandbox, options.mounts, changes);
  sandbox.changeDirectory(sandbox.cwd());
  if (options.policy)
    sandbox.restrict(*options.policy);
  if (profilePolicy_)
    sandbox.restrict(*profilePolicy_);
  return sandbox;
}

} // namespace vshvm::cli
