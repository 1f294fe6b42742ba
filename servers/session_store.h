// The sandboxes that a server keeps between requests, each under an id, within limits on their number and memory.
#pragma once

#include "servers/job_runner.h"
#include "servers/listener.h"

#include <map>

namespace vshvm::servers {

struct StoreOptions {
  std::function<Sandbox()> makeSandbox;
  std::function<Sandbox(std::string_view snapshot)> restoreSandbox;
  std::string startup, startupName;     // The script that runs on a session's first use.
  std::vector<std::string> sharedPaths; // Of the mounts that every session writes through to.
  std::chrono::nanoseconds ttl = std::chrono::minutes(30), jobLifetime = std::chrono::minutes(10);
  size_t maxSessions = 100'000;
  uint64_t maxMemory = 0; // Of the whole process. 0 is half of the machine's.
};

// Why the store has no room. HTTP answers it with 503.
struct StoreFull : std::runtime_error {
  using runtime_error::runtime_error;
};

struct StoredSession : BusySession {
  StoredSession(std::string id, Sandbox made, std::chrono::nanoseconds jobLifetime)
      : BusySession(made, jobLifetime), id(std::move(id)), sandbox(std::move(made)) {}

  const std::string id; // Empty if it is not kept.
  Sandbox sandbox;
  const std::chrono::system_clock::time_point created = std::chrono::system_clock::now();
  std::atomic<SteadyClock::time_point> lastUsed{SteadyClock::now()};
  std::atomic<int> users{0};
  std::atomic<bool> isUnsaved{false}; // The last attempt to save it failed.

private:
  friend class SessionStore;
  friend class Attachment;
  std::once_flag startup_;
  std::mutex mutex_;
  std::list<std::function<void()>> hangUps_;
  bool isClosed_ = false;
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

// A terminal on a session. It runs the jobs while it is there, and is hung up if the session is destroyed.
class Attachment {
public:
  Attachment(StoredSession &session, std::function<void()> hangUp);
  Attachment(const Attachment &) = delete;
  ~Attachment();

private:
  StoredSession &session_;
  const Change change_{session_};
  std::list<std::function<void()>>::iterator place_;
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
  static void close(StoredSession &session);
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
