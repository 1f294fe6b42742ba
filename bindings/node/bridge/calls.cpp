// A call goes on in steps, which src/calls.ts asks for between the event loop's other work.
#include "bindings/node/bridge/bridge.h"

#include <thread>
#include <utility>

namespace vshvm::js {
namespace {

using Milliseconds = std::chrono::duration<double, std::milli>;

constexpr std::chrono::microseconds kStep(500);
constexpr std::chrono::nanoseconds kModelInterval(1'000'000); // Its thread cannot wake the event loop.

// As in src/calls.ts.
enum class Progress : uint8_t { Idle, Done, Failed };

void write(MessageWriter &out, const ExecResult &result) {
  out.integer(size_t(Progress::Done)).bytes(result.out).bytes(result.err).integer(result.status).bytes(result.limit);
  out.pairs(result.environment);
}

void write(MessageWriter &out, const ToolResult &result) {
  out.integer(size_t(Progress::Done)).bytes(result.text).bytes(result.json).flag(result.isError);
}

} // namespace

// The reply has the events, and then the progress with the idle time, the result or the error.
void Bridge::advance(OpenSession &open, Out out) {
  OpenSession *const outer = std::exchange(stepped_, &open); // Of a call whose callback has made this one.
  const bool wasModelBusy = modelThread_.isBusy();
  const uint64_t modelUses = modelThread_.uses();
  std::optional<std::chrono::nanoseconds> idleFor =
      open.call ? open.call->step(kStep) : open.toolCall.value().step(kStep);
  if (idleFor && (wasModelBusy || modelUses != modelThread_.uses()))
    idleFor = std::min(*idleFor, kModelInterval);
  stepped_ = outer;
  out.bytes(std::exchange(open.events.message, {}));
  const size_t eventsEnd = out.message.size();
  try {
    if (idleFor) {
      out.integer(size_t(Progress::Idle)).number(Milliseconds(*idleFor).count());
    } else if (open.call) {
      const ExecResult result = std::exchange(open.call, std::nullopt)->finish();
      noteMemory(open, std::max(open.memory, result.usage.memory));
      write(out, result);
    } else {
      write(out, std::exchange(open.toolCall, std::nullopt)->finish());
    }
  } catch (const std::exception &error) {
    out.message.resize(eventsEnd);
    writeError(out.integer(size_t(Progress::Failed)), error);
  }
}

void Bridge::exec(In in, Out out) {
  OpenSession &open = sessionOf(in);
  const std::string_view script = in.bytes();
  ExecOptions options;
  if (in.flag()) {
    options.input = in.optionalBytes();
    in.each([&] { options.arguments.push_back(in.bytes()); });
    options.cwd = in.optionalText();
    options.env = in.pairs<Variables>();
    options.limits = readLimits(in, open.session.limits());
    options.wantsEnvironment = in.flag();
    options.finishJobs = in.flag();
    if (in.flag()) {
      const auto stream = [this, callback = in.integer()](size_t descriptor) {
        return [=, this](std::string_view bytes) {
          ask(MessageWriter().integer(callback).integer(descriptor).bytes(bytes));
          return true;
        };
      };
      options.onStdout = stream(1);
      options.onStderr = stream(2);
      options.capturesStreams = in.flag();
    }
  }
  open.call = open.session.start(script, options);
  advance(open, out);
}

void Bridge::callTool(In in, Out out) {
  OpenSession &open = sessionOf(in);
  const std::string_view name = in.bytes(), arguments = in.bytes();
  ToolOptions options;
  if (in.flag())
    options.maxOutputLength = in.integer();
  open.toolCall.emplace(open.session, name, arguments, options);
  advance(open, out);
}

void Bridge::step(In in, Out out) { advance(sessionOf(in), out); }

void Bridge::cancel(In in, Out) {
  OpenSession &open = sessionOf(in);
  if (open.call)
    open.call->cancel();
  if (open.toolCall)
    open.toolCall->cancel();
}

void Bridge::sleep(In in, Out) { std::this_thread::sleep_for(Milliseconds(in.number())); }

} // namespace vshvm::js
