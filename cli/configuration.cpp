#include "cli/configuration.h"

#include "cli/host.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <unistd.h>

namespace vshvm::cli {
namespace {

class Reader {
public:
  explicit Reader(std::string path) : path_(std::move(path)) {}

  Configuration read(const toml::table &root, const Limits &defaults) {
    Configuration made{defaults};
    for (const auto &[key, node] : root) {
      if (key == "limits")
        readLimits(node, made.limits);
      else if (key == "mounts")
        readMounts(node, made.mounts);
      else if (key == "plugins")
        made.plugins = pluginsIn(node);
      else if (key == "allowed_plugins")
        made.allowedPlugins = pluginsIn(node);
      else if (key == "wasm")
        made.allowsWasm = switchIn(node);
      else if (key == "profiles")
        readProfiles(node, made.profiles);
      else if (!readPolicyKey(key, node, made.policy))
        failUnknown(key, "limits, mounts, plugins, allowed_plugins, wasm, profiles, " + std::string(kPolicyKeys));
    }
    return made;
  }

  [[noreturn]] void fail(const toml::source_region &place, std::string_view message) const {
    throw Failure(path_ + ": line " + std::to_string(place.begin.line) + ": " + std::string(message));
  }

private:
  static constexpr std::string_view kPolicyKeys = "paths, hidden, allowed_commands, disabled_commands and network";

  [[noreturn]] void failUnknown(const toml::key &key, const std::string &known) const {
    fail(key.source(), "unknown key '" + std::string(key.str()) + "'; the keys here are " + known);
  }

  // What the library refuses is blamed on the node.
  template <class Action> auto at(const toml::node &node, Action action) const {
    try {
      return action();
    } catch (const SandboxError &error) {
      fail(node.source(), error.what());
    }
  }

  template <class T> const auto &as(const toml::node &node, std::string_view expected) const {
    if (!node.is<T>())
      fail(node.source(), "expected " + std::string(expected));
    return *node.as<T>();
  }
  bool switchIn(const toml::node &node) const { return as<bool>(node, "true or false").get(); }
  const toml::table &tableIn(const toml::node &node) const { return as<toml::table>(node, "a table"); }
  const toml::array &listIn(const toml::node &node) const { return as<toml::array>(node, "a list, in [ ]"); }
  const std::string &textIn(const toml::node &node) const { return as<std::string>(node, "text, in quotes").get(); }

  std::vector<std::string> textsIn(const toml::node &node) const {
    std::vector<std::string> texts;
    for (const toml::node &item : listIn(node))
      texts.push_back(textIn(item));
    return texts;
  }

  std::string amountIn(const toml::node &node) const {
    if (node.is_number())
      return node.is_integer() ? std::to_string(**node.as_integer()) : std::to_string(**node.as_floating_point());
    return as<std::string>(node, "a number, or text in quotes").get();
  }

  std::string sandboxPath(std::string path, const toml::source_region &place) const {
    if (!path.starts_with('/'))
      fail(place, "'" + path + "' must be an absolute path");
    return path;
  }

  // A relative one starts at the file's own folder, so that it means the same wherever the program is run.
  std::string hostPath(const std::string &path) const {
    if (const char *home = std::getenv("HOME"); home && (path == "~" || path.starts_with("~/")))
      return home + path.substr(1);
    return path.starts_with('/') ? path : path_.substr(0, path_.rfind('/') + 1) + path;
  }

  std::vector<std::string> pluginsIn(const toml::node &node) const {
    std::vector<std::string> plugins = textsIn(node);
    for (std::string &plugin : plugins)
      plugin = plugin.find_first_of("/.") == std::string::npos ? plugin : hostPath(plugin);
    return plugins;
  }

  void readLimits(const toml::node &node, Limits &limits) const {
    for (const auto &entry : tableIn(node))
      at(entry.second, [&] { limits.set(entry.first.str(), amountIn(entry.second)); });
  }

  void readMounts(const toml::node &node, std::vector<Mount> &mounts) const {
    for (const toml::node &item : listIn(node)) {
      Mount &mount = mounts.emplace_back(at(item, [&] { return Mount::parse(textIn(item)); }));
      mount.hostPath = hostPath(mount.hostPath);
      if (access(mount.hostPath.c_str(), F_OK) != 0)
        fail(item.source(), "there is no directory '" + mount.hostPath + "' to mount");
    }
  }

  void readProfiles(const toml::node &node, Profiles &profiles) const {
    for (const auto &[name, profile] : tableIn(node)) {
      Policy &policy = profiles[std::string(name.str())];
      for (const auto &[key, value] : tableIn(profile))
        if (!readPolicyKey(key, value, policy))
          failUnknown(key, std::string(kPolicyKeys));
    }
  }

  bool readPolicyKey(const toml::key &key, const toml::node &node, Policy &policy) const {
    if (key == "paths") {
      for (const auto &entry : tableIn(node))
        policy.paths.rules.push_back({sandboxPath(std::string(entry.first.str()), entry.first.source()),
                                      at(entry.second, [&] { return parsePathAccess(textIn(entry.second)); })});
    } else if (key == "hidden") {
      for (const toml::node &item : listIn(node))
        policy.paths.hidden.push_back(sandboxPath(textIn(item), item.source()));
    } else if (key == "allowed_commands") {
      policy.allowedCommands = textsIn(node);
    } else if (key == "disabled_commands") {
      policy.deniedCommands = textsIn(node);
    } else if (key == "network") {
      policy.network = networkIn(node);
    } else {
      return false;
    }
    return true;
  }

