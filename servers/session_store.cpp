#include "servers/session_store.h"

#include "host/json_document.h"
#include "text/strings.h"

#include <algorithm>
#include <cstdio>
#include <malloc.h>
#include <sys/random.h>
#include <unistd.h>
#include <utility>

namespace vshvm::servers {
namespace {

using namespace std::chrono_literals;

constexpr size_t kLongestId = 128;
constexpr auto kMemoryInterval = 20ms;
constexpr int kTicksBetweenExpiries = 12;

} // namespace

Lease::Lease(SessionStore &store, std::shared_ptr<StoredSession> session)
    : store_(store), session_(std::move(session)) {
  ++session_->users;
}

Lease::~Lease() {
  if (!session_)
    return;
  session_->lastUsed = SteadyClock::now();
  --session_->users;
  if (session_->id.empty()) {
    const std::lock_guard lock(store_.mutex_);
    store_.temporaries_.erase(session_.get());
  } else {
    store_.attend(session_);
  }
}

SessionStore::SessionStore(StoreOptions given)
    : options(std::move(given)),
      maxMemory_(options.maxMemory ? options.maxMemory : sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE)),
      housekeeper_([this](const std::stop_token &stop) { keepHouse(stop); }) {}

SessionStore::~SessionStore() { closeAll(); }

void SessionStore::checkId(std::string_view id) {
  const auto isAllowed = [](char c) { return isAlnum(c) || contains("-_.:@+=", c); };
  if (id.empty() || id.size() > kLongestId || !std::all_of(id.begin(), id.end(), isAllowed) || id == "." || id == "..")
    throw InvalidInput("a session id is 1 to 128 letters, digits and any of - _ . : @ + =");
  if (id == "new")
    throw InvalidInput("'new' cannot be the id of a session");
}

