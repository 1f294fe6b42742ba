#include "cli/state_folder.h"

#include "cli/host.h"
#include "cli/remount.h"

#include <algorithm>
#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace vshvm::cli {
namespace {

std::string shellOf(const Session &session) {
  Sandbox empty({.limits = Limits::none()});
  empty.copyShell(session);
  return empty.snapshot();
}

Sandbox sandboxWith(std::string_view shell) { return Sandbox::restore(shell, {.limits = Limits::none()}); }

std::vector<std::string> realPaths(const FileTree &files, std::span<const Mount> mounts, MountMode mode) {
  std::vector<std::string> paths;
  for (const Mount &mount : mounts) {
    try {
      if (mount.mode == mode)
        paths.push_back(files.realPath(mount.path));
    } catch (const FileError &) { // NOLINT(bugprone-empty-catch): a script has moved it, so it is saved whole.
    }
  }
  return paths;
}

// It leaves out what a restart can show again from the host. Only overlays have changes to list.
PartialSnapshot snapshotWithout(std::span<const Mount> mounts, const Session &session) {
  const std::vector<std::string> overlays = realPaths(session.files(), mounts, MountMode::Overlay);
  std::vector<std::string> paths = realPaths(session.files(), mounts, MountMode::ReadOnly);
  paths.insert(paths.end(), overlays.begin(), overlays.end());
  PartialSnapshot snapshot = session.partialSnapshot(paths);
  std::erase_if(snapshot.mounts,
                [&](const MountChanges &mount) { return std::ranges::count(overlays, mount.path) == 0; });
  return snapshot;
}

Sandbox restoreSandbox(const SessionFile &file, const servers::StoreOptions &options) {
  Sandbox sandbox = options.restoreSandbox(file.sandbox.bytes, file.sandbox.mounts);
  if (file.firstShell.empty())
    return sandbox;
  // Only a new session can be given a shell, and only a snapshot can make that the first one of a sandbox.
  Session withShell = sandbox.session({.cwd = "/"});
  withShell.copyShell(sandboxWith(file.firstShell));
  const PartialSnapshot joined = snapshotWithout(options.mounts, withShell);
  return options.restoreSandbox(joined.bytes, joined.mounts);
}

// False if the session is in a call, or starts one first. That may last for hours, and nothing would be saved
// meanwhile.
bool tryBetweenCalls(const Session &session, const std::function<void()> &action) {
  try {
    const NoWaiting noWaiting;
    action();
  } catch (const SandboxError &) {
    if (session.isBusy())
      return false;
    action(); // The call has just ended, or the error has another cause and comes again.
  }
  return true;
}

size_t countBusyShells(const servers::StoredSession &session) {
  const auto isBusy = [](const auto &shell) { return shell->session.isBusy(); };
  return session.sandbox.isBusy() + std::ranges::count_if(session.terminalShells(), isBusy);
}

} // namespace

