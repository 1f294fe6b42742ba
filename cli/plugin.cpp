#include "cli/host.h"
#include "cli/options.h"
#include "cli/plugin_recipes.h"
#include <vshvm/plugins.h>

#include <algorithm>
#include <cstring>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

namespace vshvm::cli {
namespace {

constexpr int kFailedStatus = 1;
constexpr std::string_view kModuleEnding = ".wasm";

void say(const std::string &text) { writeAll(kHostStderr, text + '\n'); }

const Recipe *findRecipe(std::string_view name) {
  const auto found = std::ranges::find(recipes(), name, &Recipe::name);
  return found == recipes().end() ? nullptr : &*found;
}

bool isInstalled(std::string_view name) {
  return std::ranges::count(installedPlugins(), name, &InstalledPlugin::name) > 0;
}

bool isForThisMachine(const Download &download) {
  utsname system{};
  uname(&system);
  return download.platform.empty() || download.platform.ends_with(system.machine);
}

// The folder of all plugins, as /store in a sandbox, whose commands do the unpacking.
Sandbox openStore() {
  const std::string store = pluginStore();
  if (store.empty())
    throw Failure("there is nowhere to keep plugins: set HOME or XDG_DATA_HOME");
  for (size_t end = 0; end != std::string::npos;)
    mkdir(store.substr(0, end = store.find('/', end + 1)).c_str(), 0777);
  return Sandbox({.cwd = "/store",
                  .mounts = {{.path = "/store", .hostPath = store, .mode = MountMode::ReadWrite}},
                  .limits = Limits::none()});
}

// Where a plugin's files gather. Nothing is left of it unless it is finished.
class Draft {
public:
  explicit Draft(InstalledPlugin plugin)
      : plugin_(std::move(plugin)), folder_(".draft-" + plugin_.name + '-' + std::to_string(getpid())) {
    store_.files().makeDirectory(folder_ + "/.download");
  }
  Draft(const Draft &) = delete;
  ~Draft() { store_.exec(R"(rm -rf -- "$1")", {.arguments = {folder_}}); }

  void fetch(const Download &download);
  void write(const std::string &name, std::string_view bytes) { store_.files().write(folder_ + '/' + name, bytes); }
  void finish();

private:
  Sandbox store_ = openStore();
  const InstalledPlugin plugin_;
  std::string folder_;
};

std::vector<std::string> fetchCommand(const Download &download, const std::string &folder) {
  const std::string what(download.what);
  if (download.from == Download::From::Npm)
    return {"npm", "pack", "--ignore-scripts", "--loglevel=error", "--pack-destination", folder, what};
  if (download.from == Download::From::HuggingFace) {
    const char *mirror = std::getenv("HF_ENDPOINT");
    const std::string url = std::string(mirror && *mirror ? mirror : "https://huggingface.co") + '/' + what;
    return {"curl", "--fail", "--location", "--progress-bar", "--output", folder + "/file", "--url", url};
  }
  std::vector<std::string> words = {
      "python3", "-m",   "pip", "download", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:",
      "--dest",  folder, what};
  if (!download.platform.empty()) // Only its C library is used, so the host's Python has no say in which wheel.
    words.insert(words.end(), {"--platform=" + std::string(download.platform), "--python-version=3.11"});
  return words;
}

void runOnHost(std::vector<std::string> words, std::string_view what) {
  std::vector<char *> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string &word) { return word.data(); });
  pid_t child = 0;
  if (const int code = posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ))
    throw Failure("cannot run " + words[0] + ", which fetches " + std::string(what) + ": " + std::strerror(code),
                  kFailedStatus);
  if (int status = 0; waitpid(child, &status, 0) < 0 || status != 0)
    throw Failure("could not fetch " + std::string(what), kFailedStatus);
}

void Draft::fetch(const Download &download) {
  const std::string what(download.what), inbox = folder_ + "/.download";
  say("Fetching " + what + " (" + std::to_string(download.megabytes) + " MB)");
  runOnHost(fetchCommand(download, pluginStore() + '/' + inbox), what);
  const std::string hash = store_.exec(R"(sha256sum "$1"/*)", {.arguments = {inbox}}).out;
  if (!hash.starts_with(download.sha256) || std::ranges::count(hash, '\n') != 1)
    throw Failure(what + " is not the file that was expected: its SHA-256 is " + hash.substr(0, hash.find(' ')) +
                      ", not " + std::string(download.sha256),
                  kFailedStatus);
  const std::string script =
      "set -eo pipefail; set -- .download/*\n" + std::string(download.unpack) + "\nrm -f .download/*";
  if (const ExecResult result = store_.exec(script, {.cwd = folder_}); result.status != 0)
    throw Failure("cannot unpack " + what + ": " + result.err, kFailedStatus);
}