std::string SessionStore::randomId() {
  unsigned char bytes[12];
  if (getentropy(bytes, sizeof bytes) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot make an id");
  std::string id;
  for (const unsigned char byte : bytes)
    id.append({"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]});
  return id;
}

Lease SessionStore::open(const std::string &id) {
  checkMemory();
  if (std::optional<Lease> found = find(id))
    return std::move(*found);
  if (!id.empty())
    checkId(id);
  return insert(id, options.makeSandbox(), /*replaces=*/false);
}

Lease SessionStore::put(const std::string &id, Sandbox sandbox) {
  checkId(id);
  return insert(id, std::move(sandbox), /*replaces=*/true);
}

Lease SessionStore::insert(const std::string &id, Sandbox sandbox, bool replaces) {
  auto session = std::make_shared<StoredSession>(id, std::move(sandbox), options.jobLifetime);
  if (!id.empty())
    session->incarnation = randomId();
  if (replaces)
    takeStartup(*session);
  else if (!id.empty() && !options.mounts.empty()) // Against a new sandbox, a diff would read every mounted file.
    session->start = std::make_shared<Sandbox>(session->sandbox.fork());
  std::unique_lock lock(mutex_);
  if (isClosed_)
    throw StoreFull("the server is stopping");
  if (id.empty())
    return {*this, temporaries_[session.get()] = session};
  if (sessions_.size() >= options.maxSessions && !sessions_.contains(id))
    throw StoreFull("the server has " + std::to_string(sessions_.size()) +
                    " sessions; delete one, or raise --max-sessions");
  std::shared_ptr<StoredSession> &place = sessions_[id];
  const std::shared_ptr<StoredSession> replaced = !place || replaces ? std::exchange(place, session) : nullptr;
  Lease lease(*this, place);
  lease.isNew = place == session;
  lock.unlock();
  if (replaced)
    replaced->close();
  return lease;
}

std::optional<Lease> SessionStore::find(const std::string &id) {
  const std::lock_guard lock(mutex_);
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? std::nullopt : std::optional(Lease(*this, found->second));
}

bool SessionStore::remove(const std::string &id) {
  std::unique_lock lock(mutex_);
  const auto node = sessions_.extract(id);
  lock.unlock();
  if (node)
    node.mapped()->close();
  return !node.empty();
}

void SessionStore::attend(const std::shared_ptr<StoredSession> &session) {
  jobs_.attend(session);
  for (const std::shared_ptr<TerminalShell> &shell : session->terminalShells())
    jobs_.attend(shell);
}

void SessionStore::closeAll() {
  isClosed_ = true;
  for (const std::shared_ptr<StoredSession> &session : withTemporaries())
    session->close();
}

std::vector<std::shared_ptr<StoredSession>> SessionStore::all() const {
  std::vector<std::shared_ptr<StoredSession>> found;
  const std::lock_guard lock(mutex_);
  found.reserve(sessions_.size());
  for (const auto &entry : sessions_)
    found.push_back(entry.second);
  return found;
}

std::vector<std::shared_ptr<StoredSession>> SessionStore::withTemporaries() const {
  std::vector<std::shared_ptr<StoredSession>> found = all();
  const std::lock_guard lock(mutex_);
  for (const auto &entry : temporaries_)
    found.push_back(entry.second);
  return found;
}

size_t SessionStore::size() const {
  const std::lock_guard lock(mutex_);
  return sessions_.size();
}

void SessionStore::runStartup(StoredSession &session) const {
  std::call_once(session.startup, [&] {
    if (!options.startup.empty())
      session.sandbox.exec(options.startup, {.name = options.startupName, .isFile = true});
  });
}

std::string SessionStore::takeStartup(StoredSession &session) const {
  std::string script;
  std::call_once(session.startup, [&] { script = options.startup; });
  return script;
}

void SessionStore::checkMemory() const {
  if (isOutOfMemory_)
    throw StoreFull("the server is using more than its " + std::to_string(maxMemory_) +
                    " bytes of memory; delete a session, or raise --max-memory");
}

uint64_t SessionStore::residentBytes() const {
  char line[128] = "", *afterTotal = nullptr;
  if (FILE *file = std::fopen("/proc/self/statm", "re")) {
    std::fgets(line, sizeof line, file);
    std::fclose(file);
  }
  std::strtoull(line, &afterTotal, 10);
  return std::strtoull(afterTotal, nullptr, 10) * sysconf(_SC_PAGESIZE);
}

void SessionStore::keepHouse(const std::stop_token &stop) {
  for (int tick = 1; !stop.stop_requested(); ++tick) {
    std::this_thread::sleep_for(kMemoryInterval);
    watchMemory();
    if (tick % kTicksBetweenExpiries == 0)
      expire();
  }
}

void SessionStore::expire() {
  std::vector<std::shared_ptr<StoredSession>> expired;
  const SteadyClock::time_point now = SteadyClock::now();
  std::unique_lock lock(mutex_);
  std::erase_if(sessions_, [&](const auto &entry) {
    const bool isOld = entry.second->users == 0 && now - entry.second->lastUsed.load() > options.ttl;
    return isOld && (expired.push_back(entry.second), true);
  });
  lock.unlock();
  for (const std::shared_ptr<StoredSession> &session : expired)
    session->close();
}

// Past the limit nothing new starts, and the largest sessions that are still running are stopped.
void SessionStore::watchMemory() {
  isOutOfMemory_ = residentBytes() > maxMemory_ && (malloc_trim(0), residentBytes() > maxMemory_);
  if (!isOutOfMemory_)
    return;
  std::vector<std::pair<uint64_t, std::shared_ptr<StoredSession>>> running;
  uint64_t most = 0;
  for (std::shared_ptr<StoredSession> &session : withTemporaries())
    if (session->isRunning())
      most = std::max(most, running.emplace_back(session->sandbox.memoryUsed(), session).first);
  for (const auto &[size, session] : running) {
    if (size >= std::max<uint64_t>(most / 2, 1 << 20)) {
      session->interrupt();
      attend(session);
    }
  }
}

} // namespace vshvm::servers
