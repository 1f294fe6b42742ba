// Making sandboxes and sessions, and looking at their state.
#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {
namespace {

// JavaScript's side is in src/embedder.ts.
std::shared_ptr<const Embedder> readEmbedder(Bridge &bridge, NodeReader &reader, const Given &value) {
  auto embedder = std::make_shared<Embedder>();
  uint64_t batchSize = embedder->batchSize;
  Function embed{};
  reader.readOwnOptions(value, {{"name", reader.into(embedder->name)},
                                {"batchSize", reader.into(batchSize)},
                                {"embed", [&](const Given &given) { embed = reader.functionIn(given); }}});
  embedder->batchSize = batchSize;
  embedder->start = [&bridge, embed](const auto &texts, const auto &reply) {
    std::erase_if(bridge.embeddings, [](const auto &old) { return old.second.expired(); });
    const uint32_t id = bridge.newId();
    bridge.embeddings.emplace(id, reply);
    bridge.call(embed, id, texts);
  };
  return embedder;
}

void answerEmbedding(Bridge &bridge, In in, Out) {
  const auto found = bridge.embeddings.extract(in.integer());
  const std::shared_ptr<Embedder::Reply> reply = found ? found.mapped().lock() : nullptr;
  if (!reply)
    return;
  const Value vectorsOrFailure = in.next();
  reply->failure = vectorsOrFailure.asText();
  vectorsOrFailure.visitItems([&](const Given &parts) {
    std::vector<float> &vector = reply->vectors.emplace_back();
    parts.visitItems(
        [&](const Given &part) { vector.push_back(static_cast<float>(static_cast<const Value &>(part).number())); });
  });
  reply->finish();
}

// A lazy file, or one with a mode.
struct SpecialFile {
  std::string path;
  std::optional<Function> fetch;
  std::optional<std::string_view> content;
  std::optional<uint64_t> mode;
};

void readFiles(NodeReader &reader, const Given &files, SandboxOptions &options, std::vector<SpecialFile> &special) {
  reader.readEntries(files, [&](std::string_view path, const Given &entry) {
    const Tag tag = static_cast<const Value &>(entry).tag;
    if (tag == Tag::Function) {
      special.push_back({std::string(path), reader.functionIn(entry)});
    } else if (tag == Tag::Object) {
      SpecialFile &file = special.emplace_back(SpecialFile{std::string(path)});
      reader.readOwnOptions(entry, {{"content", reader.into(file.content)}, {"mode", reader.into(file.mode)}});
      reader.require(file.content.has_value(), "content");
      if (file.mode > 07777U)
        reader.reject(entry, "a file whose mode is permission bits, as 0o644");
    } else if (entry.asText()) {
      options.files[std::string(path)] = *entry.asText();
    } else {
      reader.reject(entry, "a string or a Uint8Array");
    }
  });
}

void addFile(Bridge &bridge, const FileTree &files, const SpecialFile &file) {
  if (!file.fetch)
    return files.write(file.path, *file.content, file.mode);
  files.addLazy(file.path, [&bridge, fetch = *file.fetch](const FileReply &reply) {
    const uint32_t id = bridge.newId();
    bridge.fetches.emplace(id, reply);
    bridge.call(fetch, id);
  });
}

uint64_t guessMemory(const SandboxOptions &options) {
  constexpr uint64_t kVolumeBytes = 4 << 20; // For its cache, which also gets its descriptors collected soon.
  uint64_t memory = 0;
  for (const auto &file : options.files)
    memory += file.second.size();
  for (const Mount &mount : options.mounts)
    memory += mount.backend ? kVolumeBytes : 0;
  return memory;
}

void create(Bridge &bridge, In in, Out out) {
  SandboxRequest options;
  std::vector<SpecialFile> specialFiles;
  std::optional<std::string_view> snapshot;
  Policy shorthand; // Of the options `network` and `commands`.
  NodeReader reader(bridge);
  const auto addCommand = [&](const Given &value) { options.commands.push_back(readCommand(bridge, value)); };
  reader.readOptions(
      options, in.next(),
      {{"files", [&](const Given &value) { readFiles(reader, value, options, specialFiles); }},
       {"executionLimits", [&](const Given &value) { reader.readExecutionLimits(options.limits, value); }},
       {"customCommands", [&](const Given &value) { reader.readItems(value, addCommand); }},
       {"embedder", [&](const Given &value) { options.embedder = readEmbedder(bridge, reader, value); }},
       {"network", reader.into(shorthand.network)},
       {"commands", reader.into(shorthand.allowedCommands)},
       {"snapshot", reader.into(snapshot)}});
  if (shorthand.allowedCommands)
    for (const HostCommand &command : options.commands)
      shorthand.allowedCommands->push_back(command.name);
  if (reader.usesNetwork)
    options.plugins.insert(options.plugins.begin(), "curl");
  options.open();
  if (options.embedder && !options.embedder->start)
    options.embedder = bridge.modelThread.host(options.embedder);

  Sandbox sandbox = snapshot ? Sandbox::restore(*snapshot, options) : Sandbox(options);
  if (shorthand.network || shorthand.allowedCommands)
    sandbox.restrict(shorthand);
  for (const SpecialFile &file : specialFiles)
    addFile(bridge, sandbox.files(), file);
  const uint64_t memory = guessMemory(options) + snapshot.value_or("").size();
  out.add(bridge.open(std::move(sandbox), std::move(options.mounts), memory));
}

void addSession(Bridge &bridge, In in, Out out) {
  const OpenSession &from = bridge.sessionOf(in);
  SessionOptions options;
  NodeReader reader(bridge, &from.session);
  reader.readOptions(options, in.next(), {{"executionLimits", reader.intoExecutionLimits(options.limits)}});
  out.add(bridge.open(from.session.session(options), from.mounts, 0));
}

void fork(Bridge &bridge, In in, Out out) {
  const OpenSession &from = bridge.sessionOf(in);
  std::optional<Limits> limits;
  NodeReader reader(bridge, &from.session);
  const Value given = in.next();
  if (!given.isAbsent())
    reader.readOwnOptions(given,
                          {{"limits", reader.into(limits)}, {"executionLimits", reader.intoExecutionLimits(limits)}});
  std::vector<Mount> mounts = from.mounts;
  for (Mount &mount : mounts)
    if (mount.mode == MountMode::ReadWrite)
      mount.mode = MountMode::Overlay;
  out.add(bridge.open(from.session.fork(limits), std::move(mounts), 0));
}

void diff(Bridge &bridge, In in, Out out) {
  constexpr const char *kActions[] = {"added", "changed", "removed"};
  constexpr const char *kKinds[] = {"file", "directory", "symlink", "fifo", "device", "socket"};
  const Session &after = bridge.sessionOf(in).session;
  out.list(after.diff(bridge.sessionOf(in).session), [&](const FileChange &change) {
    out.object("action", kActions[size_t(change.action)], "path", change.path, "kind", kKinds[size_t(change.kind)]);
  });
}

void patch(Bridge &bridge, In in, Out out) {
  const Session &after = bridge.sessionOf(in).session;
  const Session &before = bridge.sessionOf(in).session;
  out.add(Content{after.patch(before, in.bytes())});
}

void describe(Bridge &bridge, In in, Out out) {
  const OpenSession &open = bridge.sessionOf(in);
  out.add(describeSandbox(open.session, open.mounts));
}

void listTools(Bridge &, In, Out out) {
  out.list(toolDefinitions(), [&](const ToolDefinition &tool) { out.add(formatTool(tool, ToolProvider::Mcp)); });
}

void formatForProvider(Bridge &, In in, Out out) {
  const ToolDefinition tool{std::string(in.bytes()), std::string(in.bytes()), std::string(in.bytes())};
  out.add(formatTool(tool, parseToolProvider(in.bytes())));
}

void analyze(Bridge &bridge, In in, Out out) {
  const Session &session = bridge.sessionOf(in).session;
  out.add(session.analyze(in.bytes()).json());
}

void readUse(Bridge &, In in, Out out) {
  const ToolUse use = readToolUse(in.bytes());
  out.object("name", use.name, "input", use.arguments);
}

void formatReply(Bridge &, In in, Out out) {
  const std::string_view call = in.bytes();
  const ToolResult result{std::string(in.bytes()), std::string(in.bytes()), in.integer() != 0};
  out.add(formatToolReply(call, result));
}

constexpr Operation kOperations[] = {
    {"create", create},
    {"addSession", addSession},
    {"fork", fork},
    {"close", [](Bridge &bridge, In in, Out) { bridge.close(in.integer()); }},
    {"diff", diff},
    {"patch", patch},
    {"snapshot", [](Bridge &bridge, In in, Out out) { out.add(Content{bridge.sessionOf(in).session.snapshot()}); }},
    {"cwd", [](Bridge &bridge, In in, Out out) { out.add(bridge.sessionOf(in).session.cwd()); }},
    {"environment", [](Bridge &bridge, In in, Out out) { out.add(bridge.sessionOf(in).session.environment()); }},
    {"commandNames", [](Bridge &bridge, In in, Out out) { out.add(bridge.sessionOf(in).session.commandNames()); }},
    {"describe", describe},
    {"analyze", analyze},
    {"readToolUse", readUse},
    {"formatToolReply", formatReply},
    {"toolRunsScripts", [](Bridge &, In in, Out out) { out.add(toolRunsScripts(in.bytes())); }},
    {"builtInTools", [](Bridge &, In in, Out out) { out.add(builtInTools(parseToolProvider(in.bytes()))); }},
    {"listTools", listTools},
    {"formatTool", formatForProvider},
    {"answerEmbedding", answerEmbedding},
};

} // namespace

constinit const std::span<const Operation> kSessionOperations = kOperations;

} // namespace vshvm::js
