// Opens the files and directories that a walk is about to reach, and with helper threads reads the start of each.
// It makes the calls that the walk would, from the same directory. Whatever fails is left for the walk to try again.
#pragma once

#include "base/chunk.h"
#include "base/helper_threads.h"
#include "host/files/file.h"

#include <climits>

namespace vshvm {

// Some of a directory, as getdents64 gives it.
struct ListingPart {
  size_t size = 0;
  bool isLast = false;
  Error error;

  // Fills the buffer, more or less, from where the descriptor has got to.
  static ListingPart read(int directory, std::span<char> buffer);
};

// A look at one name.
struct Glance {
  int parent = -1;
  char name[NAME_MAX + 1];
  bool isDirectory = false;
  Ref<Block> buffer;     // Without one, nothing is read.
  Ref<HostFile> retired; // It closes this on the way.

  bool isOpen = false;
  Descriptor descriptor; // Whoever finds it may take this.
  SourceFile file;
  ListingPart firstPart; // Of a regular file too, which has only the size.

  void run();
};

class Scout : public Metered {
public:
  Scout() = default;
  Scout(const Scout &) = delete;
  ~Scout();

  // `helpers` may be null. If it has no room, it gives up the oldest.
  void send(HelperThreads *helpers, int parent, std::string_view name, bool isDirectory);
  // Null unless it has opened that name. It finds each once, and keeps it until the next is sought.
  const Glance *find(int parent, std::string_view name);
  // What was found last, if that is it and nobody has taken its descriptor.
  Glance *lastFound(int parent, std::string_view name, bool isDirectory);
  // What was found last, if it has that id and its start has been read.
  const Glance *lastRead(uint64_t id);
  // For a file that nobody else holds. Closing is left to the next glance, since it costs half as much as opening.
  void retire(Ref<HostFile> file) { retired_ = std::move(file); }
  // Before that descriptor of a directory is closed.
  void forget(int directory) noexcept;

private:
  static constexpr size_t kMostGlances = 32;

  // Apart from the glances, so that a search stays off the memory that helpers write to.
  struct Place {
    int parent = -1;
    size_t nameSize = 0;
    uint64_t serial = 0; // 0 if it is free.
    uint64_t changeCount = 0;
  };

  Place &placeOf(const SideJob<Glance> &glance) { return places_[&glance - glances_]; }
  bool isAt(const SideJob<Glance> &glance, int parent, std::string_view name);
  void release(SideJob<Glance> &glance) noexcept;

  Place places_[kMostGlances];
  SideJob<Glance> glances_[kMostGlances];
  SideJob<Glance> *lastFound_ = nullptr;
  Ref<HostFile> retired_;
  uint64_t sent_ = 0;
};

} // namespace vshvm
