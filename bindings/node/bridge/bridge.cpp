#include "bindings/node/bridge/bridge.h"

namespace vshvm::js {
namespace {

// The numbers differ between Linux and WebAssembly.
std::string_view nameOfError(int code) {
#define NAMED(name)                                                                                                    \
  { name, #name }
  constexpr std::pair<int, std::string_view> kNames[] = {
      NAMED(EACCES), NAMED(EAGAIN),  NAMED(EBUSY),  NAMED(EEXIST),       NAMED(EFBIG), NAMED(EINVAL),
      NAMED(EISDIR), NAMED(ELOOP),   NAMED(ENOENT), NAMED(ENAMETOOLONG), NAMED(EPERM), NAMED(ENOTDIR),
      NAMED(ENOSPC), NAMED(ENOTSUP), NAMED(EROFS),  NAMED(ENOTEMPTY),    NAMED(EXDEV)};
#undef NAMED
  for (const auto &[known, name] : kNames)
    if (known == code)
      return name;
  return "EIO";
}

} // namespace

void writeError(MessageWriter &out, const std::exception &error) {
  const auto *ofFile = dynamic_cast<const FileError *>(&error);
  const bool isOfCallback = dynamic_cast<const CallbackFailed *>(&error);
  out.bytes(ofFile ? nameOfError(ofFile->code()) : isOfCallback ? "callback" : "").bytes(error.what());
}

const std::vector<Bridge::Operation> &Bridge::operations() {
#define NAMED(name)                                                                                                    \
  { #name, &Bridge::name }
  static const std::vector<Operation> kAll = {
      NAMED(listOperations), NAMED(create),     NAMED(addSession),      NAMED(fork),       NAMED(close),
      NAMED(diff),           NAMED(patch),      NAMED(snapshot),        NAMED(cwd),        NAMED(environment),
      NAMED(commandNames),   NAMED(exec),       NAMED(callTool),        NAMED(step),       NAMED(cancel),
      NAMED(sleep),          NAMED(addCommand), NAMED(askCommand),      NAMED(useFiles),   NAMED(addLazy),
      NAMED(answerLazy),     NAMED(describe),   NAMED(toolDefinitions), NAMED(formatTool), NAMED(answerEmbedding)};
#undef NAMED
  return kAll;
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
    (this->*operations().at(in.integer()).run)(in, out.flag(true));
  } catch (const std::exception &error) {
    out.message.clear();
    writeError(out.flag(false), error);
  }
  return std::move(out.message);
}

void Bridge::listOperations(In, Out out) {
  out.integer(operations().size());
  for (const Operation &operation : operations())
    out.bytes(operation.name);
}

std::string Bridge::ask(const MessageWriter &message) {
  std::string reply = host_(message.message);
  if (!MessageReader(reply).flag())
    throw CallbackFailed();
  return std::move(reply.erase(0, 1));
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
