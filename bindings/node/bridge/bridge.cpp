#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {

Bridge::Bridge(Host host) : host_(std::move(host)) {
  const auto listOperations = [](Bridge &bridge, In, Out out) {
    out.list(bridge.operations_, [&](const Operation &operation) { out.add(operation.name); });
  };
  operations_.push_back({"listOperations", listOperations});
  for (const auto &group : {kCallOperations, kCommandOperations, kFileOperations, kSessionOperations})
    operations_.insert(operations_.end(), group.begin(), group.end());
}

Bridge::~Bridge() {
  host_ = [](std::string_view) -> std::string { throw CallbackFailed(); }; // JavaScript has gone.
  sessions_.clear();
}

std::string Bridge::handle(std::string_view request) {
  const NoWaiting noWaiting;
  MessageWriter out;
  try {
    MessageReader in(request);
    operations_.at(in.integer()).run(*this, in, out);
  } catch (const std::exception &error) {
    out.message.clear();
    out.add(error);
  }
  return std::move(out.message);
}

std::string Bridge::ask(std::string_view message) {
  std::string reply = host_(message);
  if (reply.empty())
    throw CallbackFailed();
  return reply;
}

uint32_t Bridge::open(Session session, std::vector<Mount> mounts, uint64_t memory) {
  constexpr uint64_t kEmptySessionBytes = 8192;
  const auto added = sessions_.emplace(newId(), OpenSession{{}, std::move(session), std::move(mounts)}).first;
  noteMemory(added->second, kEmptySessionBytes + memory);
  return added->first;
}

void Bridge::close(uint32_t id) {
  if (auto closed = sessions_.extract(id))
    noteMemory(closed.mapped(), 0);
}

OpenSession &Bridge::sessionOf(In in) {
  const auto found = sessions_.find(in.integer());
  if (found == sessions_.end())
    throw SandboxError("this Bash has been disposed of");
  return found->second;
}

void Bridge::noteMemory(OpenSession &open, uint64_t bytes) {
  memory_ += bytes - open.memory;
  open.memory = bytes;
}

} // namespace vshvm::js
