// Who has what open, for lsof and fuser.
#pragma once

#include "coreutils/network/socket_list.h"

namespace vshvm {

// One use of a file by a process.
struct FileUse {
  String command;
  Pid pid;
  AccountId user;
  String descriptor; // A number, or a word such as cwd.
  char access;
  Stat file;
  std::optional<SocketEntry> socket = {};
  InodeId socketFile = 0;

  // Of the file that a path to it would lead to.
  InodeId namedId() const { return socketFile ? socketFile : file.id; }
};

// By pid, of the processes that the caller may look into.
Vector<FileUse> listFileUses(Process &proc);

} // namespace vshvm
