#include "cli/configuration.h"
#include "cli/host.h"
#include "cli/server_options.h"
#include "cli/state_folder.h"
#include "servers/api/api.h"
#include "servers/ssh/server.h"

#include <unistd.h>

namespace vshvm::cli {
namespace {

using namespace std::chrono_literals;
using Text = std::string_view;

class SshSetup {
public:
  explicit SshSetup(OptionParser &parser) {
    parser.add(0, "ssh", "", "serve the same sessions over SSH, chosen by user name", &isOn);
    parser.add(0, "ssh-addr", "HOST:PORT", "listen there for SSH (127.0.0.1:2222)",
               [this](Text text) { switchOn().address = text; });
    parser.add(0, "ssh-host-key", "FILE", "the host's private key, which is made if it is missing",
               [this](Text path) { switchOn().hostKey.name = path; });
    parser.add(0, "ssh-authorized-keys", "FILE", "let these keys log in (~/.config/vshvm/authorized_keys)",
               [this](Text path) { switchOn().authorisedKeys = {std::string(path)}; });
  }

  servers::SshOptions finish(const servers::HttpOptions &http) {
    options_.password = http.apiKey;
    options_.maxConnections = http.maxConnections;
    readHostKey();
    const std::string usual = configurationFolder() + "/authorized_keys";
    if (!options_.authorisedKeys && !configurationFolder().empty() && access(usual.c_str(), F_OK) == 0)
      options_.authorisedKeys = {usual};
    if (options_.authorisedKeys)
      options_.authorisedKeys->text = readText(options_.authorisedKeys->name);
    return options_;
  }

  void addInputsTo(FileUses &files) const {
    if (!options_.hostKey.name.empty())
      files.reads(options_.hostKey.name, "the host key");
    if (options_.authorisedKeys)
      files.reads(options_.authorisedKeys->name, "the authorised keys");
  }

  bool isOn = false;

private:
  servers::SshOptions &switchOn() {
    isOn = true;
    return options_;
  }

  void readHostKey() {
    std::string &path = options_.hostKey.name;
    if (path.empty() && stateFolder().empty())
      throw Failure("--ssh needs --ssh-host-key, since $HOME is not set");
    if (path.empty())
      path = stateFolder() + "/ssh_host_key";
    if (access(path.c_str(), F_OK) != 0) {
      if (const size_t slash = path.rfind('/'); slash != Text::npos)
        makePrivateFolder(path.substr(0, slash));
      FileReplacement(path).commit(servers::makeHostKey());
    }
    options_.hostKey.text = readText(path);
  }

  servers::SshOptions options_;
};

// Saving takes a tenth of the time at most.
void saveUntilStopped(StateFolder &state, const StopSignals &signals) {
  for (std::chrono::milliseconds pause = 250ms; !signals.wait(pause);) {
    const servers::SteadyClock::time_point start = servers::SteadyClock::now();
    state.save();
    pause = std::clamp(std::chrono::ceil<std::chrono::milliseconds>(9 * (servers::SteadyClock::now() - start)), 250ms,
                       10'000ms);
  }
}

} // namespace

int serve(Arguments arguments) {
  std::optional<std::string> statePath;
  OptionParser parser("[OPTION]...", "Serve sessions, each in a sandbox of its own, over HTTP (127.0.0.1:8080), a web\n"
                                     "terminal and SSH, until SIGTERM or SIGINT.");
  ServerSetup setup(parser);
  parser.add(0, "job-timeout", "TIME", "kill a background job that has run for so long (10m)",
             &setup.stored.jobLifetime);
  parser.add(0, "state-dir", "DIR", "keep sessions there, so that they survive a restart", &statePath);
  SshSetup sshSetup(parser);
  parser.parse(arguments, /*mostOperands=*/0);

  const StopSignals signals;
  sshSetup.addInputsTo(setup.sandboxes.files);
  if (statePath)
    setup.sandboxes.files.writesFolder(*statePath, "--state-dir", std::string(StateFolder::kSuffix));
  setup.finish();
  setup.stored.startup = readStartupFile().text;
  setup.stored.startupName = "rc"; // Clients need not learn a path of the host.

  servers::SessionStore store(std::move(setup.stored));
  std::optional<StateFolder> state;
  if (statePath)
    state.emplace(*statePath, store);
  std::optional<servers::SshServer> ssh;
  if (sshSetup.isOn)
    ssh.emplace(store, sshSetup.finish(setup.http));
  servers::Api api(store, setup.http);
  std::vector<servers::Listener *> listeners{&api.listener()};
  if (ssh) {
    listeners.push_back(&ssh->listener());
    warn("listening on ssh://" + ssh->listener().address());
  }
  warn("listening on http://" + api.listener().address());

  if (state)
    saveUntilStopped(*state, signals);
  else
    signals.wait();
  signals.drain(listeners, setup.sandboxes.options.limits.time, [&] { store.closeAll(); });
  store.awaitJobs();
  return state && !state->save();
}

} // namespace vshvm::cli
