// Host commands and plugins.
#include "embed/c/handles.h"
#include "embed/plugin_files.h"

#include <dlfcn.h>
#include <list>

using namespace vshvm;
using c::attempt;

namespace {

class NetworkView {
public:
  explicit NetworkView(const NetworkPolicy &policy)
      : prefixes_(c::pointersTo(policy.urlPrefixes)), methods_(c::pointersTo(policy.methods)),
        hosts_(c::pointersTo(policy.privateHosts)) {
    for (const auto &[host, address] : policy.addresses)
      addresses_.push_back({host.c_str(), address.c_str()});
    for (const NetworkPolicy::Credential &each : policy.credentials)
      credentials_.push_back({each.urlPrefix.c_str(), each.header.c_str(), each.value.c_str()});
    addresses_.emplace_back();
    credentials_.emplace_back();
    view = {prefixes_.data(),  methods_.data(),     hosts_.data(),
            addresses_.data(), credentials_.data(), policy.maxResponseBytes};
  }

  vshvm_network_policy view{};

private:
  std::vector<const char *> prefixes_, methods_, hosts_;
  std::vector<vshvm_pair> addresses_;
  std::vector<vshvm_credential> credentials_;
};

RunOptions runOptionsOf(const vshvm_exec_options *options) {
  const ExecOptions all = c::execOptionsOf(options, nullptr);
  return {all.input, all.cwd, all.env};
}

const char *orEmpty(const char *text) { return text ? text : ""; }

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
struct vshvm_context {
  explicit vshvm_context(const CommandContext &context)
      : context(context), files{context.files()}, arguments(c::pointersTo(context.arguments())),
        operands(c::pointersTo(context.operands())) {
    for (const GivenOption &option : context.options())
      options.push_back({option.name.c_str(), option.value.c_str()});
    for (const auto &[name, value] : context.env())
      environment.push_back({name.c_str(), value.c_str()});
    for (const NetworkPolicy &policy : context.networkPolicies())
      policies.push_back(&networks.emplace_back(policy).view);
    options.emplace_back();
    environment.emplace_back();
    policies.push_back(nullptr);
    invocation = {arguments.data(),   operands.data(),       options.data(),
                  environment.data(), context.cwd().c_str(), policies.data()};
  }

  const CommandContext &context;
  vshvm_files files;
  std::vector<const char *> arguments, operands;
  std::vector<vshvm_pair> options, environment;
  std::list<NetworkView> networks;
  std::vector<const vshvm_network_policy *> policies;
  vshvm_invocation invocation{};
};

struct vshvm_plugin {
  std::string folder;
  std::vector<HostCommand> commands;
};
// NOLINTEND(readability-identifier-naming)

vshvm_command *vshvm_command_new(const char *name, const char *usage, const char *summary, vshvm_command_main *run,
                                 void *data, vshvm_release *release) {
  return c::make([&] {
    const auto body = [run, owner = c::own(data, release)](const CommandContext &context) {
      vshvm_context handle(context);
      return run(owner.get(), &handle);
    };
    HostCommand command{name, orEmpty(usage), orEmpty(summary)};
    if (run)
      command.run = body;
    return new vshvm_command{std::move(command)};
  });
}

void vshvm_command_free(vshvm_command *command) { delete command; }

int vshvm_command_add_option(vshvm_command *command, char letter, const char *name, const char *argument,
                             const char *help) {
  return attempt([&] {
    command->command.options.push_back({letter, orEmpty(name), orEmpty(argument), orEmpty(help)});
  });
}

int vshvm_command_add_subcommand(vshvm_command *command, const vshvm_command *subcommand) {
  return attempt([&] { command->command.subcommands.push_back(subcommand->command); });
}

const CommandContext &c::contextOf(vshvm_context *context) { return context->context; }
const vshvm_invocation *vshvm_context_invocation(vshvm_context *context) { return &context->invocation; }
vshvm_files *vshvm_context_files(vshvm_context *context) { return &context->files; }
int vshvm_context_has_ended(vshvm_context *context) { return context->context.hasEnded(); }

int vshvm_context_read(vshvm_context *context, vshvm_bytes *bytes) {
  return c::giveBytes(bytes, [&] { return context->context.read(); });
}

int vshvm_context_read_all(vshvm_context *context, vshvm_bytes *bytes) {
  return c::giveBytes(bytes, [&] { return context->context.readAll(); });
}

int vshvm_context_write(vshvm_context *context, int stream, const char *bytes, size_t size) {
  return attempt([&] {
    stream == 2 ? context->context.writeError({bytes, size}) : context->context.write({bytes, size});
  });
}

int vshvm_context_sleep(vshvm_context *context, int64_t duration) {
  return attempt([&] { context->context.sleep(std::chrono::nanoseconds(duration)); });
}

vshvm_result *vshvm_context_run(vshvm_context *context, const char *const *words, const vshvm_exec_options *options) {
  return c::giveResult([&] { return context->context.run(c::textsOf(words), runOptionsOf(options)); });
}

vshvm_result *vshvm_context_exec(vshvm_context *context, const char *script, size_t size,
                                 const vshvm_exec_options *options) {
  return c::giveResult([&] { return context->context.exec({script, size}, runOptionsOf(options)); });
}

int vshvm_plugin_add_command(vshvm_plugin *plugin, const vshvm_command *command) {
  return attempt([&] { plugin->commands.push_back(command->command); });
}

const char *vshvm_plugin_folder(vshvm_plugin *plugin) { return plugin->folder.c_str(); }

std::vector<HostCommand> vshvm::loadLibrary(const std::string &path, const std::string &folder) {
  exposeCAbi();
  void *library = dlopen(pluginFile(path).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library)
    throw SandboxError(std::string("cannot load a plugin: ") + dlerror());
  const auto initialise = reinterpret_cast<decltype(&vshvm_plugin_init)>(dlsym(library, "vshvm_plugin_init"));
  vshvm_plugin plugin{folder};
  if (const char *problem = initialise ? initialise(&plugin) : "it does not define vshvm_plugin_init")
    throw SandboxError("cannot load the plugin '" + path + "': " + problem);
  return std::move(plugin.commands);
}
