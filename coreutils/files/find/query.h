// The parsed command line of find.
#pragma once

#include "coreutils/common/walk.h"
#include "coreutils/files/command_line.h"
#include "text/regex/regex.h"

namespace vshvm {

struct FindNode {
  enum class Kind : uint8_t {
    And,
    Or,
    List,
    Not,
    True,
    False,
    Name,
    Path,
    LinkName,
    Regex,
    Type,
    TargetType,
    Empty,
    Access,
    NoUser,
    NoGroup,
    Permissions,
    Number,
    Size,
    Time,
    Print,
    Printf,
    Ls,
    Delete,
    Prune,
    Quit,
    Exec,
  };
  enum class Quantity : uint8_t { Inode, Links, User, Group, DaysUnused };

  Kind kind;
  Vector<uint32_t> children = {}; // Places in FindQuery::nodes.

  Ref<Pattern> pattern = {};
  Ref<Regex> regex = {};
  char relation = '='; // Or + or -; for permissions, - or /.
  int64_t number = 0;
  int64_t unit = 1;  // Of a size; or how far back from `number` a time may lie and still be equal.
  unsigned bits = 0; // File types or permissions.
  unsigned directoryBits = 0;
  Quantity quantity = Quantity::Inode;
  Nanoseconds Stat::*time = &Stat::modified;

  std::string_view text = {}; // A format, or what ends a printed name.
  size_t output = 0;          // A place in FindQuery::outputs, from 1; or 0 for standard output.
  Args command = {};
  bool isBatched = false, runsInDirectory = false, asks = false;
  CommandLine batch = {};
  InodeId batchDirectory = 0;
};

struct FindQuery {
  // Ends the command if it is not valid.
  static FindQuery parse(Process &proc, Args arguments);

  Args roots;
  std::optional<std::string_view> rootFile;
  Vector<FindNode> nodes;
  uint32_t top = 0;
  Vector<Writer> outputs;
  FollowLinks follow = FollowLinks::Never;
  size_t shallowest = 0, deepest = SIZE_MAX;
  bool isDepthFirst = false, staysOnMount = false;
};

} // namespace vshvm
