// Keeps a store's sessions in a folder, each as ID.snapshot, so that they survive a restart.
#pragma once

#include "cli/session_file.h"
#include "servers/session_store.h"

namespace vshvm::cli {

class StateFolder {
public:
  static constexpr std::string_view kSuffix = ".snapshot";

  // Makes the folder, locks it, and loads what it holds. Throws Failure.
  StateFolder(std::string path, servers::SessionStore &store);
  StateFolder(const StateFolder &) = delete;
  ~StateFolder();

  // Saves the sessions that have changed, and deletes the files of those that have gone. False,
  // after a warning, if any could not be saved.
  bool save();

private:
  struct Saved {
    std::weak_ptr<servers::StoredSession> session;
    servers::StoredSession::Version version;
    // Each shell as it was when it was last seen between calls, as the snapshot of an empty sandbox.
    std::string firstShell;
    std::map<std::weak_ptr<servers::TerminalShell>, std::string, std::owner_less<>> terminalShells;
    size_t busyShells = 0; // For so many, the file has an earlier state.
    std::string failure;   // Why the last attempt failed.
  };

  void load(const std::string &id);
  SessionFile fileFor(const Session &sandbox, Saved &saved) const;
  void write(servers::StoredSession &session, Saved &saved);
  void noteFailure(servers::StoredSession &session, Saved &saved, const std::string &reason) const;
  // It is there while the snapshot is older than the session.
  std::string markOf(const std::string &id) const { return fileOf(id) + ".outdated"; }
  std::string fileOf(const std::string &id) const;

  const std::string path_;
  servers::SessionStore &store_;
  int lock_ = -1;
  std::map<std::string, Saved> saved_;
};

} // namespace vshvm::cli
