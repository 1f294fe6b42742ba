// SQLite's files on the host, with locks that belong to a connection and not to the process. SQLite's own would all be
// dropped by any close() of the same file in this process, and a child of fork() would believe that it had its
// parent's. They are on the same bytes, so they hold against every other user of SQLite.
#pragma once

namespace vshvm {

// The name of the VFS.
const char *sqliteFiles();

} // namespace vshvm
