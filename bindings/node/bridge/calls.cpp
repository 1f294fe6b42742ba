// A call goes on in steps, which src/calls.ts asks for between the event loop's other work.
#include "bindings/node/bridge/bridge.h"

#include <thread>

namespace vshvm::js {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::chrono::microseconds kStep(500);
constexpr std::chrono::nanoseconds kModelInterval(1'000'000); // Its thread cannot wake the event loop.

void addGaps(MessageWriter &members, const std::vector<std::string> &missing,
             const std::vector<std::string> &unsupported) {
  if (!unsupported.empty())
    members.add("unsupported").add(unsupported);
  if (const std::vector<std::string> hints = hintsFor(missing, unsupported); !hints.empty())
    members.add("hints").add(hints);
}

void finishScript(Bridge &bridge, OpenSession &open, Out out) {
  Call call = std::move(*open.call);
  open.call.reset();
  const ExecResult result = call.finish();
  bridge.noteMemory(open, std::max(open.memory, result.usage.memory));
  MessageWriter others;
  if (!result.limit.empty())
    others.add("limit").add(result.limit);
  if (!result.unsupported.empty())
    others.add("unsupported").add(result.unsupported);
  if (result.usedHostPrograms)
    others.add("usedHostPrograms").add(true);
  addGaps(others, result.missing, result.unsupported);
  if (open.wantsCombined)
    others.add("output").add(Content{result.combined, open.wantsText});
  if (open.wantsEnvironment)
    others.add("env").add(result.environment);
  out.nest(Tag::List, [&] {
    out.add(Content{result.out, open.wantsText}).add(Content{result.err, open.wantsText}).add(result.status);
    if (!others.message.empty())
      out.add(Tag::Object, others.message);
  });
}

void finishTool(OpenSession &open, Out out) {
  ToolCall call = std::move(*open.toolCall);
  open.toolCall.reset();
  const ToolResult result = call.finish();
  out.nest(Tag::Object, [&] {
    out.add("text").add(result.text).add("output").add(result.json).add("isError").add(result.isError);
    addGaps(out, result.missing, result.unsupported);
  });
}

// The reply is how many milliseconds the call has nothing to do, or its result or failure. If the session's commands
// have events, it is an object with that and them.
void advance(Bridge &bridge, OpenSession &open, Out out) {
  OpenSession *const outer = bridge.stepped; // Of a call whose callback has made this one.
  bridge.stepped = &open;
  const bool wasModelBusy = bridge.modelThread.isBusy();
  const uint64_t modelUses = bridge.modelThread.uses();
  std::optional<std::chrono::nanoseconds> idleFor =
      open.call ? open.call->step(kStep) : open.toolCall.value().step(kStep);
  if (idleFor && (wasModelBusy || modelUses != bridge.modelThread.uses()))
    idleFor = std::min(*idleFor, kModelInterval);
  bridge.stepped = outer;

  const auto writeProgress = [&] {
    const size_t start = out.message.size();
    try {
      if (idleFor)
        out.add(Milliseconds(*idleFor).count());
      else if (open.call)
        finishScript(bridge, open, out);
      else
        finishTool(open, out);
    } catch (const std::exception &error) {
      out.message.resize(start);
      out.add(error);
    }
  };
  if (open.events.message.empty())
    return writeProgress();
  out.nest(Tag::Object, [&] {
    out.add("progress");
    writeProgress();
    out.add("events").add(Tag::List, open.events.message);
    open.events = {};
  });
}

void exec(Bridge &bridge, In in, Out out) {
  OpenSession &open = bridge.sessionOf(in);
  const std::string_view script = in.bytes();
  const Value given = in.next();
  ExecOptions options;
  std::string_view encoding = "utf8";
  if (!given.isAbsent()) {
    NodeReader reader(bridge, &open.session);
    const auto readListener = [&](const Given &value) {
      const auto streamTo = [&bridge, listener = reader.functionIn(value)](const char *stream) {
        return [&bridge, listener, stream](std::string_view bytes) {
          bridge.call(listener, Content{bytes}, stream);
          return true;
        };
      };
      options.onStdout = streamTo("stdout");
      options.onStderr = streamTo("stderr");
    };
    options.capturesStreams = true;
    reader.readOptions(options, given,
                       {{"onOutput", readListener},
                        {"executionLimits", reader.intoExecutionLimits(options.limits)},
                        {"encoding", reader.into(encoding)},
                        {"signal", [](const Given &) {}}}); // JavaScript listens to it.
  }
  open.wantsText = encoding != "bytes";
  open.wantsCombined = options.wantsCombined;
  open.wantsEnvironment = options.wantsEnvironment;
  open.call = open.session.start(script, options);
  advance(bridge, open, out);
}

void callTool(Bridge &bridge, In in, Out out) {
  OpenSession &open = bridge.sessionOf(in);
  const std::string_view name = in.bytes();
  const std::string_view arguments = in.bytes();
  const Value maxLength = in.next();
  ToolOptions options;
  if (!maxLength.isAbsent())
    options.maxOutputLength = maxLength.integer();
  open.toolCall.emplace(open.session, name, arguments, options);
  advance(bridge, open, out);
}

void cancel(Bridge &bridge, In in, Out) {
  OpenSession &open = bridge.sessionOf(in);
  if (open.call)
    open.call->cancel();
  if (open.toolCall)
    open.toolCall->cancel();
}

constexpr Operation kOperations[] = {
    {"exec", exec},
    {"callTool", callTool},
    {"step", [](Bridge &bridge, In in, Out out) { advance(bridge, bridge.sessionOf(in), out); }},
    {"cancel", cancel},
    {"sleep", [](Bridge &, In in, Out) { std::this_thread::sleep_for(Milliseconds(in.next().number())); }},
};

} // namespace

constinit const std::span<const Operation> kCallOperations = kOperations;

} // namespace vshvm::js