void Draft::finish() {
  const FileTree files = store_.files();
  files.removeAll(folder_ + "/.download");
  files.removeAll(plugin_.name);
  files.rename(folder_, plugin_.name);
  folder_ = plugin_.name;
  say("Setting up " + plugin_.name);
  registerPlugin(plugin_);
  folder_.clear();
  std::string names;
  for (const HostCommand &command : loadPlugin(plugin_.name))
    names += ' ' + command.name;
  say("Installed " + plugin_.name + (names.empty() ? "" : ". Scripts can now run:" + names));
}

void installRecipe(const Recipe &recipe) {
  if (!recipe.needs.empty() && !isInstalled(recipe.needs))
    installRecipe(*findRecipe(recipe.needs));
  const auto isNative = [](const Download &download) { return !download.platform.empty(); };
  if (std::ranges::any_of(recipe.downloads, isNative) &&
      std::ranges::none_of(recipe.downloads,
                           [&](const Download &each) { return isNative(each) && isForThisMachine(each); }))
    throw Failure("there is no build of " + std::string(recipe.name) + " for this processor", kFailedStatus);
  Draft draft({std::string(recipe.name), std::string(recipe.library)});
  for (const Download &download : recipe.downloads)
    if (isForThisMachine(download))
      draft.fetch(download);
  draft.finish();
}

bool isPlainName(std::string_view name) {
  const auto isPlain = [](unsigned char c) { return std::isalnum(c) || c == '-' || c == '_' || c == '+'; };
  return !name.empty() && name[0] != '-' && std::ranges::all_of(name, isPlain);
}

void installModule(const std::string &path) {
  std::string name = path.substr(path.rfind('/') + 1);
  name.resize(name.size() - kModuleEnding.size());
  if (!isPlainName(name) || findRecipe(name) || name == "curl")
    throw Failure("'" + name +
                  "' cannot name this plugin: rename the file, with only letters, digits, '-', '_' and '+'"
                  " and not as another plugin is named");
  const std::string module = readFile(path);
  if (!module.starts_with(std::string_view("\0asm", 4)))
    throw Failure(path + " is not a WebAssembly module");
  if (!isInstalled("wasmtime"))
    installRecipe(*findRecipe("wasmtime"));
  Draft draft({name, "wasm"});
  draft.write("module.wasm", module);
  draft.finish();
}

void install(const std::string &name) {
  if (name.ends_with(kModuleEnding))
    return installModule(name);
  const Recipe *recipe = findRecipe(name);
  if (!recipe)
    throw Failure("there is no plugin called '" + name + "'; see `vshvm plugin list`");
  isInstalled(name) ? say(name + " is already installed") : installRecipe(*recipe);
}

void uninstall(const std::string &name) {
  const FileTree files = openStore().files();
  if (!isPlainName(name) || !files.exists(name))
    throw Failure("the plugin '" + name + "' is not installed", kFailedStatus);
  if (name == "wasmtime")
    for (const InstalledPlugin &other : installedPlugins())
      if (other.library == "wasm" && other.name != name)
        throw Failure("remove " + other.name + " first: it needs " + name, kFailedStatus);
  files.removeAll(name);
}

int list() {
  constexpr size_t kColumn = 12;
  std::string text;
  const auto addLine = [&](std::string_view name, std::string_view summary) {
    text.append(name).append(std::max(kColumn, name.size() + 1) - name.size(), ' ');
    text.append(isInstalled(name) ? "installed   " : "available   ").append(summary) += '\n';
  };
  for (const Recipe &recipe : recipes())
    addLine(recipe.name, recipe.summary);
  for (const InstalledPlugin &plugin : installedPlugins())
    if (!findRecipe(plugin.name))
      addLine(plugin.name, "A module of your own");
  return print(text);
}

} // namespace

int plugin(Arguments arguments) {
  OptionParser parser("list | install NAME|FILE.wasm... | remove NAME...",
                      "Manage the plugins whose commands every sandbox of this program gets.");
  const Arguments operands = parser.parse(arguments);
  const std::string_view action = operands.empty() ? "" : operands.front();
  if (action == "list" && operands.size() == 1)
    return list();
  if ((action != "install" && action != "remove") || operands.size() < 2)
    parser.fail("expected list, install NAME or remove NAME");
  for (const char *name : operands.subspan(1))
    action == "install" ? install(name) : uninstall(name);
  return 0;
}

} // namespace vshvm::cli