  NetworkPolicy networkIn(const toml::node &table) const {
    NetworkPolicy network;
    for (const auto &[key, value] : tableIn(table)) {
      const toml::node &node = value;
      if (key == "urls") {
        network.urlPrefixes = textsIn(node);
      } else if (key == "methods") {
        network.methods = textsIn(node);
      } else if (key == "private_hosts") {
        network.privateHosts = textsIn(node);
      } else if (key == "addresses") {
        for (const auto &[host, address] : tableIn(node))
          network.addresses[std::string(host.str())] = textIn(address);
      } else if (key == "max_response") {
        Limits parsed;
        at(node, [&] { parsed.set("output", amountIn(node)); });
        network.maxResponseBytes = parsed.output;
      } else if (key == "credentials") {
        for (const toml::node &item : listIn(node))
          network.credentials.push_back(credentialIn(item));
      } else {
        failUnknown(key, "urls, methods, private_hosts, addresses, max_response and credentials");
      }
      at(node, [&] { network.check(); });
    }
    return network;
  }

  NetworkPolicy::Credential credentialIn(const toml::node &table) const {
    NetworkPolicy::Credential credential;
    std::string secret;
    for (const auto &[key, node] : tableIn(table)) {
      if (key == "url" || key == "header" || key == "value")
        (key == "url" ? credential.urlPrefix : key == "header" ? credential.header : credential.value) = textIn(node);
      else if (key != "value_from_env")
        failUnknown(key, "url, header, value and value_from_env");
      else if (const char *value = std::getenv(textIn(node).c_str()))
        secret = value;
      else
        fail(node.source(), "the variable " + textIn(node) + " is not set");
    }
    credential.value += secret;
    return credential;
  }

  const std::string path_;
};

// Where the string that starts at `start` ends. One that is not closed is left for the parser to refuse.
size_t endOfString(std::string_view text, size_t start) {
  const char quote = text[start];
  const std::string triple(3, quote);
  const std::string_view closer = text.substr(start, text.substr(start).starts_with(triple) ? 3 : 1);
  size_t offset = start + closer.size();
  while (offset < text.size() && !text.substr(offset).starts_with(closer))
    offset += quote == '"' && text[offset] == '\\' ? 2 : 1;
  if (offset >= text.size())
    return text.size();
  // Quotes just before the three that close it belong to it.
  return closer.size() == 1 ? offset + 1 : std::min(text.find_first_not_of(quote, offset), text.size());
}

// The parser bounds how deep values nest, but not keys, and it recurses over the tables that those make.
void refuseDeepKeys(std::string_view text, const std::string &path) {
  constexpr size_t kMostParts = 16;
  size_t parts = 1;
  for (size_t offset = 0; offset < text.size();) {
    const char c = text[offset];
    if (c == '"' || c == '\'')
      offset = endOfString(text, offset);
    else if (c == '#')
      offset = std::min(text.find('\n', offset), text.size());
    else
      ++offset;
    if (c == '\n' || c == '=' || c == ',')
      parts = 1;
    if (c == '.' && ++parts > kMostParts)
      throw Failure(path + ": line " + lineAt(text, offset) + ": a key has more than " + std::to_string(kMostParts) +
                    " dotted parts");
  }
}

std::string userFolder(const char *variable, std::string_view underHome) {
  const char *base = std::getenv(variable), *home = std::getenv("HOME");
  return base && *base == '/' ? base + std::string("/vshvm") : home ? home + std::string(underHome) + "/vshvm" : "";
}

std::string inConfigurationFolder(const std::string &name) {
  const std::string folder = configurationFolder();
  return folder.empty() ? "" : folder + '/' + name;
}

} // namespace

std::string configurationFolder() { return userFolder("XDG_CONFIG_HOME", "/.config"); }
std::string stateFolder() { return userFolder("XDG_STATE_HOME", "/.local/state"); }

std::string usualConfigurationPath() { return inConfigurationFolder("config.toml"); }
std::string startupPath() { return inConfigurationFolder("rc"); }

StartupFile readStartupFile() {
  const std::string path = startupPath();
  return {path, path.empty() || access(path.c_str(), F_OK) != 0 ? "" : readScript(path)};
}

Configuration readConfiguration(const std::string &path, const Limits &defaults) {
  const std::string text = readText(path);
  refuseDeepKeys(text, path);
  Reader reader(path);
  try {
    return reader.read(toml::parse(text), defaults);
  } catch (const toml::parse_error &error) {
    reader.fail(error.source(), error.description());
  }
}

Configuration readUsualConfiguration(const Limits &defaults) {
  const std::string path = usualConfigurationPath();
  // A file that is there and cannot be read is an error, since it may hold restrictions.
  const bool isAbsent = path.empty() || (access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR));
  return isAbsent ? Configuration{defaults} : readConfiguration(path, defaults);
}

} // namespace vshvm::cli
