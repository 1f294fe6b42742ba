#include "guests/runtime/package.h"

#include "guests/runtime/faults.h"

#include <dlfcn.h>
#include <mutex>

namespace vshvm::guests {
namespace {

constexpr std::string_view kFormat = "vshvm guest 1";

std::mutex loading;

std::string takeUpTo(char separator, std::string_view &text) {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return std::string(word);
}

std::string readDescription(const std::string &path) {
  const HostFile file(path);
  std::string text(file.size(), '\0');
  if (!file.readAt(0, text.data(), text.size()))
    refuseInstalled("cannot read " + path);
  return text;
}

struct OpenPackages {
  std::map<std::pair<std::string, std::string>, Package> byFolderAndDescription;
  std::map<std::string, const Package *> latest;
};

OpenPackages &openPackages() {
  static auto &all = *new OpenPackages; // Sandboxes may outlive statics.
  return all;
}

} // namespace

const Package &Package::open(const std::string &folder) {
  const std::string description = readDescription(folder + "/guest");
  const std::lock_guard lock(loading);
  auto &[known, latest] = openPackages();
  const Package &package = known.try_emplace({folder, description}, folder, description).first->second;
  latest[folder] = &package;
  return package;
}

const Package &Package::openAgain(const std::string &folder) {
  {
    const std::lock_guard lock(loading);
    if (const auto found = openPackages().latest.find(folder); found != openPackages().latest.end())
      return *found->second;
  }
  return open(folder);
}

const Archive &Package::files() const {
  static constexpr Archive kNone;
  return files_ ? files_->contents() : kNone;
}

std::span<const std::string> Package::folderPaths() const {
  return files_ ? files_->folderPaths() : std::span<const std::string>();
}

Package::Package(std::string folder, const std::string &description) : folder_(std::move(folder)) {
  std::string_view rest = description;
  if (takeUpTo('\n', rest) != kFormat)
    refuseInstalled(folder_ + "/guest is damaged or from another release");
  while (!rest.empty())
    readLine(takeUpTo('\n', rest));
}

void Package::readLine(std::string_view line) {
  const auto word = [&] { return takeUpTo(' ', line); };
  const auto file = [&] { return folder_ + '/' + word(); };
  const std::string kind = word();
  if (kind == "program") {
    Slot &slot = programs_[word()];
    slot.library = file();
  } else if (kind == "image") {
    Slot &slot = programs_[word()];
    std::string &path = slot.imagePaths[word()];
    path = file();
  } else if (kind == "command") {
    const std::string name = word();
    programOfCommand_[name] = &programs_[word()];
    commands_.push_back({name, std::string(line)});
  } else if (kind == "files") {
    files_.emplace(file());
  } else {
    refuseInstalled(folder_ + "/guest is damaged");
  }
}

const Program *Package::loadedProgram(std::string_view command) const {
  const auto found = programOfCommand_.find(command);
  return found != programOfCommand_.end() && found->second->isLoaded ? &found->second->program : nullptr;
}

const Program &Package::loadProgram(std::string_view command) const {
  const auto found = programOfCommand_.find(command);
  if (found == programOfCommand_.end())
    refuseInstalled(folder_ + " no longer has this command");
  const Slot &slot = *found->second;
  const std::lock_guard lock(loading);
  if (slot.isLoaded)
    return slot.program;
  if (files_ && files().empty())
    refuseInstalled("the files of " + folder_ + " are damaged");
  void *library = dlopen(slot.library.c_str(), RTLD_NOW);
  if (!library)
    refuseInstalled(dlerror());
  const auto *code = static_cast<const GuestProgram *>(dlsym(library, "guestProgram"));
  for (const auto &[name, path] : slot.imagePaths)
    slot.program.images.try_emplace(name, path, /*isPrepared=*/name != Program::kFirstImage);
  if (!code || code->version != GUEST_ABI_VERSION || !slot.program.image(Program::kFirstImage))
    refuseInstalled(slot.library + " is damaged or from another release");
  noteGuestCode(*code);
  slot.program.code = code;
  slot.isLoaded = true;
  return slot.program;
}

} // namespace vshvm::guests