StateFolder::StateFolder(std::string path, servers::SessionStore &store) : path_(std::move(path)), store_(store) {
  if (!makePrivateFolder(path_) || access(path_.c_str(), W_OK) != 0 ||
      (lock_ = open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
    throw Failure("cannot use " + path_ + ": " + std::strerror(errno));
  if (flock(lock_, LOCK_EX | LOCK_NB) != 0)
    throw Failure(path_ + " is in use by another server");
  std::vector<std::string> ids;
  const std::unique_ptr<DIR, int (*)(DIR *)> folder(opendir(path_.c_str()), closedir);
  while (const dirent *entry = folder ? readdir(folder.get()) : nullptr)
    if (const std::string_view name = entry->d_name; name.ends_with(kSuffix))
      ids.emplace_back(name.substr(0, name.size() - kSuffix.size()));
  for (const std::string &id : ids)
    load(id);
}

StateFolder::~StateFolder() { close(lock_); }

std::string StateFolder::fileOf(const std::string &id) const { return path_ + '/' + id + std::string(kSuffix); }

void StateFolder::load(const std::string &id) {
  const std::string file = fileOf(id);
  try {
    const SessionFile stored = SessionFile::parse(readFile(file));
    std::vector<Sandbox> shells; // Before the session is made, since any of them may be refused.
    shells.reserve(stored.terminals.size());
    for (const SessionFile::Shell &terminal : stored.terminals)
      shells.push_back(sandboxWith(terminal.snapshot));
    const servers::Lease session = store_.put(id, restoreSandbox(stored, store_.options));
    session->incarnation = stored.incarnation;
    Saved &saved = saved_[id] = {.session = session.shared(), .firstShell = shellOf(session->sandbox)};
    for (size_t index = 0; index < shells.size(); ++index)
      saved.terminalShells[session->addTerminalShell(stored.terminals[index].name, shells[index])] =
          stored.terminals[index].snapshot;
    saved.version = {session->version().first, 0};
    if (unlink(markOf(id).c_str()) == 0)
      warn("the session " + id + " is back at an older state, because its last changes could not be saved");
  } catch (const servers::StoreFull &full) {
    throw Failure("cannot load " + file + ": " + full.what());
  } catch (const MissingOverlay &missing) {
    throw Failure("cannot load " + file + ": " + missing.what() + "; mount one there again, or delete the file");
  } catch (const std::runtime_error &error) {
    // A new session of that id must not overwrite it.
    const std::string aside = file + ".refused-" + std::to_string(time(nullptr));
    if (rename(file.c_str(), aside.c_str()) != 0)
      throw Failure("cannot load " + file + ": " + error.what());
    warn("cannot load " + file + ": " + error.what() + "; it is kept as " + aside);
  }
}

void StateFolder::noteFailure(servers::StoredSession &session, Saved &saved, const std::string &reason) const {
  session.isUnsaved = true;
  if (reason != saved.failure)
    warn("cannot save the session " + session.id + ": " + reason);
  saved.failure = reason;
  // It is empty, so that it can be made on a full disk.
  const int mark = open(markOf(session.id).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (mark >= 0)
    close(mark);
}

// The files are saved as they are even in the midst of a call. Its shell cannot be, so an earlier state stands in.
SessionFile StateFolder::fileFor(const Session &sandbox, Saved &saved) const {
  SessionFile file;
  const auto saveWithShell = [&] {
    saved.firstShell = shellOf(sandbox);
    file.sandbox = snapshotWithout(store_.options.mounts, sandbox);
  };
  if (tryBetweenCalls(sandbox, saveWithShell))
    return file;
  ++saved.busyShells;
  if (saved.firstShell.empty())
    saved.firstShell = shellOf(store_.options.makeSandbox());
  file.firstShell = saved.firstShell;
  file.sandbox = snapshotWithout(store_.options.mounts, sandbox.session({.cwd = "/"}));
  return file;
}

void StateFolder::write(servers::StoredSession &session, Saved &saved) {
  saved.busyShells = 0;
  SessionFile file = fileFor(session.sandbox, saved);
  file.incarnation = session.incarnation;
  decltype(Saved::terminalShells) current;
  for (const std::shared_ptr<servers::TerminalShell> &shell : session.terminalShells()) {
    std::string &snapshot = current[shell] = saved.terminalShells[shell];
    if (!tryBetweenCalls(shell->session, [&] { snapshot = shellOf(shell->session); }))
      ++saved.busyShells;
    if (!snapshot.empty() && !shell->hasExited)
      file.terminals.push_back({shell->name, snapshot});
  }
  saved.terminalShells = std::move(current);
  FileReplacement(fileOf(session.id)).commit(std::move(file).format());
}

bool StateFolder::save() {
  std::map<std::string, Saved> current;
  bool isWhole = true;
  for (const std::shared_ptr<servers::StoredSession> &session : store_.all()) {
    auto known = saved_.extract(session->id);
    const bool isKnown = known && known.mapped().session.lock() == session;
    Saved &saved =
        current.emplace_hint(current.end(), session->id, isKnown ? std::move(known.mapped()) : Saved{session})->second;
    const servers::StoredSession::Version version = session->version();
    // A shell may have been busy only with a look at its sleeping jobs, whose end is no change.
    const bool hasFreedShell = saved.busyShells > 0 && countBusyShells(*session) < saved.busyShells;
    if (saved.version == version && !hasFreedShell)
      continue;
    try {
      write(*session, saved);
      saved.version = version;
      saved.failure.clear();
      if (session->isUnsaved.exchange(false))
        warn("the session " + session->id + " is saved again");
      unlink(markOf(session->id).c_str());
    } catch (const std::exception &error) {
      noteFailure(*session, saved, error.what());
      isWhole = false;
    }
  }
  for (const auto &gone : saved_) {
    unlink(fileOf(gone.first).c_str());
    unlink(markOf(gone.first).c_str());
  }
  saved_ = std::move(current);
  return isWhole;
}

} // namespace vshvm::cli
