// A JavaScript command's process does what src/commands.ts asks of it, until it is told its status.
#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {
namespace {

// Writes one value.
void serve(Bridge &bridge, std::string_view request, const CommandContext &context, In in, Out out) {
  if (request == "read") {
    out.add(Content{context.read()});
  } else if (request == "readAll") {
    out.add(Content{context.readAll()});
  } else if (request == "exec") {
    std::string_view script;
    OptionReader(options::kNode, "script").read(script, in.next());
    RunOptions options;
    NodeReader reader(bridge);
    reader.readOwnOptions(
        in.next(),
        {{"stdin", reader.into(options.input)}, {"cwd", reader.into(options.cwd)}, {"env", reader.into(options.env)}});
    const ExecResult result = context.exec(script, options);
    out.object("stdout", result.out, "stderr", result.err, "exitCode", result.status);
  } else { // write or exit
    context.write(in.bytes());
    context.writeError(in.bytes());
    out.add(Tag::Undefined, "");
  }
}

// Known to the bridge for as long as it lives. Then JavaScript is told that it has ended.
struct KnownRun : CommandRun {
  KnownRun(Bridge &bridge, const CommandContext &context) : CommandRun{context}, bridge(bridge) {
    bridge.runs[id] = this;
  }
  KnownRun(const KnownRun &) = delete;
  ~KnownRun() {
    bridge.runs.erase(id);
    events.object("ended", id);
  }

  Bridge &bridge;
  MessageWriter &events = bridge.stepped->events;
  const uint32_t id = bridge.newId();
};

int runCommand(Bridge &bridge, Function command, bool streams, const CommandContext &context) {
  if (!streams) // So that reading it, which JavaScript does without `await`, waits for nothing.
    context.awaitInput();
  KnownRun run(bridge, context);
  // Few commands look at their environment, so it goes as bytes, which JavaScript reads if one does.
  run.events.object("started", run.id, "command", command, "args", context.arguments(), "cwd", context.cwd(), "env",
                    Content{MessageWriter().add(context.env()).message});
  for (;; run.requests.pop_front()) {
    context.await([&] { return !run.requests.empty(); });
    MessageReader in(run.requests.front());
    const std::string_view request = in.bytes();
    const int status = request == "exit" ? static_cast<int>(in.integer()) : 0;
    MessageWriter answer;
    try {
      serve(bridge, request, context, in, answer);
    } catch (const SandboxError &error) {
      answer.message.clear();
      answer.add(error);
    }
    if (request == "exit")
      return status;
    run.events.nest(Tag::Object,
                    [&] { run.events.add("answered").add(run.id).add("answer").message += answer.message; });
  }
}

void addCommand(Bridge &bridge, In in, Out) {
  Session &session = bridge.sessionOf(in).session;
  session.addCommand(readCommand(bridge, in.next()));
}

void askCommand(Bridge &bridge, In in, Out) {
  const auto found = bridge.runs.find(in.integer());
  if (found == bridge.runs.end())
    throw CommandEnded();
  found->second->requests.emplace_back(in.rest());
  found->second->context.wake();
}

constexpr Operation kOperations[] = {{"addCommand", addCommand}, {"askCommand", askCommand}};

} // namespace

constinit const std::span<const Operation> kCommandOperations = kOperations;

HostCommand readCommand(Bridge &bridge, const Given &value) {
  HostCommand command{.runsInProcess = true};
  bool streams = false;
  Function self{};
  NodeReader reader(bridge);
  reader.readOwnOptions(value, {{"name", reader.into(command.name)},
                                {"usage", reader.into(command.usage)},
                                {"summary", reader.into(command.summary)},
                                {"streams", reader.into(streams)},
                                {"self", [&](const Given &given) { self = reader.functionIn(given); }}});
  command.run = [&bridge, self, streams](const CommandContext &context) {
    return runCommand(bridge, self, streams, context);
  };
  return command;
}

} // namespace vshvm::js
