#include "embed/session_account.h"

#include "vm/kernel/accounts.h"
#include "vm/kernel/system.h"
#include "vm/shell/environment.h"

namespace vshvm {
namespace {

// Empty if it cannot be read.
Chunk readAccountFile(Files &files, FileSystem &fileSystem, std::string_view path) {
  const Result<Opened> file = files.open(path, kOpenRead);
  if (!file || file->type != FileType::Regular)
    return {};
  const OpenUse use(fileSystem, file->id);
  if (fileSystem.hold(file->id, /*writes=*/false, Opening::ByName))
    return {};
  Chunk text = *fileSystem.read(file->id, 0);
  while (const Chunk more = *fileSystem.read(file->id, text.size()))
    text.append(more.view());
  return text;
}

Accounts readAccounts(Files &files, FileSystem &fileSystem) {
  return {readAccountFile(files, fileSystem, kPasswdFile), readAccountFile(files, fileSystem, kGroupFile)};
}

void become(SessionState &session, const Credentials &credentials, const std::optional<UserEntry> &user) {
  session.setCredentials(credentials);
  Shell &shell = session.shell();
  importCredentials(shell);
  importVariable(shell, "HOME", user ? user->home : "/");
  importVariable(shell, "USER", user ? String(user->name) : concat(credentials.real.user));
  const String path = shell.variables.textOf(slots::kPath);
  if (path == kUserPath || path == kRootPath)
    importVariable(shell, "PATH", credentials.isRoot() ? kRootPath : kUserPath);
}

[[noreturn]] void refuse(std::string_view kind, std::string_view name, std::string_view file) {
  throw SandboxError("there is no " + std::string(kind) + " '" + std::string(name) + "' in the sandbox's " +
                     std::string(file));
}

} // namespace

void enterAccount(SessionState &session, Files files, std::string_view account) {
  Accounts accounts = readAccounts(files, session.kernel.fileSystem);
  const std::string_view name = account.substr(0, account.find(':'));
  // A number is one whatever the file says, since a script may have written that.
  const std::optional<AccountId> number = parseAccountId(name);
  const std::optional<UserEntry> user = number ? accounts.findUser(*number) : accounts.findUser(name);
  if (!user && !number)
    refuse("user", name, kPasswdFile);
  const AccountId id = user ? user->id : *number;
  Credentials credentials = user ? accounts.credentialsOf(*user) : Credentials(Owner{id, kRootId});
  if (name.size() < account.size()) {
    const std::string_view groupName = account.substr(name.size() + 1);
    std::optional<AccountId> group = parseAccountId(groupName);
    if (!group)
      group = accounts.groupId(groupName);
    if (!group)
      refuse("group", groupName, kGroupFile);
    credentials = Credentials(Owner{id, *group});
  }
  become(session, credentials, user);
}

void inheritAccount(SessionState &session, Files files, const Credentials &credentials) {
  Accounts accounts = readAccounts(files, session.kernel.fileSystem);
  become(session, credentials, accounts.findUser(credentials.real.user));
}

} // namespace vshvm
