// A plugin that holds real programs. Its folder has a file called `guest`, with a line for its format, and then:
//
//   program NAME FILE              a library of machine code
//   image PROGRAM NAME FILE        memory to start from. Each program has one called `start`.
//   command NAME PROGRAM SUMMARY
//   files FILE                     an Archive
//
// Packages and programs last for as long as the host runs, and any thread may use them.
#pragma once

#include "guests/native/abi.h"
#include "guests/runtime/archive.h"
#include "guests/runtime/image.h"

#include <atomic>
#include <map>
#include <optional>

namespace vshvm::guests {

struct Program {
  static constexpr std::string_view kFirstImage = "start";

  const Image *image(std::string_view name) const {
    const auto found = images.find(name);
    return found == images.end() ? nullptr : &found->second;
  }

  const GuestProgram *code = nullptr;
  std::map<std::string, Image, std::less<>> images;
};

class Package {
public:
  // What is installed there now.
  static const Package &open(const std::string &folder);
  // What `open` last found there, if it has looked.
  static const Package &openAgain(const std::string &folder);
  Package(std::string folder, const std::string &description);

  const std::string &folder() const { return folder_; }
  const Archive &files() const;
  std::span<const std::string> folderPaths() const;
  const std::vector<GuestCommand> &commands() const { return commands_; }

  // Null until it has been loaded.
  const Program *loadedProgram(std::string_view command) const;
  const Program &loadProgram(std::string_view command) const;

private:
  struct Slot {
    std::string library;
    std::map<std::string, std::string> imagePaths;
    mutable Program program;
    mutable std::atomic<bool> isLoaded = false;
  };

  void readLine(std::string_view line);

  std::string folder_;
  std::optional<ArchiveFile> files_;
  std::vector<GuestCommand> commands_;
  std::map<std::string, Slot> programs_;
  std::map<std::string, const Slot *, std::less<>> programOfCommand_;
};

} // namespace vshvm::guests
