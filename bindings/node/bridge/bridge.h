// The API as requests and replies, for the Node addon and the WebAssembly module alike. One thread does everything.
// A request is an operation, by its place in the list that operation 0 gives, and its arguments. Its reply is one value
// or a failure, or empty.
#pragma once

#include "bindings/node/bridge/messages.h"
#include "bindings/node/bridge/model_thread.h"

#include <vshvm/tools.h>

#include <deque>
#include <unordered_map>

namespace vshvm::js {

struct OpenSession {
  MessageWriter events; // Of its commands. First, since ending them adds to it.
  Session session;
  std::vector<Mount> mounts;
  std::optional<Call> call;
  std::optional<ToolCall> toolCall;
  bool wantsText = true, wantsCombined = false, wantsEnvironment = false; // In the result of `call`.
  uint64_t memory = 0;
};

// One run of a JavaScript command.
struct CommandRun {
  CommandContext context;
  std::deque<std::string> requests;
};

class Bridge;
using In = MessageReader &;
using Out = MessageWriter &;

struct Operation {
  std::string_view name;
  void (*run)(Bridge &bridge, In in, Out out);
};
// Each is in the file of that name.
extern constinit const std::span<const Operation> kCallOperations, kCommandOperations, kFileOperations,
    kSessionOperations;

class Bridge {
public:
  // Gives JavaScript's reply.
  using Host = std::function<std::string(std::string_view message)>;

  explicit Bridge(Host host);
  Bridge(const Bridge &) = delete;
  ~Bridge();

  std::string handle(std::string_view request);
  // About how much the sandboxes hold, for the garbage collector.
  uint64_t memory() const { return memory_; }

  // The rest is for the operations.

  // Gives what the function returns, as a message.
  std::string call(Function function, const auto &...arguments) {
    MessageWriter out;
    out.add(function);
    (out.add(arguments), ...);
    return ask(out.message);
  }
  uint32_t newId() { return ++lastId_; }
  uint32_t open(Session session, std::vector<Mount> mounts, uint64_t memory);
  void close(uint32_t id);
  OpenSession &sessionOf(In in);
  void noteMemory(OpenSession &open, uint64_t bytes);

  OpenSession *stepped = nullptr;
  std::unordered_map<uint32_t, CommandRun *> runs;
  std::unordered_map<uint32_t, FileReply> fetches;
  std::unordered_map<uint32_t, std::weak_ptr<Embedder::Reply>> embeddings;
  ModelThread modelThread;

private:
  std::string ask(std::string_view message);

  Host host_;
  std::vector<Operation> operations_;
  uint32_t lastId_ = 0;
  uint64_t memory_ = 0;
  std::unordered_map<uint32_t, OpenSession> sessions_;
};

// With the forms of options that only JavaScript has.
class NodeReader final : public OptionReader {
public:
  explicit NodeReader(Bridge &bridge, const Session *session = nullptr)
      : OptionReader(options::kNode, "options", session), bridge_(bridge) {}

  using OptionReader::read;
  void read(NetworkPolicy &network, const Given &value) override;
  void read(CommandHook &hook, const Given &value) override;
  Function functionIn(const Given &value) const;
  // Limits under the names that other sandboxed shells use.
  void readExecutionLimits(Limits &limits, const Given &value);
  auto intoExecutionLimits(std::optional<Limits> &limits) {
    return [this, &limits](const Given &value) { readExecutionLimits(limitsIn(limits), value); };
  }

  bool usesNetwork = false;

private:
  Bridge &bridge_;
};

// commands.cpp
HostCommand readCommand(Bridge &bridge, const Given &value);

} // namespace vshvm::js
