#include "cli/state_folder.h"

#include "cli/host.h"

#include <cstring>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

namespace vshvm::cli {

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
    const servers::Lease session = store_.put(id, store_.options.restoreSandbox(readFile(file)));
    saved_[id] = {session.shared(), session->changes};
    if (unlink(markOf(id).c_str()) == 0)
      warn("the session " + id + " is back at an older state, because its last changes could not be saved");
  } catch (const servers::StoreFull &full) {
    throw Failure("cannot load " + file + ": " + full.what());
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

bool StateFolder::save() {
  std::map<std::string, Saved> current;
  bool isWhole = true;
  for (const std::shared_ptr<servers::StoredSession> &session : store_.all()) {
    auto known = saved_.extract(session->id);
    Saved &saved = current.emplace_hint(current.end(), session->id, known ? known.mapped() : Saved())->second;
    const uint64_t changes = session->changes;
    if (saved.session.lock() == session && saved.changes == changes)
      continue;
    try {
      // A snapshot would wait for the end of a call. A terminal at its prompt makes none.
      if (!session->sandbox.isBusy()) {
        FileReplacement(fileOf(session->id)).commit(session->sandbox.snapshot());
        saved = {session, changes};
        if (session->isUnsaved.exchange(false))
          warn("the session " + session->id + " is saved again");
        unlink(markOf(session->id).c_str());
      }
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
