#include "plugins/common/context.h"

#include "plugins/common/allowance.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace vshvm::plugin {
namespace {

const char *lastValue(const vshvm_pair *pairs, std::string_view name) {
  const char *value = nullptr;
  for (; pairs->name; ++pairs)
    if (pairs->name == name)
      value = pairs->value;
  return value;
}

int runCommand(void *data, vshvm_context *context) {
  const auto &spec = *static_cast<const CommandSpec *>(data);
  Exit exit{1};
  try {
    const Allowance allowance(context);
    return spec.run(Context(context, spec.data));
  } catch (Exit &thrown) {
    exit = std::move(thrown);
  } catch (const FileFailure &) {
    exit.message = std::string(spec.name) + ": " + vshvm_last_error();
  } catch (const std::exception &error) {
    exit.message = std::string(spec.name) + ": " + error.what();
  }
  if (!exit.message.empty())
    vshvm_context_write(context, 2, (exit.message + '\n').c_str(), exit.message.size() + 1);
  return exit.status;
}

template <class Start> Captured capture(std::string_view input, const std::string &directory, Start start) {
  const std::unique_ptr<vshvm_exec_options, void (*)(vshvm_exec_options *)> options(vshvm_exec_options_new(),
                                                                                    vshvm_exec_options_free);
  vshvm_exec_options_set_input(options.get(), input.empty() ? "" : input.data(), input.size());
  if (!directory.empty())
    vshvm_exec_options_set_cwd(options.get(), directory.c_str());
  const std::unique_ptr<vshvm_result, void (*)(vshvm_result *)> result(start(options.get()), vshvm_result_free);
  if (!result)
    throw std::runtime_error(vshvm_last_error());
  return {result->status, {result->out.data, result->out.size}, {result->err.data, result->err.size}};
}

} // namespace

std::string take(vshvm_bytes bytes) {
  const std::unique_ptr<vshvm_bytes, void (*)(vshvm_bytes *)> owner(&bytes,
                                                                    [](vshvm_bytes *own) { vshvm_bytes_free(*own); });
  return {bytes.data, bytes.size};
}

void Context::check(int code) {
  if (code == ECANCELED)
    throw Exit{1};
  if (code)
    throw FileFailure{code};
}

std::vector<std::string> Context::operands() const {
  std::vector<std::string> all;
  for (const char *const *operand = invocation_.operands; *operand; ++operand)
    all.emplace_back(*operand);
  return all;
}

const char *Context::option(std::string_view name) const { return lastValue(invocation_.options, name); }
const char *Context::variable(std::string_view name) const { return lastValue(invocation_.environment, name); }

std::string Context::read() const {
  vshvm_bytes bytes{};
  check(vshvm_context_read(context_, &bytes));
  return take(bytes);
}

std::string Context::readAll() const {
  vshvm_bytes bytes{};
  check(vshvm_context_read_all(context_, &bytes));
  return take(bytes);
}

void Context::write(std::string_view bytes, int stream) const {
  check(vshvm_context_write(context_, stream, bytes.data(), bytes.size()));
}

void Context::sleep(double seconds) const {
  check(vshvm_context_sleep(context_, static_cast<int64_t>(std::clamp(seconds, 0.0, 1e9) * 1e9)));
}

int64_t Context::now() const {
  int64_t time = 0;
  check(vshvm_context_now(context_, &time));
  return time;
}

Captured Context::run(std::span<const std::string> words, std::string_view input, const std::string &directory) const {
  std::vector<const char *> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), &std::string::c_str);
  return capture(input, directory,
                 [&](vshvm_exec_options *options) { return vshvm_context_run(context_, pointers.data(), options); });
}

Captured Context::exec(std::string_view script, std::string_view input) const {
  return capture(input, "", [&](vshvm_exec_options *options) {
    return vshvm_context_exec(context_, script.data(), script.size(), options);
  });
}

std::string Context::readFile(const std::string &path) const {
  vshvm_bytes bytes{};
  check(vshvm_files_read(files(), path.c_str(), &bytes));
  return take(bytes);
}

void Context::writeFile(const std::string &path, std::string_view bytes) const {
  check(vshvm_files_write(files(), path.c_str(), bytes.data(), bytes.size()));
}

void Context::appendToFile(const std::string &path, std::string_view bytes) const {
  check(vshvm_files_append(files(), path.c_str(), bytes.data(), bytes.size()));
}

void Context::makeDirectories(const std::string &path) const {
  check(vshvm_files_make_directory(files(), path.c_str()));
}

bool Context::exists(const std::string &path) const {
  vshvm_file_info info;
  return vshvm_files_stat(files(), path.c_str(), 1, &info) == 0;
}

int Context::list(const std::string &path, Listing &listing) const {
  const auto add = [](void *data, const char *name, int kind) {
    static_cast<Listing *>(data)->emplace_back(name, kind);
  };
  return vshvm_files_list(files(), path.c_str(), add, &listing);
}

vshvm_command *makeCommand(const CommandSpec &spec) {
  vshvm_command *command =
      vshvm_command_new(spec.name, spec.usage, spec.summary, runCommand, const_cast<CommandSpec *>(&spec), nullptr);
  bool isMade = command;
  for (const OptionSpec &option : spec.options)
    isMade = isMade && vshvm_command_add_option(command, option.letter, option.name, option.argument, option.help) == 0;
  return isMade ? command : (vshvm_command_free(command), nullptr);
}

const char *addCommand(vshvm_plugin *plugin, const CommandSpec &spec) {
  vshvm_command *command = makeCommand(spec);
  const bool isAdded = command && vshvm_plugin_add_command(plugin, command) == 0;
  vshvm_command_free(command);
  return isAdded ? nullptr : vshvm_last_error();
}

} // namespace vshvm::plugin
