// Files that a guest can read although they are not in the sandbox, such as a language's standard library.
#pragma once

#include "plugins/common/context.h"

#include <map>

namespace vshvm::wasm {

class BuiltInFiles {
public:
  struct File {
    vshvm_file_info info = {.kind = VSHVM_DIRECTORY, .mode = 0555, .links = 1};
    std::string_view bytes;
    plugin::Listing listing;
  };

  // With the directories above it, down to the one whose path has that length. The bytes must last for ever.
  void add(std::string path, std::string_view bytes, size_t rootLength) {
    File &file = make(path);
    file.info.kind = VSHVM_FILE;
    file.info.mode = 0444;
    file.info.size = (file.bytes = bytes).size();
    for (int kind = VSHVM_FILE; path.size() > rootLength; kind = VSHVM_DIRECTORY) {
      const std::string name = path.substr(path.rfind('/') + 1);
      path.resize(path.rfind('/'));
      plugin::Listing &listing = make(path).listing;
      listing.emplace_back(name, kind);
      if (listing.size() > 1)
        break;
    }
  }

  const File *find(const std::string &path) const {
    const auto found = files_.find(path);
    return found == files_.end() ? nullptr : &found->second;
  }

private:
  File &make(const std::string &path) {
    const auto [place, isNew] = files_.try_emplace(path);
    if (isNew)
      place->second.info.id = UINT64_MAX - files_.size();
    return place->second;
  }

  std::map<std::string, File> files_;
};

} // namespace vshvm::wasm
