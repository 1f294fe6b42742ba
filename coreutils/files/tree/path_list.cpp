// The directories that tree --fromfile makes up from a list of paths.
#include "coreutils/common/lines.h"
#include "coreutils/files/tree/listing.h"

#include <algorithm>

namespace vshvm {

Vector<Vector<TreeNode>> directoriesOfPaths(Reader &input) {
  // Each name ends with NUL, so that sorting keeps what is in a directory together. A last / marks a directory.
  Vector<String> paths;
  forEachLine(input, '\n', [&](std::string_view line) {
    chargeWork(1 + line.size() / 4);
    String &path = paths.emplace_back();
    for (const std::string_view name : split(line, '/'))
      if (!name.empty())
        append(path, name, '\0');
    path.append(line.ends_with('/'), '/');
  });
  std::sort(paths.begin(), paths.end(), [](const String &left, const String &right) {
    chargeWork(2 + left.size() / 64);
    return left < right;
  });
  Vector<Vector<TreeNode>> directories(kListedRoot + 1);
  for (const String &path : paths) {
    InodeId parent = kListedRoot;
    for (size_t start = 0, end = 0; (end = path.find('\0', start)) != kNotFound; start = end + 1) {
      chargeWork(4);
      const std::string_view name = std::string_view(path).substr(start, end - start);
      if (directories[parent].empty() || directories[parent].back().name != name)
        directories[parent].push_back({String(name)});
      TreeNode &node = directories[parent].back();
      if (end + 1 < path.size() && !node.stat.isDirectory()) {
        node.stat.type = FileType::Directory;
        node.stat.id = static_cast<InodeId>(directories.size());
        node.target = node.stat;
      }
      if (parent = node.stat.id; parent == directories.size())
        directories.emplace_back();
    }
  }
  return directories;
}

} // namespace vshvm
