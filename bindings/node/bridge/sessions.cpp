// Making sandboxes and sessions from the options that src/options.ts writes, and looking at their state.
#include "bindings/node/bridge/bridge.h"

#include <vshvm/plugins.h>
#include <vshvm/volume.h>

namespace vshvm::js {
namespace {

constexpr uint64_t kEmptySessionBytes = 8192;
constexpr uint64_t kVolumeBytes = 4 << 20; // A guess at its cache, which also gets its descriptors collected soon.

NetworkPolicy readNetwork(MessageReader &in) {
  NetworkPolicy network;
  network.urlPrefixes = in.texts();
  if (in.flag())
    network.methods = in.texts();
  network.privateHosts = in.texts();
  in.each([&] { network.credentials.push_back({in.text(), in.text(), in.text()}); });
  if (in.flag())
    network.maxResponseBytes = static_cast<uint64_t>(in.number());
  return network;
}

Volume readVolume(MessageReader &in) {
  if (const std::optional<std::string> text = in.optionalText())
    return Volume::parse(*text);
  const std::string file = in.text(), container = in.optionalText().value_or(std::string(Volume::kDefaultContainer));
  VolumeOptions options;
  if (in.flag())
    options.warm = parseVolumeWarming(in.bytes());
  if (in.flag())
    options.cacheBytes = static_cast<uint64_t>(in.number());
  return Volume(file, container, options);
}

Mount readMount(MessageReader &in) {
  if (const std::optional<std::string> text = in.optionalText())
    return Mount::parse(*text);
  const std::string path = in.optionalText().value_or(std::string(Volume::kHome));
  const auto mode = static_cast<MountMode>(in.integer());
  return in.flag() ? readVolume(in).mount(path, mode) : Mount{.path = path, .hostPath = in.text(), .mode = mode};
}

} // namespace

std::optional<Limits> readLimits(MessageReader &in, Limits limits) {
  const auto changes = in.pairs<Variables>();
  for (const auto &[name, value] : changes)
    limits.set(name, value);
  return changes.empty() ? std::nullopt : std::optional(limits);
}

Policy Bridge::readPolicy(In in) {
  Policy policy;
  in.each([&] { policy.paths.rules.push_back({in.text(), parsePathAccess(in.bytes())}); });
  policy.paths.hidden = in.texts();
  if (in.flag())
    policy.allowedCommands = in.texts();
  policy.deniedCommands = in.texts();
  if (in.flag()) {
    policy.beforeCommand = [this, callback = in.integer()](std::span<const std::string_view> words) {
      const std::string reply = ask(MessageWriter().integer(callback).texts(words));
      return MessageReader(reply).optionalText();
    };
  }
  if (in.flag())
    policy.network = readNetwork(in);
  return policy;
}

void Bridge::open(Session session, std::vector<Mount> mounts, uint64_t memory, Out out) {
  const auto added = sessions_.emplace(++lastId_, OpenSession{{}, std::move(session), std::move(mounts)}).first;
  noteMemory(added->second, kEmptySessionBytes + memory);
  out.integer(lastId_);
}

void Bridge::create(In in, Out out) {
  SandboxOptions options;
  options.files = in.pairs<decltype(options.files)>();
  options.env = in.pairs<Variables>();
  options.cwd = in.optionalText();
  options.limits = readLimits(in, {}).value_or(Limits());
  in.each([&] { options.mounts.push_back(readMount(in)); });
  in.each([&] { addPlugin(options, in.text()); });
  if (in.flag())
    options.embedder = readEmbedder(in);
  else if (options.embedder)
    options.embedder = modelThread_.host(options.embedder);
  in.each([&] { options.commands.push_back(readCommand(in)); });
  in.each([&] {
    Policy &profile = options.profiles[in.text()];
    profile = readPolicy(in);
  });
  options.clock = in.flag() ? Clock::Skipping : Clock::Real;
  if (in.flag())
    options.seed = static_cast<uint64_t>(in.number());
  const bool restores = in.flag();
  const std::string_view saved = restores ? in.bytes() : "";
  Sandbox sandbox = restores ? Sandbox::restore(saved, options) : Sandbox(options);
  in.each([&] { sandbox.restrict(readPolicy(in)); });
  uint64_t memory = saved.size();
  for (const auto &file : options.files)
    memory += file.second.size();
  for (const Mount &mount : options.mounts)
    memory += mount.backend ? kVolumeBytes : 0;
  open(std::move(sandbox), std::move(options.mounts), memory, out);
}

void Bridge::addSession(In in, Out out) {
  const OpenSession &from = sessionOf(in);
  Session made = from.session.session({.env = in.pairs<Variables>(),
                                       .cwd = in.optionalText(),
                                       .limits = readLimits(in, from.session.limits()),
                                       .profile = in.optionalText()});
  in.each([&] { made.restrict(readPolicy(in)); });
  open(std::move(made), from.mounts, 0, out);
}

void Bridge::fork(In in, Out out) {
  const OpenSession &from = sessionOf(in);
  std::vector<Mount> mounts = from.mounts;
  for (Mount &mount : mounts)
    if (mount.mode == MountMode::ReadWrite)
      mount.mode = MountMode::Overlay;
  open(from.session.fork(readLimits(in, from.session.limits())), std::move(mounts), 0, out);
}

void Bridge::close(In in, Out) {
  if (auto closed = sessions_.extract(in.integer()))
    noteMemory(closed.mapped(), 0);
}

void Bridge::diff(In in, Out out) {
  const Session &after = sessionOf(in).session;
  const std::vector<FileChange> changes = after.diff(sessionOf(in).session);
  out.integer(changes.size());
  for (const FileChange &change : changes)
    out.integer(size_t(change.action)).bytes(change.path).integer(size_t(change.kind));
}

void Bridge::patch(In in, Out out) {
  const Session &after = sessionOf(in).session, &before = sessionOf(in).session;
  out.bytes(after.patch(before, in.bytes()));
}

void Bridge::snapshot(In in, Out out) { out.bytes(sessionOf(in).session.snapshot()); }
void Bridge::cwd(In in, Out out) { out.bytes(sessionOf(in).session.cwd()); }
void Bridge::environment(In in, Out out) { out.pairs(sessionOf(in).session.environment()); }
void Bridge::commandNames(In in, Out out) { out.texts(sessionOf(in).session.commandNames()); }

} // namespace vshvm::js
