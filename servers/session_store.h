// The sandboxes that a server keeps between requests, each under an id, within limits on their number and memory.
#pragma once

#include "servers/listener.h"
#include "servers/stored_session.h"

#include <map>

namespace vshvm::servers {

struct StoreOptions {
  std::function<Sandbox()> makeSandbox;
  std::function<Sandbox(std::string_view snapshot, std::span<const MountChanges> changes)> restoreSandbox;
  std::string startup, startupName; // The script that runs on a session's first use.
  std::vector<Mount> mounts;        // Those that every session has.
  std::chrono::nanoseconds ttl = std::chrono::minutes(30), jobLifetime = std::chrono::minutes(10);
  size_t maxSessions = 100'000;
  uint64_t maxMemory = 0; // Of the whole process. 0 is half of the machine's.
};

class SessionStore;

// A session in use, which cannot expire. Afterwards its jobs go on in the background.
class Lease {
public:
  Lease(SessionStore &store, std::shared_ptr<StoredSession> session);
  Lease(Lease &&) = default;
  ~Lease();

  StoredSession &operator*() const { return *session_; }
  StoredSession *operator->() const { return session_.get(); }
  const std::shared_ptr<StoredSession> &shared() const { return session_; }

  bool isNew = false; // The session was made for it.

private:
  SessionStore &store_;
  std::shared_ptr<StoredSession> session_;
};

// Marks a session as changed, once whatever is being done to it is over.
class Change {
public:
  explicit Change(StoredSession &session) : session_(session) {}
  Change(const Change &) = delete;
  ~Change() { ++session_.changes; }

private:
  StoredSession &session_;
};

class SessionStore {
public:
  explicit SessionStore(StoreOptions options);
  ~SessionStore();

  // Throws InvalidInput unless it can be an id.
  static void checkId(std::string_view id);
  static std::string randomId();

  // Makes the session if it is new. With an empty id, it lasts only as long as the lease. Throws StoreFull.
  Lease open(const std::string &id);
  // Replaces any session of that id. Its rc file has run already. Throws StoreFull.
  Lease put(const std::string &id, Sandbox sandbox);
  std::optional<Lease> find(const std::string &id);
  // False if there is none. Its calls are cancelled.
  bool remove(const std::string &id);
  // In the order of their ids.
  std::vector<std::shared_ptr<StoredSession>> all() const;
  size_t size() const;

  // Looks after the jobs of its shells, as the end of a lease does.
  void attend(const std::shared_ptr<StoredSession> &session);
  // Runs the rc file unless it has run, and drops its output.
  void runStartup(StoredSession &session) const;
  // Or gives it once, for a terminal to run.
  std::string takeStartup(StoredSession &session) const;
  // Throws StoreFull while the process has more than its memory.
  void checkMemory() const;
  uint64_t residentBytes() const;
  // Cancels every call, and ends every job and terminal.
  void closeAll();
  // After that: waits until no job is running.
  void awaitJobs() { jobs_.stop(); }

  const StoreOptions options;

private:
  friend class Lease;

  Lease insert(const std::string &id, Sandbox sandbox, bool replaces);
  std::vector<std::shared_ptr<StoredSession>> withTemporaries() const;
  void keepHouse(const std::stop_token &stop);
  void expire();
  void watchMemory();

  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<StoredSession>, std::less<>> sessions_;
  std::map<StoredSession *, std::shared_ptr<StoredSession>> temporaries_;
  const uint64_t maxMemory_;
  std::atomic<bool> isOutOfMemory_{false}, isClosed_{false};
  JobRunner jobs_;
  std::jthread housekeeper_;
};

} // namespace vshvm::servers
