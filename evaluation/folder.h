// A folder to read from, of the host's or of a sandbox's. All of this throws SandboxError.
#pragma once

#include <vshvm/sandbox.h>

namespace vshvm::cases {

struct Folder {
  // Links in it never lead to another file of the host's.
  static Folder ofHost(const std::string &hostPath);

  // The real path in `files` of what is at a path that starts at this folder. Empty if nothing is there, or if links
  // or `..` lead out of the folder.
  std::optional<std::string> find(std::string_view path) const;
  std::optional<Folder> subfolder(std::string_view path) const;
  // With plain lines, as the text that its author meant.
  std::optional<std::string> readText(std::string_view path) const;

  FileTree files;
  std::string root;
};

struct CopyOptions {
  std::optional<FileOwner> owner;
  bool keepsOwners = false;     // Without either, the copies belong to the target's account.
  std::optional<unsigned> mode; // In place of the originals'.
  // Each is asked with a path of the source. What is under a directory that is left out may still be copied.
  std::function<bool(std::string_view path)> isLeftOut, isAllLeftOut;
};

// Copies a file, or what a directory holds, with modes, times and links. What is there already stays, or is replaced.
void copyTree(const FileTree &source, const std::string &from, const FileTree &target, const std::string &to,
              const CopyOptions &options = {});

} // namespace vshvm::cases
