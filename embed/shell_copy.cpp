// Gives a new session the shell of another.
#include "embed/session_state.h"

namespace vshvm {
namespace {

struct ShellCopy : Counted {
  explicit ShellCopy(SessionState &from)
      : world(from.shellWorld()), kept(from.shell(), from.process()), credentials(from.credentials()),
        interactiveLocals(from.interactiveLocals()) {}

  ShellWorld world;
  KeptShell kept;
  Credentials credentials;
  std::optional<CallLocals> interactiveLocals;
};

// A session whose memory is full must be able to get a terminal, in which to free some.
void inTurn(SessionState &session, llvm::function_ref<void()> action) {
  HostTenant(session.world->machine).work(Limits::none(), action);
}

} // namespace

bool Session::copyShell(const Session &model) {
  SessionState &own = *state_, &from = *model.state_;
  // In two turns, so that neither session waits while it holds the other.
  Ref<ShellCopy> copy;
  {
    const SessionState::Interval interval(from);
    inTurn(from, [&] { copy = makeRef<ShellCopy>(from); });
  }
  // What the copy shares may come to be freed here, so it has to be charged here.
  const uint64_t shared = own.world == from.world ? 0 : model.memoryUsed();
  bool isNew = false;
  const SessionState::Interval interval(own);
  own.enterAs(/*isGuest=*/false, Limits::none(), [&](Files &files, FileSystem &, Caller &) {
    const Ref<ShellCopy> taken = std::move(copy);
    isNew = !own.hasStreams();
    if (!isNew)
      return;
    currentMeter().memoryUsed += static_cast<int64_t>(shared);
    own.replaceShell(taken->kept, &taken->world);
    own.setCredentials(taken->credentials);
    own.interactiveLocals() = taken->interactiveLocals;
    // If the directory has gone, relative paths must not lead into another.
    const Result<Stat> directory = files.statWithoutSize(own.shell().directory.view());
    own.process().directory = directory && directory->isDirectory() ? directory->id : kNoDirectory;
  });
  return isNew;
}

} // namespace vshvm
