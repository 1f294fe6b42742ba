// The API as requests and replies, for the Node addon and the WebAssembly module alike. One thread does everything.
#pragma once

#include "bindings/node/bridge/messages.h"
#include "bindings/node/bridge/model_thread.h"

#include <vshvm/tools.h>

#include <deque>
#include <unordered_map>

namespace vshvm::js {

// What JavaScript is told after a step. As in src/commands.ts.
enum class Event : uint8_t { Started, Answered, Ended };

// JavaScript has kept what its callback threw, to throw it again.
struct CallbackFailed : std::exception {
  const char *what() const noexcept override { return "a callback failed"; }
};

struct OpenSession {
  MessageWriter events; // First, since ending the session's commands adds to it.
  Session session;
  std::vector<Mount> mounts;
  std::optional<Call> call;
  std::optional<ToolCall> toolCall;
  uint64_t memory = 0;
};

// One run of a JavaScript command.
struct CommandRun {
  CommandContext context;
  std::deque<std::string> requests;
};

class Bridge {
public:
  // Gives JavaScript's reply.
  using Host = std::function<std::string(std::string_view message)>;

  explicit Bridge(Host host) : host_(std::move(host)) {}
  Bridge(const Bridge &) = delete;
  ~Bridge();

  // A request starts with its index in what request 0 lists. A reply starts with whether it succeeded, and otherwise
  // holds an error's code and message.
  std::string handle(std::string_view request);
  // About how much the sandboxes hold, for the garbage collector.
  uint64_t memory() const { return memory_; }

private:
  using In = MessageReader &;
  using Out = MessageWriter &;
  struct Operation {
    std::string_view name;
    void (Bridge::*run)(In, Out);
  };
  static const std::vector<Operation> &operations();

  // bridge.cpp
  void listOperations(In, Out);
  // The message starts with the number of a callback.
  std::string ask(const MessageWriter &message);
  OpenSession &sessionOf(In);
  void noteMemory(OpenSession &open, uint64_t bytes);

  // sessions.cpp
  void open(Session session, std::vector<Mount> mounts, uint64_t memory, Out);
  Policy readPolicy(In);
  void create(In, Out), addSession(In, Out), fork(In, Out), close(In, Out);
  void diff(In, Out), patch(In, Out), snapshot(In, Out), cwd(In, Out), environment(In, Out), commandNames(In, Out);

  // calls.cpp
  void advance(OpenSession &open, Out);
  void exec(In, Out), callTool(In, Out), step(In, Out), cancel(In, Out), sleep(In, Out);

  // commands.cpp
  HostCommand readCommand(In);
  int runCommand(uint32_t callback, bool streams, const CommandContext &context);
  void addCommand(In, Out), askCommand(In, Out);

  // embedders.cpp
  std::shared_ptr<const Embedder> readEmbedder(In);
  void answerEmbedding(In, Out);

  // files.cpp
  void useFiles(In, Out), addLazy(In, Out), answerLazy(In, Out);

  // tools.cpp
  void toolDefinitions(In, Out), formatTool(In, Out), describe(In, Out);

  Host host_;
  uint32_t lastId_ = 0;
  uint64_t memory_ = 0;
  OpenSession *stepped_ = nullptr;
  std::unordered_map<uint32_t, CommandRun *> runs_;
  std::unordered_map<uint32_t, FileReply> fetches_;
  std::unordered_map<uint32_t, std::weak_ptr<Embedder::Reply>> embeddings_;
  ModelThread modelThread_;
  std::unordered_map<uint32_t, OpenSession> sessions_;
};

// Its code, such as ENOENT, and its message.
void writeError(MessageWriter &out, const std::exception &error);
// Empty if the message changes none.
std::optional<Limits> readLimits(MessageReader &in, Limits limits);

} // namespace vshvm::js
