// Gives a new session the shell of another.
#include "embed/session_state.h"

#include <llvm/ADT/ScopeExit.h>

namespace vshvm {
namespace {

struct ShellCopy : Counted {
  explicit ShellCopy(SessionState &from)
      : world(from.shellWorld()), kept(from.shell(), from.process()), credentials(from.credentials()),
        interactiveLocals(from.interactiveLocals()), directory(from.process().directory) {}

  ShellWorld world;
  KeptShell kept;
  Credentials credentials;
  std::optional<CallLocals> interactiveLocals;
  InodeId directory;
};

// If it has gone, relative paths must not lead into another.
InodeId findDirectory(Files &files, std::string_view path) {
  const Result<Stat> directory = files.statWithoutSize(path);
  return directory && directory->isDirectory() ? directory->id : kNoDirectory;
}

} // namespace

bool Session::copyShell(const Session &model) {
  SessionState &own = *state_, &from = *model.state_;
  // In two turns, so that neither session waits while it holds the other.
  Ref<ShellCopy> copy;
  {
    const SessionState::Interval interval(from);
    from.asHostWithoutLimits([&] { copy = makeRef<ShellCopy>(from); });
  }
  // It is freed where it was charged.
  const auto release = llvm::make_scope_exit([&] { from.asHostWithoutLimits([&] { copy = nullptr; }); });
  const bool sharesFiles = own.world == from.world;
  // What the copy shares may come to be freed here, so it has to be charged here.
  const uint64_t shared = sharesFiles ? 0 : model.memoryUsed();
  bool isNew = false;
  const SessionState::Interval interval(own);
  own.enterAs(/*isGuest=*/false, Limits::none(), [&](Files &files, FileSystem &, Caller &) {
    isNew = !own.hasStreams();
    if (!isNew)
      return;
    currentMeter().memoryUsed += static_cast<int64_t>(shared);
    own.replaceShell(copy->kept, &copy->world);
    own.setCredentials(copy->credentials);
    own.interactiveLocals() = copy->interactiveLocals;
    own.process().directory = sharesFiles ? copy->directory : findDirectory(files, own.shell().directory.view());
  });
  return isNew;
}

} // namespace vshvm
