// A session's files, with the rights that its scripts have, and what has changed in them.
#include "host/file_mode.h"
#include "servers/api/api.h"
#include "servers/api/json.h"
#include "text/utf8.h"

namespace vshvm::servers {
namespace {

// In the order of FileKind and of FileChange::Action.
constexpr std::string_view kKinds[] = {"file", "directory", "symlink", "fifo", "device", "socket"};
constexpr std::string_view kActions[] = {"added", "changed", "removed"};

std::string requirePath(const Request &request) {
  const std::string path = request.pathParameter("path").value_or("");
  if (path.empty())
    throw InvalidInput("the parameter 'path' is missing");
  return path;
}

std::optional<unsigned> modeOf(const Request &request) {
  const std::optional<std::string> text = request.parameter("mode");
  if (!text)
    return std::nullopt;
  const std::optional<unsigned> mode = parseOctalMode(*text);
  if (!mode)
    throw InvalidInput("'mode' must be octal, as 755 is");
  return mode;
}

int statusFor(const FileError &error) {
  switch (error.code()) {
  case ENOENT: return 404;
  case EACCES:
  case EPERM:
  case EROFS: return 403;
  case ENOSPC: return 507;
  default: return 400;
  }
}

void refusingErrors(const std::function<void()> &action) {
  try {
    action();
  } catch (const FileError &error) {
    throw Refusal(statusFor(error), error.what());
  } catch (const SandboxError &error) {
    throw InvalidInput(error.what());
  }
}

void writeEntry(JsonWriter &json, const FileTree &files, const std::string &directory, const FileEntry &entry) {
  writeBytes(json.beginObject(), "name", entry.name);
  json.member("kind", kKinds[static_cast<size_t>(entry.kind)]);
  try {
    const FileInfo info = files.lstat(directory + '/' + entry.name);
    json.member("size", info.size).member("mode", info.mode);
  } catch (const FileError &) { // NOLINT(bugprone-empty-catch): a job may have removed it since.
  }
  json.endObject();
}

void writeChanges(JsonWriter &json, const Session &before, const Session &after) {
  json.key("changes").beginList();
  for (const FileChange &change : after.diff(before)) {
    writeBytes(json.beginObject().member("action", kActions[static_cast<size_t>(change.action)]), "path", change.path);
    json.member("kind", kKinds[static_cast<size_t>(change.kind)]).endObject();
  }
  json.endList();
}

// As text, a patch that is not UTF-8 would still apply, and would spoil the files.
void writePatch(JsonWriter &json, std::string_view patch) {
  if (isValidUtf8(patch))
    json.member("patch", patch);
  else
    json.member("patch_base64", Base64{patch});
}

std::shared_ptr<const Sandbox> baselineOf(const Visit &visit, const StoredSession &session) {
  const std::optional<std::string> since = visit.request.parameter("since");
  if (!since)
    return session.start ? session.start : std::make_shared<Sandbox>(visit.store.options.makeSandbox());
  const std::optional<Lease> other = visit.store.find(*since);
  if (!other)
    throw Refusal(404, "there is no session '" + *since + "'");
  return {other->shared(), &(*other)->sandbox};
}

} // namespace

void readFile(const Visit &visit) {
  const Lease session = visit.session();
  refusingErrors([&] {
    visit.exchange.reply(200, "application/octet-stream",
                         session->sandbox.guestFiles().read(requirePath(visit.request)));
  });
}

void writeFile(const Visit &visit) {
  const std::string path = requirePath(visit.request);
  const std::optional<unsigned> mode = modeOf(visit.request);
  const Lease session = visit.store.open(visit.values.front());
  const Change change(*session);
  visit.store.runStartup(*session);
  refusingErrors([&] { session->sandbox.guestFiles().write(path, visit.request.body, mode); });
  visit.exchange.reply(204);
}

void listFiles(const Visit &visit) {
  const Lease session = visit.session();
  const std::string directory = visit.request.pathParameter("path").value_or(".");
  const FileTree files = session->sandbox.guestFiles();
  JsonWriter json;
  json.beginList();
  refusingErrors([&] {
    for (const FileEntry &entry : files.list(directory))
      writeEntry(json, files, directory, entry);
  });
  visit.replyJson(json.endList());
}

void showChanges(const Visit &visit) {
  const Lease session = visit.session();
  const std::shared_ptr<const Sandbox> before = baselineOf(visit, *session);
  JsonWriter json;
  std::vector<std::string> leftOut;
  refusingErrors([&] {
    const std::string root = visit.request.pathParameter("root").value_or("/");
    writeChanges(json.beginObject(), *before, session->sandbox);
    writePatch(json, session->sandbox.patch(*before, root, leftOut));
  });
  for (const Mount &mount : visit.store.options.mounts)
    if (mount.mode == MountMode::ReadWrite)
      leftOut.push_back("what is written to " + mount.path + " is saved there at once, so it is not a change");
  visit.replyJson(json.key("left_out").list(leftOut).endObject());
}

} // namespace vshvm::servers
