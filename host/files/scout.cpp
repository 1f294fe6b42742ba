#include "host/files/scout.h"

#include "host/files/lookahead.h"
#include "host/files/parking.h"

#include <dirent.h>
#include <fcntl.h>

#include <algorithm>

namespace vshvm {

ListingPart ListingPart::read(int directory, std::span<char> buffer) {
  ListingPart part;
  while (!part.isLast && buffer.size() - part.size >= sizeof(dirent64)) {
    const ssize_t length = getdents64(directory, buffer.data() + part.size, buffer.size() - part.size);
    part.error = errorOf(length);
    part.isLast = length <= 0;
    part.size += std::max<ssize_t>(length, 0);
  }
  return part;
}

void Glance::run() {
  if (retired)
    retired->close();
  const int flags = isDirectory ? kHostDirectoryFlags | O_NOFOLLOW : kHostFileFlags | O_RDONLY;
  descriptor = Descriptor(openat(parent, name, flags));
  isOpen = descriptor && !describeHostFile(descriptor.get(), "", file) &&
           file.type == (isDirectory ? FileType::Directory : FileType::Regular);
  if (!isOpen || !buffer)
    return;
  if (isDirectory) {
    firstPart = ListingPart::read(descriptor.get(), {buffer->data(), kChunkSize});
  } else if (file.size > 0) {
    firstPart.size = *readHostFile(descriptor.get(), 0, {buffer->data(), std::min<size_t>(file.size, kChunkSize)});
  }
}

Scout::~Scout() {
  for (SideJob<Glance> &glance : glances_)
    release(glance);
}

void Scout::release(SideJob<Glance> &glance) noexcept {
  glance.cancel();
  if (glance.descriptor && !glance.isDirectory)
    closeOrPark(std::move(glance.descriptor), glance.file.id, O_RDONLY);
  glance.descriptor = {};
  glance.retired = nullptr;
  placeOf(glance) = {};
  if (lastFound_ == &glance)
    lastFound_ = nullptr;
}

void Scout::send(HelperThreads *helpers, int parent, std::string_view name, bool isDirectory) {
  // A locked file must be reached by the descriptor that was set aside for it.
  if (isAnyDescriptorParked() || (isDirectory && !helpers))
    return;
  Place *place = std::min_element(std::begin(places_), std::end(places_),
                                  [](const Place &left, const Place &right) { return left.serial < right.serial; });
  SideJob<Glance> &glance = glances_[place - places_];
  release(glance);
  if (helpers && !glance.buffer && !(glance.buffer = makeBlockForHelpers()))
    return;
  glance.parent = parent;
  glance.name[name.copy(glance.name, NAME_MAX)] = '\0';
  glance.isDirectory = isDirectory;
  glance.firstPart = {};
  if (helpers)
    glance.retired = std::move(retired_);
  *place = {parent, name.size(), ++sent_, hostChangeCount()};
  glance.start(helpers);
}

bool Scout::isAt(const SideJob<Glance> &glance, int parent, std::string_view name) {
  const Place &place = placeOf(glance);
  return place.parent == parent && place.nameSize == name.size() &&
         name == std::string_view(glance.name, name.size()) && place.changeCount == hostChangeCount();
}

const Glance *Scout::find(int parent, std::string_view name) {
  if (lastFound_)
    release(*lastFound_);
  for (SideJob<Glance> &glance : glances_) {
    if (!isAt(glance, parent, name))
      continue;
    glance.finish();
    lastFound_ = &glance;
    return glance.isOpen ? &glance : nullptr;
  }
  return nullptr;
}

Glance *Scout::lastFound(int parent, std::string_view name, bool isDirectory) {
  const bool isThat = lastFound_ && isAt(*lastFound_, parent, name) && lastFound_->isDirectory == isDirectory;
  return isThat && lastFound_->isOpen && lastFound_->descriptor ? lastFound_ : nullptr;
}

const Glance *Scout::lastRead(uint64_t id) {
  const bool isThat = lastFound_ && lastFound_->isOpen && lastFound_->file.id == id;
  return isThat && lastFound_->buffer && placeOf(*lastFound_).changeCount == hostChangeCount() ? lastFound_ : nullptr;
}

void Scout::forget(int directory) noexcept {
  for (SideJob<Glance> &glance : glances_)
    if (placeOf(glance).parent == directory)
      release(glance);
}

} // namespace vshvm
