// A JavaScript command's process does what src/commands.ts asks of it, until it is told its status.
#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {
namespace {

// As in src/commands.ts.
enum class Request : uint8_t { Exit, Read, ReadAll, Write, Exec };

void serve(Request request, const CommandContext &context, MessageReader &in, MessageWriter &out) {
  switch (request) {
  case Request::Read: out.bytes(context.read()); break;
  case Request::ReadAll: out.bytes(context.readAll()); break;
  case Request::Exec: {
    const std::string_view script = in.bytes();
    const ExecResult result = context.exec(script, {in.optionalBytes(), in.optionalText(), in.pairs<Variables>()});
    out.bytes(result.out).bytes(result.err).integer(result.status);
    break;
  }
  case Request::Write:
  case Request::Exit:
    context.write(in.bytes());
    context.writeError(in.bytes());
    break;
  }
}

} // namespace

HostCommand Bridge::readCommand(In in) {
  HostCommand command{.name = in.text(), .usage = in.text(), .summary = in.text(), .runsInProcess = true};
  const uint32_t callback = in.integer();
  command.run = [this, callback, streams = in.flag()](const CommandContext &context) {
    return runCommand(callback, streams, context);
  };
  return command;
}

int Bridge::runCommand(uint32_t callback, bool streams, const CommandContext &context) {
  MessageWriter &events = stepped_->events;
  if (!streams) // So that reading it, which JavaScript does without `await`, waits for nothing.
    context.awaitInput();
  CommandRun run{context};
  const uint32_t id = ++lastId_;
  runs_[id] = &run;
  const struct Ending {
    Bridge &bridge;
    MessageWriter &events;
    uint32_t id;
    ~Ending() {
      bridge.runs_.erase(id);
      events.integer(size_t(Event::Ended)).integer(id);
    }
  } ending{*this, events, id};
  events.integer(size_t(Event::Started)).integer(id).integer(callback);
  events.texts(context.arguments()).bytes(context.cwd()).pairs(context.env());
  for (;; run.requests.pop_front()) {
    context.await([&] { return !run.requests.empty(); });
    MessageReader in(run.requests.front());
    const auto request = static_cast<Request>(in.integer());
    MessageWriter answer;
    try {
      serve(request, context, in, answer.flag(true));
    } catch (const SandboxError &error) {
      answer.message.clear();
      writeError(answer.flag(false), error);
    }
    if (request == Request::Exit)
      return static_cast<int>(in.integer());
    events.integer(size_t(Event::Answered)).integer(id).bytes(answer.message);
  }
}

void Bridge::addCommand(In in, Out) {
  Session &session = sessionOf(in).session;
  session.addCommand(readCommand(in));
}

void Bridge::askCommand(In in, Out) {
  const auto found = runs_.find(in.integer());
  if (found == runs_.end())
    throw CommandEnded();
  found->second->requests.push_back(in.text());
  found->second->context.wake();
}

} // namespace vshvm::js
